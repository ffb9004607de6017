// Once its body only yields a value, the op is a splat, which a slice makes smaller.
// RUN: eqopt %s | FileCheck %s
// CHECK-NOT: tensor.extract_slice
func.func @f(%x: i8, %i: index) -> tensor<1xi8> {
  %g = tensor.generate { ^bb0(%j: index):
    %z = arith.constant 0 : i8
    %a = arith.addi %x, %z : i8
    tensor.yield %a : i8 } : tensor<4xi8>
  %s = tensor.extract_slice %g[%i] [1] [2] : tensor<4xi8> to tensor<1xi8>
  return %s : tensor<1xi8>
}
