"""A law without guards or classes, as the text of a `pdl.pattern`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from eqopt.egraph.language.patterns import ANY, Pattern, Star, Var, is_symbolic
from eqopt.egraph.terms.attributes import TEXT, Attr
from eqopt.egraph.terms.ops import RESULT, Op, always
from eqopt.egraph.terms.own_ops import OTHERS, OwnOp
from eqopt.egraph.terms.types import F32, I32, Type, Unfit, tensor_of
from eqopt.own.pdl import views
from eqopt.own.pdl.records import is_plain, result_count
from eqopt.own.samples import samples

POISON_FLAGS = ("overflow", "exact", "nneg", "fastmath")
"""An op with one of these may be replaced by all that may replace it without."""


class Unstatable(Exception):
    """PDL cannot say this. The text says why."""


def pattern_text(name: str, left: Pattern, right: Any, attributes: str = "") -> str:
    writer = _Writer()
    root = writer.matched(left, is_root=True)
    match, writer.lines = writer.lines, []
    if isinstance(right, Pattern) and right.op is not RESULT:
        writer.lines.append(f"replace {root} with {writer.built(right, writer.root_type)}")
    else:
        value = writer.value(right)
        writer.lines.append(f"replace {root} with ({value} : !pdl.value)")
        match = _merged(match, writer.types[value], writer.root_type)
    body = [*match, f"rewrite {root} {{", *(f"  {line}" for line in writer.lines), "}"]
    head = f"pdl.pattern @{json.dumps(name)} : benefit(1){attributes} {{"
    return "\n".join([head, *(f"  {line}" for line in body), "}"])


def orders(item: Any) -> Iterator[Any]:
    """The pattern with its commuting operands in each order. MLIR keeps constants on the right."""
    if not isinstance(item, Pattern):
        yield item
        return
    for operands in product(*map(orders, item.operands)):
        yield replace(item, operands=operands)
        if _record_commutes(item) and len(operands) == 2 and not _is_constant(operands[1]):
            yield replace(item, operands=operands[::-1])


def _record_commutes(item: Pattern) -> bool:
    return isinstance(item.op, Op) and item.op.commutes is always


def _is_constant(item: Any) -> bool:
    return isinstance(item, Pattern) and "constant" in getattr(item.op, "traits", ())


def _merged(lines: list[str], a: str, b: str) -> list[str]:
    """The match, with two of its types made one: a value replaces only a value of its type."""
    definitions = [line.split(" = ") for line in lines if line.split(" = ")[0] in (a, b)]
    if len(definitions) < 2:
        return lines
    (first, one), (second, other) = definitions
    if one != "type" != other:
        raise Unstatable("its sides have different types")
    kept = [line for line in lines if not line.startswith(f"{second} =")]
    kept = [f"{first} = {max(one, other)}" if s.startswith(f"{first} =") else s for s in kept]
    return [re.sub(rf"{second}\b", first, line) for line in kept]


class _Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.types: dict[str, str] = {}  # of each value
        self.root_type = ""
        self._count = 0
        self._named: dict[Any, str] = {}
        self._codecs: dict[str, Attr] = {}
        self._is_matching = True

    def _emit(self, text: str) -> str:
        self._count += 1
        self.lines.append(f"%{self._count} = {text}")
        return f"%{self._count}"

    def _once(self, key: Any, text: str) -> str:
        if key not in self._named:
            self._named[key] = self._emit(text)
        return self._named[key]

    def _type(self, type_: Any) -> str:
        if isinstance(type_, Type):
            return self._once(type_, f"type : {type_}")
        if isinstance(type_, Var):
            return self._once(type_._name, "type")
        if type_ is not None:
            raise Unstatable("a type is computed")
        return self._emit("type")

    def matched(self, pattern: Pattern, is_root: bool = False) -> str:
        op = _record(pattern)
        if "rounding" in op.attrs and pattern.attrs.get("rounding") is None:
            raise Unstatable(f"it needs {op} to have no rounding mode, which PDL cannot ask")
        attrs = {
            name: value
            for name, value in {**op.all_defaults, **pattern.attrs}.items()
            if value is not ANY and not (name in POISON_FLAGS and _is_default(op, name, value))
        }
        count = result_count(op) or 1
        if count > 1 and pattern.annotation is not None:
            types = [self._type(part) for part in getattr(pattern.annotation, "parts", ())]
        else:
            types = [self._type(pattern.annotation) for _ in range(count)]
        name = self._operation(op, pattern.operands, attrs, types)
        if pattern.alias is not None:
            self._named[pattern.alias._name] = self._result(name, 0)
        if is_root:
            self.root_type, self._is_matching = ", ".join(types), False
        return name

    def built(self, pattern: Pattern, type_: str | None = None) -> str:
        op = _record(pattern)
        attrs = {k: v for k, v in pattern.attrs.items() if not _is_default(op, k, v)}
        if pattern.annotation is not None:
            parts = pattern.annotation.parts if isinstance(pattern.annotation, Type) else ()
            type_ = ", ".join(map(self._type, parts or [pattern.annotation]))
        if type_ is None and not _keeps_its_type(op, len(pattern.operands)):
            raise Unstatable(f"the type of the {op} that it builds is computed")
        return self._operation(op, pattern.operands, attrs, type_.split(", ") if type_ else None)

    def value(self, item: Any) -> str:
        if isinstance(item, Star) and isinstance(item.items, Var):
            return self._once(item.items._name, "operands")
        if isinstance(item, Var):
            if item._name not in self._named:
                type_ = self._type(getattr(item, "_type", None))
                self.types[self._once(item._name, f"operand : {type_}")] = type_
            return self._named[item._name]
        if not isinstance(item, Pattern):
            raise Unstatable("an operand is computed, or is a constant of any type")
        index = item.attrs["index"] if item.op is RESULT else 0
        if not isinstance(index, int):
            raise Unstatable("it speaks of any result of an op")
        whole = item.operands[0] if item.op is RESULT else item
        return self._result(self.matched(whole) if self._is_matching else self.built(whole), index)

    def _result(self, op: str, index: int) -> str:
        value = self._once((op, index), f"result {index} of {op}")
        self.types[value] = self.types[f"{op}#{index}"]
        return value

    def _operation(self, op: Op, operands: Any, attrs: Any, types: list[str] | None) -> str:
        """Without `types`, the result has the type of the last operand."""
        if any(isinstance(item, Star) for item in operands[:-1]):
            raise Unstatable("a run of operands stands before others")
        values = [self.value(item) for item in operands]
        kinds = ["!pdl.range<value>" if isinstance(i, Star) else "!pdl.value" for i in operands]
        types = types or [self.types[values[-1]]]
        entries = [self._attribute(op, *item) for item in attrs.items() if item[0] != OTHERS]
        text = f'operation "{op.name}"'
        text += f"({', '.join(values)} : {', '.join(kinds)})" if values else ""
        text += f" {{{', '.join(entries)}}}" if entries else ""
        name = self._emit(
            f"{text} -> ({', '.join(types)} : {', '.join(['!pdl.type'] * len(types))})"
        )
        self.types.update({f"{name}#{index}": type_ for index, type_ in enumerate(types)})
        return name

    def _attribute(self, op: Op, name: str, value: Any) -> str:
        codec = op.attrs.get(name, TEXT)
        if isinstance(value, Var):
            if self._codecs.setdefault(value._name, codec).read is not codec.read:
                raise Unstatable(f"the attribute {value} is spelled in two ways")
            if views.may_be_absent(codec):
                raise Unstatable(f"it passes on '{name}', which {op} may lack")
            attribute = self._once(value._name, "attribute")
        elif is_symbolic(value):
            raise Unstatable(f"the attribute '{name}' is computed")
        else:
            try:
                attribute = self._emit(f"attribute = {views.text_of(value, codec)}")
            except Unfit:
                raise Unstatable(f"it needs {op} to lack '{name}', which PDL cannot ask") from None
        return f"{json.dumps(codec.mlir_name or name)} = {attribute}"


def _record(pattern: Pattern) -> Op:
    op = pattern.op
    if op is RESULT:
        raise Unstatable("it replaces only one of an op's results")
    if not isinstance(op, Op) or "." not in op.name:
        raise Unstatable("it speaks of any constant, or of a class of ops")
    if not is_plain(op):
        raise Unstatable(f"eqopt holds the operands or the region of {op} in a way of its own")
    return op


def _is_default(op: Op, name: str, value: Any) -> bool:
    return not is_symbolic(value) and name in op.all_defaults and value == op.all_defaults[name]


def _keeps_its_type(op: Op, arity: int) -> bool:
    """Whether the result has the type of the last operand."""
    if found := samples(op):
        return "broadcasts" not in op.traits and all(i[-1:] == (t,) for i, _, t in found)
    if not isinstance(op, OwnOp) or op.infer is None:
        return False
    try:
        probes = (tensor_of((2, 3), I32), tensor_of((5,), F32))
        return all(op.infer((type_,) * arity, {}) is type_ for type_ in probes)
    except Unfit:
        return False
