"""Memrefs and variables. An argument is taken to be packed, whatever its layout."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from eqopt.check.handlers import executes
from eqopt.check.indexing import map_of, mixed, window, within
from eqopt.check.machine import Frame, Machine, integer, numbers
from eqopt.check.program import Step
from eqopt.check.state import Buffer, Held
from eqopt.dialects import records
from eqopt.dialects.memref import layout_of
from eqopt.egraph.terms.nodes import leaf, make
from eqopt.egraph.terms.types import DYNAMIC, I8, Type
from eqopt.egraph.terms.values import Undefined, Unsupported, Value, all_poison
from eqopt.frontend.bindings import ir

Meaning = Callable[..., "Held | None"]


def _means(*names: str) -> Callable[[Meaning], Meaning]:
    """Register `meaning(machine, step, *operands)`, which gives the op's result if it has one."""

    def register(meaning: Meaning) -> Meaning:
        @executes(*names)
        def handler(machine: Machine, step: Step, _: Frame, operands: list[Any]) -> list[Held]:
            result = meaning(machine, step, *map(numbers, operands))
            return [result] if result is not None and step.results else []

        return meaning

    return register


def _result_type(machine: Machine, step: Step) -> Type:
    return machine.program.contents(step.op.results[0].type)


def _fits(shape: Sequence[int], type_: Type) -> bool:
    return type_.shape is None or (
        len(shape) == type_.rank and all(d in (n, DYNAMIC) for n, d in zip(shape, type_.dims))
    )


def _buffer(held: Any) -> Buffer:
    if not isinstance(held, Buffer):
        raise Unsupported("this form of the op")
    return held


@_means("memref.alloc", "memref.alloca", "bufferization.alloc_tensor")
def _allocate(machine: Machine, step: Step, *sizes: Value) -> Held:
    type_, given = _result_type(machine, step), iter(sizes)
    if sizes and step.operands[0].type.is_tensor:  # a copy
        return sizes[0]
    shape = tuple(next(given).index() if extent == DYNAMIC else extent for extent in type_.dims)
    machine.reserve(shape)
    value = all_poison(type_, shape)
    return value if step.results[0].type.is_tensor else Buffer.holding(value)


@_means("memref.dealloc")
def _free(machine: Machine, step: Step, buffer: Buffer) -> None:
    if buffer.allocation.is_freed:
        raise Undefined("a memref is freed twice")
    buffer.allocation.is_freed = True


def _position(step: Step, buffer: Buffer, indices: Sequence[Value]) -> tuple[int, ...]:
    position = [index.index() for index in indices]
    if step.name.startswith("affine."):
        position = map_of(step.attributes["map"])(position)
    return within(position, buffer.data.shape)


@_means("memref.load", "affine.load")
def _load(machine: Machine, step: Step, buffer: Buffer, *indices: Value) -> Held:
    return buffer.read(_position(step, buffer, indices))


@_means("memref.store", "affine.store")
def _store(machine: Machine, step: Step, value: Value, buffer: Buffer, *indices: Value) -> None:
    buffer.write(value, _position(step, buffer, indices))


@_means("memref.atomic_rmw")
def _update(machine: Machine, step: Step, value: Value, buffer: Buffer, *indices: Value) -> Held:
    position, kind = _position(step, buffer, indices), _atomic_kind(step)
    old, type_ = buffer.read(position), step.results[0].type
    if kind != "assign":
        op = records()[f"arith.{kind}{'i' * (kind[-1] in 'su')}"]
        head = make(op, [leaf(type_), leaf(type_)], type_).head
        if op.compute is None or not op.exact(head):
            raise Unsupported(f"an atomic {kind}")
        value = op.compute(head, old, value)
    buffer.write(value, position)
    return old


@lru_cache(maxsize=64)
def _atomic_kind(step: Step) -> str:
    """By its name, since versions of MLIR number the kinds differently."""
    text: str = step.op.get_asm(use_local_scope=True, assume_verified=True)
    return text.partition("atomic_rmw ")[2].split()[0]


@_means("memref.copy", "bufferization.materialize_in_destination")
def _copy(machine: Machine, step: Step, source: Any, target: Any) -> Held:
    if source.data.shape != target.data.shape:
        raise Undefined("a copy between different shapes")
    value: Value = source.read() if isinstance(source, Buffer) else source
    if isinstance(target, Buffer):
        target.write(value)
    return value


@_means("memref.dim")
def _dim(machine: Machine, step: Step, buffer: Buffer, axis: Value) -> Held:
    return integer(buffer.data.shape[within([axis.index()], [buffer.data.ndim])[0]])


@_means("memref.rank")
def _rank(machine: Machine, step: Step, buffer: Buffer) -> Held:
    return integer(buffer.data.ndim)


@_means("memref.cast", "memref.memory_space_cast", "memref.assume_alignment")
def _cast(machine: Machine, step: Step, buffer: Buffer) -> Held:
    if not _fits(buffer.data.shape, _result_type(machine, step)):
        raise Undefined(f"the shape {list(buffer.data.shape)} does not fit the result")
    return buffer


@_means("memref.subview")
def _subview(machine: Machine, step: Step, buffer: Buffer, *dynamic: Value) -> Held:
    where = window(step, dynamic, buffer.data.shape)
    wanted, dropped = list(_result_type(machine, step).dims), []
    for axis, size in enumerate(step.attributes["static_sizes"]):
        if wanted and wanted[0] == max(size, DYNAMIC):
            del wanted[0]
        else:
            dropped.append(axis)
    return buffer.view(lambda data: data[where].squeeze(tuple(dropped)))


@_means("memref.collapse_shape", "memref.expand_shape")
def _regroup(machine: Machine, step: Step, buffer: Buffer, *dynamic: Value) -> Held:
    groups = [[axis.value for axis in group] for group in step.attributes["reassociation"]]

    def collapsed(shape: Sequence[int]) -> list[int]:
        return [int(np.prod([shape[axis] for axis in group], dtype=object)) for group in groups]

    if step.name == "memref.collapse_shape":
        shape = collapsed(buffer.data.shape)
    else:
        shape = mixed(step, "static_output_shape", iter(dynamic))
        machine.reserve(shape)
        if collapsed(shape) != list(buffer.data.shape):
            raise Undefined(f"the shape {list(buffer.data.shape)} does not expand to {shape}")
    view = buffer.view(lambda data: data.reshape(shape))
    if view.data.size and not np.may_share_memory(view.data, buffer.data):
        raise Undefined("the collapsed dimensions are not contiguous")
    _cast(machine, step, view)
    return view


@_means("memref.transpose")
def _transpose(machine: Machine, step: Step, buffer: Buffer) -> Held:
    axes = map_of(step.attributes["permutation"])(range(buffer.data.ndim))
    return buffer.view(lambda data: data.transpose(axes))


def _strided(buffer: Buffer, offset: int, sizes: Sequence[int], strides: Sequence[int]) -> Buffer:
    """Another view of the buffer's allocation."""
    whole = buffer.allocation
    reach = [(size - 1) * stride for size, stride in zip(sizes, strides)]
    ends = [offset + sum(n for n in reach if n * sign > 0) for sign in (-1, 1)]
    if min(sizes, default=1) <= 0 or ends[0] < 0 or ends[1] >= whole.data.size:
        raise Unsupported("a view that is empty, or reaches beyond its allocation")
    data, poison = (
        as_strided(flat[offset:], sizes, [stride * flat.itemsize for stride in strides])
        for flat in (whole.data, whole.poison)
    )
    return Buffer(data, poison, whole)


def _layout(step: Step, buffer: Buffer) -> list[int]:
    """The offset, sizes and strides of an op's first operand."""
    data, declared = buffer.data, layout_of(step.operands[0].type)
    start = data.ctypes.data - buffer.allocation.data.ctypes.data
    found = [start // data.itemsize, *data.shape, *(n // data.itemsize for n in data.strides)]
    told = declared.numbers if declared else [None] * len(found)
    matters = [True] * (1 + data.ndim) + [size > 1 for size in data.shape]
    if not data.size or any(m and t not in (n, None) for n, t, m in zip(found, told, matters)):
        raise Unsupported("the layout of this memref")
    return [n if t is None else t for n, t in zip(found, told)]


@_means("memref.reinterpret_cast")
def _reinterpret(machine: Machine, step: Step, buffer: Buffer, *dynamic: Value) -> Held:
    _layout(step, buffer)
    given = iter(dynamic)
    (offset,), sizes, strides = (
        mixed(step, f"static_{name}", given) for name in ("offsets", "sizes", "strides")
    )
    machine.reserve(sizes)
    return _strided(buffer, offset, sizes, strides)


@executes("memref.extract_strided_metadata")
def _metadata(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> list[Held]:
    layout = _layout(step, buffer := _buffer(operands[0]))
    return [_strided(buffer, 0, [], []), *map(integer, layout)]


def _packed(buffer: Buffer, start: int, sizes: Sequence[int]) -> Buffer:
    if not buffer.data.flags.c_contiguous:
        raise Unsupported("the layout of this memref")
    if min([start, *sizes]) < 0 or start + math.prod(sizes) > buffer.data.size:
        raise Undefined("a view reaches beyond its source")
    return buffer.view(lambda data: data.reshape(-1)[start:][: math.prod(sizes)].reshape(sizes))


@_means("memref.view")
def _view(machine: Machine, step: Step, buffer: Buffer, shift: Value, *dynamic: Value) -> Held:
    type_, given = _result_type(machine, step), iter(dynamic)
    if type_.element is not I8:
        raise Unsupported("a view of bytes as another type")
    sizes = [next(given).index() if extent == DYNAMIC else extent for extent in type_.dims]
    return _packed(buffer, shift.index(), sizes)


@_means("memref.reshape")
def _reshape(machine: Machine, step: Step, buffer: Buffer, shape: Buffer) -> Held:
    sizes = [shape.read(axis).index() for axis in range(shape.data.size)]
    if math.prod(sizes) != buffer.data.size:
        raise Undefined(f"the shape {list(buffer.data.shape)} does not reshape to {sizes}")
    return _buffer(_cast(machine, step, _packed(buffer, 0, sizes)))


@_means("memref.realloc")
def _reallocate(machine: Machine, step: Step, buffer: Buffer, *sizes: Value) -> Held:
    larger = _buffer(_allocate(machine, step, *sizes))
    shared = slice(min(buffer.data.size, larger.data.size))
    larger.write(buffer.read(shared), shared)
    _free(machine, step, buffer)
    return larger


@_means("memref.prefetch", "affine.prefetch")
def _prefetch(machine: Machine, step: Step, *operands: Held) -> None:
    """It changes no value."""


def _run_of(step: Step, buffer: Buffer, indices: Sequence[Value], vector: Type) -> tuple[Any, ...]:
    if vector.rank != 1 or not buffer.data.ndim:
        raise Unsupported("this form of the op")
    *outer, first = _position(step, buffer, indices)
    if first + vector.size > buffer.data.shape[-1]:
        raise Unsupported("an access past the end of a row")
    return (*outer, slice(first, first + vector.size))


@_means("affine.vector_load")
def _load_vector(machine: Machine, step: Step, buffer: Buffer, *indices: Value) -> Held:
    return buffer.read(_run_of(step, buffer, indices, step.results[0].type))


@_means("affine.vector_store")
def _store_vector(machine: Machine, step: Step, value: Value, buffer: Buffer, *at: Value) -> None:
    buffer.write(value, _run_of(step, buffer, at, step.operands[0].type))


@_means("bufferization.to_tensor")
def _to_tensor(machine: Machine, step: Step, buffer: Buffer) -> Held:
    return buffer.read()


@_means("bufferization.to_buffer")
def _to_buffer(machine: Machine, step: Step, value: Value) -> Held:
    return Buffer.holding(value)


def _global(machine: Machine, step: Step) -> Buffer:
    name = (*step.scope, step.attributes["name"].value)
    if name not in machine.globals:
        program = machine.program
        if name not in program.symbols:
            raise Unsupported(f"@{name[-1]} is not declared in the module")
        attributes = program.symbols[name].attributes
        initial = attributes.get("initial_value")
        type_ = program.contents((step.op.results or step.op.operands)[0].type)
        machine.reserve([extent for extent in type_.dims if extent > 0])
        if initial is None and step.name == "memref.get_global":
            raise Unsupported(f"@{name[-1]} is defined outside the module")
        if initial is None or isinstance(initial, ir.UnitAttr):
            if not type_.is_static:
                raise Unsupported("a variable of unknown shape")
            value = all_poison(type_, type_.dims)
        else:
            value = program.constant(program.converter.literals.read(initial))
        machine.globals[name] = Buffer.holding(value)
    return machine.globals[name]


_means("memref.get_global")(_global)


@_means("tosa.variable_read")
def _read_variable(machine: Machine, step: Step) -> Held:
    return _global(machine, step).read()


@_means("tosa.variable_write")
def _write_variable(machine: Machine, step: Step, value: Value) -> None:
    _copy(machine, step, value, _global(machine, step))


@_means("arith.select")
def _select(machine: Machine, step: Step, condition: Value, yes: Any, no: Any) -> Held:
    """Between memrefs, which the record does not cover."""
    return _buffer(yes if condition.index() else no)
