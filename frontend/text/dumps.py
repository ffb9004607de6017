"""Making a module of one function, as a dump after a function's pass shows it."""

import contextlib
import re

from eqopt.frontend.text.syntax import STRING, Cursor, Mismatch, is_in_comment_or_string

# What declares the symbol that an op names, from the types that the op takes and gives.
_DECLARATIONS = {
    "func.call": "func.func private {symbol}({inputs}) -> ({results})",
    "func.constant": "func.func private {symbol}{type}",
    "util.call": "util.func private {symbol}({inputs}) -> ({results})",
    "llvm.call": "llvm.func {symbol}({inputs}){arrow}{results}",
    "llvm.mlir.addressof": "llvm.mlir.global external {symbol}() : i8",
    "memref.get_global": 'memref.global "private" {symbol} : {type}',
    "ml_program.global_load": "ml_program.global private mutable {symbol} : {type}",
    "ml_program.global_store": "ml_program.global private mutable {symbol} : {type}",
    "util.global.load": "util.global private {mutable} {symbol} : {type}",
    "util.global.store": "util.global private mutable {symbol} : {type}",
}
_FUNCTION = r"(?:func|llvm|util)\.func\b"
_SYMBOL = rf"@(?:[\w$.]+|{STRING})"
_OPS = "|".join(map(re.escape, [*_DECLARATIONS, "call", "constant"]))
_USE = re.compile(rf'(?<![\w.])({_OPS})(?![\w.])("?)[^@\n]*({_SYMBOL})')


def with_declarations(text: str) -> str:
    """The text, and after it a declaration of each function and global that it uses."""
    if not Cursor(text).accept(f'"?{_FUNCTION}'):
        return text
    own = re.search(rf"{_FUNCTION}[ \w]*({_SYMBOL})|sym_name = ({STRING})", text)
    own_name = (own[1] or own[2]).strip('@"') if own else ""
    declarations: dict[str, str] = {}
    for use in _USE.finditer(text):
        is_new = use[3] not in declarations or use[1].endswith("call")  # it knows the most
        if (
            is_new
            and use[3].strip('@"') != own_name
            and not is_in_comment_or_string(text, use.end())
        ):
            with contextlib.suppress(Mismatch):
                declarations[use[3]] = _declaration(use)
    return text + "".join(f"\n{declaration}" for declaration in declarations.values())


def _declaration(use: re.Match[str]) -> str:
    op, is_generic, symbol = use.groups()
    cursor = Cursor(use.string, use.end(2))
    while not cursor.accept(":"):
        if any(map(cursor.at, "({<")):
            cursor.skip_group(cursor.text[cursor.next_token()])
        else:
            cursor.expect(rf'{STRING}|[^:({{<"\n]+')
    start, inputs = cursor.next_token(), ""
    if cursor.at("("):
        inputs = cursor.group("(")
        cursor.expect("->")
    results = ", ".join(cursor.types())
    is_immutable = re.search(r"(?<![@\w])(is_)?immutable\b", use.string[use.start() : start])
    return _DECLARATIONS[op if "." in op else f"func.{op}"].format(
        symbol=symbol,
        inputs=inputs,
        results=results,
        arrow=" -> " * bool(results),
        type=(results or inputs) if is_generic else cursor.text[start : cursor.position],
        mutable="" if is_immutable else "mutable",
    )
