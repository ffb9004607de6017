"""Edits of loops that make no trip or one, and of the axes of parallel loops."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.dialects.affine.digits import filled
from eqopt.egraph.language.edits import edit
from eqopt.egraph.terms.ssa import Effect, Operation, Value
from eqopt.egraph.terms.types import DYNAMIC, INDEX, erases
from eqopt.rules.control.trips import COUNTED, FORALL_BOUNDS, Axis, axes_of, inits_of, trips_of
from eqopt.rules.control.walking import (
    as_value,
    brought_out,
    forward,
    inline,
    is_outer,
    is_placed,
    made_by,
    number_in,
    parted,
    replace,
    replace_if_valid,
    splice,
    steps_of,
    types_of,
)


@edit(*COUNTED, "scf.while", "stablehlo.while")
def loop_of_no_trips(op: Operation) -> bool:
    """A loop that makes no trip gives what it was given; a `while` after its first region."""
    if op.name == "stablehlo.while":
        never_starts = trips_of(op) == 0 or number_in(op.body.terminator.operands[0]) == 0
        return never_starts and _only_tests(op) and replace(op, op.operands)
    if op.name != "scf.while":
        return trips_of(op) == 0 and replace(op, inits_of(op))
    if op.body.terminator.operands[0].integer != 0:
        return False
    return replace(op, splice(op.body, op, op.operands)[1:])


def _only_tests(loop: Operation) -> bool:
    """Whether nothing is lost with a `stablehlo.while` and its first region."""
    return not is_placed(loop) and all(op.effect is Effect.NONE for op in steps_of(loop.body))


def _is_mapped(op: Operation) -> bool:
    """Whether its trips are meant for some threads, so that it must stay a loop."""
    return op.attrs["mapping"] != "[]" if op.name == "scf.forall" else op.has_tags


@edit(*COUNTED, "stablehlo.while")
def loop_of_one_trip(op: Operation) -> bool:
    """A loop of one trip is its body."""
    if trips_of(op) != 1 or (op.name in ("scf.parallel", "scf.forall") and _is_mapped(op)):
        return False
    inits = inits_of(op)
    if op.name == "stablehlo.while":
        return _only_tests(op) and inline(op, op.regions[1], inits)
    if op.name == "affine.for":
        lower = op.attrs["lowerBoundMap"]
        if len(lower.results) > 1:
            return False
        start = op.insert("affine.apply", op.groups[0], [INDEX], map=repr(lower)).result
        return inline(op, op.regions[0], [start, *inits])
    starts = [as_value(axis.lower, op) for axis in axes_of(op)]
    if op.name == "scf.for":
        return inline(op, op.regions[0], [*starts, *inits])
    if op.name == "scf.forall":
        return _inline_forall(op, starts, inits)
    parts, reducers = splice(op.body, op, starts), op.body.terminator.regions
    return replace(op, [splice(r[0], op, pair)[0] for r, *pair in zip(reducers, inits, parts)])


def insertions_of(forall: Operation) -> list[Operation] | None:
    """The ops that make its results, if they are all of the known kind."""
    ops = forall.body.terminator.body.ops
    return ops if all(op.name == "tensor.parallel_insert_slice" for op in ops) else None


def _inline_forall(op: Operation, starts: Sequence[Value], inits: Sequence[Value]) -> bool:
    insertions = insertions_of(op)
    if insertions is None:
        return False
    targets = [insertion.operands[1].position - len(starts) for insertion in insertions]
    results = list(inits)
    splice(op.body, op, [*starts, *inits])
    for insertion, target in zip(insertions, targets):
        source, _, *place = insertion.groups
        operands = [source, [results[target]], *place]
        types = [results[target].type]
        results[target] = op.insert("tensor.insert_slice", operands, types, like=insertion).result
    return replace(op, results)


def with_axes(op: Operation, axes: Sequence[Axis], inits: Sequence[Value]) -> Operation:
    """A parallel loop like `op`, just before it, that takes over its body."""
    bounds = [[axis.lower for axis in axes], [a.upper for a in axes], [a.step for a in axes]]
    numbers, given = zip(*map(parted, bounds))
    attrs = dict(zip(FORALL_BOUNDS, numbers)) if op.name == "scf.forall" else {}
    return op.insert(
        op.name, [*given, inits], types_of(inits), like=op, regions=op.regions, **attrs
    )


@edit("scf.parallel", "scf.forall")
def axis_of_one_trip(op: Operation) -> int:
    """The counter of an axis of one trip is its lower bound, and the axis can go."""
    axes = axes_of(op)
    single = [axis for axis in axes if axis.trips == 1]
    count = sum(a.counter.is_used and forward(a.counter, as_value(a.lower, op)) for a in single)
    if not 0 < len(single) < len(axes) or _is_mapped(op):
        return count
    for axis in reversed(single):
        op.body.erase_argument(axes.index(axis))
    return replace(op, with_axes(op, [a for a in axes if a not in single], inits_of(op)).results)


@edit("scf.forall")
def static_bounds(op: Operation) -> bool:
    """Bounds and steps that are constants go into the op."""
    axes = axes_of(op)
    if all(value.integer in (None, -(2**63)) for run in op.groups[:3] for value in run):
        return False
    if any(isinstance(axis.step, int) and axis.step <= 0 for axis in axes):
        return False
    return replace(op, with_axes(op, axes, inits_of(op)).results)


@edit("scf.forall")
def insertion_of_cast(forall: Operation) -> int:
    """A slice that is inserted needs no cast that forgets its sizes: those go into the op."""
    return sum(map(_insert_uncast, insertions_of(forall) or ()))


def _insert_uncast(op: Operation) -> bool:
    (loose,), target, offsets, given, strides = op.groups
    cast = made_by(loose, "tensor.cast")
    tight = loose if cast is None else cast.operands[0]
    if tight.type is loose.type or not (tight.type.is_plain and erases(tight.type, loose.type)):
        return False
    # A slice drops only axes of a static size, so its unknown sizes are those that are given.
    told = [size for size, was in zip(tight.type.dims, loose.type.dims) if was == DYNAMIC]
    sizes = [value if size == DYNAMIC else size for value, size in zip(given, told)]
    numbers, dynamic = parted(filled(op.attrs["static_sizes"], sizes))
    operands = [[tight], target, offsets, dynamic, strides]
    return replace_if_valid(op, op.insert(op.name, operands, like=op, static_sizes=numbers))


@edit("scf.parallel")
def nested_parallel(outer: Operation) -> bool:
    """A parallel loop that is all of another's body adds its axes to that, if they are fixed."""
    steps = steps_of(outer.body)
    if len(steps) != 1 or (inner := steps[0]).name != outer.name or inner.attrs != outer.attrs:
        return False
    if any(op.results or op.has_tags for op in (outer, inner)):
        return False
    if not all(is_outer(value, outer) for value in inner.operands):
        return False
    if not (trips_of(outer) or all((step.integer or 0) > 0 for step in inner.groups[2])):
        return False  # a step that is not positive is undefined, even if another axis is empty
    for value in inner.operands:
        brought_out(value, outer)
    axes = axes_of(outer) + axes_of(inner)
    inline(inner, inner.regions[0], [outer.body.add_argument(INDEX) for _ in inner.body.arguments])
    with_axes(outer, axes, [])
    return replace(outer, [])
