"""Nests whose body, or whose loops, make them something plainer."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from eqopt.dialects import linalg, records
from eqopt.dialects.linalg.drafts import Draft, position
from eqopt.dialects.linalg.nests import FIRST, Nest, nest_of
from eqopt.dialects.linalg.roles import require
from eqopt.egraph.terms.destinations import in_place_of
from eqopt.egraph.terms.nodes import Head, make, postorder, with_args
from eqopt.egraph.terms.unfolding import unfolded, unfolding
from eqopt.rules import Law, Node, OpClass, Program, Unfit, Var, computed, equal, normal_form, rule
from eqopt.rules.scalar import chains
from eqopt.rules.shape.casts import as_type
from eqopt.rules.structured.rewriting import GENERAL, Results, Structured, results_of, rewritten


def _unchanged(node: Node, nest: Nest, at: int) -> Node | None:
    term, args = nest.body.results[at - nest.inputs], nest.body.args
    if term is args[at] or 0 in nest.extents:
        return Draft.of(node).outputs[at - nest.inputs].value
    if term not in args[: nest.inputs] or not nest.is_one_to_one(at):
        return None
    source = args.index(term)
    pinned = [
        [FIRST if isinstance(s, int) and nest.extents[s] == 1 else s for s in nest.maps[n]]
        for n in (source, at)
    ]
    if pinned[0] == pinned[1] and nest.is_plain(source) and nest.types[source].is_tensor:
        with suppress(Unfit):
            return as_type(node.args[source], nest.types[at])
    return None


@normal_form(Structured)
def nest_that_changes_nothing(program: Program) -> Iterator[tuple[Node, Node]]:
    """A result that copies an input in place is that input. One that is never written is its init.

    A `linalg.copy` stays, since it is there to say where a value is stored.
    """

    def rewrite(node: Node) -> Results:
        nest = nest_of(node.head)
        require(node.op is not linalg.copy)
        return [_unchanged(node, nest, at) for at in range(nest.inputs, len(nest.maps))]

    return rewritten(program, rewrite)


def _as_fill(node: Node, nest: Nest, at: int) -> Node | None:
    body = nest.body
    steps = postorder([body.results[at - nest.inputs]])
    if any(step in body.args or step.op is linalg.index for step in steps):
        return None
    runs = all(extent > 0 for extent in nest.extents)  # or a step might divide by zero anew
    if not nest.overwrites(at) or (steps[-1].args and not runs):
        return None
    values = dict(zip(body.captures, node.args[len(node.args) - len(body.captures) :]))
    for step in steps:
        if step not in values:
            values[step] = with_args(step, tuple(values[arg] for arg in step.args))
    return make(linalg.fill, (values[steps[-1]], Draft.of(node).outputs[at - nest.inputs].value))


@normal_form(linalg.generic, linalg.map)
def uniform_body_is_fill(program: Program) -> Iterator[tuple[Node, Node]]:
    """A body that gives the same value at every point need run only once."""

    def rewrite(node: Node) -> Results:
        nest = nest_of(node.head)
        return [_as_fill(node, nest, at) for at in range(nest.inputs, len(nest.maps))]

    return rewritten(program, rewrite)


@normal_form(linalg.generic, linalg.map, linalg.reduce)
def index_of_single_trip(program: Program) -> Iterator[tuple[Node, Node]]:
    """A loop of extent 1 is always at 0."""

    def rewrite(node: Node) -> Results:
        nest = nest_of(node.head)
        single = [loop for loop in nest.indexed if nest.extents[loop] == 1]
        require(single)
        draft = Draft.of(node)
        asked = [n for n in draft.steps if n.op is linalg.index and n.attrs["loop"] in single]
        zeros = dict.fromkeys(asked, position(FIRST))
        return results_of(draft.substituted(zeros).closed_like(node.head))

    return rewritten(program, rewrite)


Pointwise = OpClass("pointwise", linalg.generic, linalg.map)


@computed
def _is_one_step(head: Head) -> bool:
    nest = nest_of(head)
    steps = [node for node in nest.body.nodes if node.args]
    return nest.is_parallel and len(steps) == len(set(nest.maps)) == 1 and not nest.reads_inits


@rule
def operands_out_of_body(xs: Var, nest: Var) -> Law:
    """A nest of one step is an elementwise op on splats and its inputs, which other laws know."""
    return equal(Pointwise(*xs).named(nest), computed(unfolded)(nest), _is_one_step(Pointwise))


@unfolding
def _shorter_chains(program: Program) -> Iterator[tuple[Node, Node]]:
    for form in (chains.linear_sums, chains.merge_constant_operands, chains.gather_operands):
        yield from form.propose(program, records())


@normal_form(*GENERAL)
def chains_through_nests(program: Program) -> Iterator[tuple[Node, Node]]:
    """The normal forms of integer chains hold of the steps of several bodies taken together."""
    nests = set(program.where(lambda head: head.op in GENERAL and head.type.is_int))
    if any(not nests.isdisjoint(node.args) for node in nests):
        for node, better in _shorter_chains(program):
            if node in nests:
                yield node, in_place_of(node, better)
