"""The named ops that rules know by name, on tensors. Each one's region is implied."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from random import Random

import numpy as np

from eqopt.dialects import arith, tensor
from eqopt.dialects.common.extents import (
    SEGMENTS,
    are_alike,
    blurred,
    common_extent,
    is_ranked_tensor,
    random_shape,
    random_tensor,
    spread,
    without,
)
from eqopt.dialects.linalg import structured
from eqopt.dialects.linalg.evaluation import computed_nest
from eqopt.dialects.linalg.nests import YIELD, Nest, identity, nests, product_body
from eqopt.egraph.terms.attributes import TEXT, dense_array
from eqopt.egraph.terms.bodies import Body
from eqopt.egraph.terms.nodes import Head, Node, leaf, make
from eqopt.egraph.terms.ops import Attrs, Block, Op, OpState, Signature
from eqopt.egraph.terms.types import (
    DYNAMIC,
    I32,
    INDEX,
    Type,
    Unfit,
    compatible,
    nominal,
    tensor_of,
)
from eqopt.egraph.terms.values import Literal, Undefined, Value, moved

_OPTIONAL = TEXT.optional()
_SIGNED = (None, "#linalg.type_fn<cast_signed>")


def _type_of_init(inputs: tuple[Type, ...], attrs: Attrs) -> Type:
    return inputs[-1]


def _takes_init(head: Head, arity: int) -> bool:
    return len(head.inputs) == arity and head.inputs[-1] is head.type and are_alike(head.type)


def _read(state: OpState) -> OpState | None:
    if state.body is None or state.body.results != state.body.args[:1]:
        return None
    return replace(without(state, "segments"), body=None)


def _with_body(state: OpState, **attrs: tuple[int, ...]) -> OpState:
    args = tuple(leaf(operand.type.element) for operand in state.operands)
    return replace(without(state, **attrs), body=Block(args, args[:1], YIELD))


def _sample_fill(rng: Random, hint: Type) -> Signature:
    result = random_tensor(rng, hint)
    return (result.element, result), {}, result


fill = Op(
    "linalg.fill",
    check=lambda head: _takes_init(head, 2) and head.inputs[0] is head.type.element,
    infer=_type_of_init,
    compute=lambda head, value, init: moved(spread(init.data.shape), value),
    attrs={"segments": SEGMENTS},
    traits=frozenset({"splat"}),
    read=_read,
    write=lambda state: _with_body(state, segments=(1, 1)),
    fallback=structured.NAMED["fill"],
    sample=_sample_fill,
)


def _into(init: Value, value: Value) -> Value:
    if value.data.shape != init.data.shape:
        raise Undefined(f"the shapes {list(value.data.shape)} and {list(init.data.shape)} differ")
    return value


def _sample_copy(rng: Random, hint: Type) -> Signature:
    source = random_tensor(rng, hint)
    result = blurred(rng, source, 0.1)
    return (source, result), {}, result


copy = Op(
    "linalg.copy",
    check=lambda head: (
        _takes_init(head, 2) and are_alike(*head.inputs) and compatible(*head.inputs)
    ),
    infer=_type_of_init,
    compute=lambda head, x, init: _into(init, x),
    attrs={"segments": SEGMENTS},
    read=_read,
    write=lambda state: _with_body(state, segments=(1, 1)),
    fallback=structured.NAMED["copy"],
    sample=_sample_copy,
)


def _transposed(inputs: tuple[Type, ...], attrs: Attrs) -> Type:
    source, perm = inputs[0], attrs["perm"]
    if not source.is_tensor or not source.is_plain or sorted(perm) != list(range(source.rank)):
        raise Unfit(f"{perm} is no permutation of {source}")
    return source.with_shape(source.dims[axis] for axis in perm)


def _transpose(head: Head, x: Value, init: Value | None = None) -> Value:
    result = moved(lambda data: data.transpose(head["perm"]), x)
    return _into(init or result, result)


def _read_transpose(state: OpState) -> OpState | None:
    source, init = state.operands
    unknown = [axis for axis in state.attrs["perm"] if source.type.dims[axis] == DYNAMIC]
    is_implied = init.op is tensor.empty and all(
        size.op is tensor.dim and size.args[0] is source and size.args[1].literal is _number(axis)
        for size, axis in zip(init.args, unknown)
    )
    return _read(replace(state, operands=(source,)) if is_implied else state)


def _number(axis: int) -> Literal:
    return Literal.of(INDEX, axis)


def extent_of(source: Node, axis: int) -> Node:
    return make(tensor.dim, (source, make(arith.constant, (), INDEX, value=_number(axis))))


def _write_transpose(state: OpState) -> OpState:
    source, *given = state.operands
    if given:
        return _with_body(state)
    unknown = [axis for axis in state.attrs["perm"] if source.type.dims[axis] == DYNAMIC]
    init = make(tensor.empty, [extent_of(source, axis) for axis in unknown], state.type)
    return _with_body(replace(state, operands=(source, init)))


def _sample_transpose(rng: Random, hint: Type) -> Signature | None:
    source = random_tensor(rng, hint, (1, 2, 2, 3, 3))
    if not source.is_plain:
        return None
    attrs = {"perm": tuple(rng.sample(range(source.rank), source.rank))}
    result = _transposed((source,), attrs)
    return (source, result) if rng.random() < 0.2 else (source,), attrs, result


transpose = Op(
    "linalg.transpose",
    check=lambda head: (
        head.inputs[1:] in ((), (head.type,)) and _transposed(head.inputs, head.attrs) is head.type
    ),
    infer=_transposed,
    compute=_transpose,
    attrs={"perm": dense_array("i64").called("permutation")},
    traits=frozenset({"transpose"}),
    read=_read_transpose,
    write=_write_transpose,
    sample=_sample_transpose,
)
"""A `tensor.empty` of the source's own sizes is implied. Any other init is a second operand."""


def _check_broadcast(head: Head) -> bool:
    source, result, added = head.inputs[0], head.type, head["dimensions"]
    kept = tuple(extent for axis, extent in enumerate(result.dims) if axis not in added)
    return (
        _takes_init(head, 2)
        and are_alike(source, result)
        and result.is_plain
        and kept == source.dims
        and len(kept) + len(added) == result.rank
    )


def _broadcast(head: Head, x: Value, init: Value) -> Value:
    shape, added = init.data.shape, head["dimensions"]
    if x.data.shape != tuple(n for axis, n in enumerate(shape) if axis not in added):
        raise Undefined(f"the shape {list(x.data.shape)} does not broadcast to {list(shape)}")
    return moved(lambda data: np.broadcast_to(np.expand_dims(data, added), shape), x)


def _sample_broadcast(rng: Random, hint: Type) -> Signature | None:
    source = random_tensor(rng, hint, (0, 1, 1, 2, 2))
    if not source.is_plain:
        return None
    count, shape = rng.choice((0, 1, 1, 2)), list(source.dims)
    added = tuple(sorted(rng.sample(range(source.rank + count), count)))
    for axis, extent in zip(added, random_shape(rng, count)):
        shape.insert(axis, extent)
    result = source.with_shape(shape)
    return (source, result), {"dimensions": added}, result


broadcast = Op(
    "linalg.broadcast",
    check=_check_broadcast,
    infer=_type_of_init,
    compute=_broadcast,
    attrs={"dimensions": dense_array("i64")},
    read=_read,
    write=_with_body,
    sample=_sample_broadcast,
)


def _loop_extents(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    """The batch, rows, inner extent and columns of a product, from all three operands."""
    a, b, c = shapes
    batch = map(common_extent, a[:-2], b[:-2], c[:-2])
    return (*batch, *map(common_extent, (a[-2], a[-1], b[-1]), (c[-2], b[-2], c[-1])))


def _widens(source: Type, result: Type) -> bool:
    if source.element is result.element:
        return result.is_float or (result.is_signless and not result.is_index)
    both_int = all(t.element.kind == "int" and t.is_signless for t in (source, result))
    return source.width < result.width and (both_int or (source.is_float and result.is_float))


def _check_product(rank: int) -> Callable[[Head], bool]:
    """On i1, linalg multiplies with `and` and adds with `or`: that has no record."""
    return lambda head: (
        _takes_init(head, 3)
        and all(is_ranked_tensor(t) and t.is_plain and t.rank == rank for t in head.inputs)
        and all(_widens(type_, head.type) for type_ in head.inputs[:2])
        and head.type.width > 1
        and bool(_loop_extents(*(type_.dims for type_ in head.inputs)))
    )


def multiplications(head: Head) -> int:
    count = 1
    for extent in _loop_extents(*(type_.dims for type_ in head.inputs)):
        count *= nominal(extent)
    return count


def _indexing_maps(rank: int) -> str:
    *batch, m, n, k = loops = [f"d{i}" for i in range(rank + 1)]
    maps = [(*batch, m, k), (*batch, k, n), (*batch, m, n)]
    spelled = (f"affine_map<({', '.join(loops)}) -> ({', '.join(axes)})>" for axes in maps)
    return f"[{', '.join(spelled)}]"


def _read_product(state: OpState) -> OpState | None:
    plain = state.attrs.get("indexing_maps") in (None, _indexing_maps(state.type.rank))
    if not plain or state.attrs.get("cast") not in _SIGNED:
        return None
    return replace(state, attrs={}, body=None)


def _write_product(state: OpState) -> OpState:
    body = product_body(*(operand.type.element for operand in state.operands))
    attrs = {"segments": (2, 1), "indexing_maps": _indexing_maps(state.type.rank), "cast": None}
    return replace(state, attrs=attrs, body=body.opened(()))


def _sample_product(rank: int) -> Callable[[Random, Type], Signature | None]:
    def sample(rng: Random, hint: Type) -> Signature | None:
        a = random_tensor(rng, hint, (rank,))
        if not a.is_plain or not _widens(a, a) or a.width == 1:
            a = tensor_of(a.dims, I32)
        *batch, rows, inner = a.dims
        (columns,) = random_shape(rng, 1)
        result = a.with_shape((*batch, rows, columns))
        if _widens(a, I32) and rng.random() < 0.2:
            result = result.with_element(I32)
        return (a, blurred(rng, a.with_shape((*batch, inner, columns)), 0.1), result), {}, result

    return sample


def _product_record(name: str, rank: int) -> Op:
    return Op(
        name,
        check=_check_product(rank),
        infer=_type_of_init,
        compute=computed_nest,
        exact=lambda head: head.type.is_int,
        work=lambda head: max(1, multiplications(head) * 2 * head.type.element.nominal_bytes),
        attrs={"segments": SEGMENTS, "indexing_maps": _OPTIONAL, "cast": _OPTIONAL},
        read=_read_product,
        write=_write_product,
        fallback=structured.NAMED[name.removeprefix("linalg.")],
        sample=_sample_product(rank),
    )


matmul = _product_record("linalg.matmul", 2)
batch_matmul = _product_record("linalg.batch_matmul", 3)


def _moving(head: Head, source: tuple[int, ...]) -> Nest:
    args = [leaf(head.type.element), leaf(head.type.element)]
    maps = (source, identity(head.type.rank))
    return Nest.of(head, "p" * head.type.rank, maps, Body.of(args, args[:1], YIELD))


nests(fill)(lambda head: _moving(head, ()))
nests(copy)(lambda head: _moving(head, identity(head.type.rank)))


@nests(transpose)
def _transpose_nest(head: Head) -> Nest:
    return _moving(head, tuple(map(head["perm"].index, range(head.type.rank))))


@nests(broadcast)
def _broadcast_nest(head: Head) -> Nest:
    return _moving(head, tuple(n for n in range(head.type.rank) if n not in head["dimensions"]))


@nests(matmul, batch_matmul)
def _product_nest(head: Head) -> Nest:
    *batch, m, n, k = range(head.type.rank + 1)
    maps = ((*batch, m, k), (*batch, k, n), (*batch, m, n))
    body = product_body(*(type_.element for type_ in head.inputs))
    return Nest.of(head, "p" * head.type.rank + "r", maps, body)
