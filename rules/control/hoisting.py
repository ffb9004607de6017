"""Moving the work that every trip repeats out of a loop."""

from __future__ import annotations

from eqopt.dialects.affine.maps import AffineMap, Compound
from eqopt.egraph.language.edits import FUNCTION, edit
from eqopt.egraph.terms.ssa import Block, Effect, Operation, Value
from eqopt.rules.control.trips import COUNTED, trips_of
from eqopt.rules.control.walking import blocks_of, is_constant, reads_of, within

_LOOPS = (*COUNTED, "affine.parallel", "scf.while", "stablehlo.while")
_DIVISIONS = ("div", "ceildiv", "floordiv", "rem")
_ARITHMETIC = ("arith", "complex", "index", "math")
_ON_TENSORS = ("chlo", "stablehlo")
_MOVES = tuple(
    f"vector.{name}" for name in ("broadcast", "from_elements", "shape_cast", "transpose")
)
_DRAWS = ("stablehlo.rng", "stablehlo.custom_call")


@edit(FUNCTION)
def invariant_hoisted(function: Operation) -> int:
    """What reads nothing that a loop changes is computed once, before it.

    An op that may be undefined moves only if the loop is sure to reach it. A tensor moves only
    if it is no larger than what it is computed from, since a back end would not have stored it.
    """
    count = 0
    for loop in [op for op in reversed(function.statements()) if op.name in _LOOPS]:  # inner first
        runs_first = loop.name.endswith("while") or bool(trips_of(loop))
        for i, region in enumerate(loop.regions):
            count += _hoist(loop, region[0], runs_first and not i) if len(region) == 1 else 0
    return count


def _hoist(loop: Operation, block: Block, is_reached: bool) -> int:
    reads: dict[Operation, set[Value]] = {}
    room: dict[Operation, int] = {}

    def is_fixed(value: Value) -> bool:
        return value.op in reads or value.block != block

    for op in block.ops[:-1]:
        is_free = op.results and _may_move(op, loop, is_reached)
        if is_free and all(map(is_fixed, reads_of(op))) and _is_safe(op, is_reached):
            reads[op] = used = set(reads_of(op))
            room[op] = sum(room[v.op] if v.op in room else _bytes_held(v) for v in used)
        is_reached = is_reached and Effect.OTHER not in op.effect

    moving = set()
    for op in reversed(reads):
        if op in moving or _is_worth_moving(op, room[op]):
            moving.update([op, *(value.op for value in reads[op])])
    for op in reads:
        if op in moving:
            op.move_before(loop)
    return sum(op in moving and not is_constant(op) for op in reads)


def _bytes_held(value: Value) -> int:
    is_free = value.op is not None and value.op.name == "tensor.empty"
    return 0 if is_free else value.type.nominal_bytes


def _is_worth_moving(op: Operation, room: int) -> bool:
    if is_constant(op) or not (op.operands or op.regions):
        return False
    tensors = [result for result in op.results if result.type.is_tensor]
    if any(_is_written(result) for result in tensors):
        return False
    is_dear = any(word in op.name for word in ("dot", "matmul", "conv_", "conv2d", "convolution"))
    return is_dear or sum(result.type.nominal_bytes for result in tensors) <= room


def _is_written(tensor: Value) -> bool:
    """Whether a user updates it in place, and would have to copy it on each trip."""
    for user, position in tensor.uses:
        is_init = position >= len(user.operands) - len(user.results)
        if is_init and user.name.startswith(("linalg.", "scf.for", "affine.for")):
            return True
        if position == 1 and user.name.startswith(("tensor.insert", "vector.transfer_write")):
            return True
    return False


def _may_move(op: Operation, loop: Operation, is_reached: bool) -> bool:
    if op.effect is Effect.READ:
        return is_reached and not loop.effect & Effect.CHANGE
    return op.effect is Effect.NONE and op.name != "linalg.index"


def _is_safe(op: Operation, is_reached: bool) -> bool:
    ops = [op, *within(*blocks_of(op))]
    return not any(one.name in _DRAWS for one in ops) and (is_reached or all(map(_is_total, ops)))


def _is_total(op: Operation) -> bool:
    """Whether it is defined for all operands."""
    dialect, _, name = op.name.partition(".")
    types = [value.type for value in (*op.operands, *op.results)]
    if any(type_.is_tensor and not type_.is_static for type_ in types):
        return False  # sizes may disagree
    if name.startswith(_DIVISIONS) and types[0].is_int:
        return dialect in _ARITHMETIC and op.operands[1].integer not in (None, 0, -1)
    if op.name in ("affine.apply", "affine.min", "affine.max"):
        return _by_constants(op)
    if dialect in _ON_TENSORS:
        return "dynamic" not in name or name in ("dynamic_slice", "dynamic_update_slice")
    return (dialect in _ARITHMETIC and name != "ipowi") or op.name in _MOVES


def _by_constants(op: Operation) -> bool:
    compounds = [a for a in AffineMap.parse(op.attrs["map"]).atoms if isinstance(a, Compound)]
    return all(a.operator == "*" or (not a.right.terms and a.right.constant > 0) for a in compounds)
