// fires: counter_within_bounds
func.func @f(%n: i8, %x: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %step = arith.constant 3 : i8
  %r = scf.for %i = %zero to %n step %step iter_args(%a = %x) -> i8 : i8 {
    %inside = arith.cmpi ugt, %n, %i : i8
    %p = arith.remsi %i, %n : i8
    %q = arith.divui %i, %n : i8
    %s = arith.addi %p, %q : i8
    %t = arith.addi %s, %a : i8
    %u = arith.select %inside, %t, %x : i8
    scf.yield %u : i8
  }
  return %r : i8
}
// -----
// fires: counter_within_bounds
func.func @f(%from: i8, %to: i8, %x: i8) -> i8 {
  %step = arith.constant 2 : i8
  %r = scf.for %i = %from to %to step %step iter_args(%a = %x) -> i8 : i8 {
    %early = arith.cmpi slt, %i, %from : i8
    %p = arith.maxsi %from, %i : i8
    %q = arith.maxsi %i, %to : i8
    %s = arith.muli %p, %q : i8
    %t = arith.addi %s, %a : i8
    %u = arith.select %early, %x, %t : i8
    scf.yield %u : i8
  }
  return %r : i8
}
// -----
// fires: counter_within_bounds
func.func @f(%n: index, %m: memref<?xi1>) {
  affine.for %i = 1 to %n {
    %last = arith.cmpi eq, %i, %n : index
    memref.store %last, %m[%i] : memref<?xi1>
  }
  scf.forall (%i) in (%n) {
    %inside = arith.cmpi slt, %i, %n : index
    memref.store %inside, %m[%i] : memref<?xi1>
  }
  return
}
// -----
// The counter may be negative, and it may be the lower bound.
// stays: counter_within_bounds
func.func @f(%from: i8, %to: i8, %x: i8) -> i8 {
  %step = arith.constant 1 : i8
  %r = scf.for %i = %from to %to step %step iter_args(%a = %x) -> i8 : i8 {
    %inside = arith.cmpi ult, %i, %to : i8
    %later = arith.cmpi sgt, %i, %from : i8
    %p = arith.remsi %i, %to : i8
    %s = arith.select %inside, %p, %a : i8
    %t = arith.select %later, %s, %x : i8
    scf.yield %t : i8
  }
  return %r : i8
}
