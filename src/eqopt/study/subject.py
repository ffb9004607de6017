"""The programs under study, read as the main job reads them."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import filterfalse
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from eqopt.dialects import records
from eqopt.files import is_litter
from eqopt.frontend.mlir.converter import Converter
from eqopt.frontend.mlir.lift import Function, lift
from eqopt.frontend.text import parse
from eqopt.options import Options


@dataclass(frozen=True)
class Subject:
    """One module's source."""

    name: str
    source: str | bytes
    first_line: int = 1
    allow_unregistered: bool = False

    @property
    def place(self) -> str:
        return self.name if self.first_line == 1 else f"{self.name}:{self.first_line}"

    def module(self, *, quiet: bool = True) -> Any:
        """A fresh copy."""
        return parse.parse(
            self.source,
            self.name,
            allow_unregistered=self.allow_unregistered,
            first_line=self.first_line,
            note=lambda message: None if quiet else print(message, file=sys.stderr),
        )


def functions_of(module: Any) -> list[Function]:
    with module.context:
        return lift(module, Converter(module.context, records()))


def subjects(paths: Iterable[str | PathLike[str]], options: Options) -> Iterator[Subject]:
    """Each file, or each of its chunks. A folder stands for the `.mlir` files in it."""
    for path in paths:
        files = sorted(Path(path).glob("*.mlir")) if Path(path).is_dir() else [path]
        for file in filterfalse(is_litter, files):
            name = "<stdin>" if file == "-" else fspath(file)
            source = parse.decode(parse.read_source(file), name)
            parts: list[tuple[str | bytes, int]] = [(source, 1)]
            if options.split_input_file and isinstance(source, str):
                parts = [(chunk.text, chunk.first_line) for chunk in parse.split(source)]
            for text, line in parts:
                subject = Subject(name, text, line, options.allow_unregistered_dialect)
                subject.module(quiet=False)  # reports bad input and upgrades once
                yield subject
