"""The laws that StableHLO alone has: where each fires, and a near miss where it must not."""

import pytest
from support import function, op_names, optimised

X, I, F = "tensor<4x3xf32>", "tensor<i32>", "tensor<f32>"  # noqa: E741
ARGUMENTS = f"%x: {X}, %u: tensor<1x3xf32>, %v: tensor<3x3xf32>, %i: {I}, %j: {I}, %at: tensor<2x1xi32>, %s: tensor<2xi32>, %d: tensor<?x1xf32>, %z: tensor<2xcomplex<f32>>"
CONSTANTS = "".join(f"%c{n} = stablehlo.constant dense<{n}> : {I}\n" for n in (0, 1, 3, 9))


def update(name, x, start, new="%u"):
    type_ = "tensor<1x3xf32>" if new == "%u" else "tensor<3x3xf32>"
    return f"{name} = stablehlo.dynamic_update_slice {x}, {new}, {start}, %c0 : ({X}, {type_}, {I}, {I}) -> {X}\n"


def row(x, start):
    return f"%r = stablehlo.dynamic_slice {x}, {start}, %j, sizes = [1, 3] : ({X}, {I}, {I}) -> tensor<1x3xf32>"


def first_row(x):
    return f"%r = stablehlo.slice {x} [0:1, 0:3] : ({X}) -> tensor<1x3xf32>"


def scatter(position, op="stablehlo.add %a, %b"):
    return f"""%p = stablehlo.constant dense<[{position}]> : tensor<1xi32>
    %r = "stablehlo.scatter"(%x, %p, %u) <{{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1], scatter_dims_to_operand_dims = [0]>}}> ({{
    ^bb0(%a: tensor<f32>, %b: tensor<f32>): %c = {op} : tensor<f32> stablehlo.return %c : tensor<f32>
    }}) : ({X}, tensor<1xi32>, tensor<1x3xf32>) -> {X}"""


def gather(width):
    return f'%r = "stablehlo.gather"(%x, %at) <{{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, {width}>}}> : ({X}, tensor<2x1xi32>) -> tensor<2x{width}xf32>'


def spread(name, x, source, result):
    return f"{name} = stablehlo.dynamic_broadcast_in_dim {x}, %s, dims = [0, 1] : (tensor<{source}xf32>, tensor<2xi32>) -> tensor<{result}xf32>\n"


def regroup(name, x, source):
    return f"{name} = stablehlo.dynamic_reshape {x}, %s : (tensor<{source}xf32>, tensor<2xi32>) -> tensor<?x?xf32>\n"


def stretched(x, shape):
    return f"""%y = stablehlo.reshape {x} : (tensor<{shape}xi32>) -> tensor<1x2xi32>
    %r = stablehlo.dynamic_broadcast_in_dim %y, %s, dims = [0, 1] : (tensor<1x2xi32>, tensor<2xi32>) -> tensor<?x2xi32>"""


def plus(zero):
    return f"""%c = stablehlo.constant dense<{zero}> : tensor<f32>
    %y = stablehlo.dynamic_broadcast_in_dim %c, %s, dims = [] : (tensor<f32>, tensor<2xi32>) -> tensor<?x1xf32>
    %r = stablehlo.add %y, %d : (tensor<?x1xf32>, tensor<?x1xf32>) -> tensor<?x1xf32>"""


def size(axis):
    return f"%r = stablehlo.get_dimension_size %d, dim = {axis} : (tensor<?x1xf32>) -> {I}"


def gather_at(numbers):
    return f"%p = stablehlo.constant dense<{numbers}> : tensor<2x1xi32>\n" + gather(3).replace(
        "%at", "%p"
    )


def turned_dot(element):
    return f"""%t = stablehlo.transpose %x, dims = [1, 0] : ({X}) -> tensor<3x4xf32>
    %r = stablehlo.dot_general %v, %t, contracting_dims = [0] x [0] : (tensor<3x3xf32>, tensor<3x4xf32>) -> tensor<3x4x{element}>"""


def convolved(op):
    return f"""%t = stablehlo.{op} : (tensor<3x3xf32>) -> tensor<3x3xf32>
    %r = stablehlo.convolution(%x, %t) dim_numbers = [b, f]x[i, o]->[b, f], window = {{}} {{batch_group_count = 1 : i64, feature_group_count = 1 : i64}} : ({X}, tensor<3x3xf32>) -> {X}"""


def sorted_by(stable):
    return f"""%y = stablehlo.negate %x : {X}
    %k, %r = "stablehlo.sort"(%y, %x) <{{dimension = 0 : i64, is_stable = {stable}}}> ({{
    ^bb0(%a: {F}, %b: {F}, %c: {F}, %e: {F}): %o = stablehlo.compare LT, %c, %e : ({F}, {F}) -> tensor<i1>
    stablehlo.return %o : tensor<i1> }}) : ({X}, {X}) -> ({X}, {X})
    // -> {X}"""


def reduced_with(other):
    return f"""%y = stablehlo.negate %x : {X}
    %o = stablehlo.constant dense<0.0> : {F}
    %k, %r = "stablehlo.reduce"(%y, %x, %o, %o) <{{dimensions = array<i64: 0, 1>}}> ({{
    ^bb0(%a: {F}, %b: {F}, %c: {F}, %e: {F}): %m = stablehlo.add %b, {other} : {F}
    stablehlo.return %a, %m : {F}, {F} }}) : ({X}, {X}, {F}, {F}) -> ({F}, {F})
    // -> {F}"""


def padded(filler, low, rows):
    return f"""%o = stablehlo.constant dense<{filler}> : {F}
    %w = stablehlo.reshape %x : ({X}) -> tensor<1x4x3xf32>
    %p = stablehlo.pad %w, %o, low = [0, {low}, 0], high = [0, 0, 0], interior = [0, 0, 0] : (tensor<1x4x3xf32>, {F}) -> tensor<1x{rows}x3xf32>
    """


def filtered(filler):
    return f"""{padded(filler, 1, 5)}%k = stablehlo.reshape %v : (tensor<3x3xf32>) -> tensor<3x3x1xf32>
    %r = stablehlo.convolution(%p, %k) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {{}} {{batch_group_count = 1 : i64, feature_group_count = 1 : i64}} : (tensor<1x5x3xf32>, tensor<3x3x1xf32>) -> tensor<1x3x1xf32>"""


def pooled(low):
    return f"""{padded(2.0, low, 4 + low)}%r = "stablehlo.reduce_window"(%p, %o) <{{window_dimensions = array<i64: 1, 2, 1>}}> ({{
    ^bb0(%a: {F}, %b: {F}): %m = stablehlo.maximum %a, %b : {F} stablehlo.return %m : {F}
    }}) : (tensor<1x{4 + low}x3xf32>, {F}) -> tensor<1x{3 + low}x3xf32>"""


def run(rule, body):
    result = body.strip().rpartition("-> ")[2]
    return optimised(
        function(ARGUMENTS, f"{CONSTANTS}{body}\nreturn %r : {result}", result), rules=rule
    )


# fmt: off
LAWS = [
    ("gather_by_numbers", gather(3), "gather", gather(2)),
    ("read_at_known_position", row("%x", "%c9"), "slice", row("%x", "%i")),
    ("gather_at_even_steps", gather_at([[1], [9]]), "slice", gather_at([[3], [9]])),
    ("gather_at_even_steps", gather_at([[2], [-1]]), "slice reverse", gather(3)),
    ("transpose_into_dot", turned_dot("f64"), "dot_general", turned_dot("f32")),
    ("transpose_into_convolution", convolved("transpose %v, dims = [1, 0]"), "convolution", convolved("reverse %v, dims = [0]")),
    ("pad_into_convolution", filtered(0.0), "reshape reshape convolution", filtered(1.0)),
    ("pad_into_pool", pooled(1), "reshape reduce_window maximum", pooled(-1)),
    ("sort_fewer_operands", sorted_by("true"), "sort compare", sorted_by("false")),
    ("reduce_fewer_operands", reduced_with("%e"), "reduce add", reduced_with("%c")),
    ("scatter_at_known_position", scatter(3), "slice add dynamic_update_slice", scatter(4)),
    ("read_through_updates", update("%y", "%x", "%c3") + first_row("%y"), "slice", update("%y", "%x", "%i") + first_row("%y")),
    ("read_through_updates", update("%y", "%x", "%i") + row("%y", "%i"), "", update("%y", "%x", "%i") + row("%y", "%j")),
    ("needless_updates", update("%y", "%x", "%i") + update("%r", "%y", "%i"), "dynamic_update_slice", update("%y", "%x", "%i") + update("%r", "%y", "%j")),
    ("needless_updates", update("%y", "%x", "%c9") + update("%r", "%y", "%c0", "%v"), "concatenate", update("%y", "%x", "%c1") + update("%r", "%y", "%c0", "%v")),
    ("static_dimension_size", size(1), "", size(0)),
    ("known_size_operands", spread("%r", "%u", "1x3", "2x3"), "broadcast_in_dim", spread("%r", "%u", "1x3", "?x3")),
    ("dynamic_broadcast_of_broadcast", spread("%y", "%d", "?x1", "?x?") + spread("%r", "%y", "?x?", "?x?"), "dynamic_broadcast_in_dim", regroup("%y", "%d", "?x1") + spread("%r", "%y", "?x?", "?x?")),
    ("dynamic_reshape_of_reshape", regroup("%y", "%d", "?x1") + regroup("%r", "%y", "?x?"), "dynamic_reshape", spread("%y", "%d", "?x1", "?x?") + regroup("%r", "%y", "?x?")),
    ("dynamic_broadcast_of_unit_axes", stretched("%s", "2"), "dynamic_broadcast_in_dim", stretched("%at", "2x1")),
    ("dynamic_broadcast_of_unit", plus("-0.0"), "", plus("0.0")),
    ("square_is_product", f"%r = chlo.square %x : {X} -> {X}", "multiply", "%r = chlo.square %z : tensor<2xcomplex<f32>> -> tensor<2xcomplex<f32>>"),
]
# fmt: on


@pytest.mark.parametrize(("rule", "body", "left", "near_miss"), LAWS, ids=[law[0] for law in LAWS])
def test_law(rule, body, left, near_miss):
    result = run(rule, body)
    assert rule in result.rules_fired
    assert [
        name.partition(".")[2] for name in op_names(result.ir) if "constant" not in name
    ] == left.split()
    assert rule not in run(rule, near_miss).rules_fired
