"""`eqopt explain FILE`."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from eqopt.commands.progress import progress_line
from eqopt.egraph.terms.errors import UsageError
from eqopt.files import write_output
from eqopt.flags import add_input_flags, add_rule_flags, add_search_flags, options_from

if TYPE_CHECKING:
    from eqopt.study.explain import Explainer


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="eqopt explain", description="Show the rules behind each value that eqopt changes."
    )
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--html", metavar="OUT", help="write a page with the diff, steps and trace")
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
    from eqopt.egraph.stopwatch import Stopwatch
    from eqopt.frontend.text.printing import render
    from eqopt.pipeline import Optimiser
    from eqopt.study import drawing
    from eqopt.study.explain import Explainer
    from eqopt.study.explain_page import explain_page
    from eqopt.study.subject import subjects

    job, programs = Job(options), list(subjects([arguments.file], options))
    job.library.install()
    paths = [arguments.html, arguments.dot, arguments.egraph_json, arguments.egglog]
    if any(paths) and (len(programs) != 1 or not job.rules):
        raise UsageError("error: drawing an e-graph takes one module and at least one rule")
    for subject in programs:
        module = subject.module()
        before = render(module) if arguments.html else ""
        explainer = Explainer(transcript=bool(arguments.egglog), traces=bool(arguments.html))
        stage = Stopwatch(explainer)
        with progress_line(partial(getattr, stage, "status"), shown=sys.stderr.isatty()):
            progress = Optimiser(job.rules, CostModel(job.work), options, stage).run(module)
        costs = f"cost before: {progress.cost_before}; after: {progress.cost_after}"
        if "-" not in paths:
            print(subject.place, *_report(explainer), f"{costs} ({progress.stop_reason})", sep="\n")
        if not any(paths):
            continue
        if explainer.engine is None:
            raise UsageError(f"{subject.place}: error: there is no e-graph to draw")
        picture = drawing.Picture(explainer.engine, explainer.revisions, explainer.names)
        if arguments.egraph_json:
            write_output(arguments.egraph_json, json.dumps(picture.serialised(), indent=1) + "\n")
        if arguments.dot:
            write_output(arguments.dot, drawing.dot(picture.serialised()))
        if arguments.egglog:
            write_output(arguments.egglog, drawing.egglog_program(explainer.engine))
        if arguments.html:
            texts = before, render(module)
            write_output(
                arguments.html, explain_page(subject.name, explainer, picture, progress, texts)
            )
    return 0


def _report(explainer: Explainer) -> Iterator[str]:
    title = None
    for change in explainer.changes:
        if title != (title := f"{change.function}, round {change.round}"):
            yield f"{title}:"
        yield f"  {change.value} {change.place}".rstrip()
        yield f"    was {change.old}"
        for number, step in enumerate(change.steps, start=1):
            yield f"    {number:3}. {step['rule']} ({step['direction']})"
            yield f"         {step['before']}  =>  {step['after']}"
        yield f"    now {change.new}"
    yield from (f"{name}: {count} outside the e-graph" for name, count in explainer.edits.items())
