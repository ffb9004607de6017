// The module says that `index` has 32 bits, and the index dialect's description allows only folds that
// hold at both 32 and 64. Lowered with index-bitwidth=32, @f(2^32 + 5) gives 5, true and 2^31 - 1.
// RUN: eqopt --allow-unregistered-dialect %s | FileCheck %s
// CHECK: func.func @f
// CHECK-NOT: false
// CHECK-NOT: 9223372036854775807
// CHECK-NOT: return %arg0
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>} {
  func.func @f(%x: i64) -> (i64, i1, index) {
    %narrow = index.casts %x : i64 to index
    %back = index.casts %narrow : index to i64
    %zero = index.constant 0
    %one = index.constant 1
    %most = index.constant 2147483647
    %wrapped = index.add %most, %one
    %negative = index.cmp slt(%wrapped, %zero)
    %minus_two = index.constant -2
    %half = index.shru %minus_two, %one
    return %back, %negative, %half : i64, i1, index
  }
}
