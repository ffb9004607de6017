"""An op's attributes: which are its own, and those that the bindings do not show.

MLIR keeps a few, such as `disjoint` of `affine.linearize_index`, as native properties. Only the
generic syntax reads and writes them.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from eqopt.egraph.terms.attributes import Attr
from eqopt.frontend.bindings import ir
from eqopt.frontend.text.properties import is_property
from eqopt.frontend.text.syntax import Cursor

Pairs = tuple[tuple[str, Any], ...]

SEGMENTS = "operandSegmentSizes"

_NATIVE: dict[str, frozenset[str]] = {}


def attributes_of(op: Any) -> Pairs:
    op = op.operation
    if names := _native_names(op.name, op):
        texts = _printed_properties(op.clone(ip=False))  # or printing would walk the function
        native = [(k, ir.Attribute.parse(texts[k], op.context)) for k in texts if k in names]
        return (*_shown(op), *native)
    return _shown(op)


def is_inherent(op: Any, name: str) -> bool:
    return name in _native_names(op.name, op) or (
        "." not in name and is_property(op.name, name, op.context)
    )


def is_modelled(op: Any, codecs: Mapping[str, Attr]) -> bool:
    """Whether the op has no inherent attribute but these."""
    known = {SEGMENTS, *(codec.mlir_name or name for name, codec in codecs.items())}
    return not any(name not in known and is_inherent(op, name) for name, _ in attributes_of(op))


def create_op(
    name: str,
    types: Sequence[Any],
    operands: Sequence[Any],
    attributes: dict[str, Any],
    **rest: Any,
) -> Any:
    """A detached op, as from `ir.Operation.create`."""
    op = ir.Operation.create(name, list(types), list(operands), attributes, ip=False, **rest)
    if _native_names(name, op).isdisjoint(attributes):
        return op
    own = [f'"{key}" = {value}' for key, value in attributes.items() if is_inherent(op, key)]
    inputs, outputs = (", ".join(map(str, run)) for run in ([v.type for v in operands], types))
    arguments = ", ".join(f"%{i}: {value.type}" for i, value in enumerate(operands))
    names = ", ".join(f"%{i}" for i in range(len(operands)))
    text = f'"{name}"({names}) <{{{", ".join(own)}}}> : ({inputs}) -> ({outputs})'
    holder = ir.Operation.parse(
        f"func.func @f({arguments}) {{ {text} {op.location}\n return }}", context=op.context
    )
    made = holder.regions[0].blocks[0].operations[0].operation.clone(ip=False).operation
    for position, value in enumerate(operands):
        made.operands[position] = value
    for key, value in attributes.items():
        if not is_inherent(op, key):
            made.attributes[key] = value
    op.erase()
    return made


def _shown(op: Any) -> Pairs:
    attributes = op.attributes
    if hasattr(attributes, "items"):
        return tuple(attributes.items())
    return tuple((attributes[i].name, attributes[i].attr) for i in range(len(attributes)))


def _native_names(name: str, like: Any) -> frozenset[str]:
    """Those that an op without any attribute still prints."""
    if name not in _NATIVE:
        if not like.context.is_registered_operation(name):
            return frozenset()
        blank = ir.Operation.create(name, loc=ir.Location.unknown(like.context), ip=False)
        shown = {SEGMENTS, "resultSegmentSizes", *(key for key, _ in _shown(blank))}
        _NATIVE[name] = frozenset(_printed_properties(blank)).difference(shown)
    return _NATIVE[name]


def _printed_properties(detached: Any) -> dict[str, str]:
    """Erases the op."""
    text = detached.get_asm(print_generic_op_form=True, assume_verified=True, use_local_scope=True)
    detached.erase()
    start = text.partition("\n")[0].find(" <{")
    return {} if start < 0 else Cursor(text, start + 2).dictionary()
