// No-break spaces from a web page, used as indentation, count as spaces.
// RUN: eqopt %s | FileCheck %s
// CHECK: arith.muli
func.func @main(%x: i32, %y: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %a = arith.muli %x, %y : i32
  %b = arith.addi %a, %zero : i32
  return %b : i32
}
