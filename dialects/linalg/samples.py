"""Small random uses of the structured ops, on which rules are verified."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

from eqopt.dialects import arith
from eqopt.dialects.affine.maps import Sum
from eqopt.dialects.common.extents import random_shape
from eqopt.dialects.linalg.nests import FIRST, YIELD, Map, identity, index
from eqopt.egraph.terms.bodies import Body
from eqopt.egraph.terms.nodes import Node, leaf, make
from eqopt.egraph.terms.ops import Signature
from eqopt.egraph.terms.types import DYNAMIC, F32, I32, Type, results_of, tensor_of
from eqopt.egraph.terms.values import Literal

_ON_FLOATS = (arith.addf, arith.addf, arith.mulf, arith.mulf, arith.subf, arith.maximumf)
_ON_INTEGERS = (arith.addi, arith.addi, arith.muli, arith.muli, arith.subi, arith.maxsi, arith.andi)


def _element(rng: Random, hint: Type) -> Type:
    fits = hint.is_float or (hint.is_signless and hint.width > 1)
    return hint.element if fits else rng.choice((I32, F32))


def _shape(rng: Random, hint: Type) -> list[int]:
    return list(hint.dims if hint.is_tensor and hint.is_ranked else random_shape(rng))


def _term(rng: Random, leaves: Sequence[Node], element: Type, loops: int, depth: int) -> Node:
    chance = rng.random()
    if depth:
        op = rng.choice(_ON_FLOATS if element.is_float else _ON_INTEGERS)
        if depth == 1 and len(leaves) == 2 and chance < 0.6:
            return make(op, leaves)
        return make(op, [_term(rng, leaves, element, loops, rng.randrange(depth)) for _ in "ab"])
    if leaves and chance < 0.8:
        return rng.choice(leaves)
    if not loops or chance > 0.9:
        return make(arith.constant, value=Literal.of(element, rng.choice((0, 1, 2, -3))))
    position = make(index, loop=rng.randrange(loops))
    if element.is_index:
        return position
    position = make(arith.index_cast, (position,), element if element.is_int else I32)
    return position if element.is_int else make(arith.sitofp, (position,), element)


def _signature(
    rng: Random, element: Type, iterators: str, operands: list[tuple[Map, Type]], outputs: int
) -> Signature:
    maps, types = zip(*operands)
    args = [leaf(element) for _ in operands]
    captures = [leaf(element)] * (rng.random() < 0.1)
    reads = "r" in iterators or rng.random() < 0.1
    results = []
    for total in args[-outputs:]:
        others = args[-outputs:] * (reads and rng.random() < 0.2)
        depth = rng.choice((0, 1, 1, 2) if len(args) - outputs < 2 else (1, 1, 1, 2))
        term = _term(rng, args[:-outputs] + captures + others, element, len(iterators), depth)
        op = rng.choice(_ON_FLOATS if element.is_float else _ON_INTEGERS)
        results.append(make(op, (total, term)) if reads else term)
    result = types[-1] if outputs == 1 else results_of(types[-outputs:])
    implied = not reads and not result.dynamic_dims and args[:-outputs] and rng.random() < 0.7
    inputs = (*(types[:-outputs] if implied else types), *(element for _ in captures))
    body = Body.of(args, results, YIELD, captures)
    return inputs, {"iterators": iterators, "maps": maps, "body": body, "start": None}, result


def _operand(rng: Random, extents: Sequence[int], element: Type, map_: Map) -> tuple[Map, Type]:
    shape = [extents[subscript] if isinstance(subscript, int) else 1 for subscript in map_]
    return map_, tensor_of([DYNAMIC if rng.random() < 0.03 else n for n in shape], element)


def _random_map(rng: Random, loops: Sequence[int], drops: float) -> Map:
    map_: list[int | Sum] = [loop for loop in loops if rng.random() >= drops]
    if rng.random() < 0.35:
        rng.shuffle(map_)
    if rng.random() < 0.1:
        map_.insert(rng.randint(0, len(map_)), FIRST)
    return tuple(map_)


def generic(rng: Random, hint: Type) -> Signature:
    element, shape = _element(rng, hint), _shape(rng, hint)
    extents = [*shape, *random_shape(rng, rng.choice((0, 0, 0, 1)))]
    loops, reduces = identity(len(extents)), rng.random() < 0.3
    iterators = "".join("pr"[reduces and at < len(shape) and rng.random() < 0.6] for at in loops)
    first = tuple(
        rng.sample(range(len(shape)), len(shape)) if rng.random() < 0.3 else range(len(shape))
    )
    operands: list[tuple[Map, Type]] = [
        (first, tensor_of([extents[loop] for loop in first], element))
    ]
    if len(first) > 1 and len(set(shape)) > 1:
        extents[: len(shape)] = [shape[first.index(loop)] for loop in range(len(shape))]
        operands = [(first, tensor_of(shape, element))]
    for _ in range(rng.choice((0, 0, 1, 1, 1, 2))):
        operands.append(_operand(rng, extents, element, _random_map(rng, loops, 0.2)))
    if not reduces and rng.random() < 0.07:
        operands.clear()
    kept = [loop for loop in loops if iterators[loop] == "p"]
    outputs = rng.choice((1,) * 7 + (2,))
    operands += [_operand(rng, extents, element, _random_map(rng, kept, 0)) for _ in range(outputs)]
    return _signature(rng, element, iterators, operands, outputs)


def mapping(rng: Random, hint: Type) -> Signature:
    type_ = tensor_of(_shape(rng, hint), _element(rng, hint))
    operands = [(identity(type_.rank), type_)] * rng.randint(2, 3)
    return _signature(rng, type_.element, "p" * type_.rank, list(operands), 1)


def reduction(rng: Random, hint: Type) -> Signature:
    source = tensor_of(_shape(rng, hint) or [3], _element(rng, hint))
    summed = rng.sample(range(source.rank), rng.randint(1, source.rank))
    kept = tuple(loop for loop in range(source.rank) if loop not in summed)
    result = source.with_shape(source.dims[loop] for loop in kept)
    iterators = "".join("pr"[loop in summed] for loop in range(source.rank))
    return _signature(
        rng, source.element, iterators, [(identity(source.rank), source), (kept, result)], 1
    )
