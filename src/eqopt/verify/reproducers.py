"""A counterexample as MLIR, whose `@main` runs both programs on the inputs that tell them apart."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from eqopt.check.verdict import Verdict
from eqopt.dialects import arith, records, tensor, ub
from eqopt.egraph.terms.errors import EqoptError
from eqopt.egraph.terms.nodes import Node, leaf, make, postorder
from eqopt.egraph.terms.types import I1, Type, Unfit
from eqopt.egraph.terms.values import Literal, Value
from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.types import Types
from eqopt.frontend.text.parse import parse
from eqopt.frontend.text.printing import render
from eqopt.study.notation import as_function
from eqopt.verify.search import leaves_of
from eqopt.verify.trials import Counterexample
from eqopt.verify.workshop import MISFITS, Workshop

_CANNOT_BE_WRITTEN = (*MISFITS, EqoptError, ir.MLIRError)


def of_terms(example: Counterexample) -> str:
    """Empty if MLIR cannot say it."""
    sides = example.instance.before, example.instance.after
    leaves = leaves_of(*sides)
    if any(node.literal and node.literal.data is None for node in postorder(sides)):
        return ""  # a constant that z3 chose
    try:
        before, after = (_parsed(as_function([side], leaves)) for side in sides)
        return _joined(before, after, "main", [example.values.get(node) for node in leaves])
    except _CANNOT_BE_WRITTEN:
        return ""


def of_modules(before: Any, after: Any, verdict: Verdict) -> str:
    try:
        return _joined(before, after, verdict.function, verdict.arguments)
    except _CANNOT_BE_WRITTEN:
        return ""


def _parsed(text: str) -> Any:
    return parse(text, "<counterexample>", allow_unregistered=True)


def _joined(before: Any, after: Any, name: str, values: Sequence[Any]) -> str:
    """What no constant can hold, such as a memref, stays an argument of `@main`."""
    signature = ir.SymbolTable(before.operation)[name].attributes["function_type"].value
    types = list(map(Types(before.context).read, signature.inputs))
    main = _parsed(as_function(list(map(_constant, types, values))))
    function = main.body.operations[0]
    block = function.regions[0].blocks[0]
    with main.context, ir.Location.unknown(), ir.InsertionPoint(block):
        ending = block.operations[len(block.operations) - 1]
        operands, results = list(ending.operands), []
        ending.erase()
        returned = [ir.Type.parse(str(type_)) for type_ in signature.results]
        for side in ("before", "after"):
            callee = {"callee": ir.FlatSymbolRefAttr.get(f"{name}_{side}")}
            results += ir.Operation.create("func.call", returned, operands, callee).results
        ir.Operation.create("func.return", operands=results)
        own = ir.FunctionType.get(list(block.arguments.types), returned * 2)
        function.attributes["function_type"] = ir.TypeAttr.get(own)
    calls = function.operation.get_asm(use_local_scope=True, print_generic_op_form=True)
    return render(_parsed(_suffixed(before, "before") + _suffixed(after, "after") + calls))


def _suffixed(module: Any, side: str) -> str:
    ops = [op.operation for op in module.body.operations]
    names = {op.attributes["sym_name"].value for op in ops if "sym_name" in op.attributes}
    text = "".join(op.get_asm(use_local_scope=True) + "\n" for op in ops)
    return re.sub(r"@([\w$.]+)", lambda at: at[0] + f"_{side}" * (at[1] in names), text)


def _constant(type_: Type, value: Any) -> Node:
    if not isinstance(value, Value):
        return leaf(type_)
    try:
        exact = type_.with_shape(value.data.shape) if type_.is_tensor else type_
        node = _holding(exact, value.data)
        if value.mask.any():
            poison, mask = make(ub.poison, (), exact), _holding(exact.with_element(I1), value.mask)
            node = poison if value.mask.all() else make(arith.select, [mask, poison, node], exact)
        return node if exact is type_ else make(tensor.cast, [node], type_)
    except Unfit:
        return leaf(type_)


def _holding(type_: Type, data: Any) -> Node:
    return Workshop(records()).constant(Literal.of(type_, data), arith.constant)
