"""Float algebra that changes rounding: under an op's own flags, or in the pack `fast-math`."""

from __future__ import annotations

import functools
import math as real
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from eqopt.dialects.common.kernels import doubles, float_info
from eqopt.egraph.terms.nodes import make
from eqopt.rules import (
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
    math,
    normal_form,
    rule,
)
from eqopt.rules.scalar.chains import constant_runs, inner_nodes
from eqopt.rules.scalar.floats import Divide, Multiply, Power, flagged

_HIGHEST_DEGREE = 16
_MOST_FACTORED_TERMS = 64  # factoring takes quadratic time
_SUMS = (arith.addf, arith.subf, arith.negf)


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
        arith.mulf(x, reciprocal(c), fastmath=computed(_harmless)(f)),
        flagged(Divide, "arcp"),
    )


def _reassociates(node: Node) -> bool:
    is_plain = node.op in (arith.addf, arith.mulf) and node.attrs["rounding"] is None
    return is_plain and flagged(node.head, "reassoc")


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

    if node.attrs.get("rounding") is not None:
        return None
    if node.op is arith.mulf:
        (a, xs), (b, ys) = map(term, node.args)
        found = _Term(a * b, xs + ys)
    elif node.op is arith.negf and node.args[0].op not in _SUMS:
        a, xs = term(node.args[0])
        found = _Term(-a, xs)
    elif node.op is arith.divf and (divisor := _number(node.args[1])):
        a, xs = term(node.args[0])
        found = _Term(a / divisor, xs)
    elif node.op in Power and (power := _number(node.args[1])) in range(2, _HIGHEST_DEGREE + 1):
        a, xs = term(node.args[0])
        found = _Term(real.prod([a] * int(power or 0)), xs * int(power or 0))
    else:
        return None
    keeps_precision = found.coefficient == 0 or _is_ordinary(found.coefficient, node.type)
    return found if len(found.factors) <= _HIGHEST_DEGREE and keeps_precision else None


class _Writer:
    """Writes sums of terms with few operations."""

    def __init__(self, root: Node) -> None:
        self.type, self.flags = root.type, _harmless(root.attrs["fastmath"])
        self.made: dict[tuple[Any, ...], Node] = {}

    def op(self, op: Any, *args: Node) -> Node:
        if (op, *args) not in self.made:
            self.made[op, *args] = make(op, args, fastmath=self.flags)
        return self.made[op, *args]

    def constant(self, number: float) -> Node:
        if number and not _is_ordinary(number, self.type):
            raise Unfit("the constant would lose its precision")
        if (number,) not in self.made:
            self.made[number,] = make(arith.constant, value=Literal.of(self.type, number))
        return self.made[number,]

    def product(self, factors: tuple[Node, ...]) -> Node:
        """By repeated squaring. Factors that are known before run time meet first."""
        counts = Counter(sorted(factors, key=lambda factor: not factor.static))
        parts = [factor for factor, count in counts.items() if count % 2]
        if root := tuple(factor for factor, n in counts.items() for _ in range(n // 2)):
            half = self.product(root)
            parts.append(self.op(arith.mulf, half, half))
        return functools.reduce(lambda a, b: self.op(arith.mulf, a, b), parts)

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
            parts.append((negative, self.op(arith.mulf, self.total(quotients), common)))
        parts += [(k < 0, self.product(xs)) if xs else (False, self.constant(k)) for k, xs in terms]
        parts.sort(key=lambda part: part[0])
        negative, total = parts[0] if parts else (False, self.constant(0.0))
        for subtract, part in parts[1:]:
            total = self.op(arith.addf if subtract == negative else arith.subf, total, part)
        return self.op(arith.negf, total) if negative else total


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
            last = sign if node.op is arith.addf else -sign
            stack += [(node.args[-1], last), *((arg, sign) for arg in node.args[:-1])]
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


@normal_form(*_SUMS, arith.mulf, arith.divf, Power, pack="fast-math")
def horner_form(program: Program) -> Iterator[tuple[Node, Any]]:
    """Over the reals, powers are products, like terms merge, and common factors come out."""
    products: dict[Node, _Term] = {}
    sums: set[Node] = set()
    for node in program.nodes:
        try:
            if node.args and node.type.is_float and (term := _product(node, products)):
                products[node] = term
            elif node.op in _SUMS and node.attrs.get("rounding") is None:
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
        try:
            better = _Writer(root).total(terms)
        except Unfit:  # no constant has a dynamic shape
            continue
        atoms = {factor for term in terms for factor in term.factors}
        work = _work(better, atoms, real.inf)
        if work < _work(root, atoms, work):
            yield root, better


Exp = OpClass("exp", math.exp, math.exp2)
Sqrt = OpClass("sqrt", math.sqrt)


@rule(pack="fast-math")
def power_to_root(x: Var) -> Law:
    """They differ only at -0.0 and minus infinity."""
    return improve(Power(x, 0.5), math.sqrt(x))


@rule(pack="fast-math")
def power_to_inverse_root(x: Var) -> Law:
    """They differ only at -0.0 and minus infinity."""
    return improve(Power(x, -0.5), math.rsqrt(x))


@rule(pack="fast-math")
def power_to_reciprocal(x: Var, c: Var) -> Law:
    """The power -1 is the reciprocal."""
    return improve(Power(x, const(c)), arith.divf(1.0, x), c.scalar == -1)


@rule(pack="fast-math")
def divide_by_root(x: Var, y: Var) -> Law:
    """One inverse root is cheaper than a root and a division."""
    return improve(Divide(x, Sqrt(y), rounding=None), arith.mulf(x, math.rsqrt(y)))


@rule(pack="fast-math")
def square_of_root(x: Var) -> Law:
    """True of every real that has a root."""
    return improve(Multiply(Sqrt(x), Sqrt(x)), x)


@rule(pack="fast-math")
def root_of_square(x: Var) -> Law:
    """True unless the square overflows or underflows."""
    return improve(Sqrt(Multiply(x, x)), math.absf(x))


@rule(pack="fast-math")
def product_of_exponentials(x: Var, y: Var) -> Law:
    """Exponents add."""
    return improve(Multiply(Exp(x), Exp(y)), Exp(arith.addf(x, y)))


@rule(pack="fast-math")
def logarithm_of_exponential(x: Var) -> Law:
    """True unless the exponential overflows or underflows."""
    return improve(OpClass("log", math.log)(OpClass("exp", math.exp)(x)), x)


@rule(pack="fast-math")
def common_denominator(x: Var, y: Var, z: Var) -> Law:
    """Division distributes over sums and differences."""
    op = OpClass("op", arith.addf, arith.subf)
    return improve(op(Divide(x, z), Divide(y, z)), arith.divf(op(x, y, fastmath=()), z))


@rule(pack="fast-math")
def cancel_divisor(x: Var, y: Var) -> Law:
    """True of all reals but a zero divisor."""
    return improve(Divide(Multiply(x, y), y), x)
