// fires: invariant_hoisted
func.func @f(%n: index, %x: i32, %y: i32, %m: memref<i32>) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> i32 {
    %two = arith.constant 2 : i32
    %p = arith.muli %x, %y : i32
    %q = arith.divsi %p, %two : i32
    %s = arith.addi %a, %q : i32
    memref.store %s, %m[] : memref<i32>
    scf.yield %s : i32
  }
  %t = affine.for %i = 0 to 2 iter_args(%a = %x) -> i32 {
    %p = memref.load %m[] : memref<i32>
    %q = arith.divui %p, %y : i32
    %s = arith.addi %a, %q : i32
    affine.yield %s : i32
  }
  return %r, %t : i32, i32
}
// -----
// fires: invariant_hoisted
func.func @f(%w: tensor<2x2xi32>, %x: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %a = %x) : tensor<i32>, tensor<2x2xi32>
  cond {
    %three = stablehlo.constant dense<3> : tensor<i32>
    %more = stablehlo.compare LT, %i, %three, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %one = stablehlo.constant dense<1> : tensor<i32>
    %next = stablehlo.add %i, %one : tensor<i32>
    %p = stablehlo.dot_general %w, %w, contracting_dims = [1] x [0] : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
    %s = stablehlo.add %a, %p : tensor<2x2xi32>
    stablehlo.return %next, %s : tensor<i32>, tensor<2x2xi32>
  }
  return %r#1 : tensor<2x2xi32>
}
// -----
// A loop that may not run, one that writes what it reads, and one that may abort first.
// stays: invariant_hoisted
func.func @f(%n: index, %c: i1, %x: i32, %y: i32, %m: memref<i32>) {
  affine.for %i = 0 to %n {
    %q = arith.divsi %x, %y : i32
    memref.store %q, %m[] : memref<i32>
  }
  affine.for %i = 0 to 2 {
    %p = memref.load %m[] : memref<i32>
    %s = arith.addi %p, %x : i32
    memref.store %s, %m[] : memref<i32>
  }
  affine.for %i = 0 to 2 {
    cf.assert %c, "no divisor"
    %q = arith.remui %y, %x : i32
    memref.store %q, %m[] : memref<i32>
  }
  return
}
// -----
// A back end never stores a splat.
// stays: invariant_hoisted
func.func @f(%t: tensor<8xi32>, %x: i32) -> tensor<8xi32> {
  %r = affine.for %i = 0 to 2 iter_args(%a = %t) -> tensor<8xi32> {
    %xs = tensor.splat %x : tensor<8xi32>
    %s = arith.muli %a, %xs : tensor<8xi32>
    affine.yield %s : tensor<8xi32>
  }
  return %r : tensor<8xi32>
}
