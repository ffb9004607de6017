"""A nest taken apart, so that a rule can change its operands, maps and body, and close it again."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from eqopt.dialects import arith, tensor
from eqopt.dialects.linalg import named, structured
from eqopt.dialects.linalg.nests import YIELD, Map, Subscript, composed, index, nest_of
from eqopt.egraph.terms.bodies import close, outer
from eqopt.egraph.terms.nodes import Head, Node, leaf, make, postorder, with_args
from eqopt.egraph.terms.ops import Block, Op, OpState
from eqopt.egraph.terms.types import DYNAMIC, INDEX, Type, Unfit, results_of, tensor_of
from eqopt.egraph.terms.values import Literal


class Access(NamedTuple):
    """An operand, and the leaf that stands for its element in the body."""

    value: Node
    map: Map
    element: Node

    @classmethod
    def of(cls, value: Node, map_: Iterable[Subscript]) -> Access:
        return cls(value, tuple(map_), leaf(value.type.element))


@dataclass(frozen=True)
class Draft:
    """`results` are terms over the accesses' elements, `linalg.index` and `inside` values."""

    iterators: str
    inputs: tuple[Access, ...]
    outputs: tuple[Access, ...]
    results: tuple[Node, ...]

    @classmethod
    def of(cls, node: Node) -> Draft:
        nest = nest_of(node.head)
        own = len(node.args) - len(nest.body.captures)
        values = list(node.args[:own])
        if not nest.has_inits:
            values += [make(tensor.empty, (), type_) for type_ in nest.types[nest.inputs :]]
        accesses = tuple(map(Access.of, values, nest.maps))
        elements = [access.element for access in accesses]
        results = nest.body.inlined(*elements, *map(inside, node.args[own:]))
        return cls(nest.iterators, accesses[: nest.inputs], accesses[nest.inputs :], results)

    @property
    def steps(self) -> list[Node]:
        return postorder(self.results)

    def substituted(self, terms: Mapping[Node, Node]) -> Draft:
        """With other terms in the place of some of the body's."""
        copies = dict(terms)
        for node in postorder(self.results, known=terms):
            copies[node] = (
                with_args(node, tuple(map(copies.__getitem__, node.args))) if node.args else node
            )
        return replace(self, results=tuple(copies[result] for result in self.results))

    def in_loops(self, iterators: str, loops: Sequence[Subscript]) -> Draft:
        """The same accesses and body in another nest, where loop `i` stands at `loops[i]`."""
        asked = [node for node in self.steps if node.op is index]
        moved = self.substituted({node: position(loops[node.attrs["loop"]]) for node in asked})
        inputs, outputs = (
            tuple(access._replace(map=composed(access.map, loops)) for access in accesses)
            for accesses in (self.inputs, self.outputs)
        )
        return Draft(iterators, inputs, outputs, moved.results)

    def closed(self, op: Op = structured.generic, **kept: Any) -> Node:
        """As an op whose term holds its maps and body."""
        accesses = (*self.inputs, *self.outputs)
        (body,), captured = close([Block(tuple(a.element for a in accesses), self.results, YIELD)])
        types = [access.value.type for access in self.outputs]
        attrs = {"iterators": self.iterators, "maps": tuple(a.map for a in accesses), "body": body}
        operands = (*(access.value for access in accesses), *captured)
        type_ = types[0] if len(types) == 1 else results_of(types)
        state = structured.tidied(OpState(operands, {**kept, **attrs}, type_))
        return make(op, state.operands, type_, **state.attrs)

    def closed_like(self, like: Head) -> Node:
        """As the named op `like`, with its annotations. `Unfit` if that op cannot say this."""
        node = self.closed(like.op, **like.attrs) if like.op.regions else self.closed()
        old, new = nest_of(like), nest_of(node.head)
        if not like.op.regions or "implied_region" in like.op.traits:
            if new.body is not old.body or new.iterators != old.iterators:
                raise Unfit(f"{like.op} has its own body")
            if new.maps != old.maps or not like.op.regions:
                node = self._remapped(like, new.maps)
        head = node.head
        tagged = Head.of(head.op, head.inputs, head.attrs, head.type, head.statics, like.tags)
        return Node(tagged, node.args)

    def _remapped(self, like: Head, maps: tuple[Map, ...]) -> Node:
        operands = [access.value for access in (*self.inputs, *self.outputs)]
        old = nest_of(like).maps
        if maps == old:
            implied = like.op is named.transpose and operands[1].op is tensor.empty
            return make(
                like.op, operands[: 1 if implied else None], operands[-1].type, **like.attrs
            )
        name = like.op.name.removeprefix("linalg.")
        if name in ("elementwise", "contract"):
            return self.closed(like.op, **like.attrs)
        if name not in ("matmul", "batch_matmul") or not all(map(_turns_matrix, maps, old)):
            raise Unfit(f"{like.op} has its own maps")
        plain = named.matmul if name == "matmul" else named.batch_matmul
        with suppress(Unfit):
            node = make(plain, operands)
            if nest_of(node.head).maps == maps and nest_of(node.head).body is nest_of(like).body:
                return node
        return self.closed(structured.NAMED[name], **like.attrs)


def _turns_matrix(new: Map, old: Map) -> bool:
    return new[:-2] == old[:-2] and set(new[-2:]) == set(old[-2:]) and len(new) == len(old)


def inside(value: Node) -> Node:
    """What stands in a body for a value from outside it."""
    return value if value.literal and value.literal.is_small else outer(value)


def constant(type_: Type, number: Any) -> Node:
    return make(arith.constant, value=Literal.of(type_, number))


def position(subscript: Subscript) -> Node:
    """Where a subscript stands, as a term in a body."""
    if isinstance(subscript, int):
        return make(index, loop=subscript)
    if subscript.terms:
        raise Unfit("no plain position")
    return constant(INDEX, subscript.constant)


def blank(element: Type, map_: Map, inputs: Sequence[Access]) -> Node:
    """An empty output with this map, whose loops take their extents from the inputs."""
    shape, sizes = [], []
    for loop in map_:
        along = [(x.value, x.map.index(loop)) for x in inputs if loop in x.map]
        if not isinstance(loop, int):
            shape.append(1)
        elif not along:
            raise Unfit(f"loop {loop} has no extent")
        else:
            shape.append(max(value.type.dims[axis] for value, axis in along))
            if shape[-1] == DYNAMIC:
                sizes.append(named.extent_of(*along[0]))
    return make(tensor.empty, sizes, tensor_of(shape, element))
