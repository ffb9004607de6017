"""How many times faster AFTER runs than BEFORE, once XLA or IREE has compiled both.

    python benchmarks/time_pair.py --back-end xla BEFORE.mlir AFTER.mlir

They get the same seeded inputs, must agree, and take turns on one core, as under `eqopt --tune`.
"""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

import eqopt
from eqopt.options import BACK_ENDS
from eqopt.tuning.entry import arguments_of, runnable
from eqopt.tuning.stopwatch import SpeedUp
from eqopt.tuning.worker import Untimed, Worker

_PATIENCE = 600

Outcome = SpeedUp | str
"""A figure, or why there is none."""


def speed_ups(
    back_end: str, before: str, rivals: Mapping[str, str], seconds: float = 1
) -> dict[str, Outcome]:
    """Raises `Untimed` if `before` itself does not run."""
    module = eqopt.optimize(before, rules="none", allow_unregistered_dialect=True).module
    outcomes: dict[str, Outcome] = {}
    while waiting := [name for name in rivals if name not in outcomes]:
        with closing(Worker(back_end, time.monotonic() + _PATIENCE)) as worker:
            worker.start(runnable(module), arguments_of(module))
            for name in waiting:
                try:
                    outcomes[name] = worker.run(rivals[name], seconds, None) or "differs"
                except (Untimed, TimeoutError):
                    outcomes[name] = "fails"
                    break  # the worker may have died with it
    return outcomes


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("before", metavar="BEFORE", type=Path)
    parser.add_argument("after", metavar="AFTER", type=Path)
    parser.add_argument("--back-end", choices=BACK_ENDS, default="xla")
    parser.add_argument("--seconds", type=float, default=3, help="CPU time to measure for")
    arguments = parser.parse_args(argv)
    try:
        before, after = (
            runnable(eqopt.optimize(path, rules="none", allow_unregistered_dialect=True).module)
            for path in (arguments.before, arguments.after)
        )
        outcomes = speed_ups(arguments.back_end, before, {"AFTER": after}, arguments.seconds)
    except eqopt.EqoptError as error:
        sys.exit(str(error))
    except (Untimed, TimeoutError) as cause:
        sys.exit(f"{arguments.before}: error: it cannot be timed: {cause or 'it takes too long'}")
    print(f"AFTER: {outcomes['AFTER']}")
    return 0 if isinstance(outcomes["AFTER"], SpeedUp) else 1


if __name__ == "__main__":
    sys.exit(main())
