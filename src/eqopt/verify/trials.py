"""Running both sides of an instance on the same values, and judging what they give."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np

from eqopt.check.choices import Choices
from eqopt.check.refinement import Leeway, wrong_lanes
from eqopt.dialects.common.kernels import bits_of, doubles
from eqopt.egraph.language.one_way import ROUNDING_PACKS as ROUNDING_PACKS
from eqopt.egraph.terms.nodes import Node, postorder
from eqopt.egraph.terms.types import Unfit
from eqopt.egraph.terms.values import Value, dtype_of
from eqopt.verify.samples import Sampler, Values, evaluate
from eqopt.verify.search import Instance, leaves_of

_ROUNDING_FLAGS = frozenset({"reassoc", "arcp", "contract", "afn"})
_RETRIES = 6
_NAN_VARIANTS = (1, 2, 5)  # either sign, and another payload


@dataclass
class Counterexample(Exception):
    instance: Instance
    fault: str
    values: Values


class Trial:
    """Tests one instance. `run` raises a `Counterexample` if the rule is wrong on it."""

    def __init__(self, instance: Instance, pack: str) -> None:
        self.instance = instance
        self.before, self.after = postorder([instance.before]), postorder([instance.after])
        self.leaves = leaves_of(instance.before, instance.after)
        self.conclusive_runs = 0
        self.needed_tolerance = False
        # Flags let one op choose among results. They never make two terms equal.
        flags = set() if instance.unions else fastmath_flags(self.before)
        self.may_round = pack in ROUNDING_PACKS or bool(flags & _ROUNDING_FLAGS)
        self.ignores_zero_sign = pack in ROUNDING_PACKS or "nsz" in flags
        gained = fastmath_flags(self.after) - fastmath_flags(self.before) - {"nnan", "ninf"}
        if gained and pack not in ROUNDING_PACKS:
            raise Counterexample(instance, f"the result gains the flags {sorted(gained)}", {})

    def run(self, rng: Random, style: str) -> None:
        """Draw values, and draw again under each op that is undefined on them."""
        sampler = Sampler(rng, self.before + self.after, style)
        try:
            inputs = {leaf: sampler.value(leaf.type) for leaf in self.leaves}
            for _ in range(_RETRIES):
                culprit = self.judge(inputs)
                if culprit is None or not (leaves := leaves_of(culprit)):
                    return
                for leaf in rng.choice((leaves, [rng.choice(leaves)])):
                    inputs[leaf] = sampler.value(leaf.type)
        except Unfit:  # an op or a type without a meaning
            return

    def judge(self, inputs: Values) -> Node | None:
        """Compare the sides on these inputs. Returns the op that is undefined on them, if any."""
        instance, values = self.instance, dict(inputs)
        undefined = evaluate(self.before, values)
        if undefined and not instance.unions:
            return undefined[0]
        undefined_after = evaluate(self.after, values)
        if undefined and undefined_after:
            return undefined[0]
        if undefined:
            fault = f"only the first is undefined ({undefined[1]}), so this is no `equal`"
        elif undefined_after:
            fault = f"only the second is undefined ({undefined_after[1]})"
        else:
            fault = self._difference(values) or self._lost_nan_bits(inputs, values)
        if fault:
            raise Counterexample(instance, fault, values)
        return None

    def _difference(self, values: Values) -> str:
        type_ = self.instance.before.type
        sides = (values[self.instance.before], values[self.instance.after])
        pairs = zip(type_.parts, *sides) if type_.parts else [(type_, *sides)]
        conclusive = True
        for part, a, b in pairs:
            if a.data.shape != b.data.shape:
                return "the shapes differ"
            if (b.mask & ~a.mask).any():
                if not self.may_round or _is_tame(values):
                    return "only the second is poison"
                conclusive = False
            if self.instance.unions and (a.mask & ~b.mask).any():
                return "only the first is poison, so this is no `equal`"
            differs = wrong_lanes(a, b, Leeway(None, self.ignores_zero_sign)) & ~b.mask
            if not differs.any():
                continue
            if not self.may_round:
                return "the values differ"
            if not _is_tame(values):
                conclusive = False
            elif not part.real.is_float or (differs & ~_close(a, b, values)).any():
                return "the values differ by more than rounding"
            else:
                self.needed_tolerance = True
        self.conclusive_runs += conclusive
        return ""

    def _lost_nan_bits(self, inputs: Values, values: Values) -> str:
        """A move, or a change of sign, keeps a NaN's other bits. Arithmetic need not."""
        before, after = self.instance.before, self.instance.after
        if self.may_round or not before.type.is_float:
            return ""
        nans = np.isnan(doubles(values[before].data)) & ~values[before].mask
        if not nans.any():
            return ""
        runs = [dict(inputs) for _ in _NAN_VARIANTS]
        for run, variant in zip(runs, _NAN_VARIANTS):
            if evaluate(self.before + self.after, run, Choices(variant)):
                return ""
        old, new = (np.stack([bits_of(run[side].data) for run in runs]) for side in (before, after))
        differs = nans & (old != new).any(0)
        if (differs & (old == old[0]).all(0)).any():
            return "only the first fixes the bits of a NaN"
        # Extraction cannot put a term in the place of a part of it.
        is_mutual = self.instance.unions and after not in self.before
        if is_mutual and (differs & (new == new[0]).all(0)).any():
            return "only the second fixes the bits of a NaN, so this is no `equal`"
        return ""


def fastmath_flags(nodes: list[Node]) -> set[str]:
    return {flag for node in nodes for flag in node.attrs.get("fastmath", ())}


def _floats(values: Values) -> list[tuple[Node, np.ndarray]]:
    return [(node, abs(_wide(v))) for node, v in values.items() if node.type.real.is_float]


def _wide(value: Value) -> np.ndarray:
    with np.errstate(invalid="ignore"):  # a signalling NaN
        return value.data.astype(complex) if value.data.dtype.kind == "c" else doubles(value.data)


def _is_tame(values: Values) -> bool:
    """Whether roundings stay small: no float is near overflow or underflow, or has 8 bits."""
    return all(
        node.type.width >= 16 and ((sizes == 0) | ((sizes > 2**-10) & (sizes < 2**10))).all()
        for node, sizes in _floats(values)
    )


def _close(a: Value, b: Value, values: Values) -> Any:
    """Within a few roundings, in the coarsest format, of the largest number on the way."""
    import ml_dtypes

    floats = _floats(values)
    unit = max(float(ml_dtypes.finfo(dtype_of(node.type.real)).eps) for node, _ in floats)
    largest = max(sizes.max(initial=0) for _, sizes in floats)
    return abs(_wide(a) - _wide(b)) <= min(64 * unit, 1 / 8) * largest
