"""Float algebra that changes rounding: under an op's own flags, or in the pack `fast-math`."""

from __future__ import annotations

import functools
import math as real
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from eqopt.dialects.common.kernels import doubles, float_info
from eqopt.egraph.terms.uses import perform, use_of
from eqopt.rules import (
    Law,
    Literal,
    Node,
    Operators,
    Program,
    Type,
    Unfit,
    Var,
    arith,
    computed,
    const,
    improve,
    normal_form,
    role,
    rule,
)
from eqopt.rules.scalar.chains import constant_runs
from eqopt.rules.scalar.flags import flagged
from eqopt.rules.scalar.floats import Divide
from eqopt.rules.scalar.trees import constant_for, inner_nodes, operator_of

_HIGHEST_DEGREE = 16
_MOST_FACTORED_TERMS = 64  # factoring takes quadratic time
_SUMS = ("addf", "subf", "negf")
_POWERS = ("powf", "fpowi")


def _is_ordinary(number: float, type_: Type) -> bool:
    """Whether a constant that we work out keeps its precision in the type."""
    info = float_info(type_)
    return float(info.smallest_normal) <= abs(number) <= float(info.max)


def _harmless(flags: tuple[str, ...]) -> tuple[str, ...]:
    """New intermediate values may overflow where the old ones did not, which must not be poison."""
    return tuple(flag for flag in flags if flag not in ("nnan", "ninf"))


@computed
def reciprocal(c: Literal) -> float | None:
    return 1 / c.scalar if c.scalar and _is_ordinary(1 / c.scalar, c.type) else None


@rule
def divide_by_reciprocal(x: Var, c: Var, f: Var) -> Law:
    """`arcp` allows a division to be a multiplication by the reciprocal."""
    return improve(
        Divide(x, const(c), fastmath=f, rounding=None),
        role.mulf(x, reciprocal(c), fastmath=computed(_harmless)(f)),
        flagged(Divide, "arcp"),
    )


def _reassociates(node: Node) -> bool:
    return operator_of(node.head) in ("addf", "mulf") and flagged(use_of(node.head), "reassoc")


@normal_form(arith.addf, arith.mulf)
def reassociate_constants(program: Program) -> Iterator[tuple[Node, Any]]:
    """Where every op has `reassoc`, `(x * a) * b` may be `x * (a * b)`, and so for sums."""
    for node, x, literal in constant_runs(program, _reassociates):
        numbers = [literal.scalar] if literal.is_splat else doubles(literal.array).ravel().tolist()
        if all(_is_ordinary(n, node.type) or (n == 0 and node.op is arith.addf) for n in numbers):
            yield node, node.op(x, const(literal), fastmath=_harmless(node.attrs["fastmath"]))


class _Term(NamedTuple):
    coefficient: float
    factors: tuple[Node, ...]


def _number(node: Node) -> float | None:
    literal = node.literal
    is_number = literal is not None and literal.is_splat and real.isfinite(literal.scalar)
    return literal.scalar if literal is not None and is_number else None


def _product(node: Node, terms: dict[Node, _Term]) -> _Term | None:
    """The op as a constant times factors, looking through the products below it."""

    def term(x: Node) -> _Term:
        number = _number(x)
        return terms.get(x, _Term(1.0, (x,))) if number is None else _Term(number, ())

    op = operator_of(node.head)
    if op == "mulf":
        (a, xs), (b, ys) = map(term, node.args[:2])
        found = _Term(a * b, xs + ys)
    elif op == "negf" and operator_of(node.args[0].head) not in _SUMS:
        a, xs = term(node.args[0])
        found = _Term(-a, xs)
    elif op == "divf" and (divisor := _number(node.args[1])):
        a, xs = term(node.args[0])
        found = _Term(a / divisor, xs)
    elif op in _POWERS and (power := _number(node.args[1])) in range(2, _HIGHEST_DEGREE + 1):
        a, xs = term(node.args[0])
        found = _Term(real.prod([a] * int(power or 0)), xs * int(power or 0))
    else:
        return None
    keeps_precision = found.coefficient == 0 or _is_ordinary(found.coefficient, node.type)
    return found if len(found.factors) <= _HIGHEST_DEGREE and keeps_precision else None


class _Writer:
    """Writes sums of terms with few operations."""

    def __init__(self, root: Node) -> None:
        self.like, self.flags = root.head, _harmless(root.attrs.get("fastmath", ()))
        self.made: dict[tuple[Any, ...], Node] = {}

    def op(self, op: str, *args: Node) -> Node:
        if (op, *args) not in self.made:
            self.made[op, *args] = perform(op, self.like, args, fastmath=self.flags)
        return self.made[op, *args]

    def constant(self, number: float) -> Node:
        if number and not _is_ordinary(number, self.like.type):
            raise Unfit("the constant would lose its precision")
        if (number,) not in self.made:
            self.made[number,] = constant_for(self.like, number)
        return self.made[number,]

    def product(self, factors: tuple[Node, ...]) -> Node:
        """By repeated squaring. Factors that are known before run time meet first."""
        counts = Counter(sorted(factors, key=lambda factor: not factor.static))
        parts = [factor for factor, count in counts.items() if count % 2]
        if root := tuple(factor for factor, n in counts.items() for _ in range(n // 2)):
            half = self.product(root)
            parts.append(self.op("mulf", half, half))
        return functools.reduce(lambda a, b: self.op("mulf", a, b), parts)

    def total(self, terms: list[_Term]) -> Node:
        """Horner's scheme, for any number of variables: take out the commonest factor."""
        parts: list[tuple[bool, Node]] = []  # whether to subtract it, and what
        # A coefficient is one more factor, so that 2x + 2y is 2(x + y).
        terms = [
            _Term(real.copysign(1, k), (self.constant(abs(k)), *xs)) if xs and abs(k) != 1 else t
            for t in terms
            for k, xs in [t]
        ]
        while 1 < len(terms) <= _MOST_FACTORED_TERMS:
            counts = Counter(x for term in terms for x in dict.fromkeys(term.factors))
            if max(counts.values(), default=0) < 2:
                break
            [(common, _)] = counts.most_common(1)
            quotients = [_Term(k, _without(xs, common)) for k, xs in terms if common in xs]
            terms = [term for term in terms if common not in term.factors]
            negative = all(k < 0 for k, _ in quotients)
            quotients = [_Term(-k if negative else k, xs) for k, xs in quotients]
            parts.append((negative, self.op("mulf", self.total(quotients), common)))
        parts += [(k < 0, self.product(xs)) if xs else (False, self.constant(k)) for k, xs in terms]
        parts.sort(key=lambda part: part[0])
        negative, total = parts[0] if parts else (False, self.constant(0.0))
        for subtract, part in parts[1:]:
            total = self.op("addf" if subtract == negative else "subf", total, part)
        return self.op("negf", total) if negative else total


def _without(factors: tuple[Node, ...], one: Node) -> tuple[Node, ...]:
    place = factors.index(one)
    return factors[:place] + factors[place + 1 :]


def _collect(root: Node, products: dict[Node, _Term], inner: set[Node]) -> list[_Term]:
    """A tree of sums as its terms, with like ones merged."""
    merged: dict[frozenset[tuple[Node, int]], _Term] = {}
    stack = [(root, 1.0)]
    while stack:
        node, sign = stack.pop()
        if node not in products and (node is root or node in inner):
            op = operator_of(node.head)
            signs = (-sign,) if op == "negf" else (sign, sign if op == "addf" else -sign)
            stack += reversed(list(zip(node.args, signs)))
            continue
        number = _number(node)
        k, xs = products.get(node, _Term(1.0, (node,))) if number is None else _Term(number, ())
        key = frozenset(Counter(xs).items())
        merged[key] = _Term(sign * k + merged.get(key, _Term(0.0, xs)).coefficient, xs)
    return [term for term in merged.values() if term.coefficient]


def _work(root: Node, atoms: set[Node], most: float) -> int:
    """The work between the atoms and the root, counted no further than to pass `most`."""
    seen, stack, work = set(atoms), [root], 0
    while stack and work <= most:
        node = stack.pop()
        if node not in seen and node.args:
            seen.add(node)
            work += node.op.work(node.head)
            stack += node.args
    return work


@normal_form(Operators("polynomial", *_SUMS, "mulf", "divf", *_POWERS), pack="fast-math")
def horner_form(program: Program) -> Iterator[tuple[Node, Any]]:
    """Over the reals, powers are products, like terms merge, and common factors come out."""
    products: dict[Node, _Term] = {}
    sums: set[Node] = set()
    for node in program.nodes:
        try:
            if node.args and node.type.is_float and (term := _product(node, products)):
                products[node] = term
            elif operator_of(node.head) in _SUMS:
                sums.add(node)
        except Unfit:  # a format that numpy lacks
            continue
    inner = inner_nodes(program, lambda user, node: user in sums and node in sums)
    factors = inner_nodes(program, lambda user, node: user in products and node in products)
    for root in program.nodes:
        if (
            root.static
            or root in inner
            or root in factors
            or not (root in sums or root in products)
        ):
            continue
        terms = _collect(root, products, inner)
        if not any(term.factors for term in terms):
            yield root, float(sum(term.coefficient for term in terms))
            continue
        try:
            better = _Writer(root).total(terms)
        except Unfit:  # no constant has a dynamic shape
            continue
        atoms = {factor for term in terms for factor in term.factors}
        work = _work(better, atoms, real.inf)
        if work < _work(root, atoms, work):
            yield root, better
