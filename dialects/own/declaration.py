"""`declare`: one call that gives an op its record and its roles. docs/own-dialect.md shows it."""

from __future__ import annotations

import inspect
import math
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from eqopt.dialects import in_force, records
from eqopt.dialects.own.attributes import AttributeType, attribute_type
from eqopt.dialects.own.meanings import computing, users_code
from eqopt.dialects.own.twins import Twin
from eqopt.egraph.terms import elementwise
from eqopt.egraph.terms.attributes import LITERAL, REQUIRED
from eqopt.egraph.terms.formulas import formula
from eqopt.egraph.terms.nodes import Head, make
from eqopt.egraph.terms.operators import Operator
from eqopt.egraph.terms.ops import Attrs, Op, Signature, always, never
from eqopt.egraph.terms.own_ops import OwnOp, bare_record
from eqopt.egraph.terms.roles import Constant, spells
from eqopt.egraph.terms.type_text import parse_type
from eqopt.egraph.terms.types import F32, I32, Type, Unfit, results_of

declared: list[Op] = []
"""Every op that has been declared, in order."""

_ROLES = {
    "transpose": "stablehlo.transpose",
    "reshape": "stablehlo.reshape",
    "broadcast": "stablehlo.broadcast_in_dim",
    "reverse": "stablehlo.reverse",
    "concat": "stablehlo.concatenate",
}
_TYPINGS: dict[str, Callable[[Type], bool]] = {
    "same": lambda type_: True,
    "integer": lambda type_: type_.is_int,
    "float": lambda type_: type_.is_float,
}
_SAMPLE_ATTEMPTS = 8


def declare(
    name: str,
    *,
    operands: int | None = None,
    attrs: Mapping[str, str] | None = None,
    typing: str | Callable[..., Any] | None = None,
    cost: float | Callable[[Head], float] | None = None,
    meaning: Callable[..., Any] | None = None,
    exact: bool = True,
    smt: Callable[..., Any] | None = None,
    role: str | Op | None = None,
    commutes: bool = False,
    associates: bool = False,
    idempotent: bool = False,
    unit: float | None = None,
    absorbing: float | None = None,
) -> Op:
    """The record of an op without effects. All but its name is optional."""
    if not isinstance(name, str) or not re.fullmatch(r"[\w$]+\.[\w$.]+", name):
        raise ValueError(f"{name!r} is no op's name, such as 'grid.flip'")
    algebra = Operator(name, commutes, associates, idempotent, unit, absorbing)
    has_algebra = algebra != Operator(name)
    described = attrs is not None or has_algebra or any((meaning, smt, role))
    if not described and (operands, typing, cost) == (None, None, None):
        known = records().get(name)
        declared.append(bare_record(name, True) if isinstance(known, OwnOp | None) else known)
        return declared[-1]

    caller = sys._getframe(1)
    place = f"{caller.f_code.co_filename}:{caller.f_lineno}"
    types = {key: attribute_type(spelling) for key, spelling in (attrs or {}).items()}
    twin = _twin(role, list(types))
    if twin and (has_algebra or meaning or smt):
        raise ValueError(f"{name} has its meaning and its algebra from the role {role}")
    is_elementwise = role == "elementwise"
    if operands is None and not twin:
        operands = 2 if has_algebra else _arity(meaning, types) or (1 if is_elementwise else None)
    if has_algebra and operands != 2:
        raise ValueError(f"{name} needs two operands for its algebra")
    if (is_elementwise or has_algebra) and typing is None:
        typing = "same"

    facts = _Declaration(name, place, operands, types, typing, is_elementwise)
    op = OwnOp(name, place=place, attrs={key: type_.codec for key, type_ in types.items()})
    if role == "constant":
        op = _as_constant(op)
    elif twin:
        op = replace(op, **twin.fields())
    elif not described:
        op = replace(bare_record(name, True), place=place)
    else:
        op = replace(op, sample=facts.sample, commutes=always if commutes else never)
    if typing is not None:
        op = replace(op, infer=facts.infer)
    if is_elementwise:
        op = replace(op, lanes=operands or 0)
    if has_algebra:
        op = replace(op, algebra=algebra)
    if meaning is not None:
        op = replace(op, compute=computing(meaning, facts.arguments, place, facts.has_one_shape))
    if cost is not None:
        op = replace(op, work=facts.work(cost))
    if not exact:
        op = replace(op, exact=never)
    op = facts.finished(op)

    _register(op, twin)
    if smt is not None:
        formula(op)(lambda use, *values: facts.lane(smt, use.head, values))
    declared.append(op)
    return op


def _twin(role: str | Op | None, attributes: list[str]) -> Twin | None:
    if role in (None, "elementwise", "constant"):
        return None
    if role == "matmul":
        from eqopt.dialects.own.matrices import MatrixProduct

        return MatrixProduct(attributes)
    if not isinstance(role, Op) and role not in _ROLES:
        names = ", ".join(["elementwise", "constant", "matmul", *_ROLES])
        raise ValueError(f"{role!r} is no role; use a built-in op's record, or one of {names}")
    return Twin(role if isinstance(role, Op) else records()[_ROLES[str(role)]], attributes)


def _arity(meaning: Callable[..., Any] | None, attributes: Mapping[str, Any]) -> int | None:
    if meaning is None or hasattr(meaning, "nin"):  # one of numpy's own functions
        return getattr(meaning, "nin", None)
    parameters = inspect.signature(meaning).parameters.values()
    if any(p.kind is p.VAR_POSITIONAL for p in parameters):
        return None
    plain = [p for p in parameters if p.kind < p.VAR_POSITIONAL and p.default is p.empty]
    return sum(p.name not in attributes for p in plain)


def _as_constant(op: OwnOp) -> OwnOp:
    """Its one attribute holds a number or elements of the result's type."""
    if any(other.constant != op.name for other in _kindred(op)):
        raise ValueError(f"declare {op} before the other ops of its dialect, which fold to it")
    like = records()["arith.constant"]
    return replace(
        op,
        attrs={"value": LITERAL.called(next(iter(op.attrs), "value"))},
        check=lambda head: not head.inputs and head["value"].type is head.type,
        **{key: getattr(like, key) for key in ("infer", "compute", "work", "traits", "sample")},
        constant=op.name,
    )


def _kindred(op: OwnOp) -> list[OwnOp]:
    """The ops of its dialect that its file has declared above it."""
    file, _, line = op.place.rpartition(":")
    found = []
    for other in reversed(declared):
        if isinstance(other, OwnOp) and other.place:
            other_file, _, other_line = other.place.rpartition(":")
            if other_file != file or int(other_line) > int(line) or other.name == op.name:
                break
            if _dialect(other) == _dialect(op):
                found.append(other)
    return found


def _dialect(op: Op) -> str:
    return op.name.partition(".")[0]


def _register(op: OwnOp, twin: Twin | None) -> None:
    dialect = _dialect(op)
    if twin:
        twin.register(op)
    elif op.lanes:
        elementwise.performs(op, [op.name], elementwise.own_operator)
    if "constant" in op.traits:
        elementwise.holds_constants(op, dialect)
    elif twin or op.lanes:
        elementwise.spell_by_table(dialect)

        @spells(Constant, dialect)
        def speller(role: Constant, like: Head) -> Any:
            if like.op is not op:
                raise Unfit("another op's constant")
            return make(records()[op.constant], (), role.value.type, value=role.value)


@dataclass(frozen=True)
class _Declaration:
    """The hooks of a record, from what its declaration says."""

    name: str
    place: str
    operands: int | None
    attributes: Mapping[str, AttributeType]
    typing: str | Callable[..., Any] | None
    is_elementwise: bool

    def __post_init__(self) -> None:
        if not (self.typing is None or callable(self.typing) or self.typing in _TYPINGS):
            raise ValueError(f"typing must be a function, or one of {', '.join(_TYPINGS)}")

    @property
    def has_one_shape(self) -> bool:
        return self.is_elementwise or isinstance(self.typing, str)

    def finished(self, draft: OwnOp) -> OwnOp:
        """Roles outlive a run, so an op is valid only while its declaration is in force."""

        def check(head: Head) -> bool:
            current = in_force.get()
            is_current = current is None or current.get(self.name) is op
            return is_current and self._fits(head) and draft.check(head)

        constants = [o.name for o in (draft, *_kindred(draft)) if "constant" in o.traits]
        op = replace(draft, check=check, constant=constants[0] if constants else draft.constant)
        return op

    def _fits(self, head: Head) -> bool:
        if self.operands not in (None, len(head.inputs)):
            return False
        for key, type_ in self.attributes.items() if head.literal is None else ():
            if key not in head.attrs and type_.codec.default is REQUIRED:
                raise TypeError(f"{self.name} needs its attribute '{key}'")
            if not type_.holds(head[key]):
                return False
        if self.is_elementwise and any(
            (t.shape, t.scalable, t.is_tensor)
            != (head.type.shape, head.type.scalable, head.type.is_tensor)
            for t in head.inputs
        ):
            return False
        return self.typing is None or head.type is self.infer(head.inputs, head.attrs)

    def infer(self, inputs: tuple[Type, ...], attrs: Attrs) -> Type:
        if self.operands not in (None, len(inputs)):
            raise Unfit(f"{self.name} takes {self.operands} operands")
        if not callable(self.typing):
            if len(set(inputs)) != 1 or not _TYPINGS[str(self.typing)](inputs[0]):
                raise Unfit(f"{self.name} does not take {inputs}")
            return inputs[0]
        with users_code(self.place, f"the typing of {self.name}"):
            found = self.typing(*inputs, **{key: attrs[key] for key in self.attributes})
            if found is None:
                raise Unfit(f"{self.name} does not take {inputs}")
            given = found if isinstance(found, tuple) else (found,)
            parts = [part if isinstance(part, Type) else parse_type(part) for part in given]
        if self.is_elementwise:
            return inputs[0].with_element(parts[0].element)
        return parts[0] if len(parts) == 1 else results_of(parts)

    def arguments(self, head: Head) -> dict[str, Any]:
        return {key: type_.as_argument(head[key]) for key, type_ in self.attributes.items()}

    def lane(self, smt: Callable[..., Any], head: Head, values: tuple[Any, ...]) -> Any:
        with users_code(self.place, f"the formula of {self.name}"):
            return smt(*values, **{key: head[key] for key in self.attributes})

    def work(self, cost: float | Callable[[Head], float]) -> Callable[[Head], int]:
        """A number counts passes over the widest value. An `arith.addi` makes one."""
        if not callable(cost) and not 0 <= cost < math.inf:
            raise ValueError(f"the cost of {self.name} cannot be {cost}")

        def work(head: Head) -> int:
            with users_code(self.place, f"the cost of {self.name}"):
                widest = max(1, *(type_.nominal_bytes for type_ in (head.type, *head.inputs)))
                return max(0, math.ceil(cost(head) if callable(cost) else cost * widest))

        return work

    def sample(self, rng: Random, hint: Type) -> Signature | None:
        for attempt in range(_SAMPLE_ATTEMPTS):
            type_ = hint if attempt < 2 else hint.with_element(rng.choice((I32, F32)))
            inputs = (type_,) * (rng.randint(1, 3) if self.operands is None else self.operands)
            attrs = {key: kind.draw(rng) for key, kind in self.attributes.items()}
            try:
                return inputs, attrs, type_ if self.typing is None else self.infer(inputs, attrs)
            except Unfit:
                continue
        return None
