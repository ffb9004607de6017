import json
import re

import pytest
from support import ROOT, shared

import eqopt
from eqopt.cli import main
from eqopt.dialects import records
from eqopt.egraph.extract.cost import CostModel
from eqopt.egraph.saturate.database import Database
from eqopt.egraph.stopwatch import Stopwatch
from eqopt.egraph.terms.nodes import postorder
from eqopt.egraph.terms.ops import LEAF
from eqopt.frontend.text.parse import parse, split
from eqopt.frontend.text.printing import render
from eqopt.pipeline import Optimiser
from eqopt.rules.registry import select
from eqopt.study.explain import Explainer

FILES = [*(ROOT / "examples").glob("*.mlir"), *(ROOT / "tests" / "filecheck").glob("*.mlir")]
CHUNKS = [
    pytest.param(chunk.text, id=f"{path.stem}:{chunk.first_line}")
    for path in sorted(FILES)
    for chunk in split(path.read_text().replace("\N{NO-BREAK SPACE}", " "))
]


class Replayer(Explainer):
    """Applies every step again, from the rule's own statement."""

    def __init__(self):
        super().__init__(traces=True)

    def derived(self, derivation, steps):
        super().derived(derivation, steps)
        chains, replayed = [derivation.chain_of(node) for node in steps], set()
        for node, chain in zip(steps, chains):
            assert chain.start.head is node.head
            assert chain.end is derivation.chosen[derivation.slots.slot_of[node]]
        while chains:
            chain = chains.pop()
            if chain not in replayed:
                replayed.add(chain)
                terms = [chain.start, *(step.after for step in chain.steps)]
                assert terms == [*(step.before for step in chain.steps), chain.end]
                for step in chain.steps:
                    self.replay(step, derivation.closure)
                    chains += step.operands

    def replay(self, step, closure):
        firing = step.firing
        if firing is None:
            assert step.before.head is step.after.head
            ends = [(chain.start, chain.end) for chain in step.operands]
            assert ends == list(zip(step.before.args, step.after.args))
        elif firing.direction:
            assert {step.before, step.after} == {firing.sources[0], firing.result}
            assert firing.direction.law.verb == "equal" or not step.is_against_firing
            made = firing.direction.apply(firing.sources, records())
            assert outline(firing.result) in map(outline, made)


def outline(term):
    numbers = {}
    for node in postorder([term]):
        numbers[node] = hash((node if node.op is LEAF else node.head, *map(numbers.get, node.args)))
    return numbers[term]


def assert_replays(text):
    module = parse(text, "case", allow_unregistered=True)
    Optimiser(select(), CostModel(), eqopt.Options(), Stopwatch(Replayer())).run(module)
    assert render(module) == eqopt.optimize(text, allow_unregistered_dialect=True).ir


@pytest.mark.parametrize("text", CHUNKS)
def test_the_steps_replay_to_the_output(text):
    assert_replays(text)


def test_the_steps_replay_on_reported_cases_and_a_model():
    for path in [
        *sorted(shared("cases/reports").glob("missed-*.mlir")),
        shared("corpus/resnet_tiny_weights.tosa.mlir"),
    ]:
        assert_replays(path.read_text())


def test_only_the_rules_that_were_needed_are_named(capsys):
    path = ROOT / "examples" / "splat-select.mlir"
    assert "splat_shape_refinement" in eqopt.optimize(path).rules_fired
    assert main(["explain", str(path)]) == 0
    printed = capsys.readouterr().out
    assert "1. select_on_splat (forward)" in printed and "splat_shape_refinement" not in printed


def test_the_exports_stand_alone(tmp_path):
    paths = {flag: tmp_path / flag for flag in ("egglog", "egraph-json", "dot")}
    flags = [word for flag, path in paths.items() for word in (f"--{flag}", str(path))]
    text = (ROOT / "examples" / "residual-block.mlir").read_text()
    (tmp_path / "in.mlir").write_text(text.replace("transpose %3", "transpose %2"))
    assert main(["explain", str(tmp_path / "in.mlir"), *flags]) == 0

    program = paths["egglog"].read_text()
    assert "(check (=" in program and "(input" not in program
    Database().send(program)
    with pytest.raises(Exception, match=r"(?i)check"):
        Database().send(re.sub(r"\(run turn\d+ 1\)", "", program))

    graph = json.loads(paths["egraph-json"].read_text())
    nodes = graph["nodes"]
    assert all(child in nodes for node in nodes.values() for child in node["children"])
    chosen = [node for node in nodes.values() if node["chosen"]]
    assert {node["eclass"] for node in chosen} >= set(graph["root_eclasses"])
    assert [node["op"] for node in chosen].count("tosa.transpose") == 1
    assert paths["dot"].read_text().count("palegreen") == len(chosen)
