// WHAT: The middle type of two converts counts: it rounds, truncates, tests for zero or loses the
//   sign, and a float cannot hold every integer.
// ARGS: [[2049.0, -2.5], [-2, 16777217]]
// GIVES: [[2048.0, -2.5], [2049.0, -2.0], [1, 1], [254, 1], [-2, 16777216]]
func.func @main(%x: tensor<2xf32>, %n: tensor<2xi32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) {
  %half = stablehlo.convert %x : (tensor<2xf32>) -> tensor<2xf16>
  %rounded = stablehlo.convert %half : (tensor<2xf16>) -> tensor<2xf32>
  %integer = stablehlo.convert %x : (tensor<2xf32>) -> tensor<2xi32>
  %whole = stablehlo.convert %integer : (tensor<2xi32>) -> tensor<2xf32>
  %flag = stablehlo.convert %n : (tensor<2xi32>) -> tensor<2xi1>
  %nonzero = stablehlo.convert %flag : (tensor<2xi1>) -> tensor<2xi32>
  %byte = stablehlo.convert %n : (tensor<2xi32>) -> tensor<2xi8>
  %unsigned = stablehlo.convert %byte : (tensor<2xi8>) -> tensor<2xui8>
  %low = stablehlo.convert %unsigned : (tensor<2xui8>) -> tensor<2xi32>
  %float = stablehlo.convert %n : (tensor<2xi32>) -> tensor<2xf32>
  %near = stablehlo.convert %float : (tensor<2xf32>) -> tensor<2xi32>
  return %rounded, %whole, %nonzero, %low, %near : tensor<2xf32>, tensor<2xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>
}
