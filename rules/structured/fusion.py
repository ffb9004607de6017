"""The pack `fuse`: a nest computes its inputs' elements itself, and they are never stored."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from eqopt.dialects.linalg.drafts import Access, Draft
from eqopt.dialects.linalg.nests import composed, nest_of
from eqopt.dialects.linalg.roles import plain_nest, require
from eqopt.rules import Node, Program, normal_form
from eqopt.rules.structured.maps import axes_of_loops
from eqopt.rules.structured.rewriting import (
    GENERAL,
    Results,
    each_input,
    rewritten,
    with_input,
)

_MOST_STEPS = 256
_MOST_INPUTS = 24


def fused(draft: Draft, access: Access, producer: Node) -> Draft:
    """The nest, computing the elements of one input as `producer` does."""
    loops = composed(axes_of_loops(plain_nest(producer.head)), access.map)
    inner = Draft.of(producer).in_loops(draft.iterators, loops)
    known = {other[:2]: other.element for other in draft.inputs}
    same = {x.element: known[x[:2]] for x in inner.inputs if x[:2] in known}
    fresh = [x for x in inner.inputs if x.element not in same]
    (term,) = inner.substituted(same).results
    return with_input(draft, access, *fresh).substituted({access.element: term})


@normal_form(*GENERAL, pack="fuse")
def fuse_elementwise(program: Program) -> Iterator[tuple[Node, Node]]:
    """An element that is computed by itself, for one reader, can be computed where it is read."""
    grown: dict[Node, Node] = {}

    def rewrite(node: Node) -> Results:
        nest = nest_of(node.head)
        require(node.op in GENERAL)
        reads = Counter(node.args)

        def absorb(draft: Draft, access: Access) -> Draft:
            value = access.value
            require(value.op in GENERAL and program.uses[value] == reads[value])
            require(node.static or not value.static)
            producer = grown.get(value, value)
            inner = nest_of(producer.head)
            require(inner.nominal_points >= nest.nominal_points)  # or it would be computed again
            require(len(draft.steps) + len(inner.body.nodes) <= _MOST_STEPS)
            require(len(draft.inputs) + inner.inputs <= _MOST_INPUTS)
            return fused(draft, access, producer)

        results = each_input(node, absorb)
        if len(results) == 1 and results[0]:
            grown[node] = results[0]
        return results

    return rewritten(program, rewrite)
