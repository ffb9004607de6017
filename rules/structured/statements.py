"""Edits of the linalg ops that are no terms: those on memrefs, or with effects in their bodies."""

from __future__ import annotations

from eqopt.dialects.affine.maps import Sum
from eqopt.dialects.memref import shape_of
from eqopt.egraph.language.edits import edit
from eqopt.egraph.terms.ssa import Operation, Value
from eqopt.rules.control.walking import as_value, replace, steps_of


def _extents(value: Value) -> tuple[int | None, ...]:
    return value.type.dims if value.type.is_tensor else shape_of(value.type) or ()


@edit("linalg")
def nest_without_points(op: Operation) -> bool:
    """A nest over a memref with no elements never runs its body."""
    is_empty = any(0 in _extents(operand) for operand in op.operands)
    return bool(op.regions) and not op.results and is_empty and replace(op, [])


@edit("linalg.generic", "linalg.map", "linalg.broadcast")
def nest_onto_itself(op: Operation) -> bool:
    """A nest that stores each element where it has just read it changes nothing."""
    if op.results or steps_of(op.body):
        return False
    operands, arguments, yielded = op.operands, op.body.arguments, op.body.terminator.operands
    # A map or a broadcast reads a memref of its result's type where it writes.
    maps = op.attrs["indexing_maps"] if op.name == "linalg.generic" else [None] * len(operands)
    places = list(zip(operands, maps))
    return all(
        value in arguments and places[value.position] == place
        for value, place in zip(yielded, places[len(places) - len(yielded) :])
    ) and replace(op, [])


@edit("linalg.generic")
def index_of_unit_loop(op: Operation) -> int:
    """A loop that runs along an axis of extent 1 is always at 0."""
    asking = [step for step in op.body.ops if step.name == "linalg.index"]
    pairs = zip(op.attrs["indexing_maps"], op.operands) if asking else ()
    single = {
        subscript
        for map_, operand in pairs
        for subscript, extent in zip(map_.results, _extents(operand))
        if extent == 1
    }
    fixed = [step for step in asking if Sum.of(f"d{step.attrs['loop']}") in single]
    return sum(replace(step, [as_value(0, step)]) for step in fixed)


@edit("linalg")
def dim_of_nest(op: Operation) -> int:
    """A result has the sizes of its init."""
    operands, results = op.operands, op.results if op.regions else []
    asking = [
        (user, init)
        for result, init in zip(results, operands[len(operands) - len(results) :])
        for user, _ in result.uses
        if user.name == "tensor.dim"
    ]
    for user, init in asking:
        user.set_operand(0, init)
    return len(asking)
