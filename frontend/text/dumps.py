"""Making a module of one function, as a dump after a function's pass shows it."""

import contextlib
import re

from eqopt.frontend.text.syntax import STRING, Cursor, Mismatch, is_in_comment_or_string

_SYMBOL = rf"@(?:[\w$.]+|{STRING})"
_USE = re.compile(rf'(?<![\w.])(?:(?:func\.)?(call)|memref\.get_global)\b"?[^@\n]*({_SYMBOL})')


def with_declarations(text: str) -> str:
    """The text, and after it a declaration of each function and global that it uses."""
    cursor = Cursor(text)
    if not cursor.accept(r'"?func\.func\b'):
        return text
    own = re.search(rf"func\.func[ \w]*({_SYMBOL})|sym_name = ({STRING})", text)
    own_name = (own[1] or own[2]).strip('@"') if own else ""
    declarations = {}
    for use in _USE.finditer(text):
        if use[2].strip('@"') != own_name and not is_in_comment_or_string(text, use.end()):
            with contextlib.suppress(Mismatch):
                declarations[use[2]] = _declaration(Cursor(text, use.end()), use[2], bool(use[1]))
    return text + "".join(f"\n{declaration}" for declaration in declarations.values())


def _declaration(cursor: Cursor, symbol: str, is_function: bool) -> str:
    while not cursor.accept(":"):
        if cursor.at("(") or cursor.at("{"):
            cursor.skip_group(cursor.text[cursor.next_token()])
        else:
            cursor.expect(r"[^:({\n]+")
    inputs = ""
    if cursor.at("("):
        inputs = cursor.group("(")
        cursor.expect("->")
    results = ", ".join(cursor.types())
    if is_function:
        return f"func.func private {symbol}({inputs}) -> ({results})"
    return f'memref.global "private" {symbol} : {results}'
