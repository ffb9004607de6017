"""Edits of `scf.while`: its body runs only where the condition held."""

from __future__ import annotations

from eqopt.egraph.language.edits import edit
from eqopt.egraph.terms.ssa import Effect, Operation, Value
from eqopt.egraph.terms.types import I1
from eqopt.rules.control.walking import (
    as_value,
    brought_out,
    feeds_affine_op,
    forward,
    identity_of,
    is_outer,
    made_by,
    replace,
    set_operands,
    splice,
    steps_of,
    types_of,
    users_of,
    within,
)

_OPPOSITES = {"eq": "ne", "slt": "sge", "sle": "sgt", "ult": "uge", "ule": "ugt"}
_OPPOSITES |= {b: a for a, b in _OPPOSITES.items()}


@edit("scf.while")
def while_condition_known(op: Operation) -> int:
    """The condition is true in the body and false after the loop, however it is asked again."""
    condition, *passed = op.body.terminator.operands
    test, count = made_by(condition, "arith.cmpi"), 0
    for values, holds in ((op.regions[1][0].arguments, True), (op.results, False)):
        origins = dict(zip(values, passed))
        answers = [(value, holds) for value in values if origins[value] == condition]
        for user in users_of(*values) if test else ():
            if test and user.name == test.name:
                sides = [identity_of(origins.get(value, value)) for value in user.operands]
                agrees = _agrees(test, user.attrs["predicate"], sides)
                answers += [] if agrees is None else [(user.result, holds == agrees)]
        for value, answer in answers:
            count += value.is_used and forward(value, as_value(-answer, op, I1))
    return count


def _agrees(test: Operation, predicate: str, sides: list) -> bool | None:
    """Whether a comparison is the test, or its negation; None if neither."""
    for asked, operands in ((predicate, sides), (_mirrored(predicate), sides[::-1])):
        is_related = test.attrs["predicate"] in (asked, _OPPOSITES[asked])
        if is_related and operands == list(map(identity_of, test.operands)):
            return bool(test.attrs["predicate"] == asked)
    return None


@edit("scf.while")
def if_into_while_body(op: Operation) -> bool:
    """A last `scf.if` on the loop's own condition starts the body, and else yields the results."""
    before, end, steps = op.body, op.body.terminator, steps_of(op.body)
    if not steps or (last := steps[-1]).name != "scf.if" or last.operands[0] != end.operands[0]:
        return False
    if any(map(steps_of, last.regions[1])):
        return False

    after = op.regions[1][0]
    start, (condition, *passed) = after.ops[0], end.operands
    locals_ = {v: None for inner in within(last.body) for v in inner.operands if v.block == before}
    if feeds_affine_op(*locals_):
        return False
    arguments = {value: after.add_argument(value.type) for value in locals_}
    for inner in within(last.body):
        for position, value in enumerate(inner.operands):
            if value in arguments:
                inner.set_operand(position, arguments[value])
    taken = splice(last.body, start)
    otherwise = [brought_out(v, last) for b in last.regions[1] for v in b.terminator.operands]
    for argument, value in zip(after.arguments, passed):
        if value.op is last:
            argument.replace_with(taken[value.position])
    set_operands(end, [condition, *passed, *locals_])
    replace(last, otherwise)
    types = types_of(after.arguments)
    new = op.insert(op.name, op.operands, types, like=op, regions=op.regions)
    return replace(op, new.results[: len(passed)])


@edit("scf.while")
def unused_counted_while(op: Operation) -> bool:
    """A loop that counts up or down to a fixed bound ends, so it can go if nothing needs it."""
    before, after = op.body, op.regions[1][0]
    test = made_by(before.terminator.operands[0], "arith.cmpi")
    if test is None or any(result.is_used for result in op.results):
        return False
    if any(inner.effect & Effect.CHANGE for inner in (*before.ops[:-1], *after.ops[:-1])):
        return False
    predicate = test.attrs["predicate"]
    for (counter, bound), asked in (
        (test.operands, predicate),
        (test.operands[::-1], _mirrored(predicate)),
    ):
        if counter in before.arguments and is_outer(bound, op) and _nears(op, counter, asked):
            op.erase()
            return True
    return False


def _nears(loop: Operation, counter: Value, predicate: str) -> bool:
    """Whether each trip takes the counter towards failing this comparison, and never past it."""
    after = loop.regions[1][0]
    passed = dict(zip(after.arguments, loop.body.terminator.operands[1:]))
    following = after.terminator.operands[counter.position]
    step = made_by(passed.get(following, following), "arith.addi", "arith.subi")
    if step is None:
        return False
    start, stride = step.operands
    if passed.get(start, start) != counter or not (by := stride.integer):
        return False
    by = by if step.name == "arith.addi" else -by
    if predicate == "ne":
        return abs(by) == 1
    cannot_wrap = predicate[0] == "s" and "nsw" in step.attrs["overflow"]
    is_nearing = predicate[1] == ("l" if by > 0 else "g")
    return is_nearing and (cannot_wrap or (abs(by) == 1 and predicate[2] == "t"))


def _mirrored(predicate: str) -> str:
    return predicate.translate(str.maketrans("lg", "gl"))
