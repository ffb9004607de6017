"""Finding rules: the built-in families, users' files, and a selection by name."""

from __future__ import annotations

import difflib
import importlib
import os
import pkgutil
import sys
import traceback
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType

import eqopt.rules
from eqopt.egraph.language.laws import AnyRule, NormalForm, Rule
from eqopt.egraph.terms.errors import EqoptError, UsageError

supplied_files: dict[str, bytes] = {}
"""Contents that stand in for users' files, in a batch worker that may be on another machine."""


@cache
def builtin() -> tuple[AnyRule, ...]:
    """The rules of every pack. A new file in this folder needs no registration."""
    modules = pkgutil.walk_packages(eqopt.rules.__path__, "eqopt.rules.")
    families = [importlib.import_module(info.name) for info in modules]
    return _distinct(rule for family in families for rule in _defined_in(family))


def run_file(path: str | os.PathLike[str]) -> ModuleType:
    """Run a user's Python file, once for each content that it has."""
    try:
        source = supplied_files.get(os.fspath(path))
        return _execute(os.fspath(path), Path(path).read_bytes() if source is None else source)
    except OSError as error:
        raise EqoptError(f"{path}: error: cannot read: {error.strerror}") from None


def load(path: str | os.PathLike[str]) -> list[AnyRule]:
    """The rules that a user's file defines."""
    rules = _defined_in(run_file(path))
    if not rules:
        raise EqoptError(f"{path}: error: the file defines no rule")
    for rule in rules:
        if isinstance(rule, Rule):
            _ = rule.directions  # reports an unbound variable now, not at its first match
    return rules


def available(files: Iterable[str | os.PathLike[str]] = ()) -> tuple[AnyRule, ...]:
    return _distinct([*builtin(), *(rule for path in files for rule in load(path))])


def select(
    names: str | Iterable[str] = "default", files: Iterable[str | os.PathLike[str]] = ()
) -> list[AnyRule]:
    """Rules by name or pack, read from left to right; `-NAME` takes away, `all` and `none` too."""
    everything = available(files)
    groups: dict[str, list[AnyRule]] = {"none": [], "default": [], "all": list(everything)}
    for rule in everything:
        groups.setdefault(rule.pack, []).append(rule)
    named = {r.name: [r, *(i for i in r.instances if i in everything)] for r in everything}
    groups = {**named, **groups}

    chosen: dict[AnyRule, None] = {}
    for item in names.split(",") if isinstance(names, str) else names:
        name = item.strip().removeprefix("-")
        if name not in groups:
            close = difflib.get_close_matches(name, groups, 1)
            hint = f"did you mean '{close[0]}'?" if close else "see 'eqopt rules list'"
            raise UsageError(f"error: unknown rule or pack '{name}'; {hint}")
        if item.strip().startswith("-"):
            chosen = {rule: None for rule in chosen if rule not in groups[name]}
        else:
            chosen.update(dict.fromkeys(groups[name]))
    return list(chosen)


@lru_cache(maxsize=16)
def _execute(path: str, source: bytes) -> ModuleType:
    module = ModuleType(f"eqopt_rule_file_{abs(hash((path, source)))}")
    module.__file__ = path
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        exec(compile(source, path, "exec"), vars(module))
    except SyntaxError as error:
        raise EqoptError(f"{path}:{error.lineno or 1}: error: {error.msg}") from None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = next((frame.lineno for frame in reversed(frames) if frame.filename == path), 1)
        raise EqoptError(f"{path}:{line}: error: {type(error).__name__}: {error}") from error
    return module


def _defined_in(module: ModuleType) -> list[AnyRule]:
    rules = [item for item in vars(module).values() if isinstance(item, (Rule, NormalForm))]
    return [rule for rule in rules if rule.builtin == module.__name__.startswith("eqopt.")]


def _distinct(rules: Iterable[AnyRule]) -> tuple[AnyRule, ...]:
    """A user's rule replaces a built-in one of its name, so new releases break no rule file."""
    by_name: dict[str, AnyRule] = {}
    for rule in rules:
        earlier = by_name.get(rule.name, rule)
        if earlier is not rule and earlier.builtin == rule.builtin:
            code = rule.function.__code__
            raise EqoptError(
                f"{code.co_filename}:{code.co_firstlineno}: error: a rule named '{rule.name}' "
                f"is already defined in {earlier.function.__code__.co_filename}"
            )
        by_name[rule.name] = rule
    return tuple(by_name.values())
