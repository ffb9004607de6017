"""What to tell someone whose file MLIR has refused."""

import io
import re
import unicodedata
from itertools import islice

from eqopt.frontend.text import syntax
from eqopt.frontend.text.other_formats import describe_text
from eqopt.frontend.text.properties import has_dialect

_VERSION_SYMPTOM = re.compile(
    r"custom op '|unregistered operation|invalid properties|has no property|requires attribute"
    r"|op expected \d+|op requires (a single|zero|one|\d+)|op attribute '|op (operand|result) #\d"
    r"|unknown (attribute|type)|error: expected (?!operation name)|cannot upgrade|cannot be"
)
_MISSING_SYMBOL = re.compile(r"does not reference a (valid|symbol)|undefined (function|global)")
_TYPOGRAPHY = {"QUOTATION": '"', "ARROW": "->", "DASH": "-", "MINUS": "-", "MULTIPLICATION": "x"}
_OP_NAME = re.compile(r'(?<![\w.#!@%$])([a-z_]\w*\.[a-z_][\w.]*)(?![\w.]*"?\s*=)')
_SIGN_OF_MLIR = re.compile(r'%[\w$.]+\s*[=:]|@[\w"]|\bmodule\b|\w\.\w+"\(|[#!]\w+ = |//')
_HEAD = 1 << 16
_GENERIC_FORM = (
    "print it with the mlir-opt that wrote it and --mlir-print-op-generic, "
    "or choose that version's Python package with --mlir-package"
)


def advise(message: str, text: str) -> str:
    """`message`, with a note on its likely cause."""
    first = message.partition("\n")[0]
    found = re.match(r".*?:(\d+):(\d+): error: ", first)
    number, column = (int(found[1]), int(found[2])) if found else (0, 0)
    line = next(islice(io.StringIO(text), number - 1, None), "") if number else ""

    if other := describe_text(text, line):
        advice = other
    elif "unexpected character" in first and line:
        advice = _on_character(line.encode(errors="replace")[column - 1 :].decode(errors="replace"))
    elif "redefinition" in first and "// -----" in text:
        advice = "the file has several parts or dumps; --split-input-file takes them one by one"
    elif _MISSING_SYMBOL.search(first):
        advice = (
            "if this is a dump of one function, the symbol is in the rest of its module: dump with "
            "--mlir-print-ir-module-scope; --split-input-file declares most such symbols"
        )
    elif re.search(r"Dialect `\w+' not found|unregistered dialect", first):
        advice = (
            "this MLIR lacks the dialect: give its ops in the generic form with "
            "--allow-unregistered-dialect, or choose your own MLIR with --mlir-package"
        )
    elif "undeclared SSA" in first and "// -----// IR Dump" in text[:_HEAD]:
        advice = "if this is a dump of one op, dump with --mlir-print-ir-module-scope"
    elif not _SIGN_OF_MLIR.search(text, 0, _HEAD):
        advice = "this does not look like MLIR"
    elif _is_cut_short(text):
        advice = "a bracket is never closed; is the file cut short?"
    elif re.search(r"(?<!\.)(\.\.\.|\u2026)(?![.)])", re.sub(syntax.STRING, "", line)):
        advice = "a part of the line is left out, as '...'"
    elif "is unknown (tried" in first:
        advice = "an op's name starts with its dialect, as in func.func and arith.addi"
    elif _VERSION_SYMPTOM.search(first) and (op := _op_name(first, line)):
        advice = (
            f"unless '{op}' is mistyped here, the file seems to come from another MLIR version: "
            + _GENERIC_FORM
        )
    else:
        return message
    return f"{message}\nnote: {advice}"


def _on_character(rest: str) -> str:
    character = rest[:1] or " "
    if re.match(r"\\[89A-F][0-9A-F]", rest):
        return f"the byte 0x{rest[1:3]} is not UTF-8, and may stand only in a string or a comment"
    name = unicodedata.name(character, "")
    advice = f"the character is U+{ord(character):04X} {name}".strip()
    if character.isalnum():
        return f'{advice}; a name with such characters needs quotes, as in @"name"'
    plain = next((sign for word, sign in _TYPOGRAPHY.items() if word in name), None)
    return f"{advice}; an editor may have put it in place of {plain}" if plain else advice


def advise_on_bytecode(message: str, producer: str) -> str:
    return (
        f"{message}\nnote: this is bytecode by {producer}; unless it is damaged, it seems to come "
        f"from another MLIR version: {_GENERIC_FORM}"
    )


def _op_name(message: str, line: str) -> str | None:
    """Only an op of a dialect that this MLIR has can be of another version of it."""
    found = re.search(r"'(\w+\.[\w.]+)'", message) or _OP_NAME.search(line)
    return found[1] if found and has_dialect(found[1].partition(".")[0]) else None


def _is_cut_short(text: str) -> bool:
    braces = re.finditer(f"{syntax.STRING}|{syntax.COMMENT}|([{{(])|([}})])", text)
    return sum(bool(brace[1]) - bool(brace[2]) for brace in braces) > 0
