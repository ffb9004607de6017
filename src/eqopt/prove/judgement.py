"""Trying the rules, then z3, then inputs, on each function of two modules."""

from __future__ import annotations

import importlib.util
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from eqopt.api import Job
from eqopt.audit import modules
from eqopt.check import check_modules
from eqopt.check.verdict import COUNTEREXAMPLE, REFINES, UNDECIDED
from eqopt.dialects import records
from eqopt.egraph.extract.cost import CostModel
from eqopt.egraph.language.laws import Contradiction
from eqopt.egraph.stopwatch import Stopwatch
from eqopt.egraph.terms.errors import EqoptError
from eqopt.egraph.terms.index_width import index_width
from eqopt.frontend.mlir.attributes import attributes_of
from eqopt.frontend.mlir.converter import Converter
from eqopt.frontend.mlir.data_layouts import index_width_at
from eqopt.frontend.mlir.lift import Function, lift
from eqopt.hlo.calls import inline_calls
from eqopt.pipeline import Optimiser
from eqopt.prove.by_rules import Chain, chain_between
from eqopt.prove.pairing import paired
from eqopt.study.needs import Needs
from eqopt.verify.listing import listed
from eqopt.verify.reproducers import of_modules, of_terms
from eqopt.verify.trials import Counterexample

EQUALS = "equals"
_FROM_BEST = (EQUALS, REFINES, UNDECIDED, COUNTEREXAMPLE)


@dataclass(frozen=True)
class Judgement:
    status: str
    report: str
    reproducer: str = ""
    """A counterexample as MLIR."""
    is_exact: bool = True
    """Whether no rule that may change rounding was needed."""


def judged(a: Any, b: Any, job: Job) -> Judgement:
    """Both modules may be edited. Inputs are always tried, since a user's rule may be false."""
    tested = check_modules(a, b, tolerance=job.options.tolerance)
    refuted = None
    if tested.status == COUNTEREXAMPLE:
        refuted = Judgement(COUNTEREXAMPLE, tested.report, of_modules(a, b, tested))
        if all(rule.pack == "default" for rule in job.rules):
            return refuted
    found = _worst(list(_of_functions(a, b, job)))
    if found.status == UNDECIDED:
        found = _as_its_output(a, b, job) or found
    if refuted and (found.is_exact or found.status == UNDECIDED):
        return refuted
    if found.status == UNDECIDED:
        return replace(found, report=f"{found.report}\nOn test inputs:\n{_indented(tested.report)}")
    return found


def _worst(found: list[Judgement]) -> Judgement:
    found = found or [Judgement(UNDECIDED, "undecided: there is no function to compare")]
    worst = max(found, key=lambda judgement: _FROM_BEST.index(judgement.status))
    report = "\n".join(judgement.report for judgement in found)
    return replace(worst, report=report, is_exact=all(j.is_exact for j in found))


def _of_functions(a: Any, b: Any, job: Job) -> Iterator[Judgement]:
    if a.context is not b.context or _surroundings(a) != _surroundings(b):
        yield Judgement(UNDECIDED, "undecided: the modules differ in more than their functions")
        return
    with a.context, index_width(index_width_at(a.operation)):
        converter = Converter(a.context, records())
        for module in (a, b):
            inline_calls(module)
        ours, theirs = ({f.name: f for f in lift(m, converter)[1:]} for m in (a, b))
        for name, function in ours.items():
            if name in theirs and len(function.op.regions[0].blocks):
                yield _of_function(function, theirs[name], job)
            elif name not in theirs and "sym_visibility" not in function.op.attributes:
                yield Judgement(UNDECIDED, f"{name}: undecided: B does not define it")


def _surroundings(module: Any) -> tuple[Any, ...]:
    layout = dict(attributes_of(module.operation)).get("dlti.dl_spec")
    others = [op for op in modules.top_ops(module) if op.name != "func.func"]
    return layout, index_width_at(module.operation), modules.text_of(others)


def _of_function(a: Function, b: Function, job: Job) -> Judgement:
    if modules.text_of([a.op]) == modules.text_of([b.op]):
        return Judgement(EQUALS, f"{a.name}: B equals A: they are the same")
    pair = paired(a, b)
    if pair is None:
        why = "they differ in their types or effects, or have control flow that is no term"
        return Judgement(UNDECIDED, f"{a.name}: undecided: {why}")
    optimiser = Optimiser(job.rules, CostModel(job.work), job.options)
    try:
        if chain := chain_between(pair, optimiser.new_engine):
            return _by_rules(a.name, chain, job)
    except Contradiction as clash:
        raise EqoptError(f"error: a rule is false: the {clash} met in one class") from None
    if importlib.util.find_spec("z3") is None:
        why = "the rules find no chain, and z3 needs the 'verify' extra"
        return Judgement(UNDECIDED, f"{a.name}: undecided: {why}")
    from eqopt.prove.by_solver import solved

    try:
        status = solved(pair)
    except Counterexample as example:
        report = f"{a.name}: counterexample, by z3:\n{_indented(listed(example))}"
        return Judgement(COUNTEREXAMPLE, report, of_terms(example))
    if status:
        return Judgement(status, f"{a.name}: B {status} A, by z3; the rules find no chain")
    return Judgement(UNDECIDED, f"{a.name}: undecided: neither the rules nor z3 find a proof")


def _by_rules(name: str, chain: Chain, job: Job) -> Judgement:
    status = EQUALS if chain.is_equality else REFINES
    licence = _licence({link.rule for link in chain.links}, job)
    lines = [f"{name}: B {status} A, by the rules{licence}"]
    for number, link in enumerate(chain.links, start=1):
        lines += [
            f"{number:4}. {link.rule} ({link.direction})",
            f"      {link.before}  =>  {link.after}",
        ]
    return Judgement(status, "\n".join(lines), is_exact=not licence)


def _as_its_output(a: Any, b: Any, job: Job) -> Judgement | None:
    """This needs no pairing, so it covers loops and memory too."""
    needs = Needs()
    Optimiser(job.rules, CostModel(job.work), job.options, Stopwatch(needs)).run(a)
    if modules.outline(a) != modules.outline(b) or "dense_resource" in str(b):
        return None
    licence = _licence(set(needs.needed), job)
    steps = "".join(f"\n{count:5} {rule}" for rule, count in needs.needed.items())
    report = f"B refines A, by the rules{licence}: it is what eqopt makes of A{steps}"
    return Judgement(REFINES, report, is_exact=not licence)


def _licence(names: set[str], job: Job) -> str:
    packs = sorted({rule.pack for rule in job.rules if rule.name in names} - {"default"})
    return f", with what {' and '.join(packs)} may change" if packs else ""


def _indented(text: str) -> str:
    return textwrap.indent(text, "  ")
