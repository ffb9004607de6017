"""Normal forms for long chains of one kind of integer op, where pairwise rules would explode.

Each takes about linear time.
"""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.operators import OPERATORS, algebra_of
from eqopt.egraph.terms.uses import Use, perform, stretches
from eqopt.rules import (
    ANY,
    Law,
    Literal,
    Node,
    OpClass,
    Operators,
    Program,
    Unfit,
    Var,
    computed,
    const,
    improve,
    normal_form,
    role,
    rule,
)
from eqopt.rules.scalar.folding import fold, only_picks, rearranges
from eqopt.rules.scalar.trees import constant_for, inner_nodes, leaves, operator_of

Sum = dict[Node | None, int]
"""Each term's coefficient; that of None is the constant."""

_MOST_SHARED_TERMS = 8
_OF_FLOATS = frozenset(name for name in OPERATORS if name.endswith("f"))
_LINEAR = frozenset({"addi", "subi", "negi", "muli", "shli", "xori", "noti"})


def _number(node: Node) -> int | None:
    literal = node.head.literal
    return literal.scalar if literal is not None and literal.is_splat else None


def _may_be_linear(head: Head) -> bool:
    """Folding does better on constants alone."""
    op = operator_of(head)
    has_factor = op in ("addi", "subi", "negi", "noti") or any(head.statics)
    return op in _LINEAR and has_factor and not head.static


def _linear_parts(node: Node) -> Sequence[tuple[Node | None, int]] | None:
    """The op as a combination of its operands, if it is one."""
    op, x = operator_of(node.head), node.args[0]
    if op == "addi" or op == "subi":
        parts = [(x, 1), (node.args[1], 1 if op == "addi" else -1)]
        if not any(node.head.statics):
            return parts
    elif op == "negi":
        parts = [(x, -1)]
    elif op == "noti":
        return [(x, -1), (None, -1)] if node.type.width > 1 else None
    else:
        y = node.args[1]
        if op != "shli" and _number(y) is None:
            x, y = y, x
        number = _number(y)
        if op == "muli" and number is not None:
            parts = [(x, number)]
        elif op == "shli" and number is not None and 0 <= number < node.type.width:
            parts = [(x, 1 << number)]
        elif op == "xori" and number == -1 and _number(x) is None and node.type.width > 1:
            return [(x, -1), (None, -1)]
        else:
            return None
    return [(x, k) if (n := _number(x)) is None else (None, k * n) for x, k in parts]


def _reduced(terms: Sum, width: int) -> Sum:
    half = 1 << width - 1
    return {term: rest for term, k in terms.items() if (rest := (k + half) % (2 * half) - half)}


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


def _build(terms: Sum, like: Head) -> Any:
    groups, _ = _plan(terms)
    offset, total = terms.get(None, 0), None
    if not groups:
        return offset
    if groups[0][0] == -1:
        offset, total = 0, constant_for(like, offset)
    for factor, members in groups:
        part = members[0][0]
        for term, sign in members[1:]:
            part = perform("addi" if sign > 0 else "subi", like, (part, term))
        if abs(factor) != 1:
            part = perform("muli", like, (part, constant_for(like, factor)))
        if total is not None:
            part = perform("subi" if factor == -1 else "addi", like, (total, part))
        total = part
    assert total is not None
    return perform("addi", like, (total, constant_for(like, offset))) if offset else total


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


@normal_form(Operators("linear", "addi", "subi", "negi", "muli", "shli"))
def linear_sums(program: Program) -> Iterator[tuple[Node, Any]]:
    """Integers form a ring, so sums, differences and constant multiples can be collected.

    The result has no overflow flags, and terms that cancel take their poison along.
    """
    linear = program.where(_may_be_linear)
    parts = {node: found for node in linear if (found := _linear_parts(node))}
    inner = inner_nodes(program, lambda _, node: node in parts, parts)
    sums: dict[Node, Sum] = {}
    for node, own in parts.items():
        (first, _), (last, _) = own[0], own[-1]
        if first is not last and first not in parts and last not in parts:
            sums[node] = _reduced(dict(own), node.head.type.width)
            if len(sums[node]) == 2:  # a lone op, with nothing to cancel
                continue
        sums[node] = shared = _shared_sum(node, own, sums)
        candidates = []
        if node not in inner and not inner.isdisjoint(node.args):
            terms, ops = _tree_sum(node, parts, inner)
            if len(terms) <= ops and _plan(terms)[1] < ops:
                candidates.append(terms)
        # One op for one can still pay, by freeing shared operands. In a tree the root does that.
        if len(shared) <= 2 and shared not in candidates:
            below = [part for part, _ in own if part in parts]
            left_to_root = node in inner and inner.issuperset(below)
            most_ops = 1 if any(part not in shared for part in below) else 0
            if not left_to_root and len(shared) <= most_ops + 1 and _plan(shared)[1] <= most_ops:
                candidates.append(shared)
        for terms in candidates:
            try:
                yield node, _build(terms, node.head)
            except Unfit:  # no constant has a dynamic shape
                continue


Associative = Operators("associative", lambda algebra: algebra.associates)


def _merged(operator: str, like: Head, a: Literal, b: Literal) -> Literal:
    both = perform(operator, like, (constant_for(like, a), constant_for(like, b)))
    if both.type.nominal_size > max(a.type.nominal_size, b.type.nominal_size):
        raise Unfit("the constants stretch each other")
    return fold(both.head, (a, b))


def constant_runs(
    program: Program, associates: Callable[[Node], bool]
) -> Iterator[tuple[Node, Node, Literal]]:
    """Each op that ends a run like `(x op a) op b`, with `x` and the constants merged."""
    runs: dict[Node, tuple[Node, Literal]] = {}
    longer = []
    for node in filter(associates, program.where(lambda head: any(head.statics))):
        x, c = node.args[:2] if node.args[1].literal is not None else node.args[1::-1]
        if c.literal is None or x.static:
            continue
        runs[node] = x, c.literal
        operator = operator_of(node.head)
        if operator and x in runs and x.op is node.op and operator_of(x.head) == operator:
            try:
                runs[node] = runs[x][0], _merged(operator, node.head, runs[x][1], c.literal)
                longer.append((node, x))
            except Unfit:
                continue
    continued = Counter(x for _, x in longer)
    for node, _ in longer:
        if program.uses[node] > continued[node]:
            yield node, *runs[node]


def _associates(operator: str | None) -> bool:
    """A float op stays out: its flags could make the merged constant poison."""
    algebra = OPERATORS.get(operator or "")
    return bool(algebra and algebra.associates and algebra.commutes and operator not in _OF_FLOATS)


@normal_form(Associative)
def merge_constant_operands(program: Program) -> Iterator[tuple[Node, Any]]:
    """These ops are associative and commutative once their overflow flags are dropped."""
    for node, x, literal in constant_runs(program, lambda n: _associates(operator_of(n.head))):
        yield node, role(operator_of(node.head))(x, const(literal))


Rearrange = OpClass("rearrange", rearranges)


@computed
def merged_splats(op: Use, x: Node, first: Literal, second: Literal) -> Literal | None:
    """The first constant must not be what gives `x` its shape."""
    stretched = stretches(op.op) and first.type is not x.type and first.type.size > 1
    if stretched or not op.type.is_int:
        return None
    return _merged(op.operator, op.head, Literal.of(second.type, first.scalar), second)


@rule
def merge_constants_across_reshape(x: Var, c: Var, d: Var, T: Var) -> Law:
    """A uniform constant is the same in any layout. Overflow flags are dropped."""
    inner = Associative(x, const(c), overflow=ANY)[x.type]
    merged = const(merged_splats(Associative, x, c, d))
    return improve(
        Associative(Rearrange(inner)[T], const(d), overflow=ANY),
        Associative(Rearrange(x)[T], merged, overflow=()),
        T.is_static,
        computed(only_picks)(Rearrange),
    )


def _is_gathered(operator: str | None) -> bool:
    """Sums are for `linear_sums`."""
    return _associates(operator) and operator != "addi"


@normal_form(Operators("gathered", lambda algebra: _is_gathered(algebra.name)))
def gather_operands(program: Program) -> Iterator[tuple[Node, Any]]:
    """In a tree of one associative, commutative op, constants merge and repeats go."""

    def same_tree(user: Node, node: Node) -> bool:
        if user.head.op is not node.head.op or node not in user.args[:2]:
            return False
        return operator_of(user.head) == operator_of(node.head)

    gathered = program.where(lambda head: _is_gathered(operator_of(head)))
    inner = inner_nodes(program, same_tree, gathered)
    for root in gathered:
        if root in inner or inner.isdisjoint(root.args) or root.static:
            continue
        algebra, operands = algebra_of(operator_of(root.head) or ""), leaves(root, inner)
        if len(set(operands)) == len(operands) and sum([n.head.static for n in operands]) < 2:
            continue
        op, like = algebra.name, root.head
        kept = [node for node in operands if node.literal is None or not node.literal.is_small]
        constants = [node.literal for node in operands if node.literal and node.literal.is_small]
        if algebra.idempotent or algebra.inverse == op:
            kept = [node for node, n in Counter(kept).items() if n % 2 or algebra.idempotent]
        if len(kept) + bool(constants) == len(operands):
            continue
        try:
            if constants:
                merged = functools.reduce(functools.partial(_merged, op, like), constants)
                kept.append(constant_for(like, merged))
            if not kept:
                yield root, algebra.element("unit", root.type)
            else:
                yield root, functools.reduce(lambda a, b: perform(op, like, (a, b)), kept)
        except Unfit:
            continue
