"""The options of a run."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from eqopt.egraph.terms.errors import UsageError

EXTRACTORS = ("greedy", "ilp")
BACK_ENDS = ("xla", "iree")


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each is the command line's flag of the same name; docs/usage.md describes them."""

    rules: str | Sequence[str] = "default"
    load_rules: Sequence[str | os.PathLike[str]] = ()
    pure: str | Sequence[str] = ()
    cost: str | Callable[[Any], float] = "default"
    extract: str = "greedy"
    canonicalize: bool = False
    node_limit: int | None = None
    iteration_limit: int = 10_000
    timeout: float = 120.0
    tosa_to_linalg: bool = False
    convert_int_bitwidth: str | None = None
    check: bool = False
    inputs: str | os.PathLike[str] | Sequence[Any] | None = field(default=None, compare=False)
    tolerance: float | None = None
    allow_unregistered_dialect: bool = False
    split_input_file: bool = False
    mlir_print_op_generic: bool = False
    mlir_print_debuginfo: bool = False
    emit_bytecode: bool = False
    stats: bool = False
    memory_factor: float = 2.0
    tune: str | None = None
    tune_budget: float = 60.0

    def __post_init__(self) -> None:
        if isinstance(self.load_rules, (str, os.PathLike)):
            object.__setattr__(self, "load_rules", (self.load_rules,))
        if self.inputs is not None and not (self.check or self.tune):
            raise UsageError("error: --inputs is for --check and --tune")
        if self.extract not in EXTRACTORS:
            raise UsageError(f"error: extract must be 'greedy' or 'ilp', not '{self.extract}'")
        for name in ("node_limit", "iteration_limit", "timeout", "tune_budget"):
            limit = getattr(self, name)
            if limit is not None and not limit > 0:
                raise UsageError(f"error: --{name.replace('_', '-')} must be above 0, not {limit}")
        if not self.memory_factor >= 1:
            raise UsageError(f"error: --memory-factor must be 1 or more, not {self.memory_factor}")
        if self.tune not in (None, *BACK_ENDS):
            raise UsageError(f"error: tune must be 'xla' or 'iree', not '{self.tune}'")
        if self.emit_bytecode and self.split_input_file:
            raise UsageError("error: bytecode holds one module, so it cannot be split in chunks")
