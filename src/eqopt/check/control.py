"""Calls, conditionals and loops."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

from eqopt.check.handlers import executes
from eqopt.check.indexing import map_of, mixed, window
from eqopt.check.machine import Frame, Machine, integer, is_true, numbers
from eqopt.check.program import Step
from eqopt.check.state import Aborted, Buffer, Event, Held, observed
from eqopt.dialects.affine.maps import IntegerSet
from eqopt.egraph.terms.types import INDEX
from eqopt.egraph.terms.values import Undefined, Unsupported, Value, moved


@executes("func.call")
def _call(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    name = (*step.scope, step.attributes["callee"].value)
    if machine.program.has_body(name):
        return machine.call(name, operands)
    return machine.leave(step, f"@{name[-1]}", operands)


@executes("cf.assert")
def _assert(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    if not is_true(operands[0]):
        raise Aborted(step.attributes["msg"].value)
    return []


@executes("vector.print")
def _print(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    if operands:
        machine.events.append(Event(step.name, [observed(operands[0])], is_call=True))
    return []


@executes("scf.if", "tosa.cond_if")
def _if(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    region = step.regions[0 if is_true(operands[0]) else 1]
    return machine.run(region, frame, operands[1:]) if region else []


@executes("scf.index_switch")
def _switch(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    cases, number = list(step.attributes["cases"]), operands[0].index()
    return machine.run(step.regions[cases.index(number) + 1 if number in cases else 0], frame)


@executes("memref.alloca_scope", "scf.execute_region")
def _once(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    return machine.run(step.regions[0], frame)


def _ranges(machine: Machine, *bounds: Sequence[int]) -> list[range]:
    """From starts, stops and steps. A loop that cannot end within the budget is not begun."""
    if any(stride <= 0 for stride in bounds[2]):
        raise Undefined("a loop's step is not positive")
    trips = math.prod(max(0, -((start - stop) // by)) for start, stop, by in zip(*bounds))
    machine.foresee(trips)
    return [range(*triple) if trips else range(0) for triple in zip(*bounds)]


def _repeat(
    machine: Machine, step: Step, frame: Frame, bounds: Sequence[int], carried: list[Any]
) -> Sequence[Held]:
    (counts,) = _ranges(machine, *([bound] for bound in bounds))
    type_ = step.body.arguments[0].type
    for count in counts:
        carried = machine.run(step.regions[0], frame, [integer(count, type_), *carried])
    return carried


@executes("scf.for")
def _for(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    bounds = [value.index() for value in operands[:3]]
    if "unsignedCmp" in step.attributes:
        bounds = [bound % 2 ** step.operands[0].type.width for bound in bounds]
    return _repeat(machine, step, frame, bounds, operands[3:])


@executes("affine.for")
def _affine_for(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    lower, upper = (map_of(step.attributes[f"{end}BoundMap"]) for end in ("lower", "upper"))
    split = len(operands) - len(step.results)
    given = [value.index() for value in operands[:split]]
    start, stop = max(lower(given)), min(upper(given[len(lower.variables) :]))
    bounds = start, stop, step.attributes["step"].value
    return _repeat(machine, step, frame, bounds, operands[split:])


@executes("affine.if")
def _affine_if(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    holds = IntegerSet.parse(str(step.attributes["condition"])).holds(v.index() for v in operands)
    region = step.regions[0 if holds else 1]
    return machine.run(region, frame) if region else []


@executes("scf.while", "tosa.while_loop")
def _while(machine: Machine, step: Step, frame: Frame, carried: list[Any]) -> Sequence[Held]:
    while True:
        condition, *passed = machine.run(step.regions[0], frame, carried)
        if step.name == "tosa.while_loop":
            passed = carried
        if not is_true(condition):
            return passed
        carried = machine.run(step.regions[1], frame, passed)


@executes("scf.parallel")
def _parallel(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    rank = len(step.body.arguments)
    bounds = [[value.index() for value in operands[i * rank :][:rank]] for i in range(3)]
    if "unsignedCmp" in step.attributes:
        bounds = [[bound % 2**INDEX.width for bound in run] for run in bounds]
    totals, reducers = operands[3 * rank :], step.body.steps[-1].regions
    for point in itertools.product(*_ranges(machine, *bounds)):
        parts = machine.run(step.regions[0], frame, list(map(integer, point)))
        totals = [machine.run(r, frame, pair)[0] for r, *pair in zip(reducers, totals, parts)]
    return totals


@executes("affine.parallel")
def _affine_parallel(
    machine: Machine, step: Step, frame: Frame, operands: list[Any]
) -> Sequence[Held]:
    if step.results:
        raise Unsupported("a reduction")
    given = iter([value.index() for value in operands])
    bounds = []
    for end, choose in (("lower", max), ("upper", min)):
        map_ = map_of(step.attributes[f"{end}BoundsMap"])
        results = iter(map_([next(given) for _ in map_.variables]))
        groups = step.attributes[f"{end}BoundsGroups"]
        bounds.append([choose(itertools.islice(results, count)) for count in groups])
    steps = [attribute.value for attribute in step.attributes["steps"]]
    for point in itertools.product(*_ranges(machine, *bounds, steps)):
        machine.run(step.regions[0], frame, list(map(integer, point)))
    return []


def _insert(step: Step, source: Value, output: Buffer, dynamic: list[Value]) -> None:
    where = window(step, dynamic, output.data.shape)
    target = output.data[where]
    if target.squeeze().shape != source.data.squeeze().shape:
        raise Undefined("a slice does not have the shape of its source")
    output.write(moved(lambda data: data.reshape(target.shape), source), where)


@executes("scf.forall")
def _forall(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    rest = iter(operands)
    bounds = [mixed(step, f"static{name}", rest) for name in ("LowerBound", "UpperBound", "Step")]
    inits = [numbers(init) for init in rest]
    shared = step.body.arguments[len(bounds[0]) :]
    outputs = {node: Buffer.holding(init) for node, init in zip(shared, inits)}
    for point in itertools.product(*_ranges(machine, *bounds)):
        machine.run(step.regions[0], frame, [*map(integer, point), *inits])
        for insert in step.body.steps[-1].body.steps:
            machine.current = insert
            source, _, *dynamic = (frame[node] for node in insert.operands)
            _insert(insert, source, outputs[insert.operands[1]], dynamic)
    return [output.read() for output in outputs.values()]
