"""Small questions about MLIR's ops and values, and making new ones."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from eqopt.frontend.bindings import ir
from eqopt.frontend.c_api import address
from eqopt.frontend.mlir.blocks import has_fixed_body
from eqopt.frontend.mlir.effects import Effect, is_isolated, own_effects

DYNAMIC = -(2**63)


def literal_integer(value: ir.Value) -> int | None:
    """The number that a scalar constant op holds, sign-extended."""
    op = definer_of(value)
    if op is None or op.name not in ("arith.constant", "index.constant", "index.bool.constant"):
        return None
    attribute = op.attributes["value"]
    if isinstance(attribute, ir.BoolAttr):
        return -int(attribute.value)
    if isinstance(attribute, ir.IntegerAttr) and width_of(value.type) <= 64:
        return int(attribute.value)
    return None


def by_address(ops: Iterable[ir.Operation]) -> dict[int, ir.Operation]:
    return {address(op): op for op in ops}


def stays(op: ir.Operation) -> bool:
    return bool(len(op.regions)) or own_effects(op) is not Effect.NONE


def within(root: ir.Operation) -> list[ir.Operation]:
    """The op and all within it, in program order."""
    found, stack = [], [root]
    while stack:
        found.append(op := stack.pop())
        inner = [o.operation for region in op.regions for block in region for o in block]
        stack += reversed(inner)
    return found


def terminator_of(region: ir.Region) -> ir.Operation:
    return region.blocks[0].operations[-1].operation


def definer_of(value: ir.Value) -> ir.Operation | None:
    owner = value.owner
    return None if isinstance(owner, ir.Block) else owner.operation


def made_by(value: ir.Value, name: str) -> ir.Operation | None:
    op = definer_of(value)
    return op if op is not None and op.name == name else None


def users_of(op: ir.Operation) -> list[ir.Operation]:
    return [use.owner.operation for result in op.results for use in result.uses]


def is_used(value: ir.Value) -> bool:
    return next(iter(value.uses), None) is not None


def is_made_in(value: ir.Value, op: ir.Operation) -> bool:
    """For a value that one of the op's regions yields: whether it is that region's own."""
    definer = definer_of(value)
    return bool((value.owner.owner.operation if definer is None else definer.parent) == op)


def is_in_fixed_body(op: ir.Operation) -> bool:
    return op.parent is not None and has_fixed_body(op.parent.name)


def width_of(type_: ir.Type) -> int:
    return 64 if isinstance(type_, ir.IndexType) else int(type_.width)


def dominates(first: ir.Operation, second: ir.Operation) -> bool:
    block = first.block
    while second.block != block:
        second = second.parent
        if is_isolated(second) or second.parent is None:
            return False
    return bool(first != second and first.is_before_in_block(second))


def redirect(old: ir.Value, new: ir.Value) -> None:
    """Unreachable code may define a value by itself, and MLIR would replace that for ever."""
    if old != new:
        old.replace_all_uses_with(new)


def verifies(op: ir.Operation) -> bool:
    try:
        return bool(op.verify())
    except ir.MLIRError:
        return False


def create(
    name: str,
    operands: Sequence[ir.Value],
    types: list[ir.Type],
    before: ir.Operation,
    like: ir.Operation | None = None,
    attributes: dict[str, ir.Attribute] | None = None,
) -> ir.Operation:
    """With `like`, it takes that op's attributes and as many empty regions."""
    return ir.Operation.create(
        name,
        results=types,
        operands=list(operands),
        attributes=(attributes or {}) if like is None else dict(like.attributes.items()),
        regions=0 if like is None else len(like.regions),
        loc=before.location,
        ip=ir.InsertionPoint(before),
    ).operation


def constant_before(op: ir.Operation, type_: ir.Type, number: int) -> ir.Value:
    value = {"value": ir.IntegerAttr.get(type_, number)}
    return create("arith.constant", [], [type_], op, attributes=value).result
