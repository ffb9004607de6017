"""What the lifter needs to know of regions: order, dominance, loops, and where to keep out."""

from __future__ import annotations

from typing import Any, NamedTuple

# Any other op may run its regions many times.
_RUNS_AT_MOST_ONCE = {
    *("affine.if", "scf.execute_region", "scf.if", "scf.index_switch"),
    *("stablehlo.case", "stablehlo.if"),
}
_LINALG_WITH_FREE_BODIES = {"linalg.generic", "linalg.map", "linalg.reduce"}


class Visit(NamedTuple):
    block: Any
    dominator: int | None  # its place in the list of visits
    in_cycle: bool
    reachable: bool = True


def may_loop(name: str) -> bool:
    return name not in _RUNS_AT_MOST_ONCE


def has_fixed_body(name: str) -> bool:
    """Whether the ops inside mean something else there, or must keep their form."""
    if name.startswith("linalg."):
        return name not in _LINALG_WITH_FREE_BODIES
    return name in ("vector.mask", "scf.forall.in_parallel") or name.startswith(
        ("irdl.", "pdl.", "pdl_interp.", "transform.", "emitc.expression")
    )


def visits_of(region: Any) -> list[Visit]:
    """A region's blocks, each after the one that dominates it; unreachable ones last."""
    blocks = list(region.blocks)
    if len(blocks) < 2:
        return [Visit(block, None, False) for block in blocks]

    import networkx as nx

    number = {block: i for i, block in enumerate(blocks)}
    flow: nx.DiGraph[int] = nx.DiGraph()
    flow.add_nodes_from(number.values())
    for block in blocks:
        if len(block.operations):
            last = block.operations[len(block.operations) - 1]
            flow.add_edges_from((number[block], number[target]) for target in last.successors)
    dominators = nx.immediate_dominators(flow, 0)
    cyclic = {i for part in nx.strongly_connected_components(flow) if len(part) > 1 for i in part}
    cyclic.update(nx.nodes_with_selfloops(flow))
    order = list(nx.dfs_postorder_nodes(flow, 0))[::-1]
    place = {i: position for position, i in enumerate(order)}
    return [
        *(Visit(blocks[i], place[dominators[i]] if i else None, i in cyclic) for i in order),
        *(Visit(block, None, False, False) for i, block in enumerate(blocks) if i not in place),
    ]
