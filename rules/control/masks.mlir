!v = vector<4xi32>
!m = vector<4xi1>
// fires: needless_mask empty_mask contiguous_lanes transfer_in_bounds mask_to_select
func.func @f(%b: memref<8xi32>, %v: !v, %p: i32, %some: !m) -> (!v, !v, !v, !v, !v) {
  %c4 = arith.constant 4 : index
  %all = arith.constant dense<true> : !m
  %none = vector.constant_mask [0] : !m
  %run = arith.constant dense<[0, 1, 2, 3]> : !v
  %a = vector.maskedload %b[%c4], %all, %v {alignment = 4} : memref<8xi32>, !m, !v into !v
  vector.compressstore %b[%c4], %none, %v : memref<8xi32>, !m, !v
  %c = vector.gather %b[%c4] [%run], %some, %v : memref<8xi32>, !v, !m, !v into !v
  %d = vector.transfer_read %b[%c4], %p, %none : memref<8xi32>, !v
  vector.transfer_write %v, %b[%c4], %all : !v, memref<8xi32>
  %e = vector.mask %some { vector.transfer_read %b[%c4], %p : memref<8xi32>, !v } : !m -> !v
  %f = vector.mask %some, %v { vector.yield %a : !v } : !m -> !v
  return %a, %c, %d, %e, %f : !v, !v, !v, !v, !v
}
// -----
!v = vector<4xi32>
!m = vector<4xi1>
// The padding of the last read is narrower than a lane.
// stays: needless_mask empty_mask contiguous_lanes transfer_in_bounds mask_to_select
func.func @f(%b: memref<8xi32>, %bytes: memref<16xi8>, %i: index, %v: !v, %p: i32, %q: i8, %some: !m) -> (!v, !v, !v, !v) {
  %c5 = arith.constant 5 : index
  %none = arith.constant dense<false> : !m
  %late = arith.constant dense<[1, 2, 3, 4]> : !v
  %a = vector.maskedload %b[%i], %some, %v : memref<8xi32>, !m, !v into !v
  %c = vector.gather %b[%i] [%late], %some, %v : memref<8xi32>, !v, !m, !v into !v
  %d = vector.mask %some { vector.transfer_read %b[%c5], %p : memref<8xi32>, !v } : !m -> !v
  %e = vector.transfer_read %bytes[%i], %q, %none : memref<16xi8>, !v
  return %a, %c, %d, %e : !v, !v, !v, !v
}
