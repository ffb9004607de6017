"""Taking out of a program's text what terminals, web pages and chats have put into it.

Strings keep their bytes, and every line keeps its number.
"""

import re

from eqopt.frontend.text.syntax import COMMENT, STRING

FENCE = re.compile(r"(?m)^[ \t]*(?:```|~~~).*")

_COLOUR = r"\x1b\[[0-9;]*[mK]"
_SPACE = "[\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]"
_INVISIBLE = "[\u00ad\u200b-\u200f\u2060\ufeff]"
_CODE = re.compile(r"(?m)^[ \t]*(?!//)\S")


def tidied(text: str) -> str:
    if "\x1b" in text and any(m[1] for m in re.finditer(f"{STRING}|({_COLOUR})", text)):
        text = re.sub(_COLOUR, "", text)  # a terminal colours parts of strings too
    if not text.isascii() and re.search(f"{_SPACE}|{_INVISIBLE}", text):
        odd = f"({STRING}|{COMMENT})|({_SPACE})|{_INVISIBLE}"
        text = re.sub(odd, lambda found: found[1] or (" " if found[2] else ""), text)
    return _unfenced(text) if "```" in text or "~~~" in text else text


def _unfenced(text: str) -> str:
    """Only one block of code, with nothing but comments around it, is surely the program."""
    before, *rest = FENCE.split(text, maxsplit=2)
    if len(rest) != 2 or _CODE.search(before) or _CODE.search(rest[1]):
        return text
    return before + "".join(rest)
