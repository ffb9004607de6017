"""An index as digits of a mixed basis: `affine.linearize_index` and `affine.delinearize_index`."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from eqopt.dialects import affine, arith
from eqopt.dialects.affine.digits import GIVEN, digit_count, filled
from eqopt.dialects.affine.maps import AffineMap, Sum, is_index
from eqopt.egraph.terms.nodes import make
from eqopt.egraph.terms.ops import RESULT
from eqopt.egraph.terms.types import results_of
from eqopt.rules import Literal, Node, Program, Unfit, normal_form

Extent = int | Node | None
"""None for a first digit without a bound."""


class _Digit(NamedTuple):
    value: Node
    extent: Extent


def _number(node: Node) -> int | None:
    return node.literal.scalar if node.literal and node.literal.is_splat else None


def _zero(like: Node) -> Node:
    return make(arith.constant, (), like.type, value=Literal.of(like.type, 0))


def _basis(node: Node) -> list[Extent]:
    """An extent for each digit. A first one that only turns out to be 1 promises nothing."""
    static = node.attrs["static_basis"]
    given = node.args[len(node.args) - static.count(GIVEN) :]
    unbounded: list[Extent] = [None] * (digit_count(node.head) - len(static))
    basis = [*unbounded, *filled(static, given)]
    numbers = [_number(e) or 0 if isinstance(e, Node) else 0 for e in basis]
    return [n if n > (not i) else e for i, (e, n) in enumerate(zip(basis, numbers))]


def _spelled(basis: Sequence[Extent]) -> tuple[list[Node], tuple[int, ...]]:
    bounded = [extent for extent in basis if extent is not None]
    static = tuple(GIVEN if isinstance(extent, Node) else extent for extent in bounded)
    return [extent for extent in bounded if isinstance(extent, Node)], static


def _product(extents: Sequence[Extent]) -> Extent:
    if None in extents:
        return None
    given, static = _spelled(extents)
    total = Sum(math.prod(n for n in static if n != GIVEN))
    if not is_index(total.constant):
        raise Unfit("the basis overflows")
    if not given or (len(given), total.constant) == (1, 1):
        return given[0] if given else total.constant
    for i in range(len(given)):
        total = total.combined("*", Sum.of(f"s{i}"))
    return make(affine.apply, given, map=AffineMap(0, len(given), (total,)))


def _linearized(digits: Sequence[_Digit], disjoint: bool) -> Node:
    """Digits that are surely 0 go if they lead or have no room."""
    kept = [d for d in digits if not (d.extent == 1 and (disjoint or _number(d.value) == 0))]
    while kept and _number(kept[0].value) == 0:
        del kept[0]
    if len(kept) < 2:
        return kept[0].value if kept else _zero(digits[0].value)
    given, static = _spelled([digit.extent for digit in kept])
    operands = [*(digit.value for digit in kept), *given]
    return make(affine.linearize_index, operands, static_basis=static, disjoint=disjoint)


def _delinearized(whole: Node, basis: Sequence[Extent]) -> list[Node]:
    """Digits without room are 0."""
    roomy = [extent for extent in basis if extent != 1]
    parts = iter([whole])
    if len(roomy) > 1:
        given, static = _spelled(roomy)
        type_ = results_of([whole.type] * len(roomy))
        node = make(affine.delinearize_index, [whole, *given], type_, static_basis=static)
        parts = (make(RESULT, [node], index=i) for i in range(len(roomy)))
    return [_zero(whole) if extent == 1 else next(parts) for extent in basis]


def _digits(linearize: Node) -> list[_Digit]:
    return list(map(_Digit, linearize.args, _basis(linearize)))


def _taken_apart(node: Node) -> list[Node]:
    """The last digits of a disjoint sum come out again, as far as the two bases line up."""
    whole, basis = node.args[0], _basis(node)
    if whole.op is not affine.linearize_index or not whole.attrs["disjoint"]:
        return _delinearized(whole, basis)
    digits, last = _digits(whole), list[Node]()
    while lengths := _common_tail([digit.extent for digit in digits[1:]], basis[1:]):
        given, wanted = lengths
        last[:0] = _delinearized(_linearized(digits[-given:], True), basis[-wanted:])
        del digits[-given:], basis[-wanted:]
    return _delinearized(_linearized(digits, True) if last else whole, basis) + last


def _common_tail(given: Sequence[Extent], wanted: Sequence[Extent]) -> tuple[int, int] | None:
    """How many last extents of each have one product, where one of the two gives only one."""
    for count in range(1, max(len(given), len(wanted)) + 1):
        for a, b in ((1, count), (count, 1)):
            if (
                a <= len(given)
                and b <= len(wanted)
                and _product(given[-a:]) == _product(wanted[-b:])
            ):
                return a, b
    return None


def _put_together(node: Node, parts: dict[Node, list[Node]]) -> Iterator[tuple[Node, Node]]:
    """A run of digits that were taken apart by the same extents is one larger digit."""
    digits, merged = _digits(node), list[_Digit]()
    while digits:
        length, first = _run_length(digits), digits[0].value
        run, digits = digits[:length], digits[length:]
        if length == 1:
            merged += run
            continue
        source, start = first.args[0], first.attrs["index"]
        basis = [None, *_basis(source)[1:]]
        basis[start : start + length] = [_product(basis[start : start + length])]
        coarse = _delinearized(source.args[0], basis)
        extents = [digit.extent for digit in run]
        is_cheap = merged or all(isinstance(extent, int) for extent in extents)
        merged.append(_Digit(coarse[start], _product(extents) if is_cheap else None))
        for part in parts[source]:
            if not start <= (index := part.attrs["index"]) < start + length:
                yield part, coarse[index if index < start else index + 1 - length]
    yield node, _linearized(merged, node.attrs["disjoint"])


def _run_length(digits: Sequence[_Digit]) -> int:
    first = digits[0].value
    if first.op is not RESULT or (source := first.args[0]).op is not affine.delinearize_index:
        return 1
    later = zip(digits[1:], list(enumerate(_basis(source)))[first.attrs["index"] + 1 :])
    length = 1
    for (value, extent), (index, wanted) in later:
        if value.args != (source,) or value.attrs.get("index") != index or extent != wanted:
            break
        length += 1
    return length


def _is_same(a: Node, b: Node) -> bool:
    if a.op is RESULT and a.head is b.head:
        a, b = a.args[0], b.args[0]
    return a.head is b.head and a.args == b.args


@normal_form(affine.linearize_index, affine.delinearize_index)
def mixed_basis(program: Program) -> Iterator[tuple[Node, Any]]:
    """Taking an index apart and putting it together undo one another, digit by digit."""
    parts: dict[Node, list[Node]] = {}
    for node in program.nodes:
        if node.op is RESULT and node.args[0].op is affine.delinearize_index:
            parts.setdefault(node.args[0], []).append(node)
    for node in program.nodes:
        pairs: list[tuple[Node, Node]] = []
        with suppress(Unfit):
            if node.op is affine.linearize_index:
                pairs = list(_put_together(node, parts))
            elif node.op is affine.delinearize_index:
                digits = _taken_apart(node)
                pairs = [
                    (old, digits[old.attrs.get("index", 0)]) for old in parts.get(node, [node])
                ]
        yield from ((old, new) for old, new in pairs if not _is_same(old, new))
