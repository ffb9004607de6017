"""From text or bytecode to a verified module."""

from collections.abc import Callable
from typing import Any

from eqopt.egraph.terms.errors import EqoptError
from eqopt.frontend import bindings
from eqopt.frontend.bindings import ir
from eqopt.frontend.diagnostics import describe
from eqopt.frontend.hlo import portable, shardy
from eqopt.frontend.text import limits, syntax
from eqopt.frontend.text.advice import advise
from eqopt.frontend.text.bytecode import parse_bytecode
from eqopt.frontend.text.named_source import parse_named
from eqopt.frontend.text.parser_bugs import first_fatal_op
from eqopt.frontend.text.properties import first_unknown_property
from eqopt.frontend.text.reading import MAX_BYTES, read_source, too_large
from eqopt.frontend.text.source import BytecodeFile, Chunk, decode, split

__all__ = ["Chunk", "decode", "parse", "parse_current", "read_source", "split"]

# What today's parser would take without a word: TOSA's older attributes, and kinds by number.
_MAY_BE_MISREAD = (
    *("quantization_info", "out_shape", "double_round"),
    *('"memref.atomic_rmw"', '"affine.parallel"'),
)
# A context remembers resources and LLVM's structs by name, so that later modules would clash.
_NAMED_IN_CONTEXT = ("dense_resource", "{-#", "struct<")


def parse(
    source: str | bytes | BytecodeFile,
    name: str,
    *,
    allow_unregistered: bool = False,
    first_line: int = 1,
    note: Callable[[str], None] = lambda message: None,
) -> Any:
    """A verified `ir.Module`. Use its own `.context`: modules do not always share one.

    Older syntax is upgraded, and `note` is told what was done.
    """
    if not isinstance(source, BytecodeFile) and len(source) > MAX_BYTES:
        raise too_large(name)
    if isinstance(source, bytes):
        source = decode(source, name)
    if portable.is_versioned(source):
        source = portable.as_stablehlo(source, name)
    if not isinstance(source, str):
        module = parse_bytecode(source, name, _contexts(source, allow_unregistered), note)
        limits.check_regions(module, name)
        return module

    text = "\n" * (first_line - 1) + source.removeprefix("\ufeff")
    limits.check_text(text, name)
    if shardy.is_mentioned(text):
        text, allow_unregistered = shardy.readable(text), True
    module, refusal = None, ""
    try:
        module = parse_current(text, name, allow_unregistered)
        if not any(word in text for word in _MAY_BE_MISREAD):
            return module
    except EqoptError as error:
        refusal = str(error)

    from eqopt.frontend.text.upgrade import Upgrade

    upgrade = Upgrade(text, name)
    try:
        upgraded = upgrade.run(lambda text: parse_current(text, name, allow_unregistered), refusal)
    except EqoptError as error:
        raise EqoptError(advise(str(error), upgrade.text)) from None
    for message in upgrade.notes():
        note(message)
    if upgraded is not None:
        return upgraded
    if module is None:
        raise EqoptError(advise(refusal, text))
    return module


def parse_current(text: str, name: str, allow_unregistered: bool) -> Any:
    """The module for text in this MLIR's own syntax, with no limits, upgrades or advice."""
    if fatal := first_fatal_op(text):
        line, column = syntax.line_and_column(text, fatal[0])
        raise EqoptError(f"{name}:{line}:{column}: error: {fatal[1]}")
    get_context = _contexts(text, allow_unregistered)
    try:
        module = parse_named(text, name, get_context)
        if module is None:
            module = ir.Module.parse(text, get_context())
    except ir.MLIRError as error:
        raise EqoptError(describe(error, name)) from None
    except TypeError:
        raise EqoptError(f"{name}: error: the text is not valid Unicode") from None

    if lost := first_unknown_property(text, module.context):
        position, op, key = lost
        line, column = syntax.line_and_column(text, position)
        raise EqoptError(f"{name}:{line}:{column}: error: '{op}' op has no property '{key}'")
    return module


def _contexts(source: str | bytes | BytecodeFile, allow_unregistered: bool) -> Callable[[], Any]:
    """Gives the context for each attempt at parsing: one that fails leaves its names behind."""
    has_names = not isinstance(source, str) or any(word in source for word in _NAMED_IN_CONTEXT)

    def get_context() -> Any:
        context = bindings.context(allow_unregistered)
        if has_names:
            bindings.retire(context)
        elif isinstance(source, str):
            bindings.charge(context, len(source))
        return context

    return get_context
