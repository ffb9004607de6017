"""Telling the arguments of a call that are traced from those that are static."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np

from eqopt.egraph.terms.errors import UsageError

TRACED_NUMBERS: tuple[tuple[type, ...], ...] = ((bool, int, float, complex), (float, complex), ())
"""The kinds of Python number to trace: all at first, and fewer if the function needs values."""


@jax.tree_util.register_static
@dataclass(frozen=True)
class Static:
    """A value that is part of the signature. Its spelling keeps 1 from 1.0, and 0.0 from -0.0."""

    value: Any
    spelling: str = field(default="", repr=False)

    @classmethod
    def of(cls, value: Any) -> Static:
        try:
            hash(value)
        except TypeError:
            raise UsageError(
                f"error: an argument of type {type(value).__name__} is neither traced nor hashable"
            ) from None
        return cls(value, repr(value) if isinstance(value, (int, float, complex, tuple)) else "")


class Marker:
    """Wraps the static parts of a call's arguments, so that `jax.jit` takes any of them."""

    def __init__(
        self,
        function: Callable[..., Any],
        numbers: int | Sequence[int],
        names: str | Iterable[str],
    ) -> None:
        self.numbers = {numbers} if isinstance(numbers, int) else set(numbers)
        self.names = {names} if isinstance(names, str) else set(names)
        if self.numbers or self.names:
            for number, parameter in enumerate(inspect.signature(function).parameters.values()):
                either_way = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
                if either_way and (number in self.numbers or parameter.name in self.names):
                    self.numbers.add(number)
                    self.names.add(parameter.name)

    def declared(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """The arguments as one pytree, with those that the user has named made static."""
        return (
            [
                Static.of(arg) if self.numbers & {number, number - len(args)} else arg
                for number, arg in enumerate(args)
            ],
            {name: Static.of(arg) if name in self.names else arg for name, arg in kwargs.items()},
        )


def marked(leaves: Iterable[Any], traced_numbers: tuple[type, ...]) -> list[Any]:
    traced = (jax.Array, np.ndarray, np.generic, jax.ShapeDtypeStruct, *traced_numbers)
    return [leaf if isinstance(leaf, traced) else Static.of(leaf) for leaf in leaves]


def unmarked(tree: Any) -> Any:
    def is_static(item: Any) -> bool:
        return isinstance(item, Static)

    return jax.tree.map(lambda x: x.value if is_static(x) else x, tree, is_leaf=is_static)
