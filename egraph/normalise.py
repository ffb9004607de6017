"""Asking the normal forms what they would make of some functions."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from eqopt.egraph.extract.cost import CostModel
from eqopt.egraph.language.laws import NormalForm, Program, Records
from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.revision import Revision
from eqopt.egraph.terms.values import Literal

Proposals = list[tuple[Revision, str, list[tuple[Node, Node]]]]
"""For a function and a normal form, pairs of a node and what may replace it."""

_SMALL_FUNCTION = 100


class Normaliser:
    def __init__(
        self,
        forms: Iterable[NormalForm],
        records: Records,
        costs: CostModel,
        has_time: Callable[[], bool],
    ) -> None:
        self.forms = sorted(forms, key=lambda form: form.name)
        self.records, self.costs, self.has_time = records, costs, has_time
        self._forms_for: dict[frozenset[Op], list[NormalForm]] = {}

    def propose(
        self, revisions: Sequence[Revision], late: bool, module: Sequence[Revision]
    ) -> Proposals:
        shared = _shared_weights(module) if late else {}
        return [
            proposal
            for group in self._groups(revisions)
            for proposal in self._ask(group, late, shared.get(group[0], ()))
        ]

    def _groups(self, revisions: Sequence[Revision]) -> list[list[Revision]]:
        """Small scalar functions are read as one program: calling a form costs more than they do.

        No built-in form relates values that have no op in common. A user's might.
        """
        together, alone = [], []
        may_share = all(form.builtin for form in self.forms)
        for revision in revisions:
            if may_share and len(revision.scopes) < _SMALL_FUNCTION and _is_scalar(revision):
                together.append(revision)
            else:
                alone.append([revision])
        return [together, *alone] if together else alone

    def _ask(self, group: list[Revision], late: bool, shared: Collection[Node]) -> Proposals:
        nodes, uses = group[0].nodes(), group[0].uses
        owners = {node: revision for revision in group[1:] for node in revision.nodes()}
        if owners or shared:
            nodes, uses = [*nodes, *owners], uses + Counter(shared)
            for revision in group[1:]:
                dict.update(uses, revision.uses)
        program = Program(nodes, uses, self.costs.work, self.costs.price)
        ops = frozenset([node.head.op for node in nodes])
        if ops not in self._forms_for:
            self._forms_for[ops] = [form for form in self.forms if any(map(form.concerns, ops))]
        found = defaultdict(list)
        for form in self._forms_for[ops]:
            if form.late == late and self.has_time():
                for pair in form.propose(program, self.records):
                    found[owners.get(pair[0], group[0]), form.name].append(pair)
        return [(revision, name, pairs) for (revision, name), pairs in found.items()]


def _is_scalar(revision: Revision) -> bool:
    return not any(type_.is_shaped for type_ in {node.head.type for node in revision.nodes()})


def _shared_weights(module: Sequence[Revision]) -> dict[Revision, list[Node]]:
    """Each function's large constants that another has too. Folding one would not free it."""
    holders: dict[Literal, dict[Revision, Node]] = defaultdict(dict)
    for revision in module if len(module) > 1 else ():
        for node in revision.scopes:
            if (literal := node.head.literal) and not literal.is_small:
                holders[literal][revision] = node
    shared = defaultdict(list)
    for nodes in holders.values():
        for revision in nodes if len(nodes) > 1 else ():
            shared[revision].append(nodes[revision])
    return shared
