"""StableHLO's reference interpreter, which jaxlib holds: the oracle for our meanings and rules."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from jax.interpreters.mlir import make_ir_context
from jaxlib.mlir import ir as their_ir
from jaxlib.mlir.dialects import stablehlo
from jaxlib.mlir.passmanager import PassManager

from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.types import Type
from eqopt.egraph.terms.values import Literal, Value
from eqopt.frontend import bindings
from eqopt.frontend.mlir.literals import Literals
from eqopt.frontend.mlir.types import Types

_LACKING = ("cholesky", "fft", "triangular_solve", "broadcast", "dot")
_LOWER_CHLO = "builtin.module(func.func(chlo-legalize-to-stablehlo))"


@cache
def _context() -> Any:
    stablehlo.register_stablehlo_passes()
    context = make_ir_context()
    dense = their_ir.Attribute.parse("dense<0> : tensor<i1>", context).typeid
    their_ir.register_type_caster(dense, replace=True)(bindings.dense_caster(their_ir))
    return context


def can_interpret(head: Head, operands: Sequence[Value]) -> bool:
    """False where the interpreter crashes, or departs from the specification or from XLA."""
    name, last = head.op.name.partition(".")[2], operands[-1].data if operands else np.empty(0)
    if name in _LACKING or name.startswith("batch_norm") or head.attrs.get("total_order"):
        return False
    bodies = [head.attrs[region] for region in head.op.regions if region in head.attrs]
    if any(node.attrs.get("total_order") for body in bodies for node in body.nodes):
        return False
    if name in ("divide", "remainder") and head.type.is_int:
        return not np.isin(last, (0, -1)).any()
    if name == "convert" and head.type.is_int and not head.inputs[0].is_int:
        return bool(((np.real(last) >= 0) & (np.real(last) < 2)).all())
    if name in ("dynamic_slice", "dynamic_update_slice", "gather", "scatter"):
        signs = [value.data < 0 for value, t in zip(operands, head.inputs) if t.is_unsigned]
        return not any(map(np.any, signs))  # it reads an unsigned position as signed
    if name == "top_k":  # it needs the total order
        return not head.inputs[0].is_float or bool(np.all(np.isfinite(last) & (last != 0)))
    if name == "select_and_scatter":  # it adds the initial value twice
        return not np.any(last)
    if name == "convolution":
        x, _, result = layouts = head["layouts"]
        return x[0] == result[0] == 0 and all(list(it[2:]) == sorted(it[2:]) for it in layouts)
    return True


def interpret(text: str, types: Sequence[Type], arguments: Sequence[Value]) -> list[Value]:
    """The results of `@main`. The interpreter ends the process on an op that it lacks."""
    ours = bindings.context()
    literals = Literals(Types(ours))
    with _context():
        module = their_ir.Module.parse(text)
        if "chlo." in text:
            PassManager.parse(_LOWER_CHLO).run(module.operation)
        module.operation.walk(_spare_operands)
        attributes = [literals.write(Literal.of(t, v.data)) for t, v in zip(types, arguments)]
        given = [their_ir.Attribute.parse(str(attribute)) for attribute in attributes]
        results = [str(result) for result in stablehlo.eval_module(module, given)]
    read = [literals.read(bindings.ir.Attribute.parse(result, ours)) for result in results]
    return [Value(np.array(literal.array)) for literal in read]


def _spare_operands(op: Any) -> Any:
    """The interpreter's `scatter` writes into its operands, so it is given copies."""
    if op.name == "stablehlo.scatter":
        with their_ir.InsertionPoint(op), op.location:
            for place, result in enumerate(op.results):
                op.operands[place] = stablehlo.reshape(result.type, op.operands[place])
    return their_ir.WalkResult.ADVANCE
