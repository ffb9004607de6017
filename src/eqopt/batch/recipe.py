"""All that a worker needs besides the input, with no file system in common."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path

from eqopt.batch.journal import digest
from eqopt.egraph.terms.errors import EqoptError
from eqopt.options import Options


@dataclass(frozen=True)
class Recipe:
    options: Options
    python_files: dict[str, bytes]  # the user's rules and cost function
    mlir_package: str
    in_place: bool
    time_limit: float
    memory_limit: int | None  # in MB

    def key(self, build: str) -> str:
        """Equal for recipes that turn equal inputs into equal outputs."""
        if callable(self.options.cost):
            return os.urandom(32).hex()  # what a function will do cannot be known
        return digest(repr((build, self.options, self.python_files)).encode())


def make_recipe(
    options: Options, in_place: bool, time_limit: float, memory_limit: int | None
) -> Recipe:
    paths = [os.fspath(path) for path in options.load_rules]
    rules = options.rules if isinstance(options.rules, str) else ",".join(options.rules)
    options = replace(options, rules=rules, load_rules=tuple(paths))
    if isinstance(cost := options.cost, str) and (".py:" in cost or cost.endswith(".py")):
        paths.append(cost.rpartition(":")[0] if ".py:" in cost else cost)
    try:
        files = {path: Path(path).read_bytes() for path in paths}
    except OSError as error:
        raise EqoptError(f"{error.filename}: error: cannot read: {error.strerror}") from None
    package = os.environ.get("EQOPT_MLIR_PACKAGE", "")
    return Recipe(options, files, package, in_place, time_limit, memory_limit)
