"""The `cost` option: a built-in model's name, a function, or `FILE.py:FUNCTION`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from eqopt.egraph.extract.cost import MODELS, Work
from eqopt.egraph.terms.errors import EqoptError, UsageError
from eqopt.egraph.terms.nodes import Head
from eqopt.rules.registry import run_file


def work_function(cost: str | Callable[[Any], float]) -> Work:
    if callable(cost):
        return _checked(cost)
    if cost in MODELS:
        return MODELS[cost]
    path, _, name = cost.rpartition(":") if ".py:" in cost else (cost, "", "cost")
    if not path.endswith(".py"):
        raise UsageError(f"error: unknown cost '{cost}'; use default, ops or FILE.py:FUNCTION")
    function = getattr(run_file(path), name, None)
    if not callable(function):
        raise UsageError(f"{path}: error: the file defines no function '{name}'")
    return _checked(function)


def _checked(function: Callable[[Any], float]) -> Work:
    code = getattr(function, "__code__", None)
    place = f"{code.co_filename}:{code.co_firstlineno}: " if code else ""

    def work(head: Head) -> int:
        try:
            amount = function(head)
            if amount < 0:
                raise ValueError(f"{amount} is negative")
            return math.ceil(amount)
        except Exception as error:
            raise EqoptError(
                f"{place}error: the cost function failed on {head.name}: "
                f"{type(error).__name__}: {error}"
            ) from error

    return work
