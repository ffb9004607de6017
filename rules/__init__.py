"""The rules, a file per family, and all that a rule file needs to import."""

import importlib
from typing import Any

from eqopt.egraph.laws import Law, Program, equal, improve, normal_form, rule
from eqopt.egraph.patterns import ANY, OpClass, Var, computed, const, define, each
from eqopt.egraph.terms import Node
from eqopt.egraph.types import DYNAMIC, Type, Unfit
from eqopt.egraph.values import Literal

_DIALECTS = ("affine", "arith", "builtin", "index", "linalg", "llvm", "math", "tensor", "tosa", "ub", "vector")


def __getattr__(name: str) -> Any:
    if name not in _DIALECTS:
        raise AttributeError(name)
    return importlib.import_module(f"eqopt.rules.ops.{name}")
