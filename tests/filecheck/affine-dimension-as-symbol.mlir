// `affine.apply` takes no affine loop's variable as a symbol (its description and verifier). So when
// `%i + 0` becomes `%i`, the symbol must become a dimension, as `--canonicalize` makes it, or the sum stay.
// RUN: eqopt %s | FileCheck %s
// CHECK: affine.for
// CHECK: memref.store
func.func @f(%m: memref<16xf32>, %v: f32) {
  %zero = arith.constant 0 : index
  affine.for %i = 0 to 8 {
    %same = arith.addi %i, %zero : index
    %twice = affine.apply affine_map<()[s0] -> (s0 * 2)>()[%same]
    memref.store %v, %m[%twice] : memref<16xf32>
  }
  return
}
