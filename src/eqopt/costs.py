"""The `cost` option: a built-in model's name, a profile, a function, or `FILE.py:FUNCTION`."""

from __future__ import annotations

import math
import sys
import tomllib
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import fields
from pathlib import Path
from typing import Any

from eqopt.egraph.extract.cost import MODELS, Work
from eqopt.egraph.terms.errors import EqoptError, UsageError
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.timing import Profile
from eqopt.frontend.text.reading import read_file
from eqopt.options import BACK_ENDS
from eqopt.own.files import python_file

_PROFILE_VERSION = 1


def work_function(cost: str | Callable[[Any], float]) -> Work:
    if isinstance(cost, Profile):
        return cost
    if callable(cost):
        return _checked(cost)
    if cost in MODELS:
        return MODELS[cost]
    if cost in BACK_ENDS:
        return read_profile(Path(__file__).with_name("profiles") / f"{cost}.toml")
    if cost.endswith(".toml"):
        return read_profile(Path(cost))
    path, _, name = cost.rpartition(":") if ".py:" in cost else (cost, "", "cost")
    if not path.endswith(".py"):
        raise UsageError(
            f"error: unknown cost '{cost}'; use default, ops, xla, iree, "
            "PROFILE.toml or FILE.py:FUNCTION"
        )
    function = getattr(python_file(path).module, name, None)
    if not callable(function):
        raise UsageError(f"{path}: error: the file defines no function '{name}'")
    return _checked(function)


def read_profile(path: Path) -> Profile:
    try:
        entries = tomllib.loads(read_file(path).decode("utf-8-sig"))
    except ValueError as error:
        raise EqoptError(f"{path}: error: this is no TOML in UTF-8: {error}") from None
    if entries.pop("version", None) != _PROFILE_VERSION:
        raise EqoptError(f"{path}: error: a profile must say 'version = {_PROFILE_VERSION}'")
    known = [field.name for field in fields(Profile)]
    for name, rate in entries.items():
        if name not in known:
            raise EqoptError(f"{path}: error: unknown entry '{name}'; use {', '.join(known)}")
        if name == "folds_transposes":
            if not isinstance(rate, bool):
                raise EqoptError(f"{path}: error: {name} must be true or false, not {rate!r}")
        elif type(rate) not in (int, float) or not 1e-30 <= rate <= 1e30:
            raise EqoptError(f"{path}: error: {name} must be a number above 0, not {rate!r}")
    return Profile(**entries)


def _checked(function: Callable[[Any], float]) -> Work:
    code = getattr(function, "__code__", None)
    place = f"{code.co_filename}:{code.co_firstlineno}: " if code else ""

    def work(head: Head) -> int:
        try:
            with redirect_stdout(sys.stderr):
                amount = function(head)
            if amount < 0:
                raise ValueError(f"{amount} is negative")
            return math.ceil(amount)
        except (Exception, SystemExit) as error:
            raise EqoptError(
                f"{place}error: the cost function failed on {head.name}: "
                f"{type(error).__name__}: {error}"
            ) from error

    return work
