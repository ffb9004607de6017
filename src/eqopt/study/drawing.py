"""An e-graph for other tools: the serialised format of egg and egglog, DOT, and egglog itself."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from eqopt.egraph.extract.slots import Option
from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.ops import LEAF
from eqopt.study.explain import Round
from eqopt.study.notation import expression
from eqopt.study.proofs import Transcript

FORMAT_VERSION = 1
_DEAREST = 1e30


def serialised(rounds: Sequence[Round]) -> dict[str, Any]:
    """Each function's e-graph, with a class for each block that needs a value.

    `chosen` and `version` are ours; the readers of this format pass over them.
    """
    nodes, classes, roots = {}, {}, []
    for number, round_ in enumerate(rounds):
        slots = round_.slots
        for slot, options in enumerate(slots.options):
            name = f"{number}.{slot}"
            head = slots.snapshot.nodes[slots.places[slot][0]][0][0]
            classes[name] = {"type": head.type.text}
            chosen = round_.choice.get(slot)
            if chosen and chosen not in options:
                options = [*options, chosen]
            for index, option in enumerate(options):
                cost = slots.costs.of(option.head) if option.head else (0,)
                nodes[f"{name}.{index}"] = {
                    "op": _label(round_, slot, option),
                    "children": [f"{number}.{operand}.0" for operand in option.operands],
                    "eclass": name,
                    "cost": float(min(sum(cost), _DEAREST)),
                    "chosen": option == chosen,
                }
        roots += [f"{number}.{slot}" for slot in slots.roots]
    return {
        "version": FORMAT_VERSION,
        "nodes": nodes,
        "root_eclasses": roots,
        "class_data": classes,
    }


def _label(round_: Round, slot: int, option: Option) -> str:
    head: Head | None = option.head
    if head is None:
        return "improves to"
    if head.op is LEAF:
        return round_.names.get(round_.slots.leaves[slot], "leaf")
    return expression(Node(head), lambda node: None) if head.literal else head.name


def quoted(text: str) -> str:
    """A DOT string."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def dot(graph: dict[str, Any]) -> str:
    lines = ["digraph egraph {", "  compound=true; node [shape=box, fontname=monospace];"]
    members: dict[str, list[str]] = {}
    for name, node in graph["nodes"].items():
        mark = ", style=filled, fillcolor=palegreen" if node["chosen"] else ""
        label = f"{quoted(name)} [label={quoted(node['op'])}{mark}];"
        members.setdefault(node["eclass"], []).append(label)
    for name, labels in members.items():
        title = f"style=dashed; label={quoted(graph['class_data'][name]['type'])};"
        lines.append(f"  subgraph {quoted('cluster' + name)} {{ {title} {' '.join(labels)} }}")
    for name, node in graph["nodes"].items():
        for child in node["children"]:
            cluster = quoted("cluster" + graph["nodes"][child]["eclass"])
            colour = "black" if node["chosen"] else "gray"
            lines.append(f"  {quoted(name)} -> {quoted(child)} [lhead={cluster}, color={colour}];")
    return "\n".join([*lines, "}", ""])


def egglog_program(round_: Round) -> str:
    """What egglog was sent, with Python's answers as facts, and checks of what it found."""
    database = round_.log.database
    assert isinstance(database, Transcript)
    legend = [f"; head {i}: {head.key!a}" for i, head in enumerate(database.heads)]
    first: dict[int, int] = {}
    checks = [
        f"(check (= (Id {first[number]}) (Id {database.ids[node]})))"
        for node, number in round_.slots.snapshot.class_of.items()
        if first.setdefault(number, database.ids[node]) != database.ids[node]
    ]
    return "\n".join([*legend, *database.program, *checks, ""])
