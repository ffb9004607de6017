"""Edits of the ops that give another view of the same memory."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations, islice
from typing import Any

from eqopt.dialects.affine.maps import AffineMap
from eqopt.dialects.memref import MemRef, Numbers, forgets, layout_of
from eqopt.egraph.language.edits import edit
from eqopt.egraph.terms.ssa import Operation, Value
from eqopt.rules.control.accesses import SEEING_PAST_CASTS, VIEWS
from eqopt.rules.control.sizes import size_of
from eqopt.rules.control.walking import (
    Extent,
    extents,
    has_one_user,
    known,
    made_by,
    parted,
    replace,
    set_if_valid,
    users_of,
)

_SLICE = ("static_offsets", "static_sizes", "static_strides")
_MOST_VIEWS = 32

Slice = list[list[Extent]]


def numbers_of(items: Sequence[Extent]) -> Numbers:
    return tuple(item if isinstance(item, int) else None for item in items)


def _slice_of(op: Operation) -> Slice:
    return [extents(op.attrs[name], run) for name, run in zip(_SLICE, op.groups[1:])]


def _absorbs_a_cast(value: Value) -> bool:
    """Whether all that uses the memref, or views of it, can read past a cast."""
    values = [value]
    for user in (user for seen in values for user in users_of(seen)):
        if user.name in ("memref.subview", "memref.collapse_shape", "memref.expand_shape"):
            values.append(user.result)
        elif user.name not in (*SEEING_PAST_CASTS, *VIEWS) and not user.name.startswith("linalg."):
            return False
        if len(values) > _MOST_VIEWS:
            return False
    return True


def become(
    op: Operation, layout: MemRef, name: str, operands: Sequence[Any], spare: bool, **attrs: Any
) -> bool:
    """Replace `op` by an op whose result has this layout, and a cast if that is another type.

    The cast must be paid for: by an op that goes (`spare`), or by going itself.
    """
    old, packed = op.result.type, layout.packed(layout.sizes)
    wanted = [old, *(u.result.type for u in users_of(op.result) if u.name == "memref.cast")]
    alike = [t for t in wanted if (found := layout_of(t)) and found.numbers == layout.numbers]
    is_packed = packed.numbers == layout.numbers and None not in packed.strides
    for type_ in dict.fromkeys([*alike, *([packed.type] if is_packed else []), layout.type]):
        if type_ is not old and not (spare or _absorbs_a_cast(op.result)):
            continue
        made = [op.insert(name, operands, [type_], like=op if name == op.name else None, **attrs)]
        if type_ is not old:
            made.append(op.insert("memref.cast", made[0].results, [old]))
        if all(new.verifies() for new in made):
            return replace(op, made[-1].results)
        for new in reversed(made):
            new.erase()
    return False


def become_source(op: Operation, source: Value) -> bool:
    if source.type is op.result.type:
        return replace(op, [source])
    cast = op.insert("memref.cast", [source], [op.result.type])
    if cast.verifies():
        return replace(op, cast.results)
    cast.erase()
    return False


@edit(*VIEWS, "memref.memory_space_cast", "memref.assume_alignment")
def same_view(op: Operation) -> bool:
    """A view of all of a memref, in the same order, is that memref."""
    source = op.operands[0]
    if op.name == "memref.assume_alignment":
        earlier = made_by(source, op.name)
        is_implied = earlier and earlier.attrs["alignment"] % op.attrs["alignment"] == 0
        return bool(is_implied) and replace(op, [source])
    if op.name == "memref.subview":
        return _takes_all(op) and become_source(op, source)
    if op.name == "memref.reinterpret_cast":
        original = _reassembled(op)
        return original is not None and become_source(op, original)
    if source.type is not op.result.type:
        return False
    if op.name == "memref.transpose":
        return _axes(op) == sorted(_axes(op)) and replace(op, [source])
    if op.name == "memref.view":
        return len(op.operands) == 2 and op.operands[1].integer == 0 and replace(op, [source])
    return replace(op, [source])


def _takes_all(op: Operation) -> bool:
    (offsets, sizes, strides), source = _slice_of(op), op.operands[0]
    result = layout_of(op.result.type)
    if (
        set(offsets) - {0}
        or set(strides) - {1}
        or result is None
        or len(result.sizes) != len(sizes)
    ):
        return False
    return all(_is_size(size, source, axis) for axis, size in enumerate(sizes))


def _is_size(extent: Extent, memref: Value, axis: int) -> bool:
    size = size_of(memref, axis)
    dim = None if isinstance(extent, int) else made_by(extent, "memref.dim")
    is_asked = dim is not None and list(map(known, dim.operands)) == [memref, axis]
    return is_asked or (size is not None and known(size) == extent)


def _reassembled(op: Operation) -> Value | None:
    """The memref whose own offset, sizes and strides a `reinterpret_cast` sets."""
    metadata = made_by(op.operands[0], "memref.extract_strided_metadata")
    original = (metadata or op).operands[0]
    layout, given = layout_of(original.type), [extent for run in _slice_of(op) for extent in run]
    if layout is None or len(given) != len(layout.numbers):
        return None
    asked = metadata.results[1:] if metadata else layout.numbers
    return original if all(g in pair for g, *pair in zip(given, layout.numbers, asked)) else None


def _axes(transpose: Operation) -> list[int]:
    map_ = transpose.attrs["permutation"]
    return list(map_(range(map_.dims)))


@edit("memref.cast", "memref.memory_space_cast", "memref.transpose", "memref.reinterpret_cast")
def view_of_view(op: Operation) -> bool:
    """Two casts, or two transposes, are one. A `reinterpret_cast` reads only the base."""
    maker = op.operands[0].op
    if maker is None:
        return False
    if op.name == "memref.reinterpret_cast":
        keeps_base = maker.name in VIEWS and maker.name != "memref.view"
        if maker.name == "memref.subview":
            keeps_base = not set(_slice_of(maker)[0]) - {0}
        elif maker.name == "memref.extract_strided_metadata":
            keeps_base = True
        return keeps_base and set_if_valid(op, 0, maker.operands[0])
    if maker.name != op.name:
        return False
    source = maker.operands[0]
    if op.name != "memref.transpose":
        return (
            replace(op, [source]) if source.type is op.result.type else set_if_valid(op, 0, source)
        )
    inner, layout = maker.attrs["permutation"], layout_of(op.result.type)
    both = AffineMap(inner.dims, 0, tuple(inner.results[axis] for axis in _axes(op)))
    return layout is not None and become(op, layout, op.name, [source], False, permutation=both)


def _kept_axes(subview: Operation) -> list[int] | None:
    source, result = layout_of(subview.operands[0].type), layout_of(subview.result.type)
    if source is None or result is None:
        return None
    static = [[None if n == -(2**63) else n for n in subview.attrs[name]] for name in _SLICE]
    full = source.sliced(*map(tuple, static))
    units = [axis for axis, size in enumerate(full.sizes) if size == 1]
    for dropped in islice(combinations(units, len(full.sizes) - len(result.sizes)), 256):
        kept = [axis for axis in range(len(full.sizes)) if axis not in dropped]
        if full.axes(kept).numbers[1:] == result.numbers[1:]:
            return kept
    return None


def _become_slice(op: Operation, source: Value, parts: Slice, layout: MemRef, spare: bool) -> bool:
    numbers, given = zip(*map(parted, parts))
    return become(op, layout, op.name, [[source], *given], spare, **dict(zip(_SLICE, numbers)))


def _become_subview(
    op: Operation, source: Value, parts: Slice, kept: list[int], spare: bool
) -> bool:
    layout = layout_of(source.type)
    if layout is None or any(isinstance(n, int) and n < 0 for n in parts[0] + parts[1]):
        return False
    sliced = layout.sliced(*map(numbers_of, parts)).axes(kept)
    if len(kept) < len(layout.sizes) and 1 in sliced.sizes and set(parts[2]) != {1}:
        return False  # LLVM 22 cannot tell which axes of size 1 were dropped, and crashes
    fits = all(abs(n or 0) < 2**63 for n in sliced.numbers) and 0 not in sliced.strides
    return fits and _become_slice(op, source, parts, sliced, spare)


@edit("memref.subview")
def subview_of_subview(op: Operation) -> bool:
    """A slice of a slice is a slice, where that takes no arithmetic at run time."""
    maker = made_by(op.operands[0], op.name)
    if maker is None or not has_one_user(maker.result):
        return False
    inner_kept, kept = _kept_axes(maker), _kept_axes(op)
    if inner_kept is None or kept is None:
        return False
    offsets, sizes, strides = parts = _slice_of(maker)
    for axis, offset, size, stride in zip(inner_kept, *_slice_of(op)):
        start = _folded(offsets[axis], _folded(offset, strides[axis], 1), 0)
        step = _folded(stride, strides[axis], 1)
        if start is None or step is None:
            return False
        offsets[axis], sizes[axis], strides[axis] = start, size, step
    return _become_subview(op, maker.operands[0], parts, [inner_kept[a] for a in kept], False)


def _folded(a: Extent | None, b: Extent | None, unit: int) -> Extent | None:
    """The sum (unit 0) or product (unit 1), if it needs no op."""
    if isinstance(a, int) and isinstance(b, int):
        total = a * b if unit else a + b
        return total if abs(total) < 2**63 else None
    return 0 if unit and 0 in (a, b) else b if a == unit else a if b == unit else None


@edit(*VIEWS[1:], "memref.alloc", "memref.alloca")
def static_view(op: Operation) -> bool:
    """A view or allocation takes in constant operands, and the sizes that a cast has forgotten."""
    is_view, result = op.name in VIEWS, layout_of(op.result.type)
    cast = made_by(op.operands[0], "memref.cast") if is_view else None
    if cast and (op.name == "memref.view" or not forgets(cast.operands[0].type, cast.result.type)):
        cast = None
    given = op.operands[2 if op.name == "memref.view" else is_view :]
    if result is None or (cast is None and all(known(value) == value for value in given)):
        return False
    if not is_view or op.name == "memref.view":
        return _with_static_sizes(op, result, given)
    source, spare = (cast or op).operands[0], cast is not None and has_one_user(cast.result)
    layout = layout_of(source.type)
    if op.name == "memref.reinterpret_cast":
        offsets, sizes, strides = parts = _slice_of(op)
        if any(isinstance(n, int) and n < 0 for n in offsets + sizes) or 0 in strides:
            return False
        layout = result.strided(numbers_of(sizes), numbers_of(strides), *numbers_of(offsets))
        return _become_slice(op, source, parts, layout, spare)
    if layout is None:
        return False
    if op.name == "memref.subview":
        kept = _kept_axes(op)
        return kept is not None and _become_subview(op, source, _slice_of(op), kept, spare)
    if op.name == "memref.transpose":
        return become(op, layout.axes(_axes(op)), op.name, [source], spare)
    groups = op.attrs["reassociation"]
    if op.name == "memref.collapse_shape":
        return become(op, layout.collapsed(groups), op.name, [source], spare)
    sizes = extents(op.attrs["static_output_shape"], op.operands[1:])
    return become_expansion(op, source, groups, sizes, spare)


def become_expansion(
    op: Operation, source: Value, groups: Sequence[Sequence[int]], sizes: list[Extent], spare: bool
) -> bool:
    layout, (numbers, given) = layout_of(source.type), parted(sizes)
    if layout is None or any(isinstance(size, int) and size < 0 for size in sizes):
        return False
    attrs = {"reassociation": groups, "static_output_shape": numbers}
    expanded = layout.expanded(groups, numbers_of(sizes))
    return become(op, expanded, "memref.expand_shape", [source, *given], spare, **attrs)


def _with_static_sizes(op: Operation, result: MemRef, given: list[Value]) -> bool:
    rest = iter(given)
    sizes = [known(next(rest)) if size is None else size for size in result.sizes]
    if result.type is not op.result.type or any(isinstance(n, int) and n < 0 for n in sizes):
        return False
    known_sizes, dynamic = numbers_of(sizes), parted(sizes)[1]
    layout = result.strided(known_sizes, result.strides, result.offset)
    layout = result.packed(known_sizes) if result.is_packed else layout
    if known_sizes == result.sizes or any((stride or 0) >= 2**63 for stride in layout.strides):
        return False
    operands = [*op.operands[:2], *dynamic] if op.name == "memref.view" else [dynamic, list(rest)]
    return become(op, layout, op.name, operands, False)
