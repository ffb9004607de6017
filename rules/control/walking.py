"""The questions and small changes that edits share."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence

from eqopt.dialects.affine.digits import GIVEN, filled
from eqopt.egraph.terms.ssa import UNMODELLED, Block, Effect, Operation, Value
from eqopt.egraph.terms.types import INDEX, Type
from eqopt.egraph.terms.values import Literal

Extent = int | Value
"""A number that an op holds in an attribute, or is given as an operand."""

_CONSTANTS = ("arith.constant", "index.constant", "index.bool.constant", "stablehlo.constant")


def made_by(value: Value, *names: str) -> Operation | None:
    op = value.op
    return op if op is not None and op.name in names else None


def users_of(*values: Value) -> list[Operation]:
    return list(dict.fromkeys(user for value in values for user, _ in value.uses))


def has_one_user(value: Value) -> bool:
    users = (user for user, _ in value.uses)
    first = next(users, None)
    return all(user is first for user in users)


def is_constant(op: Operation) -> bool:
    return op.name in _CONSTANTS


def literal_of(value: Value) -> Literal | None:
    op = made_by(value, *_CONSTANTS)
    literal = None if op is None else op.attrs.get("value")
    return literal if isinstance(literal, Literal) and literal.is_small else None


def number_in(value: Value) -> int | None:
    """That of a known integer, or of a constant tensor of rank 0, which StableHLO has instead."""
    if not value.type.is_tensor:
        return value.integer
    literal = literal_of(value)
    if literal is None or value.type.shape != () or not value.type.is_int:
        return None
    return literal.unsigned if value.type.is_unsigned else int(literal.scalar)


def is_placed(op: Operation) -> bool:
    """Whether a StableHLO op has a tag such as a sharding, which speaks of each of its results."""
    return op.name.startswith("stablehlo.") and op.has_tags


def identity_of(value: Value) -> Hashable:
    """The same for one value, and for equal constants."""
    return literal_of(value) or value


def within(*blocks: Block) -> Iterator[Operation]:
    """Their ops and all inside those, in program order."""
    stack = [op for block in blocks for op in block.ops][::-1]
    while stack:
        yield (op := stack.pop())
        stack += [inner for block in blocks_of(op) for inner in block.ops][::-1]


def reads_of(op: Operation) -> Iterator[Value]:
    """The values from outside that it, or an op inside it, uses."""
    yield from op.operands
    own = set(blocks_of(op))
    for inner in within(*blocks_of(op)):
        own.update(blocks_of(inner))
        yield from (value for value in inner.operands if value.block not in own)


def holders_of(op: Operation) -> Iterator[Operation]:
    """The ops around it, from the nearest to the function."""
    while (parent := op.parent) is not None:
        yield (op := parent)


def blocks_of(op: Operation) -> list[Block]:
    return [block for region in op.regions for block in region]


def is_outer(value: Value, op: Operation) -> bool:
    """Whether `brought_out` can give it before the op, for a value that the op's own blocks see."""
    return value.block.parent is not op or literal_of(value) is not None


def brought_out(value: Value, op: Operation) -> Value:
    if value.op is not None and value.block.parent is op:
        value.op.move_before(op)
    return value


def steps_of(block: Block) -> list[Operation]:
    """Its ops, but for constants and the terminator."""
    return [op for op in block.ops[:-1] if not is_constant(op)]


def dominates(first: Operation, second: Operation) -> bool:
    block = first.block
    while second.block != block:
        parent = second.parent
        if parent is None or parent.parent is None or parent.is_isolated:
            return False
        second = parent
    return first.precedes(second)


def is_droppable(op: Operation) -> bool:
    """Whether the op matters only through its results."""
    has_purpose = bool(op.results or op.regions)
    return has_purpose and not op.effect & Effect.CHANGE and not op.is_terminator


def feeds_affine_op(*values: Value) -> bool:
    """Such an op goes by where its indices are defined, so those must not sink into a region."""
    pending, seen = list(values), set(values)
    for value in pending:
        for user, position in value.uses if value.type is INDEX else ():
            is_data = user.name == "affine.yield" or (user.name.endswith("store") and not position)
            if user.name.startswith(("affine.", UNMODELLED)) and not is_data:
                return True
            pending += (fresh := [result for result in user.results if result not in seen])
            seen.update(fresh)
    return False


def types_of(values: Iterable[Value]) -> list[Type]:
    return [value.type for value in values]


def extents(numbers: Sequence[int], given: Sequence[Value]) -> list[Extent]:
    """The list that an attribute and operands hold between them, with constants as numbers."""
    return [known(extent) for extent in filled(numbers, given)]


def known(extent: Extent) -> Extent:
    number = extent if isinstance(extent, int) else extent.integer
    return extent if number is None or number == GIVEN else number


def parted(items: Sequence[Extent]) -> tuple[tuple[int, ...], list[Value]]:
    """The inverse of `extents`."""
    numbers = tuple(item if isinstance(item, int) else GIVEN for item in items)
    return numbers, [item for item in items if not isinstance(item, int)]


def as_value(extent: Extent, before: Operation, type_: Type = INDEX) -> Value:
    return before.insert_constant(Literal.of(type_, extent)) if isinstance(extent, int) else extent


def forward(old: Value, new: Value) -> bool:
    """Give the users of `old` another value, and tell whether there were any."""
    is_change = old != new and old.is_used
    old.replace_with(new)
    return is_change


def replace(op: Operation, values: Sequence[Value]) -> bool:
    for result, value in zip(op.results, values, strict=True):
        result.replace_with(value)
    op.erase()
    return True


def splice(block: Block, before: Operation, arguments: Sequence[Value] = ()) -> list[Value]:
    """Move a block's ops, and give what its terminator, which stays behind, reads."""
    for argument, value in zip(block.arguments, arguments, strict=True):
        argument.replace_with(value)
    *steps, terminator = block.ops
    for step in steps:
        step.move_before(before)
    return terminator.operands


def inline(op: Operation, region: Sequence[Block], arguments: Sequence[Value] = ()) -> bool:
    """Put a region of one block, or of none, in the op's place."""
    return replace(op, splice(region[0], op, arguments) if region else [])


def set_operands(terminator: Operation, operands: Sequence[Value]) -> None:
    terminator.insert(terminator.name, operands, like=terminator)
    terminator.erase()


def replace_if_valid(op: Operation, new: Operation) -> bool:
    """Keep one of the two ops: the new one, if it verifies."""
    if new.verifies():
        return replace(op, new.results)
    new.erase()
    return False


def set_if_valid(op: Operation, position: int, value: Value) -> bool:
    former = op.operands[position]
    op.set_operand(position, value)
    if not (is_valid := op.verifies()):
        op.set_operand(position, former)
    return is_valid


def retype(value: Value, type_: Type, cast: str, before: Operation) -> None:
    """Give a value another type, which a new cast hides from its users."""
    uses, former = list(value.uses), value.type
    value.retype(type_)
    if uses:
        back = before.insert(cast, [value], [former])
        if value.op is before:
            back.move_after(before)
        for user, position in uses:
            user.set_operand(position, back.result)
