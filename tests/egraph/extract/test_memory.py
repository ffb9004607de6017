import pytest
from support import function, optimised, rule_file

ROW, COLUMN, SQUARE = "tensor<1x1x64xi32>", "tensor<1x64x1xi32>", "tensor<1x64x64xi32>"
ONE = "tensor<1x1x1xi32>"


def dot(name, left, right, types):
    return (
        f"%{name} = stablehlo.dot_general %{left}, %{right}, batching_dims = [0] x [0], "
        f"contracting_dims = [2] x [1] : ({types[0]}, {types[1]}) -> {types[2]}\n"
    )


RULE = """
from eqopt.egraph.terms.nodes import make
from eqopt.dialects import stablehlo

@normal_form(stablehlo.dot_general)
def outer_product_first(program):
    for node in program.nodes:
        if node.args and node.args[1].op is node.op and node.args[1].type.size == 1:
            first, (second, third) = node.args[0], node.args[1].args
            outer = make(node.op, (first, second), **node.attrs)
            yield node, make(node.op, (outer, third), **node.attrs)
"""


@pytest.mark.parametrize(("factor", "has_square"), [(2, False), (100, True), (float("inf"), True)])
def test_a_cheaper_program_is_taken_only_if_it_fits(factor, has_square, tmp_path):
    body = dot("s", "b", "c", (ROW, COLUMN, ONE)) + dot("t", "a", "s", (COLUMN, ONE, COLUMN))
    body += f"%r = stablehlo.and %t, %t : {COLUMN}"
    result = optimised(
        function(f"%a: {COLUMN}, %b: {ROW}, %c: {COLUMN}", body, COLUMN),
        load_rules=[rule_file(tmp_path, RULE)],
        cost=lambda op: 100 if op.type.size == 1 else 1,
        memory_factor=factor,
    )
    assert (SQUARE in result.ir) == has_square
    assert "stablehlo.and" not in result.ir
