"""The examples of an edit, and programs that nearly are those.

They stand in a `.mlir` file beside the rule's, between lines of `// -----`. Each is a function
`@f` under a comment `// fires: NAMES` or `// stays: NAMES`.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from eqopt.egraph.language.laws import Edit
from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.effects import is_terminator
from eqopt.frontend.mlir.walking import verifies, within
from eqopt.frontend.text.parse import parse

_NUMBER = re.compile(r"(?<![\w%#^.@-])-?\d+(?![\w.])")
_ATTEMPTS = 20
_SWAPS = (
    ("scf.for %", "scf.for unsigned %"),
    ("scf.parallel (", "scf.parallel unsigned ("),
    (" overflow<nsw>", ""),
    (" overflow<nsw>", " overflow<nuw>"),
    ("true", "false"),
    ("false", "true"),
    (" slt,", " sge,"),
    (" slt,", " sgt,"),
    (" >= 0", " == 0"),
    ("floordiv", "ceildiv"),
    ("floordiv", "mod"),
    (" mod ", " floordiv "),
    (" disjoint", ""),
)


@dataclass(frozen=True)
class Example:
    text: str
    fires: tuple[str, ...]
    stays: tuple[str, ...]


def examples_of(rule: Edit) -> tuple[Example, ...]:
    """All those of the rule's family."""
    return examples_in(Path(rule.function.__code__.co_filename).with_suffix(".mlir"))


@cache
def examples_in(path: Path) -> tuple[Example, ...]:
    def names(label: str, text: str) -> tuple[str, ...]:
        return tuple(" ".join(re.findall(rf"^// {label}: (.*)", text, re.MULTILINE)).split())

    chunks = path.read_text().split("// -----\n") if path.exists() else []
    return tuple(Example(text, names("fires", text), names("stays", text)) for text in chunks)


def varied(text: str, rng: Random) -> str:
    """The program with a few numbers, operands, flags or places changed. It still verifies."""
    text = str(parse(text, "<example>"))
    for _ in range(rng.choice((1, 2, 3, 5))):
        for _ in range(_ATTEMPTS):
            attempt = rng.choice((_renumbered, _rewired, _rewired, _reflagged, _reordered))(
                text, rng
            )
            if attempt != text and _is_valid(attempt):
                text = attempt
                break
    return text


@cache
def _context() -> Any:
    return parse("", "<example>").context


def _is_valid(text: str) -> bool:
    try:
        return bool(ir.Module.parse(text, _context()))
    except ir.MLIRError:
        return False


def _spliced(text: str, match: re.Match[str], new: Any) -> str:
    return f"{text[: match.start()]}{new}{text[match.end() :]}"


def _renumbered(text: str, rng: Random) -> str:
    if not (numbers := list(_NUMBER.finditer(text))):
        return text
    old = int((match := rng.choice(numbers))[0])
    return _spliced(text, match, rng.choice((0, 1, 2, -1, old + 1, old - 1, 2 * old, 127, -128)))


def _reflagged(text: str, rng: Random) -> str:
    places = [(match, new) for old, new in _SWAPS for match in re.finditer(re.escape(old), text)]
    return _spliced(text, *rng.choice(places)) if places else text


def _rewired(text: str, rng: Random) -> str:
    module = ir.Module.parse(text, _context())
    ops = within(module.operation)
    user = rng.choice([op for op in ops if len(op.operands)])
    # Only earlier results: the verifier of affine ops follows a cycle until the stack overflows.
    values = [v for op in ops[: ops.index(user)] for v in op.results]
    values += [v for op in ops for region in op.regions for b in region for v in b.arguments]
    position = rng.randrange(len(user.operands))
    alike = [value for value in values if value.type == user.operands[position].type]
    user.operands[position] = rng.choice(alike or [user.operands[position]])
    return _printed(module) or text


def _reordered(text: str, rng: Random) -> str:
    """An op moves, or a copy of it is put elsewhere."""
    module = ir.Module.parse(text, _context())
    ops = [op for op in within(module.operation)[1:] if op.parent.name != "builtin.module"]
    op, place = rng.choice(ops), rng.choice(ops)
    if is_terminator(op) or place in within(op):
        return text
    if rng.random() < 0.5:
        op.move_before(place)
    else:
        op.clone(ip=ir.InsertionPoint(place))
    return _printed(module) or text


def _printed(module: Any) -> str | None:
    """None unless it verifies: MLIR's parser can crash on a use that comes before its value."""
    return str(module) if verifies(module.operation) else None
