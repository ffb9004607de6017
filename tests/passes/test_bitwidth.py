import random

import pytest

from eqopt.egraph.terms.errors import EqoptError, UsageError
from eqopt.frontend.text.parse import parse
from eqopt.frontend.text.printing import render
from eqopt.passes.bitwidth import convert, parse_mapping


def converted(text, mapping="4:8,48:64", **printing):
    notes = []
    module = parse(text, "in.mlir", allow_unregistered=True)
    return render(convert(module, parse_mapping(mapping), notes.append), **printing), notes


def printed(text, **printing):
    return render(parse(text, "in.mlir", allow_unregistered=True), **printing)


def holder(attribute, **blobs):
    entries = ", ".join(f'{name}: "0x{digits}"' for name, digits in blobs.items())
    metadata = f"{{-# dialect_resources: {{ builtin: {{ {entries} }} }} #-}}" if blobs else ""
    return f'module {{\n  "my.op"() {{x = {attribute}}} : () -> ()\n}}\n{metadata}'


ATTRIBUTES = [
    ("4:8", "-8 : i4", "-8 : i8"),
    ("4:8", "[15 : ui4, -1 : si4, 4, 4 : i14]", "[15 : ui8, -1 : si8, 4, 4 : i14]"),
    ("4:8,8:16", "(i4, i8) -> i16", "(i8, i16) -> i16"),
    ("4:8,8:4", "[1 : i4, 1 : i8]", "[1 : i8, 1 : i4]"),
    ("4:8", "tuple<tensor<*xi4>, tensor<?x4xi4>, vector<[4]xi4>, complex<i4>>", "tuple<tensor<*xi8>, tensor<?x4xi8>, vector<[4]xi8>, complex<i8>>"),
    ("4:8", "memref<0x4xvector<4xui4>, 3 : i4>", "memref<0x4xvector<4xui8>, 3 : i8>"),
    ("4:8", '!llvm.struct<"i4", (i4, array<4 x i4>)>', '!llvm.struct<"i4", (i8, array<4 x i8>)>'),
    ("4:8", "!quant.uniform<i4:f32, 2.0:1>", "!quant.uniform<i8<-8:7>:f32, 2.0:1>"),
    ("4:8", "!quant.uniform<u4<1:9>:f32, 2.0>", "!quant.uniform<u8<1:9>:f32, 2.0>"),
    ("4:8", '{i4 = "i4", a = @i4, b = {a, i4, xi4}, c = i4}', '{i4 = "i4", a = @i4, b = {a, i4, xi4}, c = i8}'),
    ("4:8", "dense<-1> : tensor<1000000000000xi4>", "dense<-1> : tensor<1000000000000xi8>"),
    ("4:8", "dense<> : tensor<0xi4>", "dense<> : tensor<0xi8>"),
    ("4:8", "dense<[(1, -2), (3, 4)]> : tensor<2xcomplex<i4>>", "dense<[(1, -2), (3, 4)]> : tensor<2xcomplex<i8>>"),
    ("8:4", "sparse<[[100], [20]], [1, -2]> : tensor<200xi8>", "sparse<[[100], [20]], [1, -2]> : tensor<200xi4>"),
    ("48:64", "array<i48: -140737488355328, 4>", "array<i64: -140737488355328, 4>"),
    ("8:1", "[array<i8: 1, 0>, array<i8>, 1 : i8]", "[array<i1: true, false>, array<i1>, true]"),
    ("4:4", "1 : i4", "1 : i4"),
]  # fmt: skip


@pytest.mark.parametrize("mapping, before, after", ATTRIBUTES)
def test_types_and_attributes(mapping, before, after):
    assert converted(holder(before), mapping) == (printed(holder(after)), [])


def test_regions_and_locations():
    program = """
    func.func @f(%x: tensor<2xTYPE>, %p: i1) -> tensor<2xTYPE> attributes {my.limit = 3 : TYPE} {
      %r = scf.while (%a = %x) : (tensor<2xTYPE>) -> tensor<2xTYPE> {
        scf.condition(%p) %a : tensor<2xTYPE> loc("model.i48":48:4)
      } do {
      ^bb0(%b: tensor<2xTYPE>):
        scf.yield %b : tensor<2xTYPE>
      }
      return %r : tensor<2xTYPE>
    }"""
    before, after = (program.replace("TYPE", type) for type in ("i48", "i64"))
    assert converted(before, debuginfo=True) == (printed(after, debuginfo=True), [])


def wrapped(value, width, sign):
    value &= (1 << width) - 1
    has_sign = sign == "s" or (sign == "" and width > 1)
    return value - (1 << width) if has_sign and value >> (width - 1) else value


def stored(values, width, padding=0):
    mask, size = (1 << width) - 1, (width + 7) // 8
    return b"".join(
        (value & mask | padding & ~mask & (1 << 8 * size) - 1).to_bytes(size, "little")
        for value in values
    ).hex()


@pytest.mark.parametrize("sign", ["", "s", "u"])
@pytest.mark.parametrize(
    "source, target",
    [(4, 8), (4, 6), (6, 4), (48, 64), (48, 32), (12, 20), (8, 1), (16, 8), (128, 48), (4, 130)],
)
def test_payloads_against_python_integers(source, target, sign):
    generator = random.Random(source * target)
    edges = [0, 1, -1, 1 << source - 1, (1 << source - 1) - 1]
    for count in (5, 150):  # MLIR prints the longer one in hexadecimal
        bits = edges + [generator.getrandbits(source) for _ in range(count - 5)]
        values = [wrapped(value, source, sign) for value in bits]
        expected = [wrapped(value, target, sign) for value in values]
        old, new = (f"tensor<{count}x{sign}i{width}>" for width in (source, target))

        text, notes = converted(holder(f"dense<{values}> : {old}"), f"{source}:{target}")
        assert text == printed(holder(f"dense<{expected}> : {new}"))
        assert bool(notes) == (expected != values)

        blob = "40000000" + stored(values, source, padding=0xA5A5)
        text, notes = converted(holder(f"dense_resource<w> : {old}", w=blob), f"{source}:{target}")
        blob = "40000000" + stored(expected, target)
        assert text == printed(holder(f"dense_resource<w> : {new}", w=blob))
        assert bool(notes) == (expected != values)


def test_alignment_grows_to_a_power_of_two():
    text, _ = converted(holder("dense_resource<w> : tensor<1xi4>", w="010000000F"), "4:48")
    assert '"0x08000000FFFFFFFFFFFF"' in text


def test_a_shared_blob_is_converted_once():
    uses = "[dense_resource<w> : tensor<2xTYPE>, dense_resource<w> : tensor<1x2xTYPE>, dense_resource<v> : tensor<1xf16>]"
    before = holder(uses.replace("TYPE", "i4"), v="020000000F0F", w="020000000FF7")
    after = holder(uses.replace("TYPE", "i8"), v="020000000F0F", w="02000000FF07")
    assert converted(before, "4:8,8:16") == (printed(after), [])


def test_a_blob_that_is_read_as_several_types():
    uses = "[dense_resource<{}> : tensor<1xi{}>, dense_resource<{}> : tensor<1xui{}>, dense_resource<w> : tensor<1xi8>]"
    before = holder(uses.format("w", 4, "w", 4), w="010000003F")
    after = holder(
        uses.format("w_0", 8, "w_1", 8), w="010000003F", w_0="01000000FF", w_1="010000000F"
    )
    assert converted(before) == (printed(after), [])


def test_narrowing_warns_with_the_place():
    text, notes = converted(
        """func.func @f() {
          %0 = arith.constant -128 : i16
          %1 = arith.constant 300 : i16
          scf.execute_region { scf.yield } {my.x = 128 : i16}
          return }""",
        "16:8",
    )
    assert "44 : i8" in text
    assert notes == [
        "in.mlir:3:16: warning: narrowing from 16 to 8 bits changes a constant's value in 'arith.constant' from 300 to 44",
        "in.mlir:4:11: warning: narrowing from 16 to 8 bits changes a constant's value in 'scf.execute_region' from 128 to -128",
    ]


@pytest.mark.parametrize(
    "mapping, cause",
    [
        ("", "empty"),
        *[(text, "malformed") for text in ("4", "4:8,", "4:8:16", "i4:i8", "-4:8", "4:8;48:64")],
        ("4:8,4:16", "twice"),
        ("0:8", "width 0"),
        ("4:0", "width 0"),
        ("4:16777216", "maximum"),
        *[(f"{width}:8", f"source width {width} cannot") for width in (1, 32, 64)],
    ],
)
def test_mappings_that_are_refused(mapping, cause):
    with pytest.raises(UsageError, match=cause):
        parse_mapping(mapping)


@pytest.mark.parametrize(
    "text, mapping, cause",
    [
        (holder("array<i8: 1>"), "8:12", "1 or a multiple of 8"),
        (holder("dense_resource<w> : tensor<2xi4>"), "4:8", "resource w is missing"),
        (holder("dense_resource<w> : tensor<2xi4>", w="0100000021"), "4:8", "wrong size: 1 bytes"),
        (holder(f"dense<{[0, 1] * 2000}> : tensor<4000xi4>"), "4:16777215", "outgrow the limit"),
        (
            "func.func @f(%x: i4) {\n  %0 = arith.extsi %x : i4 to i8\n  return }",
            "4:8",
            "does not verify: 'arith.extsi'",
        ),
        (holder("!quant.uniform<i8<-100:100>:f32, 2.0>"), "8:4", "does not verify: in 'my.op'"),
    ],
    ids=lambda value: value[:20],
)
def test_programs_that_are_refused(text, mapping, cause):
    with pytest.raises(EqoptError, match=r"^in\.mlir:2:\d+: error: ") as error:
        converted(text, mapping)
    assert cause in str(error.value)
