"""The limits on input. MLIR recurses on nesting, and overflows its stack instead of refusing."""

import re
from collections.abc import Iterator
from typing import Any

from eqopt.egraph.terms.errors import EqoptError
from eqopt.frontend.diagnostics import place
from eqopt.frontend.text import syntax

MAX_LINES = 5_000_000
MAX_NESTING = 256
MAX_AFFINE_OPERATORS = 2_000
MAX_ALIAS_GROWTH = 64 << 20

_BLOCK = 1 << 18
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'([{<>}])"/\n'))
_ONE_KIND = bytes.maketrans(b"[{<]}>", b"((()))")
_ALIAS_USE = re.compile(rf"{syntax.STRING}|([#!][\w$.-]+)")

_NEXT_STATEMENT = r"\s*+(?:%\S+\s*=|[a-z_]\w*\.|//|[}#!^])"
_AFFINE_STATEMENT = re.compile(rf'affine[_.]\w+(?:[^\n"]++|\n(?!{_NEXT_STATEMENT})\s*+)*+')


def check_text(text: str, name: str) -> None:
    """Refuse text that is beyond the limits, before MLIR sees it."""
    check_lines(text, name)
    if _may_be_too_deep(b"".join(map(_outline, _blocks(text)))):
        _check_brackets(text, name)
    _check_aliases(text, name)
    _check_affine_expressions(text, name)


def check_lines(text: str, name: str) -> None:
    if len(text) > MAX_LINES and text.count("\n") > MAX_LINES:
        raise EqoptError(f"{name}: error: the input has more than the limit of {MAX_LINES:,} lines")


def check_regions(module: Any, name: str) -> None:
    """The limit on nesting for bytecode, which MLIR reads without recursion."""
    level = [module.operation]
    for _ in range(MAX_NESTING + 1):
        level = [
            op
            for parent in level
            for region in parent.regions
            for block in region
            for op in block
            if len(op.regions)
        ]
        if not level:
            return
    raise _too_deep(place(level[0].location, name))


def _too_deep(where: str) -> EqoptError:
    return EqoptError(f"{where}: error: nested deeper than the limit of {MAX_NESTING} levels")


def _place(text: str, name: str, position: int) -> str:
    return "{}:{}:{}".format(name, *syntax.line_and_column(text, position))


def _blocks(text: str) -> Iterator[str]:
    """Whole lines, some at a time: `re.sub` takes 200 bytes for each match."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _BLOCK) + 1 or len(text)
        yield text[start:end]
        start = end


def _outline(text: str) -> bytes:
    """Only the brackets and line ends that are outside strings and comments."""
    data = text.encode(errors="replace")
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    if "affine_set" in text:
        data = data.replace(b">=", b"").replace(b"<=", b"")
    data = data.replace(b"->", b"")
    data = data.translate(_ONE_KIND, _NOT_STRUCTURE).replace(b'""', b"")
    return re.sub(rb'"[^"\n]*"|//[^\n]*', b"", data)


def _may_be_too_deep(outline: bytes) -> bool:
    """Strips the innermost brackets, a level at a time: far quicker than a loop over tokens."""
    brackets = outline.translate(None, b'"/\n')
    for levels in range(MAX_NESTING + 1):
        if b"()" not in brackets:
            return levels + brackets.count(b"(") > MAX_NESTING
        brackets = brackets.replace(b"()", b"")
    return True


def _check_brackets(text: str, name: str) -> None:
    depth = 0
    tokens = rf"{syntax.STRING}|{syntax.COMMENT}|->|[<>]=|([(\[{{<])|([>}}\])])"
    for token in re.finditer(tokens, text):
        depth = max(0, depth + bool(token[1]) - bool(token[2]))
        if depth > MAX_NESTING:
            raise _too_deep(_place(text, name, token.start()))


def _check_aliases(text: str, name: str) -> None:
    """Aliases of aliases nest without brackets, and can double in size with each line."""
    depths: dict[str, int] = {}
    growth: dict[str, int] = {}
    for alias, value, start, _ in syntax.alias_definitions(text):
        if "#" not in value and "!" not in value:
            depths[alias], growth[alias] = 1, len(value)
            continue
        used = [use for use in _ALIAS_USE.findall(value) if use in depths]
        depths[alias] = 1 + max((depths[use] for use in used), default=0)
        if depths[alias] > MAX_NESTING:
            raise _too_deep(_place(text, name, start))
        # MLIR prints locations and debug information as aliases again.
        stays_shared = value.startswith(("loc(", "#llvm.di_"))
        growth[alias] = 0 if stays_shared else len(value) + sum(growth[use] for use in used)
        if growth[alias] > len(text) + MAX_ALIAS_GROWTH:
            raise EqoptError(
                f"{_place(text, name, start)}: error: '{alias}' expands to more than "
                f"the limit of {MAX_ALIAS_GROWTH >> 20} MiB"
            )


def _check_affine_expressions(text: str, name: str) -> None:
    """Each operator of an affine expression is one more level of recursion."""
    if "affine" not in text:
        return
    for run in _AFFINE_STATEMENT.finditer(text):
        for expression in re.split(r"[,=]", run[0]) if len(run[0]) > MAX_AFFINE_OPERATORS else ():
            if len(re.findall(r"[-+*]|div\b|mod\b", expression)) > MAX_AFFINE_OPERATORS:
                raise EqoptError(
                    f"{_place(text, name, run.start())}: error: an affine expression has more "
                    f"than the limit of {MAX_AFFINE_OPERATORS:,} operators"
                )
