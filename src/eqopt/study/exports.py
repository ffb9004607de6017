"""The interaction graph as a table, JSON, GraphML and DOT."""

from __future__ import annotations

import json
from collections import Counter
from textwrap import indent
from typing import Any

import networkx as nx

from eqopt.study.drawing import quoted

FORMAT_VERSION = 1


def as_data(graph: nx.MultiDiGraph[str]) -> dict[str, Any]:
    return {
        "version": FORMAT_VERSION,
        "rules": [{"name": name, **data} for name, data in graph.nodes(data=True)],
        "edges": [{"cause": a, "target": b, **data} for a, b, data in graph.edges(data=True)],
        "loops": graph.graph["loops"],
    }


def as_json(graph: nx.MultiDiGraph[str]) -> str:
    return json.dumps(as_data(graph), indent=1) + "\n"


def as_graphml(graph: nx.MultiDiGraph[str]) -> str:
    flat = graph.copy()
    flat.graph.update(version=FORMAT_VERSION, loops=json.dumps(graph.graph["loops"]))
    return "\n".join(nx.generate_graphml(flat)) + "\n"


def as_dot(graph: nx.MultiDiGraph[str]) -> str:
    lines = ["digraph interactions {", "  rankdir=LR; node [shape=box];"]
    for cause, target, data in graph.edges(data=True):
        colour = "red" if data.get("harmful") else "orange" if "witness" in data else "darkgreen"
        style = f"[label={data['kind']}, color={colour}]"
        lines.append(f"  {quoted(cause)} -> {quoted(target)} {style};")
    return "\n".join([*lines, "}", ""])


def as_table(graph: nx.MultiDiGraph[str], with_witnesses: bool) -> str:
    """Harmful edges first."""
    edges = sorted(
        graph.edges(data=True), key=lambda edge: (not edge[2].get("harmful"), edge[2]["kind"])
    )
    width = max((len(cause) for cause, _, _ in edges), default=0)
    lines = []
    for cause, target, data in edges:
        harm = "  (harmful)" if data.get("harmful") else ""
        lines.append(f"{cause:{width}}  {data['kind']:8}  {target}{harm}")
        if harm and with_witnesses:
            lines += [
                indent(data["witness"].rstrip(), "    "),
                f"    {cause} first: {data['cause_first_cost']}",
                f"    {target} first: {data['target_first_cost']}",
            ]
    lines += [f"loop: {' -> '.join([*loop, loop[0]])}" for loop in graph.graph["loops"]]
    kinds = Counter(data["kind"] for _, _, data in edges)
    harmful = sum(bool(data.get("harmful")) for _, _, data in edges)
    lines.append(
        f"{kinds['enables']} enables, {kinds['disables']} disables ({harmful} harmful), "
        f"{len(graph.graph['loops'])} loops"
    )
    return "\n".join(lines) + "\n"
