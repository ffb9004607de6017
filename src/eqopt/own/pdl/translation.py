"""One `pdl.pattern` as a law.

Each value of PDL gets an expression of the rule language: a variable where the match first binds
it, and a guard wherever it comes again. A range of types stands as the one type of a term with
several results.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from eqopt.dialects import Records
from eqopt.egraph.language.laws import Law, equal, improve
from eqopt.egraph.language.patterns import (
    ANY,
    Call,
    OpClass,
    Pattern,
    Star,
    Var,
    define,
    is_symbolic,
)
from eqopt.egraph.terms.attributes import REQUIRED, TEXT, Attr
from eqopt.egraph.terms.errors import EqoptError
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.own_ops import OTHERS, bare_record
from eqopt.egraph.terms.types import Unfit
from eqopt.frontend.diagnostics import place
from eqopt.frontend.mlir.types import Types
from eqopt.own.pdl import views
from eqopt.own.pdl.natives import ATTRIBUTE, caller
from eqopt.own.pdl.records import is_plain, kept_operands, result_count
from eqopt.rules.natives import Native

EQUAL_MARK = "eqopt.equal"

_VALUE, _VALUES, _OPERATION = "!pdl.value", "!pdl.range<value>", "!pdl.operation"


class _Held(NamedTuple):
    """An attribute, as the value that one record's `codec` reads."""

    expression: Any
    codec: Attr = TEXT

    def read_by(self, codec: Attr) -> Any:
        if codec.read is self.codec.read:
            return self.expression
        if not is_symbolic(self.expression):
            return views.value_of(views.text_of(self.expression, self.codec), codec)

        def respelled(value: Any) -> Any:
            return views.value_of(views.text_of(value, self.codec), codec)

        return Call(respelled, (self.expression,))


class _Operation(NamedTuple):
    """The parts of a `pdl.operation`."""

    op: Any
    name: str | None
    operands: list[Any]
    attributes: dict[str, Any]
    types: list[Any]

    @classmethod
    def of(cls, op: Any) -> _Operation:
        operands, attributes, types = _groups(op)
        names = [name.value for name in op.attributes["attributeValueNames"]]
        name = op.attributes["opName"].value if "opName" in op.attributes else None
        return cls(op, name, operands, dict(zip(names, attributes)), types)


class Translation:
    def __init__(
        self,
        pattern: Any,
        name: str,
        path: str,
        records: Records,
        natives: Mapping[str, Native],
        several_results: Collection[str | None],
    ) -> None:
        self._name, self._path, self._records, self._natives = name, path, records, natives
        self._several_results = several_results
        self._is_equal = EQUAL_MARK in pattern.attributes
        self._types = Types(pattern.context)
        self._known: dict[Any, Any] = {}  # by value of PDL; a matched op has its node
        self._patterns: dict[Any, Pattern] = {}
        self._guards: list[Any] = []
        self._numbers = itertools.count(1)
        self.doubts: list[str | None] = []
        """The ops that were taken to have one result, but may have more."""
        self.law = self._law(pattern)

    def _law(self, pattern: Any) -> Law:
        *steps, self._rewrite = _body(pattern)
        self._root = root = self._replaced()
        self._root_type = self._fresh("T")
        left = self._matched(root)
        for step in steps:
            if step.name == "pdl.operation" and step.result not in self._patterns:
                if step.result not in self._known:
                    raise self._refusal(step, "it matches an op that does not feed the root")
            elif step.name == "pdl.apply_native_constraint":
                self._call(step)
        left, right = self._replacement(left)
        for step in _body(self._rewrite) if "name" not in self._rewrite.attributes else ():
            is_made = step.name in ("pdl.operation", "pdl.apply_native_rewrite")
            if is_made and not any(result in self._known for result in step.results):
                raise self._refusal(step, "this does not feed the replacement, so it would be lost")
        return (equal if self._is_equal else improve)(left, right, *self._guards)

    def _refusal(self, op: Any, cause: str) -> EqoptError:
        where = place(op.location, self._path)
        return EqoptError(f"{where}: error: pattern '{self._name}' cannot be a rule: {cause}")

    def _fresh(self, letter: str) -> Var:
        return Var(f"{letter}{next(self._numbers)}")

    def _replaced(self) -> Any:
        if "name" in self._rewrite.attributes:
            roots = _groups(self._rewrite)[0]
        else:
            roots = [op.operands[0] for op in _body(self._rewrite) if op.name == "pdl.replace"]
        if len(roots) != 1:
            raise self._refusal(self._rewrite, f"it replaces {len(roots)} ops, and a rule one")
        if _owner(roots[0]).name != "pdl.operation" or _is_rewriting(_owner(roots[0])):
            raise self._refusal(self._rewrite, "it replaces an op that it has not matched")
        return roots[0]

    def _record(self, operation: _Operation, name: str) -> Op:
        record = self._records.get(name) or bare_record(name, False)
        if record.regions:
            raise self._refusal(operation.op, f"{name} has a region, of which PDL cannot speak")
        return self._records.setdefault(name, record)

    def _codec(self, operation: _Operation, record: Op, mlir_name: str) -> tuple[str, Attr]:
        if found := views.codec_of(record, mlir_name):
            return found
        raise self._refusal(operation.op, f"eqopt knows no attribute '{mlir_name}' of {record}")

    def _result_count(self, operation: _Operation) -> int | None:
        if operation.types and not any(map(_is_range, operation.types)):
            return len(operation.types)
        record = self._records.get(operation.name or "")
        return result_count(record) if record else None

    def _has_several(self, operation: _Operation, index: int) -> bool:
        count = self._result_count(operation)
        if count is None and index == 0 and operation.name not in self.doubts:
            self.doubts.append(operation.name)
        return count > 1 if count else index > 0 or operation.name in self._several_results

    # The match

    def _matched(self, value: Any) -> Pattern:
        """The pattern of a `pdl.operation`. One that comes twice must be the same op twice."""
        if value in self._patterns:
            if self._is_equal:  # it names every attribute and type
                return self._patterns[value]
            again = self._fresh("n")
            self._guards.append(views.identical(self._known[value], again))
            return self._patterns[value].named(again)
        operation = _Operation.of(_owner(value))
        if not operation.types:
            raise self._refusal(operation.op, "it matches an op without results")
        record: Any = OpClass(f"op{next(self._numbers)}", is_plain)
        if operation.name:
            record = self._record(operation, operation.name)
        is_direct = isinstance(record, Op) and is_plain(record)
        node = self._fresh("n")
        if is_direct:
            operands = self._operand_patterns(operation, operation.operands)
            attrs = self._attribute_patterns(operation, record)
        else:
            operands, attrs = self._seen_through_mlir(operation, record, node)
        pattern = Pattern(record, operands, attrs, self._type_pattern(operation, value))
        if not is_direct or (_uses(value) > (value != self._root) and not self._is_equal):
            self._known[value], pattern = node, pattern.named(node)
        elif self._is_equal:
            self._known[value] = pattern
        self._patterns[value] = pattern
        return pattern

    def _operand_patterns(self, operation: _Operation, values: Sequence[Any]) -> tuple[Any, ...]:
        patterns = []
        for value in values:
            op = _owner(value)
            if op.name not in ("pdl.result", "pdl.results"):
                patterns.append(self._variable(operation, value))
                continue
            producer = _Operation.of(_owner(op.operands[0]))
            if "index" not in op.attributes:
                count = self._result_count(producer) or 1
                wholes = [self._matched(op.operands[0]) for _ in range(count)]
                patterns += [p.result(i) if count > 1 else p for i, p in enumerate(wholes)]
            else:
                index, whole = op.attributes["index"].value, self._matched(op.operands[0])
                patterns.append(
                    whole.result(index) if self._has_several(producer, index) else whole
                )
        return tuple(patterns)

    def _variable(self, operation: _Operation, value: Any) -> Any:
        if _is_range(value) and value != operation.operands[-1]:
            raise self._refusal(operation.op, "only its last operands can be a range")
        variable = self._known.get(value)
        if not isinstance(variable, Var):
            self._bind(value, variable := self._fresh("x"))
        return Star(variable) if _is_range(value) else variable

    def _attribute_patterns(self, operation: _Operation, record: Op) -> dict[str, Any]:
        """PDL ignores the attributes that it does not name, but an equality cannot."""
        attrs: dict[str, Any] = {}
        for mlir_name, value in operation.attributes.items():
            name, codec = self._codec(operation, record, mlir_name)
            held = self._known.get(value) or self._constant(value)
            if held and not is_symbolic(held.expression):
                attrs[name] = self._fitted(operation, mlir_name, held, codec)
            elif held and isinstance(held.expression, Var) and held.codec.read is codec.read:
                attrs[name] = held.expression
            else:
                attrs[name] = self._fresh("a")
                self._bind(value, _Held(attrs[name], codec))
            if views.may_be_absent(codec) and is_symbolic(attrs[name]):
                self._guards.append(attrs[name] != codec.default)
        if self._is_equal:
            self._require_all(operation, record)
            return attrs
        others = [OTHERS] if getattr(record, "takes_any_attribute", False) else record.all_defaults
        return attrs | {name: ANY for name in others if name not in attrs}

    def _require_all(self, operation: _Operation, record: Op) -> None:
        for name, codec in record.attrs.items():
            if codec.default is REQUIRED and (codec.mlir_name or name) not in operation.attributes:
                cause = f"{record} needs its attribute '{codec.mlir_name or name}'"
                raise self._refusal(operation.op, cause)

    def _fitted(self, operation: _Operation, name: str, held: _Held, codec: Attr) -> Any:
        try:
            return held.read_by(codec)
        except Unfit:
            cause = f"the attribute '{name}' of {operation.name} cannot be {held.expression}"
            raise self._refusal(operation.op, cause) from None

    def _type_pattern(self, operation: _Operation, value: Any) -> Any:
        """None where nothing speaks of the type, which a law that runs backwards then infers."""
        first, is_root = operation.types[0], value == self._root
        known = self._known.get(first)
        if len(operation.types) == 1 and (constant := self._constant(first)) is not None:
            known = constant
        if len(operation.types) == 1 and known is not None and not isinstance(known, Call):
            self._root_type = known if is_root else self._root_type
            return known
        is_unused = len(operation.types) == 1 and len(list(first.uses)) == 1
        if is_unused and not is_root and _uses(value) == 1:
            return None
        type_ = self._root_type if is_root else self._fresh("T")
        self._bind_types(operation, type_)
        return type_

    def _bind_types(self, operation: _Operation, type_: Any) -> None:
        if len(operation.types) > 1:
            self._bind_run(operation, operation.types, views.parts(type_), views.bundled)
            return
        self._bind(operation.types[0], type_)
        record = self._records.get(operation.name or "")
        if not _is_range(operation.types[0]) and not (record and record.sample):
            self._guards.append(~type_.parts)

    def _bind_run(
        self, operation: _Operation, values: Sequence[Any], items: Any, gather: Any, start: int = 0
    ) -> None:
        """Bind operands or result types, from `start` on, to a sequence that a match computes."""
        singles = len(values) - _is_range(values[-1]) if values else 0
        if any(map(_is_range, values[:-1])):
            raise self._refusal(
                operation.op, "only the last of its operands or types can be a range"
            )
        found = views.count(items)
        self._guards.append(found >= singles if singles < len(values) else found == singles)
        for index in range(start, len(values)):
            rest = Call(_rest, (items, index))
            part = views.item(items, index) if index < singles else gather and gather(*rest)
            self._bind(values[index], rest if part is None else part)

    def _seen_through_mlir(
        self, operation: _Operation, record: Op | OpClass, node: Var
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """For an op without a name, or one whose term holds some operands as attributes."""
        if self._is_equal:
            cause = f"an equality cannot be stated on {operation.name or 'an op without a name'}"
            raise self._refusal(operation.op, cause)
        kept = kept_operands(record) if isinstance(record, Op) else None
        leading = operation.operands[:kept]
        operands = self._operand_patterns(operation, leading)
        if kept is not None and not any(isinstance(item, Star) for item in operands):
            self._guards.append(views.leads_with(node, len(operands)))
            self._bind_operands(operation, node, len(leading))
            operands = (*operands, Star(self._fresh("x")))
        self._bind_attributes(operation, node)
        return operands, dict.fromkeys(record.all_defaults if isinstance(record, Op) else (), ANY)

    def _bind_operands(self, operation: _Operation, node: Any, start: int) -> None:
        self._bind_run(operation, operation.operands, views.operands(node), None, start)

    def _bind_attributes(self, operation: _Operation, node: Any) -> None:
        for mlir_name, value in operation.attributes.items():
            if operation.name:
                self._codec(operation, self._record(operation, operation.name), mlir_name)
            self._guards.append(views.attribute(node, mlir_name))
            self._bind(value, _Held(views.attribute(node, mlir_name)))

    def _bind(self, value: Any, expression: Any) -> None:
        """Give a value its expression, or require that it agrees with the one that it has."""
        op, kind = _owner(value), str(value.type)
        earlier = self._known[value] if value in self._known else self._constant(value)
        if op.name in ("pdl.result", "pdl.results"):
            self._bind_absorbed(op.operands[0], expression)
        elif earlier is None:
            self._known[value] = expression
            self._bind_type_of(value, expression)
        elif kind == ATTRIBUTE:
            self._guards.append(expression.read_by(TEXT) == earlier.read_by(TEXT))
        elif kind in (_VALUE, _VALUES, _OPERATION):
            self._guards.append(views.identical(earlier, expression))
        elif isinstance(expression, Var):  # backwards, nothing else may bind it
            self._guards.append(define(expression, earlier))
        else:
            self._guards.append(expression == earlier)

    def _bind_type_of(self, value: Any, expression: Any) -> None:
        op = _owner(value)
        if op.name == "pdl.operand" and len(op.operands):
            self._bind(op.operands[0], expression.type)
        elif op.name == "pdl.operands" and len(op.operands):
            self._bind(op.operands[0], views.types_of(expression))
        elif op.name == "pdl.attribute" and len(op.operands):
            self._bind(op.operands[0], views.type_of_attribute(expression.read_by(TEXT)))

    def _bind_absorbed(self, value: Any, operand: Any) -> None:
        """An op behind an operand that the term has absorbed, such as a `tosa.const_shape`."""
        if value in self._known:
            self._guards.append(views.identical(self._known[value], operand))
            return
        operation, self._known[value] = _Operation.of(_owner(value)), operand
        if operation.name:
            self._guards.append(operand.op.name == operation.name)
        self._bind_operands(operation, operand, 0)
        self._bind_attributes(operation, operand)
        self._bind_types(operation, operand.type)

    def _constant(self, value: Any) -> Any:
        attributes = _owner(value).attributes
        match _owner(value).name:
            case "pdl.attribute" if "value" in attributes:
                return _Held(str(attributes["value"]))
            case "pdl.type" if "constantType" in attributes:
                return self._types.read(attributes["constantType"].value)
            case "pdl.types" if "constantTypes" in attributes:
                return views.bundled(
                    *(self._types.read(t.value) for t in attributes["constantTypes"])
                )
        return None

    def _call(self, op: Any) -> None:
        kinds = [str(result.type) for result in op.results]
        call = self._native(op, op.operands, kinds)
        is_negated = "isNegated" in op.attributes and op.attributes["isNegated"].value
        if is_negated and kinds:
            raise self._refusal(op, "a constraint with results is negated")
        if op.name == "pdl.apply_native_constraint":
            self._guards.append(~call if is_negated else call)
        for index, (result, kind) in enumerate(zip(op.results, kinds)):
            self._bind(result, _Held(call[index]) if kind == ATTRIBUTE else call[index])

    def _native(self, op: Any, values: Sequence[Any], gives: Sequence[str]) -> Call:
        name = op.attributes["name"].value
        if name not in self._natives:
            raise self._refusal(
                op,
                f"the native function '{name}' is not bound; define it in Python with @native, "
                "and give that file to --load-rules too",
            )
        kinds = [str(value.type) for value in values]
        arguments = [
            found.read_by(TEXT) if isinstance(found, _Held) else found
            for found in map(self._expression, values)
        ]
        return Call(caller(self._natives[name], kinds, gives), tuple(arguments))

    # The rewrite

    def _replacement(self, left: Pattern) -> tuple[Pattern, Any]:
        if "name" in self._rewrite.attributes:
            values = list(self._rewrite.operands)
            return left, self._native(self._rewrite, values, [_VALUE])[0]
        [replace] = [op for op in _body(self._rewrite) if op.name == "pdl.replace"]
        _, ops, values = _groups(replace)
        source = _owner(values[0]) if len(values) == 1 else None
        if source is not None and source.name == "pdl.results" and "index" not in source.attributes:
            ops = list(source.operands)
        if ops:
            if ops[0] not in self._known:
                self._known[ops[0]] = self._built(ops[0], self._root_type)
            return left, self._expression(ops[0])
        results = self._spliced(values)
        if len(results) == 1 and not isinstance(results[0], Star):
            return left, results[0]
        self._guards.append(views.count(results) == views.count(views.parts(self._root_type)))
        is_several = len(results) > 1 and not any(isinstance(item, Star) for item in results)
        if is_several or self._has_several(_Operation.of(_owner(self._root)), 0):
            index = self._fresh("i")
            return left.result(index), views.item(results, index)
        return left, views.item(results, 0)

    def _spliced(self, values: Sequence[Any]) -> tuple[Any, ...]:
        items: list[Any] = []
        for value in values:
            found = self._expression(value)
            is_run = _is_range(value) and not isinstance(found, tuple)
            items += [Star(found)] if is_run else found if _is_range(value) else [found]
        return tuple(items)

    def _expression(self, value: Any) -> Any:
        op = _owner(value)
        if value in self._known:
            return self._known[value]
        if (constant := self._constant(value)) is not None:
            return constant
        if op.name in ("pdl.result", "pdl.results"):
            return self._results(op, _is_range(value))
        if op.name == "pdl.range":
            is_values = str(value.type) == _VALUES
            return self._spliced(op.operands) if is_values else self._bundle(op.operands)
        if op.name == "pdl.operation" and _is_rewriting(op):
            self._known[value] = self._built(value, None)
        elif op.name.startswith("pdl.apply_native") and _is_rewriting(op):
            self._call(op)
        else:
            raise self._refusal(op, "the match does not bind this")
        return self._known[value]

    def _results(self, op: Any, as_range: bool) -> Any:
        whole, producer = self._expression(op.operands[0]), _owner(op.operands[0])
        index = op.attributes["index"].value if "index" in op.attributes else None
        if not isinstance(whole, Pattern):
            every = views.results(whole)
            found = every if index is None else views.item(every, index)
        elif index is None:
            count = self._result_count(_Operation.of(producer)) or 1
            found = tuple(whole.result(i) for i in range(count)) if count > 1 else (whole,)
        else:
            is_part = self._has_several(_Operation.of(producer), index)
            found = whole.result(index) if is_part else whole
        return (found,) if as_range and index is not None else found

    def _bundle(self, values: Sequence[Any]) -> Any:
        types = [self._expression(value) for value in values]
        if len(types) == 1:
            return types[0]
        runs = [views.parts(t) if _is_range(v) else (t,) for t, v in zip(types, values)]
        return views.bundled(*(part for run in runs for part in run))

    def _built(self, value: Any, replaced_type: Any) -> Any:
        operation = _Operation.of(_owner(value))
        record = self._record(operation, operation.name or "")
        is_open = any(_owner(t).name in ("pdl.type", "pdl.types") for t in operation.types) and any(
            t not in self._known and self._constant(t) is None and not len(_owner(t).operands)
            for t in operation.types
        )
        type_ = self._bundle(operation.types) if operation.types and not is_open else replaced_type
        operands = self._spliced(operation.operands)
        held = {name: self._expression(v) for name, v in operation.attributes.items()}
        codecs = {name: self._codec(operation, record, name) for name in held}
        if type_ is None and not (is_plain(record) and record.infer):
            raise self._refusal(operation.op, f"it must give the result types of this {record}")
        if not is_plain(record):
            texts = tuple((name, found.read_by(TEXT)) for name, found in held.items())
            return Call(views.built, (record, type_, operands, texts))
        self._require_all(operation, record)
        attrs = {
            name: self._fitted(operation, mlir_name, held[mlir_name], codec)
            for mlir_name, (name, codec) in codecs.items()
        }
        return Pattern(record, operands, attrs, type_)


def _owner(value: Any) -> Any:
    return value.owner.operation


def _body(op: Any) -> list[Any]:
    return [view.operation for view in op.regions[0].blocks[0].operations]


def _groups(op: Any) -> list[list[Any]]:
    operands = iter(list(op.operands))
    return [list(itertools.islice(operands, n)) for n in op.attributes["operandSegmentSizes"]]


def _is_range(value: Any) -> bool:
    return str(value.type).startswith("!pdl.range")


def _is_rewriting(op: Any) -> bool:
    return bool(op.parent.name == "pdl.rewrite")


def _rest(items: Sequence[Any], start: int) -> Sequence[Any]:
    return items[start:]


def _uses(value: Any) -> int:
    """How often an op or its results are read, by other than the ops that replace or erase it."""
    total = 0
    for use in value.uses:
        user = use.owner.operation
        if user.name in ("pdl.result", "pdl.results"):
            reads = len(list(user.result.uses))
            is_whole = (
                "index" not in user.attributes and len(_Operation.of(_owner(value)).types) > 1
            )
            total += reads + is_whole
        elif user.name == "pdl.rewrite":
            total += "name" in user.attributes
        elif user.name != "pdl.erase" and (user.name, use.operand_number) != ("pdl.replace", 0):
            total += 1
    return total
