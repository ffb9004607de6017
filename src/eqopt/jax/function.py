"""`optimize`: a JAX function that computes what another does, from an optimised program."""

from __future__ import annotations

import difflib
import functools
import itertools
import warnings
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from types import MethodType
from typing import Any

import jax

from eqopt.api import Job
from eqopt.costs import work_function
from eqopt.egraph.terms.errors import UsageError
from eqopt.egraph.terms.timing import Profile
from eqopt.jax.arguments import TRACED_NUMBERS, Marker, marked, unmarked
from eqopt.jax.checking import Checker
from eqopt.jax.lowering import Rewrite, Rewriter
from eqopt.jax.primitive import Program
from eqopt.jax.tracing import trace
from eqopt.options import Options

_NOT_FOR_JAX = (
    "tosa_to_linalg",
    "convert_int_bitwidth",
    "split_input_file",
    "emit_bytecode",
    "inputs",
)


def optimize(
    function: Callable[..., Any] | None = None,
    options: Options | None = None,
    /,
    *,
    static_argnums: int | Sequence[int] = (),
    static_argnames: str | Iterable[str] = (),
    **settings: Any,
) -> Any:
    """`function`, optimised once for each signature. Without it, a decorator.

    Keywords are the fields of `Options`; the cost is `xla` unless one says otherwise.
    """
    if isinstance(tune := settings.get("tune"), bool):
        settings["tune"] = "xla" if tune else None
    chosen = replace(options or Options(cost="xla"), allow_unregistered_dialect=True, **settings)
    for name in _NOT_FOR_JAX:
        if getattr(chosen, name) not in (None, False):
            raise UsageError(f"error: {name} makes no sense for a JAX function")
    Job(chosen)  # refuses a bad option now, not at the first call

    def wrap(function: Callable[..., Any]) -> Optimised:
        if not callable(function):
            raise UsageError(f"error: cannot optimise a {type(function).__name__}: pass a function")
        return Optimised(function, chosen, Marker(function, static_argnums, static_argnames))

    return wrap if function is None else wrap(function)


class Optimised:
    def __init__(self, function: Callable[..., Any], options: Options, marker: Marker) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function, self._marker = function, marker
        self._rewriter = Rewriter(replace(options, check=False))
        self._checker = Checker(options.tolerance) if options.check else None
        self._traced_numbers: dict[Hashable, tuple[type, ...]] = {}
        self._jitted = jax.jit(self._staged)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        results = self._jitted(self._arguments(args, kwargs))
        if self._checker:
            self._checker.raise_failure()
        return results

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def explain(self, *args: Any, **kwargs: Any) -> str:
        """What eqopt changes for these arguments, which may be `jax.ShapeDtypeStruct`s."""
        rewrite = self._rewrite(self._staged, self._arguments(args, kwargs))
        if rewrite is None:
            return "The function is left as it is, since it uses mutable arrays or named axes."
        before, result = rewrite
        lines = [f"cost before: {result.cost_before}", f"cost after:  {result.cost_after}"]
        if isinstance(work_function(self._rewriter.options.cost), Profile):
            ratio = max(1, result.cost_before.work) / max(1, result.cost_after.work)
            lines.append(f"predicted speed-up: {ratio:.2f}")
        lines += [*result.notes, *result.errors]
        needed = {} if result.errors else self._rewriter.rules_needed(before)
        lines += [f"rules: {', '.join(needed) or 'none'}", ""]
        changes = difflib.unified_diff(
            before.splitlines(), result.ir.splitlines(), "before", "after", lineterm=""
        )
        return "\n".join([*lines, *changes])

    def _rewrite(self, function: Callable[..., Any], *arguments: Any) -> Rewrite | None:
        self._rewriter.latest = None
        # A new function, since JAX would not lower one that it has lowered before.
        jax.jit(lambda *trees: function(*trees)).lower(*arguments)
        return self._rewriter.latest

    def _arguments(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        leaves, tree = jax.tree.flatten(self._marker.declared(args, kwargs))
        kinds = tree, tuple(map(type, leaves))
        if kinds not in self._traced_numbers:
            self._traced_numbers[kinds] = self._most_traceable(tree, leaves)
        return tree.unflatten(marked(leaves, self._traced_numbers[kinds]))

    def _most_traceable(self, tree: Any, leaves: list[Any]) -> tuple[type, ...]:
        """A number that decides a branch or a shape cannot be traced, and only trying tells."""
        for numbers, fewer in itertools.pairwise(TRACED_NUMBERS):
            if not any(type(leaf) in numbers and type(leaf) not in fewer for leaf in leaves):
                continue
            try:
                self._jitted.trace(tree.unflatten(marked(leaves, numbers)))
            except (TypeError, ValueError, IndexError):
                continue
            return numbers
        return TRACED_NUMBERS[-1]

    def _staged(self, arguments: Any) -> Any:
        leaves, tree = jax.tree.flatten(arguments)
        result_trees = []

        def flat(*values: Any) -> list[Any]:
            args, kwargs = unmarked(tree.unflatten(values))
            results, result_tree = jax.tree.flatten(self._function(*args, **kwargs))
            result_trees.append(result_tree)
            return list(results)

        jaxpr, weights = trace(flat, [jax.typeof(leaf) for leaf in leaves])
        program, operands = Program(jaxpr, self._rewriter), [*weights, *leaves]
        if self._checker and jaxpr.effects:
            warnings.warn("eqopt cannot check a function that has effects", stacklevel=1)
        elif self._checker and (rewrite := self._rewrite(program.bind, *jaxpr.in_avals)):
            self._checker.watch(rewrite, operands)
        return result_trees[0].unflatten(program.bind(*operands))
