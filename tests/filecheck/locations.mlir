// RUN: eqopt --mlir-print-debuginfo %s | FileCheck %s

// CHECK: arith.muli {{.*}} loc(#[[KEPT:loc[0-9]*]])
// CHECK: arith.addi {{.*}} loc(#[[FUSED:loc[0-9]*]])
// CHECK-DAG: #[[KEPT]] = loc("square")
// CHECK-DAG: #[[FIRST:loc[0-9]*]] = loc("first")
// CHECK-DAG: #[[SECOND:loc[0-9]*]] = loc("second")
// CHECK: #[[FUSED]] = loc(fused[#[[SECOND]], {{.*}}#[[FIRST]]
func.func @locations(%a: i32) -> i32 {
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %0 = arith.muli %a, %a : i32 loc("square")
  %1 = arith.addi %0, %two : i32 loc("first")
  %2 = arith.addi %1, %three : i32 loc("second")
  return %2 : i32
}
