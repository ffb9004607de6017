"""The rules and the records of one run: the built-in ones, and all that the user brings."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from eqopt.dialects import Records, in_force
from eqopt.egraph.language.laws import AnyRule
from eqopt.egraph.terms.errors import EqoptError, UsageError
from eqopt.egraph.terms.operators import OPERATORS
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.own_ops import OwnOp, listener
from eqopt.own.claims import claims
from eqopt.own.files import Contents, installed, python_file
from eqopt.own.lint import ops_in, warnings_on
from eqopt.rules import registry

PDL_SUFFIXES = (".pdl", ".pdll", ".mlir", ".mlirbc")

Note = Callable[[str], None]


class Library:
    def __init__(
        self, files: Iterable[str | os.PathLike[str]] = (), pure: str | Sequence[str] = ()
    ) -> None:
        paths = list(dict.fromkeys(os.fspath(file) for file in files))
        pdl_paths = [path for path in paths if path.lower().endswith(PDL_SUFFIXES)]
        with _set(in_force, None):
            modules = [*installed(), *(_useful(path) for path in paths if path not in pdl_paths)]
        self.own_rules: list[AnyRule] = [rule for module in modules for rule in module.rules]
        named = [op for rule in self.own_rules for op in ops_in(rule) if isinstance(op, OwnOp)]
        ops = _distinct([*(op for module in modules for op in module.ops), *named])
        self.records = Records(ops, _globs(pure))
        self._ops = [op for op in ops if isinstance(op, OwnOp)]
        self.claims: list[AnyRule] = [rule for op in self._ops for rule in claims(op)]
        """What declarations say of their ops. The built-in laws use it for elementwise ops."""
        self.own_rules += [rule for op in self._ops if not op.lanes for rule in claims(op)]
        self._warnings: dict[AnyRule, list[str]] = {}
        with self.in_force(lambda message: None):
            for path in pdl_paths:
                from eqopt.own.pdl import read_patterns

                natives = {native.name: native for module in modules for native in module.natives}
                self.own_rules += read_patterns(path, self.records, natives)
            self._warnings = {rule: warnings_on(rule, self.records) for rule in self.own_rules}

    def select(self, names: str | Iterable[str]) -> list[AnyRule]:
        """Rules by name or pack. Warnings on the others are dropped."""
        rules = registry.select(names, self.own_rules)
        self._warnings = {rule: self._warnings[rule] for rule in rules if rule in self._warnings}
        return rules

    @contextmanager
    def in_force(self, note: Note) -> Iterator[None]:
        """Within this, `records()` has the user's ops too, and `note` hears of their faults."""
        with _set(in_force, self.records), _set(listener, note):
            self._begin(note)
            yield

    def install(self) -> None:
        """The same for the rest of a command, with each warning once on standard error."""
        note = cache(lambda message: print(message, file=sys.stderr))
        in_force.set(self.records)
        listener.set(note)
        self._begin(note)

    def _begin(self, note: Note) -> None:
        for op in self._ops:
            OPERATORS.pop(op.name, None)  # that of an earlier declaration
            OPERATORS.update({op.name: op.algebra} if op.algebra else {})
        for warnings in self._warnings.values():
            for warning in warnings:
                note(warning)


@contextmanager
def _set(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def _useful(path: str) -> Contents:
    contents = python_file(path)
    if not (contents.rules or contents.ops or contents.natives):
        raise EqoptError(f"{path}: error: the file defines no rule")
    return contents


def _globs(pure: str | Sequence[str]) -> list[str]:
    parts = [pure] if isinstance(pure, str) else pure
    globs = [glob.strip() for part in parts for glob in part.split(",") if glob.strip()]
    for glob in globs:
        if not {".", "*"} & set(glob):
            raise UsageError(f"error: --pure takes ops, not '{glob}'; did you mean '{glob}.*'?")
    return globs


def _distinct(ops: Iterable[Op]) -> list[Op]:
    by_name: dict[str, Op] = {}
    for op in ops:
        earlier = by_name.setdefault(op.name, op)
        if earlier is not op:
            places = [place for each in (op, earlier) if (place := getattr(each, "place", ""))]
            raise EqoptError(
                f"{places[0]}: error: {op} is declared twice"
                f"{''.join(f', here and at {place}' for place in places[1:])}; "
                "declare it once, and load only the files that import it"
            )
    return list(by_name.values())
