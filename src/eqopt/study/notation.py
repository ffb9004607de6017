"""Terms as text: one-line expressions for reading, and whole functions for MLIR."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from eqopt.dialects import records
from eqopt.egraph.terms.nodes import Head, Node, postorder
from eqopt.egraph.terms.ops import LEAF, OPAQUE, RESULT
from eqopt.egraph.terms.types import Unfit
from eqopt.frontend.bindings import context, ir
from eqopt.frontend.mlir.converter import Converter
from eqopt.frontend.text import printing

_DEEPEST = 6


def expression(
    node: Node, name_of: Callable[[Node], str | None], depth: int = 0, shows_types: bool = True
) -> str:
    """`node` spelled out down to the operands that have a name."""
    head = node.head
    if head.literal and head.literal.is_splat:
        return repr(head.literal.scalar)
    if (depth or head.op is LEAF) and (name := name_of(node)):
        return name
    if head.literal:
        return f"const({head.literal})"
    if depth > _DEEPEST:
        return "..."
    parts = [expression(arg, name_of, depth + 1) for arg in node.args]
    if head.op is RESULT:
        return f"{parts[0]}#{head['index']}"
    if head.op is not OPAQUE:
        defaults = head.op.all_defaults
        parts += [f"{k}={v!r}" for k, v in head.attrs.items() if defaults.get(k, head) != v]
    shows_type = shows_types and head.type.is_shaped and not _is_implied(head)
    return f"{head.name}({', '.join(parts)}){f'[{head.type}]' if shows_type else ''}"


def _is_implied(head: Head) -> bool:
    try:
        return head.op.infer is not None and head.op.infer(head.inputs, head.attrs) is head.type
    except Unfit:
        return False


def as_function(roots: Sequence[Node], inputs: Sequence[Node] = ()) -> str:
    """A module whose `@main` takes the leaves (`inputs` first) and returns `roots`."""
    leaves = list(dict.fromkeys([*inputs, *(n for n in postorder(roots) if n.op is LEAF)]))
    arguments = ", ".join(f"%a{i}: {node.type}" for i, node in enumerate(leaves))
    results = ", ".join(root.type.text for root in roots)
    with context(True) as current, ir.Location.unknown() as nowhere:
        module = ir.Module.parse(f"func.func private @main({arguments}) -> ({results})")
        function, converter = module.body.operations[0].operation, Converter(current, records())
        del function.attributes["sym_visibility"]
        types = [converter.types.write(node.type) for node in leaves]
        block = ir.Block.create_at_start(function.regions[0], types, [nowhere] * len(types))
        values = dict(zip(leaves, block.arguments))
        for node in postorder(roots, known=leaves):
            values[node] = converter.create(node, values, block.append, nowhere)
        block.append(ir.Operation.create("func.return", operands=[values[r] for r in roots]))
    printing.verify(module)
    return printing.render(module)
