"""What the records of `arith`, `math` and `index` share: flags, typing, cost and samples.

Their trait `strict` says that a poison lane of any operand makes that lane of the result poison.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from eqopt.dialects.common.kernels import ROUNDING_MODES, Kernel, doubles, either, lanewise
from eqopt.egraph.terms.attributes import UNIT, Attr, numbered
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs, Op, Signature, always, never
from eqopt.egraph.terms.types import Type, results_of, scalar
from eqopt.egraph.terms.values import Value

if TYPE_CHECKING:
    from random import Random

I1, INDEX = scalar("i1"), scalar("index")
FAST = ("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn")
"""All fastmath flags, in the order in which an op's `fastmath` lists them."""


def _flag_set(keyword: str, separator: str, names: Mapping[str, tuple[str, ...]]) -> Attr:
    spellings = {flags: name for name, flags in names.items()}

    def read(text: str) -> tuple[str, ...]:
        listed = text.partition("<")[2].removesuffix(">")
        return names.get(listed, tuple(listed.split(separator)))

    def write(flags: tuple[str, ...]) -> str:
        return f"#arith.{keyword}<{spellings.get(flags, separator.join(flags))}>"

    return Attr(read, write, default=())


OVERFLOW = {"overflow": _flag_set("overflow", ", ", {"none": ()}).called("overflowFlags")}
FASTMATH = {"fastmath": _flag_set("fastmath", ",", {"none": (), "fast": FAST})}
ROUNDING = {"rounding": numbered("i32", *ROUNDING_MODES).optional().called("roundingmode")}
EXACT = {"exact": UNIT.called("isExact")}
NNEG = {"nneg": UNIT.called("nonNeg")}

_FLAG_SAMPLES: dict[str, tuple[Any, ...]] = {
    "overflow": ((), (), (), ("nsw",), ("nuw",), ("nsw", "nuw")),
    "fastmath": (*[()] * 6, ("nnan",), ("nsz",), ("nnan", "ninf"), ("contract",), FAST),
    "rounding": (*[None] * 20, *ROUNDING_MODES),
    "exact": (False, False, True),
    "nneg": (False, False, True),
}


@dataclass(frozen=True)
class Kind:
    """A family of element types, and a few of its members for samples."""

    accepts: Callable[[Type], bool]
    examples: tuple[str, ...]

    def pick(self, rng: Random, type_: Type) -> Type:
        """`type_` if it is of this kind, or else one of its shape that is."""
        return type_ if self.accepts(type_) else self.any(rng, type_)

    def any(self, rng: Random, type_: Type) -> Type:
        return type_.with_element(scalar(rng.choice(self.examples)))


_WIDTHS = ("i1", "i8", "i16", "i32", "i64")
INTEGERS = Kind(lambda t: t.is_signless and t.width > 0, (*_WIDTHS, "index"))
FIXED_INTEGERS = Kind(lambda t: INTEGERS.accepts(t) and not t.is_index, _WIDTHS)
# MLIR's versions disagree on the width of tf32, so its casts cannot be checked.
FLOATS = Kind(lambda t: t.is_float and t.element.text != "tf32", ("f16", "bf16", "f32", "f64"))


def work(factor: int) -> Callable[[Head], int]:
    """So many passes over the widest operand or result."""
    return lambda head: factor * max(1, *(t.nominal_bytes for t in (head.type, *head.inputs)))


def sample_flags(rng: Random, attrs: Mapping[str, Attr], **choices: tuple[Any, ...]) -> Attrs:
    return {name: rng.choice(choices.get(name) or _FLAG_SAMPLES[name]) for name in attrs}


def same_type(type_: Type) -> Type:
    return type_


def booleans(type_: Type) -> Type:
    return type_.with_element(I1)


def under_fastmath(kernel: Kernel) -> Kernel:
    """With `nnan` or `ninf`, such an operand or result makes the lane poison."""

    def flagged(head: Head, *arrays: np.ndarray) -> Any:
        result = kernel(head, *arrays)
        flags = head["fastmath"]
        if not flags:
            return result
        data, poison = result if isinstance(result, tuple) else (result, None)
        for type_, array in zip((head.type, *head.inputs), (data, *arrays)):
            for flag, test in (("nnan", np.isnan), ("ninf", np.isinf)):
                if flag in flags and type_.is_float:
                    poison = either(poison, test(doubles(array)))
        return data, poison

    return flagged


def uniform(
    name: str,
    kind: Kind,
    arity: int,
    kernel: Kernel,
    *,
    attrs: Mapping[str, Attr] | None = None,
    cost: int = 1,
    commutes: bool = False,
    result: Callable[[Type], Type] = same_type,
    predicates: tuple[str, ...] = (),
    **fields: Any,
) -> Op:
    """An elementwise op whose operands all have one type."""
    declared = attrs or {}

    def check(head: Head) -> bool:
        inputs = head.inputs
        return (
            len(inputs) == arity
            and kind.accepts(inputs[0])
            and inputs.count(inputs[0]) == arity
            and head.type is result(inputs[0])
            and (not predicates or head.attrs.get("predicate") in predicates)
        )

    def sample(rng: Random, type_: Type) -> Signature:
        type_ = kind.pick(rng, type_)
        return (type_,) * arity, sample_flags(rng, declared, predicate=predicates), result(type_)

    record: dict[str, Any] = {
        "check": check,
        "infer": lambda inputs, _: result(inputs[0]),
        "compute": lanewise(under_fastmath(kernel) if "fastmath" in declared else kernel),
        "work": work(cost),
        "attrs": declared,
        "lanes": arity,
        "commutes": always if commutes else never,
        "traits": frozenset({"strict"}),
        "sample": sample,
    }
    return Op(name, **record | fields)


def conversion(
    name: str,
    source: Kind,
    target: Kind,
    allows: Callable[[Type, Type], bool],
    kernel: Kernel,
    attrs: Mapping[str, Attr] | None = None,
    **fields: Any,
) -> Op:
    """An op that changes the element type and keeps the shape."""
    declared = attrs or {}

    def fits(before: Type, after: Type) -> bool:
        return (
            before.is_ranked
            and source.accepts(before)
            and target.accepts(after)
            and after is before.with_element(after.element)
            and allows(before.element, after.element)
        )

    def sample(rng: Random, type_: Type) -> Signature | None:
        for attempt in range(40):
            before = source.pick(rng, type_) if attempt < 20 else source.any(rng, type_)
            if fits(before, after := target.any(rng, before)):
                return (before,), sample_flags(rng, declared), after
        return None

    record: dict[str, Any] = {
        "check": lambda head: len(head.inputs) == 1 and fits(head.inputs[0], head.type),
        "compute": lanewise(under_fastmath(kernel) if "fastmath" in declared else kernel),
        "work": work(1),
        "attrs": declared,
        "lanes": 1,
        "traits": frozenset({"strict"}),
        "sample": sample,
    }
    return Op(name, **record | fields)


def paired(
    name: str,
    kind: Kind,
    arity: int,
    first: Kernel,
    second: Kernel,
    second_type: Callable[[Type], Type] = same_type,
    **fields: Any,
) -> Op:
    """An elementwise op with two results. It has no `lanes`: their laws are for one result."""
    kernels = (first, second)
    if "fastmath" in fields.get("attrs", ()):
        kernels = (under_fastmath(first), under_fastmath(second))

    def compute(head: Head, *values: Value) -> tuple[Value, ...]:
        return tuple(
            lanewise(kernel)(Head.of(head.op, head.inputs, head.attrs, part), *values)
            for kernel, part in zip(kernels, head.type.parts)
        )

    return uniform(
        name,
        kind,
        arity,
        first,
        result=lambda type_: results_of((type_, second_type(type_))),
        compute=compute,
        lanes=0,
        traits=frozenset({"strict", "paired"}),
        **fields,
    )
