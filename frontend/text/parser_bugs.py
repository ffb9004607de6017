"""Invalid ops on which MLIR's parser crashes, instead of refusing them."""

import re

from eqopt.frontend.text import syntax

_ELEMENTWISE = re.compile(r"linalg\.elementwise\s*<(\w+)>[^%]*?ins\s*\([^:)]*:([^)]*)\)")
_ELEMENT = re.compile(r"(?:\w+<(?:[\d?]+x)*)?(index|complex|[su]?i1\b|[su]?i(?=\d)|[bt]?f(?=\d))")
_KINDS_THAT_CRASH = {
    "float": ("div_unsigned", "max_unsigned", "min_unsigned"),
    "complex": ("div_unsigned", "max_unsigned", "min_unsigned", "reciprocal"),
    "i1": ("div_unsigned", "max_unsigned", "min_unsigned", "sub", "div"),
}


def first_fatal_op(text: str) -> tuple[int, str] | None:
    """Its position, and what is wrong with it. The parser fails as it builds the op's body."""
    passed = set()
    for op in _ELEMENTWISE.finditer(text):
        if op.groups() in passed or syntax.is_in_comment_or_string(text, op.start()):
            continue
        passed.add(op.groups())
        elements = [_ELEMENT.match(type) for type in syntax.split_items(op[2])]
        classes = {_class_of(element[1]) for element in elements if element}
        if op[1] == "select" or not classes:
            continue
        is_mixed = len(classes) > 1 and classes != {"i1", "integer"}
        if is_mixed or "index" in classes or op[1] in _KINDS_THAT_CRASH.get(max(classes), ()):
            return op.start(), f"'linalg.elementwise' op cannot {op[1]} {op[2].strip()}"
    return None


def _class_of(element: str) -> str:
    if element in ("index", "complex"):
        return element
    return "float" if element.endswith("f") else "i1" if element.endswith("1") else "integer"
