"""`eqopt rules ablate FILES`."""

import argparse

from eqopt.flags import add_input_flags, add_rule_flags, add_search_flags, options_from


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="eqopt rules ablate",
        description="Leave out each rule in turn: what cost is lost, and what time is saved?",
    )
    parser.add_argument("files", metavar="FILE", nargs="+", help="MLIR files, or folders of them")
    add_input_flags(parser)
    add_rule_flags(parser)
    add_search_flags(parser)
    arguments = parser.parse_args(argv)
    options = options_from(arguments)

    from eqopt.api import Job
    from eqopt.egraph.extract.cost import CostModel
    from eqopt.study.ablate import ablate
    from eqopt.study.subject import subjects

    job = Job(options)
    job.library.install()
    programs = list(subjects(arguments.files, options))
    losses = ablate(programs, job.rules, CostModel(job.work), options)
    fired = {name: by for name, by in losses.items() if any(loss.programs for loss in by.values())}
    width = max(map(len, ["rule", *fired]))
    columns = f"{'programs':>9}{'work lost':>14}{'ops lost':>9}{'ms saved':>9}"
    print(f"{'':{width}}{'greedy, top-down':>41}  |{'saturation':>41}")
    print(f"{'rule':{width}}{columns}  |{columns}")
    for name in sorted(fired, key=lambda name: fired[name]["saturation"].cost_lost, reverse=True):
        cells = [
            f"{loss.programs:9}{loss.cost_lost.work:14.8g}"
            f"{loss.cost_lost.ops + loss.cost_lost.constant_ops:9}{loss.seconds_saved * 1000:9.0f}"
            for loss in fired[name].values()
        ]
        print(f"{name:{width}}{'  |'.join(cells)}")
    print(f"{len(losses) - len(fired)} other rules did not fire, so nothing is lost without them")
    return 0
