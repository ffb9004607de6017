"""What tuning has found, by program, options and machine. docs/tuning.md has the format."""

from __future__ import annotations

import hashlib
import json
import platform
from dataclasses import asdict, dataclass
from pathlib import Path

import platformdirs

from eqopt.files import write_output

FORMAT, VERSION = "eqopt-tuning", 1


@dataclass(frozen=True)
class Choice:
    winner: str | None
    """The name of a candidate, or None for the input."""
    digest: str
    """That of the winner's text, which a hit must give again."""
    report: list[str]


def digest_of(*parts: str | bytes) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="surrogateescape") if isinstance(part, str) else part
        hashed.update(hashlib.sha256(data).digest())
    return hashed.hexdigest()


def machine() -> str:
    """A home folder may be shared between machines, and a name may outlive its processor."""
    about = Path("/proc/cpuinfo")
    lines = about.read_text().splitlines() if about.exists() else []
    processor = sorted({line for line in lines if line.startswith(("model name", "CPU part"))})
    return " ".join([platform.system(), platform.machine(), platform.node(), *processor])


def _path(key: str) -> Path:
    return platformdirs.user_cache_path("eqopt") / "tuning" / f"{key}.json"


def recall(key: str) -> Choice | None:
    """An entry that is damaged, or of a later release, is only a miss."""
    try:
        entry = json.loads(_path(key).read_bytes())
        if (entry["format"], entry["version"]) != (FORMAT, VERSION):
            return None
        return Choice(entry["winner"], entry["digest"], list(map(str, entry["report"])))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def remember(key: str, choice: Choice) -> None:
    _path(key).parent.mkdir(parents=True, exist_ok=True)
    entry = {"format": FORMAT, "version": VERSION, **asdict(choice)}
    write_output(_path(key), json.dumps(entry, indent=2) + "\n")
