"""Folds of the ops that stay out of the e-graph: control flow, loads and ops with regions.

Every fold deletes an op, or puts a region's ops where the region stood. Nothing is hoisted.
"""

from __future__ import annotations

import ctypes
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from eqopt.frontend import masks
from eqopt.frontend.bindings import ir
from eqopt.frontend.blocks import has_fixed_body
from eqopt.frontend.effects import KNOWS_EFFECTS, Effect, is_isolated, is_terminator, own_effects
from eqopt.frontend.literals import is_elided

Evaluate = Callable[["ir.Value"], "int | None"]
"""Gives an integer value that is known without running the program, sign-extended."""

# Any other op with a region may loop for ever, which counts as an effect.
_TERMINATING = (
    *("affine.", "linalg.", "tensor.", "vector.mask", "tosa.cond_if", "memref.alloca_scope"),
    *("scf.if", "scf.index_switch", "scf.for", "scf.parallel", "scf.reduce", "scf.execute_region"),
)
_DYNAMIC = -(2**63)


def simplify(
    module: ir.Module | ir.Operation,
    ops: Iterable[ir.Operation] | None = None,
    evaluate: Evaluate | None = None,
) -> Counter[str]:
    """Fold in place, and count the folds by name. Ops held from before may have been erased.

    `ops` must list every op with a region or an effect, in program order; by default they are
    looked for. With `evaluate`, a condition need only be computable from constants.
    """
    if not KNOWS_EFFECTS:  # such bindings also lack the means to find and edit an op's block
        return Counter()
    if ops is None:
        ops = [op for op in _nested(module.operation)[1:] if _stays(op)]
    with module.context:
        return _Simplifier([op.operation for op in ops], evaluate or literal_integer).run()


def literal_integer(value: ir.Value) -> int | None:
    """The number that a scalar constant op holds, sign-extended."""
    op = _definer(value)
    if op is None or op.name not in ("arith.constant", "index.constant", "index.bool.constant"):
        return None
    attribute = op.attributes["value"]
    if isinstance(attribute, ir.BoolAttr):
        return -int(attribute.value)
    if isinstance(attribute, ir.IntegerAttr) and _width(value.type) <= 64:
        return int(attribute.value)
    return None


class _Simplifier:
    """Folds forwards, only marking what dies; then erases backwards."""

    def __init__(self, ops: list[ir.Operation], evaluate: Evaluate) -> None:
        self.ops = ops
        self.evaluate = evaluate
        self.done: Counter[str] = Counter()
        self.effects: dict[int, Effect] = {}  # those of nested ops included
        self.dead: dict[int, ir.Operation] = {}
        self.skipped: set[int] = set()  # dead, or inside a dead op
        self.pure: dict[int, list[ir.Operation]] = {}  # by structural hash
        self.reads: dict[ir.Block, dict[int, list[ir.Operation]]] = {}  # since the last write
        self.survivors: set[int] = set()

    def run(self) -> Counter[str]:
        for op in self.ops:
            self.note_effects(op)
        for op in self.ops:
            if _id(op) in self.skipped:
                continue
            if Effect.OTHER in self.effects[_id(op)]:
                self.reads.pop(op.block, None)
            if fold := _FOLDS.get(op.name):
                fold(self, op)
            if _id(op) not in self.skipped:
                self.merge_duplicate(op)
        self.erase_unused()
        return self.done

    def note_effects(self, op: ir.Operation) -> None:
        effect = Effect.NONE if op.name == "tensor.parallel_insert_slice" else own_effects(op)
        if len(op.regions) and not (
            op.name.startswith(_TERMINATING) and all(len(r.blocks) < 2 for r in op.regions)
        ):
            effect |= Effect.OTHER
        self.effects.setdefault(_id(op), Effect.NONE)
        while op is not None and effect not in (known := self.effects.get(_id(op), Effect.NONE)):
            self.effects[_id(op)] = known | effect
            op = op.parent

    def effect_of(self, op: ir.Operation) -> Effect:
        if _id(op) in self.effects:
            return self.effects[_id(op)]
        return Effect.OTHER if len(op.regions) else own_effects(op)

    def is_droppable(self, op: ir.Operation) -> bool:
        """Whether the op matters only through its results."""
        has_purpose = bool(len(op.results) or len(op.regions))
        return has_purpose and Effect.OTHER not in self.effect_of(op) and not is_terminator(op)

    # Folds

    def replace(self, op: ir.Operation, values: Iterable[ir.Value], fold: str) -> None:
        for result, value in zip(op.results, list(values), strict=True):
            result.replace_all_uses_with(value)
        if any(map(_is_used, op.results)):  # unreachable code may yield its own result
            return
        self.dead[_id(op)] = op
        self.skipped.update(map(_id, _nested(op)))
        self.done[fold] += 1

    def forward(self, old: ir.Value, new: ir.Value, fold: str) -> None:
        if _is_used(old) and old != new:
            old.replace_all_uses_with(new)
            self.done[fold] += 1

    def inline(
        self, op: ir.Operation, region: ir.Region, fold: str, arguments: Sequence[ir.Value] = ()
    ) -> None:
        if not len(region.blocks):
            self.replace(op, [], fold)
            return
        block = region.blocks[0]
        for argument, value in zip(block.arguments, arguments, strict=True):
            argument.replace_all_uses_with(value)
        *body, terminator = block.operations
        for inner in body:
            inner.operation.move_before(op)
        self.replace(op, terminator.operands, fold)

    def fold_if(self, op: ir.Operation) -> None:
        condition = op.operands[0]
        if (known := self.evaluate(condition)) is not None:
            self.inline(op, op.regions[0 if known else 1], "constant_if")
            return
        if not len(op.results):
            return
        choices = list(zip(op.results, *(_yield(region).operands for region in op.regions)))
        for result, yes, no in choices:
            if yes == no:
                self.forward(result, yes, "if_yields_one_value")
            elif result.type == condition.type and (
                (literal_integer(yes), literal_integer(no)) == (-1, 0)
            ):
                self.forward(result, condition, "if_yields_condition")
        used = [choice for choice in choices if _is_used(choice[0])]
        if len(used) == 1 and self.is_droppable(op):
            result, yes, no = used[0]
            is_scalar = isinstance(result.type, (ir.IntegerType, ir.IndexType, ir.FloatType))
            if is_scalar and not any(_is_made_in(value, op) for value in (yes, no)):
                select = _create("arith.select", [condition, yes, no], [result.type], op)
                self.forward(result, select.result, "if_to_select")

    def fold_switch(self, op: ir.Operation) -> None:
        if (known := self.evaluate(op.operands[0])) is not None:
            cases = list(op.attributes["cases"])
            region = op.regions[cases.index(known) + 1 if known in cases else 0]
            self.inline(op, region, "constant_switch")

    def fold_for(self, op: ir.Operation) -> None:
        lower, upper, step, *inits = op.operands
        trips = self.count_trips(lower, upper, step, "unsignedCmp" in op.attributes)
        if trips == 0:
            self.replace(op, inits, "loop_of_no_trips")
        elif trips == 1:
            self.inline(op, op.regions[0], "loop_of_one_trip", [lower, *inits])
        else:
            carried = list(op.regions[0].blocks[0].arguments)[1:]
            for i, (init, argument, result) in enumerate(zip(inits, carried, op.results)):
                yielded = _yield(op.regions[0]).operands[i]
                if yielded in (argument, init):
                    self.forward(argument, init, "loop_passes_through")
                    self.forward(result, init, "loop_passes_through")
                elif trips and not _is_made_in(yielded, op):
                    self.forward(result, yielded, "loop_yields_invariant")

    def count_trips(
        self, lower: ir.Value, upper: ir.Value, step: ir.Value, is_unsigned: bool = False
    ) -> int | None:
        if lower == upper:
            return 0
        start, stop, stride = map(self.evaluate, (lower, upper, step))
        if start is None or stop is None:
            return None
        width = _width(lower.type)
        if is_unsigned:
            start, stop = start % 2**width, stop % 2**width
        if stop <= start:
            return 0
        if stride is None or stride <= 0:
            return None
        trips = -((start - stop) // stride)
        # If the counter wraps after the last trip, the usual lowering goes round again.
        return trips if start + trips * stride < 2 ** (width - (not is_unsigned)) else None

    def fold_parallel(self, op: ir.Operation) -> None:
        operands, rank = list(op.operands), len(op.regions[0].blocks[0].arguments)
        if any(self.count_trips(*operands[axis : 3 * rank : rank]) == 0 for axis in range(rank)):
            self.replace(op, operands[3 * rank :], "loop_of_no_trips")

    def fold_forall(self, op: ir.Operation) -> None:
        operands = list(op.operands)
        dynamic = iter(operands)
        starts, stops = (
            [self.evaluate(next(dynamic)) if n == _DYNAMIC else n for n in op.attributes[name]]
            for name in ("staticLowerBound", "staticUpperBound")
        )
        if any(a is not None and b is not None and b <= a for a, b in zip(starts, stops)):
            self.replace(op, operands[len(operands) - len(op.results) :], "loop_of_no_trips")

    def fold_affine_for(self, op: ir.Operation) -> None:
        bounds = [op.attributes[name].value.results for name in ("lowerBoundMap", "upperBoundMap")]
        starts, stops = (
            [e.value for e in results if isinstance(e, ir.AffineConstantExpr)] for results in bounds
        )
        if starts and stops and min(stops) <= max(starts):
            operands = list(op.operands)
            self.replace(op, operands[len(operands) - len(op.results) :], "loop_of_no_trips")

    def fold_execute_region(self, op: ir.Operation) -> None:
        region = op.regions[0]
        is_straight = len(region.blocks) == 1 and _yield(region).name == "scf.yield"
        if is_straight and "no_inline" not in op.attributes:
            self.inline(op, region, "region_inlined")

    def fold_vector(self, op: ir.Operation) -> None:
        for name, values in masks.fold(op, self.evaluate):
            if values is None:
                self.done[name] += 1
            else:
                self.replace(op, values, name)

    def fold_assert(self, op: ir.Operation) -> None:
        if self.evaluate(op.operands[0]):
            self.replace(op, [], "true_assertion")

    def fold_generic(self, op: ir.Operation) -> None:
        """A result that copies an input lane for lane, or leaves its init alone, is that value."""
        operands, arguments = list(op.operands), list(op.regions[0].blocks[0].arguments)
        yielded = list(_yield(op.regions[0]).operands)
        if len(yielded) != len(op.results):
            return
        inputs = len(operands) - len(yielded)
        for place, (result, value) in enumerate(zip(op.results, yielded), inputs):
            if value not in arguments:
                continue
            source = arguments.index(value)
            maps = [attribute.value for attribute in op.attributes["indexing_maps"]]
            copies = source < inputs and maps[source] == maps[place] and maps[place].is_permutation
            if (copies or source == place) and operands[source].type == result.type:
                self.forward(result, operands[source], "identity_generic")

    def fold_copy(self, op: ir.Operation) -> None:
        if not len(op.results) and op.operands[0] == op.operands[1]:
            self.replace(op, [], "self_copy")

    def fold_generate(self, op: ir.Operation) -> None:
        """If a single element is read, the body need only run for that one."""
        reader, *others = _users(op) or [op]
        if others or reader.name != "tensor.extract" or _id(reader) in self.skipped:
            return
        if reader.block == op.block and self.effect_of(op) is Effect.NONE:
            self.dead[_id(op)] = op  # before its reader, so that it is erased after it
            self.inline(reader, op.regions[0], "extract_of_generate", list(reader.operands)[1:])
            self.skipped.update(map(_id, _nested(op)))

    # Duplicates

    def merge_duplicate(self, op: ir.Operation) -> None:
        effect = self.effect_of(op)
        if effect is Effect.READ:
            self.merge(op, self.reads.setdefault(op.block, {}), "duplicate_read")
        elif effect is Effect.NONE and len(op.regions):
            self.merge(op, self.pure, "duplicate_region_op")

    def merge(self, first: ir.Operation, table: dict[int, list[ir.Operation]], fold: str) -> None:
        """Merge with an equal op. Users follow at once: a long chain takes one call."""
        pending = [first]
        while pending:
            op = pending.pop()
            if _id(op) in self.skipped or not len(op.results) or _is_in_fixed_body(op):
                continue
            peers = table.setdefault(op.structural_hash(_ANY_LOCATION), [])
            pair = next(filter(None, (self.order_equals(peer, op) for peer in peers)), None)
            if op not in peers and (pair is None or pair[0] == op):
                peers.append(op)
            if pair is not None:
                kept, dropped = pair
                users = _users(dropped) + ([] if _id(kept) in self.survivors else _users(kept))
                self.survivors.add(_id(kept))
                self.replace(dropped, kept.results, fold)
                pending += [user for user in users if not _stays(user) and not is_terminator(user)]
                table, fold = self.pure, "duplicate_user"

    def order_equals(
        self, a: ir.Operation, b: ir.Operation
    ) -> tuple[ir.Operation, ir.Operation] | None:
        """Two equal ops, the one that dominates first."""
        if a == b or _id(a) in self.skipped or not a.is_structurally_equivalent(b, _ANY_LOCATION):
            return None
        if _holds_elided_data(a):
            return None
        return (a, b) if _dominates(a, b) else (b, a) if _dominates(b, a) else None

    # Unused ops

    def erase_unused(self) -> None:
        pending = _by_id(op for op in self.ops if _id(op) not in self.skipped) | self.dead
        while pending:
            op = pending.popitem()[1]
            if _id(op) in self.dead:
                self.erase(op, pending)
            elif not any(map(_is_used, op.results)) and self.is_droppable(op):
                if not _is_in_fixed_body(op):
                    self.done["unused_op"] += 1
                    self.erase(op, pending)
            elif op.name in ("scf.if", "scf.index_switch", "scf.for"):
                self.drop_unused_results(op, pending)

    def erase(self, op: ir.Operation, pending: dict[int, ir.Operation]) -> None:
        """Erase, and look again at what the op used. No table may keep an erased op."""
        inside = _nested(op)
        for inner in inside:
            pending.update(_by_id(filter(None, map(_definer, inner.operands))))
        for inner in inside:
            for table in (pending, self.dead, self.effects):
                table.pop(_id(inner), None)
        op.erase()

    def drop_unused_results(self, op: ir.Operation, pending: dict[int, ir.Operation]) -> None:
        unused = [i for i, result in enumerate(op.results) if not _is_used(result)]
        operands = list(op.operands)
        if op.name == "scf.for":
            body = op.regions[0].blocks[0]
            unused = [i for i in unused if self.feeds_only_itself(body, i)]
            for i in reversed(unused):
                body.arguments[1 + i].replace_all_uses_with(operands.pop(3 + i))
                body.erase_argument(1 + i)
        if not unused:
            return
        kept = [i for i in range(len(op.results)) if i not in unused]
        new = _create(op.name, operands, [op.results[i].type for i in kept], op, like=op)
        self.effects[_id(new)] = self.effect_of(op)
        for region, target in zip(op.regions, new.regions):
            old = _yield(region)
            _create(old.name, [old.operands[i] for i in kept], [], old, like=old)
            self.erase(old, pending)
            region.blocks[0].append_to(target)
        for i, result in zip(kept, new.results):
            op.results[i].replace_all_uses_with(result)
        self.erase(op, pending)
        self.done["unused_result"] += len(unused)

    def feeds_only_itself(self, body: ir.Block, position: int) -> bool:
        """Whether a loop-carried value reaches nothing but its own next value."""
        terminator = _yield(body.region)
        values, seen = [body.arguments[1 + position]], set()
        while values:
            for use in values.pop().uses:
                user = use.owner.operation
                if user == terminator:
                    if use.operand_number != position:
                        return False
                elif not self.is_droppable(user):
                    return False
                elif _id(user) not in seen:
                    seen.add(_id(user))
                    values += user.results
        return True


_FOLDS: dict[str, Callable[[_Simplifier, ir.Operation], None]] = {
    "affine.for": _Simplifier.fold_affine_for,
    "cf.assert": _Simplifier.fold_assert,
    "linalg.copy": _Simplifier.fold_copy,
    "linalg.generic": _Simplifier.fold_generic,
    "scf.execute_region": _Simplifier.fold_execute_region,
    "scf.for": _Simplifier.fold_for,
    "scf.forall": _Simplifier.fold_forall,
    "scf.if": _Simplifier.fold_if,
    "scf.index_switch": _Simplifier.fold_switch,
    "scf.parallel": _Simplifier.fold_parallel,
    "tensor.generate": _Simplifier.fold_generate,
    **dict.fromkeys(masks.NAMES, _Simplifier.fold_vector),
}

# Bindings that know no effects lack this too.
_ANY_LOCATION = ir.OperationEquivalenceFlags.IGNORE_LOCATIONS if KNOWS_EFFECTS else None


_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _id(op: ir.Operation) -> int:
    """The op's address. Its own hash will not do as a key: that changes with its operands."""
    capsule = op._CAPIPtr
    return int(_capsule_pointer(capsule, _capsule_name(capsule)))


def _by_id(ops: Iterable[ir.Operation]) -> dict[int, ir.Operation]:
    return {_id(op): op for op in ops}


def _stays(op: ir.Operation) -> bool:
    return bool(len(op.regions)) or own_effects(op) is not Effect.NONE


def _nested(root: ir.Operation) -> list[ir.Operation]:
    """The op and all within it, in program order."""
    found, stack = [], [root]
    while stack:
        found.append(op := stack.pop())
        inner = [o.operation for region in op.regions for block in region for o in block]
        stack += reversed(inner)
    return found


def _create(
    name: str,
    operands: list[ir.Value],
    types: list[ir.Type],
    before: ir.Operation,
    like: ir.Operation | None = None,
) -> ir.Operation:
    return ir.Operation.create(
        name,
        results=types,
        operands=operands,
        attributes={} if like is None else dict(like.attributes.items()),
        regions=0 if like is None else len(like.regions),
        loc=before.location,
        ip=ir.InsertionPoint(before),
    ).operation


def _yield(region: ir.Region) -> ir.Operation:
    return region.blocks[0].operations[-1].operation


def _definer(value: ir.Value) -> ir.Operation | None:
    owner = value.owner
    return None if isinstance(owner, ir.Block) else owner.operation


def _users(op: ir.Operation) -> list[ir.Operation]:
    return [use.owner.operation for result in op.results for use in result.uses]


def _is_used(value: ir.Value) -> bool:
    return next(iter(value.uses), None) is not None


def _is_made_in(value: ir.Value, op: ir.Operation) -> bool:
    """For a value that one of the op's regions yields: whether it is that region's own."""
    definer = _definer(value)
    return bool((value.owner.owner.operation if definer is None else definer.parent) == op)


def _is_in_fixed_body(op: ir.Operation) -> bool:
    return op.parent is not None and has_fixed_body(op.parent.name)


def _width(type_: ir.Type) -> int:
    return 64 if isinstance(type_, ir.IndexType) else int(type_.width)


def _dominates(first: ir.Operation, second: ir.Operation) -> bool:
    block = first.block
    while second.block != block:
        second = second.parent
        if is_isolated(second) or second.parent is None:
            return False
    return bool(first != second and first.is_before_in_block(second))


def _holds_elided_data(op: ir.Operation) -> bool:
    return any(
        is_elided(attribute) for inner in _nested(op) for attribute in inner.attributes.values()
    )
