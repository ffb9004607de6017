"""Reading and making users' own ops, of registered dialects and of unregistered ones."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from eqopt.egraph.terms.attributes import LITERAL, REQUIRED, Attr
from eqopt.egraph.terms.errors import EqoptError
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs
from eqopt.egraph.terms.own_ops import OwnOp, listener, looks_constant
from eqopt.egraph.terms.types import Unfit
from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.attributes import create_op
from eqopt.frontend.mlir.effects import is_pure, is_terminator
from eqopt.frontend.mlir.literals import Literals, is_elided
from eqopt.frontend.text import syntax


class OwnOps:
    """Those of one context."""

    def __init__(self, literals: Literals) -> None:
        self._literals, self._context = literals, literals.types.context
        self._by_text: dict[str, Any] = {}
        self._properties: set[tuple[str, str]] = set()  # by dialect and name

    def decode(
        self, record: OwnOp, op: Any, listed: Sequence[tuple[str, Any]]
    ) -> tuple[Attrs, tuple[tuple[str, Any], ...]]:
        """The op's attributes as a head has them, and its annotations. `Unfit` for no term."""
        if len(op.regions) or len(op.successors):
            raise left_alone(record, "it has regions or successors")
        given = dict(listed)
        if op.context.is_registered_operation(op.name):
            _require_term(record, op)
        elif not record.is_declared_pure:
            raise Unfit("it may have effects")
        else:
            for name in _property_names(record, op):
                if name in given:
                    raise left_alone(record, f"'{name}' is both a property and an attribute")
                given[name] = op.attributes[name]
                self._properties.add((record.name.partition(".")[0], name))
        if any(map(is_elided, given.values())):
            raise Unfit("no two elided values are known to be the same")
        if record.takes_any_attribute:
            return {name: self._text(attribute) for name, attribute in given.items()}, ()
        attrs = {
            name: self._value(record, name, codec, given.pop(codec.mlir_name or name, None))
            for name, codec in record.attrs.items()
        }
        for name in given:
            if "." not in name:
                raise left_alone(record, f"its declaration lacks the attribute '{name}'")
        return attrs, tuple(given.items())

    def _value(self, record: OwnOp, name: str, codec: Attr, attribute: Any) -> Any:
        if attribute is None:
            if codec.default is REQUIRED:
                raise left_alone(record, f"it has no attribute '{name}'")
            return codec.default
        if codec.read is LITERAL.read:
            return self._literals.read(attribute)
        try:
            value = codec.read(str(attribute))
            if self._attribute(codec.write(value)) == attribute:
                return value
        except (ValueError, IndexError, TypeError, ir.MLIRError):
            pass
        raise left_alone(record, f"the declared type of '{name}' does not hold {attribute}")

    def _text(self, attribute: Any) -> str:
        text = str(attribute)
        if self._by_text.setdefault(text, attribute) != attribute:
            raise Unfit("two attributes that print alike")
        return text

    def _attribute(self, text: str) -> Any:
        if text not in self._by_text:
            self._by_text[text] = ir.Attribute.parse(text, self._context)
        return self._by_text[text]

    def create(
        self,
        head: Head,
        operands: list[Any],
        results: list[Any],
        annotations: dict[str, Any],
        location: Any,
    ) -> Any:
        """An attribute becomes a property if the input has it as one in the op's dialect."""
        attributes = dict(annotations)
        for name, value in head.attrs.items():
            codec = head.op.attrs.get(name)
            if codec is None:
                attributes[name] = self._parsed(head, name, value)
            elif codec.read is LITERAL.read:
                attributes[codec.mlir_name or name] = self._literals.write(value)
            elif codec.default is REQUIRED or value != codec.default:
                attributes[codec.mlir_name or name] = self._parsed(head, name, codec.write(value))
        dialect = head.name.partition(".")[0]
        properties = [name for name in attributes if (dialect, name) in self._properties]
        if not properties:
            return create_op(head.name, results, operands, attributes, loc=location)
        op = self._with_properties(head.name, operands, results, properties)
        op.location = location
        for name, attribute in attributes.items():
            op.attributes[name] = attribute
        return op

    def _parsed(self, head: Head, name: str, text: str) -> Any:
        try:
            return self._attribute(text)
        except ir.MLIRError:
            raise EqoptError(
                f"error: a rule gives {head.name} the attribute {name} = {text}, which is not MLIR"
            ) from None

    def _with_properties(
        self, name: str, operands: list[Any], results: list[Any], properties: list[str]
    ) -> Any:
        """Only the parser can give an unregistered op properties."""
        names = ", ".join(f"%0#{i}" for i in range(len(operands)))
        scratch = ir.Module.parse(
            f'%0:{len(operands) + 1} = "eqopt.values"() : () -> ({_nones(len(operands) + 1)})\n'
            f"{json.dumps(name)}({names}) <{{{', '.join(map(json.dumps, properties))}}}> "
            f": ({_nones(len(operands))}) -> ({_nones(len(results))})",
            self._context,
        )
        op = scratch.body.operations[1].operation.clone(ip=False).operation
        for index, operand in enumerate(operands):
            op.operands[index] = operand
        for result, type_ in zip(op.results, results):
            result.set_type(type_)
        return op


def left_alone(record: OwnOp, cause: str) -> Unfit:
    """Say why a use of an op that the user has named is no term."""
    place = f"{record.place}: " if record.place else ""
    listener.get()(f"{place}warning: {record} is left as it is: {cause}")
    return Unfit(cause)


def not_known_pure(name: str) -> str:
    return f"{name} is not known to be free of effects; if it is, say --pure {name}"


def _require_term(record: OwnOp, op: Any) -> None:
    if not record.is_declared_pure and not is_pure(op):
        listener.get()(f"warning: no rule fires on an op: {not_known_pure(record.name)}")
        raise Unfit("it may have effects")
    if is_terminator(op) or (not len(op.operands) and not looks_constant(op.name) and is_pure(op)):
        raise Unfit("it ends a block, or may read its surroundings as gpu.thread_id does")


def _property_names(record: OwnOp, op: Any) -> list[str]:
    """The bindings do not list these. A copy is printed, since the op itself walks its function."""
    copy = op.clone(ip=False).operation
    text = copy.get_asm(print_generic_op_form=True, assume_verified=True, large_elements_limit=1)
    copy.erase()
    cursor = syntax.Cursor(text, text.index(")", text.index('"(')) + 1)
    if not cursor.accept("<"):
        return []
    if not cursor.at("{"):
        raise left_alone(record, "its properties are no dictionary")
    names = [name.strip('"') for name in cursor.dictionary()]
    if not all(name in op.attributes for name in names):
        raise left_alone(record, "the name of a property cannot be read")
    return names


def _nones(count: int) -> str:
    return ", ".join(["none"] * count)
