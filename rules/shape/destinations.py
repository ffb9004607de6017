"""linalg ops that overwrite their init, and so need only its shape."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.dialects import linalg, tensor
from eqopt.egraph.terms.nodes import make
from eqopt.rules import Law, Node, OpClass, Type, Var, computed, equal, improve, rule

Overwrite = OpClass("overwrite", linalg.fill, linalg.copy, linalg.broadcast, linalg.transpose)


@rule
def overwrite_of_overwrite(x: Var, old: Var, init: Var) -> Law:
    """Nothing of the first write survives the second."""
    return improve(Overwrite(x, Overwrite.other("first")(old, init)), Overwrite(x, init))


@rule
def copy_onto_itself(x: Var) -> Law:
    """Every element is written where it is."""
    return equal(linalg.copy(x, x), x)


@rule
def linalg_broadcast_to_same_shape(x: Var, init: Var) -> Law:
    """No axis is added."""
    return improve(linalg.broadcast(x, init, dimensions=()), x)


@computed
def all_added(first: Sequence[int], second: Sequence[int], rank: int) -> tuple[int, ...]:
    middle = [axis for axis in range(rank) if axis not in second]
    return tuple(sorted([*second, *(middle[axis] for axis in first)]))


@rule
def linalg_broadcast_of_broadcast(x: Var, middle: Var, init: Var, d: Var, e: Var) -> Law:
    """Axes may be added all at once."""
    return improve(
        linalg.broadcast(linalg.broadcast(x, middle, dimensions=d), init, dimensions=e),
        linalg.broadcast(x, init, dimensions=all_added(d, e, init.type.rank)),
    )


@computed
def added_in_place(added: Sequence[int], perm: Sequence[int]) -> tuple[int, ...] | None:
    kept = [axis for axis in perm if axis not in added]
    if kept != sorted(kept):
        return None
    return tuple(at for at, axis in enumerate(perm) if axis in added)


@computed
def destination(given: Sequence[Node], type_: Type) -> Node:
    return given[0] if given else make(tensor.empty, (), type_)


@rule
def linalg_transpose_of_broadcast(x: Var, init: Var, rest: Var, d: Var, p: Var, Root: Var) -> Law:
    """If the source's axes keep their order, the new ones can be added where they end up."""
    return improve(
        linalg.transpose(linalg.broadcast(x, init, dimensions=d), *rest, perm=p)[Root],
        linalg.broadcast(x, destination(rest, Root), dimensions=added_in_place(d, p)),
    )


@computed
def is_identity(perm: Sequence[int]) -> bool:
    return list(perm) == sorted(perm)


@rule
def transpose_into_same_order(x: Var, init: Var, p: Var) -> Law:
    """No axis moves."""
    return improve(linalg.transpose(x, init, perm=p), x, is_identity(p))


@computed
def composed(first: Sequence[int], second: Sequence[int]) -> tuple[int, ...]:
    return tuple(first[axis] for axis in second)


@rule
def transpose_of_transpose_into(x: Var, middle: Var, init: Var, p: Var, q: Var) -> Law:
    """Permutations compose, and the tensor in the middle is not needed."""
    return improve(
        linalg.transpose(linalg.transpose(x, *middle, perm=p), *init, perm=q),
        linalg.transpose(x, *init, perm=composed(p, q)),
        (middle != ()) | (init != ()),
    )
