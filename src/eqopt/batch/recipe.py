"""All that a worker needs besides the input, with no file system in common."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace

from eqopt.batch.journal import digest
from eqopt.frontend.text.reading import read_file
from eqopt.options import Options
from eqopt.own.pdll import as_pdl


@dataclass(frozen=True)
class Recipe:
    options: Options
    files: dict[str, bytes]  # rules, cost and inputs; PDLL is compiled here, with its includes
    mlir_package: str
    in_place: bool
    time_limit: float
    memory_limit: int | None  # in MB

    def key(self, build: str) -> str:
        """Equal for recipes that turn equal inputs into equal outputs."""
        inputs = self.options.inputs
        if callable(self.options.cost) or not isinstance(inputs, str | os.PathLike | None):
            return os.urandom(32).hex()  # neither a function nor an array is told by its repr
        return digest(repr((build, self.options, self.files)).encode())


def make_recipe(
    options: Options, in_place: bool, time_limit: float, memory_limit: int | None
) -> Recipe:
    paths = [os.fspath(path) for path in options.load_rules]
    rules = options.rules if isinstance(options.rules, str) else ",".join(options.rules)
    options = replace(options, rules=rules, load_rules=tuple(paths))
    files = {path: as_pdl(path) for path in paths}
    if isinstance(cost := options.cost, str) and (
        ".py:" in cost or cost.endswith((".py", ".toml"))
    ):
        path = cost.rpartition(":")[0] if ".py:" in cost else cost
        files[path] = read_file(path)
    if isinstance(options.inputs, (str, os.PathLike)):
        files[os.fspath(options.inputs)] = read_file(options.inputs)
    package = os.environ.get("EQOPT_MLIR_PACKAGE", "")
    return Recipe(options, files, package, in_place, time_limit, memory_limit)
