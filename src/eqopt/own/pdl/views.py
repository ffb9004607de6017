"""Terms as PDL sees them: attributes as MLIR prints them, and all the operands that MLIR has.

These functions run when a pattern matches.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from eqopt.egraph.language.patterns import computed
from eqopt.egraph.terms.attributes import LITERAL, REQUIRED, TEXT, Attr
from eqopt.egraph.terms.nodes import Node, make
from eqopt.egraph.terms.ops import LEAF, RESULT, Op, OpState
from eqopt.egraph.terms.types import Type, Unfit, results_of
from eqopt.egraph.terms.values import Literal
from eqopt.frontend import bindings
from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.literals import Literals
from eqopt.frontend.mlir.types import Types


def codec_of(op: Op, mlir_name: str) -> tuple[str, Attr] | None:
    """The name that rules have for an attribute, and how it is spelled."""
    if getattr(op, "takes_any_attribute", False):
        return mlir_name, TEXT
    found = (item for item in op.attrs.items() if (item[1].mlir_name or item[0]) == mlir_name)
    return next(found, None)


def may_be_absent(codec: Attr) -> bool:
    return codec.default is None or (codec.default is False and codec.write(False) == "unit")


def parsed(text: str) -> Any:
    try:
        return ir.Attribute.parse(text, bindings.context(True))
    except ir.MLIRError:
        raise Unfit(f"{text} is no attribute") from None


@lru_cache(maxsize=1024)
def _printed(text: str) -> str:
    return str(parsed(text))


def text_of(value: Any, codec: Attr) -> str:
    """`Unfit` for an attribute that is absent, or too large to read for a match."""
    if may_be_absent(codec) and value is codec.default:
        raise Unfit("the op lacks the attribute")
    if not isinstance(value, Literal):
        return value if codec.read is str else _printed(codec.write(value))
    if not value.is_small:
        raise Unfit("a weight")
    return str(Literals(Types(bindings.context(True))).write(value))


def value_of(text: str, codec: Attr) -> Any:
    """`Unfit` if the text is no attribute of this kind."""
    if codec.read is LITERAL.read:
        literal = Literals(Types(bindings.context(True))).read(parsed(text))
        if not literal.is_small:
            raise Unfit("a weight")
        return literal
    try:
        value = codec.read(text)
        if text_of(value, codec) == text:
            return value
    except (ValueError, IndexError, TypeError):
        pass
    raise Unfit(f"{text} is not of the attribute's type")


def _state(node: Node) -> OpState:
    state = OpState(node.args, dict(node.attrs), node.type)
    return node.op.write(state) if node.op.write else state


@computed
def operands(node: Node) -> tuple[Node, ...]:
    return _state(node).operands


@computed
def leads_with(node: Node, count: int) -> bool:
    """Whether MLIR's first operands are the term's."""
    return _state(node).operands[:count] == node.args[:count]


@computed
def attribute(node: Node, mlir_name: str) -> str:
    found, attrs = codec_of(node.op, mlir_name), _state(node).attrs
    if found is None or attrs.get(found[0], found[1].default) is REQUIRED:
        raise Unfit("the op lacks the attribute")
    return text_of(attrs.get(found[0], found[1].default), found[1])


@computed
def built(op: Op, type_: Any, args: Sequence[Node], texts: Sequence[tuple[str, str]]) -> Node:
    """The term of an op that its record reads in a way of its own."""
    attrs = {name: codec.default for name, codec in op.attrs.items()}
    for mlir_name, text in texts:
        name, codec = codec_of(op, mlir_name) or (mlir_name, TEXT)
        attrs[name] = value_of(text, codec)
    attrs = {name: value for name, value in attrs.items() if value is not REQUIRED}
    state = op.read(OpState(tuple(args), attrs, type_)) if op.read else None
    if state is None:
        raise Unfit(f"this {op} is no term")
    return make(op, state.operands, state.type, **state.attrs)


@computed
def type_of_attribute(text: str) -> Type:
    found = parsed(text)
    if not hasattr(found, "type") or isinstance(found.type, ir.NoneType):
        raise Unfit("an attribute without a type")
    return Types(found.context).read(found.type)


@computed
def identical(a: Any, b: Any) -> bool:
    """Whether two values, or runs of them, are the same as far down as a match reaches."""
    if isinstance(a, tuple):
        return len(a) == len(b) and all(map(identical, a, b))
    is_term = bool(a.args or a.op is not LEAF)
    return a is b or (is_term and a.head is b.head and identical(a.args, b.args))


@computed
def parts(type_: Type) -> tuple[Type, ...]:
    """The types of an op's results, which a term has as one."""
    return type_.parts if type_.kind == "results" else (type_,)


@computed
def bundled(*types: Type) -> Type:
    return types[0] if len(types) == 1 else results_of(types)


@computed
def types_of(values: Sequence[Node]) -> Type:
    return bundled(*(value.type for value in values))


@computed
def count(items: Sequence[Any]) -> int:
    return len(items)


@computed
def results(node: Node) -> tuple[Node, ...]:
    several = tuple(make(RESULT, (node,), index=i) for i in range(len(node.type.parts)))
    return several or (node,)


@computed
def item(items: Sequence[Any], index: int) -> Any:
    return items[index] if index < len(items) else None
