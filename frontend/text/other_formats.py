"""Telling what a file is, if it is no MLIR."""

import re

from eqopt.frontend.text.pasted import FENCE

_FIRST_LINE = r"\A(?:[ \t]*(?://.*)?\n)*[ \t]*"
_HEAD = 1 << 16

_BINARIES = {
    rb"\x1f\x8b|BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd": "a compressed file; unpack it first",
    rb"PK\x03\x04|(?s:.{257})ustar": "an archive, or a saved PyTorch or IREE model",
    rb"BC\xc0\xde": "LLVM bitcode; 'mlir-translate --import-llvm' makes MLIR of it",
    rb"\x00\x05\x16\x07": "the '._' file in which macOS keeps another file's metadata",
    rb"(?s:.{4})TFL3": "a TFLite model; import it to TOSA or StableHLO first",
    rb"\x7fELF": "compiled code",
}
_TEXTS = {
    r"\Aversion https://git-lfs": "this is a Git LFS pointer; 'git lfs pull' fetches the file",
    r"(?m)^(HloModule |ENTRY \S+ )": (
        "this is XLA's HLO text, not MLIR; in JAX, as_text() without 'hlo' gives StableHLO"
    ),
    _FIRST_LINE + r"(let \w+ = )?\{ lambda ": (
        "this is a jaxpr, not MLIR; jax.jit(f).lower(...).as_text() gives StableHLO"
    ),
    r"(?m)^(; ModuleID|target (triple|datalayout) =|define .*@.*\{)": (
        "this is LLVM IR, not MLIR; 'mlir-translate --import-llvm' converts it"
    ),
    FENCE.pattern: "this is Markdown; keep only the program that is inside the code fence",
    r"(?m)^(<{7}|>{7}) ": "the file has the markers of an unresolved merge conflict",
    r"(?m)^@@ -\d+(,\d+)? \+\d+": "this is a diff, not the file that it describes",
    r"(?i)\A\s*<(!doctype|html|\?xml)": "this is a web page; download the raw file",
    r"\A\{\\rtf": "this is rich text (RTF); save it as plain text",
    r'\A\s*[\[{]\s*[{\s]*"[^"\n]*"\s*:': "this is JSON, not MLIR",
    r"""\A\s*b?['"].*\\n.*['"]\s*\Z""": "this is a quoted string; print it, instead of its repr",
    r"(?m)^(import \w+|from [\w.]+ import |def \w+\(.*:$|class \w+.*:$)": (
        "this is Python, not MLIR; a rule file goes after --load-rules"
    ),
    r"(?m)^Pattern\b.*(\{|=>)": "this is PDLL; name it .pdll, and give it to --load-rules",
    r'(?m)^include ".*\.td"': "this is TableGen, not MLIR",
    r"(?m)^[ \t]*\d+[ \t:|].*\n[ \t]*\d+\b": "the lines start with their numbers; remove those",
    _FIRST_LINE + r"(\S*[$>] |>>> )": "the text starts with a prompt and a command; remove that",
    r"(?m)^\S+:\d+:\d+: (error|warning|remark): ": "a tool's messages are mixed into the text",
}


def describe_binary(data: bytes) -> str:
    kinds = (kind for start, kind in _BINARIES.items() if re.match(start, data))
    return next((f"this is {kind}" for kind in kinds), "")


def describe_text(text: str, line: str) -> str:
    """`line` is the one that MLIR has refused."""
    parts = (text[:_HEAD], line[:_HEAD])
    found = (kind for sign, kind in _TEXTS.items() if any(re.search(sign, p) for p in parts))
    return next(found, "")
