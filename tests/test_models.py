"""Models shrink at least as much as with MLIR's passes, and still compute what they did."""

import csv
import dataclasses
import functools
import runpy
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
from architectures import MODELS
from executors import MLIR_BIN, lower_tosa, run_iree, run_mlir_batch
from support import ROOT, optimised, shared
from tosa_builder import Net, program

from eqopt.frontend.text.parse import parse

PACKS = "default,fast-math,narrow-f64"
corpus = SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks" / "corpus.py")))


@functools.cache
def optimised_model(name, rules):
    result = optimised(shared(f"corpus/{name}"), rules=rules)
    assert result.stop_reason == "saturated", name
    return result


def counts_of(name, rules):
    return corpus.count(optimised_model(name, rules).module)


@pytest.fixture(scope="module")
def baseline():
    table, columns = {}, [field.name for field in dataclasses.fields(corpus.Counts)]
    for row in csv.DictReader(shared("corpus/baseline.csv").read_text().splitlines()):
        if row["stage"] != "tuned" or corpus.is_tosa(row["file"]):
            numbers = [int(row[column] or 0) for column in columns]
            table.setdefault(row["file"], {})[row["stage"]] = corpus.Counts(*numbers)
    return table


def test_the_counter_agrees_with_the_baseline(baseline):
    for name, stages in baseline.items():
        module = parse(shared(f"corpus/{name}").read_text(), name)
        assert corpus.count(module) == stages["exported"], name


def test_no_file_is_worse_than_upstream(baseline):
    for name, stages in baseline.items():
        assert not counts_of(name, "default").is_worse_than(corpus.upstream(stages)), name


def test_the_benchmark_computes_its_own_baseline(tmp_path, capsys):
    net = Net()
    (tmp_path / "net.tosa.mlir").write_text(net.text(MODELS["u_net"](net)))
    assert corpus.main([str(tmp_path), "--csv", str(tmp_path / "counts.csv")]) == 0
    rows = csv.DictReader((tmp_path / "counts.csv").read_text().splitlines())
    ops = {row["stage"]: int(row["runtime_ops"]) for row in rows}
    assert ops["exported"] >= ops["canon"] > ops["eqopt"] > ops["eqopt_packs"]
    assert ("tuned" in ops) != ("Skipped" in capsys.readouterr().out)


@pytest.mark.parametrize(("rules", "ops"), [("default", 3600), (PACKS, 2700)])
def test_the_pytorch_models_beat_the_greedy_script(baseline, rules, ops):
    names = [name for name in baseline if corpus.is_tosa(name) and not name.startswith("tfl_")]
    counts = [counts_of(name, rules) for name in names]
    assert len(counts) == 13
    assert sum(count.runtime_ops for count in counts) < ops
    assert sum(count.runtime_transpose_bytes for count in counts) <= 15_230_976


@pytest.mark.parametrize("model", ["resnet", "bert", "llama", "llama_blocks"])
def test_models_with_weights_give_the_same_outputs_under_iree(model):
    name = f"{model}_tiny_weights.tosa.mlir"
    data = np.load(shared(f"corpus/{model}_tiny_weights.io.npz"))
    texts = [shared(f"corpus/{name}").read_text()]
    texts += [optimised_model(name, rules).ir for rules in ("default", PACKS)]
    if model in ("bert", "llama"):  # IREE's validation refuses their i64 gather
        texts = map(lower_tosa, texts)
    before, exact, relaxed = (run_iree(text, [("main", [data["input0"]])])[0][0] for text in texts)
    np.testing.assert_allclose(before, data["output0"], rtol=0, atol=1e-5)
    assert exact.tobytes() == before.tobytes()
    np.testing.assert_allclose(relaxed, before, rtol=0, atol=1e-5)


def is_valid_tosa(text):
    if not (MLIR_BIN / "mlir-opt").exists():
        pytest.skip("needs mlir-opt from Debian's mlir-22-tools, or in $MLIR_BIN")
    generic = parse(text, "<test>").operation.get_asm(print_generic_op_form=True)
    target = "--tosa-attach-target=profiles=pro_int,pro_fp level=8k"
    command = [MLIR_BIN / "mlir-opt", target, "--tosa-validate"]
    return subprocess.run(command, input=generic, text=True, capture_output=True).returncode == 0


@pytest.mark.parametrize("rules", ["default", PACKS])
@pytest.mark.parametrize("model", ["resnet_tiny_weights", "llama_blocks_tiny_weights", "mobilenet_v3_small"])  # fmt: skip
def test_valid_tosa_stays_valid(model, rules):
    assert not is_valid_tosa(program(lambda net: net.input(2, element="f64").exp()))
    assert is_valid_tosa(shared(f"corpus/{model}.tosa.mlir").read_text())
    assert is_valid_tosa(optimised_model(f"{model}.tosa.mlir", rules).ir)


# Run-time ops by default and with the packs, and run-time transpose bytes.
REACHED = {
    "shuffle_net": (87, 43, 3888),
    "u_net": (43, 23, 1280),
    "dense_net": (40, 30, 192),
    "pixel_shuffle": (14, 13, 2700),
    "squeeze_excite": (60, 38, 384),
    "swin": (159, 133, 4800),
    "grouped_query_attention": (130, 116, 5760),
    "mixer": (98, 74, 684),
    "group_norm_net": (41, 41, 2112),
    "mobile_vit": (29, 22, 2304),
}


@pytest.mark.parametrize("name", MODELS)
def test_other_architectures(name):
    net = Net()
    text = net.text(MODELS[name](net))
    inputs = [net.rng.normal(size=[2 if n < 0 else n for n in x.shape]) for x in net.inputs]
    results = [optimised(text, rules=rules) for rules in ("default", PACKS)]
    *most_ops, most_bytes = REACHED[name]
    for result, most in zip(results, most_ops):
        counts = corpus.count(result.module)
        assert result.stop_reason == "saturated"
        assert result.statistics["nodes"] < 4000
        assert counts.runtime_ops <= most
        assert counts.runtime_transpose_bytes <= most_bytes

    calls = [("main", [x.astype(np.float32) for x in inputs])]
    programs = [(each, calls) for each in (text, *(result.ir for result in results))]
    before, exact, relaxed = (outputs[0][0] for outputs in run_mlir_batch(programs))
    assert np.isfinite(before).all()
    assert exact.tobytes() == before.tobytes()
    np.testing.assert_allclose(relaxed, before, rtol=1e-5, atol=1e-5)
