"""TOSA's arithmetic on `!tosa.shape` values.

A record describes an op on constant shapes, which it holds in the attribute `given`. On the
shape of a dynamic tensor the op stays opaque.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from random import Random

import numpy as np

from eqopt.dialects.tosa.common import (
    AXIS,
    conforms,
    const,
    require,
    shape_in,
    shape_operand,
    shape_type,
)
from eqopt.dialects.tosa.layout import sample_axis
from eqopt.egraph.terms.nodes import Head, make
from eqopt.egraph.terms.ops import Op, OpState, Signature
from eqopt.egraph.terms.types import I32, Type, tensor_of
from eqopt.egraph.terms.values import Literal, Value

Shape = tuple[int, ...]


def _on_constants(
    name: str,
    evaluate: Callable[..., Shape],
    draw: Callable[[Random], list[Shape]],
    shapes: int = 99,
) -> Op:
    """`evaluate` refuses what TOSA does not define. After `shapes` operands come i32 tensors."""

    def write(state: OpState) -> OpState:
        operands = [
            shape_operand(numbers)
            if position < shapes
            else make(const, value=Literal.of(tensor_of([1], I32), numbers))
            for position, numbers in enumerate(state.attrs["given"])
        ]
        return OpState(tuple(operands), {}, state.type)

    def sample(rng: Random, _: Type) -> Signature:
        given = tuple(draw(rng))
        return (), {"given": given}, shape_type(len(evaluate(*given)))

    return Op(
        f"tosa.{name}_shape",
        check=lambda head: (
            not head.inputs and head.type is shape_type(len(evaluate(*head["given"])))
        ),
        compute=lambda head: Value(np.array(evaluate(*head["given"]), np.int64)),
        traits=frozenset({"shape_arithmetic"}),
        constant="tosa.const_shape",
        read=lambda state: OpState((), {"given": tuple(map(shape_in, state.operands))}, state.type),
        write=write,
        sample=sample,
    )


def _per_extent(name: str, function: Callable[..., int], arity: int = 2, least: int = 0) -> Op:
    """`least` bounds the last operand: 1 for a divisor or under a logarithm."""

    def evaluate(*shapes: Shape) -> Shape:
        require(len(shapes) == arity and len(set(map(len, shapes))) == 1)
        require(all(n >= 0 for n in shapes[0]) and all(n >= least for n in shapes[-1]))
        result = tuple(map(function, *shapes))
        require(all(0 <= extent < 2**63 for extent in result))
        return result

    def draw(rng: Random) -> list[Shape]:
        shapes: list[Shape] = [(rng.randint(3, 9), rng.randint(3, 9)), (rng.randint(1, 3), 2)]
        return shapes[:arity]

    return _on_constants(name, evaluate, draw)


add_shape = _per_extent("add", operator.add)
sub_shape = _per_extent("sub", operator.sub)
mul_shape = _per_extent("mul", operator.mul)
max_shape = _per_extent("max", max)
min_shape = _per_extent("min", min)
mod_shape = _per_extent("mod", operator.mod, least=1)
div_floor_shape = _per_extent("div_floor", operator.floordiv, least=1)
div_ceil_shape = _per_extent("div_ceil", lambda a, b: -(-a // b), least=1)
exp2_shape = _per_extent("exp2", lambda n: 1 << min(n, 63), 1)
log2_floor_shape = _per_extent("log2_floor", lambda n: n.bit_length() - 1, 1, least=1)
log2_ceil_shape = _per_extent("log2_ceil", lambda n: (n - 1).bit_length(), 1, least=1)


def _concatenated(*shapes: Shape) -> Shape:
    require(shapes and all(shapes))
    return sum(shapes, ())


def _sliced(shape: Shape, start: Shape, size: Shape) -> Shape:
    require(len(start) == len(size) == 1 and 0 <= start[0] < start[0] + size[0] <= len(shape))
    return shape[start[0] :][: size[0]]


concat_shape = _on_constants("concat", _concatenated, lambda rng: [(rng.randint(1, 4),), (2, 3)])
slice_shape = _on_constants(
    "slice", _sliced, lambda rng: [(2, 3, 4), (rng.randint(0, 1),), (2,)], shapes=1
)


def _can_measure(head: Head) -> bool:
    (x,) = head.inputs
    return conforms(x) and 0 <= head["axis"] < x.rank and head.type is shape_type(1)


dim = Op(
    "tosa.dim",
    check=_can_measure,
    infer=lambda inputs, attrs: shape_type(1),
    compute=lambda head, x: Value(np.array([x.data.shape[head["axis"]]], np.int64)),
    work=lambda _: 1,
    attrs={"axis": AXIS},
    constant="tosa.const_shape",
    sample=lambda rng, type_: (*sample_axis(rng, type_), shape_type(1)),
)
