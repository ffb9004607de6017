"""A gather in linalg: a nest whose body ends in the `tensor.extract` of a tensor outside it."""

from __future__ import annotations

from dataclasses import replace

from eqopt.dialects import tensor
from eqopt.dialects.linalg import structured
from eqopt.dialects.linalg.drafts import Access, Draft, inside, position
from eqopt.dialects.linalg.nests import FIRST, identity, index, loops_in
from eqopt.dialects.linalg.roles import plain_nest, require, result_axes
from eqopt.egraph.terms.lookups import Lookup
from eqopt.egraph.terms.nodes import Head, Node, leaf, make, postorder
from eqopt.egraph.terms.picks import Pick, Repick
from eqopt.egraph.terms.roles import plays, role_of, spells


@plays(Pick, structured.generic)
def _pick(head: Head) -> Pick | None:
    if (lookup := role_of(head, Lookup)) is None:
        return None
    nest, source = plain_nest(head), head.inputs[lookup.source]
    require(source.is_plain and source.is_static and head.type.is_static)
    out, places = result_axes(nest), nest.body.results[0].args[1:]
    running: dict[int, int] = {}
    for axis, place in enumerate(places):
        at = out.index(place.attrs["loop"]) if place.op is index else None
        if at is not None and at not in running.values():
            require(head.type.dims[at] == source.dims[axis])
            running[axis] = at
    chosen = postorder(place for axis, place in enumerate(places) if axis not in running)
    varying = {step.attrs["loop"] for step in chosen if step.op is index}
    varying.update(*map(loops_in, nest.maps[: nest.inputs]))
    points = [at for at, loop in enumerate(out) if loop in varying or at not in running.values()]
    return Pick(lookup.source, tuple(map(running.get, range(len(places)))), tuple(points))


@spells(Repick, "linalg")
def _spell_repick(role: Repick, like: Head, *operands: Node) -> Node:
    pick = role_of(like, Pick)
    assert pick is not None
    x, out = operands[pick.source], result_axes(plain_nest(like))
    rank = len(role.points) + role.follows.count(None)
    moved = {out[old]: new for old, new in zip(pick.points, role.points)}
    loops = [moved.get(loop, FIRST) for loop in range(len(out))]
    own = list(operands)
    own[pick.source] = leaf(like.inputs[pick.source])
    draft = Draft.of(Node(like, tuple(own))).in_loops("p" * rank, loops)
    shape = {new: like.type.dims[old] for old, new in zip(pick.points, role.points)}
    whole, places = (at for at in range(rank) if at not in role.points), []
    for extent, theirs in zip(x.type.dims, role.follows):
        if theirs is None:
            shape[at := next(whole)] = extent
        places.append(position(at) if theirs is None else draft.results[0].args[1 + theirs])
    init = make(tensor.empty, (), x.type.with_shape(shape[at] for at in range(rank)))
    term = make(tensor.extract, (inside(x), *places))
    return replace(draft, outputs=(Access.of(init, identity(rank)),), results=(term,)).closed()
