"""Products that name their axes in attributes, but are no plain `Contraction`.

Such are a convolution, and a `dot_general` that has an `algorithm` or sums in a wider type.
"""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.dialects.stablehlo.common import picked, require
from eqopt.dialects.stablehlo.contractions import DotAxes
from eqopt.egraph.terms.nodes import Head, make
from eqopt.egraph.terms.roles import Axes, Contraction, role_of
from eqopt.rules import Law, Node, OpClass, Var, computed, equal, rule
from eqopt.rules import stablehlo as hlo

Dot = OpClass("dot", hlo.dot_general)
Convolution = OpClass("convolution", hlo.convolution)


@computed
def _dot_untransposed(
    dot: Head, before: Sequence[Node], x: Node, after: Sequence[Node], perm: Axes
) -> Node:
    is_static = all(type_.is_static for type_ in dot.inputs)
    require(not (is_static and role_of(dot, Contraction)), "the general law takes it")
    axes, side = list(dot["axes"]), len(before)
    free = picked(perm, dot["axes"].free(*(type_.rank for type_ in dot.inputs))[side])
    require(list(free) == sorted(free), "the result would have to be transposed")
    axes[side::2] = [picked(perm, group) for group in axes[side::2]]
    return make(dot.op, [*before, x, *after], dot.type, **{**dot.attrs, "axes": DotAxes(*axes)})


@rule(example={"x": "tensor<2x3xbf16>", "perm": (1, 0)})
def transpose_into_dot(before: Var, x: Var, after: Var, perm: Var) -> Law:
    """The axes that are summed or go in step can be anywhere."""
    return equal(
        Dot(*before, hlo.transpose(x, perm=perm), *after),
        _dot_untransposed(Dot, before, x, after, perm),
    )


def _with_layout(convolution: Head, place: int, layout: Axes) -> dict[str, object]:
    layouts = convolution["layouts"]
    return {**convolution.attrs, "layouts": layouts._replace(**{layouts._fields[place]: layout})}


@computed
def _convolution_untransposed(
    convolution: Head, before: Sequence[Node], x: Node, after: Sequence[Node], perm: Axes
) -> Node:
    side = len(before)
    attrs = _with_layout(convolution, side, picked(perm, convolution["layouts"][side]))
    return make(convolution.op, [*before, x, *after], convolution.type, **attrs)


@rule
def transpose_into_convolution(before: Var, x: Var, after: Var, perm: Var) -> Law:
    """A convolution reads any layout."""
    return equal(
        Convolution(*before, hlo.transpose(x, perm=perm), *after),
        _convolution_untransposed(Convolution, before, x, after, perm),
    )
