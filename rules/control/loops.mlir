// fires: loop_of_no_trips loop_of_one_trip
func.func @f(%x: i8, %from: i8) -> (i8, i8, i8) {
  %one = arith.constant 1 : i8
  %three = arith.constant 3 : i8
  %to = arith.addi %from, %three overflow<nsw> : i8
  %a = scf.for %i = %three to %one step %one iter_args(%v = %x) -> i8 : i8 {
    %s = arith.addi %v, %i : i8
    scf.yield %s : i8
  }
  %b = scf.for %i = %one to %three step %three iter_args(%v = %x) -> i8 : i8 {
    %s = arith.addi %v, %i : i8
    scf.yield %s : i8
  }
  %c = scf.for %i = %from to %to step %three iter_args(%v = %x) -> i8 : i8 {
    %s = arith.addi %v, %i : i8
    scf.yield %s : i8
  }
  return %a, %b, %c : i8, i8, i8
}
// -----
// fires: loop_of_no_trips loop_of_one_trip
func.func @f(%n: index, %m: memref<4xindex>) -> index {
  %false = arith.constant false
  affine.for %i = affine_map<()[n] -> (n + 2)>()[%n] to %n {
    affine.store %i, %m[0] : memref<4xindex>
  }
  affine.for %i = 1 to 3 step 2 {
    affine.store %n, %m[%i] : memref<4xindex>
  }
  %r = scf.while (%a = %n) : (index) -> index {
    %s = arith.muli %a, %a : index
    scf.condition(%false) %s : index
  } do {
  ^bb0(%b: index):
    scf.yield %b : index
  }
  return %r : index
}
// -----
// fires: loop_of_one_trip axis_of_one_trip
func.func @f(%x: index, %m: memref<4x4xindex>) -> index {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  scf.parallel (%i, %j) = (%c1, %c1) to (%c2, %c3) step (%c1, %c1) {
    memref.store %x, %m[%i, %j] : memref<4x4xindex>
  }
  %r = scf.parallel (%i) = (%c2) to (%c3) step (%c1) init (%x) -> index {
    scf.reduce(%i : index) {
    ^bb0(%a: index, %b: index):
      %s = arith.addi %a, %b : index
      scf.reduce.return %s : index
    }
  }
  return %r : index
}
// -----
// fires: loop_of_one_trip axis_of_one_trip static_bounds
func.func @f(%t: tensor<4xi32>, %u: tensor<1xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %c2 = arith.constant 2 : index
  %a = scf.forall (%i) = (1) to (%c2) step (1) shared_outs(%o = %t) -> tensor<4xi32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %u into %o[%i] [1] [1] : tensor<1xi32> into tensor<4xi32>
      tensor.parallel_insert_slice %u into %o[3] [1] [1] : tensor<1xi32> into tensor<4xi32>
    }
  }
  %b = scf.forall (%i, %j) in (1, 3) shared_outs(%o = %t) -> tensor<4xi32> {
    %k = arith.addi %i, %j : index
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %u into %o[%k] [1] [1] : tensor<1xi32> into tensor<4xi32>
    }
  }
  return %a, %b : tensor<4xi32>, tensor<4xi32>
}
// -----
// fires: nested_parallel
func.func @f(%n: index, %m: memref<4x4xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c1) to (%n) step (%c1) {
    %c3 = arith.constant 3 : index
    scf.parallel (%j) = (%c0) to (%c3) step (%c1) {
      memref.store %j, %m[%i, %j] : memref<4x4xindex>
    }
  }
  return
}
// -----
// stays: loop_of_no_trips loop_of_one_trip axis_of_one_trip static_bounds nested_parallel
// stays: insertion_of_cast
func.func @f(%n: index, %m: memref<4x4xindex>) {
  %c1 = arith.constant 1 : index
  %low = arith.constant 9223372036854775806 : index
  %high = arith.constant -9223372036854775806 : index
  %next = arith.addi %n, %c1 : index
  scf.parallel unsigned (%i) = (%low) to (%high) step (%c1) {
    %at = arith.subi %i, %low : index
    memref.store %n, %m[%at, %at] : memref<4x4xindex>
  }
  scf.parallel (%i) = (%n) to (%next) step (%c1) {
    scf.parallel (%j) = (%c1) to (%i) step (%c1) {
      memref.store %j, %m[%i, %j] : memref<4x4xindex>
    }
  }
  scf.forall (%i) in (%n) {
    memref.store %n, %m[%i, %c1] : memref<4x4xindex>
  }
  return
}
// -----
// fires: loop_of_no_trips
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %limit = stablehlo.constant dense<0> : tensor<i32>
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
  return %r#1 : tensor<2xf32>
}
// -----
// fires: loop_of_one_trip
// stays: loop_of_no_trips
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %limit = stablehlo.constant dense<2> : tensor<i32>
  %step = stablehlo.constant dense<2> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %y = %x) : tensor<i32>, tensor<2xf32>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %step : tensor<i32>
    %z = stablehlo.add %y, %x : tensor<2xf32>
    stablehlo.return %next, %z : tensor<i32>, tensor<2xf32>
  }
  return %r#1 : tensor<2xf32>
}
// -----
// stays: loop_of_one_trip
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %limit = stablehlo.constant dense<1> : tensor<i32>
  %step = stablehlo.constant dense<1> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %y = %x) : tensor<i32>, tensor<2xf32>
  cond {
    %more = stablehlo.compare LE, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %step : tensor<i32>
    %z = stablehlo.add %y, %x : tensor<2xf32>
    stablehlo.return %next, %z : tensor<i32>, tensor<2xf32>
  }
  return %r#1 : tensor<2xf32>
}
// -----
// stays: loop_of_one_trip
// The counter wraps, and the loop goes on.
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %start = stablehlo.constant dense<100> : tensor<i8>
  %limit = stablehlo.constant dense<120> : tensor<i8>
  %step = stablehlo.constant dense<100> : tensor<i8>
  %r:2 = stablehlo.while(%i = %start, %y = %x) : tensor<i8>, tensor<2xf32>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i8>, tensor<i8>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %step : tensor<i8>
    %z = stablehlo.add %y, %x : tensor<2xf32>
    stablehlo.return %next, %z : tensor<i8>, tensor<2xf32>
  }
  return %r#1 : tensor<2xf32>
}
// -----
// fires: insertion_of_cast
func.func @f(%t: tensor<3x4xi32>, %u: tensor<2xi32>, %n: index) -> tensor<3x4xi32> {
  %loose = tensor.cast %u : tensor<2xi32> to tensor<?xi32>
  %two = arith.constant 2 : index
  %r = scf.forall (%i) in (3) shared_outs(%o = %t) -> tensor<3x4xi32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %loose into %o[%i, 1] [1, %two] [1, 1] : tensor<?xi32> into tensor<3x4xi32>
    }
  }
  return %r : tensor<3x4xi32>
}
// -----
// fires: loop_of_one_trip
func.func @f(%x: i8, %from: i8, %step: i8) -> (i8, i8) {
  %zero = arith.constant 0 : i8
  %two = arith.constant 2 : i8
  %three = arith.constant 3 : i8
  %to = arith.addi %from, %two overflow<nsw> : i8
  %a = scf.for %i = %from to %to step %three iter_args(%v = %x) -> i8 : i8 {
    %s = arith.addi %v, %i : i8
    scf.yield %s : i8
  }
  %b = scf.for %i = %zero to %step step %step iter_args(%v = %x) -> i8 : i8 {
    %s = arith.muli %v, %v : i8
    scf.yield %s : i8
  }
  return %a, %b : i8, i8
}
// -----
// stays: nested_parallel
func.func @f(%n: index, %m: memref<4x4xindex>) {
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c1) to (%n) step (%c1) {
    scf.parallel (%j) = (%c1) to (%n) step (%n) {
      memref.store %j, %m[%i, %j] : memref<4x4xindex>
    }
  }
  return
}
