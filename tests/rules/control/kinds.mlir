// One program for each kind of rewrite that MLIR's canonicalizer has for scf, cf, affine and memref.
func.func @reductions_of_one_trip(%a: i32, %b: index) -> (i32, index) {
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %r:2 = scf.parallel (%i) = (%c2) to (%c5) step (%c5) init(%a, %b) -> (i32, index) {
    scf.reduce(%a, %i : i32, index) {
    ^bb0(%x: i32, %y: i32):
      %z = arith.muli %x, %y : i32
      scf.reduce.return %z : i32
    }, {
    ^bb0(%x: index, %y: index):
      %z = arith.addi %x, %y : index
      scf.reduce.return %z : index
    }
  }
  return %r#0, %r#1 : i32, index
}
// -----
func.func @nested_conditions(%p: i1, %q: i1, %x: i32) {
  scf.if %p {
    %unused = scf.if %q -> i32 {
      %v = "some.value"() : () -> i32
      scf.yield %v : i32
    } else {
      scf.yield %x : i32
    }
  } else {
  }
  return
}
// -----
func.func @nested_conditions_that_yield(%p: i1, %q: i1, %a: i32, %b: i32, %c: f32, %d: f32) -> (i32, f32) {
  %r:2 = scf.if %p -> (i32, f32) {
    scf.if %q {
      "some.effect"() : () -> ()
    }
    scf.yield %a, %c : i32, f32
  } else {
    scf.yield %b, %d : i32, f32
  }
  return %r#0, %r#1 : i32, f32
}
// -----
func.func @negated_condition_as_result(%p: i1) -> i1 {
  %yes = arith.constant true
  %no = arith.constant false
  %r = scf.if %p -> i1 {
    scf.yield %no : i1
  } else {
    scf.yield %yes : i1
  }
  return %r : i1
}
// -----
func.func @idle_second_branch(%p: i1, %a: i32, %b: i32) -> i32 {
  %r = scf.if %p -> i32 {
    "some.effect"() : () -> ()
    scf.yield %a : i32
  } else {
    scf.yield %b : i32
  }
  return %r : i32
}
// -----
func.func @three_choices(%p: i1, %a: i32, %b: i32, %m: memref<2xf32>, %n: memref<2xf32>) -> (i32, i32, memref<2xf32>) {
  %r:3 = scf.if %p -> (i32, i32, memref<2xf32>) {
    scf.yield %a, %b, %m : i32, i32, memref<2xf32>
  } else {
    scf.yield %b, %a, %n : i32, i32, memref<2xf32>
  }
  return %r#0, %r#1, %r#2 : i32, i32, memref<2xf32>
}
// -----
func.func @negation_first(%p: i1, %m: memref<i1>) -> i32 {
  %yes = arith.constant true
  %not = arith.xori %p, %yes : i1
  scf.if %not {
    memref.store %p, %m[] : memref<i1>
  }
  %r = scf.if %p -> i32 {
    %v = "some.value"(%not) : (i1) -> i32
    scf.yield %v : i32
  } else {
    %v = "other.value"() : () -> i32
    scf.yield %v : i32
  }
  return %r : i32
}
// -----
func.func @twin_carried_values(%l: index, %u: index, %s: index, %a: i32, %b: i32) -> (i32, i32, i32, i32) {
  %r:4 = scf.for %i = %l to %u step %s iter_args(%w = %b, %x = %a, %y = %a, %z = %b) -> (i32, i32, i32, i32) {
    %p = arith.muli %w, %x : i32
    %q = arith.muli %y, %z : i32
    scf.yield %q, %p, %p, %q : i32, i32, i32, i32
  }
  return %r#0, %r#1, %r#2, %r#3 : i32, i32, i32, i32
}
// -----
func.func @one_trip_by_difference(%n: index) {
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %u = arith.addi %n, %c3 overflow<nsw> : index
  scf.for %i = %n to %u step %c4 {
    "some.use"(%i) : (index) -> ()
  }
  return
}
// -----
func.func @one_trip_as_long_as_the_step(%n: index, %s: index) {
  %c0 = arith.constant 0 : index
  scf.for %i = %c0 to %s step %s {
    "some.use"(%i) : (index) -> ()
  }
  return
}
// -----
func.func @cast_round_a_loop(%t: tensor<4xf32>, %n: index) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %loose = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %loose) -> tensor<?xf32> {
    %b = arith.mulf %a, %a : tensor<?xf32>
    scf.yield %b : tensor<?xf32>
  }
  %tight = tensor.cast %r : tensor<?xf32> to tensor<4xf32>
  return %tight : tensor<4xf32>
}
// -----
func.func @while_of_no_trips(%x: i32) -> i64 {
  %no = arith.constant false
  %r = scf.while (%a = %x) : (i32) -> i64 {
    %w = arith.extsi %a : i32 to i64
    scf.condition(%no) %w : i64
  } do {
  ^bb0(%w: i64):
    %n = "some.value"(%w) : (i64) -> i32
    scf.yield %n : i32
  }
  return %r : i64
}
// -----
func.func @while_ends_with_its_condition(%x: i32) -> (i32, i1) {
  %r:2 = scf.while : () -> (i32, i1) {
    %v = "some.value"() : () -> i32
    %more = arith.cmpi ult, %x, %v : i32
    %w = scf.if %more -> i32 {
      %u = "other.value"(%v) : (i32) -> i32
      scf.yield %u : i32
    } else {
      scf.yield %v : i32
    }
    scf.condition(%more) %w, %more : i32, i1
  } do {
  ^bb0(%w: i32, %held: i1):
    "some.use"(%w, %held) : (i32, i1) -> ()
    scf.yield
  }
  return %r#0, %r#1 : i32, i1
}
// -----
func.func @decided_blocks_in_a_loop(%x: i32, %y: i32) {
  %yes = arith.constant true
  affine.for %i = 0 to 9 {
    %r = scf.execute_region -> i32 {
      cf.cond_br %yes, ^a, ^b
    ^a:
      cf.br ^end(%x : i32)
    ^b:
      cf.br ^end(%y : i32)
    ^end(%z: i32):
      scf.yield %z : i32
    }
    "some.use"(%r) : (i32) -> ()
  }
  return
}
// -----
func.func @blocks_with_two_ends(%p: i1, %x: i32) -> i32 {
  %r = scf.execute_region -> i32 {
    cf.cond_br %p, ^a, ^b
  ^a:
    %v = "some.value"() : () -> i32
    scf.yield %v : i32
  ^b:
    scf.yield %x : i32
  }
  return %r : i32
}
// -----
func.func @equal_blocks(%p: i1, %x: i32, %m: memref<i32>) -> i32 {
  cf.cond_br %p, ^a, ^b
^a:
  memref.store %x, %m[] : memref<i32>
  return %x : i32
^b:
  memref.store %x, %m[] : memref<i32>
  return %x : i32
}
// -----
func.func @switch_within_its_case(%k: i32) {
  cf.switch %k : i32, [default: ^other, 7: ^seven]
^seven:
  "some.effect"() : () -> ()
  cf.switch %k : i32, [default: ^never, 3: ^never, 7: ^end]
^other:
  "other.effect"() : () -> ()
  cf.switch %k : i32, [default: ^end, 7: ^never]
^never:
  "third.effect"() : () -> ()
  cf.br ^end
^end:
  return
}
// -----
func.func @outer_value_from_a_kept_region(%m: memref<4xi8>, %p: i1) -> memref<4xi8> {
  %r = scf.execute_region -> memref<4xi8> no_inline {
    cf.cond_br %p, ^a, ^b
  ^a:
    scf.yield %m : memref<4xi8>
  ^b:
    scf.yield %m : memref<4xi8>
  }
  return %r : memref<4xi8>
}
// -----
func.func @cast_round_a_forall(%t: tensor<3xi32>, %one: tensor<1xi32>) -> tensor<3xi32> {
  %loose = tensor.cast %t : tensor<3xi32> to tensor<?xi32>
  %r = scf.forall (%i) in (3) shared_outs(%o = %loose) -> tensor<?xi32> {
    %part = tensor.cast %one : tensor<1xi32> to tensor<?xi32>
    %c1 = arith.constant 1 : index
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %o[%i] [%c1] [1] : tensor<?xi32> into tensor<?xi32>
    }
  }
  %tight = tensor.cast %r : tensor<?xi32> to tensor<3xi32>
  return %tight : tensor<3xi32>
}
// -----
func.func @needless_shared_outputs(%a: tensor<?xf32>, %b: tensor<?xf32>, %c: tensor<?xf32>, %n: index, %w: index, %x: f32) -> (tensor<?xf32>, tensor<?xf32>) {
  %filled = linalg.fill ins(%x : f32) outs(%a : tensor<?xf32>) -> tensor<?xf32>
  %r:3 = scf.forall (%i) in (%n) shared_outs(%p = %a, %q = %b, %s = %c) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
    %at = affine.apply affine_map<(i)[w] -> (i * w)>(%i)[%w]
    %in = tensor.extract_slice %p[%at] [%w] [1] : tensor<?xf32> to tensor<?xf32>
    %out = tensor.extract_slice %s[%at] [%w] [1] : tensor<?xf32> to tensor<?xf32>
    %old = tensor.extract_slice %filled[%at] [%w] [1] : tensor<?xf32> to tensor<?xf32>
    %new = linalg.abs ins(%in : tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %new into %q[%at] [%w] [1] : tensor<?xf32> into tensor<?xf32>
      tensor.parallel_insert_slice %old into %s[%at] [%w] [1] : tensor<?xf32> into tensor<?xf32>
    }
  }
  return %r#0, %r#1 : tensor<?xf32>, tensor<?xf32>
}
// -----
func.func @counter_of_a_mapped_axis(%m: memref<9x9xindex>) {
  scf.forall (%i, %j) = (2, 0) to (3, 9) step (4, 1) {
    %k = arith.muli %i, %i : index
    memref.store %k, %m[%i, %j] : memref<9x9xindex>
  } {mapping = [#gpu.thread<y>, #gpu.thread<x>]}
  return
}
// -----
func.func @affine_loop_of_no_trips(%n: index, %m: memref<4xindex>) {
  affine.for %i = 4 to 4 {
    affine.store %n, %m[%i] : memref<4xindex>
  }
  affine.parallel (%i) = (0) to (4) {
  }
  return
}
// -----
func.func @maps_into_a_condition(%n: index) {
  %m = affine.apply affine_map<()[n] -> (n * 2)>()[%n]
  affine.for %i = 0 to 50 {
    %j = affine.apply affine_map<(i) -> (i - 3)>(%i)
    affine.if affine_set<(j)[m] : (j >= 0, m - j >= 0)>(%j)[%m] {
      "some.effect"() : () -> ()
    } else {
    }
  }
  return
}
// -----
func.func @maps_that_cancel(%x: index, %n: index) -> index {
  %a = affine.apply affine_map<(x)[n] -> (x * 3 + n - 2)>(%x)[%n]
  %b = affine.apply affine_map<()[a] -> (a ceildiv 5)>()[%a]
  %c = affine.apply affine_map<(a) -> ((a * 2) floordiv 7)>(%a)
  %d = affine.apply affine_map<(b, c)[p, q] -> (b - q + c - p)>(%b, %c)[%c, %b]
  return %d : index
}
// -----
func.func @extreme_used_twice(%x: index, %y: index) -> (index, index) {
  %a = affine.min affine_map<()[x] -> (x * 2, 9 - x)>()[%x]
  %b = affine.min affine_map<()[a, b, y] -> (a, y + 1, b)>()[%a, %a, %y]
  %c = affine.max affine_map<()[x] -> (x * 2, 9 - x)>()[%x]
  %d = affine.max affine_map<()[a, b, y] -> (a, y + 1, b + 2)>()[%c, %c, %y]
  return %b, %d : index, index
}
// -----
func.func @extremes_of_one_result(%x: index, %m: memref<?xindex>) -> index {
  %a = affine.min affine_map<()[x] -> (x + 2)>()[%x]
  %b = affine.max affine_map<()[x] -> (x)>()[%a]
  affine.store %x, %m[%b] : memref<?xindex>
  %c = affine.max affine_map<(x) -> (x, x)>(%x)
  return %c : index
}
// -----
func.func @divisions_of_counters(%n: index) {
  affine.for %i = 0 to %n step 64 {
    affine.for %j = 0 to 16 step 16 {
      affine.for %k = 8 to 16 {
        %a = affine.apply affine_map<(i, j, k) -> ((i + k) mod 64 - k + j floordiv 99 + (k + 1) ceildiv 8)>(%i, %j, %k)
        "some.use"(%a) : (index) -> ()
      }
    }
  }
  return
}
// -----
func.func @maps_into_a_transfer(%x: index, %a: memref<64xf32>, %b: memref<64xf32, 1>, %tag: memref<1xi32>) {
  %c8 = arith.constant 8 : index
  %loose = memref.cast %a : memref<64xf32> to memref<?xf32>
  affine.dma_start %loose[%x], %b[%x], %tag[0], %c8 : memref<?xf32>, memref<64xf32, 1>, memref<1xi32>
  return
}
// -----
func.func @digits_cancel(%a: index, %b: index, %c: index, %n: index, %m: index) -> (index, index, index, index, index, index, index) {
  %x = affine.linearize_index disjoint [%a, %b, %c] by (%n, 6) : index
  %d:3 = affine.delinearize_index %x into (%m, %n, 6) : index, index, index
  %y = affine.linearize_index disjoint [%a, %b, %c] by (3, 5, 12) : index
  %e:4 = affine.delinearize_index %y into (3, 5, 2, 6) : index, index, index, index
  return %d#0, %d#1, %d#2, %e#0, %e#1, %e#2, %e#3 : index, index, index, index, index, index, index
}
// -----
func.func @digits_in_the_middle(%x: index, %y: index, %z: index, %n: index) -> (index, index, index) {
  %d:2 = affine.delinearize_index %x into (%n, 4) : index, index
  %a = affine.linearize_index [%d#0, %d#1] by (%n, 4) : index
  %e:3 = affine.delinearize_index %y into (2, 7) : index, index, index
  %b = affine.linearize_index [%e#0, %e#1, %e#2, %z] by (5, 2, 7, 3) : index
  %f:3 = affine.delinearize_index %z into (4, 2, 3) : index, index, index
  %c = affine.linearize_index [%x, %f#0, %f#1, %f#2, %y] by (9, 4, 2, 3, 5) : index
  return %a, %b, %c : index, index, index
}
// -----
func.func @digits_of_constants(%x: index, %v: vector<2xindex>) -> (index, index, index, vector<2xindex>) {
  %c = arith.constant -31 : index
  %d:2 = affine.delinearize_index %c into (3, 4) : index, index
  %poison = ub.poison : index
  %y = affine.linearize_index [%x] by (%poison) : index
  %zeros = arith.constant dense<0> : vector<2xindex>
  %w = affine.linearize_index [%zeros, %v] by (3, 5) : vector<2xindex>
  %u = affine.linearize_index disjoint [%w, %v] by (5, 1) : vector<2xindex>
  return %d#0, %d#1, %y, %u : index, index, index, vector<2xindex>
}
// -----
func.func @digits_summed(%x: index, %y: index) -> (index, index, index) {
  %d:3 = affine.delinearize_index %x into (2, 3, 7) : index, index, index
  %e:3 = affine.delinearize_index %y into (4, 5) : index, index, index
  %a = affine.apply affine_map<()[p, q, r] -> (q * 7 + r + p * 21)>()[%d#0, %d#1, %d#2]
  %b = affine.apply affine_map<(p, q, r) -> ((r + p * 20 + q * 5) ceildiv 3)>(%e#0, %e#1, %e#2)
  %c = affine.min affine_map<(p, q, r) -> (r + p * 20 + q * 5, 9)>(%e#0, %e#1, %e#2)
  return %a, %b, %c : index, index, index
}
// -----
func.func @digits_summed_by_a_given_basis(%x: index, %n: index) -> index {
  %d:2 = affine.delinearize_index %x into (%n) : index, index
  %a = affine.apply affine_map<()[p, q, n] -> (p * n + q)>()[%d#0, %d#1, %n]
  return %a : index
}
// -----
func.func @regroupings_that_cancel(%a: memref<1x1xf32>, %b: memref<2x3xf32>, %c: memref<?xf32, strided<[1]>, 2>, %n: index) -> (memref<1x1xf32>, memref<2x3xf32>, memref<?xf32, 2>) {
  %p = memref.collapse_shape %a [] : memref<1x1xf32> into memref<f32>
  %q = memref.expand_shape %p [] output_shape [1, 1] : memref<f32> into memref<1x1xf32>
  %r = memref.expand_shape %b [[0], [1]] output_shape [2, 3] : memref<2x3xf32> into memref<2x3xf32>
  %s = memref.expand_shape %c [[0, 1]] output_shape [1, %n] : memref<?xf32, strided<[1]>, 2> into memref<1x?xf32, 2>
  %t = memref.collapse_shape %s [[0, 1]] : memref<1x?xf32, 2> into memref<?xf32, 2>
  return %q, %r, %t : memref<1x1xf32>, memref<2x3xf32>, memref<?xf32, 2>
}
// -----
func.func @two_expansions(%m: memref<?x?xi8>, %a: index, %b: index, %c: index, %d: index) -> memref<?x2x3x7x?xi8> {
  %p = memref.expand_shape %m [[0, 1], [2]] output_shape [%a, 3, %b] : memref<?x?xi8> into memref<?x3x?xi8>
  %q = memref.expand_shape %p [[0, 1], [2], [3, 4]] output_shape [%c, 2, 3, 7, %d] : memref<?x3x?xi8> into memref<?x2x3x7x?xi8>
  return %q : memref<?x2x3x7x?xi8>
}
// -----
func.func @expansion_between_casts(%m: memref<6x?xi8>) -> memref<6x1x?x1xi8> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %loose = memref.cast %m : memref<6x?xi8> to memref<?x?xi8>
  %a = memref.dim %loose, %c0 : memref<?x?xi8>
  %b = memref.dim %loose, %c1 : memref<?x?xi8>
  %e = memref.expand_shape %loose [[0, 1], [2, 3]] output_shape [%a, 1, %b, 1] : memref<?x?xi8> into memref<?x1x?x1xi8>
  %tight = memref.cast %e : memref<?x1x?x1xi8> to memref<6x1x?x1xi8>
  return %tight : memref<6x1x?x1xi8>
}
// -----
func.func @size_of_a_reshape(%m: memref<*xf32>, %shape: memref<?xi16>) -> index {
  %c2 = arith.constant 2 : index
  %r = memref.reshape %m(%shape) : (memref<*xf32>, memref<?xi16>) -> memref<*xf32>
  %n = memref.dim %r, %c2 : memref<*xf32>
  return %n : index
}
// -----
func.func @copies(%a: memref<?xi8>, %b: memref<*xi8>, %none: memref<0xi8>) {
  %x = memref.cast %a : memref<?xi8> to memref<?xi8, strided<[?], offset: ?>>
  %y = memref.cast %b : memref<*xi8> to memref<?xi8, strided<[?], offset: ?>>
  memref.copy %x, %y : memref<?xi8, strided<[?], offset: ?>> to memref<?xi8, strided<[?], offset: ?>>
  memref.copy %a, %none : memref<?xi8> to memref<0xi8>
  return
}
// -----
func.func @copy_past_a_cast_that_tells_strides(%a: memref<4xi8, strided<[?], offset: ?>>, %b: memref<4xi8>) {
  %x = memref.cast %a : memref<4xi8, strided<[?], offset: ?>> to memref<4xi8>
  memref.copy %x, %b : memref<4xi8> to memref<4xi8>
  return
}
// -----
func.func @access_past_a_cast_that_tells_sizes(%a: memref<?xi8>, %i: index) -> i8 {
  %x = memref.cast %a : memref<?xi8> to memref<4xi8>
  %v = memref.load %x[%i] : memref<4xi8>
  memref.dealloc %x : memref<4xi8>
  return %v : i8
}
// -----
func.func @stack_that_an_inner_loop_frees() {
  memref.alloca_scope {
    affine.parallel (%i) = (0) to (8) {
      %a = memref.alloca(%i) : memref<?xi8>
      "some.use"(%a) : (memref<?xi8>) -> ()
    }
  }
  "some.effect"() : () -> ()
  return
}
// -----
func.func @stack_scope_of_heap_memory(%n: index) -> memref<?xi8> {
  %r = memref.alloca_scope -> memref<?xi8> {
    %a = memref.alloc(%n) : memref<?xi8>
    memref.alloca_scope.return %a : memref<?xi8>
  }
  "some.effect"() : () -> ()
  return %r : memref<?xi8>
}
// -----
func.func @reinterpretations(%m: memref<3x5xi8>, %n: index) -> (memref<3x5xi8>, memref<?xi8>) {
  %same = memref.reinterpret_cast %m to offset: [0], sizes: [3, 5], strides: [5, 1] : memref<3x5xi8> to memref<3x5xi8>
  %flat = memref.reinterpret_cast %m to offset: [0], sizes: [15], strides: [1] : memref<3x5xi8> to memref<15xi8>
  %part = memref.reinterpret_cast %flat to offset: [0], sizes: [%n], strides: [1] : memref<15xi8> to memref<?xi8>
  return %same, %part : memref<3x5xi8>, memref<?xi8>
}
// -----
func.func @metadata_put_back(%m: memref<?x?xi8, strided<[?, ?], offset: ?>>, %k: memref<3x5xi8>) -> (memref<?x?xi8, strided<[?, ?], offset: ?>>, memref<?x5xi8, strided<[5, ?]>>, memref<5x3xi8, strided<[?, 5], offset: ?>>) {
  %a:6 = memref.extract_strided_metadata %m : memref<?x?xi8, strided<[?, ?], offset: ?>> -> memref<i8>, index, index, index, index, index
  %x = memref.reinterpret_cast %a#0 to offset: [%a#1], sizes: [%a#2, %a#3], strides: [%a#4, %a#5] : memref<i8> to memref<?x?xi8, strided<[?, ?], offset: ?>>
  %c3 = arith.constant 3 : index
  %b:6 = memref.extract_strided_metadata %k : memref<3x5xi8> -> memref<i8>, index, index, index, index, index
  %y = memref.reinterpret_cast %b#0 to offset: [0], sizes: [%c3, 5], strides: [5, %b#5] : memref<i8> to memref<?x5xi8, strided<[5, ?]>>
  %z = memref.reinterpret_cast %b#0 to offset: [%b#1], sizes: [5, 3], strides: [%b#5, 5] : memref<i8> to memref<5x3xi8, strided<[?, 5], offset: ?>>
  return %x, %y, %z : memref<?x?xi8, strided<[?, ?], offset: ?>>, memref<?x5xi8, strided<[5, ?]>>, memref<5x3xi8, strided<[?, 5], offset: ?>>
}
// -----
func.func @reversed_reinterpretation(%m: memref<6xi8>) -> i8 {
  %c5 = arith.constant 5 : index
  %back = arith.constant -1 : index
  %r = memref.reinterpret_cast %m to offset: [%c5], sizes: [%c5], strides: [%back] : memref<6xi8> to memref<?xi8, strided<[?], offset: ?>>
  %tight = memref.cast %r : memref<?xi8, strided<[?], offset: ?>> to memref<5xi8, strided<[-1], offset: 5>>
  %v = "some.value"(%tight) : (memref<5xi8, strided<[-1], offset: 5>>) -> i8
  return %v : i8
}
// -----
func.func @all_of_a_slice(%m: memref<?xi8, strided<[?], offset: ?>>, %i: index, %n: index) -> memref<?xi8, strided<[?], offset: ?>> {
  %a = memref.subview %m[%i] [%n] [2] : memref<?xi8, strided<[?], offset: ?>> to memref<?xi8, strided<[?], offset: ?>>
  %b = memref.subview %a[0] [%n] [1] : memref<?xi8, strided<[?], offset: ?>> to memref<?xi8, strided<[?], offset: ?>>
  return %b : memref<?xi8, strided<[?], offset: ?>>
}
// -----
func.func @views_of_views(%m: memref<2x3x4xi8>, %b: memref<16xi8>) -> (memref<4x2x3xi8, strided<[1, 12, 4]>>, memref<16xi8, 3>, memref<16xi8>) {
  %c0 = arith.constant 0 : index
  %t = memref.transpose %m (i, j, k) -> (j, i, k) : memref<2x3x4xi8> to memref<3x2x4xi8, strided<[4, 12, 1]>>
  %u = memref.transpose %t (j, i, k) -> (k, i, j) : memref<3x2x4xi8, strided<[4, 12, 1]>> to memref<4x2x3xi8, strided<[1, 12, 4]>>
  %p = memref.memory_space_cast %b : memref<16xi8> to memref<16xi8>
  %q = memref.memory_space_cast %p : memref<16xi8> to memref<16xi8, 1>
  %r = memref.memory_space_cast %q : memref<16xi8, 1> to memref<16xi8, 3>
  %v = memref.view %b[%c0][] : memref<16xi8> to memref<16xi8>
  return %u, %r, %v : memref<4x2x3xi8, strided<[1, 12, 4]>>, memref<16xi8, 3>, memref<16xi8>
}
// -----
func.func @memory_in_a_named_space(%m: memref<4x6xi8, "near">, %n: index) -> (index, memref<4x6xi8, "near">, i8) {
  %c1 = arith.constant 1 : index
  %loose = memref.cast %m : memref<4x6xi8, "near"> to memref<?x?xi8, "near">
  %size = memref.dim %loose, %c1 : memref<?x?xi8, "near">
  %v = memref.load %loose[%n, %n] : memref<?x?xi8, "near">
  %all = memref.subview %m[0, 0] [4, 6] [1, 1] : memref<4x6xi8, "near"> to memref<4x6xi8, "near">
  return %size, %all, %v : index, memref<4x6xi8, "near">, i8
}
// -----
#rows = affine_map<(i, j) -> (i * 8 + j + 2)>
func.func @layout_as_a_map(%m: memref<4x6xi8, #rows>) -> (index, index, memref<4x6xi8, #rows>) {
  %a:6 = memref.extract_strided_metadata %m : memref<4x6xi8, #rows> -> memref<i8>, index, index, index, index, index
  %all = memref.subview %m[0, 0] [4, 6] [1, 1] : memref<4x6xi8, #rows> to memref<4x6xi8, #rows>
  return %a#1, %a#4, %all : index, index, memref<4x6xi8, #rows>
}
// -----
func.func @unread_memory(%n: index, %x: i8) -> index {
  %c0 = arith.constant 0 : index
  %a = memref.alloc(%n)[%n] : memref<?xi8, strided<[1], offset: ?>>
  memref.store %x, %a[%n] : memref<?xi8, strided<[1], offset: ?>>
  %size = memref.dim %a, %c0 : memref<?xi8, strided<[1], offset: ?>>
  memref.dealloc %a : memref<?xi8, strided<[1], offset: ?>>
  return %size : index
}
// -----
func.func @allocation_of_a_constant_size_with_symbols(%k: index) -> memref<3xi8, strided<[1], offset: ?>> {
  %c3 = arith.constant 3 : index
  %a = memref.alloc(%c3)[%k] : memref<?xi8, strided<[1], offset: ?>>
  %tight = memref.cast %a : memref<?xi8, strided<[1], offset: ?>> to memref<3xi8, strided<[1], offset: ?>>
  return %tight : memref<3xi8, strided<[1], offset: ?>>
}
// -----
func.func @expansion_of_a_collapse(%m: memref<2x3x4x5xi8>, %k: memref<6x4xi8>) -> (memref<6x4x5xi8>, memref<2x3x2x2xi8>) {
  %a = memref.collapse_shape %m [[0, 1, 2], [3]] : memref<2x3x4x5xi8> into memref<24x5xi8>
  %b = memref.expand_shape %a [[0, 1], [2]] output_shape [6, 4, 5] : memref<24x5xi8> into memref<6x4x5xi8>
  %c = memref.collapse_shape %k [[0, 1]] : memref<6x4xi8> into memref<24xi8>
  %d = memref.expand_shape %c [[0, 1, 2, 3]] output_shape [2, 3, 2, 2] : memref<24xi8> into memref<2x3x2x2xi8>
  return %b, %d : memref<6x4x5xi8>, memref<2x3x2x2xi8>
}
