"""Which files a batch reads, and where each result goes."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from eqopt.batch.journal import JOURNAL_NAME
from eqopt.egraph.terms.errors import EqoptError, UsageError
from eqopt.files import is_litter

_TEXT, _BYTECODE = ".mlir", ".mlirbc"


@dataclass(frozen=True)
class Item:
    input: str
    output: str
    root: str  # the folder whose journal lists the output


def plan(inputs: Sequence[str], output_dir: str | None, *, bytecode: bool) -> list[Item]:
    """The files in order of their names. Without `output_dir`, each is its own output."""
    roots = [path if os.path.isdir(path) else os.path.dirname(path) or "." for path in inputs]
    found: dict[str, tuple[str, str]] = {}
    for path, root in zip(inputs, roots):
        for file in _files_under(path, output_dir) if os.path.isdir(path) else [path]:
            identity = os.path.abspath(file) if output_dir else os.path.realpath(file)
            if not is_litter(file):
                found.setdefault(identity, (file, root))
    if not found:
        raise EqoptError(f"{' '.join(inputs)}: error: no {_TEXT} or {_BYTECODE} file is there")
    if output_dir is None:
        return [Item(file, file, root) for file, root in sorted(found.values())]

    top = os.path.commonpath([os.path.abspath(root) for root in roots])
    items = [
        Item(
            file,
            os.path.join(output_dir, _renamed(os.path.relpath(file, top), bytecode)),
            output_dir,
        )
        for file, _ in sorted(found.values())
    ]
    _refuse_clashes(items)
    return items


def _files_under(folder: str, output_dir: str | None) -> Iterator[str]:
    def unreadable(error: OSError) -> None:
        raise EqoptError(f"{error.filename}: error: cannot read: {error.strerror}")

    ours = output_dir and os.path.exists(os.path.join(output_dir, JOURNAL_NAME))
    earlier_outputs = os.path.realpath(output_dir) if output_dir and ours else None
    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = [
            name
            for name in folders
            if os.path.realpath(os.path.join(parent, name)) != earlier_outputs
        ]
        for path in (os.path.join(parent, name) for name in names):
            is_broken_link = not os.path.exists(path)
            if path.endswith((_TEXT, _BYTECODE)) and (os.path.isfile(path) or is_broken_link):
                yield path


def _renamed(path: str, bytecode: bool) -> str:
    stem, suffix = os.path.splitext(path)
    return stem + (_BYTECODE if bytecode else _TEXT) if suffix in (_TEXT, _BYTECODE) else path


def _refuse_clashes(items: list[Item]) -> None:
    inputs = {os.path.realpath(item.input) for item in items}
    writers: dict[str, str] = {}
    for item in items:
        target = os.path.realpath(item.output)
        if target in inputs:
            raise UsageError(
                f"{item.output}: error: an output would overwrite this input; "
                "choose another folder, or say --in-place"
            )
        if writers.setdefault(target, item.input) != item.input:
            raise UsageError(
                f"{item.output}: error: both {writers[target]} and {item.input} "
                "would be written here"
            )
