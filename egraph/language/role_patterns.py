"""Patterns over scalar operators, which match and build in any dialect that performs them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from eqopt.egraph.language.patterns import (
    ANY,
    Call,
    OpClass,
    Pattern,
    computed,
    const,
    key_of,
    pieces,
)
from eqopt.egraph.terms.elementwise import operators_of
from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.operators import Operator, algebra_of
from eqopt.egraph.terms.ops import Op, never
from eqopt.egraph.terms.uses import FLAGS, Use, is_faithful, use_of

_MAY_COMMUTE = ("cmpi", "cmpf", "fma", "addc")  # their records say when


class Operators(OpClass):
    """Stands for any one of several operators: those named, or those whose algebra is picked.

    With `total`, the law also holds of an op that has a result where its operator has none.
    """

    _FIELDS = (*OpClass._FIELDS, "operator", "algebra")

    def __init__(self, name: str, *wanted: str | Callable[[Operator], Any], total: bool = False):
        super().__init__(name, lambda op: any(map(self.admits, operators_of(op))))
        self.wanted, self.total = wanted, total
        self._admitted: dict[str, bool] = {}

    def admits(self, operator: str) -> bool:
        # An op's own operator may be a user's, whose algebra lasts for one run.
        if operator not in self._admitted or "." in operator:
            self._admitted[operator] = operator in self.wanted or any(
                picks(algebra_of(operator)) for picks in self.wanted if callable(picks)
            )
        return self._admitted[operator]

    def may_match(self, op: Op, operators: Collection[str]) -> bool:
        return any(map(self.admits, operators))

    def other(self, name: str) -> Operators:
        return Operators(name, *self.wanted, total=self.total)

    def view(self, node: Node) -> Use | None:
        use = use_of(node.head)
        if use is None or not self.admits(use.operator):
            return None
        return use if self.total or is_faithful(use, node.args) else None

    def may_commute(self, op: Op) -> bool:
        operators = filter(self.admits, operators_of(op))
        return any(algebra_of(name).commutes or name in _MAY_COMMUTE for name in operators) and (
            op.commutes is not never or not op.lanes
        )

    def spare(self, pattern: Pattern, op: Op, arity: int) -> tuple[str, ...]:
        """Each op has its own further operands, such as an init. They are not carried along."""
        return tuple(f"%{id(pattern)}#{i}" for i in range(op.lanes or len(pattern.operands), arity))


class OneOperator(Operators):
    """Like an op's record: flags that a pattern leaves out are at their defaults."""

    def __init__(self, operator: str) -> None:
        super().__init__(f"role.{operator}", operator)
        self.performed = operator


named_operator = cache(OneOperator)


class _Roles:
    """`role.addi(x, y)` is integer addition, in whichever dialect."""

    def __getattr__(self, name: str) -> OneOperator:
        if name.startswith("_"):
            raise AttributeError(name)
        return named_operator(name)

    def __call__(self, operator: Any) -> Any:
        """The operator of this name, which may be computed."""
        return _role(operator)


@computed
def _role(operator: str) -> OneOperator:
    return named_operator(operator)


role = _Roles()


def related(first: Operators, relation: str, second: Operators) -> tuple[Call, Call]:
    """Guards that `second` is the "dual" or "inverse" of `first`, or that it "distributes_over".

    The first of them reads the ops alone, which spares the search all other pairs.
    """

    def holds(a: str, b: str) -> bool:
        found = getattr(algebra_of(a), relation)
        return b in found if isinstance(found, tuple) else b == found

    def may_relate(a: Op, b: Op) -> bool:
        return any(holds(x, y) for x in operators_of(a) for y in operators_of(b))

    return (
        Call(may_relate, (first.op, second.op), ""),
        Call(holds, (first.operator, second.operator), f"{relation}({first}, {second})"),
    )


def may_hold(guards: Iterable[Any], chosen: Mapping[str, Op]) -> bool:
    """Whether `related` allows these ops for the classes, which are given by their keys."""
    for guard in guards:
        if isinstance(guard, Call) and guard._spelling == "":
            ops = [chosen.get(key_of(argument._args[0])) for argument in guard._args]
            if None not in ops and not guard._function(*ops):
                return False
    return True


IDIOMS: dict[str, Callable[..., Pattern]] = {
    "noti": lambda x: role.xori(x, -1),
    "negi": lambda x, **flags: role.subi(0, x, **flags),
    "recipf": lambda x, **flags: role.divf(1.0, x, **flags),
    "clamp_to": lambda x, min_val, max_val, **flags: role.clamp(
        const(min_val), x, const(max_val), **flags
    ),
}
"""How a dialect that lacks an operator writes it."""


def readings(*sides: Any) -> Iterator[tuple[Any, ...]]:
    """The patterns, and the same in idioms if they have an operator that some dialects lack."""
    yield sides
    if any(isinstance(p, OneOperator) and p.performed in IDIOMS for p in pieces(sides, False)):
        yield tuple(map(_in_idioms, sides))


def buildable(item: Any, bound: Collection[str]) -> Any:
    """A left side that can be built from the right, which binds only these names.

    The law holds of every flag that it ignores and every operator that it lists, so one will do.
    """
    if not isinstance(item, Pattern):
        return item
    item = replace(item, operands=tuple([buildable(part, bound) for part in item.operands]))
    if not isinstance(ops := item.op, Operators):
        return item
    is_open = key_of(ops) not in bound and isinstance(ops.wanted[0], str) and not ops.total
    attrs = {k: value for k, value in item.attrs.items() if value is not ANY or k not in FLAGS}
    return replace(item, op=named_operator(ops.wanted[0]) if is_open else ops, attrs=attrs)


def _in_idioms(item: Any) -> Any:
    if not isinstance(item, Pattern):
        return item
    item = replace(item, operands=tuple(map(_in_idioms, item.operands)))
    return idiom(item) or item


def idiom(pattern: Pattern) -> Pattern | None:
    if not isinstance(pattern.op, OneOperator) or pattern.op.performed not in IDIOMS:
        return None
    spelled = IDIOMS[pattern.op.performed](*pattern.operands, **pattern.attrs)
    return replace(spelled, annotation=pattern.annotation, alias=pattern.alias)
