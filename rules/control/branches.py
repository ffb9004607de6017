"""Edits of `scf.if`, of its like, and of assertions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from eqopt.egraph.language.edits import FUNCTION, edit
from eqopt.egraph.terms.ssa import Block, Effect, Operation, Value
from eqopt.egraph.terms.types import I1
from eqopt.rules.control.trips import COUNTED
from eqopt.rules.control.walking import (
    as_value,
    blocks_of,
    brought_out,
    feeds_affine_op,
    forward,
    holders_of,
    identity_of,
    inline,
    is_constant,
    is_droppable,
    is_outer,
    is_placed,
    made_by,
    number_in,
    replace,
    set_operands,
    splice,
    steps_of,
    types_of,
    within,
)

_FREEING = (*COUNTED, "affine.parallel")
_JOINED = ("scf.if", "stablehlo.if", "stablehlo.case")


@edit("scf.if", "stablehlo.if")
def constant_if(op: Operation) -> bool:
    """A condition that follows from constants leaves one branch."""
    holds = number_in(op.operands[0])
    return holds is not None and not is_placed(op) and inline(op, op.regions[0 if holds else 1])


@edit("scf.index_switch", "stablehlo.case")
def constant_switch(op: Operation) -> bool:
    """A selector that follows from constants leaves one case, and so does a lone default."""
    if op.name == "stablehlo.case":
        *regions, default = op.regions
        cases = dict(enumerate(regions))
    else:
        default, *regions = op.regions
        cases = dict(zip(op.attrs["cases"], regions))
    number = number_in(op.operands[0])
    if is_placed(op) or (number is None and cases):
        return False
    return inline(op, cases.get(number or 0, default))


@edit("cf.assert")
def true_assertion(op: Operation) -> bool:
    """An assertion that holds does nothing."""
    return bool(op.operands[0].integer) and replace(op, [])


def _choices(op: Operation) -> list[tuple[Value, Value, Value]]:
    """Each used result, with what the two branches yield for it."""
    if not op.results:
        return []
    yes, no = (region[0].terminator.operands for region in op.regions)
    return [choice for choice in zip(op.results, yes, no) if choice[0].is_used]


@edit("scf.if")
def if_yields_condition(op: Operation) -> int:
    """A result that is true in the first branch and false in the second is the condition."""
    return sum(
        forward(result, op.operands[0])
        for result, yes, no in _choices(op)
        if result.type is I1 and (yes.integer, no.integer) == (-1, 0)
    )


@edit("scf.if")
def if_to_select(op: Operation) -> bool:
    """An `scf.if` that only picks one of two outer values is a select."""
    choices = _choices(op)
    if len(choices) != 1 or not is_droppable(op):
        return False
    result, *sides = choices[0]
    if len(set(map(identity_of, sides))) == 1 or not all(is_outer(side, op) for side in sides):
        return False
    return forward(result, _select(op, op.operands[0], *sides))


def _select(op: Operation, condition: Value, yes: Value, no: Value) -> Value:
    sides = [brought_out(side, op) for side in (yes, no)]
    return op.insert("arith.select", [condition, *sides], [yes.type]).result


@edit("scf.if", "cf.cond_br")
def condition_in_branch(op: Operation) -> int:
    """Within a branch, the condition is what led there: to branch on poison is undefined."""
    condition = op.operands[0]
    if condition.integer is not None or all(user is op for user, _ in condition.uses):
        return 0
    branches = op.regions or [[b] if _is_entered_once(b, op) else [] for b in op.successors]
    count = 0
    for blocks, holds in zip(branches, (-1, 0)):
        places = [
            (inner, position)
            for inner in within(*blocks)
            for position, operand in enumerate(inner.operands)
            if operand == condition
        ]
        if places:
            constant = as_value(holds, blocks[0].ops[0], I1)
            for inner, position in places:
                inner.set_operand(position, constant)
            count += 1
    return count


def _is_entered_once(block: Block, branch: Operation) -> bool:
    entries = block.predecessors
    return next(entries) != block != branch.operands[0].block and next(entries, None) is None


def _negated(value: Value) -> Value | None:
    if negation := made_by(value, "arith.xori"):
        for operand, other in (negation.operands, negation.operands[::-1]):
            if other.integer == -1 and operand.integer is None:
                return operand
    return None


@edit("scf.if")
def negated_condition(op: Operation) -> bool:
    """Swapping the branches negates the condition."""
    condition, (yes, no) = _negated(op.operands[0]), op.regions
    if condition is None or not no:
        return False
    swapped = op.insert(op.name, [condition], types_of(op.results), like=op, regions=[no, yes])
    return replace(op, swapped.results)


@edit("scf.if", "affine.if")
def empty_else(op: Operation) -> bool:
    """A second branch that does nothing need not be there."""
    otherwise = op.regions[1]
    if op.results or not otherwise or steps_of(otherwise[0]):
        return False
    op.erase_blocks(otherwise)
    return True


@edit("scf.if")
def nested_if(outer: Operation) -> bool:
    """An `scf.if` that is all of another's first branch joins it, if neither does anything else.

    The conditions meet in a select, which unlike `and` hides a second one that is poison.
    """
    steps = steps_of(outer.body)
    if len(steps) != 1 or (inner := steps[0]).name != "scf.if" or inner.has_tags:
        return False
    if any(steps_of(block) for op in (outer, inner) for block in op.regions[1]):
        return False
    if inner.operands[0].integer is not None or not is_outer(inner.operands[0], outer):
        return False
    yielded, fallbacks = outer.body.terminator.operands, _otherwise(outer)
    picked = []
    for position, (value, fallback) in enumerate(zip(yielded, fallbacks)):
        unless = _otherwise(inner)[value.position] if value.op is inner else value
        if identity_of(unless) != identity_of(fallback):
            picked.append(position)
            if value.op is inner or len(picked) > 1:
                return False

    first = outer.operands[0]
    for position in picked:
        select = _select(outer, first, yielded[position], fallbacks[position])
        forward(outer.results[position], select)
    outer.set_operand(0, _select(outer, first, inner.operands[0], as_value(0, outer, I1)))
    return inline(inner, inner.regions[0])


def _otherwise(op: Operation) -> list[Value]:
    return [value for block in op.regions[1] for value in block.terminator.operands]


@edit(FUNCTION)
def same_condition(function: Operation) -> int:
    """Two branches on one condition, or on it and its negation, with no effect between, are one."""
    previous: dict[Block, Operation] = {}
    count = 0
    for op in function.statements()[1:]:
        if op.is_alive and (op.regions or op.effect is not Effect.NONE):
            block = op.block
            both = _joined(previous[block], op) if block in previous else None
            previous[block] = both or op
            count += both is not None
    return count


def _joined(first: Operation, second: Operation) -> Operation | None:
    """The second moves up into the first, past pure ops only, and none that it reads."""
    if not (first.is_alive and first.name == second.name in _JOINED and first.precedes(second)):
        return None
    if len(first.regions) != len(second.regions):
        return None
    a, b = first.operands[0], second.operands[0]
    if first.has_tags or second.has_tags or not (a == b or a == _negated(b) or b == _negated(a)):
        return None
    read = dict.fromkeys(v.op for op in within(*blocks_of(second)) for v in op.operands)
    between = [op for op in read if op and op.block == first.block and first.precedes(op)]
    if not all(map(is_constant, between)):
        return None
    if first in read and feeds_affine_op(*first.results):
        return None

    for constant in between:
        constant.move_before(first)
    later = second.regions if a == b else second.regions[::-1]
    for earlier, blocks in zip(first.regions, later):
        if first in read:
            _substitute(within(*blocks), dict(zip(first.results, earlier[0].terminator.operands)))
    types, count = types_of([*first.results, *second.results]), len(first.results)
    both = first.insert(first.name, [a], types, regions=first.regions)
    for side, blocks in enumerate(later):
        _extend(both, side, blocks)
    replace(second, both.results[count:])
    replace(first, both.results[:count])
    return both


def _substitute(ops: Iterable[Operation], values: dict[Value, Value]) -> None:
    for op in ops:
        for position, operand in enumerate(op.operands):
            if operand in values:
                op.set_operand(position, values[operand])


def _extend(op: Operation, side: int, blocks: Sequence[Block]) -> None:
    if not op.regions[side]:
        op.adopt(side, blocks)
    elif blocks:
        end = op.regions[side][0].terminator
        set_operands(end, [*end.operands, *splice(blocks[0], end)])


@edit("scf.execute_region", "memref.alloca_scope")
def region_inlined(op: Operation) -> bool:
    """A region that runs once needs no op around it, unless that frees the stack."""
    (region,) = op.regions
    if len(region) != 1 or op.attrs.get("no_inline"):
        return False
    if region[0].terminator.name not in ("scf.yield", "memref.alloca_scope.return"):
        return False
    if op.name == "memref.alloca_scope" and _frees_stack(op):
        parent = op.parent
        ends_scope = (
            parent and parent.name in ("func.func", op.name) and len(parent.regions[0]) == 1
        )
        if not (ends_scope and steps_of(op.block)[-1] is op):
            return False
    return inline(op, region)


def _frees_stack(scope: Operation) -> bool:
    """A loop is to free its own stack, but lowerings do not. That matters if the scope repeats."""
    repeats = any(
        holder.name in (*_FREEING, "scf.while") or len(blocks_of(holder)) > len(holder.regions)
        for holder in holders_of(scope)
    )
    pending = scope.body.ops
    for op in pending:
        if op.name in (scope.name, "memref.alloc") or (op.name in _FREEING and not repeats):
            continue
        if op.regions and op.name.startswith(("affine.", "scf.")):
            pending += [inner for block in blocks_of(op) for inner in block.ops]
        elif op.effect & (Effect.ALLOCATE | Effect.OTHER):
            return True
    return False
