"""StableHLO's windows pad by themselves, a pool with any value and along any axis."""

from __future__ import annotations

from eqopt.dialects.stablehlo.common import require
from eqopt.egraph.terms.axis_roles import Sliding
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.roles import Pad, spell
from eqopt.rules import Law, Node, OpClass, Var, computed, const, equal, rule
from eqopt.rules import stablehlo as hlo
from eqopt.rules.layout.along import role

Padding = OpClass("padding", hlo.pad)
Convolution = OpClass("convolution", hlo.convolution)
Pool = OpClass("pool", hlo.reduce_window)


@computed
def _with_margins(slider: Head, pad: Head, x: Node, other: Node) -> Node:
    """What a pad has cut away, the window's own margins would bring back."""
    margins, windows = role(pad, Pad), role(slider, Sliding).windows
    require(min((*margins.low, *margins.high), default=0) >= 0 and not any(margins.interior))
    padded = {axis for axis, ends in enumerate(zip(margins.low, margins.high)) if any(ends)}
    require(padded <= {window.axis for window in windows if window})
    wider = tuple(
        w and w._replace(low=w.low + margins.low[w.axis], high=w.high + margins.high[w.axis])
        for w in windows
    )
    return spell(Sliding(wider), slider, x, other)


@rule
def pad_into_convolution(x: Var, c: Var, kernel: Var) -> Law:
    """A convolution fills its margins with zeros."""
    return equal(
        Convolution(Padding(x, const(c)), kernel),
        _with_margins(Convolution, Padding, x, kernel),
        c.scalar == 0,
    )


@rule
def pad_into_pool(x: Var, start: Var) -> Law:
    """A pool fills its margins with its initial value."""
    return equal(Pool(Padding(x, start), start), _with_margins(Pool, Padding, x, start))
