"""Collections of workloads, and their StableHLO."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp


def f32(*shape: int) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, jnp.float32)


def i32(*shape: int) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, jnp.int32)


class Workload(NamedTuple):
    natural: Callable[..., Any]
    expert: Callable[..., Any]
    arguments: tuple[jax.ShapeDtypeStruct, ...]

    def text_of(self, function: Callable[..., Any]) -> str:
        return jax.jit(function, keep_unused=True).lower(*self.arguments).as_text()


class Suite(dict[str, Workload]):
    def workload(self, *arguments: jax.ShapeDtypeStruct) -> Callable[..., Any]:
        """Add a function that returns the natural program and the expert's."""

        def register(build: Callable[[], Any]) -> Callable[[], Any]:
            self[build.__name__] = Workload(*build(), arguments)
            return build

        return register
