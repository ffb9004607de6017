"""Every way to fill a lane-wise pattern with ops, flags and element types, for a proof."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, product
from typing import Any

from eqopt.dialects.arith import FLOAT_PREDICATES
from eqopt.dialects.common.integer_kernels import PREDICATES
from eqopt.dialects.common.kernels import ROUNDING_MODES
from eqopt.dialects.common.numeric import FAST
from eqopt.egraph.language.binding import NUMBER, Env, bind
from eqopt.egraph.language.laws import Direction, Records
from eqopt.egraph.language.patterns import (
    ANY,
    CONSTANT,
    Call,
    Each,
    OpClass,
    Pattern,
    Star,
    Var,
    is_symbolic,
    key_of,
    pieces,
)
from eqopt.egraph.language.role_patterns import OneOperator, Operators, may_hold
from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.ops import RESULT, Op
from eqopt.egraph.terms.types import BF16, F16, F32, F64, I1, I8, I32, I64, INDEX, Type, tensor_of
from eqopt.egraph.terms.values import Literal
from eqopt.verify.smt import has_meaning
from eqopt.verify.workshop import MISFITS, Workshop, dialect_of

INTEGERS = (I1, I8, I32, I64, INDEX)
FLOATS = (F16, BF16, F32, F64)

# The other fastmath flags change no formula: a rule that needs them rounds, and has no proof.
_FASTMATH = [flags for n in range(4) for flags in combinations(("nnan", "ninf", "nsz"), n)]
_DOMAINS: dict[str, Sequence[Any]] = {
    "overflow": ((), ("nsw",), ("nuw",), ("nsw", "nuw")),
    "fastmath": (*_FASTMATH, FAST),
    "rounding": (None, *ROUNDING_MODES),
    "nan_mode": ("PROPAGATE", "IGNORE"),
    "predicate": PREDICATES,
    **dict.fromkeys(("exact", "nneg", "round", "input_unsigned"), (False, True)),
}

_ABOVE = "%%above"  # the ops that are being tried for the classes
_SPECIAL_FLOATS = (0.0, -0.0, 1.0, math.inf, -math.inf, math.nan)


class Endless(Exception):
    """The cases cannot be listed."""


def _domain(op: Op, name: str) -> Sequence[Any]:
    if name not in _DOMAINS:
        raise Endless(f"the attribute {name}")
    return (
        tuple(FLOAT_PREDICATES)
        if (op.name, name) == ("arith.cmpf", "predicate")
        else _DOMAINS[name]
    )


@cache
def _typings(op: Op, arity: int, types: tuple[Type, ...]) -> list[tuple[tuple[Type, ...], Type]]:
    """The operand and result types that the op takes, with its plainest attributes."""
    required = [name for name in op.attrs if name not in op.all_defaults]
    attrs = {**op.all_defaults, **{name: _domain(op, name)[0] for name in required}}
    found = []
    for inputs in product(types, repeat=arity):
        try:
            inferred = op.infer(inputs, attrs) if op.infer else None
            for result in [inferred] if inferred and inferred.parts else types:
                if Head.of(op, inputs, attrs, result).is_valid:
                    found.append((inputs, result))
        except MISFITS:
            continue
    return found


def _read_by_python(direction: Direction) -> set[str]:
    """The variables of which a guard or a computed part sees more than the type."""
    parts = (*direction.sources, *direction.definitions, *direction.guards, direction.target)
    calls = [piece for piece in pieces(parts) if isinstance(piece, Call)]
    return {
        key_of(piece)
        for call in calls
        if call._spelling != "{}.type"
        for piece in pieces((*call._args, *call._kwargs.values()), into_calls=False)
        if isinstance(piece, Var)
    }


def _special_constants(direction: Direction) -> set[str]:
    """The constants that a guard holds to be an operator's unit or absorbing element."""
    guards = [guard for guard in direction.guards if isinstance(guard, Call)]
    special = [g for g in guards if getattr(g._function, "__name__", "") == "is_special"]
    return {key_of(guard._args[-1]) for guard in special}


def _special_numbers(type_: Type) -> Sequence[Any]:
    least = -1 << type_.width - 1
    return _SPECIAL_FLOATS if type_.is_float else (0, 1, -1, least, ~least)


class Cases:
    """Iterates over the roots of all cases. Raises `Endless` if they cannot be listed.

    A constant that the rule never looks into gets a literal without data, and so stays symbolic.
    """

    def __init__(self, direction: Direction, records: Records, elements: tuple[Type, ...]) -> None:
        self.direction, self.records, self.elements = direction, records, elements
        self.shop = Workshop(records)
        self.types = elements
        self.special = _special_constants(direction)
        read = _read_by_python(direction) - self.special
        for part in pieces(direction.sources, into_calls=False):
            if isinstance(part, (Star, Each)):
                raise Endless("a run of operands")
            if isinstance(part, Pattern):
                self._check(part, read)

    def _check(self, pattern: Pattern, read: set[str]) -> None:
        if pattern.op is CONSTANT:
            value = pattern.attrs["value"]
            if isinstance(value, Call) or (isinstance(value, Var) and value._name in read):
                raise Endless("a constant that the rule computes on")
        elif not all(map(has_meaning, self._members(pattern.op))):
            raise Endless("an op that is not lane-wise")
        if pattern.alias is not None and pattern.alias._name in read:
            inside = [part for part in pieces(pattern, False) if isinstance(part, Pattern)]
            if any(part.op is CONSTANT and isinstance(part.attrs["value"], Var) for part in inside):
                raise Endless("a constant that the rule computes on")

    def _members(self, ops: Op | OpClass) -> list[Op]:
        if isinstance(ops, Op):
            return [ops]
        members = [op for op in self.records.values() if op in ops]
        if isinstance(ops, Operators):  # an operator is defined by the op that it is named after
            members = [op for op in members if dialect_of(op) in ("arith", "math")]
        return members

    def __iter__(self) -> Iterator[list[Node]]:
        sources = self.direction.sources
        on_tensors = any(
            op.scalar
            for part in pieces(sources, into_calls=False)
            if isinstance(part, Pattern)
            for op in self._members(part.op)
        )
        for shape in [None, (2,)][: 1 + on_tensors]:
            self.types = tuple(tensor_of(shape, t) if shape else t for t in self.elements)
            for roots, _ in self._rows(sources, [None] * len(sources), RESULT, {}):
                yield list(roots)

    def _rows(
        self, items: Sequence[Any], types: Sequence[Type | None], user: Op, env: Env
    ) -> Iterator[tuple[tuple[Node, ...], Env]]:
        if not items:
            yield (), env
            return
        for first, extended in self._terms(items[0], types[0], user, env):
            for rest, whole in self._rows(items[1:], types[1:], user, extended):
                yield (first, *rest), whole

    def _terms(
        self, item: Any, type_: Type | None, user: Op, env: Env
    ) -> Iterator[tuple[Node, Env]]:
        """Each term of the type, or of any if that is None."""
        if isinstance(item, Var):
            assert type_ is not None
            node = env.get(item._name) or self.shop.leaf(type_)
            made = [(node, env)] if node.type is type_ else []
        elif not isinstance(item, Pattern) or item.op is CONSTANT:
            made = [(node, env) for node in self._constants(item, type_, user, env)]
        elif item.op is RESULT:
            made = list(self._results(item, type_, env))
        else:
            made = self._applications(item, type_, env)  # type: ignore[assignment]
        for node, inner in made:
            if (bound := next(bind(item, node, inner), None)) is not None:
                yield node, bound

    def _constants(self, item: Any, type_: Type | None, user: Op, env: Env) -> Iterator[Node]:
        value = item.attrs["value"] if isinstance(item, Pattern) else item
        for candidate in [type_] if type_ else self.types:
            if isinstance(value, NUMBER) and isinstance(value, float) != candidate.is_float:
                continue
            if isinstance(value, Var) and value._name in self.special:
                literals = dict.fromkeys(
                    Literal.of(candidate, n) for n in _special_numbers(candidate)
                )
                yield from (self.shop.constant(literal, user) for literal in literals)
                continue
            if isinstance(value, NUMBER):
                literal = Literal.of(candidate, value)
            else:
                known = env.get(value._name) if isinstance(value, Var) else None
                literal = known or Literal(candidate, lambda: None)
            if literal.type is candidate:
                yield self.shop.constant(literal, user)

    def _results(self, item: Pattern, type_: Type | None, env: Env) -> Iterator[tuple[Node, Env]]:
        for whole, inner in self._terms(item.operands[0], None, RESULT, env):
            for index, part in enumerate(whole.type.parts):
                node = self.shop.attempt(RESULT, [whole], {"index": index}, [part])
                if node and type_ in (None, part):
                    yield node, inner

    def _applications(
        self, item: Pattern, type_: Type | None, env: Env
    ) -> Iterator[tuple[Node, Env]]:
        chosen = env.get(key_of(item.op)) if isinstance(item.op, OpClass) else None
        for op in [chosen.head.op] if chosen else self._members(item.op):
            if isinstance(item.op, Operators):
                above = {**env.get(_ABOVE, {}), key_of(item.op): op}
                if not may_hold(self.direction.guards, above):
                    continue
                env = {**env, _ABOVE: above}
            if isinstance(item.op, OpClass) and item.op.lanes and op.name == "tosa.table":
                raise Endless("a table")
            for inputs, result in _typings(op, len(item.operands), self.types):
                if type_ not in (None, result):
                    continue
                for args, inner in self._rows(item.operands, inputs, op, env):
                    for attrs in self._attributes(item, op, inner):
                        if node := self.shop.attempt(op, args, attrs, [result]):
                            yield node, inner

    def _attributes(self, item: Pattern, op: Op, env: Env) -> Iterator[dict[str, Any]]:
        names = list(dict.fromkeys([*op.all_defaults, *op.attrs]))
        domains = []
        for name in names:
            wanted = item.attrs.get(name)
            if (
                name not in item.attrs
                and isinstance(item.op, Op | OneOperator)
                and name in op.all_defaults
            ):
                domains.append([op.all_defaults[name]])
            elif isinstance(wanted, Var) and wanted._name in env:
                domains.append([env[wanted._name]])
            elif name in item.attrs and wanted is not ANY and not is_symbolic(wanted):
                domains.append([wanted])
            else:
                domains.append(list(_domain(op, name)))
        return (dict(zip(names, values)) for values in product(*domains))
