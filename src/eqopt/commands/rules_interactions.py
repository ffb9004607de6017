"""`eqopt rules interactions [FILES]`."""

import argparse

from eqopt.files import write_output
from eqopt.flags import add_input_flags, add_rule_flags, options_from


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="eqopt rules interactions",
        description="Find which rule enables or disables which, and what makes a greedy driver "
        "loop: on the files, or with none, from overlaps of the rules' patterns.",
    )
    parser.add_argument("files", metavar="FILE", nargs="*", help="MLIR files, or folders of them")
    parser.add_argument("--focus", metavar="NAME", help="only this rule's edges, with witnesses")
    parser.add_argument("--seed", type=int, default=0, help="for generated terms and orders")
    for name in ("json", "graphml", "dot", "html"):
        parser.add_argument(f"--{name}", metavar="OUT", help=f"write {name.upper()} (- for stdout)")
    add_input_flags(parser)
    add_rule_flags(parser)
    arguments = parser.parse_args(argv)

    from eqopt.study import exports
    from eqopt.study.interactions import interactions
    from eqopt.study.pages import page

    focus = arguments.focus
    graph = interactions(arguments.files, options_from(arguments), focus=focus, seed=arguments.seed)
    outputs = [
        (arguments.json, exports.as_json),
        (arguments.graphml, exports.as_graphml),
        (arguments.dot, exports.as_dot),
        (
            arguments.html,
            lambda graph: page(
                "Rule interactions", "interactions.js", {**exports.as_data(graph), "focus": focus}
            ),
        ),
    ]
    for path, render in outputs:
        if path:
            write_output(path, render(graph))
    if all(path != "-" for path, _ in outputs):
        write_output(None, exports.as_table(graph, with_witnesses=focus is not None))
    return 0
