// WHAT: Slices that meet are not their source if they are strided, swapped, or joined along
//   another axis. A vector joined to itself is not each element repeated.
// ARGS: [[[1, 2], [3, 4]], [5, 6, 7, 8]]
// GIVES: [[[3, 4], [1, 2]], [[1], [3], [2], [4]], [5, 7, 6, 8], [5, 6, 7, 8, 5, 6, 7, 8]]
func.func @main(%m: tensor<2x2xi32>, %v: tensor<4xi32>) -> (tensor<2x2xi32>, tensor<4x1xi32>, tensor<4xi32>, tensor<8xi32>) {
  %top = stablehlo.slice %m [0:1, 0:2] : (tensor<2x2xi32>) -> tensor<1x2xi32>
  %bottom = stablehlo.slice %m [1:2, 0:2] : (tensor<2x2xi32>) -> tensor<1x2xi32>
  %swapped = stablehlo.concatenate %bottom, %top, dim = 0 : (tensor<1x2xi32>, tensor<1x2xi32>) -> tensor<2x2xi32>
  %left = stablehlo.slice %m [0:2, 0:1] : (tensor<2x2xi32>) -> tensor<2x1xi32>
  %right = stablehlo.slice %m [0:2, 1:2] : (tensor<2x2xi32>) -> tensor<2x1xi32>
  %stacked = stablehlo.concatenate %left, %right, dim = 0 : (tensor<2x1xi32>, tensor<2x1xi32>) -> tensor<4x1xi32>
  %even = stablehlo.slice %v [0:4:2] : (tensor<4xi32>) -> tensor<2xi32>
  %odd = stablehlo.slice %v [1:4:2] : (tensor<4xi32>) -> tensor<2xi32>
  %parted = stablehlo.concatenate %even, %odd, dim = 0 : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  %twice = stablehlo.concatenate %v, %v, dim = 0 : (tensor<4xi32>, tensor<4xi32>) -> tensor<8xi32>
  return %swapped, %stacked, %parted, %twice : tensor<2x2xi32>, tensor<4x1xi32>, tensor<4xi32>, tensor<8xi32>
}
