"""What an upgrade reads from the text alone, checked once MLIR has parsed the result.

Each assumption travels through the parser as an annotation or as an op, and is then removed.
"""

import re
from collections.abc import Iterator
from typing import Any

from eqopt.egraph.terms.errors import EqoptError
from eqopt.frontend.bindings import ir
from eqopt.frontend.diagnostics import place
from eqopt.frontend.text.syntax import COMMENT, STRING, VALUE

PREFIX = "eqopt.upgrade."
INTEGERS, BODY, INHERENT = (PREFIX + name for name in ("integers", "body", "inherent."))

_TOKEN = re.compile(rf'({VALUE})|"?(?<![#!\w.])([a-z]+\.\w+)"?|{STRING}|{COMMENT}')
_IS_RESULT = re.compile(r"\s*=")
_CONSTANT = re.compile(rf'{VALUE}\s*=\s*"?arith\.constant')


def outline(region: str) -> str:
    """A region's ops and how they are linked. Constants are left out, as passes hoist them."""
    region = _CONSTANT.sub("", region)
    tokens = [token for token in _TOKEN.finditer(region) if token.lastindex]
    first_op = next((token.start() for token in tokens if token[2]), 0)
    numbers: dict[str, int] = {}
    parts = []
    for token in tokens:
        if token[1] and (token.start() < first_op or _IS_RESULT.match(region, token.end())):
            numbers[token[1]] = len(numbers)
        else:
            parts.append(token[2] or str(numbers.get(token[1], "outer")))
    return " ".join(parts)


def settle(module: Any, name: str) -> None:
    for op in list(ops_of(module)):
        attributes = op.attributes
        for entry in [attributes[index] for index in range(len(attributes))]:
            if not entry.name.startswith(PREFIX):
                continue
            del attributes[entry.name]
            if problem := _problem(op, entry.name, entry.attr):
                raise EqoptError(f"{place(op.location, name)}: error: {problem}")
            if entry.name == INTEGERS:
                op.erase()


def ops_of(module: Any) -> Iterator[Any]:
    pending = [module.operation]
    while pending:
        yield (op := pending.pop())
        pending += [inner.operation for region in op.regions for block in region for inner in block]


def _problem(op: Any, key: str, value: Any) -> str | None:
    if key == INTEGERS:
        if _integers_of(op.operands[0]) != list(value):
            return "cannot upgrade the op: an operand must be a constant in today's form of it"
    elif key == BODY:
        copy = op.clone(ip=False).operation
        text = copy.get_asm(print_generic_op_form=True, assume_verified=True)
        copy.erase()
        if outline(text[text.index("({\n") : text.rindex("})")]) != value.value:
            return f"cannot upgrade to '{op.name}': the body is not what the op's name says"
    else:
        key = key.removeprefix(INHERENT)
        op.attributes[key] = value
        if key not in op.attributes or op.attributes[key] != value:
            return f"'{op.name}' op attribute '{key}' cannot be {value}"
    return None


def _integers_of(value: Any) -> list[int] | None:
    if isinstance(value.owner, ir.Block):
        return None
    op = value.owner.operation
    key = {"arith.constant": "value", "tosa.const": "values"}.get(op.name)
    elements = op.attributes[key] if key else None
    if not isinstance(elements, ir.DenseIntElementsAttr):
        return None
    return [elements[index] for index in range(len(elements))]
