"""An equality-saturation optimiser for MLIR. docs/api.md lists what is public."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eqopt.api import Result as Result
    from eqopt.api import optimize as optimize
    from eqopt.batch.report import FileReport as FileReport
    from eqopt.batch.run import optimize_batch as optimize_batch
    from eqopt.egraph.extract.cost import Cost as Cost
    from eqopt.egraph.terms.errors import EqoptError as EqoptError
    from eqopt.egraph.terms.errors import UsageError as UsageError
    from eqopt.options import Options as Options
    from eqopt.study.egraph import EGraph as EGraph
    from eqopt.study.interactions import interactions as interactions

__version__ = "0.1.0"

# Imported on first use, so that `eqopt --help` does not wait for MLIR.
_HOMES = {
    "Cost": "eqopt.egraph.extract.cost",
    "EGraph": "eqopt.study.egraph",
    "EqoptError": "eqopt.egraph.terms.errors",
    "FileReport": "eqopt.batch.report",
    "Options": "eqopt.options",
    "Result": "eqopt.api",
    "UsageError": "eqopt.egraph.terms.errors",
    "interactions": "eqopt.study.interactions",
    "optimize": "eqopt.api",
    "optimize_batch": "eqopt.batch.run",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'eqopt' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES[name]), name)
