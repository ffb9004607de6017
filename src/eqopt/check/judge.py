"""Whether a difference between two runs is a fault, given all that either program leaves open."""

from __future__ import annotations

import itertools

from eqopt.check.choices import VARIANTS, Choices
from eqopt.check.comparison import fault_of, without_open_lanes
from eqopt.check.evaluate import RETURNED, Outcome, evaluate
from eqopt.check.freedom import Freedom
from eqopt.check.program import Name, Program
from eqopt.check.refinement import EXACT, Leeway
from eqopt.check.state import Token
from eqopt.egraph.terms.values import Value

Arguments = list[Value | Token]

_SPARE_STEPS = 5000  # another choice may take another branch
_STEPS_OF_A_LONG_RUN = 10_000


class Judge:
    def __init__(
        self, before: Program, after: Program, name: Name, tolerance: float | None
    ) -> None:
        self.before, self.after, self.name = before, after, name
        self.freedom = Freedom(before, name, tolerance)
        self.new_freedom = Freedom(after, name, tolerance)
        self.has_wild_floats = False
        """Whether the arguments would defeat a tolerance."""
        self.doubt: str | None = None
        """A difference that BEFORE may or may not permit."""
        self.spent = 0
        self._turns = itertools.cycle(range(VARIANTS))

    def fault(self, arguments: Arguments, old: Outcome, new: Outcome) -> str | None:
        if fault_of(old, new, self._leeway):
            return self._whatever_before_chooses(arguments, old, new)
        return self._with_new_flags(arguments, old, new)

    def _leeway(self, label: str) -> Leeway | None:
        leeway = self.freedom.of(label)
        return None if leeway.tolerance and self.has_wild_floats else leeway

    def _variant(self, program: Program, arguments: Arguments, like: Outcome, n: int) -> Outcome:
        limit = _SPARE_STEPS + 2 * like.steps
        outcome = evaluate(program, self.name, arguments, limit, Choices(n))
        self.spent += outcome.steps
        return outcome

    def _whatever_before_chooses(
        self, arguments: Arguments, old: Outcome, new: Outcome
    ) -> str | None:
        """The part of a difference that no other choice of BEFORE explains or could explain."""
        count = VARIANTS if old.steps < _STEPS_OF_A_LONG_RUN else 3
        variants = [self._variant(self.before, arguments, old, n) for n in range(count)]
        alike = [variant for variant in variants if variant.ending == new.ending]
        explained = without_open_lanes(old, variants, self._leeway, like=new)
        if any(not fault_of(run, new, self._leeway) for run in filter(None, [explained, *alike])):
            return None
        settled = without_open_lanes(old, variants, self._leeway)
        if settled and (fault := fault_of(settled, new, self._leeway)):
            return fault
        self.doubt = self.doubt or fault_of(old, new, self._leeway)
        return None

    def _with_new_flags(self, arguments: Arguments, old: Outcome, new: Outcome) -> str | None:
        """A fastmath flag that only AFTER has lets it give other values than BEFORE may."""

        def gained(label: str) -> Leeway | None:
            is_new = self.freedom.of(label) == EXACT != self.new_freedom.of(label)
            return EXACT if is_new else None

        if not any(map(gained, old.outputs)):
            return None
        variant = self._variant(self.after, arguments, new, next(self._turns))
        if variant.ending != RETURNED or not fault_of(old, variant, gained):
            return None
        variants = (self._variant(self.before, arguments, old, n) for n in range(VARIANTS))
        settled = without_open_lanes(old, variants, gained)
        fault = settled and fault_of(settled, variant, gained)
        return f"with what AFTER's fastmath flags allow, {fault}" if fault else None
