"""Layout laws for scalable vectors, whose shape is not plain enough for the general ones."""

from __future__ import annotations

from eqopt.dialects import vector
from eqopt.dialects.vector.types import UNIT, extents
from eqopt.rules import ANY, Law, Type, Var, computed, equal, rule


@computed
def _in_turn(first: tuple[int, ...], second: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(first[axis] for axis in second)


@computed
def _moves_only_units(source: Type, perm: tuple[int, ...]) -> bool:
    others = [axis for axis in perm if extents(source)[axis] != UNIT]
    return others == sorted(others)


@computed
def _added(a: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(i + j for i, j in zip(a, b))


@rule
def scalable_shape_casts(x: Var) -> Law:
    """Neither cast changes the order of the lanes."""
    chain = vector.shape_cast(vector.shape_cast(x))
    return equal(chain, vector.shape_cast(x), x.type.scalable, backwards="reusing")


@rule
def scalable_transposes(x: Var, p: Var, q: Var) -> Law:
    """Permutations compose."""
    chain = vector.transpose(vector.transpose(x, perm=p), perm=q)
    return equal(chain, vector.transpose(x, perm=_in_turn(p, q)), x.type.scalable, backwards=False)


@rule
def scalable_transpose_of_units(x: Var, p: Var) -> Law:
    """Moving only fixed dimensions of size 1 leaves the lanes in their order."""
    guards = x.type.scalable, _moves_only_units(x.type, p)
    return equal(vector.transpose(x, perm=p), vector.shape_cast(x), *guards, backwards=False)


@rule
def scalable_slices(x: Var, a: Var, b: Var) -> Law:
    """The offsets add up."""
    cut = vector.extract_strided_slice
    chain = cut(cut(x, start=a), start=b)
    return equal(chain, cut(x, start=_added(a, b)), x.type.scalable, backwards=False)


@rule
def scalable_slice_of_everything(x: Var) -> Law:
    """A slice as large as its source starts at the origin."""
    return equal(vector.extract_strided_slice(x, start=ANY)[x.type], x, x.type.scalable)
