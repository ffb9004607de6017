"""Finding, as a user's rule is loaded, why it could never fire."""

from __future__ import annotations

from collections.abc import Iterator

from eqopt.dialects import Records
from eqopt.egraph.language.laws import AnyRule, Direction, NormalForm, Rule
from eqopt.egraph.language.patterns import ANY, OpClass, Pattern, is_symbolic, pieces
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.own_ops import OTHERS, OwnOp, require_text
from eqopt.frontend import bindings
from eqopt.frontend.mlir.own_ops import not_known_pure
from eqopt.frontend.text.properties import has_dialect
from eqopt.own.slips import slips


def ops_in(rule: AnyRule) -> list[Op]:
    """Those that the rule names, itself or in a class."""
    return [op for named in _named(rule) for op in _listed(named) if "." in op.name]


def warnings_on(rule: AnyRule, records: Records) -> list[str]:
    """What cannot be meant at all is an error."""
    with rule.blamed():
        causes = [*_of_ops(rule, records)]
        if isinstance(rule, Rule):
            causes += [f"cannot fire: {slip}" for slip in slips(rule.law)]
        for direction in rule.directions if isinstance(rule, Rule) else ():
            causes += _of_direction(direction)
    code = rule.function.__code__
    place = f"{code.co_filename}:{code.co_firstlineno}"
    return [f"{place}: warning: rule '{rule.name}' {cause}" for cause in dict.fromkeys(causes)]


def _named(rule: AnyRule) -> list[Op | OpClass]:
    if not isinstance(rule, Rule):
        return list(rule.ops) if isinstance(rule, NormalForm) else []
    sides = (rule.law.left, rule.law.right, rule.law.guards)
    return [piece.op for piece in pieces(sides) if isinstance(piece, Pattern)]


def _listed(named: Op | OpClass) -> list[Op]:
    return [named] if isinstance(named, Op) else [m for m in named.members if isinstance(m, Op)]


def _of_ops(rule: AnyRule, records: Records) -> Iterator[str]:
    for op in ops_in(rule):
        if records.get(op.name) is None:
            yield f"names {op}, which has no record; give it one with declare('{op}')"
        elif isinstance(op, OwnOp) and _is_missing(op.name):
            yield f"names {op}, but that dialect of this MLIR has no such op"
    for named in _named(rule):
        if isinstance(named, OpClass) and not _listed(named):
            is_empty = not [op for op in records.values() if op in named]
            if is_empty and not records.pure:
                yield (
                    f"cannot fire: no op with a record is of its class '{named}'; "
                    "an op gets a record from --pure or declare()"
                )


def _of_direction(direction: Direction) -> Iterator[str]:
    way = " backwards" if direction.backward else ""
    for pattern in _own_patterns(direction.sources):
        if not pattern.op.is_declared_pure and not _is_registered(pattern.op.name):
            yield f"cannot fire{way}: {not_known_pure(pattern.op.name)}"
    for pattern in _own_patterns(direction.target) if direction.law.creates else ():
        if pattern is not direction.target and pattern.annotation is pattern.op.infer is None:
            yield (
                f"cannot fire{way}: the type of the {pattern.op} that it builds is not known; "
                "state it in the rule, or give declare() a typing"
            )
    for pattern in _own_patterns((direction.sources, direction.target)):
        for name, value in pattern.attrs.items() if pattern.op.takes_any_attribute else ():
            if name != OTHERS and value is not ANY and not is_symbolic(value):
                require_text(pattern.op, name, value)


def _own_patterns(item: object) -> list[Pattern]:
    return [p for p in pieces(item) if isinstance(p, Pattern) and isinstance(p.op, OwnOp)]


def _is_registered(name: str) -> bool:
    is_loaded = has_dialect(name.partition(".")[0])
    return is_loaded and bool(bindings.context(True).is_registered_operation(name))


def _is_missing(name: str) -> bool:
    return has_dialect(name.partition(".")[0]) and not _is_registered(name)
