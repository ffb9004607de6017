// A transpose and a broadcast that only feed an addition. Its indexing maps can do both.
func.func @main(%x: tensor<64x32xf32>, %bias: tensor<64xf32>) -> tensor<32x64xf32> {
  %room = tensor.empty() : tensor<32x64xf32>
  %turned = linalg.transpose ins(%x : tensor<64x32xf32>) outs(%room : tensor<32x64xf32>) permutation = [1, 0]
  %rows = linalg.broadcast ins(%bias : tensor<64xf32>) outs(%room : tensor<32x64xf32>) dimensions = [0]
  %sum = linalg.map { arith.addf } ins(%turned, %rows : tensor<32x64xf32>, tensor<32x64xf32>) outs(%room : tensor<32x64xf32>)
  return %sum : tensor<32x64xf32>
}
