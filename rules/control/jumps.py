"""Edits of a region's blocks: branches that are decided, blocks that follow on, and lost ones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from eqopt.egraph.language.edits import FUNCTION, edit
from eqopt.egraph.terms.ssa import Block, Operation, Value
from eqopt.rules.control.walking import replace, types_of, users_of

# Blocks of other ops may mean more than control flow, or have their address taken.
_WITH_PLAIN_BLOCKS = ("func.func", "scf.execute_region")
_JUMPS = ("cf.br", "cf.cond_br", "cf.switch")


class _Edge(NamedTuple):
    target: Block
    passed: list[Value]


def _edges(end: Operation) -> list[_Edge]:
    """The operands for each successor follow the condition, in the successors' order."""
    if end.name not in _JUMPS or end.parent is None or end.parent.name not in _WITH_PLAIN_BLOCKS:
        return []
    rest = iter(end.operands[end.name != "cf.br" :])
    return [_Edge(target, [next(rest) for _ in target.arguments]) for target in end.successors]


def _jump(end: Operation, edge: _Edge) -> bool:
    holder, left = end.block.parent, end.successors
    end.insert("cf.br", edge.passed, to=[edge.target])
    end.erase()
    _erase_abandoned(holder, left)
    return True


def _erase_abandoned(holder: Operation, blocks: list[Block]) -> None:
    """At once, so that the blocks that they led to can be merged in the same sweep."""
    lost: dict[Block, None] = {}
    for block in blocks:
        if block not in lost and all(entry in lost for entry in block.predecessors):
            lost[block] = None
            blocks += block.terminator.successors
    values = [
        v for block in lost for v in block.arguments + [r for o in block.ops for r in o.results]
    ]
    if lost and all(_block_in(holder, user) in lost for user in users_of(*values)):
        holder.erase_blocks(list(lost))


def _block_in(holder: Operation, op: Operation) -> Block:
    while (parent := op.parent) is not holder and parent is not None:
        op = parent
    return op.block


def _case_taken(end: Operation, number: int) -> int | None:
    if end.name == "cf.cond_br":
        return 0 if number else 1
    cases = _cases(end)
    return cases.index(number) + 1 if number in cases else 0 if cases else None


def _cases(switch: Operation) -> list[int]:
    literal = switch.attrs["case_values"]
    return [] if literal is None or literal.data is None else literal.array.tolist()


def _still_open(end: Operation, edges: list[_Edge]) -> list[_Edge]:
    """The ways that remain to a switch, if only a switch on the same value leads to it."""
    entries = set(end.block.predecessors) if edges and end.name == "cf.switch" else set()
    earlier = entries.pop().terminator if len(entries) == 1 else end
    if earlier is end or earlier.name != end.name or earlier.operands[0] != end.operands[0]:
        return edges
    default, *targets = earlier.successors
    leads_here = {n: target == end.block for n, target in zip(_cases(earlier), targets)}
    ways = dict(zip(_cases(end), edges[1:]))
    if (len(leads_here), len(ways)) != (len(targets), len(edges) - 1):
        return edges
    if default == end.block:
        return [edges[0], *(edge for n, edge in ways.items() if leads_here.get(n, True))]
    return [ways.get(n, edges[0]) for n, is_here in leads_here.items() if is_here]


@edit("cf.cond_br", "cf.switch")
def constant_branch(end: Operation) -> bool:
    """A branch goes one way if its condition is known, or if its ways that are defined agree."""
    edges = _edges(end)
    ways = [e for e in _still_open(end, edges) if e.target.ops[0].name != "ub.unreachable"]
    ways = ways or edges[:1]
    if ways and ways.count(ways[0]) == len(ways):
        return _jump(end, ways[0])
    number = end.operands[0].integer
    taken = None if number is None or not edges else _case_taken(end, number)
    return taken is not None and _jump(end, edges[taken])


@edit("cf.cond_br")
def branch_to_select(end: Operation) -> bool:
    """Two ways to one block, with one scalar that differs, are one way and a select."""
    edges = _edges(end)
    if not edges or edges[0].target != edges[1].target:
        return False
    pairs = list(zip(edges[0].passed, edges[1].passed))
    if [yes.type.is_shaped for yes, no in pairs if yes != no] != [False]:
        return False
    passed = [
        yes
        if yes == no
        else end.insert("arith.select", [end.operands[0], yes, no], [yes.type]).result
        for yes, no in pairs
    ]
    return _jump(end, _Edge(edges[0].target, passed))


@edit("cf.br")
def blocks_merged(end: Operation) -> bool:
    """A block that is entered only by a plain jump continues the block that jumps."""
    edges = _edges(end)
    if not edges or edges[0].target == end.block:
        return False
    target, passed = edges[0]
    entries = target.predecessors
    if (next(entries) and next(entries, None)) or any(value.block == target for value in passed):
        return False
    for argument, value in zip(target.arguments, passed):
        argument.replace_with(value)
    for op in target.ops:
        op.move_before(end)
    holder = end.block.parent
    end.erase()
    holder.erase_blocks([target])
    return True


def _beyond(edge: _Edge) -> _Edge | None:
    """Where the edge leads on to, if its target only jumps."""
    end, arguments = edge.target.terminator, edge.target.arguments
    if end.name != "cf.br" or len(edge.target.ops) > 1 or set(users_of(*arguments)) - {end}:
        return None
    given = dict(zip(arguments, edge.passed))
    return _Edge(end.successors[0], [given.get(value, value) for value in end.operands])


def _final(edge: _Edge) -> _Edge:
    seen, last = {edge.target}, edge
    while (onward := _beyond(last)) is not None:
        if onward.target in seen:
            return edge
        seen.add((last := onward).target)
    return last


@edit(*_JUMPS)
def block_skipped(end: Operation) -> bool:
    """A way to a block that only jumps may lead straight to where that goes."""
    edges = _edges(end)
    onward = list(map(_final, edges))
    if onward == edges:
        return False
    holder = end.block.parent
    _set_edges(end, onward)
    _erase_abandoned(holder, [edge.target for edge in edges])
    return True


def _set_edges(end: Operation, edges: Sequence[_Edge]) -> None:
    first, *others = [edge.passed for edge in edges]
    sizes: dict[str, Any] = {}
    if end.name == "cf.switch":
        sizes["case_operand_segments"] = tuple(map(len, others))
    runs = [end.operands[:1], first, [value for passed in others for value in passed]]
    operands = first if end.name == "cf.br" else runs
    end.insert(end.name, operands, like=end, to=[edge.target for edge in edges], **sizes)
    end.erase()


@edit(FUNCTION, "scf.execute_region")
def needless_argument(holder: Operation) -> int:
    """A block needs no argument that it does not use, or that is always given one value."""
    blocks = holder.regions[0] if holder.name in _WITH_PLAIN_BLOCKS else []
    if len(blocks) < 2 or len(_reachable(blocks[0])) < len(blocks):
        return 0
    ends = {block.terminator: _edges(block.terminator) for block in blocks}
    closed = {target for end, edges in ends.items() if not edges for target in end.successors}
    given: dict[Value, set[Value]] = {}
    for target, passed in (edge for edges in ends.values() for edge in edges):
        for argument, value in zip(() if target in closed else target.arguments, passed):
            given.setdefault(argument, set()).add(value)
    needless: set[Value] = set()
    for argument, values in given.items():
        values.discard(argument)
        if len(values) == 1 and values.isdisjoint(needless):
            argument.replace_with(*values)
        if not argument.is_used:
            needless.add(argument)

    for end in ends:
        edges = _edges(end)
        if any(not needless.isdisjoint(edge.target.arguments) for edge in edges):
            _set_edges(end, [_without(needless, edge) for edge in edges])
    for block in blocks[1:]:
        for argument in reversed(block.arguments):
            if argument in needless:
                block.erase_argument(argument.position)
    return len(needless)


def _without(arguments: set[Value], edge: _Edge) -> _Edge:
    pairs = zip(edge.target.arguments, edge.passed)
    return _Edge(edge.target, [value for argument, value in pairs if argument not in arguments])


def _reachable(entry: Block) -> set[Block]:
    found, pending = {entry}, [entry]
    while pending:
        fresh = set(pending.pop().terminator.successors) - found
        found |= fresh
        pending += fresh
    return found


@edit(FUNCTION, "scf.execute_region")
def unreachable_block(op: Operation) -> int:
    """A block that no branch leads to never runs."""
    blocks = op.regions[0] if op.name in _WITH_PLAIN_BLOCKS else []
    if len(blocks) < 2:
        return 0
    seen = _reachable(blocks[0])
    if lost := [block for block in blocks if block not in seen]:
        op.erase_blocks(lost)
    return len(lost)


@edit(FUNCTION, "scf.execute_region")
def blocks_inlined(holder: Operation) -> int:
    """The blocks of an `scf.execute_region` may join those around it."""
    if holder.name not in _WITH_PLAIN_BLOCKS:
        return 0
    count = 0
    for block in holder.regions[0] if any(map(_has_blocks, holder.statements()[1:])) else ():
        ops = block.ops
        for position in reversed([i for i, op in enumerate(ops) if _has_blocks(op)]):
            ops[position:] = [_inline_blocks(holder, ops[position], ops[position + 1 :])]
            count += 1
    return count


def _has_blocks(op: Operation) -> bool:
    return op.name == "scf.execute_region" and not op.attrs["no_inline"] and len(op.regions[0]) > 1


def _inline_blocks(holder: Operation, op: Operation, tail: Sequence[Operation]) -> Operation:
    """Give the jump that now ends the op's block."""
    rest = holder.add_block(0, types_of(op.results))
    stand_in = rest.append("cf.br", rest.arguments, [rest])
    for later in tail:
        later.move_before(stand_in)
    stand_in.erase()
    blocks = op.regions[0]
    for end in [block.terminator for block in blocks]:
        if end.name == "scf.yield":
            end.insert("cf.br", end.operands, to=[rest])
            end.erase()
    holder.adopt(0, blocks)
    entry = op.insert("cf.br", [], to=blocks[:1])
    replace(op, rest.arguments)
    return entry
