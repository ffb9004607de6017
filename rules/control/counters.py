"""What a loop's bounds tell of its counter. Constant bounds are also facts of the e-graph."""

from __future__ import annotations

from collections.abc import Iterator

from eqopt.dialects.affine.maps import AffineMap, Sum
from eqopt.egraph.language.edits import edit
from eqopt.egraph.terms.ssa import Operation, Value
from eqopt.rules.control.trips import COUNTED, Axis, axes_of
from eqopt.rules.control.walking import Extent, as_value, known, replace, users_of

_MIRRORED = str.maketrans("lg", "gl")
_BELOW = {"lt": True, "le": True, "ne": True, "gt": False, "ge": False, "eq": False}
_NOT_BELOW = {"ge": True, "lt": False}


@edit(*COUNTED)
def counter_within_bounds(loop: Operation) -> int:
    """In a loop's body, the counter is below the upper bound and not below the lower one."""
    count = 0
    for axis in _axes(loop):
        for user in users_of(axis.counter):
            if len(user.operands) == 2 and (answer := _answer(user, axis)) is not None:
                count += replace(user, [as_value(answer, user, user.result.type)])
    return count


def _axes(loop: Operation) -> Iterator[Axis]:
    if loop.name != "affine.for":
        yield from axes_of(loop)
        return
    lower, upper = map(
        _bound, (loop.attrs["lowerBoundMap"], loop.attrs["upperBoundMap"]), loop.groups
    )
    if lower is not None and upper is not None:
        yield Axis(loop.body.arguments[0], lower, upper, loop.attrs["step"])


def _bound(map_: AffineMap, operands: list[Value]) -> Extent | None:
    """If the map is one constant or one operand."""
    first, *others = map_.results
    if others or not map_.can_be_spelled:
        return None
    given = dict(zip(map(Sum.of, map_.variables), operands))
    return given.get(first) if first.terms else first.constant


def _answer(op: Operation, axis: Axis) -> Extent | None:
    dialect, _, name = op.name.partition(".")
    is_first = op.operands[0] == axis.counter
    bound = op.operands[is_first]
    if dialect != "arith" or bound not in (axis.lower, axis.upper) or axis.lower == axis.upper:
        return None
    start, never_wraps = known(axis.lower), not axis.may_wrap or known(axis.step) == 1
    is_natural = axis.is_unsigned or (never_wraps and isinstance(start, int) and start >= 0)
    signs = "u" if axis.is_unsigned else "su" if is_natural else "s"
    is_upper = bound == axis.upper
    if not (is_upper or never_wraps):
        return None

    if name == "cmpi":
        asked = op.attrs["predicate"] if is_first else op.attrs["predicate"].translate(_MIRRORED)
        holds = (_BELOW if is_upper else _NOT_BELOW).get(asked[-2:])
        return -holds if holds is not None and (len(asked) == 2 or asked[0] in signs) else None
    kind, sign = name[:3], name[3:]
    if sign not in [f"{letter}i" for letter in signs]:
        return None
    if kind in ("min", "max"):
        return axis.counter if (kind == "min") == is_upper else bound
    if is_first and is_upper and is_natural and kind in ("div", "rem"):
        return axis.counter if kind == "rem" else 0
    return None
