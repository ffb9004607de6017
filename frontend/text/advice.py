"""What to tell someone whose file MLIR has refused."""

import re
import unicodedata

from eqopt.frontend.text import syntax

_VERSION_SYMPTOM = re.compile(
    r"custom op '|unregistered operation|invalid properties|has no property|requires attribute"
    r"|op expected \d+|op requires (a single|zero|one|\d+)|op attribute '|op (operand|result) #\d"
    r"|unknown (attribute|type)|error: expected (?!operation name)"
)
_OP_NAME = re.compile(r'(?<![\w.#!@%$])([a-z_]\w*\.[a-z_][\w.]*)(?![\w.]*"?\s*=)')
_GENERIC_FORM = (
    "print it with the mlir-opt that wrote it and --mlir-print-op-generic, "
    "or choose that version's Python package with --mlir-package"
)


def advise(message: str, text: str, *, upgraded: bool) -> str:
    """`message`, with a note on its likely cause. `upgraded`: older syntax was seen in `text`."""
    first = message.partition("\n")[0]
    found = re.match(r".*?:(\d+):(\d+): error: ", first)
    lines = text.split("\n")
    number, column = (int(found[1]), int(found[2])) if found else (0, 0)
    line = lines[number - 1] if 0 < number <= len(lines) else ""

    if "unexpected character" in first and line:
        character = line.encode(errors="replace")[column - 1 :].decode(errors="replace")[:1] or " "
        advice = f"the character is U+{ord(character):04X} {unicodedata.name(character, '')}"
        advice = advice.strip() + '; a name with such characters needs quotes, as in @"name"'
    elif "redefinition" in first and "// -----" in text:
        advice = "the file has several parts or dumps; --split-input-file takes them one by one"
    elif re.search(r"Dialect `\w+' not found|unregistered dialect", first):
        advice = (
            "this MLIR lacks the dialect: give its ops in the generic form with "
            "--allow-unregistered-dialect, or choose your own MLIR with --mlir-package"
        )
    elif _is_cut_short(text):
        advice = "a bracket is never closed; is the file cut short?"
    elif (upgraded or _VERSION_SYMPTOM.search(first)) and (op := _op_name(first, line)):
        advice = (
            f"unless '{op}' is mistyped here, the file seems to come from another MLIR version: "
            + _GENERIC_FORM
        )
    else:
        return message
    return f"{message}\nnote: {advice}"


def advise_on_bytecode(message: str, producer: str) -> str:
    return (
        f"{message}\nnote: this is bytecode by {producer}; unless it is damaged, it seems to come "
        f"from another MLIR version: {_GENERIC_FORM}"
    )


def _op_name(message: str, line: str) -> str | None:
    found = re.search(r"'(\w+\.[\w.]+)'", message) or _OP_NAME.search(line)
    return found[1] if found else None


def _is_cut_short(text: str) -> bool:
    code = re.sub(f"{syntax.STRING}|{syntax.COMMENT}", "", text)
    return code.count("{") > code.count("}")
