"""The interaction graph as a table, JSON, GraphML and DOT."""

from __future__ import annotations

import json
import math
from collections import Counter
from textwrap import indent
from typing import Any

import networkx as nx

from eqopt.egraph.extract.cost import Cost
from eqopt.study.drawing import quoted

FORMAT_VERSION = 1


def as_data(graph: nx.MultiDiGraph[str]) -> dict[str, Any]:
    return {
        "version": FORMAT_VERSION,
        "rules": [{"name": name, **data} for name, data in graph.nodes(data=True)],
        "edges": [{"cause": a, "target": b, **data} for a, b, data in graph.edges(data=True)],
        "loops": graph.graph["loops"],
        "loop_variants": graph.graph["loop_variants"],
    }


def as_json(graph: nx.MultiDiGraph[str]) -> str:
    return json.dumps(as_data(graph), indent=1) + "\n"


def as_graphml(graph: nx.MultiDiGraph[str]) -> str:
    flat = graph.copy()
    flat.graph.update({name: json.dumps(lists) for name, lists in graph.graph.items()})
    flat.graph["version"] = FORMAT_VERSION
    return "\n".join(nx.generate_graphml(flat)) + "\n"


def as_dot(graph: nx.MultiDiGraph[str]) -> str:
    lines = ["digraph interactions {", "  rankdir=LR; node [shape=box];"]
    for cause, target, data in graph.edges(data=True):
        colour = "red" if data.get("harmful") else "orange" if "witness" in data else "darkgreen"
        style = f"[label={data['kind']}, color={colour}]"
        lines.append(f"  {quoted(cause)} -> {quoted(target)} {style};")
    return "\n".join([*lines, "}", ""])


def as_table(graph: nx.MultiDiGraph[str], with_witnesses: bool) -> str:
    """The most harmful edges first."""
    edges = sorted(graph.edges(data=True), key=lambda edge: edge[2].get("rank", math.inf))
    width = max((len(cause) for cause, _, _ in edges), default=0)
    lines = []
    for cause, target, data in edges:
        lines.append(f"{cause:{width}}  {data['kind']:8}  {target}{_harm(data)}")
        if with_witnesses and "witness" in data:
            lines.append(indent(data["witness"].rstrip(), "    "))
            lines += [
                f"    {rule} first{among}: {data[f'{first}{suffix}_cost']}"
                for suffix, among in (("", ""), ("_alone", ", the two alone"))
                for rule, first in ((cause, "cause_first"), (target, "target_first"))
            ]
    for loop, variants in zip(graph.graph["loops"], graph.graph["loop_variants"]):
        more = f"  (and {variants - 1} alike)" if variants > 1 else ""
        lines.append(f"loop: {' -> '.join([*loop, loop[0]])}{more}")
    kinds = Counter(data["kind"] for _, _, data in edges)
    harmful, alone = (
        sum(data.get(field, False) for _, _, data in edges)
        for field in ("harmful", "harmful_alone")
    )
    lines.append(
        f"{kinds['enables']} enables, {kinds['disables']} disables ({harmful} harmful with all "
        f"rules, {alone} with the two alone), {len(graph.graph['loops'])} loops"
    )
    return "\n".join(lines) + "\n"


def _harm(data: dict[str, Any]) -> str:
    verdicts = []
    for suffix, title in (("", "harmful"), ("_alone", "harmful alone")):
        if data.get(f"harmful{suffix}"):
            excess = {
                name: data[f"cause_first{suffix}_{name}"] - data[f"target_first{suffix}_{name}"]
                for name in Cost._fields
            }
            amounts = [f"{name.replace('_', ' ')} {n:+}" for name, n in excess.items() if n]
            verdicts.append(f"  ({title}: {', '.join(amounts)})")
    return "".join(verdicts)
