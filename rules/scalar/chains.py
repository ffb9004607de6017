"""Normal forms for long chains of one kind of integer op, where pairwise rules would explode.

Each takes about linear time. A *tree* is an op with the ops below it that nothing else uses:
only those go away when it is rewritten.
"""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from eqopt.egraph.terms.nodes import Head, make
from eqopt.egraph.terms.ops import Op
from eqopt.rules import (
    ANY,
    Law,
    Literal,
    Node,
    OpClass,
    Program,
    Type,
    Unfit,
    Var,
    arith,
    computed,
    const,
    improve,
    normal_form,
    rule,
)
from eqopt.rules.scalar.folding import fold

Sum = dict[Node | None, int]
"""Each term's coefficient; that of None is the constant."""

_MOST_SHARED_TERMS = 8


def inner_nodes(program: Program, same_tree: Callable[[Node, Node], bool]) -> set[Node]:
    """The nodes of trees other than their roots."""
    uses = program.uses
    return {
        arg
        for node in program.nodes
        for arg in node.args
        if uses[arg] == 1 and same_tree(node, arg)
    }


def _number(node: Node) -> int | None:
    literal = node.head.literal
    return literal.scalar if literal is not None and literal.is_splat else None


def _linear_parts(node: Node) -> Sequence[tuple[Node | None, int]] | None:
    """The op as a combination of its operands, if it is one."""
    op = node.head.op
    if node.head.static:  # folding does better
        return None
    if op is arith.addi or op is arith.subi:
        parts = [(node.args[0], 1), (node.args[1], 1 if op is arith.addi else -1)]
    elif op is arith.muli or op is arith.shli or op is arith.xori:
        x, y = node.args
        if op is not arith.shli and _number(y) is None:
            x, y = y, x
        number = _number(y)
        if op is arith.muli and number is not None:
            parts = [(x, number)]
        elif op is arith.shli and number is not None and 0 <= number < node.type.width:
            parts = [(x, 1 << number)]
        elif op is arith.xori and number == -1 and _number(x) is None and node.type.width > 1:
            return [(x, -1), (None, -1)]
        else:
            return None
    else:
        return None
    return [(x, k) if (n := _number(x)) is None else (None, k * n) for x, k in parts]


def _reduced(terms: Sum, width: int) -> Sum:
    half = 1 << width - 1
    return {term: rest for term, k in terms.items() if (rest := (k + half) % (2 * half) - half)}


def _constant(type_: Type, number: int) -> Node:
    return make(arith.constant, (), type_, value=Literal.of(type_, number))


def _plan(terms: Sum) -> tuple[list[tuple[int, list[tuple[Node, int]]]], int]:
    """Terms grouped by common factor, each group led by one that is added; and the op count."""
    by_size: dict[int, list[tuple[Node, int]]] = {}
    for term, k in terms.items():
        if term is not None:
            by_size.setdefault(abs(k), []).append((term, 1 if k > 0 else -1))
    groups = []
    for size, members in by_size.items():
        members.sort(key=lambda member: -member[1])
        lead = members[0][1]
        groups.append((size * lead, [(term, sign * lead) for term, sign in members]))
    groups.sort(key=lambda group: group[0] == -1)
    products = sum(abs(factor) != 1 for factor, _ in groups)
    negation = len(groups) == 1 and groups[0][0] == -1 and None not in terms
    return groups, max(0, len(terms) - 1) + products + negation


def _build(terms: Sum, type_: Type) -> Node:
    groups, _ = _plan(terms)
    offset, total = terms.get(None, 0), None
    if not groups or groups[0][0] == -1:
        offset, total = 0, _constant(type_, offset)
    for factor, members in groups:
        part = members[0][0]
        for term, sign in members[1:]:
            part = make(arith.addi if sign > 0 else arith.subi, (part, term))
        if abs(factor) != 1:
            part = make(arith.muli, (part, _constant(type_, factor)))
        if total is not None:
            part = make(arith.subi if factor == -1 else arith.addi, (total, part))
        total = part
    assert total is not None
    return make(arith.addi, (total, _constant(type_, offset))) if offset else total


def _tree_sum(root: Node, parts: dict[Node, Any], inner: set[Node]) -> tuple[Sum, int]:
    """A tree as a sum of its leaves, and how many ops it has."""
    terms: Sum = {}
    stack, ops, modulus = list(reversed(parts[root])), 1, 1 << root.type.width
    while stack:
        node, k = stack.pop()
        if node in inner:
            ops += 1
            stack += [(part, k * m % modulus) for part, m in reversed(parts[node])]
        else:
            terms[node] = terms.get(node, 0) + k
    return _reduced(terms, root.type.width), ops


def _shared_sum(node: Node, parts: Sequence[tuple[Any, int]], sums: dict[Node, Sum]) -> Sum:
    """An op as a sum of few terms, looking through shared ops. Too long a sum starts afresh."""
    # An operand that the other one's sum mentions stays whole, so that the two can cancel.
    first, last = parts[0][0], parts[-1][0]
    whole = first if first in sums.get(last, ()) else last if last in sums.get(first, ()) else None
    terms: Sum = {}
    for part, k in parts:
        if part is whole or part not in sums:
            terms[part] = terms.get(part, 0) + k
        else:
            for term, m in sums[part].items():
                terms[term] = terms.get(term, 0) + k * m
    if len(terms) > _MOST_SHARED_TERMS and sum(map(bool, terms.values())) > _MOST_SHARED_TERMS:
        terms = {}
        for part, k in parts:
            terms[part] = terms.get(part, 0) + k
    return _reduced(terms, node.type.width)


@normal_form(arith.addi, arith.subi, arith.muli, arith.shli)
def linear_sums(program: Program) -> Iterator[tuple[Node, Any]]:
    """Integers form a ring, so sums, differences and constant multiples can be collected.

    The result has no overflow flags, and terms that cancel take their poison along.
    """
    parts = {node: found for node in program.nodes if (found := _linear_parts(node))}
    inner = inner_nodes(program, lambda user, node: user in parts and node in parts)
    sums: dict[Node, Sum] = {}
    for node, own in parts.items():
        sums[node] = shared = _shared_sum(node, own, sums)
        candidates = []
        if node not in inner and any(part in inner for part, _ in own):
            terms, ops = _tree_sum(node, parts, inner)
            if _plan(terms)[1] < ops:
                candidates.append(terms)
        # One op for one can still pay, by freeing shared operands. In a tree the root does that.
        if len(shared) <= 2 and shared not in candidates:
            below = [part for part, _ in own if part in parts]
            left_to_root = node in inner and inner.issuperset(below)
            most_ops = 1 if any(part not in shared for part in below) else 0
            if not left_to_root and _plan(shared)[1] <= most_ops:
                candidates.append(shared)
        for terms in candidates:
            try:
                yield node, _build(terms, node.type)
            except Unfit:  # no constant has a dynamic shape
                continue


_IDEMPOTENT = (arith.andi, arith.ori, arith.minsi, arith.maxsi, arith.minui, arith.maxui)
_ASSOCIATIVE = (*_IDEMPOTENT, arith.xori, arith.addi, arith.muli)


def _merged(op: Op, a: Literal, b: Literal) -> Literal:
    return fold(Head.of(op, (a.type, b.type), {}, a.type), (a, b))


def constant_runs(
    program: Program, associates: Callable[[Node], bool]
) -> Iterator[tuple[Node, Node, Literal]]:
    """Each op that ends a run like `(x op a) op b`, with `x` and the constants merged."""
    runs: dict[Node, tuple[Node, Literal]] = {}
    longer = []
    for node in filter(associates, program.nodes):
        x, c = node.args if node.args[1].literal is not None else node.args[::-1]
        if c.literal is None or x.static:
            continue
        runs[node] = x, c.literal
        if x in runs and x.op is node.op:
            try:
                runs[node] = runs[x][0], _merged(node.op, runs[x][1], c.literal)
                longer.append((node, x))
            except Unfit:
                continue
    continued = Counter(x for _, x in longer)
    for node, _ in longer:
        if program.uses[node] > continued[node]:
            yield node, *runs[node]


@normal_form(*_ASSOCIATIVE)
def merge_constant_operands(program: Program) -> Iterator[tuple[Node, Any]]:
    """These ops are associative and commutative once their overflow flags are dropped."""
    for node, x, literal in constant_runs(program, lambda node: node.op in _ASSOCIATIVE):
        yield node, node.op(x, const(literal))


Associative = OpClass("associative", *_ASSOCIATIVE)
Rearrange = OpClass("rearrange", lambda op: op.traits & {"reshape", "regroup", "transpose"})


@computed
def merged_splats(op: Op, first: Literal, second: Literal) -> Literal:
    return _merged(op, Literal.of(second.type, first.scalar), second)


@rule
def merge_constants_across_reshape(x: Var, c: Var, d: Var, T: Var) -> Law:
    """A uniform constant is the same in any layout. Overflow flags are dropped."""
    inner = Associative(x, const(c), overflow=ANY)
    return improve(
        Associative(Rearrange(inner)[T], const(d), overflow=ANY),
        Associative.op(Rearrange(x)[T], const(merged_splats(Associative.op, c, d))),
    )


def leaves(root: Node, inner: set[Node]) -> list[Node]:
    found, stack = [], list(reversed(root.args))
    while stack:
        node = stack.pop()
        if node in inner:
            stack += reversed(node.args)
        else:
            found.append(node)
    return found


_GATHERED = (*_IDEMPOTENT, arith.xori, arith.muli)


@normal_form(*_GATHERED)
def gather_operands(program: Program) -> Iterator[tuple[Node, Any]]:
    """In a tree of one associative, commutative op, constants merge and repeats go."""
    inner = inner_nodes(
        program, lambda user, node: user.head.op is node.head.op and user.op in _GATHERED
    )
    for root in program.nodes:
        if root in inner or root.static or inner.isdisjoint(root.args):
            continue
        op, operands = root.op, leaves(root, inner)
        kept = [node for node in operands if node.literal is None or not node.literal.is_small]
        constants = [node.literal for node in operands if node.literal and node.literal.is_small]
        if op is not arith.muli:
            kept = [node for node, n in Counter(kept).items() if n % 2 or op is not arith.xori]
        if len(kept) + bool(constants) == len(operands):
            continue
        try:
            if constants:
                merged = functools.reduce(functools.partial(_merged, op), constants)
                kept.append(make(arith.constant, (), root.type, value=merged))
            yield root, functools.reduce(lambda a, b: make(op, (a, b)), kept) if kept else 0
        except Unfit:
            continue
