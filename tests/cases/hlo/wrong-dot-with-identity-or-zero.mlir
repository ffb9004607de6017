// WHAT: The zeros of an identity matrix still meet an infinity, and so do those of a zero matrix.
// ARGS: [[Infinity, 2.0]]
// GIVES: [[Infinity, NaN], [NaN, NaN]]
func.func @main(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %rows = stablehlo.iota dim = 0 : tensor<2x2xi32>
  %columns = stablehlo.iota dim = 1 : tensor<2x2xi32>
  %diagonal = stablehlo.compare EQ, %rows, %columns : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi1>
  %eye = stablehlo.convert %diagonal : (tensor<2x2xi1>) -> tensor<2x2xf32>
  %zeros = stablehlo.constant dense<0.0> : tensor<2x2xf32>
  %same = stablehlo.dot_general %eye, %x, contracting_dims = [1] x [0] : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %none = stablehlo.dot_general %zeros, %x, contracting_dims = [1] x [0] : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %same, %none : tensor<2xf32>, tensor<2xf32>
}
