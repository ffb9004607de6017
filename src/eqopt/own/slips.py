"""Slips in a law that keep it from ever firing, though each of its names exists."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from eqopt.egraph.language.binding import same
from eqopt.egraph.language.laws import Law
from eqopt.egraph.language.patterns import ANY, Each, Pattern, Star, is_symbolic, pieces
from eqopt.egraph.terms.attributes import LITERAL, REQUIRED, Attr
from eqopt.egraph.terms.ops import CONSTANT, Op
from eqopt.egraph.terms.own_ops import OwnOp
from eqopt.own.samples import samples

_TYPE_AND_TEXT = re.compile(r"""\.(?:type|element) == ['"]""")


def slips(law: Law) -> Iterator[str]:
    built = [piece for piece in pieces(law.right, into_calls=False) if law.creates]
    patterns = [p for p in pieces((law.left, law.right)) if isinstance(p, Pattern)]
    for pattern in patterns:
        if isinstance(pattern.op, Op) and pattern.op is not CONSTANT:
            yield from _of_operands(pattern, pattern.op)
            yield from _of_attributes(pattern, pattern.op, any(p is pattern for p in built))
    if any(isinstance(pattern.annotation, str) for pattern in patterns) or any(
        _TYPE_AND_TEXT.search(repr(guard)) for guard in law.guards
    ):
        yield "a type is never equal to a string; ask for its parts, as in x.type.width == 32"


def _of_operands(pattern: Pattern, op: Op) -> Iterator[str]:
    """Only an elementwise op surely takes no other operands than its samples do."""
    if not op.lanes or (op.read and not isinstance(op, OwnOp)):
        return
    if any(isinstance(item, Star | Each) for item in pattern.operands):
        return
    uses = [inputs for inputs, _, _ in samples(op)]
    if uses and all(len(inputs) != len(pattern.operands) for inputs in uses):
        yield f"it gives {op} {len(pattern.operands)} of its {len(uses[0])} operands"
    elif uses and op.name.startswith(("arith.", "math.", "index.")):  # each has one kind of number
        for place, item in enumerate(pattern.operands):
            kinds = {float if inputs[place].is_float else int for inputs in uses}
            if type(item) in (int, float) and type(item) not in kinds:
                yield f"{item} is no operand of {op}; write {kinds.pop()(item)}"


def _of_attributes(pattern: Pattern, op: Op, is_built: bool) -> Iterator[str]:
    for name, codec in op.attrs.items() if not op.read or isinstance(op, OwnOp) else ():
        value = pattern.attrs.get(name, codec.default)
        if value is REQUIRED:
            if is_built and name not in op.all_defaults:
                yield f"it builds {op} without its attribute '{name}'"
        elif value is not codec.default and not _may_hold(codec, value):
            example = next((attrs[name] for _, attrs, _ in samples(op) if name in attrs), None)
            hint = "" if example is None else f"; a value looks like {example!r}"
            yield f"the attribute '{name}' of {op} cannot be {value!r}{hint}"


def _may_hold(codec: Attr, value: Any) -> bool:
    if value is ANY or is_symbolic(value) or codec.read is LITERAL.read:
        return True
    try:
        return same(value, codec.read(codec.write(value)))
    except (ValueError, TypeError, LookupError, AttributeError):
        return False
