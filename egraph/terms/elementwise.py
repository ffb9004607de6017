"""Which scalar operators each op performs: the `Elementwise` role, read and spelled by table.

Operators bear the names of `arith` and `math` ops. Those that these lack are `noti`, `negi`,
`recipf`, `identity`, `nonzero` (a number as a boolean), `nearest_int` (a float as the nearest
integer, saturating), `clamp(low, x, high)`, and `clamp_to(x)`, whose limits are its settings
`min_val` and `max_val`. On complex numbers there are `complex`, `real`, `imag`, `conj`, `negc`,
`addc` and `subc`. An op that is none of them performs an operator of its own name.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.operators import OPERATORS, Operator
from eqopt.egraph.terms.ops import Attrs, Op, always
from eqopt.egraph.terms.roles import Constant, Elementwise, Role, plays, role_of, spells
from eqopt.egraph.terms.types import I1, Type, Unfit

CONVERSIONS = (
    *("extsi", "extui", "trunci", "bitcast", "nonzero", "identity"),
    *("extf", "truncf", "convertf", "sitofp", "uitofp", "fptosi", "fptoui"),
)
"""All that `conversion` gives."""

CONVERTING = frozenset({*CONVERSIONS, "index_cast", "index_castui", "nearest_int"} - {"identity"})
"""The operators whose role names the result's element type."""

Reader = Callable[[Head], Elementwise | None]
Attributes = Callable[[Elementwise], Attrs]


class Rounded(Role):
    """The kind under which an op with a rounding mode gives its `Elementwise` role.

    None of the operator's algebra need hold of it, so only laws that name the mode may see it.
    """


class _Performer(NamedTuple):
    operators: frozenset[str]
    attributes: Attributes | None
    total: bool
    available: Callable[[Head, Head], bool] | None


_PERFORMERS: dict[Op, _Performer] = {}
_BY_OPERATOR: dict[tuple[str, str], list[Op]] = defaultdict(list)
_SPELLED: WeakValueDictionary[tuple[Any, ...], Head] = WeakValueDictionary()


def performs(
    op: Op,
    operators: Iterable[str],
    reader: Reader | None = None,
    *,
    attributes: Attributes | None = None,
    total: bool = False,
    available: Callable[[Head, Head], bool] | None = None,
) -> None:
    """Say which operators `op` may perform, and with `reader`, which one a use of it does.

    `attributes` gives the op's attributes for a role, beyond its `settings`. A `total` op has a
    result wherever the `arith` op is undefined or poison, as on a division by zero. A law builds
    a valid use in the place of another op only if `available(use, other)`, as in a profile.
    """
    _PERFORMERS[op] = _Performer(frozenset(operators), attributes, total, available)
    for operator in _PERFORMERS[op].operators:
        _BY_OPERATOR[op.name.partition(".")[0], operator].append(op)
    if reader is not None:
        plays(Elementwise, op)(reader)


def by_element(
    op: Op,
    floats: str | None = None,
    signed: str | None = None,
    unsigned: str | None = None,
    bools: str | None = None,
    *,
    total: bool = False,
) -> None:
    """`op` performs one operator for each kind of operand, and its own on any other."""

    def reader(head: Head) -> Elementwise:
        x = head.inputs[-1]
        integers = unsigned if x.is_unsigned else bools if x.element is I1 else signed
        operator = floats if x.is_float else integers if x.is_int else None
        return Elementwise(operator) if operator else own_operator(head)

    named = filter(None, (floats, signed, unsigned, bools))
    performs(op, (*named, op.name), reader, total=total)


def own_operator(head: Head) -> Elementwise:
    """The role of an op that is like no other."""
    converts = head.type.element is not head.inputs[-1].element
    return Elementwise(head.op.name, None, head.type.element if converts else None, settings(head))


def settings(head: Head, *but: str) -> tuple[tuple[str, Any], ...]:
    defaults = head.op.all_defaults
    given = [item for item in head.attrs.items() if item not in defaults.items()]
    return tuple(sorted(item for item in given if item[0] not in but))


def conversion(source: Type, target: Type, unsigned: bool = False) -> Elementwise | None:
    """The operator that converts as C does. Booleans and `unsigned` operands are not negative."""
    source, target = source.element, target.element
    unsigned = unsigned or source.is_unsigned or source is I1
    if not all(type_.is_int or type_.is_float for type_ in (source, target)):
        return None
    order = (source.width <= target.width) + (source.width < target.width)
    if source is target:
        return Elementwise("identity")
    if target is I1:
        name = "nonzero"
    elif source.is_float and target.is_float:
        name = ("truncf", "convertf", "extf")[order]
    elif source.is_float:
        name = "fptoui" if target.is_unsigned else "fptosi"
    elif target.is_float:
        name = "uitofp" if unsigned else "sitofp"
    else:
        name = ("trunci", "bitcast", "extui" if unsigned else "extsi")[order]
    return Elementwise(name, element=target)


def operators_of(op: Op) -> frozenset[str]:
    return _PERFORMERS[op].operators if op in _PERFORMERS else frozenset()


def performers() -> Iterable[Op]:
    return _PERFORMERS.keys()


def is_total(op: Op) -> bool:
    return op in _PERFORMERS and _PERFORMERS[op].total


def is_available(head: Head, like: Head) -> bool:
    available = _PERFORMERS[head.op].available if head.op in _PERFORMERS else None
    return available is None or available(head, like)


def lanes_of(op: Op, operator: str) -> int:
    """How many operands the operator has. An op that performs any of them does not know."""
    kindred = (other for other, known in _PERFORMERS.items() if operator in known.operators)
    return op.lanes or next(filter(None, (other.lanes for other in kindred)), 0)


def role_with_rounding(head: Head) -> Elementwise | None:
    found = role_of(head, Elementwise) or role_of(head, Rounded)
    return found if isinstance(found, Elementwise) else None


def attributes_for(op: Op, role: Elementwise) -> Attrs:
    attributes = _PERFORMERS[op].attributes
    return {**dict(role.settings), **(attributes(role) if attributes else {})}


def performed(dialect: str, role: Elementwise, operands: tuple[Node, ...]) -> Node:
    """The first op of a dialect that plays exactly this role on these operands."""
    key = (dialect, role, *[(x.head.type, x.head.static) for x in operands])
    if (known := _SPELLED.get(key)) and known.is_valid:
        return Node(known, operands)
    for op in _BY_OPERATOR.get((dialect, role.operator), ()):
        attrs = attributes_for(op, role)
        if not attrs.keys() <= op.attrs.keys() | op.defaults.keys():
            continue
        try:
            node = make(op, operands, _result_type(op, role, operands, attrs), **attrs)
        except Unfit:
            continue
        if role_with_rounding(node.head) == role:
            _SPELLED[key] = node.head
            return node
    raise Unfit(f"{dialect} cannot spell {role}")


def _result_type(op: Op, role: Elementwise, operands: tuple[Node, ...], attrs: Attrs) -> Type:
    inputs = tuple([operand.type for operand in operands])
    if len(inputs) < max(1, op.lanes):
        raise Unfit("too few operands")
    type_ = op.infer(inputs, {**op.all_defaults, **attrs}) if op.infer else inputs[0]
    return type_ if role.element is None else type_.with_element(role.element)


def spell_by_table(dialect: str, *sources: str) -> None:
    """Let `dialect` spell a role with the ops of `sources` that perform it, or with its own."""
    for source in sources or (dialect,):

        @spells(Elementwise, dialect)
        def speller(role: Elementwise, _: Head, *operands: Node, source: str = source) -> Node:
            return performed(source, role, operands)


def holds_constants(op: Op, *dialects: str) -> None:
    """`op` plays `Constant`, and spells it for these dialects."""
    plays(Constant, op)(lambda head: Constant(head["value"]))
    for dialect in dialects:
        spells(Constant, dialect)(lambda role, _: make(op, (), role.value.type, value=role.value))


def with_algebra(op: Op, **properties: Any) -> Op:
    """The record of a binary elementwise op that obeys the laws of these `Operator` properties."""
    operator = OPERATORS[op.name] = Operator(op.name, **properties)
    op = replace(op, lanes=2, commutes=always if operator.commutes else op.commutes)
    performs(op, [op.name], own_operator)
    spell_by_table(op.name.partition(".")[0])
    return op
