"""Checking one rule from its own statement."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from random import Random

from eqopt.dialects import records
from eqopt.egraph.language.laws import (
    AnyRule,
    Contradiction,
    Direction,
    Edit,
    NormalForm,
    Rule,
    RuleInstance,
    RuleWarning,
)
from eqopt.egraph.terms.errors import EqoptError
from eqopt.egraph.terms.nodes import postorder
from eqopt.egraph.terms.own_ops import OwnOp
from eqopt.own.lint import ops_in
from eqopt.verify.backwards import holds_backwards, is_plain
from eqopt.verify.edits import examine_edit
from eqopt.verify.listing import listed
from eqopt.verify.scales import at_larger_scale
from eqopt.verify.search import Instance, Search, turned_round
from eqopt.verify.trials import ROUNDING_PACKS, Counterexample, Trial

# For each direction, at an effort of 1. The search goes on while it finds new kinds of instance.
_ENOUGH_INSTANCES = 50
_MOST_INSTANCES = 120
_PATIENCE = 60
_MOST_ATTEMPTS = 800
_MOST_ATTEMPTS_IN_VAIN = 6000
_MOST_LINES = 1_000_000  # a planner runs thousands for each attempt
_LAWS_IN_A_NORMAL_FORM = 3
_SHARE_FOR_A_NORMAL_FORM = 0.35  # if built in, so that the whole library takes minutes
_SHARE_FOR_AN_INSTANCE = 0.2  # its laws are examined in full under their own names
_SHARE_OVER_ROLES = 0.5  # it speaks of one lane, which z3 examines too

_STYLES = ("tame", "edge", "poison")


@dataclass(frozen=True)
class Verdict:
    rule: str
    status: str  # "proved", "tested", "unchecked" or "FAILED"
    note: str
    details: str = ""
    could_be_equal: bool = False
    """It is an `improve` that also holds backwards and drops no operand."""

    @property
    def failed(self) -> bool:
        return self.status == "FAILED"


def verify(rule: AnyRule, seed: int = 0, effort: float = 1.0, prove: bool = True) -> Verdict:
    """The same rule, seed and effort always give the same verdict."""
    if isinstance(rule, Edit):
        is_sound, note, details = examine_edit(rule, Random(f"{seed} {rule.name}"), effort)
        return Verdict(rule.name, "tested" if is_sound else "FAILED", note, details)
    if unknown := [op.name for op in ops_in(rule) if isinstance(op, OwnOp) and not op.compute]:
        names = ", ".join(dict.fromkeys(unknown))
        return Verdict(rule.name, "unchecked", f"no meaning is declared for {names}")
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuleWarning)
        try:
            return _Examination(rule, Random(f"{seed} {rule.name}"), effort, prove).verdict()
        except Counterexample as example:
            from eqopt.verify.reproducers import of_terms

            details = f"{listed(example)}\n{of_terms(example)}".rstrip()
            return Verdict(rule.name, "FAILED", "counterexample", details)
        except Contradiction as contradiction:
            return Verdict(rule.name, "FAILED", f"it equates the {contradiction}")
        except (RuleWarning, EqoptError) as error:
            return Verdict(rule.name, "FAILED", "error", str(error))


class _Examination:
    def __init__(self, rule: Rule | NormalForm, rng: Random, effort: float, prove: bool) -> None:
        self.rule, self.rng, self.effort = rule, rng, effort
        self.share = _SHARE_FOR_AN_INSTANCE if isinstance(rule, RuleInstance) else 1
        self.prove = prove and rule.pack not in ROUNDING_PACKS
        self.subjects: tuple[Direction | NormalForm, ...] = (
            rule.whole_law if isinstance(rule, Rule) else (rule,)
        )
        if rule.builtin and isinstance(rule, Rule) and rule.whole_law[0].over_roles:
            self.share *= _SHARE_OVER_ROLES / len(self.subjects)
        elif rule.builtin and isinstance(rule, NormalForm):
            self.share = _SHARE_FOR_A_NORMAL_FORM
        else:
            self.share *= 2 / max(2, len(self.subjects))
        self.searches = [Search(subject, records(), rng) for subject in self.subjects]
        self.fired = [0] * len(self.subjects)
        self.passed: list[list[Instance]] = [[] for _ in self.subjects]
        self.needed_tolerance = False

    def verdict(self) -> Verdict:
        verdict = self._examined()
        return (
            verdict if verdict.failed else replace(verdict, could_be_equal=self._could_be_equal())
        )

    def _could_be_equal(self) -> bool:
        rule = self.rule
        if type(rule) is not Rule or rule.verb == "equal" or rule.pack in ROUNDING_PACKS:
            return False
        cases = [case for cases in self.passed for case in cases]
        if rule.directions[0].over_roles:
            cases = [case for case in cases if is_plain(case)]
        if not holds_backwards(cases, self.rng):
            return False
        if self.prove:  # z3 finds the rare input on which only the first side overflows
            from eqopt.verify.proofs import Prover

            try:
                Prover(rule.pack, self.effort).count_proved(replace(c, unions=True) for c in cases)
            except Counterexample:
                return False
        return True

    def _examined(self) -> Verdict:
        for side, search in enumerate(self.searches):
            while not self._is_done(side):
                for instance in search.step():
                    self._test(side, instance)
                    self._test_turned_round(side, instance)
        name, count = self.rule.name, sum(map(len, self.passed))
        if not count:
            cause = "could be evaluated" if any(self.fired) else "made it fire; give it an example"
            return Verdict(name, "FAILED", f"no instance {cause}")
        note, idle = f"{count} instance{'s' * (count != 1)}", ""
        for backward, word in ((False, "forwards"), (True, "backwards")):
            sides = self._sides(backward)
            if sides and not any(self.passed[side] for side in sides):
                idle += f", none {word}"
        note += idle
        if self.needed_tolerance:
            return Verdict(name, "tested", f"{note}, up to rounding")
        return self._with_proofs(note, idle) if self.prove else Verdict(name, "tested", note)

    def _with_proofs(self, note: str, idle: str) -> Verdict:
        from eqopt.verify.proofs import Prover

        rule, prover = self.rule, Prover(self.rule.pack, self.effort)
        if isinstance(rule, RuleInstance):
            laws = ", ".join(law.name for law in rule.rules)
            return Verdict(rule.name, "tested", f"{note}; an instance of {laws}")
        proved, open_ = prover.proved_types(rule, records()) if isinstance(rule, Rule) else ([], [])
        types = ", ".join(map(str, proved))
        if proved and not open_:
            return Verdict(rule.name, "proved", types + idle.replace(",", ";"))
        if proved:
            note += f"; a proof at {types} only"
        elif count := prover.count_proved(case for cases in self.passed for case in cases):
            note += f"; for all inputs in {count} of them"
        return Verdict(rule.name, "tested", note)

    def _sides(self, backward: bool) -> list[int]:
        return [
            side
            for side, subject in enumerate(self.subjects)
            if isinstance(subject, Direction) and subject.backward == backward
        ]

    def _is_done(self, side: int) -> bool:
        search, count = self.searches[side], len(self.passed[side]) / self.effort / self.share
        attempts = search.attempts / self.effort
        if isinstance(self.rule, NormalForm):
            count /= _LAWS_IN_A_NORMAL_FORM
        if not count:
            hopeless = any(self.passed) and attempts > _MOST_ATTEMPTS * self.share
            return hopeless or attempts > _MOST_ATTEMPTS_IN_VAIN
        if search.lines > _MOST_LINES * self.effort:
            return True
        settled = search.attempts - search.last_news > _PATIENCE * self.effort * self.share
        if count >= (_ENOUGH_INSTANCES if settled else _MOST_INSTANCES):
            return True
        is_long = attempts > _MOST_ATTEMPTS * self.share
        return is_long and search.attempts - search.last_news > _PATIENCE * 4 * self.share

    def _test(self, side: int, instance: Instance) -> None:
        self.fired[side] += 1
        trial = Trial(instance, self.rule.pack)
        types = [node.type for node in postorder([instance.before])]
        ops = {node.op for node in postorder([instance.before, instance.after])}
        # A meaning in numpy does not say to which lanes poison spreads.
        is_vague = any(isinstance(op, OwnOp) and not op.lanes for op in ops)
        styles = [style for style in _STYLES if style != "poison" or not is_vague]
        # A run on scalars is one lane, and a run with a `?` is one size.
        varied = any(not type_.is_static for type_ in types) or not instance.before.type.is_shaped
        for style in styles * (2 if varied and trial.leaves else 1):
            trial.run(self.rng, style)
        if scaled := at_larger_scale(instance):
            Trial(scaled, self.rule.pack).run(self.rng, "tame")
        if trial.conclusive_runs:
            self.passed[side].append(instance)
            self.needed_tolerance |= trial.needed_tolerance

    def _test_turned_round(self, side: int, instance: Instance) -> None:
        subject = self.subjects[side]
        for other in self._sides(not subject.backward) if isinstance(subject, Direction) else ():
            direction = self.subjects[other]
            assert isinstance(direction, Direction)
            if len(self.passed[other]) >= _ENOUGH_INSTANCES * self.effort * self.share / 2:
                continue
            for found in self.searches[other].unseen(turned_round(instance, direction, records())):
                self._test(other, found)
