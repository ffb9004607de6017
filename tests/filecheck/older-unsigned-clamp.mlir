// A valid LLVM 19 clamp, which docs/input.md says is upgraded. On `u8` storage, the verifier of MLIR 24
// wants bounds of type ui8.
// RUN: eqopt %s | FileCheck %s
// CHECK: min_val(128 : ui8) max_val(200 : ui8)
!q = !quant.uniform<u8:f32, 0.5:128>
func.func @f(%x: tensor<2x!q>) -> tensor<2x!q> {
  %r = tosa.clamp %x {max_fp = 0.0 : f32, max_int = 200 : i64, min_fp = 0.0 : f32, min_int = 128 : i64} : (tensor<2x!q>) -> tensor<2x!q>
  return %r : tensor<2x!q>
}
