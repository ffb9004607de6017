"""The record of finished files, by which a rerun skips them."""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import replace
from typing import Any

from eqopt.batch.report import FileReport
from eqopt.egraph.terms.errors import EqoptError
from eqopt.files import write_output

JOURNAL_NAME = ".eqopt-batch.jsonl"

_VERSION = 1
_REMEMBERED = ("cost_before", "cost_after", "stop_reason", "rules_fired", "check")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Journal:
    """One folder's. An entry counts only while the output still has the content that it names."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._path = os.path.join(folder, JOURNAL_NAME)
        self._entries: dict[str, dict[str, Any]] = {}
        try:
            os.makedirs(folder, exist_ok=True)
            self._file = open(self._path, "a+b", buffering=0)  # noqa: SIM115 (see `close`)
            self._file.seek(0)
            lines = self._file.read().split(b"\n")
        except OSError as error:
            raise EqoptError(f"{folder}: error: cannot write: {error.strerror}") from None
        for line in lines:
            try:
                entry = json.loads(line)
                if entry["version"] == _VERSION and entry["report"].keys() == {*_REMEMBERED}:
                    self._entries[entry["output"]] = entry
            except (ValueError, LookupError, TypeError, AttributeError):
                continue  # cut short by a kill, or damaged: that file is done again

    def recall(self, input: str, output: str, recipe: str, content: str) -> FileReport | None:
        """The report of an earlier run that made `output` from this content by this recipe."""
        entry = self._entries.get(os.path.relpath(output, self._folder))
        if entry is None or entry.get("recipe") != recipe:
            return None
        if input != output and entry.get("input_sha256") != content:
            return None
        try:
            with open(output, "rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != entry.get("output_sha256"):
                    return None
        except OSError:
            return None
        report = FileReport(input=input, output=output, status="skipped", **entry["report"])
        return replace(report, messages=tuple(entry.get("messages", ())))

    def record(
        self, output: str, recipe: str, content: str, data: bytes, report: FileReport
    ) -> None:
        """Call this before writing `data`, or a kill could have a file converted twice in place."""
        name = os.path.relpath(output, self._folder)
        self._entries[name] = entry = {
            "version": _VERSION,
            "output": name,
            "recipe": recipe,
            "input_sha256": content,
            "output_sha256": digest(data),
            "report": {key: getattr(report, key) for key in _REMEMBERED},
            "messages": report.messages,
        }
        self._file.write(f"\n{json.dumps(entry)}".encode())

    def close(self) -> None:
        """Leave one line for each file, in order, so that equal runs leave equal folders."""
        self._file.close()
        lines = (json.dumps(self._entries[name]) for name in sorted(self._entries))
        write_output(self._path, "".join(f"{line}\n" for line in lines))
