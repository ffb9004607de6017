"""Folds of a region's blocks: branches that are decided, blocks that follow on, and lost ones."""

from __future__ import annotations

from collections import Counter

from eqopt.frontend.bindings import ir
from eqopt.frontend.folds.editor import Evaluate
from eqopt.frontend.folds.walking import (
    redirect,
    width_of,
)


def simplify_blocks(region: ir.Region, evaluate: Evaluate) -> Counter[str]:
    done: Counter[str] = Counter()
    entry, *_ = blocks = list(region.blocks)
    # A successor's wrapper dies with its branch, so blocks are always held by the region's.
    own = {block: block for block in blocks}
    reachable = _reachable(entry)
    entries = Counter(own[target] for block in reachable for target in _end(block).successors)
    merged = set()

    def leave(targets: list[ir.Block]) -> None:
        """Drop edges, and with them those out of blocks that can no longer be entered."""
        for target in targets:
            entries[target] -= 1
            if not entries[target]:
                targets += [own[after] for after in _end(target).successors]

    for block in [own[block] for block in reachable]:
        while block not in merged and (block == entry or entries[block]):
            end = _end(block)
            if (taken := _taken(end, evaluate)) is not None:
                targets = [own[target] for target in end.successors]
                _jump(end, targets.pop(taken), _passed(end, taken))
                leave(targets)
                done["constant_branch"] += 1
            elif (
                end.name == "cf.br"
                and end.successors[0] != block
                and entries[end.successors[0]] == 1
            ):
                merged.add(own[end.successors[0]])
                _append_target(end)
                done["blocks_merged"] += 1
            else:
                break

    kept = set(_reachable(entry))
    if lost := [block for block in blocks if block not in kept]:
        _erase(lost, region.owner.location)
        done["unreachable_block"] += len(lost) - len(merged)
    return +done


def _end(block: ir.Block) -> ir.Operation:
    return block.operations[-1].operation


def _reachable(entry: ir.Block) -> list[ir.Block]:
    found, seen = [entry], {entry}
    for block in found:
        for target in _end(block).successors:
            if target not in seen:
                seen.add(target)
                found.append(target)
    return found


def _taken(end: ir.Operation, evaluate: Evaluate) -> int | None:
    """Which successor a conditional branch goes to, if that is known or makes no difference."""
    if end.name not in ("cf.cond_br", "cf.switch"):
        return None
    edges = [(target, _passed(end, place)) for place, target in enumerate(end.successors)]
    if edges.count(edges[0]) == len(edges):
        return 0
    if (number := evaluate(end.operands[0])) is None:
        return None
    if end.name == "cf.cond_br":
        return 0 if number else 1
    width = width_of(end.operands[0].type)
    if width not in (8, 16, 32, 64):  # the bindings read no others
        return None
    cases = [int(case) % 2**width for case in end.attributes["case_values"]]
    return cases.index(number % 2**width) + 1 if number % 2**width in cases else 0


def _passed(end: ir.Operation, place: int) -> list[ir.Value]:
    """The operands for one successor. They follow the condition, in the successors' order."""
    *earlier, count = [len(target.arguments) for target in end.successors][: place + 1]
    return list(end.operands)[1 + sum(earlier) :][:count]


def _jump(end: ir.Operation, target: ir.Block, operands: list[ir.Value]) -> None:
    place = ir.InsertionPoint(end)
    ir.Operation.create("cf.br", [], operands, successors=[target], loc=end.location, ip=place)
    end.erase()


def _append_target(end: ir.Operation) -> None:
    target = end.successors[0]
    for argument, value in zip(target.arguments, end.operands):
        redirect(argument, value)
    for op in list(target.operations):
        op.operation.move_before(end)
    end.erase()


def _erase(blocks: list[ir.Block], location: ir.Location) -> None:
    """The bindings erase only ops, and these blocks may use one another."""
    holder = ir.Operation.create("builtin.module", regions=1, loc=location, ip=False)
    for block in blocks:
        block.append_to(holder.regions[0])
    holder.erase()
