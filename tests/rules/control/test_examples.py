"""Each edit fires on some examples and stays on others, and `rules verify` catches a false one."""

import re
from random import Random

import pytest
from edit_cases import EDITS

from eqopt.egraph.language.laws import Edit
from eqopt.rules.control import branches, walking
from eqopt.verify.edits import examine_edit
from eqopt.verify.examples import examples_of
from eqopt.verify.verdicts import verify


@pytest.mark.parametrize("rule", EDITS, ids=repr)
def test_an_edit_holds_on_its_examples(rule):
    assert any(rule.name in example.stays for example in examples_of(rule))
    is_sound, note, details = examine_edit(rule, Random(0), effort=0)
    assert is_sound, f"{note}\n{details}"


def test_variants_expose_an_edit_that_is_right_only_on_its_examples(monkeypatch):
    def always_the_first(op, region, arguments=()):
        return walking.inline(op, op.regions[0], arguments)

    monkeypatch.setattr(branches, "inline", always_the_first)
    assert examine_edit(branches.constant_if, Random(0), effort=0)[0]
    verdict = verify(branches.constant_if)
    assert (verdict.status, verdict.note) == ("FAILED", "counterexample")
    assert re.search(r"(?s)\.if.*became.*func\.func", verdict.details)


def test_an_edit_without_examples_fails():
    assert "give it an example" in verify(Edit(lambda op: False, ["scf.if"])).note
