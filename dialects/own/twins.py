"""An op that does what a built-in one does, and so has its typing, meaning, cost and roles."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import Any

from eqopt.dialects import records
from eqopt.egraph.terms import elementwise
from eqopt.egraph.terms.formulas import formula, formula_of
from eqopt.egraph.terms.nodes import Head, Node, make, postorder
from eqopt.egraph.terms.ops import Attrs, Op, Signature, always, never
from eqopt.egraph.terms.roles import Elementwise, Role, may_play, plays, role_of, spell, spells
from eqopt.egraph.terms.types import Type, Unfit
from eqopt.egraph.terms.values import Unsupported

_SHARED_TRAITS = frozenset({"strict", "paired", "broadcasts"})
_TWINS: dict[str, list[tuple[Op, Twin]]] = defaultdict(list)


class Twin:
    """The op's attributes stand for those that the built-in op requires, in their order."""

    def __init__(self, original: Op, attributes: Sequence[str], **fixed: Any) -> None:
        self._fixed = {**original.all_defaults, **fixed}
        wanted = [name for name in original.attrs if name not in self._fixed]
        if original.regions or "constant" in original.traits:
            raise ValueError(f"no op can take the role of {original}")
        if len(wanted) != len(attributes):
            raise ValueError(
                f"the role of {original} needs {len(wanted)} attributes "
                f"({', '.join(wanted) or 'none'}), and attrs= has {len(attributes)}"
            )
        self.original, self._names = original, dict(zip(attributes, wanted))

    def fields(self) -> dict[str, Any]:
        """Those of the op's record."""
        original, head = self.original, self._head
        fields: dict[str, Any] = {
            "check": lambda use: original.check(head(use)),
            "work": lambda use: original.work(head(use)),
            "lanes": original.lanes,
            "traits": original.traits & _SHARED_TRAITS,
            "sample": self._sample,
        }
        for name in ("exact", "commutes", "compute", "scalar"):
            hook = getattr(original, name)
            fields[name] = hook if hook in (None, always, never) else self._through(hook)
        if infer := original.infer:
            fields["infer"] = lambda inputs, attrs: infer(inputs, self._theirs(attrs))
        return fields

    def register(self, op: Op) -> None:
        original = self.original
        _TWINS[op.name.partition(".")[0]].append((op, self))

        def lane(use: Any, *values: Any) -> Any:
            use.head = self._head(use.head)
            found = formula_of(original)
            if found is None:
                raise Unsupported(f"{op} has no meaning in z3")
            return found(use, *values)

        if original.lanes and original.scalar is None and original.exact is always:
            formula(op)(lane)
        if operators := elementwise.operators_of(original):
            elementwise.performs(
                op,
                operators,
                attributes=lambda role: self._ours(elementwise.attributes_for(original, role)),
                total=elementwise.is_total(original),
            )
        for kind in _kinds(Role):
            if may_play(original, kind):
                self._play(op, kind)

    def _play(self, op: Op, kind: type[Role]) -> None:
        dialect = op.name.partition(".")[0]
        plays(kind, op)(lambda use: role_of(self._head(use), kind))
        if issubclass(kind, Elementwise):
            return  # spelled by table

        @spells(kind, dialect)
        def speller(role: Role, like: Head, *operands: Node) -> Node:
            stand_in = Head.of(Op(self.original.name), like.inputs, self._fixed, like.type)
            nodes = {operand: operand for operand in operands}
            for theirs in postorder([root := spell(role, stand_in, *operands)], operands):
                nodes[theirs] = _in_dialect(dialect, theirs, [nodes[arg] for arg in theirs.args])
            return nodes[root]

    def like(self, theirs: Node, op: Op, args: Sequence[Node]) -> Node:
        """`op` in place of a use of the built-in op."""
        ours = self._ours(theirs.attrs)
        if theirs.op is not self.original or self._theirs(ours) != theirs.attrs:
            raise Unfit(f"{op} is no such {theirs.op}")
        return make(op, args, theirs.type, **ours)

    def _through(self, hook: Any) -> Any:
        return lambda use, *more: hook(self._head(use), *more)

    def _head(self, use: Head) -> Head:
        return Head.of(self.original, use.inputs, self._theirs(use.attrs), use.type, use.statics)

    def _theirs(self, attrs: Attrs) -> Attrs:
        renamed = {theirs: attrs[ours] for ours, theirs in self._names.items()}
        return {**self._fixed, **renamed}

    def _ours(self, attrs: Attrs) -> Attrs:
        return {ours: attrs[theirs] for ours, theirs in self._names.items() if theirs in attrs}

    def _sample(self, rng: Random, hint: Type) -> Signature | None:
        found = self.original.sample(rng, hint) if self.original.sample else None
        return found and (found[0], self._ours(found[1]), found[2])


def has_twin(dialect: str, original: str) -> bool:
    """Whether one of the dialect's ops in this run does what the built-in op does."""
    twins = [op for op, twin in _TWINS[dialect] if twin.original.name == original]
    return any(records().get(op.name) is op for op in twins)


def _in_dialect(dialect: str, theirs: Node, args: Sequence[Node]) -> Node:
    for op, twin in _TWINS[dialect]:
        with suppress(Unfit):
            return twin.like(theirs, op, args)
    raise Unfit(f"{dialect} has no op like {theirs.op}")


def _kinds(base: type[Role]) -> Iterator[type[Role]]:
    for kind in base.__subclasses__():
        yield kind
        yield from _kinds(kind)
