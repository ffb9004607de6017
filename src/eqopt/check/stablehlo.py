"""StableHLO's ops that are no terms: control flow, custom calls, and all that has effects."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from eqopt.check.custom_calls import TARGETS
from eqopt.check.handlers import executes
from eqopt.check.machine import Frame, Machine, integer, is_true, numbers
from eqopt.check.program import Step
from eqopt.check.state import Held, Packed, unpacked
from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.values import Unsupported, Value, moved
from eqopt.frontend.mlir.effects import is_pure
from eqopt.frontend.mlir.ordered import STABLEHLO_WITH_EFFECTS


@executes(
    *("stablehlo.return", "stablehlo.optimization_barrier"),
    *("sdy.return", "sdy.sharding_constraint", "sdy.reshard"),
)
def _unchanged(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    return operands


@executes("stablehlo.if")
def _if(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    return machine.run(step.regions[0 if is_true(operands[0]) else 1], frame)


@executes("stablehlo.case")
def _case(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    index = operands[0].index()
    return machine.run(step.regions[index if 0 <= index < len(step.regions) else -1], frame)


@executes("stablehlo.while")
def _while(machine: Machine, step: Step, frame: Frame, carried: list[Any]) -> Sequence[Held]:
    while is_true(machine.run(step.regions[0], frame, carried)[0]):
        carried = machine.run(step.regions[1], frame, carried)
    return carried


@executes("sdy.manual_computation")
def _on_one_device(
    machine: Machine, step: Step, frame: Frame, operands: list[Any]
) -> Sequence[Held]:
    """The first device runs it on its shards, and its results stand for those of the others."""

    def fitted(held: Any, like: Node) -> Held:
        if not isinstance(held, Value):
            return held
        if not like.type.is_static:
            raise Unsupported("shards of unknown size")
        places = [np.arange(n) % max(1, own) for n, own in zip(like.type.dims, held.data.shape)]
        return moved(lambda data: data[np.ix_(*places)], held)

    body = step.regions[0]
    results = machine.run(body, frame, list(map(fitted, operands, body[0].arguments)))
    return list(map(fitted, results, step.results))


@executes("sdy.sharding_group")
def _hint(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    return []


@executes("stablehlo.partition_id", "stablehlo.replica_id")
def _device(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    return [integer(0, step.results[0].type)]


@executes("stablehlo.tuple")
def _tuple(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    return [Packed("a tuple", tuple(operands))]


@executes("stablehlo.get_tuple_element")
def _element(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    if not isinstance(operands[0], Packed):
        raise Unsupported("a tuple that comes from outside")
    return [operands[0].parts[step.attributes["index"].value]]


@executes("stablehlo.composite")
def _composite(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    name = (*step.scope, step.attributes["decomposition"].value)
    if not machine.program.has_body(name):
        raise Unsupported("a decomposition without a body")
    return machine.call(name, operands)


@executes(*(name for name in STABLEHLO_WITH_EFFECTS if "barrier" not in name))
def _effect(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    """Both programs must do the same ones on the same operands, in the same order."""
    attributes = sorted(f"{key} = {value}" for key, value in step.attributes.items())
    inside = [inner.name for region in step.regions for inner in region[0].steps]
    name = f"{step.name} {{{', '.join(attributes + inside)}}}"
    return machine.leave(step, name, list(unpacked(operands)))


@executes("stablehlo.custom_call")
def _custom_call(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    target = step.attributes["call_target_name"].value
    for pattern, meaning in TARGETS.items():
        if pattern.fullmatch(target):
            # With symbolic shapes, the last operands tell the shapes of the results.
            count = len(operands) - len(step.attributes.get("indices_of_shape_operands", ()))
            try:
                given = inspect.signature(meaning).bind(step, *map(numbers, operands[:count]))
            except TypeError:
                raise Unsupported(f"the custom call @{target} on these operands") from None
            return meaning(*given.args)
    if is_pure(step.op):
        raise Unsupported(f"the custom call @{target}")
    return _effect(machine, step, frame, operands)
