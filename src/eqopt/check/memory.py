"""Memrefs and variables. A memref's layout is not modelled, only which elements it aliases."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from eqopt.check.handlers import executes
from eqopt.check.indexing import map_of, mixed, window, within
from eqopt.check.machine import Frame, Machine, integer, numbers
from eqopt.check.program import Step
from eqopt.check.state import Buffer, Held
from eqopt.egraph.terms.types import DYNAMIC, Type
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
