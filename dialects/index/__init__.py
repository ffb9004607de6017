"""The `index` dialect. Unless a data layout gives a width, a rewrite must hold at 32 and 64."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from eqopt.dialects import arith
from eqopt.dialects.common import integer_kernels as ints
from eqopt.dialects.common.namesakes import perform_as
from eqopt.dialects.common.numeric import I1, INDEX, INTEGERS, Kind, conversion, sample_flags
from eqopt.egraph.terms.attributes import enum
from eqopt.egraph.terms.elementwise import holds_constants
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Op, Signature
from eqopt.egraph.terms.types import Type
from eqopt.egraph.terms.values import Literal

if TYPE_CHECKING:
    from random import Random

_TRAITS = frozenset({"strict", "any_width"})


def _like(twin: Op, name: str, result: Type = INDEX, **attrs: Any) -> Op:
    """The `arith` op without its flags, on scalars of type `index` alone."""

    def check(head: Head) -> bool:
        is_known = not attrs or head["predicate"] in ints.PREDICATES
        return is_known and head.inputs == (INDEX, INDEX) and head.type is result

    def sample(rng: Random, _: Type) -> Signature:
        return (INDEX, INDEX), sample_flags(rng, attrs, predicate=ints.PREDICATES), result

    op = replace(
        twin,
        name=f"index.{name}",
        check=check,
        attrs=attrs,
        traits=_TRAITS,
        constant="index.constant" if result is INDEX else "arith.constant",
        sample=sample,
    )
    perform_as(op, twin.name.removeprefix("arith."))
    return op


constant = replace(
    arith.constant,
    name="index.constant",
    check=lambda head: head.type is INDEX and arith.constant.check(head),
    constant="index.constant",
    sample=lambda rng, _: ((), {"value": Literal.of(INDEX, rng.randint(-2, 8))}, INDEX),
)
holds_constants(constant)

add = _like(arith.addi, "add")
sub = _like(arith.subi, "sub")
mul = _like(arith.muli, "mul")
divs = _like(arith.divsi, "divs")
divu = _like(arith.divui, "divu")
ceildivs = _like(arith.ceildivsi, "ceildivs")
ceildivu = _like(arith.ceildivui, "ceildivu")
floordivs = _like(arith.floordivsi, "floordivs")
rems = _like(arith.remsi, "rems")
remu = _like(arith.remui, "remu")
maxs = _like(arith.maxsi, "maxs")
maxu = _like(arith.maxui, "maxu")
mins = _like(arith.minsi, "mins")
minu = _like(arith.minui, "minu")
shl = _like(arith.shli, "shl")
shrs = _like(arith.shrsi, "shrs")
shru = _like(arith.shrui, "shru")
and_ = _like(arith.andi, "and")
or_ = _like(arith.ori, "or")
xor = _like(arith.xori, "xor")
cmp = _like(arith.cmpi, "cmp", I1, predicate=enum("#index.cmp_predicate<{}>").called("pred"))

_SCALARS = Kind(lambda t: INTEGERS.accepts(t) and not t.is_shaped, INTEGERS.examples)


def _cast(name: str, signed: bool) -> Op:
    return conversion(
        f"index.{name}",
        _SCALARS,
        _SCALARS,
        lambda before, after: before.is_index != after.is_index,
        ints.read_as(signed),
        traits=_TRAITS,
    )


casts = _cast("casts", signed=True)
castu = _cast("castu", signed=False)
perform_as(casts, "index_cast")
perform_as(castu, "index_castui")
