"""A saturated e-graph as plain lists, numbered the same way whatever order the rules ran in."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from eqopt.egraph.saturate.database import Database
from eqopt.egraph.terms.nodes import Head, Node

ENode = tuple[Head, tuple[int, ...]]


@dataclass(frozen=True)
class Snapshot:
    nodes: list[list[ENode]]  # of each class
    better: dict[int, list[int]]  # the classes that may stand in for a class
    class_of: dict[Node, int]  # for the nodes that were loaded
    class_of_value: dict[Any, int]  # for egglog's own values


def read_back(database: Database) -> Snapshot:
    functions = database.rows()
    number = database.egglog.value_to_i64

    values = {number(row.inputs[0]): row.output for row in functions["Id"].rows}
    classes: dict[Any, int] = {}
    class_of = {
        node: classes.setdefault(values.get(identity, node), len(classes))
        for node, identity in database.ids.items()
    }

    heads = database.heads
    rows = []
    for table in database.tables.values():
        for row in functions[table].rows:
            head, *operands = row.inputs
            rows.append((row.output, heads[number(head)], operands))
    _number_new_classes([row for row in rows if row[0] not in classes], classes)

    nodes: list[list[ENode]] = [[] for _ in classes]
    for value, head, operands in rows:
        nodes[classes[value]].append((head, tuple([classes[operand] for operand in operands])))
    for node in database.unmatched:
        nodes[class_of[node]].append((node.head, tuple([class_of[arg] for arg in node.args])))
    for members in nodes:
        if len(members) > 1:
            members.sort(key=lambda node: (node[1], node[0].key))

    better = defaultdict(list)
    for worse, improved in sorted(
        [classes[value] for value in row.inputs] for row in functions["Better"].rows
    ):
        if worse != improved:
            better[worse].append(improved)
    return Snapshot(nodes, dict(better), class_of, classes)


def _number_new_classes(rows: list[tuple[Any, Head, list[Any]]], classes: dict[Any, int]) -> None:
    """Number classes in waves, each by the least of its nodes whose operands have numbers."""
    waiting = defaultdict(list)
    while rows:
        ready = []
        for row in rows:
            if row[0] in classes:
                continue
            missing = [operand for operand in row[2] if operand not in classes]
            if missing:
                waiting[missing[0]].append(row)
            else:
                ready.append(([classes[operand] for operand in row[2]], row[1].key, row[0]))
        ready.sort(key=lambda entry: entry[:2])
        rows = []
        for _, _, value in ready:
            if value not in classes:
                classes[value] = len(classes)
                rows += waiting.pop(value, ())
