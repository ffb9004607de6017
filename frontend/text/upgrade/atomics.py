"""The kinds of atomic updates and of `affine.parallel`'s reductions.

The generic form and bytecode hold them as numbers, and LLVM 22 has numbered them anew.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from eqopt.frontend.bindings import ir
from eqopt.frontend.text.syntax import Mismatch
from eqopt.frontend.text.upgrade.statement import Statement

ATTRIBUTES = {"memref.atomic_rmw": "kind", "affine.parallel": "reductions"}

_UP_TO_21 = (
    "addf addi assign maximumf maxs maxu minimumf mins minu mulf muli ori andi maxnumf minnumf"
)
_SINCE_22 = (
    "addf addi andi assign maximumf maxnumf maxs maxu minimumf minnumf mins minu mulf muli ori xori"
)
OLDER, NEWER = dict(enumerate(_UP_TO_21.split())), dict(enumerate(_SINCE_22.split()))


class Use(NamedTuple):
    """What a number may mean on its type. None if that version would refuse it."""

    older: str | None
    newer: str | None


def renumbered(number: int) -> int:
    return _SINCE_22.split().index(OLDER[number])


def numbers_of(op: Statement) -> list[int]:
    attribute = op.source.attribute(op.attributes[ATTRIBUTES[op.name]])
    items = list(attribute) if isinstance(attribute, ir.ArrayAttr) else [attribute]
    if not all(isinstance(item, ir.IntegerAttr) for item in items):
        raise Mismatch
    return [item.value for item in items]


def uses_in(op: Statement) -> Iterator[Use]:
    for number, result in zip(numbers_of(op), op.result_types):
        is_float = bool(re.search(r"(^|[<x])[bt]?f\d", op.source.expand(result)))
        older, newer = (
            kind if kind == "assign" or (kind and kind.endswith("f") == is_float) else None
            for kind in (OLDER.get(number), NEWER.get(number))
        )
        yield Use(older, newer)


def renumber(op: Statement) -> None:
    numbers = ", ".join(f"{renumbered(number)} : i64" for number in numbers_of(op))
    op.attributes[ATTRIBUTES[op.name]] = f"[{numbers}]" if op.name == "affine.parallel" else numbers
