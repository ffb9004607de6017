"""The one hook through which the studies, the statistics and the progress line watch a run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eqopt.egraph.engine import Engine
    from eqopt.egraph.extract.slots import Choice, Slots
    from eqopt.egraph.terms.nodes import Node
    from eqopt.egraph.terms.revision import Revision


class Observer:
    """Does nothing. Override what is of interest; an observer never changes the result."""

    wants_proofs = False
    """Whether `Engine.proofs` should say why terms are equal. That doubles the time."""
    transcript: list[str] | None = None
    """A list here gets all that is sent to egglog."""

    def began(self, engine: Engine, revisions: Sequence[Revision]) -> None:
        """These functions, or regions, have just become terms."""

    def iterated(self, engine: Engine) -> None:
        """The rules have had one iteration."""

    def chose(self, engine: Engine, slots: Slots, choice: Choice) -> None:
        """Extraction has chosen, and the function is about to change."""

    def took(self, revision: Revision, rule: str | None, node: Node, better: Node) -> None:
        """A node is about to become a constant, or with no rule, to get simpler regions."""

    def edited(self, counts: Mapping[str, int]) -> None:
        """Rules have changed ops that are no terms."""
