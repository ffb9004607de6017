"""MLIR's number and elements attributes to literals and back, bit for bit."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np

from eqopt.egraph.terms.types import Type, Unfit, complex_of
from eqopt.egraph.terms.values import SMALL, Literal, dtype_of, unsigned, wrap
from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.types import Types
from eqopt.frontend.text.resources import read_blob

_BUFFERED = {"f16", "f32", "f64", *(f"{s}i{w}" for s in ("", "s", "u") for w in (8, 16, 32, 64))}
_TYPED = (ir.IntegerAttr, ir.BoolAttr, ir.FloatAttr, ir.DenseElementsAttr)
_NUMBER = re.compile(r"true|false|[-+]?\d[\w.+-]*")


def _is_resource(attribute: Any) -> bool:
    """The bindings hand a `dense_resource` over as a plain `Attribute`."""
    if type(attribute) not in (ir.Attribute, ir.DenseResourceElementsAttr):
        return False
    try:
        ir.DenseResourceElementsAttr(attribute)
    except ValueError:
        return False
    return True


def is_elided(attribute: Any) -> bool:
    """Whether this is the placeholder that MLIR prints for any large constant."""
    return _is_resource(attribute) and "<__elided__>" in str(attribute)


class Literals:
    """The literals of one context."""

    def __init__(self, types: Types) -> None:
        self.types = types
        self._ours: dict[Any, Literal] = {}
        self._theirs: dict[Literal, Any] = {}

    def read(self, attribute: Any) -> Literal:
        """`Unfit` if the attribute holds no typed value."""
        literal = self._ours.get(attribute)
        if literal is None:
            literal = self._convert(attribute)
            self._theirs.setdefault(literal, attribute)
            if not is_elided(attribute):
                self._ours[attribute] = literal
        return literal

    def write(self, literal: Literal) -> Any:
        if literal not in self._theirs:
            attribute = literal.handle
            if attribute is None:
                attribute = self._attribute(literal)
                self._ours[attribute] = literal
            self._theirs[literal] = attribute
        return self._theirs[literal]

    def _convert(self, attribute: Any) -> Literal:
        if isinstance(attribute, ir.ArrayAttr):
            return self._pair(attribute)
        if not isinstance(attribute, _TYPED) and not _is_resource(attribute):
            raise Unfit("not a literal")
        type_ = self.types.read(attribute.type)
        try:
            dtype_of(type_)
        except Unfit:
            return Literal(type_, lambda: None, attribute)
        if _is_resource(attribute):
            return Literal(type_, lambda: _from_bytes(read_blob(attribute), type_), attribute)
        if type_.is_complex:
            return _complex_literal(attribute, type_)
        if not type_.is_shaped:
            return Literal.of(type_, _number(str(attribute).split(" :")[0], type_))
        if attribute.is_splat and math.prod(type_.dims):
            text = str(attribute.get_splat_value())
            return Literal.of(type_, _number(text.split(" :")[0], type_))
        if math.prod(type_.dims) <= SMALL and not type_.scalable:
            data = _elements(attribute, type_)
            if data is not None:
                return Literal.of(type_, data)
        return Literal(type_, lambda: _elements(attribute, type_), attribute)

    def _pair(self, attribute: Any) -> Literal:
        """A complex scalar is an array of its two parts."""
        parts = [self.read(part) for part in attribute if isinstance(part, ir.FloatAttr)]
        if len(parts) != 2 or len(attribute) != 2 or parts[0].type is not parts[1].type:
            raise Unfit("not a literal")
        type_ = complex_of(parts[0].type)
        dtype = dtype_of(type_)
        return Literal.of(type_, np.stack([part.array for part in parts]).view(dtype).reshape(()))

    def _attribute(self, literal: Literal) -> Any:
        type_, data = literal.type, literal.data
        assert data is not None
        if type_.element.text in _BUFFERED and not literal.is_small:
            packed = data.astype(f"i{type_.width // 8}") if type_.is_int else data
            return ir.DenseElementsAttr.get(
                np.ascontiguousarray(packed),
                type=self.types.write(type_),
                context=self.types.context,
            )
        if type_.is_complex and not type_.is_shaped:
            parts = [self.write(Literal.of(type_.real, part)) for part in (data.real, data.imag)]
            return ir.ArrayAttr.get(parts, self.types.context)
        if type_.is_complex:
            raw = np.ascontiguousarray(data).tobytes().hex()
            text = f'dense<"0x{raw}">' if raw else "dense<>"
            return ir.Attribute.parse(f"{text} : {type_}", self.types.context)
        if type_.is_float:
            spelled = np.char.mod("0x%X", data.view(f"u{data.dtype.itemsize}").astype(object))
        elif type_.is_unsigned or (type_.width == 1 and type_.is_signless):
            spelled = unsigned(data, type_.width)
        else:
            spelled = data
        text = str(spelled.tolist()).replace("'", "") if data.size else ""
        text = f"dense<{text}>" if type_.is_shaped else text
        return ir.Attribute.parse(f"{text} : {type_}", self.types.context)


def _number(text: str, type_: Type) -> Any:
    """MLIR prints a float in decimal only if that reads back exactly, and otherwise in hex."""
    if text in ("true", "false"):
        return int(text == "true")
    if type_.is_int:
        return int(text)
    dtype = dtype_of(type_)
    if text.startswith("0x"):
        return np.array(int(text, 16), f"u{dtype.itemsize}").view(dtype)
    return np.array(float(text), dtype)


def _complex_literal(attribute: Any, type_: Type) -> Literal:
    def read() -> np.ndarray | None:
        text = str(attribute)
        payload = text[len("dense<") : text.index("> : ")]
        if payload.startswith('"0x'):
            return _from_bytes(bytes.fromhex(payload[3:-1]), type_)
        parts = [_number(number, type_.real) for number in _NUMBER.findall(payload)]
        pairs = np.array(parts, dtype_of(type_.real)).view(dtype_of(type_))
        return pairs.reshape(() if len(pairs) == 1 else type_.dims)

    if attribute.is_splat or math.prod(type_.dims) <= SMALL:
        return Literal.of(type_, read())
    return Literal(type_, read, attribute)


def _elements(attribute: Any, type_: Type) -> np.ndarray | None:
    if not math.prod(type_.dims):
        return np.zeros(type_.dims, dtype_of(type_))
    if type_.element.text in _BUFFERED:
        data = np.array(attribute).reshape(type_.dims)
        return wrap(data, type_.width) if type_.is_int else data
    text = str(attribute)
    payload = text[len("dense<") : text.index("> : ")]
    if payload.startswith('"0x'):
        return _from_bytes(bytes.fromhex(payload[3:-1]), type_)
    numbers = [_number(number, type_) for number in _NUMBER.findall(payload)]
    data = wrap(numbers, type_.width) if type_.is_int else np.array(numbers, dtype_of(type_))
    return data.reshape(type_.dims)


def _from_bytes(raw: bytes | None, type_: Type) -> np.ndarray | None:
    """Elements that each take a whole number of bytes; None for a blob of another size."""
    if raw is None or not type_.is_static:
        return None
    size = (type_.width + 7) // 8
    if type_.width == 1 and len(raw) == (type_.size + 7) // 8 != type_.size:
        raw = np.unpackbits(np.frombuffer(raw, np.uint8), bitorder="little")[: type_.size].tobytes()
    if len(raw) != size * type_.size:
        return None
    if not type_.is_int:
        return np.frombuffer(raw, dtype_of(type_)).reshape(type_.dims)
    numbers: Any
    if size in (1, 2, 4, 8):
        numbers = np.frombuffer(raw, f"<i{size}")
    else:
        numbers = [int.from_bytes(raw[i : i + size], "little") for i in range(0, len(raw), size)]
    return wrap(numbers, type_.width).reshape(type_.dims)
