"""The e-graph, as tables in egglog.

There is one constructor for each op and operand count, whose first column is a head's number.
Only numbers and names of our own making are sent, never text from the input.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from eqopt.egraph.saturate.answers import table_op
from eqopt.egraph.saturate.queries import Link, Table
from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.ops import LEAF, Op

# egglog checks a rule in time quadratic in its width. Wider ops take no part in matching.
_MOST_OPERANDS = 128

PRELUDE = """(sort Term)
(constructor Id (i64) Term)
(relation Better (Term Term))
(relation LoadBetter (i64 i64))
(ruleset load) (ruleset ask) (ruleset clear) (ruleset apply) (ruleset empty)
(rule ((LoadBetter a b)) ((Better (Id a) (Id b))) :ruleset load)"""


@cache
def _bindings() -> Any:
    """egglog's extension module alone: the package around it takes ten times as long to import."""
    # Its thread pool would make runs differ, and would not survive a fork.
    os.environ.setdefault("RAYON_NUM_THREADS", "1")
    if "egglog" not in sys.modules and (package := importlib.util.find_spec("egglog")):
        folders = package.submodule_search_locations
        spec = importlib.machinery.PathFinder.find_spec("egglog.bindings", folders)
        if spec and spec.loader:
            module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            return module
    return importlib.import_module("egglog.bindings")


class Database:
    """Numbers heads and nodes, and batches commands and rows until `run`."""

    def __init__(self) -> None:
        self.egglog = _bindings().EGraph()
        self.heads: list[Head] = []
        self.ids: dict[Node, int] = {}
        self.tables: dict[Table, str] = {}
        self.unmatched: list[Node] = []  # leaves, and ops too wide for a table
        self._head_numbers: dict[Head, int] = {}
        self._loaders: set[str] = set()
        self._emptied: set[str] = set()
        self._commands = [PRELUDE]
        self._rows: dict[str, list[Sequence[int]]] = defaultdict(list)

    def number(self, head: Head) -> int:
        number = self._head_numbers.get(head)
        if number is None:
            number = self._head_numbers[head] = len(self.heads)
            self.heads.append(head)
        return number

    def table(self, op: Op, arity: int) -> str:
        name = self.tables.get((op, arity))
        if name is None:
            readable = "".join(c if c.isascii() and c.isalnum() else "_" for c in op.name)
            name = self.tables[op, arity] = f"{readable}_{arity}_{len(self.tables)}"
            self.declare(f"(constructor {name} (i64{' Term' * arity}) Term)")
        return name

    def declare(self, command: str) -> None:
        self._commands.append(command)

    def insert(self, relation: str, row: Sequence[int]) -> None:
        self._rows[relation].append(row)

    def load(self, nodes: Iterable[Node]) -> None:
        """Add nodes, operands first, as flat rows: a nested term would overflow egglog's stack."""
        ids, places = self.ids, dict[Head, tuple[list[Sequence[int]], int]]()
        for node in nodes:
            ids[node] = identity = len(ids)
            place = places.get(node.head)
            if place is None:
                if node.head.op is LEAF or len(node.args) > _MOST_OPERANDS:
                    self.unmatched.append(node)
                    continue
                place = places[node.head] = self._loader(node.head), self.number(node.head)
            place[0].append((identity, place[1], *[ids[arg] for arg in node.args]))

    def _loader(self, head: Head) -> list[Sequence[int]]:
        arity = len(head.inputs)
        table = self.table(table_op(head), arity)
        if table not in self._loaders:
            self._loaders.add(table)
            columns = "".join(f" a{i}" for i in range(arity))
            operands = "".join(f" (Id a{i})" for i in range(arity))
            self.declare(
                f"(relation Load_{table} (i64 i64{' i64' * arity}))\n"
                f"(rule ((Load_{table} n h{columns})) ((union (Id n) ({table} h{operands})))"
                " :ruleset load)"
            )
        return self._rows[f"Load_{table}"]

    def run(self, commands: str) -> list[Any]:
        """Send what is waiting, then `commands`; return egglog's outputs."""
        program, rows = self._commands, self._rows
        self._commands, self._rows = [], defaultdict(list)
        files: list[Any] = []
        try:
            program += [self._insertion(relation, some, files) for relation, some in rows.items()]
            # One by one: each piece of a parsed program carries a copy of the whole text.
            for command in program:
                self.send(command)
            return self.send(commands)
        finally:
            for file in files:
                os.unlink(file)

    def empty(self) -> None:
        """Delete the terms. Declarations and the numbers of heads stay."""
        widths = {"Id": 1, "Better": 2, "LoadBetter": 2}
        for (_, arity), table in self.tables.items():
            widths[table] = 1 + arity
            if table in self._loaders:
                widths[f"Load_{table}"] = 2 + arity
        for name in [name for name in widths if name not in self._emptied]:
            row = f"({name}{''.join(f' a{i}' for i in range(widths[name]))})"
            self.declare(f"(rule ({row}) ((delete {row})) :ruleset empty)")
        self._emptied.update(widths)
        self.run("(run empty 1)")
        self.ids, self.unmatched = {}, []

    def rows(self) -> dict[str, Any]:
        """A copy of every table, by name. Only the rows that are asked for become objects."""
        return self.egglog.freeze().functions

    def links(self) -> set[Link]:
        functions = self.rows()
        rows = {t: some for t, name in self.tables.items() if (some := functions[name].rows)}
        tables_of: dict[Any, set[Table]] = defaultdict(set)
        for table, some in rows.items():
            for row in some:
                tables_of[row.output].add(table)
        links: set[Link] = set(rows)
        for table, some in rows.items():
            columns = list(zip(*[row.inputs for row in some]))[1:]
            for position, operands in enumerate(columns):
                below = set[Table]().union(*[tables_of.get(operand, ()) for operand in operands])
                links.update((table, position, other) for other in below)
        return links

    def send(self, program: str) -> list[Any]:
        return self.egglog.run_program(*self.egglog.parse_program(program))

    @staticmethod
    def spelled(relation: str, rows: list[Sequence[int]]) -> str:
        return "\n".join(f"({relation} {' '.join(map(str, row))})" for row in rows)

    def _insertion(self, relation: str, rows: list[Sequence[int]], files: list[Any]) -> str:
        # A row in a file costs a fiftieth of a row in a command, but the file costs three.
        if len(rows) < 4:
            return self.spelled(relation, rows)
        line = "\t".join(["%d"] * len(rows[0])) + "\n"
        descriptor, path = tempfile.mkstemp(prefix="eqopt-", suffix=".tsv")
        files.append(path)
        with open(descriptor, "w") as file:
            file.write("".join([line % tuple(row) for row in rows]))
        quoted = path.replace("\\", "\\\\").replace('"', '\\"')
        return f'(input {relation} "{quoted}")'
