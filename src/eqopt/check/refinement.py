"""When one value may stand in for another."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from eqopt.egraph.terms.values import Value

_SHOWN = 24


@dataclass(frozen=True)
class Leeway:
    """How far floats may differ. With none they must have the same bits, or both be NaN."""

    tolerance: float | None = None  # relative, and absolute below 1
    ignores_zero_sign: bool = False


EXACT = Leeway()


def is_float(value: Value) -> bool:
    return value.data.dtype.kind not in "biuOc"


def _parts(value: Value) -> list[Value]:
    return [Value(np.asarray(part), value.poison) for part in (value.data.real, value.data.imag)]


def wrong_lanes(before: Value, after: Value, leeway: Leeway = EXACT) -> np.ndarray:
    """Where `after` does not refine a value of the same shape. Anything refines poison."""
    if before.data.dtype.kind == "c":
        wrong = [wrong_lanes(*pair, leeway) for pair in zip(_parts(before), _parts(after))]
        return np.asarray(wrong[0] | wrong[1])
    if is_float(before):
        with np.errstate(all="ignore"):
            want, got = before.data.astype(np.float64), after.data.astype(np.float64)
            same = want == got
            if leeway.tolerance:
                near = abs(got - want) <= leeway.tolerance * np.maximum(1, abs(want))
                same = same | (near & np.isfinite(want))
            elif not leeway.ignores_zero_sign:
                same = same & (np.signbit(want) == np.signbit(got))
            same = same | (np.isnan(want) & np.isnan(got))
    else:
        same = np.asarray(before.data == after.data, bool)
    return np.asarray(~before.mask & (after.mask | ~same))


def difference(before: Value, after: Value, leeway: Leeway = EXACT) -> str | None:
    """None if `after` refines `before`, or else the rest of a sentence about `after`."""
    if before.data.shape != after.data.shape:
        return f"has the shape {list(after.data.shape)}, should have {list(before.data.shape)}"
    wrong = wrong_lanes(before, after, leeway)
    if not wrong.any():
        return None
    lane = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
    text = f"is {_lane(after, lane)}, should be {_lane(before, lane)}"
    if wrong.size > 1:
        text = f"at {list(lane)} {text} ({wrong.sum()} of {wrong.size} elements differ)"
    if is_float(before) and not (wrong & after.mask).any():
        with np.errstate(all="ignore"):
            want, got = (value.data[wrong].astype(np.float64) for value in (before, after))
            error = np.max(abs(got - want) / np.maximum(1, abs(want)))
        if 0 < error < 1e-2:
            text += f"; the largest error is {error:.2g}, which --tolerance can allow"
    return text


def show(value: Value, is_bool: bool = False) -> str:
    """Nested lists, or the start of the elements if there are many."""

    def nested(position: tuple[int, ...]) -> str:
        if len(position) == value.data.ndim:
            text = _lane(value, position)
            return {"-1": "true", "0": "false"}.get(text, text) if is_bool else text
        rows = (nested((*position, i)) for i in range(value.data.shape[len(position)]))
        return f"[{', '.join(rows)}]"

    shape = value.data.shape
    if not value.data.size:
        return f"[] of shape {list(shape)}"
    if value.data.size <= _SHOWN:
        return nested(())
    start = [nested(tuple(map(int, np.unravel_index(i, shape)))) for i in range(6)]
    if value.poison is None and (value.data == value.data.flat[0]).all():
        return f"all {start[0]}, of shape {list(shape)}"
    return f"[{', '.join(start)}, ...] of shape {list(shape)}"


def _lane(value: Value, lane: tuple[int, ...]) -> str:
    return "poison" if value.mask[lane] else str(value.data[lane])
