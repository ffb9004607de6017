"""Python functions that stand for the native constraints and rewrites of PDL patterns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Native:
    name: str
    function: Callable[..., Any]

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)


def native(target: str | Callable[..., Any], /) -> Any:
    """`@native` binds a function to PDL's name for it, and `@native("name")` to another."""
    if isinstance(target, str):
        return lambda function: Native(target, function)
    return Native(target.__name__, target)
