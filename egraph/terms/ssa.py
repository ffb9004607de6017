"""A function as it stands in MLIR, for the rules that edit it in place.

The frontend implements these classes. Every method acts on the program at once.
"""

from __future__ import annotations

import enum
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

from eqopt.egraph.terms.counts import Counting
from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.ops import Attrs
from eqopt.egraph.terms.types import Type
from eqopt.egraph.terms.values import Literal

UNMODELLED = "unmodelled"
"""The name of an op with an inherent attribute that its record lacks, so that no rule takes it."""


class Effect(enum.Flag):
    NONE = 0
    READ = enum.auto()
    ALLOCATE = enum.auto()  # of the op's own results
    WRITE = enum.auto()  # writes or frees memory that it names
    OTHER = enum.auto()  # may abort, may not return, or does not say
    CHANGE = WRITE | OTHER


class Value(ABC):
    """A result or a block's argument. Compare values with `==`."""

    __slots__ = ()

    @property
    @abstractmethod
    def type(self) -> Type: ...

    @property
    @abstractmethod
    def op(self) -> Operation | None:
        """The op of which it is a result."""

    @property
    @abstractmethod
    def block(self) -> Block: ...

    @property
    @abstractmethod
    def position(self) -> int:
        """Among the results, or the arguments."""

    @property
    @abstractmethod
    def uses(self) -> Iterator[tuple[Operation, int]]:
        """Each user, with the operand's position. Make a list before editing."""

    @property
    @abstractmethod
    def integer(self) -> int | None:
        """The number, sign-extended, if it is an integer that follows from constants alone."""

    @abstractmethod
    def replace_with(self, other: Value) -> None: ...

    @abstractmethod
    def retype(self, type_: Type) -> None: ...

    @property
    def is_used(self) -> bool:
        return next(self.uses, None) is not None


class Block(ABC):
    """Compare blocks with `==`."""

    __slots__ = ()

    @property
    @abstractmethod
    def parent(self) -> Operation: ...

    @property
    @abstractmethod
    def arguments(self) -> list[Value]: ...

    @property
    @abstractmethod
    def ops(self) -> list[Operation]: ...

    @property
    @abstractmethod
    def terminator(self) -> Operation: ...

    @property
    @abstractmethod
    def predecessors(self) -> Iterator[Block]:
        """One for each edge."""

    @abstractmethod
    def add_argument(self, type_: Type) -> Value: ...

    @abstractmethod
    def erase_argument(self, position: int) -> None: ...

    @abstractmethod
    def append(self, name: str, operands: Sequence[Value], to: Sequence[Block] = ()) -> Operation:
        """End the block with a new terminator."""


class Operation(ABC):
    """One op. The same op is always the same object."""

    name: str
    is_alive: bool

    @property
    @abstractmethod
    def attrs(self) -> Attrs:
        """The attributes that its record names, as that reads them."""

    @property
    @abstractmethod
    def has_tags(self) -> bool:
        """Whether it has discardable attributes."""

    @property
    @abstractmethod
    def operands(self) -> list[Value]: ...

    @property
    @abstractmethod
    def groups(self) -> list[list[Value]]:
        """The operands of an op that has several runs of them, run by run."""

    @property
    @abstractmethod
    def results(self) -> list[Value]: ...

    @property
    @abstractmethod
    def regions(self) -> list[list[Block]]: ...

    @property
    @abstractmethod
    def successors(self) -> list[Block]: ...

    @property
    @abstractmethod
    def block(self) -> Block: ...

    @property
    @abstractmethod
    def parent(self) -> Operation | None:
        """None for the function."""

    @property
    @abstractmethod
    def effect(self) -> Effect:
        """Its own effects and those of the ops inside it."""

    @property
    @abstractmethod
    def counting(self) -> Counting | None:
        """Of a `stablehlo.while` that counts."""

    @property
    @abstractmethod
    def is_terminator(self) -> bool: ...

    @property
    @abstractmethod
    def is_isolated(self) -> bool:
        """Whether its regions may not read outer values, or that is not known."""

    @property
    @abstractmethod
    def has_fixed_body(self) -> bool:
        """Whether the ops in its regions must stay as they are."""

    @abstractmethod
    def statements(self) -> list[Operation]:
        """The op and those inside it in program order, but for pure ones that only laws rewrite."""

    @abstractmethod
    def symbol(self, name: str) -> Operation | None:
        """What a reference such as `@name` stands for at this op. It is only to be read."""

    @abstractmethod
    def precedes(self, other: Operation) -> bool:
        """For two ops of one block."""

    @abstractmethod
    def fingerprint(self) -> Hashable:
        """The same for ops that are equivalent."""

    @abstractmethod
    def is_equivalent(self, other: Operation) -> bool:
        """Whether both have the same operands, attributes and regions, and no elided data."""

    @abstractmethod
    def verifies(self) -> bool: ...

    @abstractmethod
    def insert(
        self,
        name: str,
        operands: Sequence[Value | Sequence[Value]],
        types: Sequence[Type] = (),
        /,
        *,
        like: Operation | None = None,
        regions: Sequence[Sequence[Block]] = (),
        to: Sequence[Block] = (),
        **attrs: Any,
    ) -> Operation:
        """Make an op just before this one.

        A list among the operands is one of several runs. The op takes the blocks of `regions`
        from where they are, and from `like` its location and the attributes that are not given.
        """

    @abstractmethod
    def as_term(self, operands: Sequence[Node]) -> Node | None:
        """The op on these nodes, if it is a term whose regions read nothing from outside."""

    @abstractmethod
    def insert_term(self, node: Node, leaves: Mapping[Node, Value]) -> Value:
        """Make the ops of a term just before this one."""

    @abstractmethod
    def insert_constant(self, literal: Literal) -> Value: ...

    @abstractmethod
    def set_operand(self, position: int, value: Value) -> None: ...

    @abstractmethod
    def add_block(self, region: int, types: Sequence[Type] = ()) -> Block: ...

    @abstractmethod
    def adopt(self, region: int, blocks: Sequence[Block]) -> None:
        """Move blocks to the end of one of its regions."""

    @abstractmethod
    def erase_blocks(self, blocks: Sequence[Block]) -> None:
        """Erase some of its blocks, which nothing but one another may refer to."""

    @abstractmethod
    def move_before(self, other: Operation) -> None: ...

    @abstractmethod
    def move_after(self, other: Operation) -> None: ...

    @abstractmethod
    def erase(self) -> None:
        """Its results must be unused."""

    @property
    def result(self) -> Value:
        (result,) = self.results
        return result

    @property
    def body(self) -> Block:
        return self.regions[0][0]


class Editor(ABC):
    """One function, and what has happened to it."""

    root: Operation

    @abstractmethod
    def take_touched(self) -> list[Operation]:
        """The ops that are new, or have other operands or fewer users, since the last call."""
