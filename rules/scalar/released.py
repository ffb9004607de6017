"""The names of the first release's rules, as instances of the laws that took their place.

Each runs in its law's place on the terms that it covers, so it can still be switched off alone.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from eqopt.egraph.language.laws import Rule, RuleInstance
from eqopt.egraph.terms.operators import OPERATORS
from eqopt.rules import Node
from eqopt.rules.scalar import (
    algebra,
    bitwise,
    clamps,
    comparisons,
    conversions,
    floats,
    integers,
    reals,
    selects,
)

When = Callable[[Node], bool]

_MIN_MAX = [name for name in OPERATORS if name[:3] in ("min", "max")]
_FLOAT_MIN_MAX = [name for name in _MIN_MAX if name.endswith("f")]


def _having(**properties: object) -> list[str]:
    return [
        name
        for name, operator in OPERATORS.items()
        if all(repr(getattr(operator, key)) == repr(value) for key, value in properties.items())
    ]


def _named(op: str) -> When:
    return lambda root: root.op.name == op


def _over(*ops: str) -> When:
    return lambda root: root.args[0].op.name in ops


def _in_tosa(
    name: str, family: str, *laws: Rule, on: Sequence[str] = (), when: When | None = None
) -> None:
    globals()[f"tosa_{name}"] = RuleInstance(f"tosa_{name}", family, laws, "tosa", on, when)


def _on(name: str, family: str, law: Rule, *operators: str) -> None:
    globals()[name] = RuleInstance(name, family, [law], None, operators)


_UNITS = algebra.unit_operand, algebra.unit_operand_refines
_SHRINKING = ("divsi", "shli", "shrsi", "shrui", "tosa.arithmetic_right_shift")

_in_tosa("min_max_at_type_range", "tosa_clamps", *_UNITS, on=_MIN_MAX)
_in_tosa("min_max_to_clamp", "tosa_clamps", clamps.bounds_to_clamp)
_in_tosa("clamp_of_clamp", "tosa_clamps", clamps.clamp_of_clamp)
_in_tosa("clamp_of_min_max", "tosa_clamps", clamps.clamp_of_bound)
_in_tosa("min_max_of_clamp", "tosa_clamps", clamps.bound_of_clamp)
_in_tosa("clamp_to_type_range", "tosa_clamps", clamps.clamp_to_type_range)
_in_tosa("clamp_of_widened", "tosa_clamps", clamps.clamp_of_widened)
_in_tosa("min_max_of_widened", "tosa_clamps", clamps.bound_of_widened)
_in_tosa("clamp_to_point", "tosa_clamps", clamps.clamp_to_point)

_in_tosa("cast_to_same_type", "tosa_casts", conversions.identity_operator, when=_named("tosa.cast"))
_in_tosa("round_integer", "tosa_casts", floats.already_whole, when=_over("tosa.cast"))
_in_tosa(
    "cast_of_cast",
    "tosa_casts",
    conversions.resize_twice,
    conversions.sign_extend_to_float,
    conversions.zero_extend_to_float,
    conversions.convert_after_widening,
    conversions.convert_exact_integer,
    conversions.integer_after_widening,
    conversions.integer_through_float_in_range,
    conversions.nonzero_after_conversion,
)

for _name, _laws in {
    "select_same": [selects.select_same],
    "select_true": [selects.select_true],
    "select_false": [selects.select_false],
    "select_not": [selects.select_on_negation],
    "select_condition": [selects.select_the_condition],
    "select_opposite": [selects.select_the_negation],
    "select_again_if_true": [selects.select_again_if_true],
    "select_again_if_false": [selects.select_again_if_false],
    "select_if_equal": [selects.select_between_equals],
    "select_greater": [selects.select_to_min_max],
    "select_lesser": [selects.select_to_max_min],
}.items():
    _in_tosa(_name, "tosa_selects", *_laws)

_in_tosa("zero_stays_zero", "tosa_algebra", algebra.absorbing_operand, on=_SHRINKING)
_in_tosa("add_then_subtract", "tosa_algebra", algebra.inverse_operand, on=["subi"])
_in_tosa("subtract_then_add", "tosa_algebra", algebra.inverse_operand, on=["addi"])
_in_tosa("abs_of_negated", "tosa_algebra", floats.sign_does_not_matter, when=_over("tosa.negate"))
_in_tosa("not_greater", "tosa_algebra", comparisons.negated_comparison, when=_over("tosa.greater"))

for _name, _laws in {
    "identity": [conversions.identity_operator],
    "unit_operand": [*_UNITS],
    "absorbing_operand": [algebra.absorbing_operand],
    "same_operands": [
        algebra.equal_operands,
        comparisons.compare_with_itself,
        comparisons.compare_float_with_itself,
    ],
    "idempotent": [algebra.idempotent, algebra.min_max_of_itself],
    "repeated_operand": [algebra.repeated_operand, algebra.min_max_again],
    "absorption": [algebra.absorption],
    "merge_constants": [algebra.merge_constant_pair],
    "xor_twice": [algebra.inverse_operand],
    "add_then_subtract_constant": [integers.add_then_subtract_constant],
    "subtract_then_add_constant": [integers.subtract_then_add_constant],
    "subtract_two_constants": [integers.subtract_two_constants],
    "subtract_difference": [integers.subtract_difference],
    "negate_twice": [floats.negate_float_twice],
    "add_negated": [floats.add_negated],
    "subtract_negated": [floats.subtract_negated],
    "multiply_negated": [floats.scale_both_negated],
    "negate_before_scale": [floats.scale_negated_by_constant],
    "negate_after_scale": [floats.negate_scaled],
    "multiply_by_minus_one": [floats.scale_by_minus_one],
    "abs_of_abs": [floats.sign_does_not_matter, floats.applied_twice],
    "round_twice": [floats.already_whole],
    "not_twice": [bitwise.complement_twice],
    "opposite_operands": [bitwise.and_complement, bitwise.or_complement],
    "de_morgan": [bitwise.neither, bitwise.not_both],
    "xor_of_nots": [bitwise.xor_of_complements],
    "xor_with_ones": [bitwise.complement_is_xor],
    "not_greater_equal": [comparisons.negated_comparison],
    "add_float_zero": [reals.add_either_zero],
    "multiply_by_float_zero": [reals.multiply_by_zero],
    "log_of_exp": [reals.logarithm_of_exponential],
    "exp_of_log": [reals.exponential_of_logarithm],
    "reciprocal_twice": [reals.reciprocal_twice],
}.items():
    _in_tosa(_name, "tosa_algebra", *_laws)

_on("right_zero", "integers", algebra.unit_operand, *_having(unit=0))
_on("right_one", "integers", algebra.unit_operand, *_having(unit=1))
_on("right_one_bit", "integers", algebra.unit_operand_refines, *_having(unit=1))
_on("left_zero", "integers", algebra.absorbing_operand, *_having(absorbing=0))
_on("cancels_itself", "integers", algebra.equal_operands, *_having(on_equals=0))
_on("divide_by_itself", "integers", algebra.equal_operands, *_having(on_equals=1))
factor_products = RuleInstance(
    "factor_products",
    "integers",
    [algebra.factor_common_operand, integers.factor_flagged_products],
    operators=["addi", "subi"],
)
_on("add_then_subtract", "integers", algebra.inverse_operand, "subi")
_on("subtract_then_add", "integers", algebra.inverse_operand, "addi")

_on("all_ones_unit", "bitwise", algebra.unit_operand, *_having(unit=-1))
_on("all_ones_absorbs", "bitwise", algebra.absorbing_operand, *_having(absorbing=-1))
_on("max_with_least", "bitwise", algebra.unit_operand, "maxsi")
_on("min_with_greatest", "bitwise", algebra.unit_operand, "minsi")
_on("min_with_least", "bitwise", algebra.absorbing_operand, "minsi")
_on("max_with_greatest", "bitwise", algebra.absorbing_operand, "maxsi")
de_morgan = RuleInstance("de_morgan", "bitwise", [bitwise.neither, bitwise.not_both])
_on("xor_twice", "bitwise", algebra.inverse_operand, "xori")
_on("factor_mask", "bitwise", algebra.factor_common_operand, "xori")
_on("factor_lattice", "bitwise", algebra.factor_common_operand, *_having(idempotent=True))

_on("add_float_zero", "floats", algebra.unit_operand_refines, "addf", "subf")
_on("scale_by_one", "floats", algebra.unit_operand_refines, "mulf", "divf")
_on("min_max_unit", "floats", algebra.unit_operand_refines, *_FLOAT_MIN_MAX)
_on("min_max_absorbed", "floats", algebra.absorbing_operand, *_FLOAT_MIN_MAX)
