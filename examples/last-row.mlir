// Only the last row of the product is used.
func.func @last(%x: tensor<128x64xf32>, %w: tensor<64x32xf32>) -> tensor<1x32xf32> {
  %p = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<128x64xf32>, tensor<64x32xf32>) -> tensor<128x32xf32>
  %t = stablehlo.tanh %p : tensor<128x32xf32>
  %r = stablehlo.slice %t [127:128, 0:32] : (tensor<128x32xf32>) -> tensor<1x32xf32>
  return %r : tensor<1x32xf32>
}
