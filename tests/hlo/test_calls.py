import pytest
from support import op_names, optimised

from eqopt.hlo import calls

CALLER = """func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {
  %a = call @minus(%x) CALL : (tensor<2xi32>) -> tensor<2xi32>
  %b = call @minus(%a) CALL : (tensor<2xi32>) -> tensor<2xi32>
  return %b : tensor<2xi32>
}
func.func private @minus(%x: tensor<2xi32> ARGUMENT) -> tensor<2xi32> {
  %y = stablehlo.negate %x : tensor<2xi32>
  return %y : tensor<2xi32>
}
"""


def caller(call="", argument=""):
    return CALLER.replace("CALL", call).replace("ARGUMENT", argument)


def test_rules_see_through_calls():
    result = optimised(caller(argument='{jax.arg_info = "x"}'), check=True)
    assert (result.check, result.rules_fired["inline_calls"]) == ("refines", 2)
    assert "@minus" not in result.ir


@pytest.mark.parametrize(
    "text",
    [
        caller(call='{mhlo.frontend_attributes = {inlineable = "false"}}'),
        caller(argument='{mhlo.sharding = "{replicated}"}'),
        caller().replace("private ", ""),
        caller().replace(
            "%y = stablehlo.negate %x :",
            "%n = stablehlo.negate %x : tensor<2xi32>\n%y = call @minus(%n) : (tensor<2xi32>) ->",
        ),
    ],
    ids=["attribute", "sharding", "public", "recursive"],
)
def test_a_call_that_says_more_stays(text):
    assert op_names(optimised(text).ir)[:2] == ["func.call"] * 2


def test_a_function_that_something_else_names_stays():
    composite = '%b = stablehlo.composite "my.minus" %a {decomposition = @minus}'
    result = optimised(caller().replace("%b = call @minus(%a)", composite), check=True)
    assert op_names(result.ir) == ["stablehlo.negate", "stablehlo.composite", "stablehlo.negate"]
    assert result.check == "refines"


def test_growth_is_bounded(monkeypatch):
    monkeypatch.setattr(calls, "MOST_COPIED_OPS", 0)
    signature = "(tensor<i32>) -> tensor<i32>"
    text = "func.func private @f0(%x: tensor<i32>) -> tensor<i32> { %y = stablehlo.abs %x : tensor<i32> return %y : tensor<i32> }"
    for n in range(1, 41):
        text += f"""func.func {"private" * (n < 40)} @f{n}(%x: tensor<i32>) -> tensor<i32> {{
          %y = call @f{n - 1}(%x) : {signature} %z = call @f{n - 1}(%y) : {signature} return %z : tensor<i32> }}"""
    assert len(op_names(optimised(text, rules="square_is_product").ir)) < 400
