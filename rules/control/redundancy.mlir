// fires: unused_op duplicate_read duplicate_user duplicate_region_op
func.func @f(%x: i32, %y: i32, %m: memref<2xi32>, %o: memref<2xi32>) -> (i32, i32, i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %unused = memref.load %o[%c0] : memref<2xi32>
  %a = memref.load %m[%c0] : memref<2xi32>
  %b = memref.load %m[%c0] : memref<2xi32>
  memref.store %a, %m[%c1] : memref<2xi32>
  %c = memref.load %m[%c1] : memref<2xi32>
  %v = memref.cast %o : memref<2xi32> to memref<?xi32>
  %w = memref.cast %o : memref<2xi32> to memref<?xi32>
  memref.copy %v, %w : memref<?xi32> to memref<?xi32>
  %p = affine.for %i = 0 to 2 iter_args(%s = %x) -> i32 {
    %t = arith.muli %s, %y : i32
    affine.yield %t : i32
  }
  %q = affine.for %i = 0 to 2 iter_args(%s = %x) -> i32 {
    %t = arith.muli %s, %y : i32
    affine.yield %t : i32
  }
  return %b, %c, %p, %q : i32, i32, i32, i32
}
// -----
// The two memrefs may be the same, and the loop may not end.
// stays: unused_op duplicate_read duplicate_user duplicate_region_op
func.func @f(%c: i1, %x: i32, %m: memref<i32>, %o: memref<i32>) -> (i32, i32, i32) {
  %a = memref.load %m[] : memref<i32>
  memref.store %x, %m[] : memref<i32>
  memref.store %a, %o[] : memref<i32>
  %b = memref.load %m[] : memref<i32>
  %p = affine.for %i = 0 to 2 iter_args(%s = %x) -> i32 {
    memref.store %s, %m[] : memref<i32>
    affine.yield %b : i32
  }
  %q = memref.load %m[] : memref<i32>
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    scf.yield
  }
  return %b, %p, %q : i32, i32, i32
}
// -----
// fires: unused_op
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %limit = stablehlo.constant dense<3> : tensor<i32>
  %step = stablehlo.constant dense<1> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %y = %x) : tensor<i32>, tensor<2xf32>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %step : tensor<i32>
    %z = stablehlo.add %y, %x : tensor<2xf32>
    stablehlo.return %next, %z : tensor<i32>, tensor<2xf32>
  }
  return %x : tensor<2xf32>
}
// -----
// stays: unused_op
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %limit = stablehlo.constant dense<3> : tensor<i32>
  %step = stablehlo.constant dense<1> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %y = %x) : tensor<i32>, tensor<2xf32>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %step : tensor<i32>
    %z = stablehlo.add %y, %x : tensor<2xf32>
    stablehlo.custom_call @log(%z) {has_side_effect = true} : (tensor<2xf32>) -> ()
    stablehlo.return %next, %z : tensor<i32>, tensor<2xf32>
  }
  return %x : tensor<2xf32>
}
// -----
// fires: repeated_assertion
func.func @f(%c: i1, %d: i1, %m: memref<i1>) {
  scf.if %d {
    cf.assert %c, "first, on one path"
  }
  memref.store %d, %m[] : memref<i1>
  cf.assert %c, "first"
  scf.if %d {
    cf.assert %c, "again"
  }
  return
}
// -----
// stays: repeated_assertion
func.func @f(%c: i1, %d: i1) {
  scf.if %d {
    cf.assert %c, "on one path"
  }
  cf.assert %c, "on all"
  cf.assert %d, "another"
  return
}
