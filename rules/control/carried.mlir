// fires: if_yields_one_value repeated_result unused_result
func.func @f(%c: i1, %x: i32, %y: i32, %m: memref<i32>) -> (i32, i32, i32) {
  %r:4 = scf.if %c -> (i32, i32, i32, i32) {
    %s = memref.load %m[] : memref<i32>
    scf.yield %x, %s, %s, %y : i32, i32, i32, i32
  } else {
    scf.yield %x, %y, %y, %x : i32, i32, i32, i32
  }
  return %r#0, %r#1, %r#2 : i32, i32, i32
}
// -----
// fires: loop_passes_through loop_yields_invariant repeated_result unused_result
func.func @f(%x: i32, %y: i32) -> (i32, i32, i32, i32) {
  %r:6 = affine.for %i = 0 to 3 iter_args(%a = %x, %b = %x, %c = %y, %d = %y, %e = %x, %f = %y)
      -> (i32, i32, i32, i32, i32, i32) {
    %s = arith.addi %c, %a : i32
    %t = arith.muli %f, %d : i32
    affine.yield %b, %a, %s, %s, %y, %t : i32, i32, i32, i32, i32, i32
  }
  return %r#0, %r#2, %r#3, %r#4 : i32, i32, i32, i32
}
// -----
// fires: loop_passes_through repeated_result unused_result
func.func @f(%x: i32, %y: i32) -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %r:4 = scf.while (%i = %zero, %a = %x, %b = %y) : (i32, i32, i32) -> (i32, i32, i32, i32) {
    %more = arith.cmpi slt, %i, %three : i32
    scf.condition(%more) %a, %i, %i, %b : i32, i32, i32, i32
  } do {
  ^bb0(%a: i32, %i: i32, %j: i32, %b: i32):
    %next = arith.addi %j, %one : i32
    %s = arith.muli %b, %i : i32
    scf.yield %next, %a, %s : i32, i32, i32
  }
  return %r#0, %r#1 : i32, i32
}
// -----
// fires: loop_passes_through unused_result
func.func @f(%x: tensor<i32>, %y: tensor<i32>) -> tensor<i32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %three = stablehlo.constant dense<3> : tensor<i32>
  %r:4 = stablehlo.while(%i = %zero, %a = %x, %b = %y, %c = %y) : tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>
  cond {
    %more = stablehlo.compare LT, %i, %three, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : tensor<i32>
    %s = stablehlo.multiply %a, %b : tensor<i32>
    %t = stablehlo.add %c, %s : tensor<i32>
    stablehlo.return %next, %a, %s, %t : tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>
  }
  return %r#2 : tensor<i32>
}
// -----
// stays: if_yields_one_value loop_passes_through loop_yields_invariant repeated_result
// stays: unused_result size_of_loop_result cast_through_loop
func.func @f(%n: index, %x: i32, %y: i32, %m: memref<i32>) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:4 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %y, %c = %x, %d = %y)
      -> (i32, i32, i32, i32) {
    %s = scf.index_switch %i -> i32
    case 1 {
      memref.store %c, %m[] : memref<i32>
      scf.yield %x : i32
    }
    default { scf.yield %y : i32 }
    scf.yield %b, %a, %s, %x : i32, i32, i32, i32
  }
  return %r#0, %r#3 : i32, i32
}
// -----
// fires: size_of_loop_result cast_through_loop
func.func @f(%t: tensor<4xindex>, %n: index) -> (tensor<?xindex>, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %loose = tensor.cast %t : tensor<4xindex> to tensor<?xindex>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %loose) -> tensor<?xindex> {
    %b = tensor.insert %i into %a[%i] : tensor<?xindex>
    scf.yield %b : tensor<?xindex>
  }
  %size = tensor.dim %r, %c0 : tensor<?xindex>
  return %r, %size : tensor<?xindex>, index
}
// -----
// The tensor shrinks on each trip.
// stays: size_of_loop_result cast_through_loop
func.func @f(%t: tensor<4xi32>) -> index {
  %c0 = arith.constant 0 : index
  %loose = tensor.cast %t : tensor<4xi32> to tensor<?xi32>
  %r = affine.for %i = 0 to 2 iter_args(%a = %loose) -> tensor<?xi32> {
    %n = affine.apply affine_map<(i) -> (3 - i)>(%i)
    %b = tensor.extract_slice %a[0] [%n] [1] : tensor<?xi32> to tensor<?xi32>
    affine.yield %b : tensor<?xi32>
  }
  %size = tensor.dim %r, %c0 : tensor<?xi32>
  return %size : index
}
// -----
// fires: loop_passes_through unused_result size_of_loop_result cast_through_loop
func.func @f(%t: tensor<4xi32>, %u: tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi32>, index) {
  %c0 = arith.constant 0 : index
  %loose = tensor.cast %t : tensor<4xi32> to tensor<?xi32>
  %r:3 = scf.forall (%i) in (2) shared_outs(%a = %loose, %b = %u, %c = %loose)
      -> (tensor<?xi32>, tensor<?xi32>, tensor<?xi32>) {
    %s = tensor.extract_slice %c[3] [1] [1] : tensor<?xi32> to tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %a[%i] [1] [1] : tensor<1xi32> into tensor<?xi32>
      tensor.parallel_insert_slice %s into %c[%i] [1] [1] : tensor<1xi32> into tensor<?xi32>
    }
  }
  %size = tensor.dim %r#0, %c0 : tensor<?xi32>
  return %r#0, %r#1, %size : tensor<?xi32>, tensor<?xi32>, index
}
// -----
// fires: repeated_result
func.func @f(%x: i32, %y: i32) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x, %b = %x) -> (i32, i32) {
    %c = arith.addi %a, %y : i32
    %d = arith.addi %b, %y : i32
    scf.yield %c, %d : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}
// -----
// stays: repeated_result
func.func @f(%x: i32, %y: i32) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x, %b = %x) -> (i32, i32) {
    %c = arith.addi %a, %y overflow<nsw> : i32
    %d = arith.addi %b, %y : i32
    scf.yield %c, %d : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}
