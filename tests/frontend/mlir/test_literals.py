import numpy as np
import pytest

from eqopt.egraph.terms.types import scalar, tensor_of
from eqopt.egraph.terms.values import Literal, dtype_of
from eqopt.frontend.bindings import context, ir
from eqopt.frontend.mlir.literals import Literals
from eqopt.frontend.mlir.types import Types

ELEMENTS = [
    "i1",
    "i4",
    "i8",
    "ui8",
    "si16",
    "i32",
    "i48",
    "i64",
    "ui64",
    "i128",
    "index",
    "f16",
    "bf16",
    "f32",
    "f64",
    "f8E4M3FN",
]


@pytest.mark.parametrize("shape", [None, (), (0,), (2, 3), (7, 11), (300,)])
@pytest.mark.parametrize("element", ELEMENTS)
def test_every_bit_survives_the_way_to_mlir_and_back(element, shape):
    type_ = scalar(element) if shape is None else tensor_of(shape, scalar(element))
    bits = np.random.default_rng(0).integers(-(2**63), 2**63, shape or ())
    if type_.is_float:
        bits = bits.astype(f"u{dtype_of(type_).itemsize}").view(dtype_of(type_))
    literal = Literal.of(type_, bits)
    with context() as current:
        text = str(Literals(Types(current)).write(literal))
        again = Literals(Types(current)).read(ir.Attribute.parse(text))
    assert again.type is type_
    if type_.is_float:
        assert again.array.tobytes() == literal.array.tobytes()
    else:
        assert again.array.tolist() == literal.array.tolist()
