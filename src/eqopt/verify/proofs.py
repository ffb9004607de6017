"""Proofs with z3: of a whole rule case by case, or of single instances for all their inputs."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from itertools import islice
from random import Random
from typing import Any

import numpy as np
import z3

from eqopt.dialects.common.formulas import Lane
from eqopt.egraph.language.laws import Records, Rule
from eqopt.egraph.terms.formulas import formula_of
from eqopt.egraph.terms.nodes import Node, postorder
from eqopt.egraph.terms.types import F16, Type, Unfit
from eqopt.egraph.terms.values import Value
from eqopt.verify.cases import FLOATS, INTEGERS, Cases, Endless
from eqopt.verify.samples import Sampler
from eqopt.verify.search import Instance, instances_of
from eqopt.verify.smt import Translation, has_meaning, lane_body, value_in
from eqopt.verify.trials import Trial

# In z3's own units of work, which unlike seconds are the same on every machine.
_WORK_PER_CASE = 1_500_000
_WORK_PER_RULE = 4_000_000
_MOST_CASES = 4000
_MOST_SINGLE_INSTANCES = 10

z3.z3.Z3_DEBUG = False  # its checks of arguments take longer than most of these proofs


class Prover:
    """Proves the instances of one rule. A false one raises a `Counterexample`."""

    def __init__(self, pack: str, effort: float) -> None:
        self.pack, self.effort = pack, effort
        self.context = z3.Context()  # its own, so that no earlier rule sways the solver
        self.spent = 0
        self._known: dict[Hashable, bool] = {}
        self._lemmas: dict[int, tuple[Any, bool]] = {}
        self._tactic = z3.Then("simplify", "fpa2bv", "simplify", "qfufbv", ctx=self.context)
        self._hard_width = math.inf

    def proved_types(self, rule: Rule, records: Records) -> tuple[list[Type], list[Type]]:
        """The element types at which every case is proved, and those at which some case is not."""
        try:
            cases = self._cases(rule, records, (*INTEGERS, F16))
            if not cases or _converts_floats(rule):
                cases = self._cases(rule, records, (*INTEGERS, *FLOATS))
        except Endless:
            return [], []
        met: set[Type] = set()
        open_: set[Type] = set()
        for instance in sorted(cases, key=lambda case: _widest(case).width):
            met.update(_elements(instance))
            if _widest(instance) not in open_ and not self.proves(instance):
                open_.add(_widest(instance))
        ordered = [type_ for type_ in (*INTEGERS, *FLOATS) if type_ in met]
        return [type_ for type_ in ordered if type_ not in open_], sorted(open_, key=repr)

    def _cases(self, rule: Rule, records: Records, elements: tuple[Type, ...]) -> list[Instance]:
        found = []
        # An `equal` is proved in both senses, and what it builds backwards is a left side.
        for direction in (way for way in rule.whole_law if not way.backward):
            most = int(_MOST_CASES * self.effort)
            cases = list(islice(Cases(direction, records, elements), most + 1))
            if len(cases) > most:
                raise Endless("too many cases")
            found += [case for roots in cases for case in instances_of(direction, roots, records)]
        return [case for case in found if _is_specified(case.before)]

    def count_proved(self, instances: Iterable[Instance]) -> int:
        """Prove a few of the instances, with the constants that they have, narrow types first."""
        lanewise = {
            _outline(instance): instance
            for instance in instances
            if all(_is_lanewise(node) for node in postorder([instance.before, instance.after]))
            and any(not node.static for node in instance.before.args)
        }
        chosen = list(lanewise.values())[: int(_MOST_SINGLE_INSTANCES * self.effort)]
        return sum(map(self.proves, sorted(chosen, key=lambda case: _widest(case).width)))

    def proves(self, instance: Instance) -> bool:
        outline, width = _outline(instance), _widest(instance).width
        if outline not in self._known:
            if width >= self._hard_width or self.spent > _WORK_PER_RULE * self.effort:
                return False
            try:
                self._known[outline] = self._solve(instance, width)
            except Unfit:
                self._known[outline] = False
        return self._known[outline]

    def _solve(self, instance: Instance, width: int) -> bool:
        trial, translation = Trial(instance, self.pack), Translation(self.context)
        fault = _fault(instance, translation, trial.ignores_zero_sign)
        if instance.before.type.is_float:
            a, b = (translation.lanes[side].value for side in (instance.before, instance.after))
            if self._are_identical(a, b):
                fault = z3.substitute(fault, (a, b))
        outcome, solver = self._check(fault)
        if outcome == z3.sat:
            _replay(trial, translation, solver.model())
        elif outcome == z3.unknown:
            self._hard_width = width
        return bool(outcome == z3.unsat)

    def _are_identical(self, a: Any, b: Any) -> bool:
        """Float arithmetic is slow to prove, and cases that differ in flags alone share it."""
        claim = _identical(a, b)
        if claim.get_id() not in self._lemmas:  # the claim is kept, or its id would be used again
            self._lemmas[claim.get_id()] = claim, self._check(~claim)[0] == z3.unsat
        return self._lemmas[claim.get_id()][1]

    def _check(self, formula: Any) -> tuple[Any, Any]:
        formula = z3.simplify(formula)
        if z3.is_false(formula):
            return z3.unsat, None
        solver = self._tactic.solver()
        solver.set("rlimit", int(_WORK_PER_CASE * self.effort))
        solver.add(formula)
        outcome = solver.check()
        self.spent = solver.statistics().get_key_value("rlimit count")
        return outcome, solver


def _identical(a: Any, b: Any) -> Any:
    """Unlike `==` on floats, this tells the two zeros apart and takes NaN for NaN."""
    return z3.BoolRef(z3.Z3_mk_eq(a.ctx_ref(), a.ast, b.ast), a.ctx)


def _fault(instance: Instance, translation: Translation, ignores_zero_sign: bool) -> Any:
    """Holds on the inputs where the rule is wrong."""
    undefined, undefined_after = map(translation.undefined, (instance.before, instance.after))
    sides = (translation.lanes[instance.before], translation.lanes[instance.after])
    wrong = undefined_after
    a: Lane
    for a, b in zip(*sides) if instance.before.type.parts else [sides]:
        same = _identical(a.value, b.value)
        if ignores_zero_sign and z3.is_fp(a.value):
            same |= z3.fpEQ(a.value, b.value, a.value.ctx)
        wrong |= ~a.poison & (b.poison | ~same)
        if instance.unions:
            wrong |= a.poison & ~b.poison
    wrong &= ~undefined
    return wrong | (undefined & ~undefined_after) if instance.unions else wrong


def _replay(trial: Trial, translation: Translation, model: Any) -> None:
    """Only what the evaluator confirms is a counterexample: z3 does not know `exp`."""
    sampler = Sampler(Random(0), trial.before, "tame")
    inputs = {}
    for node, lane in translation.inputs.items():
        value, shape = value_in(model, lane, node.type), sampler.value(node.type).data.shape
        inputs[node] = Value(np.broadcast_to(value.data, shape), np.broadcast_to(value.mask, shape))
    trial.judge(inputs)


def _is_specified(root: Node) -> bool:
    """MLIR verifies some uses that have no meaning, such as `tosa.exp` of integers."""
    try:
        for node in postorder([root]):
            if node.op.scalar:
                lane_body(node)
    except Unfit:
        return False
    return True


def _is_lanewise(node: Node) -> bool:
    return has_meaning(node.op) and (node.literal is None or node.literal.is_splat)


def _elements(instance: Instance) -> list[Type]:
    return [node.type.element for node in postorder([instance.before]) if not node.type.parts]


def _widest(instance: Instance) -> Type:
    return max(_elements(instance), key=lambda type_: (type_.width, type_.text))


def _converts_floats(rule: Rule) -> bool:
    return any(name in str(rule.law) for name in ("extf", "truncf", "convertf", "tosa.cast"))


def _outline(instance: Instance) -> Hashable:
    """The same for instances that differ only in shape, or in `index` for `i64`."""
    numbers: dict[Any, int] = {}
    outline: list[Any] = [instance.unions]
    for node in postorder([instance.before, instance.after]):
        numbers[node] = len(numbers)
        element = 64 if node.type.is_index or node.type.element.text == "i64" else node.type.element
        defaults = node.op.all_defaults.items()
        settings = sorted(item for item in node.attrs.items() if item not in defaults)
        what: Any = (formula_of(node.op) or node.op, *settings)
        if node.literal is not None and node.literal.is_splat:
            what = repr(node.literal.scalar)
        elif node.literal is not None:
            what = numbers.setdefault(node.literal, len(numbers))
        outline.append((what, None if node.type.parts else element, *map(numbers.get, node.args)))
    return (*outline, numbers[instance.after])
