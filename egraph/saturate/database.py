"""The e-graph, as tables in egglog.

There is one constructor for each op and operand count, whose first column is a head's number.
Each has a twin, a plain function, for the searches: egglog indexes a constructor anew for each
query, so an iteration would take time in proportion to the e-graph and not to what is new in it.
Only numbers and names of our own making are sent, never text from the input.
"""

from __future__ import annotations

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from eqopt.egraph.saturate.answers import table_op
from eqopt.egraph.saturate.extension import bindings
from eqopt.egraph.saturate.queries import Link, Table
from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.ops import LEAF, Op

# egglog checks a rule in time quadratic in its width. Wider ops take no part in matching.
_MOST_OPERANDS = 128
_MOST_LOOPING_OPERANDS = 3
_MOST_HEADS = 2**30
_LEVELS_REPORTED = 3  # below a class that has changed, when only the changes are read

# `Seen` holds the classes that a rule has looked into or built, and those that several nodes
# share. Only they can offer a choice. A read reports the `Dirty` ones; a new `Epoch` dirties all.
PRELUDE = """(sort Term)
(constructor Id (i64) Term)
(function FirstId (Term) i64 :merge (min old new))
(relation Better (Term Term))
(relation Seen (Term))
(relation Dirty (Term))
(relation Epoch (i64))
(relation Drop (i64))
(relation Named (Term))
(relation OutBetter (Term Term))
(relation OutId (Term i64))
(relation OutSeen (i64))
(ruleset drop) (ruleset load) (ruleset hide) (ruleset ask) (ruleset clear)
(ruleset number) (ruleset share) (ruleset mark) (ruleset report) (ruleset name) (ruleset forget)
(rule ((Drop n)) ((delete (Drop n))) :ruleset load)
(rule ((= c (Id n))) ((set (FirstId c) n)) :ruleset number)
(rule ((= c (Id n)) (= m (FirstId c)) (!= n m)) ((Seen c)) :ruleset share)
(rule ((Dirty c)) ((Seen c)) :ruleset share)
(rule ((Seen c) (= c (Id n))) ((OutSeen n) (Dirty c)) :ruleset mark)
(rule ((Epoch e) (Seen c)) ((Dirty c)) :ruleset mark)
(rule ((Dirty c)) ((Named c)) :ruleset report)
(rule ((Named c) (Seen c)) ((Dirty c)) :ruleset report)
(rule ((Dirty a) (Better a b)) ((OutBetter a b) (Named b)) :ruleset report)
(rule ((Named c) (= c (Id n))) ((OutId c n)) :ruleset name)
(rule ((OutBetter a b)) ((delete (OutBetter a b))) :ruleset forget)
(rule ((OutId c n)) ((delete (OutId c n))) :ruleset forget)
(rule ((OutSeen n)) ((delete (OutSeen n))) :ruleset forget)
(rule ((Dirty c)) ((delete (Dirty c))) :ruleset forget)
(rule ((Named c)) ((delete (Named c))) :ruleset forget)"""


class Report(NamedTuple):
    """What a read gives, in egglog's own values for classes."""

    rows: list[tuple[Any, Head, list[Any]]]
    better: list[list[Any]]
    ids: list[tuple[int, Any]]
    """Of the classes that the above mention."""
    seen: list[int]


class Database:
    """Numbers heads, and batches commands and rows until `run`."""

    def __init__(self, transcript: list[str] | None = None) -> None:
        """`transcript` gets all that is sent, as a program that stands alone."""
        self.egglog = bindings().EGraph()
        self.transcript = transcript
        self.heads: list[Head] = []
        self.tables: dict[Table, str] = {}
        self._head_numbers: dict[Head, int] = {}
        self._loaders: dict[Head, tuple[str, int] | None] = {}
        self._declared: set[str] = set()
        self._epoch = 0
        self._commands = [PRELUDE]
        self._rows: dict[str, list[Sequence[int]]] = defaultdict(list)

    def close(self) -> None:
        """Only the thread that made an e-graph may free it, so that is not left to a collector."""
        self.egglog = None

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
            schema = f"(i64{' Term' * arity}) Term"
            self.declare(f"(constructor {name} {schema}) (function Twin{name} {schema} :merge old)")
        return name

    def declare_once(self, name: str, command: str) -> None:
        if name not in self._declared:
            self._declared.add(name)
            self.declare(command)

    def declare(self, command: str) -> None:
        self._commands.append(command)

    def insert(self, relation: str, row: Sequence[int]) -> None:
        self._rows[relation].append(row)

    def load(self, nodes: Iterable[Node], ids: Mapping[Node, int]) -> None:
        """Add nodes as flat rows: a nested term would overflow egglog's stack."""
        loaders, rows = self._loaders, self._rows
        for node in nodes:
            head = node.head
            if loader := loaders[head] if head in loaders else self._loader(head):
                rows[loader[0]].append((ids[node], loader[1], *[ids[arg] for arg in node.args]))

    def _loader(self, head: Head) -> tuple[str, int] | None:
        arity, self._loaders[head] = len(head.inputs), None
        if head.op is not LEAF and arity <= _MOST_OPERANDS:
            table = self.table(table_op(head), arity)
            row = f"(Load_{table} n h{_each(' a{}', arity)})"
            self.declare_once(
                f"Load_{table}",
                f"(relation Load_{table} (i64 i64{' i64' * arity}))\n"
                f"(rule ({row}) ({_each('(let x{0} (Id a{0})) ', arity)}"
                f"{making('c', table, 'h' + _each(' x{}', arity))} (union (Id n) c)"
                f" (delete {row})) :ruleset load)",
            )
            self._loaders[head] = f"Load_{table}", self.number(head)
        return self._loaders[head]

    def drop(self, identity: int, head: Head) -> None:
        """Delete the one row of a node's class, before the next load."""
        if table := self.tables.get((table_op(head), len(head.inputs))):
            row = f"{table} h{_each(' a{}', len(head.inputs))}"
            self.declare_once(
                f"Drop_{table}",
                f"(rule ((Drop n) (= c (Id n)) (= c ({row})))"
                f" ((delete ({row})) (delete (Twin{row}))) :ruleset drop)",
            )
            self.insert("Drop", (identity,))

    def hide_loops(self) -> None:
        """Take the rows that read their own class, as `x & x` comes to, out of all matching.

        No program holds one, and laws would unroll it without end.
        """
        for (_, arity), table in self.tables.items():
            for at in range(arity if arity <= _MOST_LOOPING_OPERANDS else 0):
                columns = "h" + "".join(" c" if n == at else f" a{n}" for n in range(arity))
                self.declare_once(
                    f"Hide{at}_{table}",
                    f"(rule ({searching('c', table, columns)})"
                    f" ((subsume ({table} {columns})) (delete (Twin{table} {columns})))"
                    " :ruleset hide)",
                )
        self.declare("(run hide 1)")

    def report(self, everything: bool) -> Report:
        if everything:
            self._epoch += 1
            self.insert("Epoch", (self._epoch,))
        for (_, arity), table in self.tables.items():
            self._declare_report(table, arity)
        steps = 1 if everything else 2 * _LEVELS_REPORTED
        self.run(f"(run number 1) (run share 1) (run mark 1) (run report {steps}) (run name 1)")
        functions, number = self.rows(), self.egglog.value_to_i64
        self.run("(run forget 1)")
        rows = []
        for arity in {arity for _, arity in self.tables}:
            for row in functions[f"Out{arity}"].rows:
                value, head, *operands = row.inputs
                rows.append((value, self.heads[number(head)], operands))
        named = [row.inputs for row in functions["OutId"].rows]
        return Report(
            rows,
            [row.inputs for row in functions["OutBetter"].rows],
            [(number(identity), value) for value, identity in named],
            [number(row.inputs[0]) for row in functions["OutSeen"].rows],
        )

    def _declare_report(self, table: str, arity: int) -> None:
        if table not in self._declared:
            columns = f"h{_each(' a{}', arity)}"
            out = f"(Out{arity} c {columns})"
            self.declare_once(
                f"Out{arity}",
                f"(relation Out{arity} (Term i64{' Term' * arity}))\n"
                f"(rule ({out}) ((delete {out})) :ruleset forget)",
            )
            self.declare_once(
                table,
                f"(rule ((Dirty c) (= c ({table} {columns})))"
                f" ({out}{_each(' (Named a{})', arity)}) :ruleset report)",
            )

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

    def rows(self) -> dict[str, Any]:
        """A copy of every table, by name. Only the rows that are asked for become objects."""
        return self.egglog.freeze().functions

    def contents(self) -> Report:
        """Every class. Unlike `report`, it leaves no trace in the e-graph."""
        functions, number = self.rows(), self.egglog.value_to_i64
        rows = [
            (row.output, self.heads[number(head)], operands)
            for name in self.tables.values()
            for row in functions[name].rows
            for head, *operands in [row.inputs]
        ]
        ids = [(number(row.inputs[0]), row.output) for row in functions["Id"].rows]
        return Report(rows, [row.inputs for row in functions["Better"].rows], ids, [])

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
        if self.transcript is not None:
            self.transcript.append(program)
        return self.egglog.run_program(*self.egglog.parse_program(program))

    def _insertion(self, relation: str, rows: list[Sequence[int]], files: list[Any]) -> str:
        # A row in a file costs a fiftieth of a row in a command, but the file costs three.
        if len(rows) < 4 or self.transcript is not None:
            return "\n".join(f"({relation} {' '.join(map(str, row))})" for row in rows)
        line = "\t".join(["%d"] * len(rows[0])) + "\n"
        descriptor, path = tempfile.mkstemp(prefix="eqopt-", suffix=".tsv")
        files.append(path)
        with open(descriptor, "w") as file:
            file.write("".join([line % tuple(row) for row in rows]))
        quoted = path.replace("\\", "\\\\").replace('"', '\\"')
        return f'(input {relation} "{quoted}")'


def making(variable: str, table: str, columns: str) -> str:
    """The actions that add a row, unless it is there, and name its class."""
    return f"(let {variable} ({table} {columns})) (set (Twin{table} {columns}) {variable})"


def finding(variable: str, table: str, columns: str) -> str:
    return f"(= {variable} ({table} {columns}))"


def searching(variable: str, table: str, columns: str) -> str:
    """Quicker than `finding`, but nothing may be concluded from it.

    egglog 13.2 may match a function's deleted rows. Their head is above all numbers.
    """
    head = columns.partition(" ")[0]
    is_live = f"(= {head} (ordering-min {head} {_MOST_HEADS}))"
    return f"{finding(variable, f'Twin{table}', columns)} {is_live}"


def _each(template: str, count: int) -> str:
    return "".join(map(template.format, range(count)))
