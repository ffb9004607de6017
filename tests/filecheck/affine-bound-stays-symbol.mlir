// The size of a tensor that is defined outside all loops is a valid affine symbol anywhere. An element
// that is read inside a loop is not (the affine dialect's rules on symbols), so it cannot be the bound.
// RUN: eqopt %s | FileCheck %s
// CHECK: affine.store
func.func @f(%t: tensor<?xf32>, %sizes: tensor<2xindex>, %m: memref<?xf32>, %v: f32) {
  %zero = arith.constant 0 : index
  %r = tensor.reshape %t(%sizes) : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  affine.for %i = 0 to 8 {
    %rows = tensor.dim %r, %zero : tensor<?x?xf32>
    affine.for %j = 0 to %rows {
      affine.store %v, %m[%j] : memref<?xf32>
    }
  }
  return
}
