"""What all structured ops are: a nest of loops that runs a scalar body on tensors' elements."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import TypeVar
from weakref import WeakKeyDictionary

from eqopt.dialects import arith
from eqopt.dialects.affine.maps import AffineMap, Sum
from eqopt.dialects.common.extents import common_extent
from eqopt.egraph.terms.attributes import integer
from eqopt.egraph.terms.bodies import Body
from eqopt.egraph.terms.nodes import Head, Node, leaf, make, postorder
from eqopt.egraph.terms.ops import Op, no_work
from eqopt.egraph.terms.types import DYNAMIC, INDEX, Type, Unfit, nominal

YIELD = "linalg.yield"

Subscript = int | Sum
"""The number of a loop, or any other affine expression of the loops `d0`, `d1` and so on."""
Map = tuple[Subscript, ...]
"""Which element of an operand a point of the nest reads or writes."""

FIRST = Sum()
"""The subscript 0, by which an axis of extent 1 stretches."""

index = Op(
    "linalg.index",
    check=lambda head: not head.inputs and head.type is INDEX,
    infer=lambda inputs, attrs: INDEX,
    work=no_work,
    attrs={"loop": integer("i64").called("dim")},
    traits=frozenset({"contextual"}),
)


def identity(rank: int) -> tuple[int, ...]:
    return tuple(range(rank))


def as_sum(subscript: Subscript) -> Sum:
    return Sum.of(f"d{subscript}") if isinstance(subscript, int) else subscript


def _plainest(expression: Sum) -> Subscript:
    if not expression.constant and len(expression.terms) == 1:
        atom, factor = expression.terms[0]
        if isinstance(atom, str) and factor == 1:
            return int(atom[1:])
    return expression


def composed(map_: Map, loops: Sequence[Subscript]) -> Map:
    """The map, where loop `i` stands at `loops[i]`."""
    values = {f"d{loop}": as_sum(subscript) for loop, subscript in enumerate(loops)}
    return tuple(loops[s] if isinstance(s, int) else _plainest(s.substituted(values)) for s in map_)


def loops_in(map_: Map) -> set[int]:
    atoms = (atom for subscript in map_ for atom in as_sum(subscript).atoms())
    return {int(atom[1:]) for atom in atoms if isinstance(atom, str)}


def is_projection(map_: Map) -> bool:
    """Whether each subscript is a loop of its own."""
    return all(isinstance(subscript, int) for subscript in map_) and len(set(map_)) == len(map_)


@lru_cache(maxsize=1024)
def read_maps(text: str) -> tuple[int, tuple[Map, ...]]:
    """The number of loops and the maps, from an array of affine maps as MLIR prints it."""
    texts = text[1:-1].replace(">, affine_map", ">\naffine_map").splitlines()
    parsed = [AffineMap.parse(each) for each in texts]
    if not parsed or any(map_.symbols or not map_.can_be_spelled for map_ in parsed):
        raise Unfit(f"{text} are no indexing maps")
    return parsed[0].dims, tuple(tuple(map(_plainest, map_.results)) for map_ in parsed)


def written_maps(loops: int, maps: Sequence[Map]) -> str:
    return repr([AffineMap(loops, 0, tuple(map(as_sum, map_))) for map_ in maps])


@cache
def product_body(left: Type, right: Type, element: Type) -> Body:
    """Adds the product of two elements, widened as signed numbers, to a third."""
    a, b, total = args = [leaf(left), leaf(right), leaf(element)]
    floats, integers = (arith.extf, arith.mulf, arith.addf), (arith.extsi, arith.muli, arith.addi)
    widen, multiply, add = floats if element.is_float else integers
    factors = [x if x.type is element else make(widen, (x,), element) for x in (a, b)]
    return Body.of(args, [make(add, (total, make(multiply, factors, element)), element)], YIELD)


@dataclass(frozen=True)
class Nest:
    """`maps`, `types` and the body's arguments are those of the inputs, then of the outputs.

    The term's operands are the inputs, the inits and then the body's captures. Inits that
    are only a `tensor.empty` may be implied.
    """

    iterators: str  # for each loop, p if it is parallel and r if it reduces
    maps: tuple[Map, ...]
    types: tuple[Type, ...]
    body: Body
    has_inits: bool

    @classmethod
    def of(cls, head: Head, iterators: str, maps: tuple[Map, ...], body: Body) -> Nest:
        results = head.type.parts or (head.type,)
        inputs, own = len(maps) - len(results), len(head.inputs) - len(body.captures)
        if len(results) != len(body.results):
            raise Unfit("the body yields other results")
        if inputs < 0 or own < inputs or head.inputs[inputs:own] not in (results, ()):
            raise Unfit("the operands are not those of the maps")
        return cls(iterators, maps, (*head.inputs[:inputs], *results), body, own > inputs)

    @property
    def inputs(self) -> int:
        return len(self.maps) - len(self.body.results)

    @property
    def is_parallel(self) -> bool:
        return "r" not in self.iterators

    @cached_property
    def extents(self) -> tuple[int, ...]:
        """What the types tell of each loop. `Unfit` if they disagree, or no axis is a loop's."""
        found: list[list[int]] = [[] for _ in self.iterators]
        for map_, type_ in zip(self.maps, self.types):
            for subscript, extent in zip(map_, type_.dims):
                if isinstance(subscript, int):
                    found[subscript].append(extent)
        if not all(found):
            raise Unfit("a loop has no extent")
        return tuple(common_extent(*extents) for extents in found)

    @property
    def is_static(self) -> bool:
        return DYNAMIC not in self.extents

    @property
    def nominal_points(self) -> int:
        return math.prod(map(nominal, self.extents))

    @cached_property
    def read(self) -> frozenset[Node]:
        """The body's arguments that it reads."""
        return frozenset(postorder(self.body.results)) & frozenset(self.body.args)

    @property
    def reads_inits(self) -> bool:
        return not self.read.isdisjoint(self.body.args[self.inputs :])

    @cached_property
    def indexed(self) -> frozenset[int]:
        """The loops whose position the body asks for."""
        return frozenset(node.attrs["loop"] for node in self.body.nodes if node.op is index)

    def is_plain(self, operand: int) -> bool:
        """Whether every element of an operand is visited: each axis has a loop, or extent 1."""
        pairs = zip(self.maps[operand], self.types[operand].dims)
        return is_projection(tuple(s for s, extent in pairs if s != FIRST or extent != 1))

    def is_one_to_one(self, operand: int) -> bool:
        """Whether every element of an operand is visited exactly once."""
        visited = loops_in(self.maps[operand])
        return self.is_plain(operand) and all(
            loop in visited or extent == 1 for loop, extent in enumerate(self.extents)
        )

    def overwrites(self, operand: int) -> bool:
        """Whether nothing of an init bears on any result."""
        others = set(range(len(self.iterators))) - loops_in(self.maps[operand])
        return (
            self.body.args[operand] not in self.read
            and self.is_plain(operand)
            and all(self.extents[loop] > 0 for loop in others)
        )

    @cached_property
    def accumulation(self) -> tuple[Node, Node] | None:
        """If the one result is `op(total, term)` or `op(term, total)`: that node, and `term`."""
        if len(self.body.results) != 1 or len(self.body.results[0].args) != 2:
            return None
        step, total = self.body.results[0], self.body.args[-1]
        term = step.args[step.args[0] is total]
        if total not in step.args or total in postorder([term]) or not step.op.commutes(step.head):
            return None
        return step, term

    @cached_property
    def factors(self) -> tuple[Node, ...]:
        """The two that the body multiplies, if it only adds their product to the total."""
        if self.accumulation is None:
            return ()
        step, term = self.accumulation
        is_ring = (step.op, term.op) in ((arith.addf, arith.mulf), (arith.addi, arith.muli))
        return term.args if is_ring else ()


Reader = TypeVar("Reader", bound=Callable[[Head], Nest])

_READERS: dict[Op, Callable[[Head], Nest]] = {}
_NESTS: WeakKeyDictionary[Head, Nest] = WeakKeyDictionary()


def nests(*ops: Op) -> Callable[[Reader], Reader]:
    """Register `reader(head)`, which gives the nest that one use of `ops` runs."""

    def register(reader: Reader) -> Reader:
        _READERS.update(dict.fromkeys(ops, reader))
        return reader

    return register


def is_structured(op: Op) -> bool:
    return op in _READERS


def structured_ops() -> list[Op]:
    return list(_READERS)


def nest_of(head: Head) -> Nest:
    nest = _NESTS.get(head)
    if nest is None:
        nest = _NESTS[head] = _READERS[head.op](head)
    return nest
