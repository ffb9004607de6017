"""Folds of `scf.if`, of its like, and of assertions."""

from __future__ import annotations

from eqopt.frontend.bindings import ir
from eqopt.frontend.c_api import address
from eqopt.frontend.folds.editor import Editor, folds
from eqopt.frontend.folds.walking import (
    by_address,
    constant_before,
    create,
    definer_of,
    dominates,
    is_made_in,
    is_used,
    literal_integer,
    made_by,
    terminator_of,
    within,
)
from eqopt.frontend.mlir.effects import Effect


@folds("scf.if")
def _if(editor: Editor, op: ir.Operation) -> None:
    condition = op.operands[0]
    if (known := editor.evaluate(condition)) is not None:
        editor.inline(op, op.regions[0 if known else 1], "constant_if")
        return
    if not len(op.results):
        return
    choices = list(zip(op.results, *(terminator_of(region).operands for region in op.regions)))
    for result, yes, no in choices:
        if yes == no:
            editor.forward(result, yes, "if_yields_one_value")
        elif result.type == condition.type and (
            (literal_integer(yes), literal_integer(no)) == (-1, 0)
        ):
            editor.forward(result, condition, "if_yields_condition")
    used = [choice for choice in choices if is_used(choice[0])]
    if len(used) == 1 and editor.is_droppable(op):
        result, yes, no = used[0]
        is_scalar = isinstance(result.type, (ir.IntegerType, ir.IndexType, ir.FloatType))
        if is_scalar and not any(is_made_in(value, op) for value in (yes, no)):
            select = create("arith.select", [condition, yes, no], [result.type], op)
            editor.forward(result, select.result, "if_to_select")


@folds("scf.if")
def _known_condition(editor: Editor, op: ir.Operation) -> None:
    """Within a branch, the condition is what led there: to branch on poison is undefined."""
    condition = op.operands[0]
    for region, known in zip(op.regions, (-1, 0)):
        inside = [inner for block in region for top in block for inner in within(top.operation)]
        places = [
            (inner, place)
            for inner in inside
            for place, operand in enumerate(inner.operands)
            if operand == condition and editor.is_alive(inner)
        ]
        if places:
            constant = constant_before(inside[0], condition.type, known)
            for inner, place in places:
                inner.operands[place] = constant
            editor.done["condition_in_branch"] += 1


@folds("scf.if")
def _negated_condition(editor: Editor, op: ir.Operation) -> None:
    negation, (yes, no) = made_by(op.operands[0], "arith.xori"), op.regions
    if negation is None or not len(no.blocks):
        return
    for condition, other in (negation.operands, list(negation.operands)[::-1]):
        if literal_integer(other) == -1 and literal_integer(condition) is None:
            op.operands[0] = condition
            yes.blocks[0].append_to(no)
            no.blocks[0].append_to(yes)
            editor.done["negated_condition"] += 1


@folds("scf.if")
def _same_condition(editor: Editor, second: ir.Operation) -> None:
    """The second moves up into the first, past pure ops only, and none that it reads."""
    first = editor.previous.get(second.block)
    if first is None or first.name != "scf.if" or first.operands[0] != second.operands[0]:
        return
    is_plain = not len(first.attributes) and not len(second.attributes)
    if not (is_plain and editor.is_alive(first) and dominates(first, second)):
        return
    read = by_address(filter(None, (definer_of(v) for op in within(second) for v in op.operands)))
    between = [op for op in read.values() if op.block == first.block and dominates(first, op)]
    if not all(op.name == "arith.constant" for op in between):
        return
    for constant in between:
        constant.move_before(first)

    results = [*first.results, *second.results]
    both = create("scf.if", [first.operands[0]], [value.type for value in results], first, first)
    editor.effects[address(both)] = Effect.OTHER  # it must outlive the old yields, which read it
    for target, earlier, later in zip(both.regions, first.regions, second.regions):
        _join(editor, target, earlier, later)
    editor.replace(first, list(both.results)[: len(first.results)], "same_condition")
    editor.replace(second, list(both.results)[len(first.results) :], "same_condition")


def _join(editor: Editor, target: ir.Region, earlier: ir.Region, later: ir.Region) -> None:
    """Move two branches into one. In the later, the earlier op's results are what it yields."""
    ends = [terminator_of(region) for region in (earlier, later) if len(region.blocks)]
    if not ends:
        return
    end = ir.Operation.create("scf.yield", loc=ends[0].location, ip=False)
    target.blocks.append().append(end)
    known = dict(zip(earlier.owner.results, ends[0].operands))
    for op in [top.operation for region in (earlier, later) for block in region for top in block]:
        for inner in within(op) if known else ():
            for place, operand in enumerate(inner.operands):
                if operand in known:
                    inner.operands[place] = known[operand]
        if op not in ends:
            op.move_before(end)
    create("scf.yield", [value for old in ends for value in old.operands], [], end)
    end.erase()


@folds("scf.index_switch")
def _switch(editor: Editor, op: ir.Operation) -> None:
    if (known := editor.evaluate(op.operands[0])) is not None:
        cases = list(op.attributes["cases"])
        region = op.regions[cases.index(known) + 1 if known in cases else 0]
        editor.inline(op, region, "constant_switch")


@folds("scf.execute_region")
def _execute_region(editor: Editor, op: ir.Operation) -> None:
    region = op.regions[0]
    is_straight = len(region.blocks) == 1 and terminator_of(region).name == "scf.yield"
    if is_straight and "no_inline" not in op.attributes:
        editor.inline(op, region, "region_inlined")


@folds("cf.assert")
def _assert(editor: Editor, op: ir.Operation) -> None:
    if editor.evaluate(op.operands[0]):
        editor.replace(op, [], "true_assertion")
