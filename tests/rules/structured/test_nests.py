"""The operands, maps and bodies of linalg's structured ops."""

import pytest
from nest_text import check_rule, program
from support import fires, op_names, optimised

SQUARES = "%x: <3x3>, %y: <3x3>, %z: <3x3>, %row: <3>, %v: i32"
MINUS = "{%a %b %o => %s = arith.subi %a, %b; %s}"
SQUARED = "{%a %o => %s = arith.muli %a, %a; %s}"
TURNED = "%t = linalg.transpose ins(%x : <3x3>) outs(%z : <3x3>) permutation = [1, 0]"


def on_squares(*statements):
    return f"{SQUARES} | {'; '.join(statements)} | <3x3>"


def binary(first, second, maps="ij ij ij", body=MINUS, name="%r"):
    operands = f"ins({first}, {second} : <3x3>, <3x3>) outs(%z : <3x3>)"
    return f"{name} = nest(pp: {maps}) {operands} {body} -> <3x3>"


def unary(source, maps="ij ij", body=SQUARED, name="%r", init="%z"):
    return f"{name} = nest(pp: {maps}) ins({source} : <3x3>) outs({init} : <3x3>) {body} -> <3x3>"


def two_results(body):
    operands = "ins(%x : <3x3>) outs(%y, %z : <3x3>, <3x3>)"
    return f"%r, %q = nest(pp: ij ij ij) {operands} {{%a %o %p => {body}}} -> (<3x3>, <3x3>)"


def product(left, right, init, name="%r"):
    return (
        f"{name} = linalg.matmul ins({left}, {right} : <3x3>, <3x3>) outs({init} : <3x3>) -> <3x3>"
    )


def counting(shape):
    body = "{%o => %i = linalg.index 0 : index; %n = arith.index_cast %i : index to i32; %s = arith.subi %o, %n; %s}"
    return f"%x: <{shape}> | %r = nest(pp: ij) outs(%x : <{shape}>) {body} -> <{shape}> | <{shape}>"


def uniform_quotient(shape):
    body = "{%o => %s = arith.divsi %v, %w; %s}"
    return f"%x: <{shape}>, %v: i32, %w: i32 | %r = nest(p: i) outs(%x : <{shape}>) {body} -> <{shape}> | <{shape}>"


# rule: (where it fires, the ops that are left, where it must not)
CASES = {
    "views_into_maps": (
        on_squares(TURNED, binary("%t", "%y")),
        "generic subi",
        on_squares(unary("%x", "ii ij", "{%a %o => %s = arith.addi %a, %o; %s}", "%t"), binary("%t", "%y")),
    ),
    "views_into_results": (
        on_squares(binary("%y", "%z", name="%x2"), TURNED.replace("%x", "%x2").replace("%t", "%r")),
        "generic subi",
        on_squares(
            unary("%y", body="{%a %o => %s = arith.muli %a, %o; %s}", name="%x2"),
            TURNED.replace("%x", "%x2").replace("%t", "%r"),
        ),
    ),
    "uniform_inputs_into_body": (
        on_squares("%f = linalg.fill ins(%v : i32) outs(%y : <3x3>) -> <3x3>", binary("%x", "%f")),
        "generic subi",
        # The fill alone tells how often the second loop runs.
        "%x: <3>, %y: <?>, %v: i32 | %f = linalg.fill ins(%v : i32) outs(%y : <?>) -> <?>; %r = nest(pr: j i) ins(%f : <?>) outs(%x : <3>) {%a %o => %s = arith.muli %a, %o; %s} -> <3> | <3>",
    ),
    "needless_inputs": (
        on_squares(binary("%x", "%x", body="{%a %b %o => %s = arith.xori %a, %b; %t = arith.addi %s, %o; %t}")),
        "",
        on_squares(binary("%x", "%x", "ij ji ij")),
    ),
    "needless_results": (
        on_squares(two_results("%s = arith.muli %a, %a; %t = arith.subi %p, %a; %s, %t")),
        "generic muli",
        on_squares(two_results("%s = arith.muli %a, %p; %t = arith.subi %p, %a; %s, %t")),
    ),
    "overwritten_inits": (
        on_squares(product("%x", "%y", "%z", "%m"), unary("%x", init="%m")),
        "generic muli",
        on_squares(product("%x", "%y", "%z", "%m"), unary("%x", "ij ii", init="%m")),
    ),
    "nest_that_changes_nothing": (
        on_squares(unary("%x", "ji ji", "{%a %o => %a}")),
        "",
        on_squares(unary("%x", "ij ii", "{%a %o => %a}")),
    ),
    "uniform_body_is_fill": (uniform_quotient("3"), "divsi fill", uniform_quotient("?")),
    "index_of_single_trip": (counting("1x3"), "", counting("3x1")),
}  # fmt: skip


@pytest.mark.parametrize("rule", CASES)
def test_rule(rule):
    check_rule(rule, *CASES[rule])


def test_scalar_laws_see_through_bodies_that_hold_a_constant():
    def scaled(source, factor, name):
        body = f"{{%a %o => %k = arith.constant {factor}; %s = arith.muli %a, %k; %s}}"
        return unary(source, body=body, name=name)

    text = program(on_squares(scaled("%x", 6, "%t"), scaled("%t", -7, "%r")))
    result = optimised(text, check=True)
    assert "-42" in result.ir and op_names(result.ir) == ["linalg.generic", "arith.muli"]
    assert fires("chains_through_nests", text)
    assert not fires("chains_through_nests", text.replace("muli", "divsi", 1))
    assert not fires("operands_out_of_body", program(on_squares(product("%x", "%y", "%z"))))


def test_a_product_takes_a_transpose_and_keeps_its_name():
    result = optimised(program(on_squares(TURNED, product("%y", "%t", "%z"))), check=True)
    assert [name for name in op_names(result.ir) if "linalg" in name] == ["linalg.matmul"]


def test_a_product_takes_no_broadcast():
    spread = "%t = linalg.broadcast ins(%row : <3>) outs(%z : <3x3>) dimensions = [0]"
    text = program(on_squares(spread, product("%y", "%t", "%z")))
    assert not fires("views_into_maps", text)


def test_fusion_is_a_pack():
    text = program(on_squares(unary("%x", name="%t"), binary("%t", "%y", "ji ij ij")))
    assert op_names(optimised(text).ir).count("linalg.generic") == 2
    fused = optimised(text, rules="default,fuse", check=True)
    assert op_names(fused.ir).count("linalg.generic") == 1


@pytest.mark.parametrize(
    "statements",
    [
        (unary("%x", name="%t"), binary("%t", "%y", name="%u"), product("%t", "%u", "%z")),
        (
            f"%t = nest(p: i i) ins(%row : <3>) outs(%row : <3>) {SQUARED} -> <3>",
            f"%r = nest(pp: i ij ij) ins(%t, %x : <3>, <3x3>) outs(%z : <3x3>) {MINUS} -> <3x3>",
        ),
    ],
    ids=["shared", "stretched"],
)
def test_fusion_computes_nothing_twice(statements):
    assert not fires("fuse_elementwise", program(on_squares(*statements)))


def chain(element, *shapes):
    def times(name, left, right, rows, inner, columns):
        a, b, c = (
            f"tensor<{m}x{n}x{element}>"
            for m, n in ((rows, inner), (inner, columns), (rows, columns))
        )
        return (
            f"{name}e = tensor.empty() : {c}; {name}f = linalg.fill ins(%zero : {element}) outs({name}e : {c}) -> {c}; "
            f"{name} = linalg.matmul ins({left}, {right} : {a}, {b}) outs({name}f : {c}) -> {c}"
        )

    k, m, n, p = shapes
    zero = f"%zero = arith.constant {'0.0' if element == 'f32' else 0} : {element}"
    arguments = f"%a: tensor<{k}x{m}x{element}>, %b: tensor<{m}x{n}x{element}>, %d: tensor<{n}x{p}x{element}>"
    body = f"{zero}; {times('%t', '%a', '%b', k, m, n)}; {times('%m', '%t', '%d', k, n, p)}"
    return arguments, body, f"tensor<{k}x{p}x{element}>"


@pytest.mark.parametrize(
    ("element", "rules", "reorders"),
    [("i32", "default", True), ("f32", "default", False), ("f32", "default,fast-math", True)],
)
def test_products_reassociate(element, rules, reorders):
    arguments, body, type_ = chain(element, 32, 2, 32, 2)
    text = program(f"{arguments} | {body}; return %m : {type_} | {type_}")
    result = optimised(text, rules=rules, check=True, tolerance=1e-4 if "fast" in rules else None)
    assert op_names(result.ir).count("linalg.matmul") == 2
    assert ("32x32" not in result.ir) == reorders


def test_a_slice_moves_above_products():
    arguments, body, type_ = chain("f32", 32, 8, 8, 8)
    row = f"%r = tensor.extract_slice %m[31, 0] [1, 8] [1, 1] : {type_} to tensor<1x8xf32>"
    result = optimised(program(f"{arguments} | {body}; {row} | tensor<1x8xf32>"), check=True)
    assert "slice_above_contraction" in result.rules_fired
    assert result.cost_after.work < result.cost_before.work / 10


def softmax(size, source="%x"):
    type_ = f"tensor<{size}xf32>"
    return f"%s = linalg.softmax dimension(1) ins({source} : {type_}) outs(%y : {type_}) -> {type_}"


@pytest.mark.parametrize(("part", "moves"), [("1x8", True), ("8x1", False)])
def test_a_slice_of_rows_moves_above_softmax(part, moves):
    whole, type_ = "tensor<8x8xf32>", f"tensor<{part}xf32>"
    cut = f"%r = tensor.extract_slice %s[0, 0] [{part.replace('x', ', ')}] [1, 1] : {whole} to {type_}"
    text = program(f"%x: {whole}, %y: {whole} | {softmax('8x8')}; {cut} | {type_}")
    assert (op_names(optimised(text, check=True).ir)[-1] == "linalg.softmax") == moves


@pytest.mark.parametrize("axis", ["%c1", "%n"])
@pytest.mark.parametrize(
    "maker",
    [
        softmax("?x?"),
        "%s = linalg.matmul ins(%x, %x : T, T) outs(%y : T) -> T",
        "%s = linalg.map { math.exp } ins(%x : T) outs(%y : T)",
    ],
)
def test_a_result_has_the_sizes_of_its_init(maker, axis):
    text = f"%x: T, %y: T, %n: index | {maker}; %r = tensor.dim %s, {axis} : T | index"
    result = optimised(program(text.replace("T", "tensor<?x?xf32>")), check=True)
    assert op_names(result.ir) == ["tensor.dim"] and "tensor.dim %arg1" in result.ir


def test_sizes_travel_backwards_only_if_all_users_assert_them():
    squares = f"%t = nest(p: i i) ins(%x : <?>) outs(%x : <?>) {SQUARED} -> <?>"
    less = f"%r = nest(p: i i i) ins(%t, %y : <?>, <3>) outs(%y : <3>) {MINUS} -> <3>"
    alone = optimised(program(f"%x: <?>, %y: <3> | {squares}; {less} | <3>"), check=True)
    assert "-> tensor<?xi32>" not in alone.ir
    both = f"%x: <?>, %y: <3> | {squares}; {less}; return %r, %t : <3>, <?> | <3>, <?>"
    assert "-> tensor<?xi32>" in optimised(program(both), check=True).ir


@pytest.mark.parametrize("size", ["4", "%n"])
@pytest.mark.parametrize(
    "op",
    [
        "linalg.map { arith.addi } ins(%x, %y : T, T) outs(%tile : T)",
        "nest(pp: ij ij ij) ins(%x, %y : T, T) outs(%tile : T) {%a %b %o => %s = arith.muli %a, %b; %s} -> T",
        "nest(pp: ij ij) ins(%x : T) outs(%tile : T) {%a %o => %s = math.absi %a; %s} -> T",
        "linalg.transpose ins(%x : T) outs(%tile : T) permutation = [1, 0]",
    ],
)
def test_a_tile_is_still_computed_in_its_place(op, size):
    window = f"[%i, 0] [{size}, {size}] [1, 1]"
    text = f"""%x: T, %y: T, %whole: <8x8>, %i: index, %n: index |
        %tile = tensor.extract_slice %whole{window} : <8x8> to T; %t = {op};
        %r = tensor.insert_slice %t into %whole{window} : T into <8x8> | <8x8>"""
    text = program(text.replace("T", "<4x4>" if size == "4" else "<?x?>"))
    assert op_names(optimised(text).ir) == op_names(text)
