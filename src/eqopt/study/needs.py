"""Which rules an output needed, of all those that matched."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from eqopt.egraph.engine import Engine
from eqopt.egraph.extract.slots import Choice, Slots
from eqopt.egraph.observer import Observer
from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.revision import Revision
from eqopt.study.derivation import Chain, Classes, Derivation, Step, firings_in


class Needs(Observer):
    """Counts the steps of each rule on the way from the input to the output."""

    wants_proofs = True

    def __init__(self) -> None:
        self.needed: Counter[str] = Counter()
        self._classes: Classes | None = None

    def chose(self, engine: Engine, slots: Slots, choice: Choice) -> None:
        merges = len(slots.original) < len(slots.nodes)
        if not merges and all(option is slots.own.get(slot) for slot, option in choice.items()):
            return
        assert engine.proofs
        with engine.stage("explain"):
            if self._classes is None or self._classes.snapshot is not slots.snapshot:
                self._classes = Classes(engine.proofs, slots.snapshot)
            derivation, done = Derivation(self._classes, slots, choice), set[Chain]()
            steps = {
                node: list(firings_in(derivation.chain_of(node), done))
                for node in slots.nodes
                if slots.slot_of[node] in choice
            }
            self.needed.update(s.firing.rule for some in steps.values() for s in some if s.firing)
            self.derived(derivation, steps)

    def derived(self, derivation: Derivation, steps: Mapping[Node, list[Step]]) -> None:
        """Has the steps of each value that stays, without those of the values before it."""

    def took(self, revision: Revision, rule: str | None, node: Node, better: Node) -> None:
        self.needed.update([rule] if rule else [])

    def edited(self, counts: Mapping[str, int]) -> None:
        self.needed.update(counts)
