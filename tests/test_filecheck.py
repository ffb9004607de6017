"""Runs the RUN lines of tests/filecheck/*.mlir."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from eqopt.cli import main

RUNS = [
    pytest.param(path, flags, id=f"{path.stem}-{number}")
    for path in sorted((Path(__file__).parent / "filecheck").glob("*.mlir"))
    for number, flags in enumerate(
        re.findall(r"RUN: eqopt (.*)%s \| FileCheck %s", path.read_text())
    )
]


@pytest.mark.parametrize(("path", "flags"), RUNS)
def test_run_line(path, flags, capsys):
    assert main([*shlex.split(flags), str(path)]) == 0
    output = capsys.readouterr().out
    checked = subprocess.run(
        [sys.executable, "-m", "filecheck", path], input=output, capture_output=True, text=True
    )
    assert checked.returncode == 0, checked.stdout + checked.stderr + output
