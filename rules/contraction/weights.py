"""Constant scales and shifts, merged and moved into weights. This changes rounding.

The new weights are ops on constants alone, so no data is needed: it is folded where present.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from eqopt.egraph.terms.nodes import make, with_args
from eqopt.rules import (
    Law,
    Node,
    OpClass,
    Program,
    Unfit,
    Var,
    const,
    improve,
    normal_form,
    rule,
    tosa,
)
from eqopt.rules.layout import axes
from eqopt.rules.layout.axes import Shape
from eqopt.rules.layout.layouts import Reshape, Transpose, dims

Convolution = OpClass("convolution", tosa.conv2d, tosa.conv3d, tosa.depthwise_conv2d)
Uses = Mapping[Node, int]

_REACH = 12  # how many ops a constant may pass on its way to a weight


class Step(NamedTuple):
    """`operand * constant` or `operand + constant`, on floats."""

    operand: Node
    constant: Node
    is_scale: bool


def _step(node: Node) -> Step | None:
    if node.op not in (tosa.mul, tosa.add, tosa.sub) or node.static or not node.type.is_float:
        return None
    x, constant = node.args
    if x.static and node.op is not tosa.sub:
        x, constant = constant, x
    if not (constant.static and constant.type.is_static and x.type is node.type):
        return None
    if node.op is tosa.sub:
        constant = make(tosa.negate, (constant,))
    return Step(x, constant, node.op is tosa.mul)


def _is_layout(node: Node) -> bool:
    return len(node.args) == 1 and (node.op in Reshape or node.op in Transpose)


def _shaped(constant: Node, shape: Shape) -> Node:
    if dims(constant.type) == shape:
        return constant
    return make(tosa.reshape, (constant,), constant.type.with_shape(shape))


def _relaid(constant: Node, layout: Node, *, upwards: bool) -> Node:
    """A constant that stretches to one side of a reshape or transpose, for the other side."""
    sides = dims(layout.args[0].type), dims(layout.type)
    if layout.op in Reshape:
        return _shaped(constant, axes.carry(dims(constant.type), *sides[:: -1 if upwards else 1]))
    perm = axes.invert(layout.attrs["perm"]) if upwards else layout.attrs["perm"]
    if axes.moves_data(dims(constant.type), perm):
        return make(tosa.transpose, (constant,), perm=perm)
    return _shaped(constant, axes.permute(dims(constant.type), perm))


def _combined(op: Any, first: Node, second: Node) -> Node:
    result = make(op, (first, second))
    if result.type.size > max(first.type.size, second.type.size):
        raise Unfit("the constant would grow")
    return result


def _product(constant: Node, scale: Node) -> Node:
    """Small factors meet each other first, so that a weight is multiplied once."""
    if constant.op is tosa.mul and constant.args[1].type is scale.type:
        constant, scale = constant.args[0], _combined(tosa.mul, constant.args[1], scale)
    return _combined(tosa.mul, constant, scale)


def _channels(constant: Node) -> int:
    """The length of a constant that varies along the last axis alone."""
    if constant.type.size != dims(constant.type)[-1]:
        raise Unfit("not one number for each channel")
    return constant.type.size


def _with_operand(node: Node, index: int, operand: Node) -> Node:
    if operand.type is not node.args[index].type:
        raise Unfit("the operand would grow")
    return with_args(node, (*node.args[:index], operand, *node.args[index + 1 :]))


def _with_constants(convolution: Node, x: Node, weights: Node, bias: Node) -> Node:
    if not (weights.static and bias.static):
        raise Unfit("the weights are computed at run time")
    return make(convolution.op, (x, weights, bias), convolution.type, **convolution.attrs)


def _times(node: Node, scale: Node, uses: Uses, reach: int = _REACH) -> Node:
    """`node * scale` in no more run-time ops than `node` takes."""
    if node.static:
        return _product(node, scale)
    if uses.get(node, 1) > 1 or reach <= 0:
        raise Unfit("the value is needed as it is")
    if step := _step(node):
        constant = _product(step.constant, scale)
        if step.is_scale:
            return make(tosa.mul, (step.operand, constant), node.type)
        return make(tosa.add, (_times(step.operand, scale, uses, reach - 1), constant), node.type)
    if _is_layout(node):
        above = _relaid(scale, node, upwards=True)
        return _with_operand(node, 0, _times(node.args[0], above, uses, reach - 1))
    if node.op in Convolution:
        (x, weights, bias), count = node.args, _channels(scale)
        if node.op is not tosa.depthwise_conv2d:
            shape = (count, *[1] * (weights.type.rank - 1))
        else:
            shape = (1, 1, *dims(weights.type)[2:]) if count > 1 else (1, 1, 1, 1)
        weights = _product(weights, _shaped(scale, shape))
        return _with_constants(node, x, weights, _product(bias, _shaped(scale, (count,))))

    factors: list[int] = []
    if node.op is tosa.mul:
        factors = [0, 1]
    elif node.op is tosa.matmul:  # a scale for each row goes to the left, for each column right
        factors = [side for side in (0, 1) if dims(scale.type)[2 - side] == 1]
    for side in sorted(factors, key=lambda side: not node.args[side].static):
        try:
            return _with_operand(node, side, _times(node.args[side], scale, uses, reach - 2))
        except Unfit:
            continue
    raise Unfit("nothing takes the scale")


def _plus(node: Node, shift: Node, uses: Uses, reach: int = _REACH) -> Node:
    """`node + shift` in no more run-time ops than `node` takes."""
    if uses.get(node, 1) > 1 or reach <= 0:
        raise Unfit("the value is needed as it is")
    if _is_layout(node):
        above = _relaid(shift, node, upwards=True)
        return _with_operand(node, 0, _plus(node.args[0], above, uses, reach - 1))
    if node.op in Convolution:
        x, weights, bias = node.args
        shift = _shaped(shift, (_channels(shift),))
        return _with_constants(node, x, weights, _combined(tosa.add, bias, shift))
    step = _step(node)
    if step and step.is_scale and uses.get(step.operand, 1) == 1:
        first = _step(step.operand)
        if first and not first.is_scale:  # (x + a) * s is x * s + a * s
            scaled = make(tosa.mul, (first.operand, step.constant), node.type)
            step = Step(scaled, _product(first.constant, step.constant), is_scale=False)
    if step is None or step.is_scale:
        raise Unfit("nothing takes the shift")
    return make(tosa.add, (step.operand, _combined(tosa.add, step.constant, shift)), node.type)


@normal_form(tosa.mul, tosa.add, tosa.sub, pack="fast-math")
def scale_and_shift_into_producer(program: Program) -> Iterator[tuple[Node, Any]]:
    """A convolution or product is linear in its weights, and constants merge with each other."""
    absorbed: dict[Node, Node] = {}
    for node in program.nodes:
        if (step := _step(node)) and program.uses[step.operand] == 1:
            operand = absorbed.get(step.operand, step.operand)
            try:
                absorb = _times if step.is_scale else _plus
                absorbed[node] = absorb(operand, step.constant, program.uses)
            except Unfit:
                continue
            absorbed.pop(step.operand, None)
    yield from absorbed.items()


class Affine(NamedTuple):
    """`base * scale + shift`."""

    base: Node
    scale: Node | None = None
    shift: Node | None = None

    def then(self, step: Step) -> Affine:
        scale, shift, constant = self.scale, self.shift, step.constant
        _channels(constant)
        if step.is_scale:
            scale = _product(scale, constant) if scale else constant
            return Affine(self.base, scale, shift and _product(shift, constant))
        return Affine(self.base, scale, _combined(tosa.add, shift, constant) if shift else constant)


def _has_weights(node: Node) -> bool:
    is_linear = node.op is tosa.matmul or node.op in Convolution
    return is_linear and not node.static and all(arg.static for arg in node.args[1:])


def _only_feeding_weights(program: Program) -> set[Node]:
    """The values that reach nothing but matmuls and convolutions, by layouts, scales and shifts."""
    found: set[Node] = set()
    counts: Counter[Node] = Counter()
    for node in reversed(program.nodes):
        if _has_weights(node):
            counts[node.args[0]] += 1
        elif counts[node] == program.uses[node] and not node.static:
            found.add(node)
            if _is_layout(node) or node.op is tosa.mul or _step(node):
                counts.update(node.args)
    return found


def _as_affine(node: Node, free: set[Node], reach: int = _REACH) -> Affine:
    """Takes off the scales and shifts among the `free` values that `node` is computed by."""
    if node not in free or not reach:
        return Affine(node)
    try:
        if step := _step(node):
            return _as_affine(step.operand, free, reach - 1).then(step)
        if _is_layout(node):
            base, *constants = _as_affine(node.args[0], free, reach - 1)
            scale, shift = (c and _relaid(c, node, upwards=False) for c in constants)
            return (
                Affine(with_args(node, (base,)), scale, shift) if scale or shift else Affine(node)
            )
        for side, factor in enumerate(node.args if node.op is tosa.mul else ()):
            step = _step(factor) if factor in free else None
            if step and step.is_scale and node.args[0] is not node.args[1]:
                return Affine(_with_operand(node, side, step.operand)).then(step)
    except Unfit:
        pass
    return Affine(node)


def _on_affine_input(node: Node, affine: Affine) -> Node:
    """A matmul or convolution of `affine.base`, with the scale and shift in its weights."""
    weights = node.args[1]
    *outer, last = shape = dims(weights.type)
    is_last = node.op in (tosa.conv2d, tosa.conv3d)  # where the weights have the input's channels

    def weighted(constant: Node) -> Node:
        count = _channels(constant)
        ends = (1, count) if is_last else (count, 1)
        return _product(weights, _shaped(constant, (*[1] * (len(shape) - 2), *ends)))

    scaled = weighted(affine.scale) if affine.scale else weights
    result = with_args(node, (affine.base, scaled, *node.args[2:]))
    if affine.shift is None:
        return result
    if node.op is tosa.matmul:
        offset = make(tosa.reduce_sum, (weighted(affine.shift),), axis=1)
        return make(tosa.add, (result, offset), node.type)
    if any(node.attrs["pad"]):
        raise Unfit("the padding is not shifted")
    count = outer[0] if is_last else outer[-1] * last
    taps = weights.type.size // count
    table = _shaped(weighted(affine.shift), (count, taps) if is_last else (taps, count))
    offset = _shaped(make(tosa.reduce_sum, (table,), axis=int(is_last)), (count,))
    return _with_constants(node, affine.base, scaled, _combined(tosa.add, node.args[2], offset))


@normal_form(tosa.matmul, Convolution, pack="fast-math")
def scale_and_shift_into_consumer(program: Program) -> Iterator[tuple[Node, Any]]:
    """A convolution or product is linear in its input: (x s + t) W is x (s W) + t W."""
    free = _only_feeding_weights(program)
    moved: dict[Node, Node] = {}
    for node in program.nodes:
        try:
            if _has_weights(node):
                affine = _as_affine(node.args[0], free)
                if affine.scale or affine.shift:
                    moved[node] = _on_affine_input(node, affine)
                    yield node, moved[node]
            elif _is_layout(node) and node.args[0] in moved:
                moved[node] = with_args(node, (moved[node.args[0]],))
            elif (step := _step(node)) and not step.is_scale and step.operand in moved:
                yield node, _plus(moved[step.operand], step.constant, program.uses)
        except Unfit:
            continue


@rule(pack="fast-math")
def tosa_pow_two(x: Var, C: Var) -> Law:
    """A square is a product, which a library's `pow` may round differently."""
    stretches_nothing = x.type.is_static | (C.size == 1)
    return improve(tosa.pow(x, const(2.0)[C])[x.type], tosa.mul(x, x), stretches_nothing)
