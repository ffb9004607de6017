// WHAT: A reduce over no element gives its initial value, one over a unit axis still applies it,
//   and two reduces in a row apply theirs twice. A sum of -0.0 from 0.0 is 0.0.
// ARGS: [[[-0.0], [-3.0]], [[1, 9], [4, 2]]]
// GIVES: [[0.0, -3.0], [1.0, 1.0], 12, [7, 7]]
func.func @main(%x: tensor<2x1xf32>, %n: tensor<2x2xi32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<i32>, tensor<2xi32>) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %seven = stablehlo.constant dense<7> : tensor<i32>
  %twelve = stablehlo.constant dense<12> : tensor<i32>
  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x1xf32>, tensor<f32>) -> tensor<2xf32>
  %most = stablehlo.reduce(%x init: %one) applies stablehlo.maximum across dimensions = [1] : (tensor<2x1xf32>, tensor<f32>) -> tensor<2xf32>
  %rows = stablehlo.reduce(%n init: %twelve) applies stablehlo.maximum across dimensions = [1] : (tensor<2x2xi32>, tensor<i32>) -> tensor<2xi32>
  %all = stablehlo.reduce(%rows init: %seven) applies stablehlo.maximum across dimensions = [0] : (tensor<2xi32>, tensor<i32>) -> tensor<i32>
  %none = stablehlo.slice %n [0:2, 0:0] : (tensor<2x2xi32>) -> tensor<2x0xi32>
  %empty = stablehlo.reduce(%none init: %seven) applies stablehlo.maximum across dimensions = [1] : (tensor<2x0xi32>, tensor<i32>) -> tensor<2xi32>
  return %sum, %most, %all, %empty : tensor<2xf32>, tensor<2xf32>, tensor<i32>, tensor<2xi32>
}
