"""One record per op, a module per dialect. A record at a module's top level is registered."""

from __future__ import annotations

import importlib
import pkgutil
from functools import cache

from eqopt.egraph.terms.ops import Op


@cache
def records() -> dict[str, Op]:
    """Every record, by the name of its op."""
    found: dict[str, Op] = {}
    for info in pkgutil.iter_modules(__path__):
        module = importlib.import_module(f"{__name__}.{info.name}")
        found.update({op.name: op for op in vars(module).values() if isinstance(op, Op)})
    return {name: op for name, op in sorted(found.items()) if "." in name}
