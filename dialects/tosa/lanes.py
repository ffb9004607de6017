"""What TOSA's elementwise ops do to one lane, in `arith` and `math`.

A body takes the op's head and its operands, as signless scalars. It is the op's only
definition: the evaluator runs it on whole arrays, and `--tosa-to-linalg` writes it out.
There a shift or zero point in the head may be a node, whose value only the run knows.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from eqopt.dialects import arith, math, tensor
from eqopt.dialects.tosa.common import limits, number_in
from eqopt.egraph.terms.builder import TermBuilder
from eqopt.egraph.terms.nodes import Head, Node, leaf, make, postorder
from eqopt.egraph.terms.ops import Op, const
from eqopt.egraph.terms.types import F32, I1, I16, I32, I64, INDEX, Type, scalar, tensor_of
from eqopt.egraph.terms.values import Literal, Undefined, Unsupported, Value, moved

Recipe = Callable[..., Any]
"""`(head, *operands)` to a pattern."""


def signless(type_: Type) -> Type:
    """The scalar that a body sees of a tensor's element."""
    if not (type_.is_int or type_.is_float):
        raise Unsupported(f"values of type {type_.element}")
    return scalar(f"i{type_.width}") if type_.is_int else type_.element


def built(recipe: Recipe) -> Callable[..., Node]:
    """The `scalar` field of a record."""

    def body(head: Head, *operands: Node) -> Node:
        builder = TermBuilder(lambda literal: make(arith.constant, (), literal.type, value=literal))
        return builder.term(recipe(head, *operands), signless(head.type), is_root=True)

    return body


def run(body: Callable[..., Node], lanes: int, head: Head, values: Sequence[Value]) -> Value:
    """Evaluate a body on all lanes at once."""
    operands, steps, result = _steps(body, lanes, head)
    shape = np.broadcast_shapes(*(value.data.shape for value in values[:lanes]))
    known = dict(zip(operands, [_spread(value, shape) for value in values[:lanes]]))
    known.update(zip(operands[lanes:], values[lanes:]))
    for node, on_arrays in steps:
        args = [known[arg] for arg in node.args]
        if node.literal is not None:
            known[node] = Value(np.broadcast_to(node.literal.array, shape))
        elif node.op is tensor.extract:
            known[node] = _look_up(*args)
        else:
            assert node.op.compute is not None
            known[node] = node.op.compute(on_arrays, *args)
    return known[result]


@lru_cache(maxsize=1024)
def _steps(
    body: Callable[..., Node], lanes: int, head: Head
) -> tuple[list[Node], list[tuple[Node, Head]], Node]:
    def unranked(type_: Type) -> Type:
        return tensor_of(None, type_.element)

    operands = [leaf(signless(t) if i < lanes else t) for i, t in enumerate(head.inputs)]
    result = body(head, *operands)
    steps = [
        (n, Head.of(n.op, tuple(map(unranked, n.head.inputs)), n.attrs, unranked(n.type)))
        for n in postorder([result], operands)
    ]
    return operands, steps, result


def _spread(value: Value, shape: tuple[int, ...]) -> Value:
    if value.data.shape == shape:
        return value
    return moved(lambda data: np.broadcast_to(data, shape), value)


def _look_up(table: Value, position: Value) -> Value:
    if position.mask.any() or (position.data >= len(table.data)).any():
        raise Undefined("a table is read out of bounds")
    return moved(lambda entries: entries[position.data], table)


def by_kind(
    floats: Op | Recipe | None = None,
    ints: Op | Recipe | None = None,
    *,
    naturals: Op | Recipe | None = None,
    bools: Op | None = None,
) -> Recipe:
    """Choose by the operands' element type: float, signed, `ui8` and its like, or `i1`."""

    def recipe(head: Head, *operands: Node) -> Any:
        x = head.inputs[0]
        chosen = naturals if x.is_unsigned else bools if x.width == 1 else ints
        chosen = floats if x.is_float else chosen
        if chosen is None:
            raise Unsupported(f"{head.op} on {x.element}")
        return chosen(*operands) if isinstance(chosen, Op) else chosen(head, *operands)

    return recipe


def comparison(ordered: str, signed: str, natural: str) -> Recipe:
    return by_kind(
        lambda _, x, y: arith.cmpf(x, y, predicate=ordered),
        lambda _, x, y: arith.cmpi(x, y, predicate=signed),
        naturals=lambda _, x, y: arith.cmpi(x, y, predicate=natural),
    )


def _is_nan(x: Node) -> Any:
    return arith.cmpf(x, x, predicate="uno")


def extremum(op: Op) -> Recipe:
    """TOSA leaves the order of the two zeros open. Like MLIR's lowering, put -0.0 first."""

    def recipe(head: Head, x: Node, y: Node) -> Any:
        if head["nan_mode"] == "PROPAGATE":
            return op(x, y)
        return arith.select(_is_nan(x), y, arith.select(_is_nan(y), x, op(x, y)))

    return recipe


def clamp(head: Head, x: Node) -> Any:
    low, high = number_in(head["min_val"]), number_in(head["max_val"])
    if x.type.is_float:
        clamped = arith.minimumf(arith.maximumf(x, low), high)
        return (
            clamped if head["nan_mode"] == "PROPAGATE" else arith.select(_is_nan(x), low, clamped)
        )
    if limits(head.type)[0] == 0:
        return arith.minui(arith.maxui(x, low), high)
    return arith.minsi(arith.maxsi(x, low), high)


def _resized(x: Node, type_: Type, extend: Op = arith.extsi) -> Any:
    if x.type.width == type_.width:
        return x
    return (extend if x.type.width < type_.width else arith.trunci)(x)[type_]


def _parameter(number: int | Node, type_: Type) -> Any:
    return _resized(number, type_) if isinstance(number, Node) else const(Literal.of(type_, number))


def _rounding_shift(x: Any, amount: Any) -> Any:
    """Add the last bit that was shifted out, which rounds half up and cannot overflow."""
    return arith.addi(arith.shrsi(x, amount), arith.andi(arith.shrsi(arith.shli(x, 1), amount), 1))


def integer_product(head: Head, x: Node, y: Node) -> Any:
    """With a shift, the whole product is rounded half up."""
    result, shift = signless(head.type), head["shift"]
    if head.inputs[0].is_unsigned and (shift or result is not x.type):
        raise Unsupported("a scaled product of unsigned integers")
    if not shift:
        return arith.muli(_resized(x, result), _resized(y, result))
    product = arith.muli(_resized(x, I64), _resized(y, I64))
    return arith.trunci(_rounding_shift(product, _parameter(shift, I64)))[result]


def integer_negation(head: Head, x: Node) -> Any:
    """About the zero points, and saturating."""
    low, high = limits(head.type)
    if not head["input_zp"] and not head["output_zp"]:
        return arith.subi(0, arith.maxsi(x, -high))
    centre = arith.addi(_parameter(head["input_zp"], I16), _parameter(head["output_zp"], I16))
    mirrored = arith.subi(centre, arith.extsi(x)[I16])
    return arith.trunci(arith.minsi(arith.maxsi(mirrored, low), high))


def arithmetic_right_shift(head: Head, x: Node, amount: Node) -> Any:
    return (_rounding_shift if head["round"] else arith.shrsi)(x, amount)


def sigmoid(_: Head, x: Node) -> Any:
    return arith.divf(1.0, arith.addf(math.exp(arith.negf(x)), 1.0))


def table(head: Head, x: Node, entries: Node) -> Any:
    """An i8 picks an entry. An i16 has 7 more bits, which interpolate between two."""

    def entry(position: Any) -> Any:
        return tensor.extract(entries, position)[entries.type.element]

    if not entries.type.is_signless or head.inputs[0].element is not entries.type.element:
        raise Unsupported(f"a table of {entries.type.element}")
    if (x.type.width, head.type.width) == (8, 8):
        return entry(arith.addi(arith.index_cast(x)[INDEX], 128))
    if (x.type.width, head.type.width) != (16, 32):
        raise Unsupported(f"a table from {x.type} to {head.type.element}")
    wide = arith.extsi(x)[I32]
    position = arith.index_cast(arith.addi(arith.shrsi(wide, 7), 256))[INDEX]
    base, following = (arith.extsi(entry(at))[I32] for at in (position, arith.addi(position, 1)))
    rise = arith.muli(arith.subi(following, base), arith.andi(wide, 127))
    return arith.addi(arith.shli(base, 7), rise)


def reads_unsigned(head: Head) -> bool:
    """Whether a cast takes its operand's bits for a natural number."""
    source = head.inputs[0]
    return bool(head["input_unsigned"]) or source.is_unsigned or source.element is I1


def cast(head: Head, x: Node) -> Any:
    source, target = x.type, signless(head.type)
    if source is target:
        return x
    if target is I1 and not head.type.is_unsigned:
        if source.is_float:
            return arith.cmpf(x, 0.0, predicate="une")
        return arith.cmpi(x, 0, predicate="ne")
    if source.is_int and target.is_int:
        return _resized(x, target, arith.extui if reads_unsigned(head) else arith.extsi)
    if source.is_int:
        return (arith.uitofp if reads_unsigned(head) else arith.sitofp)(x)[target]
    if target.is_int:
        return _rounded(x, head.type)
    if source.width == target.width:
        return arith.truncf(arith.extf(x)[F32])
    return (arith.extf if source.width < target.width else arith.truncf)(x)


def _rounded(x: Node, result: Type) -> Any:
    """To the nearest integer, ties to even, saturating. A NaN gives poison."""
    target, (low, high) = signless(result), limits(result)
    if target.width > 1000:
        raise Unsupported(f"a cast to {target}")
    whole = math.roundeven(arith.extf(x)[F32] if x.type.width < 32 else x)
    converted = (arith.fptoui if result.is_unsigned else arith.fptosi)(whole)[target]
    # `high` may be no float, but `high + 1` and `low` are: powers of two, or 0.
    too_high = arith.cmpf(whole, float(high + 1), predicate="oge")
    too_low = arith.cmpf(whole, float(low), predicate="ole")
    least, most = (const(Literal.of(target, limit)) for limit in (low, high))
    return arith.select(too_high, most, arith.select(too_low, least, converted))
