"""Lowering a function into a module of its own, optimising that, and calling the result."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from jax.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func

from eqopt.api import Result, optimize
from eqopt.egraph.terms.errors import EqoptError
from eqopt.options import Options


class Rewrite(NamedTuple):
    before: str
    result: Result


class Rewriter:
    """Optimises each text once. Text is what passes safely between jaxlib's MLIR and ours."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.results: dict[str, Result] = {}
        self.latest: Rewrite | None = None

    def __call__(self, text: str) -> ir.Module:
        if text not in self.results:
            self.results[text] = self._optimised(text)
        self.latest = Rewrite(text, self.results[text])
        return ir.Module.parse(self.results[text].ir)

    def rules_needed(self, text: str) -> Iterable[str]:
        """A run of its own, since keeping proofs would slow every other."""
        return optimize(text, replace(self.options, stats=True)).rules_needed

    def _optimised(self, text: str) -> Result:
        try:
            result = optimize(text, self.options)
            ir.Module.parse(result.ir)
        except (EqoptError, ir.MLIRError) as error:
            warnings.warn(f"eqopt leaves the function as it is: {error}", stacklevel=1)
            return Result(ir=text, errors=(str(error),))
        for message in (*result.errors, *(note for note in result.notes if "warning:" in note)):
            warnings.warn(message, stacklevel=1)
        return result


def lower(
    context: mlir.LoweringRuleContext,
    args: Sequence[ir.Value],
    function: Callable[..., Any],
    rewriter: Rewriter,
) -> Sequence[ir.Value]:
    outer = context.module_context
    if outer.shape_poly_state.dim_vars:  # symbolic sizes are values of the caller
        return mlir.lower_fun(function)(context, *args)
    effects = list(context.tokens_in.effects())
    operands = [*map(context.tokens_in.get, effects), *args]
    module = rewriter(str(_module_of(context, effects, operands, function)))
    types = ir.SymbolTable(module.operation)["main"].type.results
    name = mlir.merge_mlir_modules(outer.module, "eqopt", module, dst_symtab=outer.symbol_table)
    results = list(func.CallOp(types, ir.FlatSymbolRefAttr.get(name), operands).results)
    context.set_tokens_out(mlir.TokenSet(dict(zip(effects, results))))
    return results[len(effects) :]


def _module_of(
    context: mlir.LoweringRuleContext,
    effects: Sequence[Any],
    operands: Sequence[ir.Value],
    function: Callable[..., Any],
) -> ir.Module:
    """It shares the caller's devices, mesh and callbacks, but none of its functions."""
    module = ir.Module.create()
    symbols = ir.SymbolTable(module.operation)
    inputs = [operand.type for operand in operands]
    main = func.FuncOp("main", (inputs, []), ip=ir.InsertionPoint(module.body))
    symbols.insert(main)
    block = main.add_entry_block()
    arguments = list(block.arguments)
    inner = context.replace(
        module_context=context.module_context.replace(
            module=module,
            ip=ir.InsertionPoint(module.body),
            symbol_table=symbols,
            lowering_cache={},
            cached_primitive_lowerings={},
        ),
        tokens_in=mlir.TokenSet(dict(zip(effects, arguments))),
        tokens_out=None,
        const_lowering={},
    )
    with ir.InsertionPoint(block):
        values = mlir.lower_fun(function)(inner, *arguments[len(effects) :])
        results = [*map(inner.tokens_out.get, effects), *values]
        func.ReturnOp(results)
    signature = ir.FunctionType.get(inputs, [result.type for result in results])
    main.attributes["function_type"] = ir.TypeAttr.get(signature)
    return module
