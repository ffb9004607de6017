"""An e-graph for other tools: the serialised format of egg and egglog, DOT, and egglog itself."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from eqopt.egraph.engine import Engine
from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.ops import LEAF
from eqopt.egraph.terms.revision import Revision
from eqopt.study.notation import expression

FORMAT_VERSION = 1
_DEAREST = 1e30


class Picture:
    """All that one run has put in its e-graph. The nodes of the output are `chosen`."""

    def __init__(
        self, engine: Engine, revisions: Iterable[Revision], names: Mapping[Node, str]
    ) -> None:
        assert engine.proofs
        self.proofs, self.costs, self.names = engine.proofs, engine.costs, names
        self.closure = closure = self.proofs.closure
        self._chosen, self._roots = set[tuple[Any, ...]](), []
        for revision in revisions:
            self.proofs.refresh(nodes := revision.nodes())
            self._chosen.update(self._signature(self.proofs.term_of[node]) for node in nodes)
            self._roots += [self.proofs.term_of[revision.current(r)] for r in revision.unit.roots]
        self._numbers = {leader: number for number, leader in enumerate(closure.members)}

    def _signature(self, term: Node) -> tuple[Any, ...]:
        return (term if term.op is LEAF else term.head, *map(self.closure.leader, term.args))

    def class_name(self, term: Node) -> str:
        return f"0.{self._numbers[self.closure.leader(term)]}"

    def serialised(self) -> dict[str, Any]:
        """`chosen` and `version` are ours; the readers of this format pass over them."""
        rows: dict[Node, dict[Any, tuple[str, Sequence[Node], float]]] = {}
        for leader, members in self.closure.members.items():
            rows[leader] = {
                self._signature(term): (self._label(term), term.args, sum(self.costs.of(term.head)))
                for term in members
            }
        for (worse, better), _ in self.proofs.improvements_by_class():
            if worse is not better:
                rows[worse][better] = ("improves to", [better], 0)
        nodes = {
            f"{self.class_name(leader)}.{index}": {
                "op": label,
                "children": [f"{self.class_name(child)}.0" for child in children],
                "eclass": self.class_name(leader),
                "cost": float(min(cost, _DEAREST)),
                "chosen": key in self._chosen,
            }
            for leader, own in rows.items()
            for index, (key, (label, children, cost)) in enumerate(own.items())
        }
        return {
            "version": FORMAT_VERSION,
            "nodes": nodes,
            "root_eclasses": list(dict.fromkeys(map(self.class_name, self._roots))),
            "class_data": {self.class_name(term): {"type": term.type.text} for term in rows},
        }

    def _label(self, term: Node) -> str:
        if term.op is LEAF:
            return self.names.get(term, "leaf")
        return expression(term, lambda node: None) if term.literal else term.head.name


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


def egglog_program(engine: Engine) -> str:
    """What egglog was sent, with Python's answers as facts, and checks of what it found."""
    database = engine.database
    legend = [f"; head {i}: {head.key!a}" for i, head in enumerate(database.heads)]
    return "\n".join([*legend, *(database.transcript or ()), ""])
