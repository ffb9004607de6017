// WHAT: A sum over repeats multiplies, where a maximum does not. Booleans are added by `or`, and
//   the maximum of unsigned bytes is not that of signed ones.
// ARGS: [[200, 3], [true, false]]
// GIVES: [[144, 6], 200, [true, false]]
func.func @main(%x: tensor<2xui8>, %p: tensor<2xi1>) -> (tensor<2xui8>, tensor<ui8>, tensor<2xi1>) {
  %zero = stablehlo.constant dense<0> : tensor<ui8>
  %no = stablehlo.constant dense<false> : tensor<i1>
  %xs = stablehlo.broadcast_in_dim %x, dims = [1] : (tensor<2xui8>) -> tensor<2x2xui8>
  %sum = stablehlo.reduce(%xs init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<2x2xui8>, tensor<ui8>) -> tensor<2xui8>
  %most = stablehlo.reduce(%xs init: %zero) applies stablehlo.maximum across dimensions = [0, 1] : (tensor<2x2xui8>, tensor<ui8>) -> tensor<ui8>
  %ps = stablehlo.broadcast_in_dim %p, dims = [1] : (tensor<2xi1>) -> tensor<2x2xi1>
  %any = stablehlo.reduce(%ps init: %no) applies stablehlo.add across dimensions = [0] : (tensor<2x2xi1>, tensor<i1>) -> tensor<2xi1>
  return %sum, %most, %any : tensor<2xui8>, tensor<ui8>, tensor<2xi1>
}
