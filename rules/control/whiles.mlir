// fires: while_condition_known if_into_while_body
func.func @f(%x: i32, %m: memref<i1>) -> (i32, i32, i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %r:4 = scf.while (%i = %zero, %sum = %x) : (i32, i32) -> (i32, i32, i32, i1) {
    %more = arith.cmpi slt, %i, %three : i32
    %picked = scf.if %more -> i32 {
      %s = arith.muli %sum, %i : i32
      scf.yield %s : i32
    } else {
      scf.yield %sum : i32
    }
    scf.condition(%more) %i, %picked, %picked, %more : i32, i32, i32, i1
  } do {
  ^bb0(%i: i32, %a: i32, %b: i32, %held: i1):
    %again = arith.cmpi sge, %i, %three : i32
    %both = arith.xori %again, %held : i1
    memref.store %both, %m[] : memref<i1>
    %next = arith.addi %i, %one : i32
    %t = arith.addi %a, %b : i32
    %u = arith.addi %t, %x : i32
    scf.yield %next, %u : i32, i32
  }
  return %r#1, %r#2, %r#3 : i32, i32, i1
}
// -----
// stays: while_condition_known if_into_while_body
func.func @f(%c: i1, %m: memref<i1>) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %r = scf.while (%i = %zero) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %three : i32
    %next = arith.addi %i, %one : i32
    scf.if %c {
      memref.store %more, %m[] : memref<i1>
    }
    scf.condition(%more) %next : i32
  } do {
  ^bb0(%i: i32):
    %again = arith.cmpi slt, %i, %three : i32
    memref.store %again, %m[] : memref<i1>
    scf.yield %i : i32
  }
  return %r : i32
}
// -----
// fires: unused_counted_while
func.func @f(%x: i8, %n: i8) {
  %one = arith.constant 1 : i8
  %r = scf.while (%i = %x) : (i8) -> i8 {
    %more = arith.cmpi slt, %i, %n : i8
    scf.condition(%more) %i : i8
  } do {
  ^bb0(%i: i8):
    %next = arith.addi %i, %one : i8
    scf.yield %next : i8
  }
  return
}
// -----
// The counter wraps before it passes a bound of 127.
// stays: unused_counted_while
func.func @f(%x: i8, %n: i8) {
  %one = arith.constant 1 : i8
  %r = scf.while (%i = %x) : (i8) -> i8 {
    %more = arith.cmpi sle, %i, %n : i8
    scf.condition(%more) %i : i8
  } do {
  ^bb0(%i: i8):
    %next = arith.addi %i, %one : i8
    scf.yield %next : i8
  }
  return
}
