"""A reference interpreter for MLIR, and the test that one program refines another."""

from eqopt.check.accuracy import check_accuracy
from eqopt.check.modules import check_modules
from eqopt.check.verdict import Verdict

__all__ = ["Verdict", "check_accuracy", "check_modules"]
