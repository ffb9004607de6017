// `scf.parallel unsigned` compares its bounds as unsigned numbers (the op's description in MLIR 24;
// `--convert-scf-to-cf` tests with `ult`). From 2^63 - 2 to 2^63 + 2 is four trips, so the store runs.
// RUN: eqopt %s | FileCheck %s
// CHECK: memref.store
func.func @f(%m: memref<4xindex>) {
  %one = arith.constant 1 : index
  %low = arith.constant 9223372036854775806 : index
  %high = arith.constant -9223372036854775806 : index
  scf.parallel unsigned (%i) = (%low) to (%high) step (%one) {
    %at = arith.subi %i, %low : index
    memref.store %one, %m[%at] : memref<4xindex>
    scf.reduce
  }
  return
}
