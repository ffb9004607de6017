// LLVM 19 prints the annotations of an `arith.constant` before its value. The permutation is [1, 0].
// RUN: eqopt %s | FileCheck %s
// CHECK: tosa.transpose {{.*}}1, 0
func.func @f(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %order = arith.constant {layout = dense<[0, 1]> : tensor<2xi32>} dense<[1, 0]> : tensor<2xi32>
  %r = tosa.transpose %x, %order : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}
