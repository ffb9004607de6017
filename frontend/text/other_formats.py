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
    rb"\x93NUMPY|\x80[\x02-\x05]": "a saved numpy array or a pickle",
    rb"(\xff\xfe|\xef\xbb\xbf)?M\0?L(?s:.{1,4})R": (
        "bytecode that was saved as text, as by PowerShell's '>'; write it with -o"
    ),
}
_TEXTS = {
    r"\Aversion https://git-lfs": "this is a Git LFS pointer; 'git lfs pull' fetches the file",
    r"\A(/annex/objects/|(\.\./)*\.git/annex/)": "this is a git-annex pointer; use 'git annex get'",
    r"\A(\d{3}: )?(Not Found|Forbidden)": "this is a server's error, saved in place of the file",
    r"(?m)^graph\(.*:$": "this is a PyTorch graph, not MLIR; torch-mlir exports one as MLIR",
    r"(?m)^(HloModule |ENTRY \S+ |[ \t]*ROOT \S+ = )": (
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
    r"(?m)^([>+]) ?\S.*\n\1": "the lines start with the marks of a quote or a diff; remove those",
    r"(?m)^\[?\d{4}-\d\d-\d\d[T ]": "the lines start with the times of a log; remove those",
    r"\A\s*(`|\"\"\"|\'\'\')": "the program is in the quotes of Markdown or Python; remove those",
    r"\w&lt;|-&gt;": "the text is escaped for HTML, with &lt; for <; copy it as a browser shows it",
    r"\A\s*(# |#!|/\*|;)": "a comment in MLIR starts with //",
    r"<<(UNKNOWN SSA VALUE|NULL \w+)>>": "this was printed while it was invalid, or out of context",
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
