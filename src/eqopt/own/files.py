"""Reading users' files, and running those in Python."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import cache, lru_cache
from types import ModuleType
from typing import Any

from eqopt.dialects.own.declaration import declared
from eqopt.egraph.language.laws import AnyRule
from eqopt.egraph.terms.errors import EqoptError
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.own_ops import OwnOp
from eqopt.frontend.text.reading import read_file
from eqopt.rules.natives import Native
from eqopt.rules.registry import defined_in

ENTRY_POINTS = "eqopt.rules"


@dataclass(frozen=True, eq=False)
class Contents:
    """What one Python module brings."""

    module: ModuleType
    rules: list[AnyRule]
    ops: list[Op]
    natives: list[Native]


def python_file(path: str | os.PathLike[str]) -> Contents:
    """A file runs once for each content that it has."""
    return _execute(os.fspath(path), read_file(path))


@lru_cache(maxsize=16)
def _execute(path: str, source: bytes) -> Contents:
    def run() -> ModuleType:
        module = ModuleType(f"eqopt_rule_file_{abs(hash((path, source)))}")
        module.__file__ = path
        sys.modules[module.__name__] = module  # dataclasses look their module up
        sys.path.append(folder := os.path.dirname(os.path.abspath(path)))  # for its neighbours
        try:
            exec(compile(source, path, "exec"), vars(module))
        finally:
            sys.path.remove(folder)
        return module

    with _errors_placed(path):
        return _contents(run)


@cache
def installed() -> tuple[Contents, ...]:
    """The modules that packages name in the entry point group `eqopt.rules`."""
    from importlib.metadata import entry_points

    found = []
    for point in sorted(entry_points(group=ENTRY_POINTS), key=lambda point: point.name):
        with _errors_placed(f"<the entry point '{point.name}' in {ENTRY_POINTS}>"):
            found.append(_contents(point.load))
    return tuple(found)


def _contents(load: Callable[[], Any]) -> Contents:
    before = len(declared)
    with redirect_stdout(sys.stderr):
        module = load()
    if not isinstance(module, ModuleType):
        raise TypeError("it must name a module")
    # A module that was imported earlier declares nothing now, so its ops are looked for.
    helpers = [item for item in vars(module).values() if isinstance(item, ModuleType)]
    items = [item for holder in (module, *helpers) for item in vars(holder).values()]
    ops = [*declared[before:], *(item for item in items if isinstance(item, OwnOp))]
    natives = [item for item in vars(module).values() if isinstance(item, Native)]
    return Contents(module, defined_in(module), ops, natives)


@contextmanager
def _errors_placed(path: str) -> Iterator[None]:
    try:
        yield
    except SyntaxError as error:
        place = f"{error.filename or path}:{error.lineno or 1}"
        raise EqoptError(f"{place}: error: {error.msg}") from None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f":{frame.lineno}" for frame in frames if frame.filename == path]
        place = path + (lines[-1] if lines else "")
        raise EqoptError(f"{place}: error: {type(error).__name__}: {error}") from error
