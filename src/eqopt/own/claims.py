"""The algebra that a declaration claims for an op, as rules."""

from __future__ import annotations

from collections.abc import Iterator

from eqopt.egraph.language.laws import Law, Rule, equal, improve
from eqopt.egraph.language.patterns import Var
from eqopt.egraph.terms.own_ops import OwnOp


class StatedRule(Rule):
    """A rule that no function of the user's states."""

    def __init__(self, name: str, law: Law, reason: str, file: str, line: int) -> None:
        def statement() -> Law:
            return law

        statement.__code__ = statement.__code__.replace(co_filename=file, co_firstlineno=line)
        statement.__name__, statement.__doc__, statement.__module__ = name, reason, "stated"
        super().__init__(statement)


def claims(op: OwnOp) -> list[Rule]:
    file, _, line = op.place.rpartition(":")
    return [
        StatedRule(f"{op}:{name}", law, f"The declaration of {op} says so.", file, int(line))
        for name, law in _laws(op)
    ]


def _laws(op: OwnOp) -> Iterator[tuple[str, Law]]:
    algebra, (x, y, z) = op.algebra, map(Var, "xyz")
    if algebra is None:
        return
    attrs = {name: Var(f"the_{name}") for name in op.attrs}

    def use(a: object, b: object) -> object:
        return op(a, b, **attrs)

    if algebra.commutes:
        yield "commutes", equal(use(x, y), use(y, x), backwards=False)
    if algebra.associates:
        yield "associates", equal(use(use(x, y), z), use(x, use(y, z)))
    if algebra.idempotent:
        yield "idempotent", equal(use(x, x), x)
    if algebra.unit is not None:
        yield "unit", equal(use(x, algebra.unit), x)
    if algebra.absorbing is not None:
        yield "absorbing", improve(use(algebra.absorbing, x), algebra.absorbing)
