"""Smaller programs that are made of parts of a given one."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any

from eqopt.audit import modules
from eqopt.frontend.bindings import ir

_DEEPEST_CONE = 4
_MOST_OPS_FOR_CONES = 120

Cut = Callable[[], str | None]


class Cutter:
    """Each cut is made on request, and gives None if its result does not verify."""

    def __init__(self, text: str) -> None:
        self.module = modules.read(text)
        self.functions = [op for op in modules.top_ops(self.module) if _is_definition(op)]

    def apart(self) -> list[str]:
        """Each function that no other calls, with all that it needs; or nothing if there is one."""
        texts = {modules.name_of(op): modules.text_of([op]) for op in self.functions}
        called = {name for own, text in texts.items() for name in modules.symbols_in(text) - {own}}
        roots = [op for op in self.functions if modules.name_of(op) not in called]
        parts = [self._with_callees([root]) for root in roots] if roots[1:] else []
        return [] if None in parts else list(filter(None, parts))

    def cuts(self) -> Iterator[Cut]:
        """The boldest come first."""
        blocks = [(function, block) for function in self.functions for block in _blocks(function)]
        if len(self.functions) > 1:
            yield from (partial(self._with_callees, [function]) for function in self.functions)
        if sum(len(block.operations) for _, block in blocks) <= _MOST_OPS_FOR_CONES:
            cones = [(cone, f) for f, block in blocks for cone in _cones(_body(block))]
            cones.sort(key=lambda entry: len(entry[0]))
            yield from (partial(self._excerpt, function, cone) for cone, function in cones)
        for function, block in blocks:
            body = _body(block)
            for kept in _without_chunks(body):
                yield partial(self._excerpt, function, kept, shows_all=True)
        for function in self.functions:
            yield from self._fine_cuts(function)

    def without(self, name: str) -> str | None:
        """The first function, with an argument for each result of an op of this name."""
        for function in self.functions[:1]:
            if gone := {op for op in modules.ops_in(function) if op.name == name}:
                return self._excerpt(function, _body(_blocks(function)[0]), gone, shows_all=True)
        return None

    def _fine_cuts(self, function: Any) -> Iterator[Cut]:
        """All of the function, less one nested op or one constant."""
        body = _body(_blocks(function)[0])
        yield partial(self._excerpt, function, body)
        for op in modules.ops_in(function):
            if op not in body and not _ends_its_block(op):
                yield partial(self._excerpt, function, body, {op}, shows_all=True)

    def _excerpt(
        self, function: Any, ops: Sequence[Any], gone: Collection[Any] = (), shows_all: bool = False
    ) -> str | None:
        """A function of `ops` and their constants. What else they read becomes an argument.

        It returns what nothing in it uses; with `shows_all`, also what the block's end did.
        """
        kept = [op for op in ops if op not in gone]
        if not kept:
            return None
        with self.module.context, ir.Location.unknown():
            scratch = ir.Module.parse(f"func.func @{_free_name(function)}() {{ return }}")
            [copy] = modules.top_ops(scratch)
            block = _blocks(copy)[0]
            block.operations[0].erase()
            copies = _copy_into(block, kept, gone)
            shown = set(_last(kept[0].block).operands) if shows_all else set()
            results = [
                copies[value]
                for op in kept
                for value in op.results
                if value in shown or not list(copies[value].uses)
            ]
            block.append(ir.Operation.create("func.return", operands=results, ip=False))
            signature = ir.FunctionType.get(list(block.arguments.types), [v.type for v in results])
            copy.attributes["function_type"] = ir.TypeAttr.get(signature)
            return self._with_callees([copy])

    def _with_callees(self, ops: list[Any]) -> str | None:
        others = {modules.name_of(op): op for op in modules.top_ops(self.module)}
        texts = []
        for op in ops:
            others.pop(modules.name_of(op), None)
            # The generic form is safe to print before the op is known to verify.
            texts.append(op.get_asm(use_local_scope=True, print_generic_op_form=True))
            ops += [others.pop(name) for name in sorted(modules.symbols_in(texts[-1]) & {*others})]
        try:
            with self.module.context:
                module = ir.Module.parse("\n".join(texts))
        except ir.MLIRError:
            return None
        attributes = self.module.operation.attributes
        if "dlti.dl_spec" in attributes:  # it says what `index` means
            module.operation.attributes["dlti.dl_spec"] = attributes["dlti.dl_spec"]
            return modules.text_of([module.operation])
        return modules.text_of(modules.top_ops(module))


def _copy_into(block: Any, ops: Sequence[Any], gone: Collection[Any]) -> dict[Any, Any]:
    copies: dict[Any, Any] = {}

    def stand_in(value: Any) -> Any:
        owner = value.owner if isinstance(value.owner, (ir.Operation, ir.OpView)) else None
        if owner and modules.is_constant(owner.operation) and owner.operation not in gone:
            return owner.operation.clone(ir.InsertionPoint.at_block_begin(block)).result
        return block.add_argument(value.type, ir.Location.current)

    for op in ops:
        copy = op.clone(ir.InsertionPoint(block)).operation
        pairs = list(zip([op, *modules.ops_in(op)], [copy, *modules.ops_in(copy)]))
        for original, twin in pairs:
            for place, operand in enumerate(original.operands):
                if twin.operands[place] == operand:  # it is defined outside the op
                    if operand not in copies:
                        copies[operand] = stand_in(operand)
                    twin.operands[place] = copies[operand]
        for original, twin in reversed(pairs):
            if original in gone:
                for result in twin.results:
                    if list(result.uses):
                        result.replace_all_uses_with(
                            block.add_argument(result.type, ir.Location.current)
                        )
                twin.erase()
        copies.update(zip(op.results, copy.results))
    return copies


def _free_name(function: Any) -> str:
    taken = {modules.name_of(op.operation) for op in function.block.operations if op != function}
    return "excerpt" if "main" in taken else "main"


def _is_definition(op: Any) -> bool:
    return op.name == "func.func" and len(op.regions[0].blocks) > 0


def _blocks(function: Any) -> list[Any]:
    holders = [function, *modules.ops_in(function)]
    return [block for op in holders for region in op.regions for block in region.blocks]


def _last(block: Any) -> Any:
    return block.operations[len(block.operations) - 1].operation


def _ends_its_block(op: Any) -> bool:
    return bool(op == _last(op.block))


def _body(block: Any) -> list[Any]:
    ops = [op.operation for op in block.operations][:-1]
    return [op for op in ops if not modules.is_constant(op)]


def _cones(body: list[Any]) -> Iterator[list[Any]]:
    """Each op, with the ops that feed it up to some distance."""
    makers = {result: op for op in body for result in op.results}
    for root in body:
        cone = {root}
        for _ in range(_DEEPEST_CONE):
            yield [op for op in body if op in cone]
            readers = [reader for op in cone for reader in (op, *modules.ops_in(op))]
            feeding = {makers[v] for op in readers for v in op.operands if v in makers}
            if feeding <= cone:
                break
            cone |= feeding


def _without_chunks(body: list[Any]) -> Iterator[list[Any]]:
    """Less a half, then less a quarter, and so on to single ops."""
    size = len(body)
    while size > 1:
        size = (size + 1) // 2
        for start in range(0, len(body), size):
            yield body[:start] + body[start + size :]
