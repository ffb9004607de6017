"""What each op is, in a package for each dialect. Packages and their modules are found here.

A record at the top level of a package is registered, and its other modules are imported for the
roles and costs that they register. `formulas.py` needs z3, so it waits for a proof.
"""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Iterator
from functools import cache

from eqopt.egraph.terms.ops import Op

_FORMULAS = "formulas"


@cache
def records() -> dict[str, Op]:
    """Every record, by the name of its op."""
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
