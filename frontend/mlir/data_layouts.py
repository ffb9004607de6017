"""The width of `index` that a module's data layout gives. None stands for no such entry."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from eqopt.egraph.terms.types import stated_index_width

# The default bindings lack the dialect, so its attribute is text in any of its spellings.
_SPEC = re.compile(r"#dlti[.<]dl_spec<")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_ENTRY = re.compile(r"(?:dl_spec<|dl_entry<|,)\s*index\s*[=,]\s*(\d+)")


def index_width_at(op: Any) -> int | None:
    """The innermost module around the op that has an entry decides."""
    while (op := _module_around(op)) is not None:
        for text in (str(op.attributes[i].attr) for i in range(len(op.attributes))):
            entry = _SPEC.match(text) and _ENTRY.search(_STRING.sub("", text))
            if entry and int(entry[1]):
                return int(entry[1])
        op = op.parent
    return None


def index_widths_in(module: Any) -> list[int | None]:
    """Those of the module and of the modules nested in it, each once."""
    widths: dict[int | None, None] = {}
    pending = [module.operation]
    for op in pending:
        widths[index_width_at(op)] = None
        inner = (view.operation for r in op.regions for block in r.blocks for view in block)
        pending += filter(_is_module, inner)
    return list(widths)


def have_width_in_force(ops: Iterable[Any]) -> list[bool]:
    """For each op, whether its layout is the one that `index_width` has put in force."""
    width_at = cache(index_width_at)
    return [width_at(_module_around(op)) == stated_index_width.get() for op in ops]


def _is_module(op: Any) -> bool:
    return bool(op.name.endswith("module"))


def _module_around(op: Any) -> Any:
    while op is not None and not _is_module(op):
        op = op.parent
    return op
