"""Compiling a module's `main` with XLA or IREE, and calling it on the CPU."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

Call = Callable[[Sequence[Any]], Sequence[Any]]
"""Runs a compiled program to its end, and gives results that `numpy.asarray` takes."""

_IREE_FLAGS = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-input-demote-f64-to-f32=false",
    "--iree-input-demote-i64-to-i32=false",
)


class BackEnd(Protocol):
    def put(self, array: np.ndarray) -> Any:
        """The array on the device."""

    def load(self, text: str) -> Call:
        """Compile a program, to be run on arrays that are on the device."""


class Xla:
    """It changes JAX's settings, so it belongs in a process of its own."""

    def __init__(self) -> None:
        import jax
        from jax.extend import backend

        jax.config.update("jax_platforms", "cpu")
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_cpu_enable_async_dispatch", False)
        # JAX loads LAPACK when it first lowers a call to it. Before that, such a call crashes.
        jax.jit(jax.numpy.linalg.cholesky).lower(np.eye(2))
        self._device_put = jax.device_put
        self._client = backend.get_backend("cpu")
        self._options = backend.get_compile_options(num_replicas=1, num_partitions=1)

    def put(self, array: np.ndarray) -> Any:
        return self._device_put(array)

    def load(self, text: str) -> Call:
        executable = self._client.compile_and_load(text, self._client.devices()[:1], self._options)
        return lambda inputs: [array.block_until_ready() for array in executable.execute(inputs)]


class Iree:
    def __init__(self) -> None:
        from iree import runtime

        self._runtime, self._config = runtime, runtime.Config("local-sync")

    def put(self, array: np.ndarray) -> Any:
        return self._runtime.asdevicearray(self._config.device, array)

    def load(self, text: str) -> Call:
        from iree.compiler import tools

        binary = tools.compile_str(text, extra_args=_IREE_FLAGS)
        module = self._runtime.VmModule.copy_buffer(self._config.vm_instance, binary)
        main = self._runtime.load_vm_module(module, self._config)["main"]

        def call(inputs: Sequence[Any]) -> Sequence[Any]:
            results = main(*inputs)
            return results if isinstance(results, (tuple, list)) else [results]

        return call


BY_NAME: dict[str, Callable[[], BackEnd]] = {"xla": Xla, "iree": Iree}
PACKAGES = {"xla": ("jaxlib", "jax"), "iree": ("iree-base-runtime", "iree")}
"""The distribution that runs the programs, and our extra that installs it."""
