"""A counterexample as text."""

from __future__ import annotations

from typing import Any

from eqopt.check.refinement import show
from eqopt.egraph.terms.nodes import Node, postorder
from eqopt.egraph.terms.ops import LEAF
from eqopt.verify.trials import Counterexample


def listed(example: Counterexample) -> str:
    """Both terms, an op a line, each with its value where it has one."""
    before, after = example.instance.before, example.instance.after
    names: dict[Node, str] = {}
    lines = []
    for node in postorder([before, after]):
        names[node] = f"%{len(names)}"
        line = f"{names[node]} = {_spelled(node, names)} : {node.type}"
        if node in example.values and (node.literal is None or node.literal.data is None):
            line += f"  // {_shown(example.values[node])}"
        lines.append(line)
    claim = f"{names[before]} is rewritten to {names[after]}, but {example.fault}"
    return "\n".join([claim, *lines])


def _spelled(node: Node, names: dict[Node, str]) -> str:
    if node.op is LEAF:
        return "weight" if node.static else "input"
    if node.literal is not None and node.literal.data is None:
        return node.op.name
    if node.literal is not None:
        return f"{node.op} {repr(node.literal).rpartition(' : ')[0]}"
    defaults = node.op.all_defaults
    attrs = [f"{k}={v!r}" for k, v in node.attrs.items() if k not in defaults or v != defaults[k]]
    return f"{node.op}({', '.join([*(names[arg] for arg in node.args), *attrs])})"


def _shown(value: Any) -> str:
    return ", ".join(map(show, value)) if isinstance(value, tuple) else show(value)
