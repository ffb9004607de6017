"""A function as a jaxpr whose closed-over weights are arguments, so that no text holds them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax.extend import core

from eqopt.egraph.terms.values import SMALL


def trace(function: Callable[..., Any], avals: Sequence[Any]) -> tuple[core.ClosedJaxpr, list[Any]]:
    """The jaxpr of a function from arrays to a list, and the weights to pass before the arrays."""
    closed = jax.make_jaxpr(function)(*avals)
    if any(map(_hides_weights, closed.jaxpr.eqns)):
        nested = closed
        closed = jax.make_jaxpr(lambda *args: _run_inlining(nested, args))(*avals)
    pairs = list(zip(closed.jaxpr.constvars, closed.consts))
    weights = {var: value for var, value in pairs if _is_weight(value)}
    small = {var: value for var, value in pairs if var not in weights}
    jaxpr = closed.jaxpr.replace(
        constvars=list(small),
        invars=[*weights, *closed.jaxpr.invars],
        debug_info=closed.jaxpr.debug_info.with_unknown_names(),
    )
    return core.ClosedJaxpr(jaxpr, list(small.values())), list(weights.values())


def _is_weight(value: Any) -> bool:
    return isinstance(value, jax.core.Tracer) or np.size(value) > SMALL


def _hides_weights(equation: core.JaxprEqn) -> bool:
    """A nested `jit` keeps the arrays that it closes over to itself."""
    if equation.primitive is not core.primitives.jit_p:
        return False
    placements = (*equation.params["in_shardings"], *equation.params["out_shardings"])
    if any(isinstance(placement, jax.sharding.Sharding) for placement in placements):
        return False  # inlining would lose them
    callee = equation.params["jaxpr"]
    return any(map(_is_weight, callee.consts)) or any(map(_hides_weights, callee.jaxpr.eqns))


def _run_inlining(closed: core.ClosedJaxpr, args: Sequence[Any]) -> list[Any]:
    jaxpr = closed.jaxpr
    values = dict(zip((*jaxpr.constvars, *jaxpr.invars), (*closed.consts, *args)))

    def read(atoms: Sequence[Any]) -> list[Any]:
        return [atom.val if isinstance(atom, core.Literal) else values[atom] for atom in atoms]

    for equation in jaxpr.eqns:
        operands, primitive = read(equation.invars), equation.primitive
        if _hides_weights(equation):
            results = _run_inlining(equation.params["jaxpr"], operands)
        else:
            with equation.ctx.manager:
                bound = primitive.bind(*operands, **primitive.get_bind_params(equation.params))
            results = bound if primitive.multiple_results else [bound]
        values.update(zip(equation.outvars, results))
    return read(jaxpr.outvars)
