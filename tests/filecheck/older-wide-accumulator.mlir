// LLVM 19 sums a convolution in its result's type: its lowering gives 6,000,000,000 for 2,000,000,000
// times 3. MLIR 24 allows `acc_type(i64)`.
// RUN: eqopt %s | FileCheck %s
// CHECK: acc_type(i64)
func.func @f(%x: tensor<1x1x1x1xi32>, %w: tensor<1x1x1x1xi8>, %b: tensor<1xi32>) -> tensor<1x1x1x1xi64> {
  %r = tosa.conv2d %x, %w, %b {dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, quantization_info = #tosa.conv_quant<input_zp = 0, weight_zp = 0>, stride = array<i64: 1, 1>} : (tensor<1x1x1x1xi32>, tensor<1x1x1x1xi8>, tensor<1xi32>) -> tensor<1x1x1x1xi64>
  return %r : tensor<1x1x1x1xi64>
}
