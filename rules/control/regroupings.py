"""Composing `memref.collapse_shape` and `memref.expand_shape`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise

from eqopt.dialects.memref import Groups, Numbers, layout_of, product
from eqopt.egraph.language.edits import edit
from eqopt.egraph.terms.ssa import Operation
from eqopt.rules.control.views import become, become_expansion, become_source
from eqopt.rules.control.walking import Extent, extents, has_one_user, made_by

_COLLAPSE, _EXPAND = "memref.collapse_shape", "memref.expand_shape"


@edit(_COLLAPSE, _EXPAND)
def regroupings_composed(op: Operation) -> bool:
    """Two regroupings are one, or none, if together they only merge axes or only split them."""
    maker = made_by(op.operands[0], _COLLAPSE, _EXPAND)
    if maker is None:
        return False
    source, spare = maker.operands[0], has_one_user(maker.result)
    first, last = layout_of(source.type), layout_of(op.result.type)
    if first is None or last is None:
        return False
    cuts = [(0, 0), (len(first.sizes), len(last.sizes))]
    cuts[1:1] = [(a, c) for a, b in _cuts(maker) for middle, c in _cuts(op) if b == middle]
    runs = [(first.sizes[a:b], last.sizes[c:d]) for (a, c), (b, d) in pairwise(cuts)]

    if (merged := _groups(runs)) is not None:
        if len(first.sizes) == len(last.sizes):
            return become_source(op, source)
        return become(op, first.collapsed(merged), _COLLAPSE, [source], spare, reassociation=merged)
    split, sizes = _groups([(new, old) for old, new in runs]), _sizes(op, maker)
    return (
        split is not None
        and sizes is not None
        and become_expansion(op, source, split, sizes, spare)
    )


def _cuts(op: Operation) -> list[tuple[int, int]]:
    """The places between axes that the op keeps, in its operand and in its result."""
    places = [(group[0], i) for i, group in enumerate(op.attrs["reassociation"])][1:]
    return places if op.name == _COLLAPSE else [(b, a) for a, b in places]


def _groups(runs: Sequence[tuple[Numbers, Numbers]]) -> Groups | None:
    """How the fine axes merge into the coarse ones, given pairs of runs of equal size."""
    lengths: list[int] = []
    for fine, coarse in runs:
        if (found := _lengths(fine, coarse)) is None:
            return None
        lengths += found
    return [list(range(a, b)) for a, b in pairwise(accumulate(lengths, initial=0))]


def _lengths(fine: Numbers, coarse: Numbers) -> list[int] | None:
    if len(coarse) < 2:
        return [len(fine)] * len(coarse) if len(fine) >= len(coarse) else None
    # Two unknown sizes could be split otherwise than they were merged, and so could any beside a 0.
    if not fine.count(None) == coarse.count(None) < 2 or 0 in fine or 0 in coarse:
        return None
    lengths, start = [], 0
    for left, size in zip(reversed(range(len(coarse))), coarse):
        others = range(start + 1, len(fine) + 1 - left) if left else [len(fine)]
        ends = [end for end in others if end > start and product(fine[start:end]) == size]
        if not ends:
            return None
        lengths.append(ends[0] - start)
        start = ends[0]
    return lengths


def _sizes(op: Operation, maker: Operation) -> list[Extent] | None:
    """Those of the op's result, if no arithmetic is needed."""
    expansion = op if op.name == _EXPAND else maker
    if expansion.name != _EXPAND:
        return None
    sizes = extents(expansion.attrs["static_output_shape"], expansion.operands[1:])
    if expansion is op:
        return sizes
    merged: list[Extent] = []
    for group in op.attrs["reassociation"]:
        factors = [sizes[axis] for axis in group if sizes[axis] != 1]
        total = product(size if isinstance(size, int) else None for size in factors)
        if total is None and len(factors) > 1:
            return None
        merged.append(factors[0] if total is None else total)
    return merged
