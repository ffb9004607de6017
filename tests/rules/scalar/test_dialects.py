"""One statement of a law serves every dialect."""

import pytest
from scalar_text import BEYOND_ARITH
from support import fires, function, op_names, optimised

T, BITS = "tensor<2xi32>", "tensor<2xi1>"

SPELLINGS = {
    "arith": lambda op, a, b: f"arith.{op}i {a}, {b} : {T}",
    "tosa": lambda op, a, b: f"tosa.{op} {a}, {b} : ({T}, {T}) -> {T}",
    "stablehlo": lambda op, a, b: f"stablehlo.{op.replace('sub', 'subtract')} {a}, {b} : {T}",
    "linalg": lambda op, a, b: (
        f"linalg.map {{ arith.{op}i }} ins({a}, {b} : {T}, {T}) outs(%room : {T})"
    ),
}


def program(body, result=T):
    return function(f"%x: {T}, %y: {T}, %c: {BITS}, %room: {T}", body, result)


@pytest.mark.parametrize("dialect", SPELLINGS)
def test_a_law_builds_in_the_dialect_that_it_matched(dialect):
    spell = SPELLINGS[dialect]
    summed = f"%s = {spell('add', '%x', '%y')}\n"
    assert op_names(optimised(program(f"{summed}%r = {spell('sub', '%s', '%y')}")).ir) == []
    kept = op_names(optimised(program(f"{summed}%r = {spell('sub', '%y', '%room')}")).ir)
    assert kept[0].startswith(dialect)


def hlo(op, *operands, types=T):
    return f"stablehlo.{op} {', '.join(operands)} : {types}"


def select(*operands):
    return f"tosa.select {', '.join(operands)} : ({BITS}, {T}, {T}) -> {T}"


def with_constants(first, second, swapped=False):
    numbers = "".join(
        f"%{name} = stablehlo.constant dense<{data}> : {T}\n"
        for name, data in (("a", [1, 2]), ("b", [5, 7]))
    )
    last = ("%b", "%s") if swapped else ("%s", "%b")
    return f"{numbers}%s = {hlo(first, '%x', '%a')}\n%r = {hlo(second, *last)}"


def against(op, number):
    return f"%k = stablehlo.constant dense<{number}> : {T}\n%r = {hlo(op, '%k', '%x')}"


def converted(middle):
    return (
        f"%w = {hlo('convert', '%x', types=f'({T}) -> tensor<2x{middle}>')}\n"
        f"%n = {hlo('convert', '%w', types=f'(tensor<2x{middle}>) -> {BITS}')}\n"
        f"%r = {hlo('select', '%n', '%x', '%y', types=f'{BITS}, {T}')}"
    )


# Where each fires, and where it must not.
CASES = {
    "identity_operator": (f"%r = {hlo('convert', '%x')}", converted("i8")),
    "nonzero_after_conversion": (converted("i64"), converted("i8")),
    "complement_is_xor": (against("xor", -1), against("xor", 1)),
    "negation_is_subtraction": (against("subtract", 0), against("subtract", 1)),
    "select_again_if_true": (
        f"%s = {select('%c', '%x', '%y')}\n%r = {select('%c', '%s', '%room')}",
        f"%s = {select('%c', '%x', '%y')}\n%r = {select('%c', '%room', '%s')}",
    ),
    "select_again_if_false": (
        f"%s = {select('%c', '%x', '%y')}\n%r = {select('%c', '%room', '%s')}",
        f"%s = {select('%c', '%x', '%y')}\n%r = {select('%c', '%s', '%room')}",
    ),
    "add_then_subtract_constant": (
        with_constants("add", "subtract"),
        with_constants("add", "subtract", swapped=True),
    ),
    "subtract_then_add_constant": (
        with_constants("subtract", "add"),
        with_constants("multiply", "add"),
    ),
    "subtract_two_constants": (
        with_constants("subtract", "subtract"),
        with_constants("subtract", "subtract", swapped=True),
    ),
}


@pytest.mark.parametrize("rule", sorted(BEYOND_ARITH))
def test_a_law_that_arith_has_no_use_for(rule):
    body, near_miss = CASES[rule]
    result = optimised(program(body), rules=rule, check=True)
    assert any(name.endswith(rule) for name in result.rules_fired)
    assert result.check == "refines"
    assert not fires(rule, program(near_miss))
