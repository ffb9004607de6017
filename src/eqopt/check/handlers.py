"""How the machine runs the ops that are no terms: those with effects, regions or successors."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

from eqopt.check.machine import Handler

_HANDLERS: dict[str, Handler] = {}


def executes(*names: str) -> Callable[[Handler], Handler]:
    """Register the handler of some ops. It may stand in any module of this package."""

    def register(handler: Handler) -> Handler:
        _HANDLERS.update(dict.fromkeys(names, handler))
        return handler

    return register


@cache
def handlers() -> Mapping[str, Handler]:
    for info in pkgutil.iter_modules([str(Path(__file__).parent)], f"{__package__}."):
        importlib.import_module(info.name)
    return _HANDLERS
