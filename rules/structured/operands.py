"""What a nest can do without: uniform, unused or repeated inputs, results and inits."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from eqopt.dialects import linalg, tensor
from eqopt.dialects.linalg.drafts import Access, Draft, constant, inside
from eqopt.dialects.linalg.inits import WHOLE_WRITERS, ignores_init, init_of
from eqopt.dialects.linalg.nests import nest_of
from eqopt.dialects.linalg.roles import require
from eqopt.egraph.terms.nodes import postorder, with_args
from eqopt.egraph.terms.ops import RESULT
from eqopt.rules import Node, Program, normal_form
from eqopt.rules.structured.rewriting import (
    GENERAL,
    Results,
    Structured,
    each_input,
    results_of,
    rewritten,
    with_input,
    written,
)


def _is_uniform(value: Node) -> bool:
    if value.literal:
        return value.literal.is_splat and value.type.encoding is None
    is_single = value.op is tensor.from_elements and len(value.args) == 1
    return is_single or "splat" in value.op.traits


def _moved_inside(draft: Draft, access: Access) -> Draft:
    value = access.value
    require(_is_uniform(value))
    if value.literal:
        term = constant(value.type.element, value.literal.data)
    else:
        term = inside(value.args[0])
    return with_input(draft, access).substituted({access.element: term})


@normal_form(*GENERAL, linalg.fill, tensor.splat)
def uniform_inputs_into_body(program: Program) -> Iterator[tuple[Node, Node]]:
    """An input that holds one value everywhere is that scalar."""

    def rewrite(node: Node) -> Results:
        require(
            node.op in GENERAL and any(map(_is_uniform, node.args[: nest_of(node.head).inputs]))
        )
        return each_input(node, _moved_inside)

    return rewritten(program, rewrite)


def _without_input(draft: Draft, access: Access) -> Draft:
    twins = [other for other in draft.inputs if other[:2] == access[:2] and other != access]
    if twins:
        return with_input(draft, access).substituted({access.element: twins[0].element})
    require(access.element not in draft.steps)
    return with_input(draft, access)


@normal_form(linalg.generic, linalg.map)
def needless_inputs(program: Program) -> Iterator[tuple[Node, Node]]:
    """An input that the body ignores, or that repeats another, goes if no loop needs its extent."""

    def rewrite(node: Node) -> Results:
        nest = nest_of(node.head)
        distinct = set(zip(node.args[: nest.inputs], nest.maps))
        is_tidy = len(distinct) == nest.inputs and nest.read.issuperset(
            nest.body.args[: nest.inputs]
        )
        require(node.op in (linalg.generic, linalg.map) and not is_tidy)
        return each_input(node, _without_input)

    return rewritten(program, rewrite)


def _with_results(node: Node, used: set[int]) -> Results:
    nest, draft = nest_of(node.head), Draft.of(node)
    firsts: dict[object, int] = {}
    stand_ins = {}
    for at in sorted(used):
        out, overwrites = draft.outputs[at], nest.overwrites(nest.inputs + at)
        key = (draft.results[at], out.map, out.value.type) if overwrites else at
        stand_ins[at] = firsts.setdefault(key, at)
    needed, kept = set(stand_ins.values()), list[int]()
    while len(kept) < len(needed):
        kept = sorted(needed)
        read = postorder([draft.results[at] for at in kept])
        needed.update(at for at, out in enumerate(draft.outputs) if out.element in read)
    require(len(kept) < len(draft.outputs))
    outputs, terms = zip(*((draft.outputs[at], draft.results[at]) for at in kept))
    draft = replace(draft, outputs=outputs, results=terms)
    if node.op is linalg.reduce:
        steps = draft.steps
        draft = replace(draft, inputs=tuple(x for x in draft.inputs if x.element in steps))
    new = dict(zip(kept, results_of(written(draft, node.head))))
    return [new[stand_ins[at]] if at in used else None for at in range(len(node.type.parts))]


@normal_form(linalg.generic, linalg.reduce)
def needless_results(program: Program) -> Iterator[tuple[Node, Node]]:
    """A result that nothing reads, or that repeats another, need not be computed."""
    used: dict[Node, set[int]] = defaultdict(set)
    for node in program.nodes:
        if node.op is RESULT:
            used[node.args[0]].add(node.attrs["index"])
    return rewritten(program, lambda node: _with_results(node, used[node]) if node in used else ())


@normal_form(Structured, *WHOLE_WRITERS)
def overwritten_inits(program: Program) -> Iterator[tuple[Node, Node]]:
    """Nothing of an earlier write survives an op that writes every element and reads none."""
    first: dict[Node, Node] = {}
    """What a chain of ops has written into, to give a value."""
    for node in program.nodes:
        init = None if node.type.parts else init_of(node)
        # A total that is needed anyway makes as good an init as the one that it started from.
        if init and (ignores_init(node) or program.uses[node] == 1):
            first[node] = first.get(init, init)
            if node.op in WHOLE_WRITERS and init in first:
                yield node, with_args(node, (node.args[0], first[init], *node.args[2:]))

    def rewrite(node: Node) -> Results:
        nest = nest_of(node.head)
        require(nest.has_inits and any(map(first.get, node.args[nest.inputs : len(nest.maps)])))
        draft = Draft.of(node)
        outputs = tuple(
            out._replace(value=first.get(out.value, out.value)) if nest.overwrites(at) else out
            for at, out in enumerate(draft.outputs, nest.inputs)
        )
        require(outputs != draft.outputs)
        return results_of(replace(draft, outputs=outputs).closed_like(node.head))

    yield from rewritten(program, rewrite)
