// WHAT: A shift by the width or more shifts every bit out, so two shifts do not add up modulo anything,
//   and a shift of a number by itself is not undefined.
// ARGS: [[-128, 77, 9]]
// GIVES: [[0, 0, 0], [-1, 0, 0], [-1, 0, 0]]
func.func @main(%x: tensor<3xi8>) -> (tensor<3xi8>, tensor<3xi8>, tensor<3xi8>) {
  %five = stablehlo.constant dense<5> : tensor<3xi8>
  %up = stablehlo.shift_left %x, %five : tensor<3xi8>
  %out = stablehlo.shift_left %up, %five : tensor<3xi8>
  %down = stablehlo.shift_right_arithmetic %x, %five : tensor<3xi8>
  %sign = stablehlo.shift_right_arithmetic %down, %five : tensor<3xi8>
  %self = stablehlo.shift_right_arithmetic %x, %x : tensor<3xi8>
  return %out, %sign, %self : tensor<3xi8>, tensor<3xi8>, tensor<3xi8>
}
