"""Vectors that are built from their elements, or taken apart into them."""

from __future__ import annotations

import math

import numpy as np

from eqopt.dialects import vector
from eqopt.egraph.terms.types import vector_of
from eqopt.egraph.terms.values import Value
from eqopt.rules import Law, Literal, Node, Type, Var, computed, const, equal, improve, rule


@computed
def _pick(index: int, *values: Node) -> Node:
    return values[index]


@computed
def _reread(splat: Literal, result: Type) -> Literal | None:
    """Bitcast the shortest run of lanes that can be."""
    if not splat.is_splat:
        return None
    bits = math.lcm(splat.type.width, result.width)
    old, new = (vector_of([bits // t.width], t.element) for t in (splat.type, result))
    run = Value(np.resize(splat.array.flat[:1], old.dims))
    lanes = Literal.of(new, vector.reinterpret(old, new, run).data)
    return Literal.of(result, lanes.data) if lanes.is_splat else None


@rule
def shape_cast_under_to_elements(x: Var, T: Var) -> Law:
    """Elements are listed in row-major order, which a shape cast keeps."""
    return equal(vector.to_elements(vector.shape_cast(x)[T]), vector.to_elements(x))


@rule
def shape_cast_over_from_elements(xs: Var, S: Var, T: Var) -> Law:
    """Elements are placed in row-major order, which a shape cast keeps."""
    return equal(
        vector.shape_cast(vector.from_elements(*xs)[S])[T], vector.from_elements(*xs)[T], S != T
    )


@rule
def interleave_of_halves(x: Var) -> Law:
    """The even and the odd lanes go back to where they came from."""
    halves = vector.deinterleave(x)
    return equal(vector.interleave(halves.result(0), halves.result(1)), x)


@rule
def half_of_interleave(x: Var, y: Var, half: Var) -> Law:
    """The even lanes are the first operand, and the odd lanes the second."""
    return improve(vector.deinterleave(vector.interleave(x, y)).result(half), _pick(half, x, y))


@rule
def vector_bitcast_to_same_type(x: Var) -> Law:
    """The same bits, read the same way."""
    return equal(vector.bitcast(x)[x.type], x)


@rule
def vector_bitcast_of_bitcast(x: Var) -> Law:
    """The bits never change. Wider lanes on the way would only have spread poison."""
    return improve(vector.bitcast(vector.bitcast(x)), vector.bitcast(x))


@rule
def vector_bitcast_of_splat(c: Var, T: Var) -> Law:
    """A repeated pattern of bits that fills every new lane alike does so in either byte order."""
    return equal(vector.bitcast(const(c))[T], const(_reread(c, T)))
