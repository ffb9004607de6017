"""Inlining the private functions of a StableHLO module, so that rules see through calls.

JAX hides `where`, `one_hot` and the body of a `scan` in such functions. Every back end inlines
them itself, so doing it first costs no run time.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Any

from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.converter import attributes_of

MOST_COPIED_OPS = 20_000
"""Inlining adds no more ops to a module than this, or than it has already."""

_DIALECTS = ("stablehlo.", "chlo.")
_FUNCTION_ATTRIBUTES = {"function_type", "sym_name", "sym_visibility", "arg_attrs", "res_attrs"}
# What JAX notes on an argument or result that says nothing of how to compute or place it.
_MERE_NOTE = re.compile(
    r'jax\.(result_info|arg_info|global_constant|token) = ("(\\.|[^"\\])*"|true)'
    r'|mhlo\.layout_mode = "default"'
)


@dataclass(eq=False)
class _Function:
    op: Any
    size: int = 0
    calls: list[tuple[Any, _Function]] = field(default_factory=list)
    """The plain calls to it, each with its caller."""
    mentions: set[_Function] = field(default_factory=set)
    """The functions that it names, in a call or otherwise."""
    is_pinned: bool = False
    """Whether anything but a plain call needs it."""


def is_stablehlo(module: Any) -> bool:
    return any(op.name.startswith(_DIALECTS) for op in ops_within(module.operation))


def inline_calls(module: Any) -> int:
    """Inline in place, and drop the functions that this leaves unused. Gives the calls' number.

    A module of another dialect is left as it is.
    """
    has_callees = any("sym_visibility" in view.attributes for view in module.body.operations)
    if not (has_callees and is_stablehlo(module)):
        return 0
    functions = _read(module)
    spare, inlined = max(MOST_COPIED_OPS, sum(function.size for function in functions)), 0
    for function in _callees_first(functions):
        copies = len(function.calls) - (not function.is_pinned)
        if not function.calls or not _may_inline(function.op) or copies * function.size > spare:
            continue
        spare -= copies * function.size
        for call, caller in function.calls:
            _inline(function.op, call)
            caller.size += function.size
            inlined += 1
        if not function.is_pinned:
            function.op.erase()
    return inlined


def ops_within(op: Any) -> Iterator[Any]:
    pending = [op]
    while pending:
        for region in pending.pop().regions:
            for block in region.blocks:
                for view in block.operations:
                    yield view.operation
                    if len(view.regions):
                        pending.append(view.operation)


def _read(module: Any) -> list[_Function]:
    tops = [_Function(view.operation) for view in module.body.operations]
    by_name = {f.op.attributes["sym_name"].value: f for f in tops if f.op.name == "func.func"}
    for top in (_Function(module.operation), *tops):
        inside = ops_within(top.op) if top.op != module.operation else ()
        for op in (top.op, *inside):
            top.size += 1
            for name in _symbols_in(op):
                if callee := by_name.get(name):
                    top.mentions.add(callee)
                    if op.name == "func.call" and len(op.attributes) == 1:
                        callee.calls.append((op, top))
                    else:
                        callee.is_pinned = True
    return tops


def _symbols_in(op: Any) -> Iterator[str]:
    pending = [attribute for _, attribute in attributes_of(op)]
    while pending:
        attribute = pending.pop()
        if isinstance(attribute, ir.FlatSymbolRefAttr):
            yield attribute.value
        elif isinstance(attribute, ir.ArrayAttr):
            pending += list(attribute)
        elif isinstance(attribute, ir.DictAttr):
            pending += [attribute[i].attr for i in range(len(attribute))]
        elif isinstance(attribute, (ir.SymbolRefAttr, ir.OpaqueAttr)):
            yield from re.findall(r'@"?([\w$.-]+)', str(attribute))


def _callees_first(functions: list[_Function]) -> list[_Function]:
    """No function, if some call themselves: StableHLO's back ends take no recursion."""
    place = {function: number for number, function in enumerate(functions)}
    graph = {function: sorted(function.mentions, key=place.__getitem__) for function in functions}
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError:
        return []


def _may_inline(op: Any) -> bool:
    attributes = dict(attributes_of(op))
    if len(op.regions[0].blocks) != 1 or not attributes.keys() <= _FUNCTION_ATTRIBUTES:
        return False
    notes = "".join(str(attributes.get(name, "")) for name in ("arg_attrs", "res_attrs"))
    is_private = str(attributes.get("sym_visibility")) == '"private"'
    return is_private and not _MERE_NOTE.sub("", notes).strip("[]{}, ")


def _inline(function: Any, call: Any) -> None:
    copy = function.clone(ip=False)
    block = copy.regions[0].blocks[0]
    for argument, operand in zip(block.arguments, call.operands):
        argument.replace_all_uses_with(operand)
    *steps, terminator = block.operations
    for step in steps:
        step.operation.move_before(call)
    for result, value in zip(call.results, terminator.operands):
        result.replace_all_uses_with(value)
    call.erase()
    copy.erase()
