"""The pieces that a rule is written in. docs/rule-language.md shows how they are used."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.ops import CONSTANT as CONSTANT
from eqopt.egraph.terms.ops import Op, call_text, never
from eqopt.egraph.terms.ops import Pattern as Pattern
from eqopt.egraph.terms.ops import const as const
from eqopt.egraph.terms.types import Unfit


class _Any:
    def __repr__(self) -> str:
        return "ANY"


ANY: Any = _Any()
"""Matches an attribute whatever it holds."""


def _deferred(function: Callable[..., Any], spelling: str, swap: bool = False) -> Any:
    def method(*args: Any) -> Call:
        return Call(function, args[::-1] if swap else args, spelling)

    return method


class Expr:
    """Something that is known only once a rule matches. Whatever is done to it is deferred."""

    __hash__ = object.__hash__
    __eq__ = _deferred(operator.eq, "({} == {})")
    __ne__ = _deferred(operator.ne, "({} != {})")
    __lt__ = _deferred(operator.lt, "({} < {})")
    __le__ = _deferred(operator.le, "({} <= {})")
    __gt__ = _deferred(operator.gt, "({} > {})")
    __ge__ = _deferred(operator.ge, "({} >= {})")
    __add__ = _deferred(operator.add, "({} + {})")
    __radd__ = _deferred(operator.add, "({} + {})", swap=True)
    __sub__ = _deferred(operator.sub, "({} - {})")
    __rsub__ = _deferred(operator.sub, "({} - {})", swap=True)
    __mul__ = _deferred(operator.mul, "({} * {})")
    __rmul__ = _deferred(operator.mul, "({} * {})", swap=True)
    __floordiv__ = _deferred(operator.floordiv, "({} // {})")
    __mod__ = _deferred(operator.mod, "({} % {})")
    __lshift__ = _deferred(operator.lshift, "({} << {})")
    __rlshift__ = _deferred(operator.lshift, "({} << {})", swap=True)
    __rshift__ = _deferred(operator.rshift, "({} >> {})")
    __and__ = _deferred(operator.and_, "({} & {})")
    __or__ = _deferred(operator.or_, "({} | {})")
    __neg__ = _deferred(operator.neg, "-{}")
    __invert__ = _deferred(operator.not_, "~{}")
    __getitem__ = _deferred(operator.getitem, "{}[{}]")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Call(operator.attrgetter(name), (self,), "{}." + name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return Call(operator.call, (self, *args), None, kwargs)

    def __iter__(self) -> Iterator[Any]:
        yield Star(self)

    def __bool__(self) -> bool:
        raise TypeError(
            f"{self!r} is not known until the rule matches: "
            "use &, | and ~, or move the test into a @computed function"
        )

    def __contains__(self, item: object) -> bool:
        return bool(self)


class Var(Expr):
    """A rule's variable: a value, a type or an attribute, by where it stands."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return self._name


class Call(Expr):
    def __init__(
        self,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        spelling: str | None = None,
        kwargs: Mapping[str, Any] | None = None,
    ) -> None:
        self._function, self._args = function, args
        self._spelling, self._kwargs = spelling, kwargs or {}

    def __repr__(self) -> str:
        if self._spelling is not None:
            return self._spelling.format(*map(repr, self._args))
        if self._function is operator.call:
            return call_text(repr(self._args[0]), self._args[1:], self._kwargs)
        return call_text(self._function.__name__.lstrip("_"), self._args, self._kwargs)


@dataclass(frozen=True, eq=False, repr=False)
class Star:
    """`*xs`: a run of operands."""

    items: Expr

    def __repr__(self) -> str:
        return f"*{self.items!r}"


@dataclass(frozen=True, eq=False, repr=False)
class Each:
    """A run of operands that all fit one pattern, in which `names` differ from one to the next."""

    pattern: Any
    names: tuple[str, ...]

    def __repr__(self) -> str:
        return f"*each({self.pattern!r}, {', '.join(self.names)})"


class OpClass:
    """Stands for any one of several ops: those listed, or those that a predicate picks."""

    _FIELDS: tuple[str, ...] = ("op", "attrs", "type", "inputs")

    def __init__(self, name: str, *members: Op | Callable[[Op], Any], lanes: bool = False) -> None:
        self.name, self.members, self.lanes = name, members, lanes
        self._verdicts: dict[Op, bool] = {}

    def __contains__(self, op: Any) -> bool:
        if op not in self._verdicts:
            self._verdicts[op] = (op.lanes > 0 or not self.lanes) and any(
                m is op if isinstance(m, Op) else ("." in op.name and m(op)) for m in self.members
            )
        return self._verdicts[op]

    def other(self, name: str) -> OpClass:
        return OpClass(name, *self.members, lanes=self.lanes)

    def view(self, node: Node) -> Any:
        """What a rule sees of a node's op, or None if it is not of the class."""
        return node.head if node.head.op in self else None

    def may_match(self, op: Op, operators: Collection[str]) -> bool:
        """Whether it could match uses of `op` that perform only these operators, if any."""
        return op in self

    def may_commute(self, op: Op) -> bool:
        return op.commutes is not never

    def spare(self, pattern: Pattern, op: Op, arity: int) -> tuple[str, ...]:
        """Variables for the last operands, which the pattern does not describe."""
        return tuple(f"%{self.name}#{i}" for i in range(op.lanes, arity)) if self.lanes else ()

    def __call__(self, *operands: Any, **attrs: Any) -> Pattern:
        return Pattern(self, operands, attrs)

    def __getattr__(self, name: str) -> Any:
        if name not in self._FIELDS:
            raise AttributeError(name)
        return Call(operator.attrgetter(name), (self,), "{}." + name)

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True, eq=False, repr=False)
class Define:
    name: str
    expression: Any

    def __repr__(self) -> str:
        return f"define({self.name}, {self.expression!r})"


def each(pattern: Any, *sequences: Var) -> list[Each]:
    """`op(*each(pattern, xs))`: one operand for each item of the listed variables."""
    if not sequences:
        raise TypeError("each() needs the variables that differ from one operand to the next")
    return [Each(pattern, tuple(var._name for var in sequences))]


def define(variable: Var, expression: Any) -> Define:
    """A guard that binds a variable where a direction leaves it open, and compares it elsewhere."""
    return Define(variable._name, expression)


def computed(function: Callable[..., Any]) -> Callable[..., Any]:
    """Let a rule call `function` on its variables. On known values it runs at once."""

    @functools.wraps(function)
    def or_unfit(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        if result is None:
            raise Unfit(function.__name__)
        return result

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if any(map(is_symbolic, (*args, *kwargs.values()))):
            return Call(or_unfit, args, None, kwargs)
        return function(*args, **kwargs)

    return call


def is_symbolic(item: Any) -> bool:
    if isinstance(item, (tuple, list)):
        return any(map(is_symbolic, item))
    if isinstance(item, Pattern):
        return any(map(is_symbolic, _parts(item)))
    return isinstance(item, (Expr, OpClass, Star, Each))


def _parts(item: Any) -> tuple[Any, ...]:
    if isinstance(item, Pattern):
        return (item.op, *item.operands, *item.attrs.values(), item.annotation)
    if isinstance(item, Call):
        return (*item._args, *item._kwargs.values())
    if isinstance(item, Star):
        return (item.items,)
    if isinstance(item, Each):
        return (item.pattern,)
    if isinstance(item, Define):
        return (Var(item.name), item.expression)
    if isinstance(item, slice):
        return (item.start, item.stop, item.step)
    return tuple(item) if isinstance(item, (tuple, list)) else ()


def pieces(item: Any, into_calls: bool = True) -> list[Any]:
    """`item` and all that it is made of, inner pieces first."""
    found, stack = [], [item]
    while stack:
        found.append(piece := stack.pop())
        kind = type(piece)
        if kind in _COMPOUND and (into_calls or kind is not Call):
            stack += _parts(piece)
    return found[::-1]


_COMPOUND = {Pattern, Call, Star, Each, Define, slice, tuple, list}


def key_of(symbol: Var | OpClass) -> str:
    """The name under which a match keeps a variable or a class's op."""
    return symbol._name if isinstance(symbol, Var) else f"%{symbol.name}"
