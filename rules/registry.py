"""Finding the built-in rules, and a selection by name."""

from __future__ import annotations

import difflib
import importlib
import pkgutil
from collections.abc import Iterable
from functools import cache
from types import ModuleType

import eqopt.rules
from eqopt.egraph.language.laws import AnyRule
from eqopt.egraph.terms.errors import EqoptError, UsageError


@cache
def builtin() -> tuple[AnyRule, ...]:
    """The rules of every pack. A new file in this folder needs no registration."""
    modules = pkgutil.walk_packages(eqopt.rules.__path__, "eqopt.rules.")
    families = [importlib.import_module(info.name) for info in modules]
    return _distinct(rule for family in families for rule in defined_in(family))


def select(names: str | Iterable[str] = "default", own: Iterable[AnyRule] = ()) -> list[AnyRule]:
    """Rules by name or pack, read from left to right; `-NAME` takes away, `all` and `none` too."""
    everything = _distinct([*builtin(), *own])
    groups: dict[str, list[AnyRule]] = {"none": [], "default": [], "all": list(everything)}
    for rule in everything:
        groups.setdefault(rule.pack, []).append(rule)
    named: dict[str, list[AnyRule]] = {}
    for rule in everything:
        named.setdefault(rule.name, []).extend(
            [rule, *(i for i in rule.instances if i in everything)]
        )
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


def one_of_each_name(rules: Iterable[AnyRule]) -> list[AnyRule]:
    """For a listing, in which the first reading of a PDL pattern stands for all."""
    first: dict[str, AnyRule] = {}
    return [rule for rule in rules if first.setdefault(rule.name, rule) is rule]


def defined_in(module: ModuleType) -> list[AnyRule]:
    rules = [item for item in vars(module).values() if isinstance(item, AnyRule)]
    return [rule for rule in rules if rule.builtin == module.__name__.startswith("eqopt.")]


def _distinct(rules: Iterable[AnyRule]) -> tuple[AnyRule, ...]:
    """A user's rule replaces a built-in one of its name, so new releases break no rule file.

    Several rules may share a name if they are readings of one pattern, and so have its place.
    """
    by_name: dict[str, list[AnyRule]] = {}
    for rule in dict.fromkeys(rules):
        earlier = by_name.setdefault(rule.name, [])
        if earlier and earlier[0].builtin != rule.builtin:
            earlier.clear()
        elif earlier and (rule.builtin or _place(earlier[0]) != _place(rule)):
            raise EqoptError(
                f"{_place(rule)}: error: a rule named '{rule.name}' "
                f"is already defined in {earlier[0].function.__code__.co_filename}"
            )
        earlier.append(rule)
    return tuple(rule for same in by_name.values() for rule in same)


def _place(rule: AnyRule) -> str:
    return f"{rule.function.__code__.co_filename}:{rule.function.__code__.co_firstlineno}"
