"""`eqopt explain FILE`."""

from __future__ import annotations

import argparse
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from eqopt.egraph.terms.errors import UsageError
from eqopt.files import write_output
from eqopt.flags import add_input_flags, add_rule_flags, add_search_flags, options_from

if TYPE_CHECKING:
    from eqopt.study.explain import Round

_LONGEST_LINE = 400  # a weight fills megabytes


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="eqopt explain", description="Show the rules behind each value that eqopt changes."
    )
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--html", metavar="OUT", help="write a page with the IR, steps and e-graph")
    parser.add_argument("--dot", metavar="OUT", help="write the e-graph for Graphviz")
    parser.add_argument("--egraph-json", metavar="OUT", help="write it for extraction-gym")
    parser.add_argument("--egglog", metavar="OUT", help="write a program that egglog runs alone")
    add_input_flags(parser)
    add_rule_flags(parser)
    add_search_flags(parser)
    arguments = parser.parse_args(argv)
    options = options_from(arguments)

    from eqopt.api import Job
    from eqopt.egraph.extract.cost import CostModel
    from eqopt.frontend.text.printing import render
    from eqopt.study import drawing
    from eqopt.study.explain import Explainer
    from eqopt.study.pages import page
    from eqopt.study.subject import subjects

    job, programs = Job(options), list(subjects([arguments.file], options))
    paths = [arguments.html, arguments.dot, arguments.egraph_json, arguments.egglog]
    if any(paths) and (len(programs) != 1 or not job.rules):
        raise UsageError("error: drawing an e-graph takes one module and at least one rule")
    for subject in programs:
        module = subject.module()
        before = _abridged(render(module))
        explainer = Explainer(job.rules, CostModel(job.work), options, bool(arguments.egglog))
        progress = explainer.run(module)
        rounds = list(_described(explainer.rounds))
        costs = f"cost before: {progress.cost_before}; after: {progress.cost_after}"
        if "-" not in paths:
            print(subject.place, *_report(rounds), f"{costs} ({progress.stop_reason})", sep="\n")
        if not any(paths):
            continue
        first = [r for r in explainer.rounds if r.log is explainer.rounds[0].log]
        graph = drawing.serialised(first)
        if arguments.egraph_json:
            write_output(arguments.egraph_json, json.dumps(graph, indent=1) + "\n")
        if arguments.dot:
            write_output(arguments.dot, drawing.dot(graph))
        if arguments.egglog:
            write_output(arguments.egglog, drawing.egglog_program(first[0]))
        if arguments.html:
            data: dict[str, Any] = {
                "before": before,
                "after": _abridged(render(module)),
                "costs": costs,
            }
            data |= {"rounds": rounds, "egraph": graph}
            write_output(arguments.html, page(f"eqopt on {subject.name}", "explain.js", data))
    return 0


def _abridged(text: str) -> str:
    lines = text.splitlines()
    return "\n".join(s if len(s) <= _LONGEST_LINE else f"{s[:160]} ... {s[-120:]}" for s in lines)


def _described(rounds: Sequence[Round]) -> Iterator[dict[str, Any]]:
    counts: Counter[Any] = Counter()
    for round_ in rounds:
        if round_.changes or round_.folds or round_.cost_after != round_.cost_before:
            counts[round_.function.op] += 1
            folds = [f"{name}: {count} outside the e-graph" for name, count in round_.folds.items()]
            if not round_.changes and not folds:
                folds = ["only duplicate and unused ops went"]
            yield {
                "title": f"{round_.function.name}, round {counts[round_.function.op]}",
                "costs": f"{round_.cost_before} -> {round_.cost_after}",
                "changes": [asdict(change) for change in round_.changes],
                "folds": folds,
            }


def _report(rounds: Sequence[dict[str, Any]]) -> Iterator[str]:
    for round_ in rounds:
        yield f"{round_['title']}: {round_['costs']}"
        for change in round_["changes"]:
            yield f"  {change['value']} {change['place']}".rstrip()
            yield f"    was {change['old']}"
            for number, step in enumerate(change["steps"], start=1):
                yield f"    {number:3}. {step['rule']} ({step['direction']})"
                yield f"         {step['before']}  =>  {step['after']}"
            yield f"    now {change['new']}"
        yield from (f"  {fold}" for fold in round_["folds"])
