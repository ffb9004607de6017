"""Ranges and known bits, carried through a program, and the ops that they make needless.

They start at constants, loop counters, iotas, sizes and narrow types. `facts.py` passes them on.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache, reduce
from typing import Any

from eqopt.dialects import affine
from eqopt.egraph.terms.index_width import NARROWEST_INDEX, is_of_any_width
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import LEAF, RESULT
from eqopt.egraph.terms.roles import Concat, Iota, role_of
from eqopt.egraph.terms.uses import Use, use_of
from eqopt.rules import DYNAMIC, Literal, Node, Operators, Program, normal_form, role
from eqopt.rules.control.affine_algebra import Span, span_of
from eqopt.rules.scalar.facts import TRANSFERS, Facts, either, exactly, facts, fits
from eqopt.rules.scalar.folding import only_picks
from eqopt.rules.scalar.trees import operator_of

Known = Mapping[Node, Facts]

_SIZES = ("tensor.dim", "memref.dim", "tensor.rank", "linalg.index")
_PICKING = ("tensor.extract", "vector.extract", "tensor.splat")
_AFFINE = {affine.apply: min, affine.min: min, affine.max: max}
_RESIZES = ("extsi", "extui", "trunci", "index_cast", "index_castui")
# These say something of their result whatever their operand is.
_NARROWING = ("extsi", "extui", "index_cast", "index_castui", "ctlz", "cttz", "ctpop")

_anything = cache(facts)


def _of_literal(literal: Literal) -> Facts | None:
    if not literal.is_small or literal.data is None or not literal.data.size:
        return None
    numbers = set(literal.data.ravel().tolist())
    return reduce(either, [exactly(literal.type.width, number) for number in numbers])


def _at_source(head: Head) -> Facts | None:
    """What an op's result is, whatever its operands are."""
    width = head.type.width
    top = (1 << width - 1) - 1
    if head.literal is not None:
        return _of_literal(head.literal)
    if head.op is LEAF:
        counts = head.attrs.get("counts")
        if counts is None or counts.low > top or counts.high < ~top:
            return None
        span = max(counts.low, ~top), min(counts.high, top)
        return facts(width, span, divisor=counts.divisor if counts.low >= ~top else 1)
    if head.op.name in _SIZES:
        return facts(width, (0, top))
    iota = role_of(head, Iota)
    if iota and (extent := head.type.dims[iota.axis]) not in (0, DYNAMIC):
        return facts(width, (0, extent - 1))
    return None


def _portable(head: Head, known: Facts | None) -> Facts | None:
    """An op of the `index` dialect may rely only on what holds at 32 bits too."""
    narrow = known is None or not is_of_any_width(head.op) or known.fits(NARROWEST_INDEX)
    return known if narrow else None


def _operands(use: Use, given: tuple[Facts | None, ...]) -> list[Facts]:
    return [
        _portable(use.head, known) or _anything(type_.width)
        for known, type_ in zip(given[: use.lanes], use.inputs)
    ]


def _of_affine(head: Head, given: tuple[Facts | None, ...]) -> Facts:
    """A result that does not fit is poison."""
    whole, map_, choose = _anything(head.type.width), head["map"], _AFFINE[head.op]
    operands = zip(map_.variables, [known or whole for known in given])
    spans = {name: Span(known.low, known.high, known.divisor) for name, known in operands}
    lows, highs, divisors = zip(*[span_of(result, spans) for result in map_.results])
    span = max(choose(lows), whole.low), min(choose(highs), whole.high)
    return facts(whole.width, span, divisor=math.gcd(*divisors))


def _of_digit(node: Node, known: Known) -> Facts | None:
    """A result of `affine.delinearize_index`. The first is not bounded by its extent."""
    source, place, width = node.args[0], node.attrs["index"], node.type.width
    extents = source.attrs["static_basis"][1 - len(source.type.parts) :]
    if place:
        return facts(width, (0, extents[place - 1] - 1)) if extents[place - 1] > 0 else None
    whole = known.get(source.args[0])
    if whole is None or min(extents) <= 0:
        return None
    return facts(width, (whole.low // math.prod(extents), whole.high // math.prod(extents)))


def _transfer(head: Head, given: tuple[Facts | None, ...]) -> Facts | None:
    if head.op in _AFFINE:
        return _of_affine(head, given)
    use = use_of(head)
    if use is None or use.operator not in TRANSFERS:
        picks = only_picks(head) or head.op.name in _PICKING
        if picks and head.inputs[0].element is head.type.element:
            return given[0]
        return reduce(either, filter(None, given)) if all(given) and role_of(head, Concat) else None
    if not all(type_.is_int for type_ in head.inputs[: use.lanes]):
        return None
    operands = _operands(use, given)
    if use.operator == "index_castui" and is_of_any_width(head.op) and operands[0].low < 0:
        return None
    return _portable(head, TRANSFERS[use.operator](use, *operands))


def analyse(program: Program) -> dict[Node, Facts]:
    """The nodes of which more is known than their type, operands first."""
    known: dict[Node, Facts] = {}
    # A head's facts depend on the width of `index`, so they are kept for this program alone.
    transfer = lru_cache(maxsize=None)(_transfer)
    sources: dict[Head, Facts | None] = {}
    has_facts = known.keys()
    for node in program.nodes:
        head = node.head
        if head not in sources:
            sources[head] = None
            if head.type.is_int and head.type.width:
                is_narrowing = operator_of(head) in _NARROWING or head.op in _AFFINE
                unknown = (None,) * len(head.inputs)
                found = _transfer(head, unknown) if is_narrowing else _at_source(head)
                sources[head] = None if found == _anything(head.type.width) else found
        found = sources[head]
        if head.op is RESULT:
            is_digit = node.args[0].op is affine.delinearize_index
            found = _of_digit(node, known) if is_digit else None
        elif not has_facts.isdisjoint(node.args) and head.type.is_int and head.type.width:
            found = transfer(head, tuple([known.get(arg) for arg in node.args])) or found
            if found == _anything(head.type.width):
                continue
        if found is not None:
            known[node] = found
    return known


def _needless_mask(use: Use, node: Node, operands: list[Facts], _: Known) -> Any:
    for at in (0, 1):
        kept, other = operands[at], operands[1 - at]
        inner, outer = (kept, other) if use.operator == "andi" else (other, kept)
        if not inner.maybe & ~outer.ones:
            return node.args[at]
    return None


def _needless_bound(use: Use, node: Node, operands: list[Facts], _: Known) -> Any:
    spans = [known.span(use.operator[3] == "s") for known in operands]
    for at in (0, 1):
        if spans[at][1] <= spans[1 - at][0]:
            return node.args[at if use.operator[:3] == "min" else 1 - at]
    return None


def _needless_clamp(use: Use, node: Node, operands: list[Facts], _: Known) -> Any:
    low, x, high = (k.span(not use.type.is_unsigned and k.width > 1) for k in operands)
    return node.args[1] if low[1] <= x[0] and x[1] <= high[0] else None


def _round_trip(use: Use, node: Node, _: list[Facts], known: Known) -> Any:
    inner = node.args[0]
    first = operator_of(inner.head)
    if first not in _RESIZES or (start := known.get(inner.args[0])) is None:
        return None
    width = inner.type.width
    if is_of_any_width(use.op) or is_of_any_width(inner.op):
        width = min(width, NARROWEST_INDEX)
    fills_zeros = use.operator.endswith("ui")
    if first.endswith("ui") and start.low < 0:
        return None
    survives = start.low >= 0 and start.fits(width + 1) if fills_zeros else start.fits(width)
    return inner.args[0] if survives else None


def _parts(x: Node, operator: str, known: Known) -> Iterator[tuple[Node, Node, Facts, Facts]]:
    """The operands of a commuting op in both orders, if they are known not to be negative."""
    if operator_of(x.head) == operator:
        for a, b in (x.args[:2], x.args[1::-1]):
            of_a, of_b = (_portable(x.head, known.get(part)) for part in (a, b))
            if of_a and of_b and of_a.low >= 0 and of_b.low >= 0:
                yield a, b, of_a, of_b


def _exact_quotient(x: Node, divisor: int, width: int, known: Known) -> Node | None:
    for factor, _, of_factor, of_scale in _parts(x, "muli", known):
        if of_scale.value == divisor and fits(0, of_factor.high * divisor, width):
            return factor
    return None


def _division(use: Use, node: Node, operands: list[Facts], known: Known) -> Any:
    """Of numbers that are not negative, where all ways to round down agree."""
    (x, y), (of_x, of_y) = node.args[:2], operands
    is_remainder, divisor = use.operator.startswith("rem"), of_y.value
    if of_x.low < 0 or of_y.low <= 0:
        return None
    if is_remainder and of_x.high < of_y.low:
        return x
    if divisor is None:
        return None
    width = NARROWEST_INDEX if is_of_any_width(use.op) else of_x.width
    # A position that was made of a row and a column comes apart into them again.
    for rows, column, of_rows, of_column in _parts(x, "addi", known):
        is_whole = of_rows.divisor % divisor == 0 and fits(0, of_rows.high + of_column.high, width)
        if is_whole and of_column.high < divisor:
            if is_remainder:
                return column
            return _exact_quotient(rows, divisor, width, known) or role(use.operator)(rows, y)
    if not is_remainder and (factor := _exact_quotient(x, divisor, width, known)):
        return factor
    if divisor.bit_count() == 1 and use.operator.endswith("si"):
        return (
            role.andi(x, divisor - 1) if is_remainder else role.shrsi(x, divisor.bit_length() - 1)
        )
    return None


_SIMPLIFIERS: dict[str, Callable[[Use, Node, list[Facts], Known], Any]] = {
    **dict.fromkeys(("andi", "ori"), _needless_mask),
    **dict.fromkeys(("minsi", "maxsi", "minui", "maxui"), _needless_bound),
    **dict.fromkeys(("divsi", "divui", "floordivsi", "remsi", "remui"), _division),
    **dict.fromkeys(_RESIZES, _round_trip),
    "clamp": _needless_clamp,
    "absi": lambda use, node, operands, known: node.args[0] if operands[0].low >= 0 else None,
}


@normal_form(Operators("bounded", *_SIMPLIFIERS, "cmpi", "shrsi", "shrui", "shli"), *_AFFINE)
def known_ranges(program: Program) -> Iterator[tuple[Node, Any]]:
    """Ranges and known bits decide comparisons, and show masks, bounds and divisions needless."""
    known = analyse(program)
    has_facts = known.keys()
    for node in program.nodes:
        if node not in known and has_facts.isdisjoint(node.args):
            continue
        operator, use = operator_of(node.head), use_of(node.head)
        if all(arg.literal for arg in node.args):
            continue
        if node in known and known[node].value is not None:
            if operator or not node.type.is_shaped:
                yield node, known[node].value
        elif use and operator in _SIMPLIFIERS and node.type.is_int:
            operands = _operands(use, tuple([known.get(arg) for arg in node.args]))
            if (simpler := _SIMPLIFIERS[operator](use, node, operands, known)) is not None:
                yield node, simpler
