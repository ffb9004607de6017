"""A module as a back end needs it: with a `main` that is safe to call again and again."""

from __future__ import annotations

from typing import Any

import numpy as np

from eqopt.check.user_data import Inputs, arguments_from
from eqopt.egraph.terms.types import Type
from eqopt.egraph.terms.values import dtype_of
from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.types import Types
from eqopt.tuning.samples import Argument
from eqopt.tuning.worker import Untimed

_TALKS_TO_THE_HOST = {f"stablehlo.{name}" for name in ("infeed", "outfeed", "send", "recv")}


def runnable(module: Any) -> str:
    with module.context:
        if effects := _effects(module.operation):
            raise Untimed(f"running it would repeat the effects of {effects[0]}")
        copy = module.operation.clone(ip=False).operation
        function = _entry(copy)
        function.attributes["sym_name"] = ir.StringAttr.get("main")
        for name in ("arg_attrs", "res_attrs"):  # a donated argument would not last a second call
            if name in function.attributes:
                del function.attributes[name]
        text: str = copy.get_asm()
        return text


def arguments_of(module: Any) -> list[Argument]:
    types = _argument_types(module)
    for type_ in types:
        if not (type_.is_tensor and type_.is_static):
            raise Untimed(f"no input of type {type_} can be made up; give one with --inputs")
    return [Argument(type_.dims, _stored_as(type_.element)) for type_ in types]


def arrays_for(module: Any, inputs: Inputs) -> list[np.ndarray]:
    types = _argument_types(module)
    values = arguments_from(inputs, types, "the function")
    return [value.data.astype(_stored_as(type_.element)) for value, type_ in zip(values, types)]


def _argument_types(module: Any) -> list[Type]:
    signature = _entry(module.operation).attributes["function_type"].value
    return list(map(Types(module.context).read, signature.inputs))


def _stored_as(element: Type) -> np.dtype:
    if element.is_float or element.is_complex:
        return dtype_of(element)
    if element.width not in (1, 8, 16, 32, 64):
        raise Untimed(f"no input of {element} can be made up")
    return np.dtype(
        bool if element.width == 1 else f"{'iu'[element.is_unsigned]}{element.width // 8}"
    )


def _entry(module: Any) -> Any:
    public = {
        op.attributes["sym_name"].value: op
        for op in module.regions[0].blocks[0].operations
        if op.operation.name == "func.func" and not _is_private(op)
    }
    if len(public) != 1:
        raise Untimed(f"it has {len(public)} public functions, and tuning needs one")
    return next(iter(public.values()))


def _is_private(function: Any) -> bool:
    attributes = function.attributes
    return "sym_visibility" in attributes and attributes["sym_visibility"].value != "public"


def _effects(root: Any) -> list[str]:
    found = []

    def visit(op: Any) -> Any:
        attributes = op.attributes
        if op.name in _TALKS_TO_THE_HOST:
            found.append(op.name)
        elif op.name == "stablehlo.custom_call":
            target = str(attributes["call_target_name"].value)
            declared = "has_side_effect" in attributes and attributes["has_side_effect"].value
            if declared or "callback" in target:
                found.append(f"the call to {target}")
        return ir.WalkResult.ADVANCE

    root.walk(visit)
    return found
