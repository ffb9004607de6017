"""TOSA programs for tests, written as terms: its own syntax is too long for a table."""

from eqopt.dialects import records, tosa
from eqopt.egraph.language.binding import Builder
from eqopt.egraph.terms.nodes import leaf, make, postorder
from eqopt.egraph.terms.ops import LEAF
from eqopt.egraph.terms.types import DYNAMIC, scalar, tensor_of
from eqopt.egraph.terms.values import Literal
from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.converter import Converter
from eqopt.frontend.text.parse import parse


def tensor(spelling):
    """`tensor("2x?xf32")`."""
    *extents, element = spelling.split("x")
    shape = None if extents == ["*"] else [DYNAMIC if n == "?" else int(n) for n in extents]
    return tensor_of(shape, scalar(element))


def argument(spelling):
    return leaf(tensor(spelling))


def constant(numbers, spelling):
    return make(tosa.const, value=Literal.of(tensor(spelling), numbers))


def built(pattern):
    return Builder({}, lambda literal: make(tosa.const, value=literal)).term(pattern)


def arguments_of(*roots):
    return [node for node in postorder(roots) if node.op is LEAF]


def program(*roots, arguments=None, name="main"):
    """The text of a function that returns these nodes."""
    arguments = arguments_of(*roots) if arguments is None else arguments
    signature = ", ".join(f"%a{i}: {node.type}" for i, node in enumerate(arguments))
    results = ", ".join(root.type.text for root in roots)
    module = parse(f"func.func @{name}({signature}) -> ({results}) {{ ub.unreachable }}", "<test>")
    (function,) = module.body.operations
    block = function.regions[0].blocks[0]
    block.operations[0].erase()
    converter, values = Converter(module.context, records()), dict(zip(arguments, block.arguments))
    with module.context, ir.Location.unknown() as nowhere:
        for node in postorder(roots, known=arguments):
            values[node] = converter.create(node, values, block.append, nowhere)
        block.append(ir.Operation.create("func.return", operands=[values[r] for r in roots]))
    module.operation.verify()
    return str(function) + "\n"


def returned(text, arguments):
    """What a program's one function returns, as a node over `arguments`."""
    module = parse(text, "<test>")
    block = module.body.operations[0].regions[0].blocks[0]
    converter, nodes = Converter(module.context, records()), dict(zip(block.arguments, arguments))
    *ops, terminator = block.operations
    for op in ops:
        nodes[op.results[0]] = converter.read(op.operation, [nodes[value] for value in op.operands])
    return nodes[terminator.operands[0]]


def outline(node):
    """Equal for terms that differ only in the order of operands that commute."""
    if node.op is LEAF:
        return f"{node.type}@{id(node)}"
    operands = [outline(arg) for arg in node.args]
    if node.op.commutes(node.head):
        operands.sort()
    return f"{node.op}{sorted(node.attrs.items())}({', '.join(operands)}) : {node.type}"
