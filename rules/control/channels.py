"""How values flow into, round and out of an op with regions.

Loops and branches differ only in their channels, so a law on channels holds for them all.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from eqopt.egraph.terms.ssa import Operation, Value
from eqopt.rules.control.walking import blocks_of, is_placed, replace, set_operands, types_of

BRANCHES = (
    "scf.if",
    "scf.index_switch",
    "affine.if",
    "scf.execute_region",
    "stablehlo.if",
    "stablehlo.case",
)
LOOPS = ("scf.for", "affine.for", "scf.while", "stablehlo.while")

_ENDS = ("scf.yield", "affine.yield", "scf.condition", "stablehlo.return")

Place = tuple[Operation, int]


@dataclass(eq=False)
class Channel:
    """Each of the `values` is always what one of the operands at `places` last was."""

    places: list[Place]
    values: list[Value]

    @property
    def sources(self) -> list[Value]:
        return [op.operands[position] for op, position in self.places]


def channels_of(op: Operation) -> list[Channel]:
    """Channels that are fed by the same ops list their places and values in the same order."""
    results, blocks = op.results, blocks_of(op)
    ends = [block.terminator for block in blocks]
    if op.name == "scf.execute_region":
        ends = [end for end in ends if end.name == "scf.yield"]
    elif len(blocks) > len(op.regions):
        return []
    if not ends or is_placed(op) or any(end.name not in _ENDS for end in ends):
        return []
    if op.name in BRANCHES:
        return [Channel([(end, i) for end in ends], [value]) for i, value in enumerate(results)]
    if op.name == "scf.while":
        test, back = ends
        entering, passed = (block.arguments for block in blocks)
        return [
            *(Channel([(op, i), (back, i)], [value]) for i, value in enumerate(entering)),
            *(Channel([(test, i)], [*pair]) for i, pair in enumerate(zip(passed, results), 1)),
        ]
    first = len(op.operands) - len(results)
    arguments = [block.arguments[len(block.arguments) - len(results) :] for block in blocks]
    channels = [
        Channel([(op, first + i), (ends[-1], i)], list(values))
        for i, values in enumerate(zip(*arguments, results))
    ]
    is_uniform = all(len({v.type for v in (*c.values, *c.sources)}) == 1 for c in channels)
    return channels if is_uniform else []


def cut(op: Operation, channels: Sequence[Channel], dead: Sequence[Operation] = ()) -> None:
    """Rebuild the op without these channels. Only they and the `dead` ops may use their values."""
    places: dict[Operation, set[int]] = defaultdict(set)
    for channel in channels:
        for user, position in channel.places:
            places[user].add(position)
    dropped = places.pop(op, set())
    for end, positions in places.items():
        set_operands(end, [value for i, value in enumerate(end.operands) if i not in positions])
    _erase(dead)

    values = {value for channel in channels for value in channel.values}
    for block in blocks_of(op):
        for position, argument in reversed(list(enumerate(block.arguments))):
            if argument in values:
                block.erase_argument(position)
    kept = [value for i, value in enumerate(op.operands) if i not in dropped]
    operands: Sequence[Value | Sequence[Value]] = kept
    if op.name == "affine.for":
        lower, upper, _ = op.groups
        operands = [lower, upper, kept[len(lower) + len(upper) :]]
    results = [result for result in op.results if result not in values]
    new = op.insert(op.name, operands, types_of(results), like=op, regions=op.regions)
    renamed = dict(zip(results, new.results))
    replace(op, [renamed.get(result, result) for result in op.results])


def _erase(ops: Sequence[Operation]) -> None:
    """Each after its users, which are among them."""
    doomed, pending = set(ops), list(ops)
    while pending:
        op = pending.pop()
        if op.is_alive and not any(result.is_used for result in op.results):
            pending += [value.op for value in op.operands if value.op in doomed and value.op]
            pending += ops if op.regions else ()
            op.erase()
