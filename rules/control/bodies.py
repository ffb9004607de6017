"""Edits of the ops that run a body at each point, for those that are no terms."""

from __future__ import annotations

from eqopt.dialects.affine.maps import AffineMap, Sum
from eqopt.egraph.language.edits import edit
from eqopt.egraph.terms.ssa import Effect, Operation
from eqopt.egraph.terms.types import erases
from eqopt.rules.control.walking import forward, inline, made_by, replace, retype, users_of


def _is_permutation(map_: AffineMap) -> bool:
    return sorted(map_.results, key=repr) == sorted(map(Sum.of, map_.variables), key=repr)


@edit("linalg.generic")
def identity_generic(op: Operation) -> int:
    """A result that copies an input lane for lane, or leaves its init alone, is that value."""
    operands, arguments, yielded = op.operands, op.body.arguments, op.body.terminator.operands
    if len(yielded) != len(op.results):
        return 0
    inputs, count = len(operands) - len(yielded), 0
    for place, (result, value) in enumerate(zip(op.results, yielded), inputs):
        if value in arguments:
            source, maps = value.position, op.attrs["indexing_maps"]
            copies = (
                source < inputs and maps[source] == maps[place] and _is_permutation(maps[place])
            )
            if (copies or source == place) and operands[source].type is result.type:
                count += forward(result, operands[source])
    return count


@edit("linalg")
def cast_operand(op: Operation) -> int:
    """A structured op can do without a cast that forgets sizes. A result is then cast instead."""
    inits, count = len(op.operands) - len(op.results), 0
    for place, operand in enumerate(op.operands if op.regions else ()):
        if (cast := made_by(operand, "tensor.cast")) is None:
            continue
        source, loose = cast.operands[0], operand.type
        tight = source.type
        if not (tight.is_plain and loose.is_plain and tight is not loose and erases(tight, loose)):
            continue
        results = op.results[place - inits :][:1] if place >= inits else []
        op.set_operand(place, source)
        for result in results:
            result.retype(tight)
        is_valid = op.verifies()  # sizes that are now known may disagree
        for result in results:
            result.retype(loose)
            if is_valid:
                retype(result, tight, "tensor.cast", op)
        if not is_valid:
            op.set_operand(place, operand)
        count += is_valid
    return count


@edit("tensor.generate")
def extract_of_generate(op: Operation) -> bool:
    """If a single element is read, the body need only run for that one."""
    readers = users_of(op.result)
    if len(readers) != 1 or (reader := readers[0]).name != "tensor.extract":
        return False
    if reader.block != op.block or op.effect is not Effect.NONE:
        return False
    return inline(reader, op.regions[0], reader.operands[1:]) and replace(op, op.results)
