"""Matrix products are associative, and the order decides the work."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from eqopt.dialects import arith, linalg, tensor, tosa
from eqopt.egraph.terms.nodes import make
from eqopt.egraph.terms.types import nominal
from eqopt.rules import DYNAMIC, Literal, Node, Program, Type, Unfit, normal_form

PRODUCTS = (linalg.matmul, linalg.batch_matmul, tosa.matmul)

_LONGEST = 256
"""The search is cubic, so a chain of more factors is ordered in pieces of this many."""

_LONGEST_SHARED = 16
"""How many factors a chain may have once products that others use too are taken apart."""


@dataclass(frozen=True)
class _Chain:
    root: Node
    factors: list[Node]
    inner: list[Node]  # the products below the root


def _is_zero(node: Node) -> bool:
    while node.op is tensor.cast or "splat" in node.op.traits:
        node = node.args[0]
    return node.literal is not None and node.literal.is_splat and node.literal.scalar == 0


def _is_empty(node: Node) -> bool:
    return (node.args[0] if node.op is tensor.cast else node).op is tensor.empty


def _is_product(node: Node) -> bool:
    """Whether it multiplies its two operands as they are, with no zero point."""
    if node.op is not tosa.matmul:
        return node.op in PRODUCTS
    same = all(arg.type.element is node.type.element for arg in node.args)
    return same and len(node.args) == 2 and not node.attrs["a_zp"] and not node.attrs["b_zp"]


def _continues(outer: Node, inner: Node) -> bool:
    """Whether `inner` is a bare product in the same arithmetic, which `outer` may take apart.

    A product over no elements hides the poison in its factors, so its extent must be known.
    """
    return (
        inner.op is outer.op
        and _is_product(inner)
        and inner.type.element is outer.type.element
        and all(_is_zero(init) or _is_empty(init) for init in inner.args[2:])
        and max(outer.args[0].type.dims[-1], outer.args[1].type.dims[-2]) > 0
    )


def _chain(root: Node, may_open: Callable[[Node], bool], longest: int) -> _Chain:
    factors: list[Node] = []
    inner: list[Node] = []
    stack = [(root, root.args[1]), (root, root.args[0])]
    while stack:
        user, node = stack.pop()
        if len(inner) + 2 < longest and _continues(user, node) and may_open(node):
            inner.append(node)
            stack += [(node, node.args[1]), (node, node.args[0])]
        else:
            factors.append(node)
    return _Chain(root, factors, inner)


def _extents(factors: Sequence[Node]) -> list[int]:
    """The rows of each factor, and the columns of the last."""
    between = [max(a.type.dims[-1], b.type.dims[-2]) for a, b in itertools.pairwise(factors)]
    return [factors[0].type.dims[-2], *between, factors[-1].type.dims[-1]]


def _best_splits(factors: Sequence[Node]) -> np.ndarray:
    """`[length, first]` holds how many of those factors go left, for the fewest multiplications."""
    count, sizes = len(factors), [nominal(extent) for extent in _extents(factors)]
    fits = count * max(sizes) ** 3 < 2**63
    extents = np.array(sizes, np.int64 if fits else object)
    variables = np.cumsum([0, *(not factor.static for factor in factors)])
    cost = np.zeros((count + 1, count), extents.dtype)
    splits = np.zeros((count + 1, count), int)
    for length in range(2, count + 1):
        first, left = np.arange(count - length + 1), np.arange(1, length)[:, None]
        options = extents[first] * extents[first + left] * extents[first + length]
        at_run_time = variables[first + length] > variables[first]  # weights multiply for free
        if not at_run_time.all():
            options = options * at_run_time
        options = options + cost[left, first] + cost[length - left, first + left]
        splits[length, first] = options.argmin(axis=0) + 1
        cost[length, first] = options.min(axis=0)
    return splits


def _accumulator(chain: _Chain, left: Node, right: Node) -> Node:
    """For the product of the factors from `left` to `right`, of the kind that the chain has."""
    type_ = chain.root.type.with_shape((*left.type.dims[:-1], right.type.dims[-1]))
    origins = [(left, axis) for axis in range(type_.rank - 1)] + [(right, type_.rank - 1)]
    sizes = [linalg.extent_of(*origin) for origin, n in zip(origins, type_.dims) if n == DYNAMIC]
    blank = make(tensor.empty, sizes, type_)
    inits = [product.args[2] for product in chain.inner]
    if all(map(_is_empty, inits)):
        return blank
    if type_.is_static and all(init.literal for init in inits):
        return make(arith.constant, (), type_, value=Literal.of(type_, 0))
    zero = make(arith.constant, (), type_.element, value=Literal.of(type_.element, 0))
    return make(linalg.fill, (zero, blank))


def _reordered(chain: _Chain) -> Node:
    root, factors, splits = chain.root, chain.factors, _best_splits(chain.factors)
    known = {product.args[:2]: product for product in chain.inner}

    def halves(first: int, length: int) -> tuple[Node, Node]:
        left = int(splits[length, first])
        return product(first, left), product(first + left, length - left)

    def product(first: int, length: int) -> Node:
        if length == 1:
            return factors[first]
        pair = halves(first, length)
        if pair not in known:
            if root.op is tosa.matmul:
                known[pair] = make(root.op, pair, **root.attrs)
            else:
                init = _accumulator(chain, factors[first], factors[first + length - 1])
                known[pair] = make(root.op, (*pair, init))
        return known[pair]

    pair = halves(0, len(factors))
    if pair == root.args[:2]:
        return root
    return make(root.op, (*pair, *root.args[2:]), root.type, **root.attrs)


def _reassociate(program: Program, applies: Callable[[Type], bool]) -> Iterator[tuple[Node, Any]]:
    taken: set[Node] = set()
    for root in reversed(program.nodes):
        if root in taken or not _is_product(root) or not applies(root.type):
            continue
        own = _chain(root, lambda node: program.uses[node] == 1, _LONGEST)
        taken.update(own.inner)
        # A shared product goes only if all its users do without it, which extraction decides.
        whole = _chain(root, lambda node: True, _LONGEST_SHARED)
        for chain in (own, whole) if len(whole.inner) > len(own.inner) else (own,):
            if chain.inner:
                with suppress(Unfit):
                    yield root, _reordered(chain)


@normal_form(*PRODUCTS)
def integer_matmul_chains(program: Program) -> Iterator[tuple[Node, Any]]:
    """Integers of one width form a ring, so products may be taken in the cheapest order."""
    return _reassociate(program, lambda type_: type_.is_int)


@normal_form(*PRODUCTS, pack="fast-math")
def float_matmul_chains(program: Program) -> Iterator[tuple[Node, Any]]:
    """Products of real matrices may be taken in the cheapest order. Floats round differently."""
    return _reassociate(program, lambda type_: type_.is_float)
