"""Edits of the values that a loop carries or a branch yields."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from eqopt.egraph.language.edits import edit
from eqopt.egraph.terms.ssa import Operation, Value
from eqopt.egraph.terms.types import Type, erases
from eqopt.rules.control.channels import BRANCHES, LOOPS, Channel, channels_of, cut
from eqopt.rules.control.loops import insertions_of, with_axes
from eqopt.rules.control.trips import axes_of, inits_of, trips_of
from eqopt.rules.control.walking import (
    brought_out,
    forward,
    identity_of,
    is_droppable,
    is_outer,
    made_by,
    replace,
    retype,
)


def _forward_invariants(op: Operation) -> int:
    """Follow the channels back to their origins. A channel with only one is that value."""
    channels = channels_of(op)
    carrier = {value: channel for channel in channels for value in channel.values}
    origins: dict[Channel, dict[Hashable, Value]] = {channel: {} for channel in channels}
    feeds: dict[Channel, list[Channel]] = {channel: [] for channel in channels}
    pending = []
    for channel in channels:
        for source in channel.sources:
            if source in carrier:
                feeds[carrier[source]].append(channel)
            else:
                pending.append((channel, source))
    while pending:
        channel, source = pending.pop()
        if len(found := origins[channel]) < 2 and identity_of(source) not in found:
            found[identity_of(source)] = source
            pending += [(fed, source) for fed in feeds[channel]]
    return sum(
        forward(value, brought_out(origin, op))
        for channel in channels
        for origin in origins[channel].values()
        if len(origins[channel]) == 1 and is_outer(origin, op)
        for value in channel.values
        if value.is_used
    )


@edit(*BRANCHES)
def if_yields_one_value(op: Operation) -> int:
    """A result for which every branch yields one outer value is that value."""
    return _forward_invariants(op)


@edit(*LOOPS, "scf.forall")
def loop_passes_through(op: Operation) -> int:
    """A carried value that can only ever be one outer value is that value."""
    if op.name != "scf.forall":
        return _forward_invariants(op)
    return sum(
        forward(argument, init) | forward(result, init)
        for init, argument, result in _shared_outputs(op)
        if not _insertions_into(argument)
    )


def _shared_outputs(forall: Operation) -> list[tuple[Value, Value, Value]]:
    if insertions_of(forall) is None:
        return []
    arguments = forall.body.arguments[len(forall.attrs["staticStep"]) :]
    return list(zip(inits_of(forall), arguments, forall.results))


def _insertions_into(argument: Value) -> list[Operation]:
    return [op for op, i in argument.uses if (op.name, i) == ("tensor.parallel_insert_slice", 1)]


@edit("scf.for", "affine.for")
def loop_yields_invariant(op: Operation) -> int:
    """A loop that surely makes a trip ends with the outer value that it yields."""
    pairs = zip(op.results, op.body.terminator.operands)
    outer = [(result, value) for result, value in pairs if result.is_used and is_outer(value, op)]
    if not outer or not trips_of(op):
        return 0
    return sum(forward(result, brought_out(value, op)) for result, value in outer)


def _stepped(value: Value) -> tuple[Hashable, ...]:
    """What a value is, seen through one sum or update, so that two counters can be found equal."""
    op = made_by(
        value, "arith.addi", "index.add", "stablehlo.add", "stablehlo.dynamic_update_slice"
    )
    if op is None or op.has_tags:
        return (identity_of(value),)
    return (op.name, tuple(op.attrs.items()), *map(identity_of, op.operands))


@edit(*BRANCHES, *LOOPS)
def repeated_result(op: Operation) -> int:
    """Two channels that start equal, and stay equal if they are, carry the same values."""
    channels = channels_of(op)
    sources = {channel: list(map(_stepped, channel.sources)) for channel in channels}
    first: dict[Channel, Channel | None] = dict.fromkeys(channels)
    while True:  # take all for equal, and part them until that is consistent
        names: dict[Hashable, Hashable] = {
            value: (first[channel], channel.places[0][0], i)
            for channel in channels
            for i, value in enumerate(channel.values)
        }
        seen: dict[Hashable, Channel] = {}
        finer: dict[Channel, Channel | None] = {}
        for channel in channels:
            fed = [tuple(names.get(it, it) for it in source) for source in sources[channel]]
            key = (first[channel], channel.places[0][0], channel.values[0].type, *fed)
            finer[channel] = seen.setdefault(key, channel)
        if finer == first:
            break
        first = finer
    return sum(
        forward(value, twin)
        for channel, earlier in first.items()
        for value, twin in zip(channel.values, (earlier or channel).values)
    )


@edit(*BRANCHES, *LOOPS, "scf.forall")
def unused_result(op: Operation) -> int:
    """A value that feeds nothing but unused values need not be carried or yielded."""
    if op.name == "scf.forall":
        return _drop_outputs(op)
    channels = channels_of(op)
    fed_at = {place: channel for channel in channels for place in channel.places}
    needed: dict[Channel | Operation, None] = {}
    feeders: dict[Channel | Operation, list[Channel | Operation]] = {c: [] for c in channels}
    pending: list[Channel | Operation] = list(channels)
    for item in pending:
        if isinstance(item, Channel) and any(v.op is op and v.is_used for v in item.values):
            needed[item] = None
            continue
        for value in item.values if isinstance(item, Channel) else item.results:
            for user, position in value.uses:
                reader = fed_at.get((user, position)) or _droppable_reader(user, op)
                if reader is None:
                    needed[item] = None
                    break
                if reader not in feeders:
                    pending.append(reader)
                feeders.setdefault(reader, []).append(item)
    stack = list(needed)
    while stack:
        stack += (fresh := [item for item in feeders[stack.pop()] if item not in needed])
        needed.update(dict.fromkeys(fresh))
    unused = [channel for channel in channels if channel not in needed]
    if unused:
        cut(op, unused, _readers(unused, fed_at, op))
    return len(unused)


def _droppable_reader(user: Operation, holder: Operation) -> Operation | None:
    """The op that must go if the user does: itself, or one that it is a fixed part of."""
    while (parent := user.parent) and (user.is_terminator or parent.has_fixed_body):
        user = parent
        if user is holder:
            return None
    return user if is_droppable(user) else None


def _readers(channels: Sequence[Channel], ends: dict, holder: Operation) -> list[Operation]:
    found: dict[Operation, None] = {}
    values = [value for channel in channels for value in channel.values]
    for value in values:
        for use in value.uses:
            reader = None if use in ends else _droppable_reader(use[0], holder)
            if reader is not None and reader not in found:
                found[reader] = None
                values += reader.results
    return list(found)


def _drop_outputs(forall: Operation) -> int:
    unused = [
        (init, argument, result)
        for init, argument, result in _shared_outputs(forall)
        if not result.is_used
    ]
    if not unused:
        return 0
    axes, kept = axes_of(forall), dict(zip(forall.results, inits_of(forall)))
    for init, argument, result in unused:
        for insertion in _insertions_into(argument):
            insertion.erase()
        argument.replace_with(init)
        forall.body.erase_argument(argument.position)
        del kept[result]
    renamed = dict(zip(kept, with_axes(forall, axes, list(kept.values())).results))
    replace(forall, [renamed.get(result, result) for result in forall.results])
    return len(unused)


def _shape_source(value: Value) -> Value | None:
    """An operand of the value's op that has the same shape whenever the program is defined."""
    op = value.op
    if op is None or not value.type.is_tensor:
        return None
    if op.name in ("tensor.insert", "tensor.insert_slice", "vector.transfer_write"):
        return op.operands[1]
    if op.name == "scf.forall" or (op.name.startswith("linalg.") and op.regions):
        return inits_of(op)[value.position]
    if op.name in ("scf.for", "affine.for"):
        argument, init = op.body.arguments[1 + value.position], inits_of(op)[value.position]
        return init if _has_shape(op.body.terminator.operands[value.position], argument) else None
    return op.operands[0] if op.name == "tensor.cast" else None


def _has_shape(value: Value | None, argument: Value, type_: Type | None = None) -> bool:
    """Whether the value has the argument's shape, or else surely fits the type."""
    while value is not None and value != argument and value.type is not type_:
        value = _shape_source(value)
    return value is not None


@edit("scf.for", "affine.for", "scf.forall")
def size_of_loop_result(op: Operation) -> int:
    """A tensor whose shape no trip changes has the sizes that it came in with."""
    count = 0
    arguments = op.body.arguments[len(op.body.arguments) - len(op.results) :]
    for init, argument, result in zip(inits_of(op), arguments, op.results):
        if result.type.is_tensor:
            users = [user for v in (argument, result) for user, _ in v.uses]
            readers = [user for user in users if user.name == "tensor.dim"]
            for reader in readers if readers and _shape_source(result) else ():
                reader.set_operand(0, init)
                count += 1
    return count


@edit("scf.for", "affine.for", "scf.forall")
def cast_through_loop(op: Operation) -> int:
    """A tensor that enters by a cast that forgets sizes keeps them, if no trip changes them."""
    count, first = 0, len(op.operands) - len(op.results)
    arguments = op.body.arguments[len(op.body.arguments) - len(op.results) :]
    for i, (init, argument, result) in enumerate(zip(inits_of(op), arguments, op.results)):
        cast = made_by(init, "tensor.cast")
        tight = init.type if cast is None else cast.operands[0].type
        if cast is None or tight is init.type or not erases(tight, init.type):
            continue
        if not (tight.is_plain and init.type.is_plain):
            continue
        end, insertions = op.body.terminator, _insertions_into(argument)
        if op.name != "scf.forall":
            if not _has_shape(end.operands[i], argument, tight):
                continue
            end.set_operand(i, end.insert("tensor.cast", [end.operands[i]], [tight]).result)
        elif insertions_of(op) is None or not _would_verify(insertions, argument, tight):
            continue
        op.set_operand(first + i, cast.operands[0])
        retype(argument, tight, "tensor.cast", op.body.ops[0])
        for insertion in insertions:
            insertion.set_operand(1, argument)
        retype(result, tight, "tensor.cast", op)
        count += 1
    return count


def _would_verify(users: Sequence[Operation], value: Value, type_: Type) -> bool:
    former = value.type
    value.retype(type_)
    is_valid = all(user.verifies() for user in users)
    value.retype(former)
    return is_valid
