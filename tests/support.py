"""What tests share."""

import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

import eqopt
from eqopt.frontend.bindings import ir
from eqopt.frontend.text.parse import parse

ROOT = Path(__file__).resolve().parent.parent
CONSTANTS = {"arith.constant", "index.constant", "tosa.const", "tosa.const_shape"}


def shared(relative):
    """A path under ../shared; the test is skipped without it."""
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"needs ../shared/{relative}")
    return path


def function(arguments, body, results):
    """`function("%x: i32", "%r = arith.addi %x, %x : i32", "i32")` returns %r, or what body does."""
    ending = "" if re.search(r"\breturn\b", body) else f"\nreturn %r : {results}"
    return f"func.func @main({arguments}) -> ({results}) {{\n{body}{ending}\n}}\n"


def optimised(text, **options):
    result = eqopt.optimize(text, allow_unregistered_dialect=True, **options)
    assert not result.errors
    assert result.cost_after <= result.cost_before or options.get("tosa_to_linalg")
    return result


def op_names(text):
    """The ops of a program in order, but for modules, functions, terminators and constants."""
    module = parse(text, "<test>", allow_unregistered=True)
    names = []

    def visit(op):
        skipped = op.name in CONSTANTS or op.name in ("builtin.module", "func.func")
        if not skipped and not op.has_trait(ir.IsTerminatorTrait):
            names.append(op.name)
        return ir.WalkResult.ADVANCE

    module.operation.walk(visit, ir.WalkOrder.PRE_ORDER)
    return names


def ops_after(text, **options):
    return op_names(optimised(text, **options).ir)


def fires(rule, text, **options):
    """Whether `rule` fires when it runs alone. Pass `rules=` to give it company."""
    return rule in optimised(text, **{"rules": rule, **options}).rules_fired


def command(*arguments, stdin=None, **kwargs):
    """Run `eqopt` as a process."""
    return subprocess.run(
        [sys.executable, "-m", "eqopt", *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        timeout=600,
        **kwargs,
    )


def rule_file(folder, source):
    """A user's rule file that has the language and the dialects imported."""
    path = folder / "user_rules.py"
    path.write_text(
        "from eqopt.rules import *; from eqopt.rules import arith, tensor, tosa\n" + dedent(source)
    )
    return path
