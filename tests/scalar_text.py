"""Scalar programs from one-line expressions, such as `addi(x, 1, overflow=nsw)`.

`x`, `y` and `z` are i32; `a`, `b` and `d` are f32; `c` is i1 and `n` an index. A suffix gives
another width (`x8`, `a64`), and `xs` and `xq` are a vector and a dynamic tensor. A number takes
the type of the operand beside it, `k(3, i8)` states one, and a conversion's last argument is its
type. A tuple gives several results, and equal subexpressions are one op.
"""

import re

import numpy as np
from support import optimised

from eqopt.dialects import records
from eqopt.dialects.common.numeric import FAST
from eqopt.egraph.terms.types import Type, scalar, tensor_of, vector_of
from eqopt.egraph.terms.values import Literal
from eqopt.frontend.bindings import ir
from eqopt.frontend.text.parse import parse
from eqopt.rules import arith, math, ub
from eqopt.rules.registry import builtin

BEYOND_ARITH = {
    *("identity_operator", "nonzero_after_conversion", "complement_is_xor"),
    *("negation_is_subtraction", "select_again_if_true", "select_again_if_false"),
    *("add_then_subtract_constant", "subtract_then_add_constant", "subtract_two_constants"),
}
"""Laws for ops or operands that these programs cannot have. test_dialects.py has their cases."""

_COMMUTING = {name for name, op in records().items() if op.commutes.__name__ == "always"}


class _Value:
    def __init__(self, name, type_):
        self.name, self.type = name, type_


class _Program(dict):
    def __init__(self):
        super().__init__(inf=np.inf, nan=np.nan, fast=FAST, nsw=("nsw",), nuw=("nuw",))
        self.update(
            {flag: (flag,) for flag in FAST}, k=self.constant, poison=self.poison, tuple=tuple
        )
        self.arguments, self.lines = {}, {}

    def __missing__(self, name):
        if re.fullmatch(r"i\d+|b?f\d\w+|index", name):
            return scalar(name)
        if variable := re.fullmatch(r"([xyzabdcn])(\d*)([sq]?)", name):
            letter, width, shape = variable.groups()
            kind = "f" if letter in "abd" else "i"
            type_ = scalar({"c": "i1", "n": "index"}.get(letter, kind + (width or "32")))
            type_ = {"s": vector_of([4], type_), "q": tensor_of([-1], type_)}.get(shape, type_)
            return self.arguments.setdefault(name, _Value(f"%{name}", type_))
        op = getattr(arith, name, None) or getattr(math, name)
        return lambda *operands, **attrs: self.apply(op, list(operands), attrs)

    def line(self, text, type_):
        name = self.lines.setdefault((text, len(type_.parts) or 1), f"%{len(self.lines)}")
        parts = [_Value(f"{name}#{i}", part) for i, part in enumerate(type_.parts)]
        return parts or _Value(name, type_)

    def constant(self, number, type_):
        data = Literal.of(type_, number).data
        text = f"0x{int(data.view(f'u{data.itemsize}')):X}" if type_.is_float else str(data)
        text = f"dense<{text}>" if type_.is_shaped else text
        return self.line(f"arith.constant {text} : {type_}", type_)

    def poison(self, type_):
        return self.apply(ub.poison, [type_], {})

    def apply(self, op, operands, attrs):
        type_ = operands.pop() if isinstance(operands[-1], Type) else None
        if operands and isinstance(operands[0], str):
            attrs["predicate"] = operands.pop(0)
        values = [item for item in operands if isinstance(item, _Value)]
        operands = [v if v in values else self.constant(v, values[-1].type) for v in operands]
        inputs = tuple(value.type for value in operands)
        type_ = type_ or op.infer(inputs, attrs)
        spelled = [
            f"{op.attrs[k].mlir_name or k} = {op.attrs[k].write(v)}" for k, v in attrs.items()
        ]
        return self.line(
            f'"{op.name}"({", ".join(value.name for value in operands)}) {{{", ".join(spelled)}}}'
            f" : ({', '.join(map(str, inputs))}) -> ({', '.join(map(str, type_.parts or [type_]))})",
            type_,
        )


def program(expression):
    scope = _Program()
    results = eval(expression, {}, scope)
    results = results if isinstance(results, tuple) else (results,)
    types = ", ".join(str(value.type) for value in results)
    arguments = ", ".join(
        f'{v.name}: {v.type} {{is.a = "{k}"}}' for k, v in scope.arguments.items()
    )
    lines = [f"{name}:{count} = {text}" for (text, count), name in scope.lines.items()]
    lines.append(f"return {', '.join(value.name for value in results)} : {types}")
    return f"func.func @main({arguments}) -> ({types}) {{\n" + "\n".join(lines) + "\n}\n"


def outline(text):
    """The results as trees, whatever the order of ops and of commuting operands."""
    module = parse(text, "<test>")
    function = module.body.operations[0]

    def tree(value):
        if isinstance(value.owner, ir.Block):
            return str(function.attributes["arg_attrs"][ir.BlockArgument(value).arg_number])
        op = value.owner.operation
        operands = [tree(operand) for operand in op.operands]
        if op.name in _COMMUTING:
            operands[:2] = sorted(operands[:2])
        attrs = [str(op.attributes[i].attr) for i in range(len(op.attributes))]
        attrs = [attr for attr in attrs if "<none>" not in attr]
        return f"{op.name}#{ir.OpResult(value).result_number}{attrs}({', '.join(operands)}):{value.type}"

    *_, terminator = function.regions[0].blocks[0].operations
    return [tree(value) for value in terminator.operands]


def assert_becomes(before, after, **options):
    assert outline(optimised(program(before), **options).ir) == outline(program(after))


def assert_rule(rule, before, after, near_miss):
    """Alone, the rule turns `before` into `after` (None: it only fires), and spares `near_miss`."""
    if after is None:
        assert rule in optimised(program(before), rules=rule).rules_fired
    else:
        assert_becomes(before, after, rules=rule)
    assert rule not in optimised(program(near_miss), rules=rule).rules_fired


def table(text):
    """Rows of cells between bars; `-` is None."""
    rows = [[cell.strip() for cell in line.split(" | ")] for line in text.strip().splitlines()]
    return [tuple(None if cell == "-" else cell for cell in row) for row in rows]


def rules_of(module):
    return {rule.name for rule in builtin() if rule.family == module}
