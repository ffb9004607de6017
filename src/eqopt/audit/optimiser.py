"""What a command makes of each of many programs, in as few runs as it takes to tell."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from eqopt.audit import modules
from eqopt.audit.child import Command, Run
from eqopt.egraph.terms.errors import EqoptError, UsageError

OK, SKIPPED, CRASH, INVALID = "ok", "skipped", "crash", "invalid"
TRIVIAL = "func.func @main(%x: i32) -> i32 {\n  return %x : i32\n}\n"

_ILL_TYPED = "func.func @ill_typed() -> i32 { return }\n"
_ERROR = re.compile(r":(\d+):\d+:? error: (.*)")


@dataclass(frozen=True)
class Reply:
    status: str
    text: str
    """The output, or what went wrong."""


class Optimiser:
    def __init__(self, command: Command) -> None:
        self.command = command

    def try_out(self, flag: str) -> Run:
        """Refuse a command that is itself at fault, as with a misspelt flag."""
        run = self.command(TRIVIAL)
        if run.status and not run.has_died and run.diagnostics.strip():
            raise UsageError(
                f"error: {flag}: '{self.command}' fails on a trivial program: {run.ending}\n"
                + "\n".join(run.diagnostics.strip().splitlines()[:6])
            )
        return run

    def on_each(self, programs: Sequence[str]) -> list[Reply]:
        """They share one module, since starting a command takes longer than all the rest."""
        tags = [modules.tagged(text, n) for n, text in enumerate(programs)] if programs[1:] else []
        replies = self._together({n: text for n, text in enumerate(tags) if text})
        return [replies.get(n) or self.on(text) for n, text in enumerate(programs)]

    def _together(self, texts: dict[int, str]) -> dict[int, Reply]:
        """A program that is left out must be run alone."""
        skipped: dict[int, Reply] = {}
        while len(texts) > 1:
            run = self.command("".join(texts.values()))
            if run.status == 0 and (parts := _parts(run.output)) and parts.keys() == texts.keys():
                return skipped | {number: Reply(OK, text) for number, text in parts.items()}
            culprit = None if run.has_died else _culprit(texts, run)
            if culprit is None:
                entries, half = list(texts.items()), len(texts) // 2
                halves = self._together(dict(entries[:half])) | self._together(dict(entries[half:]))
                return skipped | halves
            if _is_syntax_error(run):
                skipped[culprit] = Reply(SKIPPED, run.diagnostics)
            texts = {number: text for number, text in texts.items() if number != culprit}
        return skipped

    def on(self, program: str) -> Reply:
        run = self.command(program)
        trouble = f"{run.ending}\n{run.diagnostics}".strip()
        if run.has_died:
            return Reply(CRASH, trouble)
        if run.status:
            return Reply(self._blame(program, run), trouble)
        try:
            output = modules.read(run.output, "<output>")
        except EqoptError as error:
            if self._verifies and self.command(run.output).status == 0:
                return Reply(SKIPPED, str(error))  # its MLIR is not ours
            return Reply(INVALID, f"{error}\n{run.output}")
        if not modules.top_ops(output) and _is_public(program):
            return Reply(INVALID, "the output is empty")
        return Reply(OK, run.output)

    def _blame(self, program: str, run: Run) -> str:
        """If an ill-typed function at the end becomes the first error, the program got in."""
        if not _ERROR.search(run.diagnostics):
            return SKIPPED if re.search("ParseError|VerifyException", run.diagnostics) else CRASH
        first = _ERROR.search(self.command(f"{program}\n{_ILL_TYPED}").diagnostics)
        if first is None or int(first[1]) <= program.count("\n") + 1:
            return SKIPPED
        return (
            INVALID
            if re.search("' op |does not dominate|doesn't match function result", run.diagnostics)
            else CRASH
        )

    @cached_property
    def _verifies(self) -> bool:
        return self.command(_ILL_TYPED).status != 0


def _is_public(program: str) -> bool:
    module = modules.read(program)
    return any("sym_visibility" not in op.attributes for op in modules.top_ops(module))


def _parts(output: str) -> dict[int, str] | None:
    try:
        return modules.untagged(modules.read(output))
    except EqoptError:
        return None


def _is_syntax_error(run: Run) -> bool:
    error = _ERROR.search(run.diagnostics)
    return bool(error and re.match("custom op |expected |Dialect `", error[2]))


def _culprit(texts: dict[int, str], run: Run) -> int | None:
    """The program that holds the line of the first error."""
    if error := _ERROR.search(run.diagnostics):
        line = int(error[1])
        for number, text in texts.items():
            line -= text.count("\n")
            if line <= 0:
                return number
    return None
