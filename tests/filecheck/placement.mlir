// RUN: eqopt --allow-unregistered-dialect --split-input-file %s | FileCheck %s

// A value is reused in the blocks that it dominates, and not across a fork.
// CHECK-LABEL: @blocks(
// CHECK: %[[P:.*]] = arith.muli
// CHECK-NEXT: cf.cond_br
// CHECK-NEXT: ^bb1:
// CHECK-NEXT: arith.divui %[[P]], %arg1
// CHECK: ^bb2:
// CHECK-NEXT: arith.divui %[[P]], %arg1
func.func @blocks(%a: i32, %b: i32, %p: i1) -> i32 {
  %0 = arith.muli %a, %b : i32
  cf.cond_br %p, ^left, ^right
^left:
  %1 = arith.muli %b, %a : i32
  %2 = arith.divui %1, %b : i32
  return %2 : i32
^right:
  %3 = arith.divui %0, %b : i32
  return %3 : i32
}

// -----

// Blocks need not be written in the order in which they run, and some never run.
// An unknown op may give its blocks a meaning of its own, so they all stay.
// CHECK-LABEL: @out_of_order(
// CHECK-NOT: arith.addi
// CHECK: "acme.use"(%arg0)
// CHECK: "acme.never"(%arg0)
func.func @out_of_order(%a: i32) {
  "acme.region"() ({
    cf.br ^second
  ^first:
    "acme.use"(%sum) : (i32) -> ()
    "acme.end"() : () -> ()
  ^second:
    %zero = arith.constant 0 : i32
    %sum = arith.addi %a, %zero : i32
    cf.br ^first
  ^unreachable:
    "acme.never"(%sum) : (i32) -> ()
    "acme.end"() : () -> ()
  }) : () -> ()
  return
}

// -----

// In a function, a block that never runs goes.
// CHECK-LABEL: @lost_block(
// CHECK-NOT: acme.never
// CHECK: return
// CHECK-NOT: acme.never
func.func @lost_block(%a: i32) {
  return
^unreachable:
  "acme.never"(%a) : (i32) -> ()
  return
}

// -----

// A division does not move above the assertion that guards it.
// CHECK-LABEL: @asserted(
// CHECK: cf.assert
// CHECK: arith.divsi
func.func @asserted(%a: i32, %b: i32, %ok: i1) -> (i32, i32) {
  %v = vector.from_elements %a, %b : vector<2xi32>
  %first = vector.extract %v[0] : i32 from vector<2xi32>
  "acme.use"(%first) : (i32) -> ()
  cf.assert %ok, "b is zero"
  %q = arith.divsi %a, %b : i32
  %w = vector.insert %q, %v[1] : i32 into vector<2xi32>
  %again = vector.extract %w[0] : i32 from vector<2xi32>
  return %again, %q : i32, i32
}

// -----

// An unknown op may be isolated from above, so its region gets no new outside values.
// CHECK-LABEL: @unknown_region(
// CHECK: arith.constant 7
// CHECK: "acme.region"
// CHECK-NEXT: %[[C:.*]] = arith.constant 7
// CHECK-NEXT: "acme.yield"(%[[C]], %arg0)
func.func @unknown_region(%a: i32) -> i32 {
  %seven = arith.constant 7 : i32
  %zero = arith.constant 0 : i32
  %same = arith.addi %a, %zero : i32
  "acme.region"() ({
    %three = arith.constant 3 : i32
    %four = arith.constant 4 : i32
    %sum = arith.addi %three, %four : i32
    "acme.yield"(%sum, %same) : (i32, i32) -> ()
  }) : () -> ()
  return %seven : i32
}

// -----

// In a graph region a value may be used before it is defined, even by itself.
// CHECK: "acme.graph"
// CHECK-NEXT: %[[A:.*]] = arith.addi %[[B:.*]], %[[B]]
// CHECK-NEXT: %[[B]] = arith.muli %[[A]], %[[B]]
"acme.graph"() ({
  %a = arith.addi %b, %b : i32
  %b = arith.muli %a, %b : i32
  "acme.output"(%a) : (i32) -> ()
}) : () -> ()

// -----

// Each linalg.index belongs to its own op.
// CHECK-LABEL: @nested_index(
// CHECK: linalg.index 0
// CHECK: linalg.generic
// CHECK: linalg.index 0
#id = affine_map<(i) -> (i)>
func.func @nested_index(%out: tensor<4xindex>, %m: memref<3xindex>) -> tensor<4xindex> {
  %r = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%out : tensor<4xindex>) {
  ^bb0(%o: index):
    %i = linalg.index 0 : index
    linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%m : memref<3xindex>) {
    ^bb0(%p: index):
      %j = linalg.index 0 : index
      %s = arith.subi %i, %j : index
      linalg.yield %s : index
    }
    linalg.yield %i : index
  } -> tensor<4xindex>
  return %r : tensor<4xindex>
}

// -----

// Pure ops without a record merge and die too. Attributes that we do not know stay.
// CHECK-LABEL: @no_record(
// CHECK-NEXT: %[[S:.*]] = complex.mul %arg0, %arg0 : complex<f32>
// CHECK-NEXT: %[[T:.*]] = arith.muli %arg1, %arg1 {acme.note = "keep"} : i32
// CHECK-NEXT: return %[[S]], %[[S]], %[[T]]
func.func @no_record(%z: complex<f32>, %a: i32) -> (complex<f32>, complex<f32>, i32) {
  %unused = complex.neg %z : complex<f32>
  %0 = complex.mul %z, %z : complex<f32>
  %1 = complex.mul %z, %z : complex<f32>
  %zero = arith.constant 0 : i32
  %same = arith.addi %a, %zero : i32
  %2 = arith.muli %same, %a {acme.note = "keep"} : i32
  return %0, %1, %2 : complex<f32>, complex<f32>, i32
}

// -----

// Two NaNs with different bits are different constants.
// CHECK-LABEL: @nans(
// CHECK-DAG: 0x7F800001
// CHECK-DAG: 0x7FC00001
func.func @nans() -> (f32, f32) {
  %signalling = arith.constant 0x7F800001 : f32
  %quiet = arith.constant 0x7FC00001 : f32
  return %signalling, %quiet : f32, f32
}
