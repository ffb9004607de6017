"""The rules, a file per family, and all that a rule file needs to import."""

from eqopt.egraph.laws import Law, Program, equal, improve, normal_form, rule
from eqopt.egraph.patterns import ANY, OpClass, Var, computed, const, define, each
from eqopt.egraph.terms import Node
from eqopt.egraph.types import DYNAMIC, Type, Unfit
from eqopt.egraph.values import Literal
