"""What each op is, in a package for each dialect. Packages and their modules are found here.

A record at the top level of a package is registered, and its other modules are imported for the
roles and costs that they register. `formulas.py` needs z3, so it waits for a proof.
"""

from __future__ import annotations

import fnmatch
import importlib
import pkgutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from functools import cache
from typing import Any

from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.own_ops import bare_record

_FORMULAS = "formulas"

in_force: ContextVar[Records | None] = ContextVar("records", default=None)
"""The records of the current run, if it has any of its own."""


def records() -> Mapping[str, Op]:
    """Every record, by the name of its op."""
    return in_force.get() or _built_in()


class Records(dict[str, Op]):
    """The built-in records, a user's own in their place, and one for each op that is `pure`."""

    def __init__(self, own: Iterable[Op] = (), pure: Sequence[str] = ()) -> None:
        super().__init__({**_built_in(), **{op.name: op for op in own}})
        self.pure = pure

    def get(self, name: str, default: Any = None) -> Any:
        if name in self:
            return self[name]
        is_pure = any(fnmatch.fnmatchcase(name, glob) for glob in self.pure)
        return bare_record(name, True) if is_pure else default


@cache
def _built_in() -> dict[str, Op]:
    found: dict[str, Op] = {}
    for name in _modules():
        if not name.endswith(f".{_FORMULAS}"):
            module = importlib.import_module(name)
            if name.rpartition(".")[0] == __name__:
                found.update({op.name: op for op in vars(module).values() if isinstance(op, Op)})
    return {name: op for name, op in sorted(found.items()) if "." in name}


def load_formulas() -> None:
    for name in _modules():
        if name.endswith(f".{_FORMULAS}"):
            importlib.import_module(name)


def _modules() -> Iterator[str]:
    return (info.name for info in pkgutil.walk_packages(__path__, f"{__name__}."))
