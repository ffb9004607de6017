import json

import pytest
from support import ROOT, shared

import eqopt
from eqopt.cli import main
from eqopt.dialects import records
from eqopt.egraph.extract.cost import CostModel
from eqopt.egraph.language.laws import Program
from eqopt.egraph.saturate.database import Database
from eqopt.egraph.terms.nodes import postorder
from eqopt.egraph.terms.ops import LEAF
from eqopt.frontend.text.parse import parse, split
from eqopt.frontend.text.printing import render
from eqopt.rules.registry import select
from eqopt.study.explain import Explainer

RULES = {rule.name: rule for rule in select()}
FILES = [*(ROOT / "examples").glob("*.mlir"), *(ROOT / "tests" / "filecheck").glob("*.mlir")]
CHUNKS = [
    pytest.param(chunk.text, id=f"{path.stem}:{chunk.first_line}")
    for path in sorted(FILES)
    for chunk in split(path.read_text())
]


class Terms:
    """Numbers terms by structure, and leaves by the MLIR value behind them."""

    def __init__(self):
        self.numbers, self.known = {}, {}

    def __call__(self, term):
        for node in postorder([term], known=self.known):
            head = node.head
            key = (
                node
                if node.op is LEAF
                else (head.op, str(head.attrs), head.type, *map(self.known.get, node.args))
            )
            self.known[node] = self.numbers.setdefault(key, len(self.numbers))
        return self.known[term]


def replay(round_, number):
    """Apply every step again, from the rule's own statement; give the terms arrived at."""
    program = Program.over(round_.function.live_nodes(), round_.function.roots)
    chains, replayed = list(round_.chains), set()
    while chains:
        chain = chains.pop()
        if chain in replayed:
            continue
        replayed.add(chain)
        term = chain.start
        for step in chain.steps:
            assert step.before is term
            firing, term = step.firing, step.after
            if firing is None:
                assert step.before.head is step.after.head
                assert [(c.start, c.end) for c in step.operands] == list(
                    zip(step.before.args, step.after.args)
                )
                chains += step.operands
                continue
            source, result = (
                (step.after, step.before) if step.is_against_firing else (step.before, step.after)
            )
            assert RULES[firing.rule].verb == "equal" or not step.is_against_firing
            if firing.direction:
                made = firing.direction.apply([source, *firing.sources[1:]], records())
            else:
                made = [
                    new
                    for old, new in RULES[firing.rule].propose(program, records())
                    if number(old) == number(source)
                ]
            assert number(result) in map(number, made)
        assert term is chain.end
    assert [number(chain.start) for chain in round_.chains] == [*map(number, round_.function.roots)]
    return [chain.end for chain in round_.chains]


def assert_replays(text):
    module = parse(text, "case", allow_unregistered=True)
    explainer = Explainer(select(), CostModel(), eqopt.Options())
    explainer.run(module)
    assert render(module) == eqopt.optimize(text, allow_unregistered_dialect=True).ir
    for place, round_ in enumerate(explainer.rounds):
        number = Terms()
        arrived = replay(round_, number)
        later = [r.function for r in explainer.rounds[place + 1 :]] + explainer.functions
        after = next(function for function in later if function.op is round_.function.op)
        if not round_.folds:
            leaves = [
                [node for node in f.values if node.op is LEAF] for f in (round_.function, after)
            ]
            number.known.update({new: number(old) for old, new in zip(*leaves)})
            # Values that an unknown op's region uses come last, and may have become leaves.
            assert [*map(number, arrived[: len(after.roots)])] == [*map(number, after.roots)]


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
        Database().send(program.replace("(run apply 1)", ""))

    graph = json.loads(paths["egraph-json"].read_text())
    nodes = graph["nodes"]
    assert all(child in nodes for node in nodes.values() for child in node["children"])
    chosen = [node for node in nodes.values() if node["chosen"]]
    assert {node["eclass"] for node in chosen} >= set(graph["root_eclasses"])
    assert [node["op"] for node in chosen].count("tosa.transpose") == 1
    assert paths["dot"].read_text().count("palegreen") == len(chosen)
