"""The primitive that stands for an optimised function.

Its batching, derivative and transpose rules trace the transformed function and bind the
primitive again. So eqopt sees the whole of what `vmap` or `grad` has made, when JAX lowers it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import jax
from jax.extend import core
from jax.interpreters import ad, batching, mlir

from eqopt.jax.lowering import Rewriter, lower
from eqopt.jax.tracing import trace

optimised_p = core.Primitive("eqopt")
optimised_p.multiple_results = True


class Program:
    """A traced function, with the transformed ones that have been made of it."""

    def __init__(self, jaxpr: core.ClosedJaxpr, rewriter: Rewriter) -> None:
        self.jaxpr, self.rewriter = jaxpr, rewriter
        self.run = core.jaxpr_as_fun(jaxpr)
        self._derived: dict[Hashable, tuple[Program, list[Any]]] = {}

    def bind_derived(
        self, how: Hashable, function: Callable[..., Any], args: Sequence[Any]
    ) -> list[Any]:
        """Call `function`, which `how` makes of this program, as an optimised one."""
        avals = tuple(map(jax.typeof, args))
        if (how, avals) not in self._derived:
            jaxpr, weights = trace(function, avals)
            self._derived[how, avals] = Program(jaxpr, self.rewriter), weights
        program, weights = self._derived[how, avals]
        return program.bind(*weights, *args)

    def bind(self, *args: Any) -> list[Any]:
        # Mutable arrays and named axes tie a function to its caller.
        if not all(map(mlir.lowerable_effects.contains, self.jaxpr.effects)) or any(
            isinstance(aval, jax.ref.AbstractRef) for aval in self.jaxpr.in_avals
        ):
            return list(self.run(*args))
        # `jit` finds its devices in the jaxprs among the parameters.
        return list(optimised_p.bind(*args, program=self, jaxpr=self.jaxpr))

    def __repr__(self) -> str:
        return self.jaxpr.jaxpr.debug_info.func_name


def _replaced(items: Sequence[Any], places: Sequence[int], others: Sequence[Any]) -> list[Any]:
    by_place = dict(zip(places, others))
    return [by_place.get(place, item) for place, item in enumerate(items)]


def _batched(
    axis: Any, args: Sequence[Any], dims: Sequence[int | None], *, program: Program, **_: Any
) -> tuple[list[Any], list[int | None]]:
    if all(dim is None for dim in dims):
        results = program.bind(*args)
        return results, [None] * len(results)
    mapped = jax.vmap(program.run, tuple(dims), axis_name=axis.name, spmd_axis_name=axis.spmd_name)
    results = program.bind_derived(("vmap", tuple(dims), axis.spmd_name), mapped, args)
    return results, [0] * len(results)


def _jvp(
    primals: Sequence[Any], tangents: Sequence[Any], *, program: Program, **_: Any
) -> tuple[Any, Any]:
    """The tangents come from a program of their own, which is linear and so can be transposed."""
    places = tuple(i for i, tangent in enumerate(tangents) if type(tangent) is not ad.Zero)
    moving = [tangents[place] for place in places]
    zeros = [ad.Zero(aval.to_tangent_aval()) for aval in program.jaxpr.out_avals]
    varying = [i for i, zero in enumerate(zeros) if zero.aval.dtype != jax.dtypes.float0]

    def both(*args: Any) -> tuple[Any, list[Any]]:
        at, directions = args[: len(primals)], list(args[len(primals) :])
        results, slopes = jax.jvp(
            lambda *xs: program.run(*_replaced(at, places, xs)), [at[i] for i in places], directions
        )
        return results, [slopes[i] for i in varying]

    if program.jaxpr.effects:  # a second program would have them a second time
        results, slopes = both(*primals, *moving)
    else:
        results = program.bind(*primals)
        slopes = program.bind_derived(("jvp", places), lambda *a: both(*a)[1], [*primals, *moving])
    return results, _replaced(zeros, varying, slopes)


def _transposed(cotangents: Sequence[Any], *args: Any, program: Program, **_: Any) -> list[Any]:
    linear = tuple(i for i, arg in enumerate(args) if ad.is_undefined_primal(arg))
    known = [i for i in range(len(args)) if i not in linear]
    given = tuple(i for i, cotangent in enumerate(cotangents) if type(cotangent) is not ad.Zero)

    def backwards(*values: Any) -> list[Any]:
        def forwards(*xs: Any) -> list[Any]:
            results = program.run(*_replaced(_replaced(args, known, values), linear, xs))
            return [results[i] for i in given]

        transpose = jax.linear_transpose(forwards, *[args[i].aval for i in linear])
        return list(transpose(list(values[len(known) :])))

    nothing = [None] * len(args)
    if not given:
        return nothing
    operands = [*(args[i] for i in known), *(cotangents[i] for i in given)]
    results = program.bind_derived(("transpose", linear, given), backwards, operands)
    return _replaced(nothing, linear, results)


optimised_p.def_impl(lambda *args, program, jaxpr: program.run(*args))  # under `jax.disable_jit`
optimised_p.def_effectful_abstract_eval(lambda *_, program, jaxpr: (jaxpr.out_avals, jaxpr.effects))
batching.fancy_primitive_batchers[optimised_p] = _batched
ad.primitive_jvps[optimised_p] = _jvp
ad.primitive_transposes[optimised_p] = _transposed
mlir.register_lowering(
    optimised_p,
    lambda context, *args, program, jaxpr: lower(context, args, program.run, program.rewriter),
)
