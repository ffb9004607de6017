import json
import shutil

import networkx as nx
import pytest
from support import ROOT, function, rule_file, shared

import eqopt
from eqopt.cli import main
from eqopt.egraph.extract.cost import CostModel
from eqopt.own.library import Library
from eqopt.rules.registry import select
from eqopt.study.greedy import orders
from eqopt.study.interactions import _merged
from eqopt.study.order import compare
from eqopt.study.subject import Subject

EXAMPLE = ROOT / "examples" / "splat-select.mlir"
SPLATS = "splat_shape_refinement,select_on_splat,cast_of_cast,cast_to_same_type,right_zero"
FRESH = '''
    @rule
    def subtract_by_negation(x, y):
        """Subtraction adds the negation."""
        return equal(arith.subf(x, y), arith.addf(x, arith.negf(y)))

    @rule
    def flip_difference(x, y):
        """For the test, zeros have no sign."""
        return improve(arith.negf(arith.subf(x, y)), arith.subf(y, x))

    @rule
    def negation_to_subtraction(x, y):
        """Undoes the first."""
        return equal(arith.addf(x, arith.negf(y)), arith.subf(x, y))
'''


def ordered(text, rules="default", files=()):
    selected = Library(files).select(rules)
    return compare(Subject("case", text), selected, orders(6), CostModel(), eqopt.Options())


def test_the_rules_alone_show_that_refinement_hides_the_splat():
    edge = eqopt.interactions(focus="splat_shape_refinement").edges[
        "splat_shape_refinement", "select_on_splat", "disables"
    ]
    assert edge["harmful"]
    comparison = ordered(edge["witness"])
    worst = comparison.greedy[-1]
    assert (worst.op_count, comparison.saturation.op_count) == (3, 1)
    assert ("splat_shape_refinement", "select_on_splat") in worst.cut_off


def test_two_fresh_rules_show_the_same(tmp_path):
    files, names = [rule_file(tmp_path, FRESH)], "subtract_by_negation,flip_difference"
    graph = eqopt.interactions(load_rules=files, rules=names)
    edge = graph.edges["subtract_by_negation", "flip_difference", "disables"]
    comparison = ordered(edge["witness"], names, files)
    assert edge["harmful"] and [outcome.op_count for outcome in comparison.greedy][-1] == 3
    assert comparison.saturation.op_count == 1
    assert graph.has_edge("flip_difference", "subtract_by_negation", "enables")
    assert graph.graph["loops"] == []


def test_harm_that_a_third_rule_repairs_shows_with_the_two_alone(tmp_path, capsys):
    repair = """
    @rule
    def repair(x, y):
        return improve(arith.negf(arith.addf(x, arith.negf(y))), arith.subf(y, x))
    """
    files = [rule_file(tmp_path, FRESH + repair)]
    names = "subtract_by_negation,flip_difference,repair"
    edge = eqopt.interactions(load_rules=files, rules=names).edges[
        "subtract_by_negation", "flip_difference", "disables"
    ]
    assert (edge["harmful"], edge["harmful_alone"]) == (False, True)
    assert edge["rank"] == 2  # after flip_difference, which hides the repair
    assert edge["cause_first_ops"] == edge["target_first_ops"]
    assert edge["cause_first_alone_ops"] == edge["target_first_alone_ops"] + 1

    flags = ["--load-rules", str(files[0]), "--rules", names, "--focus", "flip_difference"]
    assert main(["rules", "interactions", *flags]) == 0
    printed = capsys.readouterr().out
    assert "(harmful alone: " in printed.splitlines()[0]
    assert printed.count("func.func") == printed.count(" disables  ")


def test_loops_through_the_same_rules_are_one():
    loops = [("a", "b", "a", "c", "b"), ("a", "b"), ("b", "c", "d"), ("b", "d", "c")]
    assert _merged(loops) == {("a", "b"): 2, ("b", "c", "d"): 2}


def test_a_witness_that_mlir_cannot_spell_does_not_end_the_study():
    rules = "conversion_to_same_type,conversion_split_round_trip"
    assert main(["rules", "interactions", "--rules", rules]) == 0


def test_a_witness_that_raises_is_left_out_with_a_warning(monkeypatch):
    monkeypatch.setattr("eqopt.study.interactions.witness", lambda *_: [][0])
    with pytest.warns(UserWarning, match="left out of the study.*IndexError"):
        kinds = {kind for *_, kind in eqopt.interactions(rules=SPLATS).edges}
    assert kinds == {"enables"}


def test_rules_that_undo_each_other_are_a_loop(tmp_path):
    files, names = [rule_file(tmp_path, FRESH)], "subtract_by_negation,negation_to_subtraction"
    loop = ["negation_to_subtraction", "subtract_by_negation"]
    assert eqopt.interactions(load_rules=files, rules=names).graph["loops"] == [loop]
    comparison = ordered(
        function("%x: f32, %y: f32", "%r = arith.subf %x, %y : f32", "f32"), names, files
    )
    assert comparison.greedy[0].loops == [tuple(loop)]


def test_runs_on_files_give_edges_in_every_format(tmp_path):
    paths = {name: tmp_path / name for name in ("json", "graphml", "dot")}
    flags = [word for name, path in paths.items() for word in (f"--{name}", str(path))]
    assert main(["rules", "interactions", str(EXAMPLE), *flags]) == 0
    data = json.loads(paths["json"].read_text())
    [edge] = [edge for edge in data["edges"] if edge.get("harmful")]
    assert (data["version"], edge["cause"], edge["target"]) == (
        1,
        "splat_shape_refinement",
        "select_on_splat",
    )
    assert nx.read_graphml(paths["graphml"]).has_edge(edge["cause"], edge["target"])
    assert '"splat_shape_refinement" -> "select_on_splat"' in paths["dot"].read_text()


@pytest.mark.parametrize(
    ("case", "rules"),
    [
        ("neither-direction-wins", "default"),
        # With every rule, all orders reach one op here. These are the ones that the case is about.
        (
            "vector-transposes",
            "transpose_of_transpose,transpose_of_unit_axes,reshape_of_reshape,reshape_of_transpose",
        ),
    ],
)
def test_on_the_reported_cases_order_matters_and_saturation_is_no_worse(case, rules):
    text = shared(f"cases/reports/missed-order-{case}.mlir").read_text()
    assert ordered(text, rules).depends_on_order
    for comparison in (ordered(text, rules), ordered(text)):
        outcomes = comparison.greedy + comparison.canonicalizer
        assert all(comparison.saturation.cost <= outcome.cost for outcome in outcomes)


def test_ablation_prices_a_rule_under_both_drivers(capsys):
    assert main(["rules", "ablate", str(EXAMPLE), "--rules", SPLATS]) == 0
    rows = {
        line.split()[0]: line.replace("|", "").split()[1:]
        for line in capsys.readouterr().out.splitlines()
    }
    greedy_ops, saturation_ops = 2, 6
    assert rows["select_on_splat"][saturation_ops] == "2"
    assert (
        rows["splat_shape_refinement"][greedy_ops],
        rows["splat_shape_refinement"][saturation_ops],
    ) == ("-2", "0")


def test_rules_are_listed_and_shown_from_their_statements(capsys):
    assert main(["rules", "list"]) == main(["rules", "show", "splat_shape_refinement"]) == 0
    printed = capsys.readouterr().out
    assert all(rule.name in printed for rule in select("all"))
    assert "directions: both" in printed and "tensor.cast(" in printed


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


def opened(browser, path):
    page, faults = browser.new_context(offline=True).new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request", lambda request: request.url.startswith("file:") or faults.append(request.url)
    )
    page.goto(path.as_uri())
    assert not faults
    return page


def test_the_interaction_page_shows_a_witness_on_click(browser, tmp_path):
    assert (
        main(["rules", "interactions", "--rules", SPLATS, "--html", str(tmp_path / "page.html")])
        == 0
    )
    page = opened(browser, tmp_path / "page.html")
    page.fill("input[type=search]", "refinement")
    page.click("nav .rules button")
    page.click(".link.harmful rect", force=True)
    assert "tensor.splat" in page.inner_text("#witness")


def test_names_from_the_input_stay_text_on_the_explanation_page(browser, tmp_path):
    hostile = "</script><img src=x onerror=alert(1)>"
    (tmp_path / "in.mlir").write_text(EXAMPLE.read_text().replace("@choose", f'@"{hostile}"'))
    assert main(["explain", str(tmp_path / "in.mlir"), "--html", str(tmp_path / "page.html")]) == 0
    page = opened(browser, tmp_path / "page.html")
    assert hostile in page.inner_text("body") and page.locator("img").count() == 0
    assert "arith.select" in page.locator("svg g.chosen").all_text_contents()


def test_the_explanation_page_ranks_changes_and_opens_one_on_a_click(browser, tmp_path):
    small = function("%x: i32", "%r = arith.andi %x, %x : i32", "i32").replace("@main", "@small")
    (tmp_path / "in.mlir").write_text(small + EXAMPLE.read_text())
    assert main(["explain", str(tmp_path / "in.mlir"), "--html", str(tmp_path / "page.html")]) == 0
    page = opened(browser, tmp_path / "page.html")
    assert "select_on_splat" in page.inner_text("#detail")
    page.click(".diff .gone:has-text('arith.andi')")
    assert "@small" in page.inner_text("#detail") and page.locator("#detail g.class").count()
    assert page.locator("figure circle").count() >= 8
