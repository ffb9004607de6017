// MLIR's verifier lets a transfer's lanes be wider than the memref's elements. The padding then has
// another type than a lane, so it cannot be broadcast; `--canonicalize` leaves the read.
// RUN: eqopt %s | FileCheck %s
// CHECK: return {{.*}} : vector<4xi32>
func.func @f(%m: memref<16xi8>, %i: index, %padding: i8) -> vector<4xi32> {
  %none = arith.constant dense<false> : vector<4xi1>
  %v = vector.transfer_read %m[%i], %padding, %none : memref<16xi8>, vector<4xi32>
  return %v : vector<4xi32>
}
