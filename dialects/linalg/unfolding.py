"""A nest as views, elementwise ops and a reduction or contraction, each with its role."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from eqopt.dialects import arith, tensor
from eqopt.dialects.linalg import named, structured
from eqopt.dialects.linalg.drafts import Access, Draft, constant, inside, position
from eqopt.dialects.linalg.nests import (
    FIRST,
    Map,
    composed,
    identity,
    index,
    is_projection,
    loops_in,
    structured_ops,
)
from eqopt.dialects.linalg.roles import is_plain_product, plain_nest, require
from eqopt.dialects.linalg.spellers import product
from eqopt.egraph.terms.lookups import Lookup
from eqopt.egraph.terms.nodes import Head, Node, leaf, make, postorder, with_args
from eqopt.egraph.terms.roles import (
    Axes,
    Broadcast,
    Contraction,
    Elementwise,
    Iota,
    Reduce,
    Reshape,
    Reverse,
    Transpose,
    role_of,
    spell,
)
from eqopt.egraph.terms.types import Unfit, tensor_of
from eqopt.egraph.terms.unfolding import unfolds
from eqopt.egraph.terms.values import Literal

_MOST_STEPS = 64
_WHOLE_ROLES = (Transpose, Broadcast, Contraction, Iota, Reverse, Lookup)

_TEMPLATES: WeakKeyDictionary[Head, tuple[list[Node], list[Node]] | None] = WeakKeyDictionary()


@unfolds(*(op for op in structured_ops() if op not in (named.fill, named.transpose)))
def _unfolded(node: Node) -> Node:
    if node.head not in _TEMPLATES:
        operands = list(map(leaf, node.head.inputs))
        try:
            root = _Unfolder(node.head, operands).result()
            is_new = root.head.attrs != node.attrs or root.args != tuple(operands)
            _TEMPLATES[node.head] = (operands, postorder([root])) if is_new else None
        except Unfit:
            _TEMPLATES[node.head] = None
    template = _TEMPLATES[node.head]
    if template is None:
        return node
    copies = dict(zip(template[0], node.args))
    for part in template[1]:
        if part not in copies:
            copies[part] = with_args(part, tuple([copies[arg] for arg in part.args]))
    return copies[template[1][-1]]


class _Unfolder:
    """Each step of the body becomes a tensor along just the loops that it depends on."""

    def __init__(self, head: Head, operands: list[Node]) -> None:
        self.head, self.operands, self.nest = head, operands, plain_nest(head)
        nest, body = self.nest, self.nest.body
        require(nest.is_static and all(nest.extents) and len(body.nodes) <= _MOST_STEPS)
        require(all(type_.is_static for type_ in nest.types))
        require(not any(role_of(head, kind) for kind in _WHOLE_ROLES))
        require(not role_of(head, Reduce))
        require(not role_of(head, Elementwise) or len(set(nest.maps)) > 1)
        self.kept = tuple(loop for loop in nest.maps[-1] if isinstance(loop, int))
        others = [loop for loop in range(len(nest.extents)) if loop not in self.kept]
        self.summed = tuple(loop for loop in others if nest.extents[loop] > 1)
        pinned = [FIRST if n in others and e == 1 else n for n, e in enumerate(nest.extents)]
        self.maps = {arg: composed(map_, pinned) for arg, map_ in zip(body.args, nest.maps)}
        self.values = dict(zip(body.args, operands))
        self.values.update(zip(body.captures, operands[len(operands) - len(body.captures) :]))
        self.loops = {arg: loops_in(map_) for arg, map_ in self.maps.items()}
        for node in (*body.captures, *body.nodes):
            asked = loops_in((pinned[node.attrs["loop"]],)) if node.op is index else set()
            self.loops[node] = asked.union(*(self.loops[arg] for arg in node.args))
        self.made: dict[tuple[Node, Axes], Node] = {}

    def result(self) -> Node:
        nest = self.nest
        if not self.summed:
            value = self.over(nest.body.results[0], self.kept)
        elif is_plain_product(nest) and self._spans(*nest.factors):
            value = self._contracted()
        else:
            value = self._reduced()
        return self._shaped(value, self.head.type.dims)

    def _spans(self, a: Node, b: Node) -> bool:
        return self.loops[a] | self.loops[b] == {*self.kept, *self.summed} and all(
            self.loops[x] for x in (a, b)
        )

    def _contracted(self) -> Node:
        sides = [self._own_loops(factor) for factor in self.nest.factors]
        factors = [self.over(*pair) for pair in zip(self.nest.factors, sides)]
        accumulates = self.head.attrs.get("start") is not Literal.of(self.head.type.element, 0)
        totals = [self.over(self.nest.body.args[-1], self.kept)] if accumulates else []
        return product(Contraction(sides[0], sides[1], self.kept, accumulates), *factors, *totals)

    def _reduced(self) -> Node:
        if self.nest.accumulation is None:
            raise Unfit("the total is not only added to")
        step, term = self.nest.accumulation
        loops, start = (*self.kept, *self.summed), self.head.attrs.get("start")
        source = Access.of(self.over(term, loops), identity(len(loops)))
        if start is None:
            init = self.over(self.nest.body.args[-1], self.kept)
        else:
            init = make(
                named.fill, (constant(start.type, start.data), self._empty(step, self.kept))
            )
        total = Access.of(init, identity(len(self.kept)))
        iterators = "p" * len(self.kept) + "r" * len(self.summed)
        combined = with_args(step, (total.element, source.element))
        return Draft(iterators, (source,), (total,), (combined,)).closed()

    def _shape(self, loops: Axes) -> Axes:
        return tuple(self.nest.extents[loop] for loop in loops)

    def _shaped(self, x: Node, shape: Axes) -> Node:
        return x if x.type.dims == shape else spell(Reshape(shape), self.head, x)

    def _empty(self, term: Node, loops: Axes) -> Node:
        return make(tensor.empty, (), tensor_of(self._shape(loops), term.type))

    def _own_loops(self, term: Node) -> Axes:
        order: Map = self.maps.get(term, (*self.kept, *self.summed))
        return tuple(n for n in order if isinstance(n, int) and n in self.loops[term])

    def over(self, term: Node, loops: Axes) -> Node:
        """The tensor that has the term's value at each point of these loops."""
        if (term, loops) not in self.made:
            self.made[term, loops] = self._made(term, loops)
        return self.made[term, loops]

    def _made(self, term: Node, loops: Axes) -> Node:
        shape, own = self._shape(loops), self._own_loops(term)
        if term.literal:
            literal = Literal.of(tensor_of(shape, term.type), term.literal.data)
            return make(arith.constant, value=literal)
        if term is self.nest.body.args[-1] and (start := self.head.attrs.get("start")):
            return make(arith.constant, value=Literal.of(tensor_of(shape, term.type), start.data))
        if own != loops:
            axes = tuple(map(loops.index, own))
            if len(own) == len(loops):
                return spell(
                    Transpose(tuple(map(own.index, loops))), self.head, self.over(term, own)
                )
            source = self.values[term] if self._is_scalar(term) else self.over(term, own)
            return spell(Broadcast(axes, shape), self.head, source)
        if self._is_scalar(term):
            return spell(Broadcast((), shape), self.head, self.values[term])
        if term in self.maps:
            pairs = zip(self.maps[term], self.values[term].type.dims)
            require(is_projection(tuple(s for s, extent in pairs if s != FIRST or extent != 1)))
            return self._shaped(self.values[term], shape)
        return self._step(term, loops)

    def _is_scalar(self, term: Node) -> bool:
        return term in self.values and not self.values[term].type.is_shaped

    def _step(self, term: Node, loops: Axes) -> Node:
        require(not term.type.parts and not term.type.is_shaped)
        whole = identity(len(loops))
        counted = term.args[0] if term.op is arith.index_cast else term
        inputs: list[Access] = []
        if counted.op is index:
            step = position(0) if loops else position(FIRST)
            step = step if counted is term else with_args(term, (step,))
        else:
            operands = []
            for arg in term.args:
                if arg.type.is_shaped:
                    require(arg.literal or arg in self.values)
                    operands.append(arg if arg.literal else inside(self.values[arg]))
                else:
                    inputs.append(Access.of(self.over(arg, loops), whole))
                    operands.append(inputs[-1].element)
            step = with_args(term, tuple(operands))
        out = Access.of(self._empty(term, loops), whole)
        return Draft("p" * len(loops), tuple(inputs), (out,), (step,)).closed(structured.generic)
