"""PDLL, which the user's own `mlir-pdll` turns into PDL."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from pathlib import Path

from eqopt.egraph.terms.errors import EqoptError
from eqopt.frontend.text.reading import read_file, supplied_files
from eqopt.frontend.text.source import decode

_COMPILER = "mlir-pdll"
_MARK = "// eqopt: equal"


def as_pdl(path: str) -> bytes:
    """A pattern file's PDL. A batch worker is supplied with what its supervisor has compiled."""
    if os.path.normpath(path) in supplied_files or not path.lower().endswith(".pdll"):
        return read_file(path)
    text = decode(read_file(path), path)
    compiler = _compiler(path)
    folders = [Path(path).parent, Path(compiler).resolve().parent.parent / "include"]
    done = subprocess.run(
        [compiler, "-x=mlir", *(f"-I{folder}" for folder in folders), "-"],
        input=text.encode() if isinstance(text, str) else text,
        capture_output=True,
    )
    if done.returncode:
        problem = done.stderr.decode(errors="replace").strip().replace("<stdin>", path)
        raise EqoptError(problem or f"{path}: error: {_COMPILER} failed")
    name = "".join(f"\\{byte:02X}" for byte in os.fsencode(path))
    pdl = done.stdout.replace(b'loc("<stdin>"', f'loc("{name}"'.encode())
    return _with_marks(pdl.decode(), str(text).splitlines(), name).encode()


def _with_marks(pdl: str, lines: list[str], name: str) -> str:
    """PDLL has no attributes, so a comment above a pattern says that it is an equality."""
    locations = re.findall(rf'(#loc\d*) = loc\("{re.escape(name)}":(\d+):', pdl)
    marked = {alias for alias, line in locations if _MARK in _comments_above(lines, int(line))}

    def mark(pattern: re.Match[str]) -> str:
        is_marked = pattern[3] in marked
        return f"{pattern[1]} attributes {{eqopt.equal}}{pattern[2]}" if is_marked else pattern[0]

    return re.sub(r"(?ms)^(  pdl\.pattern[^\n]*\))( \{$.*?^  \} loc\((#loc\d*)\))", mark, pdl)


def _comments_above(lines: list[str], number: int) -> list[str]:
    comments = []
    for line in reversed(lines[: number - 1]):
        if not line.strip().startswith("//"):
            break
        comments.append(" ".join(line.split()))
    return comments


def _compiler(path: str) -> str:
    """Distributions name it after its version, as in `mlir-pdll-22`. The newest is taken."""
    names = {
        file.name for folder in os.get_exec_path() for file in Path(folder).glob("mlir-pdll-*")
    }
    versions = [name for name in names if name.removeprefix(f"{_COMPILER}-").isdecimal()]
    for name in (_COMPILER, *sorted(versions, key=lambda name: -int(name.rpartition("-")[2]))):
        if found := shutil.which(name):
            return found
    raise EqoptError(
        f"{path}: error: reading PDLL needs MLIR's {_COMPILER} (or {_COMPILER}-22 and the like) on "
        f"PATH; or load the .pdl file that '{_COMPILER} -x=mlir' makes of it elsewhere"
    )
