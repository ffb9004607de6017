"""Constant folding, for every dialect, through the meanings in the records."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from eqopt.egraph.terms.index_width import NARROWEST_INDEX, is_of_any_width
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import RESULT, Op, always, never
from eqopt.egraph.terms.roles import (
    Broadcast,
    Reshape,
    Reverse,
    Slice,
    Transpose,
    may_play,
    role_of,
)
from eqopt.egraph.terms.types import erases, results_of, scalar, vector_of
from eqopt.egraph.terms.values import SMALL, Undefined, Value
from eqopt.rules import (
    Law,
    Literal,
    Node,
    OpClass,
    Program,
    Type,
    Unfit,
    Var,
    computed,
    const,
    each,
    equal,
    improve,
    normal_form,
    rule,
    tensor,
    ub,
)

_MOST_READ = 4096  # elements of a splat that an op other than those below is run on
_MOST_WORK = 2**28  # in the units of `Op.work`, for one op on weights
_REARRANGING = frozenset({"transpose", "reshape", "regroup", "slice", "cast"})


def _is_foldable(op: Op) -> bool:
    return op.compute is not None and "constant" not in op.traits


Foldable = OpClass("foldable", _is_foldable)
Paired = OpClass("paired", lambda op: "paired" in op.traits)
Inexact = OpClass("inexact", lambda op: _is_foldable(op) and op.exact is not always)
Strict = OpClass("strict", lambda op: "strict" in op.traits and op.lanes)
Commuting = OpClass("commuting", lambda op: op.commutes is not never)


def rearranges(op: Op) -> bool:
    """Whether the op's result may be its one operand's elements in another layout."""
    return bool(op.traits & {"reshape", "regroup", "transpose"}) or any(
        may_play(op, kind) for kind in (Reshape, Transpose)
    )


def only_picks(head: Head) -> bool:
    """Whether every element of the result is one of the first operand's."""
    kinds = (Reshape, Transpose, Broadcast, Slice, Reverse)
    return bool(head.op.traits & _REARRANGING) or any(role_of(head, kind) for kind in kinds)


class Poison(Unfit):
    """The result is poison in every lane."""


def fold(head: Head, operands: Sequence[Literal], part: int | None = None) -> Literal:
    """The value of an op on small constants, or of one of its results, as a small constant.

    Its type is static even where the op's is not. `Unfit` if there is no such constant.
    """
    type_ = head.type if part is None else head.type.parts[part]
    if not operands or not all(c.is_small and c.type is t for c, t in zip(operands, head.inputs)):
        raise Unfit("not small constants")
    if is_of_any_width(head.op):
        return _fold_at_both_widths(head, operands)
    lanes = len(operands) if "paired" in head.op.traits else head.op.lanes
    if lanes and type_.is_shaped and all(c.is_splat for c in operands[:lanes]):
        return _fold_one_lane(head, operands, lanes, part)
    if len(operands) == 1 and operands[0].is_splat and only_picks(head):
        if "cast" in head.op.traits or not (type_.is_static and operands[0].type.is_static):
            raise Unfit("its size is checked at run time")
        return Literal.of(type_, operands[0].data)
    bounded = type_.size <= SMALL if type_.is_static else lanes or _only_moves(head.op)
    if not bounded or any(c.type.size > _MOST_READ for c in operands):
        raise Unfit("too large")
    literal = _evaluate(head, operands, part)
    if not literal.is_small:
        raise Unfit("too large")
    return literal


def _fold_at_both_widths(head: Head, operands: Sequence[Literal]) -> Literal:
    """The wide value, if the narrow one is its low bits."""

    def narrow(type_: Type) -> Type:
        return scalar(f"i{NARROWEST_INDEX}") if type_.is_index else type_

    twin = Head.of(head.op, tuple(map(narrow, head.inputs)), head.attrs, narrow(head.type))
    try:
        wide = _evaluate(head, operands)
        low = _evaluate(twin, [Literal.of(narrow(c.type), c.scalar) for c in operands])
    except Poison:
        raise Unfit("it is poison at one width or both") from None
    if low is not Literal.of(twin.type, wide.scalar):
        raise Unfit("the value depends on the width of `index`")
    return wide


def _only_moves(op: Op) -> bool:
    return "concat" in op.traits or bool(op.traits & _REARRANGING - {"cast"})


def _run(head: Head, values: Sequence[Value], part: int | None) -> np.ndarray:
    assert head.op.compute is not None
    try:
        result = head.op.compute(head, *values)
    except Undefined as error:
        raise Unfit(str(error)) from None
    value = result if part is None else result[part]
    if value.poison is not None and value.poison.any():
        raise Poison if value.poison.all() else Unfit("a constant cannot be poison in part")
    return value.data


def _evaluate(head: Head, operands: Sequence[Literal], part: int | None = None) -> Literal:
    type_ = head.type if part is None else head.type.parts[part]
    if type_.scalable or type_.parts or type_.encoding is not None:
        raise Unfit("no plain constant")
    data = _run(head, [Value(c.array if c.type.is_shaped else _data(c)) for c in operands], part)
    return Literal.of(type_ if type_.is_static else type_.with_shape(data.shape), data)


def _data(literal: Literal) -> np.ndarray:
    if literal.data is None:
        raise Unfit("a constant without data")
    return literal.data


def _fold_one_lane(
    head: Head, operands: Sequence[Literal], lanes: int, part: int | None
) -> Literal:
    """An elementwise op on splats gives a splat, however large."""
    type_ = head.type if part is None else head.type.parts[part]
    try:
        shape = np.broadcast_shapes(*(c.type.dims for c in operands[:lanes]))
    except ValueError:
        raise Unfit("the shapes do not fit") from None
    tight = type_ if type_.shape == shape else type_.with_shape(shape)
    if not erases(tight, type_):
        raise Unfit("the shapes do not fit")

    def unit(of: Type) -> Type:
        if of.parts:
            return results_of(map(unit, of.parts))
        if of.is_vector:
            return vector_of((1,) * of.rank, of.element)
        return of.with_shape((1,) * len(of.shape or shape)) if of.shape != () else of

    inputs = (*map(unit, head.inputs[:lanes]), *head.inputs[lanes:])
    values = [Value(_data(c).reshape(t.dims)) for c, t in zip(operands[:lanes], inputs)]
    values += [Value(c.array) for c in operands[lanes:]]
    data = _run(Head.of(head.op, inputs, head.attrs, unit(head.type)), values, part)
    return Literal.of(tight, data.reshape(()))


def _as(literal: Literal, type_: Type) -> Any:
    return const(literal) if literal.type is type_ else tensor.cast(const(literal))[type_]


def _is_exact(head: Head) -> bool:
    """`afn` lets an op be approximated."""
    return head.op.exact(head) or "afn" in head.attrs.get("fastmath", ())


@computed
def _folded(head: Head, operands: Sequence[Literal], part: int | None = None) -> Any:
    literal = fold(head, operands, part)
    # Arithmetic may give any NaN, so it is not equal to one in particular.
    computes = head.op.lanes or "reduce" in head.op.traits
    if computes and literal.type.real.is_float and (_data(literal) != _data(literal)).any():
        return None
    return _as(literal, head.type if part is None else head.type.parts[part])


@computed
def _specified(head: Head) -> bool:
    return head.op.exact(head)


@rule
def fold_constants(cs: Var) -> Law:
    """An op on constants is its value, where every implementation agrees on that."""
    return equal(Foldable(*each(const(cs), cs)), _folded(Foldable, cs), _specified(Foldable))


@rule
def fold_paired_constants(cs: Var, i: Var) -> Law:
    """The same, for each result of an op that has two."""
    return equal(
        Paired(*each(const(cs), cs)).result(i),
        _folded(Paired, cs, i),
        _specified(Paired),
    )


def _is_static(head: Head) -> bool:
    return head.static


def _fold_chains(program: Program, allowed: Callable[[Head], bool]) -> Iterator[tuple[Node, Any]]:
    known: dict[Node, Literal] = {}
    folded: dict[Node, Any] = {}
    for node in program.where(_is_static):
        if node.literal is not None:
            known[node] = node.literal
            continue
        source, part = (node.args[0], node.attrs["index"]) if node.op is RESULT else (node, None)
        if not node.static or source.op not in Foldable or node.type.parts:
            continue
        try:
            if all(arg in known for arg in source.args) and allowed(source.head):
                literal = fold(source.head, [known[arg] for arg in source.args], part)
                folded[node] = literal
                if literal.type is node.type:
                    known[node] = literal
        except Poison:
            if "strict" in source.op.traits:
                folded[node] = None
        except Unfit:
            continue
    for node in _still_used(program, folded):
        yield node, ub.poison() if folded[node] is None else _as(folded[node], node.type)


def _still_used(program: Program, folded: dict[Node, Any]) -> list[Node]:
    if not folded:
        return []
    inner = Counter(arg for node in folded for arg in node.args)
    return [node for node in folded if program.uses[node] > inner[node]]


@normal_form(Foldable)
def fold_constant_chains(program: Program) -> Iterator[tuple[Node, Any]]:
    """Ops on constants are evaluated in one pass, however deep. Poison becomes `ub.poison`."""
    return _fold_chains(program, _is_exact)


@normal_form(Inexact, pack="fast-math")
def fold_inexact_constants(program: Program) -> Iterator[tuple[Node, Any]]:
    """Libraries differ in the last bits of `cos` and its like; ours are as good as any."""
    return _fold_chains(program, lambda head: not _is_exact(head))


def _stored_bits(literal: Literal) -> int:
    return literal.type.width * (1 if literal.is_splat else literal.type.size)


def _fold_weights(program: Program, allowed: Callable[[Head], bool]) -> Iterator[tuple[Node, Any]]:
    nodes = program.where(_is_static)
    if not any(node.args for node in nodes):
        return
    known = {node: node.literal for node in nodes if node.literal is not None}
    holders = Counter[Literal]()
    for node, literal in known.items():
        holders[literal] += program.uses[node]
    folded: dict[Node, Literal] = {}
    for node in nodes:
        head = node.head
        if is_of_any_width(node.op):
            continue
        if not (node.args and node.op in Foldable and all(arg in known for arg in node.args)):
            continue
        operands = [known[arg] for arg in node.args]
        try:
            # Only a constant that nothing else reads goes away. Small ones are not worth counting.
            freed = sum(
                _stored_bits(c)
                for c, count in Counter(operands).items()
                if c.is_small or holders[c] == count
            )
            grows = node.type.size > SMALL and node.type.size * node.type.width > freed
            large = any(
                c.is_splat and c.type.size > max(node.type.size, _MOST_READ) for c in operands
            )
            if grows or large or not allowed(head) or head.op.work(head) > _MOST_WORK:
                continue
            if all(c.type is t for c, t in zip(operands, head.inputs)):
                literal = _evaluate(head, operands)
                # LLVM 22 and 24 print a large i1 constant in ways that the other cannot read.
                if literal.is_small or literal.type.width > 1:
                    known[node] = folded[node] = literal
                    holders[literal] += program.uses[node]
        except Unfit:
            continue
    for node in _still_used(program, folded):
        yield node, const(folded[node])


@normal_form(Foldable, late=True)
def fold_weights(program: Program) -> Iterator[tuple[Node, Any]]:
    """An op on large constants is its value, if that takes no more room than what it frees."""
    return _fold_weights(program, _is_exact)


@normal_form(Inexact, late=True, pack="fast-math")
def fold_inexact_weights(program: Program) -> Iterator[tuple[Node, Any]]:
    """As `fold_weights`, for ops whose last bits differ between libraries."""
    return _fold_weights(program, lambda head: not _is_exact(head))


@rule
def poison_spreads(before: Var, after: Var) -> Law:
    """Arithmetic on poison gives poison, or has undefined behaviour."""
    return improve(Strict(*before, ub.poison(), *after), ub.poison())


@rule
def poison_spreads_to_both(before: Var, after: Var, i: Var) -> Law:
    """Both results of arithmetic on poison are poison."""
    return improve(Paired(*before, ub.poison(), *after).result(i), ub.poison())


@computed
def _commutes(head: Head) -> bool:
    return head.op.commutes(head)


@rule
def commute(x: Var, y: Var, rest: Var) -> Law:
    """Where a function computes both orders of a commutative op, they are one value."""
    return equal(
        Commuting(x, y, *rest), Commuting(y, x, *rest), _commutes(Commuting), creates=False
    )
