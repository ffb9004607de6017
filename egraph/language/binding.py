"""Reading a match's types and attributes into a rule's variables, and building the other side."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from eqopt.egraph.language.patterns import (
    ANY,
    CONSTANT,
    Call,
    Each,
    Expr,
    OpClass,
    Pattern,
    Star,
    Var,
    key_of,
)
from eqopt.egraph.language.role_patterns import OneOperator, Operators, idiom
from eqopt.egraph.terms.builder import NUMBER, Spell, TermBuilder
from eqopt.egraph.terms.elementwise import CONVERTING
from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.ops import Attrs, Op
from eqopt.egraph.terms.own_ops import OwnOp
from eqopt.egraph.terms.types import Type, Unfit
from eqopt.egraph.terms.uses import FLAGS, Use, is_faithful, perform, stretches, use_of
from eqopt.egraph.terms.values import Literal

Env = dict[str, Any]
CHECKS = "%%checks"
"""Where an `Env` keeps (expression, found) pairs, which wait until all variables are bound."""
MATCHED = "%%matched"
"""Where it keeps the nodes that patterns over roles have matched."""


class Chosen(NamedTuple):
    """The op that a class stands for in a match, and what is carried along with it."""

    head: Any  # a `Head`, or for an operator its `Use`
    attrs: Attrs
    operands: tuple[Node, ...]


def is_number(literal: Literal | None, number: Any) -> bool:
    if literal is None or not literal.is_splat:
        return False
    if isinstance(number, float):
        return literal.type.is_float and repr(literal.scalar) == repr(number)
    return literal.type.is_int and (literal.scalar - number) % (1 << literal.type.width) == 0


def bind(pattern: Any, node: Node, env: Env) -> Iterator[Env]:
    """Every way to extend `env` so that `pattern` describes `node`."""
    head = node.head
    if isinstance(pattern, Var):
        known = env.get(pattern._name)
        if known is None:
            yield {**env, pattern._name: node}
        elif known is node:
            yield env
        return
    if not isinstance(pattern, Pattern):
        if is_number(head.literal, pattern):
            yield env
        return

    op, operands = pattern.op, node.args
    seen: Any = head
    if isinstance(op, OpClass):
        if (seen := op.view(node)) is None:
            return
        if len(operands) > len(pattern.operands) or op.lanes:
            operands = operands[: len(operands) - len(op.spare(pattern, head.op, len(operands)))]
    elif op is not head.op and (op is not CONSTANT or head.literal is None):
        return
    env = dict(env)
    if not _bind_head(pattern, node, seen, len(operands), env):
        return
    yield from _bind_operands(pattern.operands, operands, env)
    if may_swap(pattern) and operands[1:] and operands[0] is not operands[1] and commutes(seen):
        yield from _bind_operands(pattern.operands, (operands[1], operands[0], *operands[2:]), env)


def may_swap(pattern: Pattern) -> bool:
    """A run of operands covers every order by itself."""
    first_two = pattern.operands[:2]
    return len(first_two) == 2 and not any(isinstance(item, (Star, Each)) for item in first_two)


def commutes(head: Head | Use) -> bool:
    if isinstance(head, Use):
        return head.algebra.commutes or commutes(head.head)
    try:
        return bool(head.op.commutes(head))
    except Unfit:
        return False


def _bind_head(pattern: Pattern, node: Node, head: Any, arity: int, env: Env) -> bool:
    op = pattern.op
    if pattern.alias is not None:
        env[pattern.alias._name] = node
    if pattern.annotation is not None and not _bind_data(pattern.annotation, head.type, env):
        return False
    if op is CONSTANT and isinstance(pattern.attrs["value"], NUMBER):
        return is_number(head.literal, pattern.attrs["value"])
    for name, wanted in pattern.attrs.items():
        if wanted is not ANY and not (
            name in head.attrs and _bind_data(wanted, head.attrs[name], env)
        ):
            return False
    if isinstance(op, OwnOp) and not op.is_described_by(pattern.attrs, head):
        return False
    if not isinstance(op, OpClass):
        return _has_defaults(pattern, head.attrs, op.all_defaults)
    is_role = isinstance(op, Operators)
    if is_role:
        if arity != head.lanes:
            return False
        env[MATCHED] = (*env.get(MATCHED, ()), node)
    if isinstance(op, OneOperator):
        env.setdefault(key_of(op), Chosen(head, {}, ()))
        return _has_defaults(pattern, head.attrs, FLAGS)
    carried = {name: value for name, value in head.attrs.items() if name not in pattern.attrs}
    chosen = Chosen(head, carried, () if is_role else node.args[arity:])
    if earlier := env.get(key_of(op)):
        if earlier.head.op is not head.op or earlier.operands != chosen.operands:
            return False
        if is_role and earlier.head.operator != head.operator:
            return False
        if any(earlier.attrs.get(name, value) != value for name, value in carried.items()):
            return False
        chosen = earlier._replace(attrs={**carried, **earlier.attrs})
    env[key_of(op)] = chosen
    return True


def _has_defaults(pattern: Pattern, attrs: Attrs, defaults: Attrs) -> bool:
    return all(name in pattern.attrs or attrs[name] == value for name, value in defaults.items())


def _bind_data(wanted: Any, found: Any, env: Env) -> bool:
    if isinstance(wanted, Var):
        return same(env.setdefault(wanted._name, found), found)
    if isinstance(wanted, (Expr, tuple, list)):
        env[CHECKS] = (*env.get(CHECKS, ()), (wanted, found))
        return True
    return wanted is ANY or same(wanted, found)


def same(expected: Any, found: Any) -> bool:
    if isinstance(found, Literal) and isinstance(expected, NUMBER):
        return is_number(found, expected)
    if isinstance(found, Node) and isinstance(expected, Node):
        return found is expected or (
            (found.literal is not None and found.literal is expected.literal)
            or (bool(found.args) and found.head is expected.head and found.args == expected.args)
        )
    if isinstance(found, tuple) and isinstance(expected, (tuple, list)):
        return len(found) == len(expected) and all(map(same, expected, found))
    return bool(expected == found)


def _bind_operands(patterns: Sequence[Any], nodes: tuple[Node, ...], env: Env) -> Iterator[Env]:
    if not patterns:
        if not nodes:
            yield env
        return
    first, rest = patterns[0], patterns[1:]
    if isinstance(first, (Star, Each)):
        for length in run_lengths(rest, len(nodes)):
            for extended in _bind_run(first, nodes[:length], env):
                yield from _bind_operands(rest, nodes[length:], extended)
    elif nodes:
        for extended in bind(first, nodes[0], env):
            yield from _bind_operands(rest, nodes[1:], extended)


def run_lengths(rest: Sequence[Any], available: int) -> range:
    """How long a run of operands can be, given the patterns that follow it."""
    singles = sum(not isinstance(item, (Star, Each)) for item in rest)
    longest = available - singles
    return range(0 if singles < len(rest) else max(longest, 0), longest + 1)


def _bind_run(run: Star | Each, nodes: tuple[Node, ...], env: Env) -> Iterator[Env]:
    if isinstance(run, Star):
        if env.get(run.items._name, nodes) == nodes:
            yield {**env, run.items._name: nodes}
        return
    rows = []
    shared = {name: value for name, value in env.items() if name not in (*run.names, CHECKS)}
    checks = list(env.get(CHECKS, ()))
    for node in nodes:
        found = next(bind(run.pattern, node, shared), None)
        if found is None:
            return
        rows.append({name: found[name] for name in run.names if name in found})
        checks += [(_Within(rows[-1], wanted), got) for wanted, got in found.get(CHECKS, ())]
        shared = {name: value for name, value in found.items() if name not in (*run.names, CHECKS)}
    for name in run.names:
        column = tuple(row[name] for row in rows if name in row)
        if not same(env.get(name, column), column):
            return
        shared[name] = column
    yield {**shared, CHECKS: tuple(checks)}


class _Within(NamedTuple):
    """An expression inside `each`, with that operand's own variables."""

    row: Env
    expression: Any


class Builder(TermBuilder):
    """Evaluates a rule's expressions for one match. Raises `Unfit` where it must not fire."""

    def __init__(self, env: Env, spell: Spell, like: Head | None = None) -> None:
        """Operators are spelled in the dialect of `like`."""
        super().__init__(spell)
        self.env, self.like = env, like

    def term(self, item: Any, type_: Type | None = None, *, is_root: bool = False) -> Node:
        item = self._shallow(item)
        if not isinstance(item, Pattern) or not isinstance(item.op, Operators):
            return super().term(item, type_, is_root=is_root)
        if item.annotation is not None:
            type_ = self.value(item.annotation)
        elif not is_root:
            type_ = None
        attrs = {name: self.value(value) for name, value in item.attrs.items()}
        operands = self._lanes([self._shallow(part) for part in self._spliced(item.operands)])
        try:
            return self._performed(item.op, attrs, operands, type_)
        except Unfit:
            if spelled := idiom(Pattern(item.op, tuple(operands), attrs)):
                return self.term(spelled, type_, is_root=True)
            raise

    def _performed(
        self, ops: Operators, attrs: Attrs, operands: list[Node], type_: Type | None
    ) -> Node:
        if isinstance(ops, OneOperator):
            operator, element = ops.performed, None
        else:
            chosen = self._lookup(key_of(ops))
            operator, element = chosen.head.operator, chosen.head.role.element
            attrs = {**chosen.attrs, **attrs}
        if operator in CONVERTING:
            element = type_ and type_.element
        if self.like is None:
            raise Unfit("there is no dialect to spell it in")
        node = perform(operator, self.like, operands, type_, element, **attrs)
        use = use_of(node.head)
        if use and not ops.total and not is_faithful(use, node.args):
            raise Unfit("the op has a result where the law has none")
        return node

    def _lanes(self, operands: list[Any]) -> list[Node]:
        """A number stands for all lanes. Where operands stretch, one element is enough."""
        operands = [self._as_number(item) for item in operands]
        built = [None if self._needs_type(item) else self.term(item) for item in operands]
        type_ = next((node.type for node in reversed(built) if node is not None), None)
        if type_ and None in built and any(stretches(n.op) for n in self._matched):
            type_ = type_.with_shape([1] * type_.rank)
        return [node or self.term(item, type_) for node, item in zip(built, operands)]

    def _as_number(self, item: Any) -> Any:
        if isinstance(item, Pattern) and item.op is CONSTANT and item.annotation is None:
            value = self.value(item.attrs["value"])
            if isinstance(value, Literal) and not value.type.is_shaped:
                return value.scalar if self.like and self.like.type.is_shaped else item
        return item

    @property
    def _matched(self) -> tuple[Node, ...]:
        return self.env.get(MATCHED, ())

    def value(self, item: Any) -> Any:
        item = self._lookup(item._name) if type(item) is Var else self._shallow(item)
        return self.term(item) if isinstance(item, Pattern) else item

    def _shallow(self, item: Any) -> Any:
        """Evaluate, but leave a pattern unbuilt: its place may yet tell its type."""
        if isinstance(item, Var):
            return self._lookup(item._name)
        if isinstance(item, Call):
            if item._function is operator.getitem:
                return self._shallow(item._args[0])[self.value(item._args[1])]
            args = [self.value(arg) for arg in self._spliced(item._args)]
            if not item._kwargs:
                return item._function(*args)
            return item._function(*args, **{k: self.value(v) for k, v in item._kwargs.items()})
        if isinstance(item, OpClass):
            return self._lookup(key_of(item)).head
        if isinstance(item, _Within):
            return Builder({**self.env, **item.row}, self.spell, self.like).value(item.expression)
        if type(item) in (tuple, list):
            return tuple([self.value(part) for part in self._spliced(item)])
        if isinstance(item, slice):
            return slice(self.value(item.start), self.value(item.stop), self.value(item.step))
        return item

    def _lookup(self, name: str) -> Any:
        if name not in self.env:  # it stands in an `each` that matched no operand
            raise Unfit(name)
        return self.env[name]

    def _spliced(self, items: Sequence[Any]) -> Iterator[Any]:
        for item in items:
            if isinstance(item, Star):
                yield from self._shallow(item.items)
            elif isinstance(item, Each):
                columns = [self._lookup(name) for name in item.names]
                if len({len(column) for column in columns}) > 1:
                    raise Unfit("runs of different lengths")
                for row in zip(*columns):
                    env = {**self.env, **dict(zip(item.names, row))}
                    yield Builder(env, self.spell, self.like).term(item.pattern)
            else:
                yield item

    def _resolved(self, op: Any, attrs: Attrs, operands: list[Any]) -> tuple[Op, Attrs, list[Any]]:
        if not isinstance(op, OpClass):
            return op, attrs, operands
        chosen = self._lookup(key_of(op))
        attrs = {**chosen.attrs, **{k: v for k, v in attrs.items() if k in chosen.head.attrs}}
        return chosen.head.op, attrs, [*operands, *chosen.operands]
