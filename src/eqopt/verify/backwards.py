"""Whether an `improve` holds backwards too, so that it could be an `equal`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from eqopt.egraph.language.portability import asserts_sizes
from eqopt.egraph.terms.nodes import postorder
from eqopt.egraph.terms.uses import use_of
from eqopt.verify.search import Instance, leaves_of
from eqopt.verify.trials import Counterexample, Trial, fastmath_flags

_STYLES = ("tame", *("edge", "poison") * 3)


def is_plain(instance: Instance) -> bool:
    """Whether the engine would take a law over roles for an `equal` here, if it were stated so."""
    uses = {node: use for node in postorder([instance.before]) if (use := use_of(node.head))}
    has_init = any(len(node.args) > use.lanes for node, use in uses.items())
    return not has_init and not asserts_sizes(list(uses))


def holds_backwards(instances: Sequence[Instance], rng: Random) -> bool:
    """Whether, in every instance, both sides have the same operands, flags and behaviour."""
    if any(set(leaves_of(case.before)) != set(leaves_of(case.after)) for case in instances):
        return False
    trials = [Trial(replace(case, unions=True), "default") for case in instances]
    if any(fastmath_flags(trial.before) != fastmath_flags(trial.after) for trial in trials):
        return False
    try:
        for style in _STYLES:
            for trial in trials:
                trial.run(rng, style)
    except Counterexample:
        return False
    return bool(trials)
