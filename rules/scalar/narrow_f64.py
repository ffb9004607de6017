"""Statistics of f32 data that an exporter computes in f64, done in f32. This changes rounding."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from eqopt.egraph.terms.nodes import make
from eqopt.egraph.terms.types import F32, F64
from eqopt.rules import Literal, Node, OpClass, Program, Type, Unfit, arith, normal_form, tosa
from eqopt.rules.layout.layouts import Concat, Elementwise, Reduce, Reshape, Slice, Transpose

Conversion = OpClass("conversion", tosa.cast, arith.extf, arith.truncf)
_ANY_WIDTH = (Elementwise, Reduce, Reshape, Transpose, Slice, Concat)


def _converts(node: Node, source: Type, result: Type) -> bool:
    is_conversion = node.op in Conversion and node.type.element is result
    return is_conversion and node.args[0].type.element is source


def _narrowed_constant(node: Node, literal: Literal) -> Node:
    """Rounded to f32, unless that takes it to zero or infinity."""
    wide = literal.data
    if not literal.is_small or wide is None:
        raise Unfit("a weight")
    with np.errstate(all="ignore"):
        narrow = wide.astype(np.float32)
    if ((narrow == 0) != (wide == 0)).any() or (np.isinf(narrow) != np.isinf(wide)).any():
        raise Unfit("out of the range of f32")
    value = Literal.of(literal.type.with_element(F32), narrow)
    return make(node.op, (), value.type, value=value)


@normal_form(Conversion, pack="narrow-f64")
def narrow_f64_to_f32(program: Program) -> Iterator[tuple[Node, Any]]:
    """What starts from f32 values and is rounded to f32 again is computed in f32 all the way."""
    narrow: dict[Node, Node] = {}
    for node in program.nodes:
        with suppress(Unfit):
            if _converts(node, F32, F64) and node.args[0].type.shape == node.type.shape:
                narrow[node] = node.args[0]
            elif _converts(node, F64, F32) and node.args[0] in narrow:
                yield node, narrow[node.args[0]]
            elif node.type.element is not F64:
                continue
            elif node.literal:
                narrow[node] = _narrowed_constant(node, node.literal)
            elif any(node.op in kind for kind in _ANY_WIDTH) and set(node.args) <= narrow.keys():
                operands = [narrow[arg] for arg in node.args]
                narrow[node] = make(node.op, operands, node.type.with_element(F32), **node.attrs)
