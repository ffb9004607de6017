"""The attributes in a user's patterns: MLIR's own names are taken, and unknown ones refused."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from functools import cache
from random import Random
from typing import Any

from eqopt.egraph.language.patterns import ANY, CONSTANT, OpClass, Pattern, is_symbolic, pieces
from eqopt.egraph.language.role_patterns import OneOperator, Operators
from eqopt.egraph.terms.attributes import LITERAL, Attr
from eqopt.egraph.terms.elementwise import performers
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.types import F32, I8, Unfit, tensor_of, vector_of
from eqopt.egraph.terms.uses import FLAGS


class Misspelt(ValueError):
    """A pattern that could never match, or never be built."""


def check_attributes(item: Any) -> None:
    """Rename the attributes of all patterns in `item` in place, as rules call them."""
    for pattern in pieces(item):
        if isinstance(pattern, Pattern) and pattern.op is not CONSTANT:
            _check(pattern)


def _check(pattern: Pattern) -> None:
    ops = _candidates(pattern.op)
    declared = [(name, attr) for op in ops for name, attr in op.attrs.items()]
    renamed = {attr.mlir_name: name for name, attr in declared if attr.mlir_name}
    known = {name for op in ops for name in _names(op)}
    if isinstance(pattern.op, Operators):
        known |= FLAGS.keys()
    attrs = {k if k in known else renamed.get(k, k): v for k, v in pattern.attrs.items()}
    if len(attrs) < len(pattern.attrs):
        raise Misspelt(f"{pattern.op} is given one attribute under two names")
    for name, value in attrs.items() if _is_closed(pattern.op, ops) else ():
        if name not in known:
            raise Misspelt(f"{pattern.op} has no attribute '{name}'; {_hint(name, known)}")
        spellings = [attr for other, attr in declared if other == name]
        if spellings and not any(_can_hold(attr, value) for attr in spellings):
            raise Misspelt(f"the attribute '{name}' of {pattern.op} cannot be {value!r}")
    object.__setattr__(pattern, "attrs", attrs)


def _candidates(ops: Op | OpClass) -> list[Op]:
    if isinstance(ops, Op):
        return [ops]
    if isinstance(ops, Operators):
        found = [op for op in performers() if op in ops]
        if not found and isinstance(ops, OneOperator):
            raise Misspelt(f"no op performs the operator '{ops.performed}'")
        return found
    return [member for member in ops.members if isinstance(member, Op)]


def _is_closed(ops: Op | OpClass, candidates: list[Op]) -> bool:
    """Whether all the attributes can be listed. An op that is merely declared pure has any."""
    if type(ops) is OpClass and len(candidates) < len(ops.members):
        return False
    return all(op.sample is not None for op in candidates) and bool(candidates)


@cache
def _names(op: Op) -> frozenset[str]:
    """An op that absorbs operands names them as it likes, which only its samples show."""
    names, rng = {*op.attrs, *op.defaults}, Random(0)
    hints = (tensor_of((2, 2), F32), tensor_of((1, 2, 2, 1), I8), vector_of((2, 2), F32))
    for hint in hints * 8 if op.read and op.sample else ():
        try:
            assert op.sample is not None
            names.update((op.sample(rng, hint) or ((), {}))[1])
        except Unfit:
            continue
    return frozenset(names)


def _can_hold(attr: Attr, value: Any) -> bool:
    """Only names are checked, such as a predicate or a flag: any number may be meant."""
    if value is ANY or is_symbolic(value) or attr is LITERAL or not isinstance(value, str):
        return True
    try:
        return bool(attr.read(attr.write(value)) == value)
    except (ValueError, TypeError, KeyError, IndexError, AttributeError):
        return False


def _hint(name: str, known: Iterable[str]) -> str:
    names = sorted(known)
    if close := difflib.get_close_matches(name, names, 1):
        return f"did you mean '{close[0]}'?"
    return f"it has {', '.join(names) or 'none'}"
