"""eqopt's output refines its input, on the chunks of LLVM's regression tests that can be run.

By default every twentieth chunk is taken. EQOPT_UPSTREAM=all takes them all.
"""

import os
from collections import Counter

from support import optimised, shared

from eqopt.check import check_modules
from eqopt.frontend.text.parse import parse, split

STRIDE = 1 if os.environ.get("EQOPT_UPSTREAM") == "all" else 20


def chunks():
    folder = shared("upstream")
    for path in sorted([*folder.glob("*.mlir"), *folder.glob("other-projects/*.mlir")]):
        for chunk in split(path.read_text()):
            yield f"{path.name}:{chunk.first_line}", chunk.text


def verdict_on(text):
    before, after = (
        parse(t, "<chunk>", allow_unregistered=True) for t in (text, optimised(text).ir)
    )
    return check_modules(before, after, runs=30)


def test_no_chunk_has_a_counterexample():
    verdicts = {place: verdict_on(text) for place, text in list(chunks())[::STRIDE]}
    statuses = Counter(verdict.status for verdict in verdicts.values())
    print(dict(statuses))
    assert not {place: v.report for place, v in verdicts.items() if v.status == "counterexample"}
    assert statuses["refines"] > 0.6 * len(verdicts)
