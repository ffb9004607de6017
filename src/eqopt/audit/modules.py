"""Small programs as text: reading them, joining many into one module, and comparing them."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from eqopt.frontend.text.parse import parse

_SYMBOL = re.compile(r"@([A-Za-z_][\w$.]*)")
_TAG = re.compile(r"__audit(\d+)\b")


def read(text: str, name: str = "<program>") -> Any:
    """Keep the module for as long as its ops are used: they do not keep it alive."""
    return parse(text, name, allow_unregistered=True)


def top_ops(module: Any) -> list[Any]:
    return [op.operation for op in module.body.operations]


def ops_in(op: Any) -> Iterator[Any]:
    """All that it holds, in the order of the text."""
    for region in op.regions:
        for block in region.blocks:
            for inner in block.operations:
                yield inner.operation
                yield from ops_in(inner.operation)


def name_of(op: Any) -> str | None:
    return str(op.attributes["sym_name"].value) if "sym_name" in op.attributes else None


def text_of(ops: Sequence[Any]) -> str:
    """With no aliases, so that texts can be joined."""
    return "".join(op.get_asm(use_local_scope=True).rstrip() + "\n" for op in ops)


def symbols_in(text: str) -> set[str]:
    return set(_SYMBOL.findall(text))


def is_constant(op: Any) -> bool:
    return not len(op.operands) and op.name.endswith((".constant", ".const", "_shape", ".poison"))


def working_ops(module: Any) -> list[Any]:
    """Those inside functions, less constants and terminators."""
    return [
        op
        for top in top_ops(module)
        for op in ops_in(top)
        if not is_constant(op) and not op.name.endswith((".return", ".yield"))
    ]


def tagged(text: str, number: int) -> str | None:
    """The program with symbols that no other has, or None if it needs a module to itself."""
    module = read(text)
    ops = top_ops(module)
    names, plain = set(map(name_of, ops)), text_of(ops)
    if len(module.operation.attributes) or "dense_resource" in plain or _TAG.search(plain):
        return None
    if not names or not names <= symbols_in(plain):
        return None
    return _SYMBOL.sub(lambda at: at[0] + f"__audit{number}" * (at[1] in names), plain)


def untagged(module: Any) -> dict[int, str] | None:
    """The programs of a joint module by number, or None if it holds something else too."""
    parts: dict[int, str] = {}
    for op in top_ops(module):
        tag = _TAG.search(name_of(op) or "")
        if tag is None:
            return None
        parts[int(tag[1])] = parts.get(int(tag[1]), "") + _TAG.sub("", text_of([op]))
    return parts


def outline(module: Any) -> list[Any]:
    """Equal for two programs that differ only in where their constants stand."""
    labels: dict[Any, Any] = {}
    rows, numbers = [], itertools.count()
    for op in ops_in(module.operation):
        attributes = [op.attributes[index] for index in range(len(op.attributes))]
        head = op.name, [f"{a.name}={a.attr}" for a in attributes], list(map(str, op.results.types))
        if is_constant(op):
            labels.update(dict.fromkeys(op.results, head))
            continue
        arguments = [a for region in op.regions for block in region.blocks for a in block.arguments]
        labels.update(zip((*op.results, *arguments), numbers))
        rows.append((head, [labels.get(operand) for operand in op.operands]))
    return rows
