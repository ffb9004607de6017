"""Running the command under audit, within limits."""

from __future__ import annotations

import contextlib
import math
import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import tempfile
from dataclasses import dataclass

from eqopt.egraph.terms.errors import UsageError

_MOST_OUTPUT = 1 << 30
_CRASH_REPORT = re.compile(r"Stack dump|PLEASE submit|Assertion .* failed|LLVM ERROR|UNREACHABLE")


@dataclass(frozen=True)
class Run:
    output: str
    diagnostics: str
    status: int | None
    """None if it was stopped for taking too long."""

    @property
    def has_died(self) -> bool:
        """A shell or a launcher reports a signal as a status above 128."""
        if self.status is None or not 0 <= self.status <= 128:
            return True
        return self.status != 0 and bool(_CRASH_REPORT.search(self.diagnostics))

    @property
    def ending(self) -> str:
        if self.status is None:
            return "it did not end in time"
        if self.status < 0:
            return f"it died ({signal.strsignal(-self.status)})"
        return f"it ended with status {self.status}"


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    seconds: float
    megabytes: int

    @classmethod
    def of(cls, line: str, flag: str, seconds: float, megabytes: int) -> Command:
        try:
            words = shlex.split(line)
        except ValueError as error:
            raise UsageError(f"error: {flag}: {str(error).lower()}") from None
        if not words:
            raise UsageError(f"error: {flag} needs a command")
        if shutil.which(words[0]) is None:
            raise UsageError(f"error: {flag}: there is no program '{words[0]}' to run")
        return cls(tuple(words), seconds, megabytes)

    def __str__(self) -> str:
        return shlex.join(self.words)

    def __call__(self, text: str) -> Run:
        """Files stand in for pipes, so that the limit on their size holds a child that babbles."""
        with (
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as output,
            tempfile.TemporaryFile() as diagnostics,
        ):
            given.write(text.encode(errors="surrogateescape"))
            given.seek(0)
            child = subprocess.Popen(
                self.words,
                stdin=given,
                stdout=output,
                stderr=diagnostics,
                start_new_session=True,
                preexec_fn=self._limit,
                env={"LLVM_DISABLE_SYMBOLIZATION": "1", **os.environ},  # it takes seconds
            )
            try:
                status = child.wait(self.seconds)
            except subprocess.TimeoutExpired:
                status = None
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)  # a wrapper's own children too
                child.wait()
            output.seek(0)
            diagnostics.seek(0)
            printed = output.read() if status == 0 else b""
            return Run(
                printed.decode(errors="surrogateescape"),
                diagnostics.read(1 << 16).decode(errors="replace"),
                status,
            )

    def _limit(self) -> None:
        limits = {
            resource.RLIMIT_DATA: self.megabytes << 20,
            resource.RLIMIT_FSIZE: _MOST_OUTPUT,
            resource.RLIMIT_CORE: 0,
            # For a child that outlives an audit that was killed.
            resource.RLIMIT_CPU: math.ceil(self.seconds * (os.cpu_count() or 1)) + 1,
        }
        for kind, limit in limits.items():
            hard = resource.getrlimit(kind)[1]
            allowed = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
            resource.setrlimit(kind, (allowed, hard))
