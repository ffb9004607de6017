"""The rules, a folder for each algebra, and all that a rule file needs to import."""

import importlib.util
from typing import Any

from eqopt.dialects.own.declaration import declare
from eqopt.egraph.language.laws import Law, Program, equal, improve, normal_form, rule
from eqopt.egraph.language.patterns import ANY, OpClass, Var, computed, const, define, each
from eqopt.egraph.language.role_patterns import Operators, role
from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.types import DYNAMIC, Type, Unfit
from eqopt.egraph.terms.values import Literal
from eqopt.rules.natives import native

__all__ = [
    "ANY", "DYNAMIC", "Law", "Literal", "Node", "OpClass", "Operators", "Program", "Type", "Unfit",
    "Var", "computed", "const", "declare", "define", "each", "equal", "improve", "native",
    "normal_form", "role", "rule",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """A dialect's records, as in `from eqopt.rules import arith`."""
    if importlib.util.find_spec(f"eqopt.dialects.{name}") is None:
        raise AttributeError(f"module 'eqopt.rules' has no attribute '{name}'")
    return importlib.import_module(f"eqopt.dialects.{name}")
