"""What z3 says of two functions whose ops all work lane by lane."""

from __future__ import annotations

from eqopt.egraph.terms.nodes import Node, postorder
from eqopt.prove.pairing import Pair
from eqopt.verify.proofs import Prover
from eqopt.verify.search import Instance
from eqopt.verify.smt import has_meaning
from eqopt.verify.trials import Counterexample

_EFFORT = 20


def solved(pair: Pair) -> str | None:
    """`equals`, `refines`, or None. Raises `Counterexample` only where there is one root."""
    if not all(map(_is_lanewise, postorder([*pair.a, *pair.b]))):
        return None
    try:
        if _holds(pair, both_ways=True):
            return "equals"
    except Counterexample:
        pass
    try:
        return "refines" if _holds(pair, both_ways=False) else None
    except Counterexample:
        if len(pair.a) == 1:
            raise
        return None  # another root of A may be undefined on that input


def _holds(pair: Pair, both_ways: bool) -> bool:
    prover = Prover("default", _EFFORT)
    return all(prover.proves(Instance(a, b, both_ways)) for a, b in zip(pair.a, pair.b))


def _is_lanewise(node: Node) -> bool:
    """Lanes say nothing of sizes that do not match."""
    is_uniform = node.literal is None or node.literal.is_splat
    return has_meaning(node.op) and is_uniform and not node.type.dynamic_dims
