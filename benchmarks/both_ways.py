"""What happens when the rules that are held to one direction run backwards too.

This is the measurement behind each `swamps=` in the rules. A rule is given its other direction,
and its largest growth of the e-graph and of CPU time over some programs is printed.
"""

from __future__ import annotations

import argparse
import re
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import programs

import eqopt
from eqopt.egraph.language.laws import Rule
from eqopt.egraph.language.one_way import SWAMPS, UNEXPLAINED, way
from eqopt.rules.registry import select

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"
MODELS = ("bert_mini.tosa", "bert_mini.linalg", "vec_softmax.vector", "vec_conv2d.vector")
SELECT = """func.func @f(%c: i1, %x: i32) -> (i32, i32) {
  %four = arith.constant 4 : i32
  %same = arith.select %c, %x, %x : i32
  %a = arith.remui %same, %four : i32
  %b = arith.remui %x, %four : i32
  return %a, %b : i32, i32
}"""


def on_floats(integer_program: str) -> str:
    """The same graph with float ops."""
    text = re.sub(r"constant (\d+)", r"constant \1.5", integer_program).replace("i32", "f32")
    names = {"xori": "divf", "andi": "minimumf", "ori": "maximumf"}
    return re.sub(r"arith\.(\w+)i ", lambda m: f"arith.{names.get(m[1] + 'i', m[1] + 'f')} ", text)


def measure(source: str | Path) -> tuple[int, float, eqopt.Cost]:
    start = time.process_time()
    result = eqopt.optimize(source, timeout=5, split_input_file=True)
    return max(1, result.statistics["nodes"]), time.process_time() - start, result.cost_after


def set_backwards(rule: Rule, backwards: bool, reuses: bool = False) -> None:
    rule.law = replace(rule.law, backwards=backwards, reuses=reuses)
    rule.laws = (rule.law,)
    for instance in rule.instances:
        instance.laws = tuple(general.law for general in instance.rules)
    for affected in (rule, *rule.instances):
        for cached in ("directions", "whole_law"):
            vars(affected).pop(cached, None)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--rules", default="all")
    parser.add_argument("--reusing", action="store_true", help="only where the parts exist")
    arguments = parser.parse_args(argv)
    sources: dict[str, str | Path] = {path.stem: path for path in arguments.files}
    if not sources:
        paths = {name: CORPUS / f"{name}.mlir" for name in MODELS}
        sources = {name: path for name, path in paths.items() if path.exists()}
        sources["3,000 integer ops"] = programs.arithmetic(3000)
        sources["a select between equal values"] = SELECT
        sources["3,000 float ops"] = on_floats(programs.arithmetic(3000))
    before = {name: min(measure(source), measure(source)) for name, source in sources.items()}
    print("| rule | nodes | CPU time | on | cheaper programs |\n" + "|---" * 5 + "|")
    for rule in select(arguments.rules):
        if type(rule) is Rule and way(rule)[0] in (SWAMPS, UNEXPLAINED):
            set_backwards(rule, True, arguments.reusing)
            after = {name: measure(source) for name, source in sources.items()}
            set_backwards(rule, False)
            worst = max(sources, key=lambda name: after[name][0] / before[name][0])
            nodes, seconds = (after[worst][at] / before[worst][at] for at in (0, 1))
            cheaper = sum(after[name][2] < before[name][2] for name in sources)
            print(
                f"| {rule.name} | {nodes:.2f} | {seconds:.1f} | {worst} | {cheaper} |", flush=True
            )
    return 0


if __name__ == "__main__":
    sys.exit(main())
