// A program for each rule that the first release made cheaper with that rule alone.

// ----- affine_composition
#map = affine_map<(d0)[s0] -> (d0 + s0)>
module {
  func.func @main(%arg0: index) -> index {
    %0 = affine.apply #map(%arg0)[%arg0]
    return %0 : index
  }
}

// ----- idempotent
func.func @main(%arg0: index) -> index {
  %0 = index.or %arg0, %arg0
  return %0 : index
}

// ----- repeated_operand
func.func @main(%arg0: index, %arg1: index) -> index {
  %0 = index.and %arg0, %arg1
  %1 = index.and %0, %arg1
  return %1 : index
}

// ----- absorption
func.func @main(%arg0: i8, %arg1: i8) -> i8 {
  %0 = arith.maxsi %arg0, %arg1 : i8
  %1 = arith.minsi %arg0, %0 : i8
  return %1 : i8
}

// ----- all_ones_unit
func.func @main(%arg0: index) -> index {
  %idx-1 = index.constant -1
  %0 = index.and %arg0, %idx-1
  return %0 : index
}

// ----- all_ones_absorbs
func.func @main(%arg0: index) -> index {
  %idx-1 = index.constant -1
  %0 = index.or %arg0, %idx-1
  return %0 : index
}

// ----- max_with_least
func.func @main(%arg0: i8) -> i8 {
  %c-128_i8 = arith.constant -128 : i8
  %0 = arith.maxsi %arg0, %c-128_i8 : i8
  return %0 : i8
}

// ----- min_with_least
func.func @main(%arg0: i8) -> i8 {
  %c-128_i8 = arith.constant -128 : i8
  %0 = arith.minsi %arg0, %c-128_i8 : i8
  return %0 : i8
}

// ----- min_with_greatest
func.func @main(%arg0: vector<1xi32>) -> vector<1xi32> {
  %cst = arith.constant dense<2147483647> : vector<1xi32>
  %0 = arith.minsi %arg0, %cst : vector<1xi32>
  return %0 : vector<1xi32>
}

// ----- max_with_greatest
func.func @main(%arg0: vector<1xi32>) -> vector<1xi32> {
  %cst = arith.constant dense<2147483647> : vector<1xi32>
  %0 = arith.maxsi %arg0, %cst : vector<1xi32>
  return %0 : vector<1xi32>
}

// ----- empty_range
func.func @main(%arg0: i8) -> i8 {
  %c8_i8 = arith.constant 8 : i8
  %0 = arith.andi %arg0, %c8_i8 : i8
  %1 = arith.ori %0, %c8_i8 : i8
  return %1 : i8
}

// ----- factor_lattice
func.func @main(%arg0: index, %arg1: index, %arg2: index) -> index {
  %0 = index.and %arg0, %arg1
  %1 = index.and %arg0, %arg2
  %2 = index.or %0, %1
  return %2 : index
}

// ----- factor_mask
func.func @main(%arg0: tensor<2xi1>, %arg1: tensor<2xi1>, %arg2: tensor<2xi1>) -> tensor<2xi1> {
  %0 = arith.andi %arg0, %arg1 : tensor<2xi1>
  %1 = arith.andi %arg0, %arg2 : tensor<2xi1>
  %2 = arith.xori %0, %1 : tensor<2xi1>
  return %2 : tensor<2xi1>
}

// ----- xor_twice
func.func @main(%arg0: tensor<2xi64>, %arg1: tensor<2xi64>) -> tensor<2xi64> {
  %0 = arith.xori %arg0, %arg1 : tensor<2xi64>
  %1 = arith.xori %0, %arg1 : tensor<2xi64>
  return %1 : tensor<2xi64>
}

// ----- and_complement
func.func @main(%arg0: i64) -> i64 {
  %c-1_i64 = arith.constant -1 : i64
  %0 = arith.xori %arg0, %c-1_i64 : i64
  %1 = arith.andi %arg0, %0 : i64
  return %1 : i64
}

// ----- or_complement
func.func @main(%arg0: i8) -> i8 {
  %c-1_i8 = arith.constant -1 : i8
  %0 = arith.xori %arg0, %c-1_i8 : i8
  %1 = arith.ori %arg0, %0 : i8
  return %1 : i8
}

// ----- de_morgan
func.func @main(%arg0: i32, %arg1: i32) -> i32 {
  %c-1_i32 = arith.constant -1 : i32
  %0 = arith.xori %arg0, %c-1_i32 : i32
  %1 = arith.xori %arg1, %c-1_i32 : i32
  %2 = arith.ori %0, %1 : i32
  return %2 : i32
}

// ----- either_but_not_both
func.func @main(%arg0: i8, %arg1: i8) -> i8 {
  %0 = arith.ori %arg0, %arg1 : i8
  %1 = arith.andi %arg0, %arg1 : i8
  %2 = arith.xori %0, %1 : i8
  return %2 : i8
}

// ----- one_or_both
func.func @main(%arg0: i8, %arg1: i8) -> i8 {
  %0 = arith.xori %arg0, %arg1 : i8
  %1 = arith.andi %arg0, %arg1 : i8
  %2 = arith.xori %0, %1 : i8
  return %2 : i8
}

// ----- cast_through_elementwise
func.func @main(%arg0: tensor<3x?xf32>) -> tensor<?x?xi1> {
  %cast = tensor.cast %arg0 : tensor<3x?xf32> to tensor<?x?xf32>
  %0 = math.isinf %cast fastmath<nnan> : tensor<?x?xf32>
  return %0 : tensor<?x?xi1>
}

// ----- cast_into_elementwise
func.func @main(%arg0: tensor<3x2xf16>) -> tensor<3x2xf16> {
  %cast = tensor.cast %arg0 : tensor<3x2xf16> to tensor<3x2xf16>
  %0 = math.sin %cast fastmath<fast> : tensor<3x2xf16>
  return %0 : tensor<3x2xf16>
}

// ----- cast_to_same_type
func.func @main(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %cast = tensor.cast %arg0 : tensor<2xf32> to tensor<2xf32>
  return %cast : tensor<2xf32>
}

// ----- cast_of_cast
func.func @main(%arg0: tensor<2xf32>) -> tensor<*xf32> {
  %cast = tensor.cast %arg0 : tensor<2xf32> to tensor<?xf32>
  %cast_0 = tensor.cast %cast : tensor<?xf32> to tensor<*xf32>
  return %cast_0 : tensor<*xf32>
}

// ----- cast_of_asserting_cast
func.func @main(%arg0: tensor<?xi8>) -> tensor<?xi8> {
  %cast = tensor.cast %arg0 : tensor<?xi8> to tensor<2xi8>
  %cast_0 = tensor.cast %cast : tensor<2xi8> to tensor<?xi8>
  return %cast_0 : tensor<?xi8>
}

// ----- tensor_bitcast_to_same_type
func.func @main(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tensor.bitcast %arg0 : tensor<2xf32> to tensor<2xf32>
  return %0 : tensor<2xf32>
}

// ----- tensor_bitcast_of_bitcast
func.func @main(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tensor.bitcast %arg0 : tensor<2xf32> to tensor<2xf32>
  %1 = tensor.bitcast %0 : tensor<2xf32> to tensor<2xf32>
  return %1 : tensor<2xf32>
}

// ----- conversion_to_same_type
func.func @main(%arg0: i64) -> i64 {
  %0 = builtin.unrealized_conversion_cast %arg0 : i64 to i64
  return %0 : i64
}

// ----- conversion_round_trip
func.func @main(%arg0: i64) -> i64 {
  %0 = builtin.unrealized_conversion_cast %arg0 : i64 to i64
  %1 = builtin.unrealized_conversion_cast %0 : i64 to i64
  return %1 : i64
}

// ----- conversion_split_round_trip
func.func @main(%arg0: i64) -> i64 {
  %0:2 = builtin.unrealized_conversion_cast %arg0 : i64 to i32, i32
  %1 = builtin.unrealized_conversion_cast %0#0, %0#1 : i32, i32 to i64
  return %1 : i64
}

// ----- conversion_merge_round_trip
func.func @main(%arg0: i32) -> i32 {
  %0 = builtin.unrealized_conversion_cast %arg0, %arg0 : i32, i32 to i64
  %1:2 = builtin.unrealized_conversion_cast %0 : i64 to i32, i32
  return %1#0 : i32
}

// ----- linear_sums
func.func @main(%arg0: tensor<3x1xi1>, %arg1: tensor<3x1xi1>) -> tensor<3x1xi1> {
  %0 = arith.addi %arg0, %arg1 : tensor<3x1xi1>
  %1 = arith.addi %arg0, %0 : tensor<3x1xi1>
  return %1 : tensor<3x1xi1>
}

// ----- merge_constant_operands
func.func @main(%arg0: i32) -> i32 {
  %c31_i32 = arith.constant 31 : i32
  %c65536_i32 = arith.constant 65536 : i32
  %0 = arith.maxui %c65536_i32, %arg0 : i32
  %1 = arith.maxui %c31_i32, %0 : i32
  return %1 : i32
}

// ----- merge_constants_across_reshape
func.func @main(%arg0: tensor<2x3xi32>) -> tensor<3x2xi32> {
  %cst = arith.constant dense<4> : tensor<2x3xi32>
  %0 = arith.maxsi %arg0, %cst : tensor<2x3xi32>
  %1 = tosa.transpose %0 perms([1, 0]) : (tensor<2x3xi32>) -> tensor<3x2xi32>
  %cst_0 = arith.constant dense<65535> : tensor<3x2xi32>
  %2 = arith.maxsi %1, %cst_0 : tensor<3x2xi32>
  return %2 : tensor<3x2xi32>
}

// ----- gather_operands
func.func @main(%arg0: tensor<3x1xi1>, %arg1: tensor<3x1xi1>, %arg2: tensor<3x1xi1>, %arg3: tensor<3x1xi1>, %arg4: tensor<3x1xi1>, %arg5: tensor<3x1xi1>) -> tensor<3x1xi1> {
  %0 = arith.maxsi %arg3, %arg2 : tensor<3x1xi1>
  %1 = arith.maxsi %arg2, %0 : tensor<3x1xi1>
  %2 = arith.maxsi %1, %arg4 : tensor<3x1xi1>
  %3 = arith.maxsi %arg1, %2 : tensor<3x1xi1>
  %4 = arith.maxsi %arg0, %3 : tensor<3x1xi1>
  %5 = arith.maxsi %4, %arg1 : tensor<3x1xi1>
  %6 = arith.maxsi %5, %arg5 : tensor<3x1xi1>
  return %6 : tensor<3x1xi1>
}

// ----- negated_comparison
func.func @main(%arg0: i8) -> i1 {
  %0 = arith.cmpi sgt, %arg0, %arg0 : i8
  %true = arith.constant true
  %1 = arith.xori %0, %true : i1
  return %1 : i1
}

// ----- compare_with_itself
func.func @main(%arg0: index) -> i1 {
  %0 = index.cmp sgt(%arg0, %arg0)
  return %0 : i1
}

// ----- compare_with_limit
func.func @main(%arg0: i1) -> i1 {
  %true = arith.constant true
  %0 = arith.cmpi slt, %arg0, %true : i1
  return %0 : i1
}

// ----- compare_bit
func.func @main(%arg0: tensor<2xi1>) -> tensor<2xi1> {
  %cst = arith.constant dense<false> : tensor<2xi1>
  %0 = arith.cmpi ne, %arg0, %cst : tensor<2xi1>
  return %0 : tensor<2xi1>
}

// ----- compare_extensions
func.func @main(%arg0: i8, %arg1: i8) -> i1 {
  %0 = arith.extui %arg0 : i8 to i16
  %1 = arith.extui %arg1 nneg : i8 to i16
  %2 = arith.cmpi sgt, %0, %1 : i16
  return %2 : i1
}

// ----- compare_extension_with_constant
func.func @main(%arg0: i8) -> i1 {
  %0 = arith.extui %arg0 : i8 to i16
  %c257_i16 = arith.constant 257 : i16
  %1 = arith.cmpi sgt, %0, %c257_i16 : i16
  return %1 : i1
}

// ----- difference_is_zero
func.func @main(%arg0: i8, %arg1: i8) -> i1 {
  %0 = arith.xori %arg0, %arg1 : i8
  %c0_i8 = arith.constant 0 : i8
  %1 = arith.cmpi eq, %0, %c0_i8 : i8
  return %1 : i1
}

// ----- equal_after_same_step
func.func @main(%arg0: i8, %arg1: i8, %arg2: i8) -> i1 {
  %0 = arith.xori %arg0, %arg1 : i8
  %1 = arith.xori %arg2, %arg1 : i8
  %2 = arith.cmpi eq, %0, %1 : i8
  return %2 : i1
}

// ----- compare_bound_with_operand
func.func @main(%arg0: index, %arg1: index) -> i1 {
  %0 = arith.andi %arg0, %arg1 : index
  %1 = arith.cmpi ule, %0, %arg0 : index
  return %1 : i1
}

// ----- compare_operand_with_bound
func.func @main(%arg0: tensor<6x2xi8>, %arg1: tensor<6x2xi8>) -> tensor<6x2xi1> {
  %0 = arith.ori %arg0, %arg1 : tensor<6x2xi8>
  %1 = arith.cmpi ugt, %arg0, %0 : tensor<6x2xi8>
  return %1 : tensor<6x2xi1>
}

// ----- merge_comparisons
func.func @main(%arg0: index) -> i1 {
  %0 = index.cmp slt(%arg0, %arg0)
  %1 = arith.andi %0, %0 : i1
  return %1 : i1
}

// ----- trivial_float_comparison
func.func @main(%arg0: f64) -> i1 {
  %0 = arith.cmpf ord, %arg0, %arg0 fastmath<nnan,ninf> : f64
  return %0 : i1
}

// ----- compare_float_with_itself
func.func @main(%arg0: f16) -> i1 {
  %0 = arith.cmpf olt, %arg0, %arg0 fastmath<nsz> : f16
  return %0 : i1
}

// ----- compare_with_non_finite
func.func @main(%arg0: f16) -> i1 {
  %cst = arith.constant 0xFC00 : f16
  %0 = arith.cmpf olt, %arg0, %cst fastmath<fast> : f16
  return %0 : i1
}

// ----- compare_converted_integer
func.func @main(%arg0: i8) -> i1 {
  %0 = arith.uitofp %arg0 : i8 to f16
  %cst = arith.constant 2.550000e+02 : f16
  %1 = arith.cmpf ord, %0, %cst fastmath<nsz> : f16
  return %1 : i1
}

// ----- concat_of_one
func.func @main(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tosa.concat %arg0 axis(0) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// ----- concat_of_concats
func.func @main(%arg0: tensor<3x3x4xi32>, %arg1: tensor<3x?x2xi32>) -> tensor<3x3x9xi32> {
  %cst = arith.constant dense<65536> : tensor<3x3x3xi32>
  %concat = tensor.concat dim(2) %arg0, %cst : (tensor<3x3x4xi32>, tensor<3x3x3xi32>) -> tensor<3x3x7xi32>
  %concat_0 = tensor.concat dim(2) %concat, %arg1 : (tensor<3x3x7xi32>, tensor<3x?x2xi32>) -> tensor<3x3x9xi32>
  return %concat_0 : tensor<3x3x9xi32>
}

// ----- pad_nothing
func.func @main(%arg0: tensor<1xi32>, %arg1: tensor<1xi32>) -> tensor<1xi32> {
  %0 = tosa.const_shape  values(dense<0> : tensor<2xindex>) : () -> !tosa.shape<2>
  %1 = tosa.pad %arg0, %0, %arg1 : (tensor<1xi32>, !tosa.shape<2>, tensor<1xi32>) -> tensor<1xi32>
  return %1 : tensor<1xi32>
}

// ----- pad_of_pad
func.func @main(%arg0: tensor<2xf32>, %arg1: tensor<1xf32>) -> tensor<6xf32> {
  %0 = tosa.const_shape  values(dense<[2, 0]> : tensor<2xindex>) : () -> !tosa.shape<2>
  %1 = tosa.pad %arg0, %0, %arg1 : (tensor<2xf32>, !tosa.shape<2>, tensor<1xf32>) -> tensor<4xf32>
  %2 = tosa.const_shape  values(dense<[2, 0]> : tensor<2xindex>) : () -> !tosa.shape<2>
  %3 = tosa.pad %1, %2, %arg1 : (tensor<4xf32>, !tosa.shape<2>, tensor<1xf32>) -> tensor<6xf32>
  return %3 : tensor<6xf32>
}

// ----- tile_once
func.func @main(%arg0: tensor<3x2x3xf32>) -> tensor<3x2x3xf32> {
  %0 = tosa.const_shape  values(dense<1> : tensor<3xindex>) : () -> !tosa.shape<3>
  %1 = tosa.tile %arg0, %0 : (tensor<3x2x3xf32>, !tosa.shape<3>) -> tensor<3x2x3xf32>
  return %1 : tensor<3x2x3xf32>
}

// ----- tile_of_tile
func.func @main(%arg0: tensor<2xi1>) -> tensor<4xi1> {
  %0 = tosa.const_shape  values(dense<2> : tensor<1xindex>) : () -> !tosa.shape<1>
  %1 = tosa.tile %arg0, %0 : (tensor<2xi1>, !tosa.shape<1>) -> tensor<4xi1>
  %2 = tosa.const_shape  values(dense<1> : tensor<1xindex>) : () -> !tosa.shape<1>
  %3 = tosa.tile %1, %2 : (tensor<4xi1>, !tosa.shape<1>) -> tensor<4xi1>
  return %3 : tensor<4xi1>
}

// ----- tile_below_elementwise
func.func @main(%arg0: tensor<3xf16>) -> tensor<6xf16> {
  %0 = tosa.const_shape  values(dense<2> : tensor<1xindex>) : () -> !tosa.shape<1>
  %1 = tosa.tile %arg0, %0 : (tensor<3xf16>, !tosa.shape<1>) -> tensor<6xf16>
  %2 = tosa.erf %1 : (tensor<6xf16>) -> tensor<6xf16>
  return %2 : tensor<6xf16>
}

// ----- resize_twice
func.func @main(%arg0: i32) -> i8 {
  %0 = index.castu %arg0 : i32 to index
  %1 = index.casts %0 : index to i8
  return %1 : i8
}

// ----- truncate_and_zero_extend
func.func @main(%arg0: i32) -> i32 {
  %0 = arith.trunci %arg0 overflow<nsw, nuw> : i32 to i1
  %1 = arith.extui %0 : i1 to i32
  return %1 : i32
}

// ----- logic_before_extension
func.func @main(%arg0: i1, %arg1: i1) -> i32 {
  %0 = arith.extui %arg0 : i1 to i32
  %1 = arith.extui %arg1 : i1 to i32
  %2 = arith.maxui %0, %1 : i32
  return %2 : i32
}

// ----- min_max_before_sign_extension
func.func @main(%arg0: i8) -> i16 {
  %0 = arith.extsi %arg0 : i8 to i16
  %1 = arith.minsi %0, %0 : i16
  return %1 : i16
}

// ----- mask_after_zero_extension
func.func @main(%arg0: i8) -> i64 {
  %0 = arith.extui %arg0 : i8 to i64
  %c-1_i64 = arith.constant -1 : i64
  %1 = arith.andi %0, %c-1_i64 : i64
  return %1 : i64
}

// ----- compute_narrow
func.func @main(%arg0: vector<1x2x2xi1>, %arg1: vector<1x2x2xi1>) -> vector<1x2x2xi1> {
  %0 = arith.extui %arg0 nneg : vector<1x2x2xi1> to vector<1x2x2xi32>
  %1 = arith.extui %arg1 : vector<1x2x2xi1> to vector<1x2x2xi32>
  %2 = arith.subi %0, %1 : vector<1x2x2xi32>
  %3 = arith.trunci %2 overflow<nsw, nuw> : vector<1x2x2xi32> to vector<1x2x2xi1>
  return %3 : vector<1x2x2xi1>
}

// ----- compute_narrow_with_constant
func.func @main(%arg0: i8) -> i8 {
  %0 = arith.extui %arg0 nneg : i8 to i32
  %c255_i32 = arith.constant 255 : i32
  %1 = arith.xori %0, %c255_i32 : i32
  %2 = arith.trunci %1 overflow<nuw> : i32 to i8
  return %2 : i8
}

// ----- high_product
func.func @main(%arg0: i1, %arg1: i1) -> i1 {
  %0 = arith.extsi %arg0 : i1 to i8
  %1 = arith.extsi %arg1 : i1 to i8
  %2 = arith.muli %0, %1 overflow<nsw> : i8
  %c1_i8 = arith.constant 1 : i8
  %3 = arith.shrui %2, %c1_i8 exact : i8
  %4 = arith.trunci %3 overflow<nuw> : i8 to i1
  return %4 : i1
}

// ----- bitcast_to_same
func.func @main(%arg0: tensor<2xi1>) -> tensor<2xi1> {
  %0 = arith.bitcast %arg0 : tensor<2xi1> to tensor<2xi1>
  return %0 : tensor<2xi1>
}

// ----- bitcast_twice
func.func @main(%arg0: tensor<2xf32>) -> tensor<2xi32> {
  %0 = arith.bitcast %arg0 : tensor<2xf32> to tensor<2xf32>
  %1 = arith.bitcast %0 : tensor<2xf32> to tensor<2xi32>
  return %1 : tensor<2xi32>
}

// ----- sign_extend_to_float
func.func @main(%arg0: tensor<2xi1>) -> tensor<2xf16> {
  %0 = arith.extsi %arg0 : tensor<2xi1> to tensor<2xi64>
  %1 = arith.sitofp %0 : tensor<2xi64> to tensor<2xf16>
  return %1 : tensor<2xf16>
}

// ----- zero_extend_to_float
func.func @main(%arg0: i1) -> f32 {
  %0 = arith.extui %arg0 : i1 to i16
  %1 = arith.sitofp %0 : i16 to f32
  return %1 : f32
}

// ----- convert_after_widening
func.func @main(%arg0: bf16) -> f32 {
  %0 = arith.extf %arg0 fastmath<nnan> : bf16 to f64
  %1 = arith.truncf %0 : f64 to f32
  return %1 : f32
}

// ----- contract_round_trip
func.func @main(%arg0: f32) -> f32 {
  %0 = arith.truncf %arg0 fastmath<contract> : f32 to bf16
  %1 = arith.extf %0 fastmath<contract> : bf16 to f32
  return %1 : f32
}

// ----- convert_exact_integer
func.func @main(%arg0: i8) -> f32 {
  %0 = arith.uitofp %arg0 : i8 to f64
  %1 = arith.truncf %0 : f64 to f32
  return %1 : f32
}

// ----- integer_through_float
func.func @main(%arg0: i8) -> i1 {
  %0 = arith.sitofp %arg0 : i8 to f32
  %1 = arith.fptosi %0 : f32 to i1
  return %1 : i1
}

// ----- overwrite_of_overwrite
func.func @main(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<4xf32>) -> tensor<4xf32> {
  %transposed = linalg.transpose ins(%arg1 : tensor<4xf32>) outs(%arg2 : tensor<4xf32>) permutation = [0] 
  %0 = linalg.copy ins(%arg0 : tensor<4xf32>) outs(%transposed : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// ----- copy_onto_itself
func.func @main(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %0 = linalg.copy ins(%arg0 : tensor<2xf32>) outs(%arg0 : tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// ----- linalg_broadcast_to_same_shape
func.func @main(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>) -> tensor<2xf32> {
  %broadcasted = linalg.broadcast ins(%arg0 : tensor<2xf32>) outs(%arg1 : tensor<2xf32>) dimensions = [] 
  return %broadcasted : tensor<2xf32>
}

// ----- linalg_broadcast_of_broadcast
func.func @main(%arg0: tensor<2x2xi64>, %arg1: tensor<2x2xi64>, %arg2: tensor<2x1x2xi64>) -> tensor<2x1x2xi64> {
  %broadcasted = linalg.broadcast ins(%arg0 : tensor<2x2xi64>) outs(%arg1 : tensor<2x2xi64>) dimensions = [] 
  %broadcasted_0 = linalg.broadcast ins(%broadcasted : tensor<2x2xi64>) outs(%arg2 : tensor<2x1x2xi64>) dimensions = [1] 
  return %broadcasted_0 : tensor<2x1x2xi64>
}

// ----- linalg_transpose_of_broadcast
func.func @main(%arg0: tensor<2xi8>, %arg1: tensor<2x2xi8>, %arg2: tensor<2x2xi8>) -> tensor<2x2xi8> {
  %broadcasted = linalg.broadcast ins(%arg0 : tensor<2xi8>) outs(%arg1 : tensor<2x2xi8>) dimensions = [0] 
  %transposed = linalg.transpose ins(%broadcasted : tensor<2x2xi8>) outs(%arg2 : tensor<2x2xi8>) permutation = [1, 0] 
  return %transposed : tensor<2x2xi8>
}

// ----- transpose_into_same_order
func.func @main(%arg0: tensor<1x3xf16>) -> tensor<1x3xf16> {
  %transposed = linalg.transpose ins(%arg0 : tensor<1x3xf16>) outs(%arg0 : tensor<1x3xf16>) permutation = [0, 1] 
  return %transposed : tensor<1x3xf16>
}

// ----- transpose_of_transpose_into
func.func @main(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %transposed = linalg.transpose ins(%arg0 : tensor<2xf32>) outs(%arg0 : tensor<2xf32>) permutation = [0] 
  %0 = tensor.empty() : tensor<2xf32>
  %transposed_0 = linalg.transpose ins(%transposed : tensor<2xf32>) outs(%0 : tensor<2xf32>) permutation = [0] 
  return %transposed_0 : tensor<2xf32>
}

// ----- dim_of_producer
func.func @main(%arg0: tensor<1x3x1xi32>) -> index {
  %c0 = arith.constant 0 : index
  %dim = tensor.dim %arg0, %c0 : tensor<1x3x1xi32>
  return %dim : index
}

// ----- dim_of_static_size
func.func @main(%arg0: tensor<1xi32>) -> index {
  %c0 = arith.constant 0 : index
  %dim = tensor.dim %arg0, %c0 : tensor<1xi32>
  return %dim : index
}

// ----- dim_of_cast
func.func @main(%arg0: tensor<2xf32>, %arg1: index) -> index {
  %cast = tensor.cast %arg0 : tensor<2xf32> to tensor<?xf32>
  %dim = tensor.dim %cast, %arg1 : tensor<?xf32>
  return %dim : index
}

// ----- dim_of_reshape
func.func @main(%arg0: tensor<2xf32>, %arg1: tensor<2xindex>, %arg2: index) -> index {
  %reshape = tensor.reshape %arg0(%arg1) : (tensor<2xf32>, tensor<2xindex>) -> tensor<*xf32>
  %dim = tensor.dim %reshape, %arg2 : tensor<*xf32>
  return %dim : index
}

// ----- rank_of_ranked
func.func @main(%arg0: tensor<2xf32>) -> index {
  %rank = tensor.rank %arg0 : tensor<2xf32>
  return %rank : index
}

// ----- same_sizes
func.func @main(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %expanded = tensor.expand_shape %arg0 [[0]] output_shape [2] : tensor<2xf32> into tensor<2xf32>
  return %expanded : tensor<2xf32>
}

// ----- add_float_zero
func.func @main(%arg0: bf16) -> bf16 {
  %cst = arith.constant 0.000000e+00 : bf16
  %0 = arith.subf %arg0, %cst fastmath<nsz> : bf16
  return %0 : bf16
}

// ----- scale_by_one
func.func @main(%arg0: bf16) -> bf16 {
  %cst = arith.constant 1.000000e+00 : bf16
  %0 = arith.mulf %arg0, %cst : bf16
  return %0 : bf16
}

// ----- scale_by_minus_one
func.func @main(%arg0: bf16) -> bf16 {
  %cst = arith.constant -1.000000e+00 : bf16
  %0 = arith.mulf %arg0, %cst : bf16
  return %0 : bf16
}

// ----- multiply_float_zero
func.func @main(%arg0: vector<3xf64>) -> vector<3xf64> {
  %cst = arith.constant dense<-0.000000e+00> : vector<3xf64>
  %0 = arith.mulf %arg0, %cst fastmath<fast> : vector<3xf64>
  return %0 : vector<3xf64>
}

// ----- subtract_float_from_itself
func.func @main(%arg0: f32) -> f32 {
  %0 = arith.subf %arg0, %arg0 fastmath<fast> : f32
  return %0 : f32
}

// ----- divide_float_by_itself
func.func @main(%arg0: f32) -> f32 {
  %0 = arith.divf %arg0, %arg0 fastmath<fast> : f32
  return %0 : f32
}

// ----- divide_by_power_of_two
func.func @main(%arg0: f32) -> f32 {
  %cst = arith.constant 5.000000e-01 : f32
  %0 = arith.divf %arg0, %cst fastmath<nnan,ninf> : f32
  return %0 : f32
}

// ----- negate_float_twice
func.func @main(%arg0: f32) -> f32 {
  %0 = arith.negf %arg0 fastmath<nsz> : f32
  %1 = arith.negf %0 fastmath<nsz> : f32
  return %1 : f32
}

// ----- add_negated
func.func @main(%arg0: bf16, %arg1: bf16) -> bf16 {
  %0 = arith.negf %arg1 fastmath<nsz> : bf16
  %1 = arith.addf %arg0, %0 : bf16
  return %1 : bf16
}

// ----- subtract_negated
func.func @main(%arg0: bf16, %arg1: bf16) -> bf16 {
  %0 = arith.negf %arg1 fastmath<nsz> : bf16
  %1 = arith.subf %arg0, %0 : bf16
  return %1 : bf16
}

// ----- scale_both_negated
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = arith.negf %arg0 : f32
  %1 = arith.negf %arg1 fastmath<fast> : f32
  %2 = arith.divf %0, %1 fastmath<nsz> : f32
  return %2 : f32
}

// ----- scale_negated_by_constant
func.func @main(%arg0: f32) -> f32 {
  %0 = arith.negf %arg0 fastmath<nsz> : f32
  %cst = arith.constant 0xFF800000 : f32
  %1 = arith.mulf %0, %cst upward fastmath<nnan> : f32
  return %1 : f32
}

// ----- negate_scaled
func.func @main(%arg0: f64) -> f64 {
  %cst = arith.constant -7.000000e+00 : f64
  %0 = arith.divf %arg0, %cst : f64
  %1 = arith.negf %0 : f64
  return %1 : f64
}

// ----- sign_does_not_matter
func.func @main(%arg0: f32) -> f32 {
  %0 = math.absf %arg0 : f32
  %1 = math.absf %0 : f32
  return %1 : f32
}

// ----- square_of_either_sign
func.func @main(%arg0: vector<1x1x4xf16>) -> vector<1x1x4xf16> {
  %0 = math.absf %arg0 : vector<1x1x4xf16>
  %1 = arith.mulf %0, %0 : vector<1x1x4xf16>
  return %1 : vector<1x1x4xf16>
}

// ----- copy_own_sign
func.func @main(%arg0: f64) -> f64 {
  %0 = math.copysign %arg0, %arg0 : f64
  return %0 : f64
}

// ----- copy_sign_over_sign
func.func @main(%arg0: bf16, %arg1: bf16) -> bf16 {
  %0 = math.absf %arg0 fastmath<nsz> : bf16
  %1 = math.copysign %0, %arg1 fastmath<nsz> : bf16
  return %1 : bf16
}

// ----- min_max_of_itself
func.func @main(%arg0: bf16) -> bf16 {
  %0 = arith.minnumf %arg0, %arg0 : bf16
  return %0 : bf16
}

// ----- min_max_again
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = arith.maximumf %arg0, %arg1 : f32
  %1 = arith.maximumf %0, %arg1 : f32
  return %1 : f32
}

// ----- min_max_unit
func.func @main(%arg0: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %cst = arith.constant dense<0xFF800000> : tensor<2x2x2xf32>
  %0 = arith.maxnumf %arg0, %cst fastmath<nnan> : tensor<2x2x2xf32>
  return %0 : tensor<2x2x2xf32>
}

// ----- min_max_absorbed
func.func @main(%arg0: f64) -> f64 {
  %cst = arith.constant 0xFFF0000000000000 : f64
  %0 = arith.minnumf %arg0, %cst : f64
  return %0 : f64
}

// ----- already_whole
func.func @main(%arg0: f32) -> f32 {
  %0 = math.round %arg0 fastmath<nsz> : f32
  %1 = math.floor %0 fastmath<nsz> : f32
  return %1 : f32
}

// ----- applied_twice
func.func @main(%arg0: i8) -> i8 {
  %0 = math.absi %arg0 : i8
  %1 = math.absi %0 : i8
  return %1 : i8
}

// ----- fma_by_one
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %cst = arith.constant 1.000000e+00 : f32
  %0 = math.fma %arg0, %cst, %arg1 fastmath<contract> : f32
  return %0 : f32
}

// ----- fma_with_zero
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %cst = arith.constant -0.000000e+00 : f32
  %0 = math.fma %arg0, %arg1, %cst fastmath<contract> : f32
  return %0 : f32
}

// ----- float_power_zero
func.func @main(%arg0: f64) -> f64 {
  %c0_i32 = arith.constant 0 : i32
  %0 = math.fpowi %arg0, %c0_i32 fastmath<fast> : f64, i32
  return %0 : f64
}

// ----- float_power_one
func.func @main(%arg0: f64) -> f64 {
  %c1_i64 = arith.constant 1 : i64
  %0 = math.fpowi %arg0, %c1_i64 : f64, i64
  return %0 : f64
}

// ----- fold_constants
func.func @main() -> bf16 {
  %cst = arith.constant 0xFF80 : bf16
  %0 = arith.mulf %cst, %cst upward fastmath<nnan> : bf16
  return %0 : bf16
}

// ----- fold_paired_constants
func.func @main() -> vector<2x4x3x2xindex> {
  %cst = arith.constant dense<4> : vector<2x4x3x2xindex>
  %cst_0 = arith.constant dense<8> : vector<2x4x3x2xindex>
  %sum, %overflow = arith.addui_extended %cst, %cst_0 : vector<2x4x3x2xindex>, vector<2x4x3x2xi1>
  return %sum : vector<2x4x3x2xindex>
}

// ----- fold_constant_chains
func.func @main() -> tensor<2xi32> {
  %0 = tosa.const  values(dense<4> : tensor<2xi32>) : () -> tensor<2xi32>
  %1 = tosa.clz %0 : (tensor<2xi32>) -> tensor<2xi32>
  return %1 : tensor<2xi32>
}

// ----- fold_inexact_constants
func.func @main() -> f32 {
  %cst = arith.constant 3.40282347E+38 : f32
  %0 = math.atan %cst : f32
  %1 = math.acos %0 : f32
  %2 = math.acos %1 fastmath<nnan,ninf> : f32
  return %2 : f32
}

// ----- fold_weights
func.func @main() -> tensor<4x3x5xf16> {
  %0 = tosa.const  values(dense<[[[-0.000000e+00, 0x7C00], [-0.000000e+00, 0x7C00]], [[0x7C00, 0x7C00], [-0.000000e+00, -0.000000e+00]]]> : tensor<2x2x2xf16>) : () -> tensor<2x2x2xf16>
  %1 = tosa.const  values(dense<-6.562500e-01> : tensor<1xf16>) : () -> tensor<1xf16>
  %2 = tosa.const_shape  values(dense<[2, 0, 1, 0, 2, 1]> : tensor<6xindex>) : () -> !tosa.shape<6>
  %3 = tosa.pad %0, %2, %1 : (tensor<2x2x2xf16>, !tosa.shape<6>, tensor<1xf16>) -> tensor<4x3x5xf16>
  return %3 : tensor<4x3x5xf16>
}

// ----- fold_inexact_weights
func.func @main() -> f16 {
  %cst = arith.constant 0.000000e+00 : f16
  %0 = math.sinh %cst : f16
  return %0 : f16
}

// ----- poison_spreads
func.func @main() -> f64 {
  %0 = ub.poison : f64
  %1 = math.sqrt %0 : f64
  return %1 : f64
}

// ----- poison_spreads_to_both
func.func @main(%arg0: i32) -> i32 {
  %0 = ub.poison : i32
  %low, %high = arith.mului_extended %arg0, %0 : i32
  return %low : i32
}

// ----- right_zero
func.func @main(%arg0: index) -> index {
  %idx0 = index.constant 0
  %0 = index.or %arg0, %idx0
  return %0 : index
}

// ----- right_one
func.func @main(%arg0: index) -> index {
  %idx1 = index.constant 1
  %0 = index.ceildivu %arg0, %idx1
  return %0 : index
}

// ----- right_one_bit
func.func @main(%arg0: i1) -> i1 {
  %true = arith.constant true
  %0 = arith.ceildivsi %arg0, %true : i1
  return %0 : i1
}

// ----- left_zero
func.func @main(%arg0: index) -> index {
  %idx0 = index.constant 0
  %0 = index.remu %idx0, %arg0
  return %0 : index
}

// ----- cancels_itself
func.func @main(%arg0: index) -> index {
  %0 = index.sub %arg0, %arg0
  return %0 : index
}

// ----- add_then_subtract
func.func @main(%arg0: index) -> index {
  %0 = index.add %arg0, %arg0
  %1 = arith.subi %0, %arg0 : index
  return %1 : index
}

// ----- subtract_then_add
func.func @main(%arg0: index) -> index {
  %0 = index.sub %arg0, %arg0
  %1 = arith.addi %0, %arg0 : index
  return %1 : index
}

// ----- subtract_difference
func.func @main(%arg0: index) -> index {
  %0 = index.sub %arg0, %arg0
  %1 = arith.subi %arg0, %0 : index
  return %1 : index
}

// ----- factor_products
func.func @main(%arg0: i8, %arg1: i8) -> i8 {
  %0 = arith.muli %arg0, %arg0 : i8
  %1 = arith.muli %arg0, %arg1 : i8
  %2 = arith.subi %0, %1 : i8
  return %2 : i8
}

// ----- multiply_negations
func.func @main(%arg0: tensor<2xi64>, %arg1: tensor<2xi64>) -> tensor<2xi64> {
  %cst = arith.constant dense<0> : tensor<2xi64>
  %0 = arith.subi %cst, %arg0 : tensor<2xi64>
  %1 = arith.subi %cst, %arg1 : tensor<2xi64>
  %2 = arith.muli %0, %1 : tensor<2xi64>
  return %2 : tensor<2xi64>
}

// ----- absolute_of_negation
func.func @main(%arg0: i8) -> i8 {
  %c0_i8 = arith.constant 0 : i8
  %0 = arith.subi %c0_i8, %arg0 overflow<nuw> : i8
  %1 = math.absi %0 : i8
  return %1 : i8
}

// ----- integer_power_zero
func.func @main(%arg0: tensor<2xi64>) -> tensor<2xi64> {
  %cst = arith.constant dense<0> : tensor<2xi64>
  %0 = math.ipowi %arg0, %cst : tensor<2xi64>
  return %0 : tensor<2xi64>
}

// ----- integer_power_one
func.func @main(%arg0: tensor<2xi64>) -> tensor<2xi64> {
  %cst = arith.constant dense<1> : tensor<2xi64>
  %0 = math.ipowi %arg0, %cst : tensor<2xi64>
  return %0 : tensor<2xi64>
}

// ----- integer_square
func.func @main(%arg0: tensor<2xi64>) -> tensor<2xi64> {
  %cst = arith.constant dense<2> : tensor<2xi64>
  %0 = math.ipowi %arg0, %cst : tensor<2xi64>
  return %0 : tensor<2xi64>
}

// ----- divide_by_itself
func.func @main(%arg0: index) -> index {
  %0 = index.divu %arg0, %arg0
  return %0 : index
}

// ----- divide_by_minus_one
func.func @main(%arg0: i8) -> i8 {
  %c-1_i8 = arith.constant -1 : i8
  %0 = arith.divsi %arg0, %c-1_i8 : i8
  return %0 : i8
}

// ----- remainder_by_one
func.func @main(%arg0: index) -> index {
  %idx1 = index.constant 1
  %0 = index.remu %arg0, %idx1
  return %0 : index
}

// ----- remainder_by_minus_one
func.func @main(%arg0: tensor<2xi64>) -> tensor<2xi64> {
  %cst = arith.constant dense<-1> : tensor<2xi64>
  %0 = arith.remsi %arg0, %cst : tensor<2xi64>
  return %0 : tensor<2xi64>
}

// ----- remainder_twice
func.func @main(%arg0: index, %arg1: index) -> index {
  %0 = index.remu %arg0, %arg1
  %1 = index.remu %0, %arg1
  return %1 : index
}

// ----- unsigned_divide_to_shift
func.func @main(%arg0: i64) -> i64 {
  %c4_i64 = arith.constant 4 : i64
  %0 = arith.divui %arg0, %c4_i64 exact : i64
  return %0 : i64
}

// ----- unsigned_remainder_to_mask
func.func @main(%arg0: i64) -> i64 {
  %c128_i64 = arith.constant 128 : i64
  %0 = arith.remui %arg0, %c128_i64 : i64
  return %0 : i64
}

// ----- signed_divide_product
func.func @main(%arg0: i16, %arg1: i16) -> i16 {
  %0 = arith.muli %arg0, %arg1 overflow<nsw, nuw> : i16
  %1 = arith.ceildivsi %0, %arg1 : i16
  return %1 : i16
}

// ----- unsigned_divide_product
func.func @main(%arg0: i16, %arg1: i16) -> i16 {
  %0 = arith.muli %arg0, %arg1 overflow<nsw, nuw> : i16
  %1 = arith.ceildivui %0, %arg1 : i16
  return %1 : i16
}

// ----- signed_remainder_of_product
func.func @main(%arg0: index, %arg1: index) -> index {
  %0 = arith.muli %arg0, %arg1 overflow<nsw, nuw> : index
  %1 = arith.remsi %0, %arg1 : index
  return %1 : index
}

// ----- unsigned_remainder_of_product
func.func @main(%arg0: i32, %arg1: i32) -> i32 {
  %0 = arith.muli %arg0, %arg1 overflow<nuw> : i32
  %1 = arith.remui %0, %arg1 : i32
  return %1 : i32
}

// ----- multiply_exact_quotient
func.func @main(%arg0: i32, %arg1: i32) -> i32 {
  %0 = arith.divui %arg0, %arg1 exact : i32
  %1 = arith.muli %0, %arg1 : i32
  return %1 : i32
}

// ----- signed_quotient_and_remainder
func.func @main(%arg0: vector<2x2x1xi32>, %arg1: vector<2x2x1xi32>) -> vector<2x2x1xi32> {
  %0 = arith.divsi %arg0, %arg1 exact : vector<2x2x1xi32>
  %1 = arith.muli %0, %arg1 : vector<2x2x1xi32>
  %2 = arith.remsi %arg0, %arg1 : vector<2x2x1xi32>
  %3 = arith.addi %1, %2 : vector<2x2x1xi32>
  return %3 : vector<2x2x1xi32>
}

// ----- unsigned_quotient_and_remainder
func.func @main(%arg0: vector<2x2x1xi32>, %arg1: vector<2x2x1xi32>) -> vector<2x2x1xi32> {
  %0 = arith.divui %arg0, %arg1 exact : vector<2x2x1xi32>
  %1 = arith.muli %0, %arg1 : vector<2x2x1xi32>
  %2 = arith.remui %arg0, %arg1 : vector<2x2x1xi32>
  %3 = arith.addi %1, %2 : vector<2x2x1xi32>
  return %3 : vector<2x2x1xi32>
}

// ----- signed_remainder_by_hand
func.func @main(%arg0: vector<1x1x4xi32>, %arg1: vector<1x1x4xi32>) -> vector<1x1x4xi32> {
  %0 = arith.divsi %arg0, %arg1 : vector<1x1x4xi32>
  %1 = arith.muli %0, %arg1 overflow<nsw> : vector<1x1x4xi32>
  %2 = arith.subi %arg0, %1 : vector<1x1x4xi32>
  return %2 : vector<1x1x4xi32>
}

// ----- unsigned_remainder_by_hand
func.func @main(%arg0: vector<1x1x4xi32>, %arg1: vector<1x1x4xi32>) -> vector<1x1x4xi32> {
  %0 = arith.divui %arg0, %arg1 : vector<1x1x4xi32>
  %1 = arith.muli %0, %arg1 overflow<nsw> : vector<1x1x4xi32>
  %2 = arith.subi %arg0, %1 : vector<1x1x4xi32>
  return %2 : vector<1x1x4xi32>
}

// ----- shift_all_ones
func.func @main(%arg0: i64) -> i64 {
  %c-1_i64 = arith.constant -1 : i64
  %0 = arith.shrsi %c-1_i64, %arg0 : i64
  return %0 : i64
}

// ----- signed_shift_back
func.func @main(%arg0: tensor<2x3xi32>, %arg1: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %0 = arith.shli %arg0, %arg1 overflow<nsw> : tensor<2x3xi32>
  %1 = arith.shrsi %0, %arg1 exact : tensor<2x3xi32>
  return %1 : tensor<2x3xi32>
}

// ----- unsigned_shift_back
func.func @main(%arg0: i8, %arg1: i8) -> i8 {
  %0 = arith.shli %arg0, %arg1 overflow<nuw> : i8
  %1 = arith.shrui %0, %arg1 : i8
  return %1 : i8
}

// ----- exact_shift_back
func.func @main(%arg0: i8, %arg1: i8) -> i8 {
  %0 = arith.shrui %arg0, %arg1 exact : i8
  %1 = arith.shli %0, %arg1 overflow<nuw> : i8
  return %1 : i8
}

// ----- shifts_clear_low_bits
func.func @main(%arg0: i8) -> i8 {
  %c0_i8 = arith.constant 0 : i8
  %0 = arith.shrui %arg0, %c0_i8 : i8
  %1 = arith.shli %0, %c0_i8 : i8
  return %1 : i8
}

// ----- shifts_clear_high_bits
func.func @main(%arg0: tensor<2xi8>) -> tensor<2xi8> {
  %cst = arith.constant dense<0> : tensor<2xi8>
  %0 = arith.shli %arg0, %cst overflow<nuw> : tensor<2xi8>
  %1 = arith.shrui %0, %cst : tensor<2xi8>
  return %1 : tensor<2xi8>
}

// ----- right_shift_twice
func.func @main(%arg0: i8) -> i8 {
  %c0_i8 = arith.constant 0 : i8
  %0 = arith.shrui %arg0, %c0_i8 : i8
  %c1_i8 = arith.constant 1 : i8
  %1 = arith.shrui %0, %c1_i8 : i8
  return %1 : i8
}

// ----- shift_everything_out
func.func @main(%arg0: tensor<2xi1>) -> tensor<2xi1> {
  %cst = arith.constant dense<true> : tensor<2xi1>
  %0 = arith.shrui %arg0, %cst : tensor<2xi1>
  %cst_0 = arith.constant dense<false> : tensor<2xi1>
  %1 = arith.shrui %0, %cst_0 : tensor<2xi1>
  return %1 : tensor<2xi1>
}

// ----- low_sum
func.func @main(%arg0: i64, %arg1: i64) -> i64 {
  %sum, %overflow = arith.addui_extended %arg0, %arg1 : i64, i1
  return %sum : i64
}

// ----- low_difference
func.func @main(%arg0: i64, %arg1: i64) -> i64 {
  %diff, %borrow = arith.subui_extended %arg0, %arg1 : i64, i1
  return %diff : i64
}

// ----- low_product
func.func @main(%arg0: i8, %arg1: i8) -> i8 {
  %low, %high = arith.mului_extended %arg0, %arg1 : i8
  return %low : i8
}

// ----- borrow_is_comparison
func.func @main(%arg0: i64, %arg1: i64) -> i1 {
  %diff, %borrow = arith.subui_extended %arg0, %arg1 : i64, i1
  return %borrow : i1
}

// ----- no_carry_from_zero
func.func @main(%arg0: i8) -> i8 {
  %c0_i8 = arith.constant 0 : i8
  %low, %high = arith.mului_extended %arg0, %c0_i8 : i8
  return %high : i8
}

// ----- unsigned_high_of_one
func.func @main(%arg0: tensor<2xi64>) -> tensor<2xi64> {
  %cst = arith.constant dense<1> : tensor<2xi64>
  %low, %high = arith.mului_extended %arg0, %cst : tensor<2xi64>
  return %high : tensor<2xi64>
}

// ----- signed_high_of_one
func.func @main(%arg0: i8) -> i8 {
  %c1_i8 = arith.constant 1 : i8
  %low, %high = arith.mulsi_extended %arg0, %c1_i8 : i8
  return %high : i8
}

// ----- integer_matmul_chains
func.func @main(%arg0: tensor<2x2x3xi32>, %arg1: tensor<2x3x1xi32>, %arg2: tensor<2x1x1xi32>) -> tensor<2x2x1xi32> {
  %0 = tosa.const  values(dense<0> : tensor<1xi32>) : () -> tensor<1xi32>
  %1 = tosa.const  values(dense<0> : tensor<1xi32>) : () -> tensor<1xi32>
  %2 = tosa.matmul %arg1, %arg2, %0, %1 : (tensor<2x3x1xi32>, tensor<2x1x1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2x3x1xi32>
  %3 = tosa.const  values(dense<0> : tensor<1xi32>) : () -> tensor<1xi32>
  %4 = tosa.const  values(dense<0> : tensor<1xi32>) : () -> tensor<1xi32>
  %5 = tosa.matmul %arg0, %2, %3, %4 : (tensor<2x2x3xi32>, tensor<2x3x1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2x2x1xi32>
  return %5 : tensor<2x2x1xi32>
}

// ----- float_matmul_chains
func.func @main(%arg0: tensor<3x1x2xf32>, %arg1: tensor<3x2x2xf32>) -> tensor<3x1x2xf32> {
  %0 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %1 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %2 = tosa.matmul %arg1, %arg1, %0, %1 : (tensor<3x2x2xf32>, tensor<3x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<3x2x2xf32>
  %3 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %4 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %5 = tosa.matmul %arg0, %2, %3, %4 : (tensor<3x1x2xf32>, tensor<3x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<3x1x2xf32>
  return %5 : tensor<3x1x2xf32>
}

// ----- narrow_f64_to_f32
func.func @main() -> vector<2xf32> {
  %cst = arith.constant dense<1.000000e+00> : vector<2xf64>
  %0 = arith.truncf %cst : vector<2xf64> to vector<2xf32>
  return %0 : vector<2xf32>
}

// ----- pack_of_unpack
func.func @main(%arg0: tensor<2x1xf32>, %arg1: tensor<2xf32>) -> tensor<2x1xf32> {
  %unpack = linalg.unpack %arg0 inner_dims_pos = [0] inner_tiles = [1] into %arg1 : tensor<2x1xf32> -> tensor<2xf32>
  %pack = linalg.pack %unpack inner_dims_pos = [0] inner_tiles = [1] into %arg0 : tensor<2xf32> -> tensor<2x1xf32>
  return %pack : tensor<2x1xf32>
}

// ----- retile_of_splat
func.func @main(%arg0: f32, %arg1: index, %arg2: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %splat = tensor.splat %arg0[%arg1] : tensor<?xf32>
  %pack = linalg.pack %splat inner_dims_pos = [0] inner_tiles = [%arg1] into %arg2 : tensor<?xf32> -> tensor<?x?xf32>
  return %pack : tensor<?x?xf32>
}

// ----- padded_pack_of_splat
func.func @main(%arg0: i64, %arg1: index, %arg2: tensor<?x1x2xi64>) -> tensor<?x1x2xi64> {
  %splat = tensor.splat %arg0[%arg1] : tensor<1x?xi64>
  %pack = linalg.pack %splat padding_value(%arg0 : i64) outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [2] into %arg2 : tensor<1x?xi64> -> tensor<?x1x2xi64>
  return %pack : tensor<?x1x2xi64>
}

// ----- retile_of_splat_constant
func.func @main(%arg0: tensor<4x1xi1>) -> tensor<4x1xi1> {
  %cst = arith.constant dense<true> : tensor<4xi1>
  %pack = linalg.pack %cst inner_dims_pos = [0] inner_tiles = [1] into %arg0 : tensor<4xi1> -> tensor<4x1xi1>
  return %pack : tensor<4x1xi1>
}

// ----- padded_pack_of_splat_constant
func.func @main(%arg0: tensor<1x2x3xi1>) -> tensor<1x2x3xi1> {
  %cst = arith.constant dense<true> : tensor<2x2xi1>
  %true = arith.constant true
  %pack = linalg.pack %cst padding_value(%true : i1) inner_dims_pos = [0] inner_tiles = [3] into %arg0 : tensor<2x2xi1> -> tensor<1x2x3xi1>
  return %pack : tensor<1x2x3xi1>
}

// ----- retile_into_overwritten
func.func @main(%arg0: tensor<?x2xi8>, %arg1: i8, %arg2: tensor<?xi8>) -> tensor<?xi8> {
  %0 = linalg.fill ins(%arg1 : i8) outs(%arg2 : tensor<?xi8>) -> tensor<?xi8>
  %unpack = linalg.unpack %arg0 inner_dims_pos = [0] inner_tiles = [2] into %0 : tensor<?x2xi8> -> tensor<?xi8>
  return %unpack : tensor<?xi8>
}

// ----- divide_by_reciprocal
func.func @main(%arg0: bf16) -> bf16 {
  %cst = arith.constant 4.000000e+00 : bf16
  %0 = arith.divf %arg0, %cst fastmath<fast> : bf16
  return %0 : bf16
}

// ----- horner_form
func.func @main(%arg0: vector<4x2xf32>) -> vector<4x2xf32> {
  %0 = arith.subf %arg0, %arg0 : vector<4x2xf32>
  return %0 : vector<4x2xf32>
}

// ----- power_to_root
func.func @main(%arg0: bf16) -> bf16 {
  %cst = arith.constant 5.000000e-01 : bf16
  %0 = math.powf %arg0, %cst : bf16
  return %0 : bf16
}

// ----- power_to_inverse_root
func.func @main(%arg0: bf16) -> bf16 {
  %cst = arith.constant -5.000000e-01 : bf16
  %0 = math.powf %arg0, %cst : bf16
  return %0 : bf16
}

// ----- power_to_reciprocal
func.func @main(%arg0: f32) -> f32 {
  %true = arith.constant true
  %0 = math.fpowi %arg0, %true : f32, i1
  return %0 : f32
}

// ----- divide_by_root
func.func @main(%arg0: vector<1x1x4xf16>, %arg1: vector<1x1x4xf16>) -> vector<1x1x4xf16> {
  %0 = math.sqrt %arg1 : vector<1x1x4xf16>
  %1 = arith.divf %arg0, %0 : vector<1x1x4xf16>
  return %1 : vector<1x1x4xf16>
}

// ----- square_of_root
func.func @main(%arg0: vector<1x1x4xf16>) -> vector<1x1x4xf16> {
  %0 = math.sqrt %arg0 : vector<1x1x4xf16>
  %1 = arith.mulf %0, %0 : vector<1x1x4xf16>
  return %1 : vector<1x1x4xf16>
}

// ----- root_of_square
func.func @main(%arg0: tensor<4x2xf32>) -> tensor<4x2xf32> {
  %0 = arith.mulf %arg0, %arg0 upward : tensor<4x2xf32>
  %1 = math.sqrt %0 : tensor<4x2xf32>
  return %1 : tensor<4x2xf32>
}

// ----- product_of_exponentials
func.func @main(%arg0: vector<1x1x4xf16>, %arg1: vector<1x1x4xf16>) -> vector<1x1x4xf16> {
  %0 = math.exp2 %arg0 : vector<1x1x4xf16>
  %1 = math.exp2 %arg1 : vector<1x1x4xf16>
  %2 = arith.mulf %0, %1 : vector<1x1x4xf16>
  return %2 : vector<1x1x4xf16>
}

// ----- logarithm_of_exponential
func.func @main(%arg0: vector<1x1x4xf16>) -> vector<1x1x4xf16> {
  %0 = math.exp %arg0 : vector<1x1x4xf16>
  %1 = math.log %0 : vector<1x1x4xf16>
  return %1 : vector<1x1x4xf16>
}

// ----- common_denominator
func.func @main(%arg0: f64, %arg1: f64, %arg2: f64) -> f64 {
  %0 = arith.divf %arg0, %arg1 fastmath<nnan> : f64
  %1 = arith.divf %arg2, %arg1 fastmath<nnan> : f64
  %2 = arith.addf %0, %1 toward_zero fastmath<contract> : f64
  return %2 : f64
}

// ----- cancel_divisor
func.func @main(%arg0: vector<1x1x4xf16>, %arg1: vector<1x1x4xf16>) -> vector<1x1x4xf16> {
  %0 = arith.mulf %arg0, %arg1 : vector<1x1x4xf16>
  %1 = arith.divf %0, %arg1 : vector<1x1x4xf16>
  return %1 : vector<1x1x4xf16>
}

// ----- regroup_of_regroup
func.func @main(%arg0: tensor<i32>) -> tensor<1xi32> {
  %expanded = tensor.expand_shape %arg0 [] output_shape [1] : tensor<i32> into tensor<1xi32>
  %collapsed = tensor.collapse_shape %expanded [[0]] : tensor<1xi32> into tensor<1xi32>
  return %collapsed : tensor<1xi32>
}

// ----- collapse_nothing
func.func @main(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %collapsed = tensor.collapse_shape %arg0 [[0]] : tensor<2xf32> into tensor<2xf32>
  return %collapsed : tensor<2xf32>
}

// ----- expand_nothing
func.func @main(%arg0: tensor<f64>) -> tensor<f64> {
  %expanded = tensor.expand_shape %arg0 [] output_shape [] : tensor<f64> into tensor<f64>
  return %expanded : tensor<f64>
}

// ----- tensor_reshape_of_reshape
func.func @main(%arg0: tensor<1x2xi8>, %arg1: tensor<1xindex>, %arg2: tensor<1xindex>) -> tensor<*xi8> {
  %reshape = tensor.reshape %arg0(%arg1) : (tensor<1x2xi8>, tensor<1xindex>) -> tensor<?xi8>
  %reshape_0 = tensor.reshape %reshape(%arg2) : (tensor<?xi8>, tensor<1xindex>) -> tensor<*xi8>
  return %reshape_0 : tensor<*xi8>
}

// ----- tensor_reshape_to_same_shape
func.func @main(%arg0: tensor<1xi1>, %arg1: tensor<1xindex>) -> tensor<1xi1> {
  %reshape = tensor.reshape %arg0(%arg1) : (tensor<1xi1>, tensor<1xindex>) -> tensor<1xi1>
  return %reshape : tensor<1xi1>
}

// ----- reshape_of_from_elements
func.func @main(%arg0: i8, %arg1: tensor<1xindex>) -> tensor<2xi8> {
  %from_elements = tensor.from_elements %arg0, %arg0 : tensor<2xi8>
  %reshape = tensor.reshape %from_elements(%arg1) : (tensor<2xi8>, tensor<1xindex>) -> tensor<2xi8>
  return %reshape : tensor<2xi8>
}

// ----- reshape_identity
func.func @main(%arg0: vector<i1>) -> vector<i1> {
  %0 = vector.shape_cast %arg0 : vector<i1> to vector<i1>
  return %0 : vector<i1>
}

// ----- reshape_of_reshape
func.func @main(%arg0: vector<3x3xi32>) -> vector<1x3x3xi32> {
  %0 = vector.shape_cast %arg0 : vector<3x3xi32> to vector<3x1x3xi32>
  %1 = vector.shape_cast %0 : vector<3x1x3xi32> to vector<1x3x3xi32>
  return %1 : vector<1x3x3xi32>
}

// ----- reshape_of_asserting_reshape
func.func @main(%arg0: tensor<?x2x?x2xi8>) -> tensor<?x1xi8> {
  %collapsed = tensor.collapse_shape %arg0 [[0], [1, 2], [3]] : tensor<?x2x?x2xi8> into tensor<?x?x2xi8>
  %0 = tosa.const_shape  values(dense<[-1, 1]> : tensor<2xindex>) : () -> !tosa.shape<2>
  %1 = tosa.reshape %collapsed, %0 : (tensor<?x?x2xi8>, !tosa.shape<2>) -> tensor<?x1xi8>
  return %1 : tensor<?x1xi8>
}

// ----- reshape_through_elementwise
func.func @main(%arg0: tensor<i32>, %arg1: tensor<i32>) -> tensor<1xi32> {
  %expanded = tensor.expand_shape %arg0 [] output_shape [1] : tensor<i32> into tensor<1xi32>
  %expanded_0 = tensor.expand_shape %arg1 [] output_shape [1] : tensor<i32> into tensor<1xi32>
  %0 = arith.shrsi %expanded, %expanded_0 : tensor<1xi32>
  return %0 : tensor<1xi32>
}

// ----- reshape_through_tile
func.func @main(%arg0: tensor<?x2x1xf16>) -> tensor<?x1xf16> {
  %0 = tosa.const_shape  values(dense<1> : tensor<3xindex>) : () -> !tosa.shape<3>
  %1 = tosa.tile %arg0, %0 : (tensor<?x2x1xf16>, !tosa.shape<3>) -> tensor<?x2x1xf16>
  %collapsed = tensor.collapse_shape %1 [[0, 1], [2]] : tensor<?x2x1xf16> into tensor<?x1xf16>
  return %collapsed : tensor<?x1xf16>
}

// ----- reshape_of_transpose
func.func @main(%arg0: vector<2x2xi1>) -> vector<2x2x1xi1> {
  %0 = vector.transpose %arg0, [0, 1] : vector<2x2xi1> to vector<2x2xi1>
  %1 = vector.shape_cast %0 : vector<2x2xi1> to vector<2x2x1xi1>
  return %1 : vector<2x2x1xi1>
}

// ----- transpose_of_reshape
func.func @main(%arg0: tensor<3xf64>) -> tensor<3xf64> {
  %expanded = tensor.expand_shape %arg0 [[0]] output_shape [3] : tensor<3xf64> into tensor<3xf64>
  %0 = tensor.empty() : tensor<3xf64>
  %transposed = linalg.transpose ins(%expanded : tensor<3xf64>) outs(%0 : tensor<3xf64>) permutation = [0] 
  return %transposed : tensor<3xf64>
}

// ----- select_same
func.func @main(%arg0: i1, %arg1: f32) -> f32 {
  %0 = arith.select %arg0, %arg1, %arg1 : f32
  return %0 : f32
}

// ----- select_true
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %true = arith.constant true
  %0 = arith.select %true, %arg0, %arg1 : f32
  return %0 : f32
}

// ----- select_false
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %false = arith.constant false
  %0 = arith.select %false, %arg0, %arg1 : f32
  return %0 : f32
}

// ----- select_on_poison
func.func @main(%arg0: i1, %arg1: i1) -> i1 {
  %0 = ub.poison : i1
  %1 = arith.select %0, %arg0, %arg1 : i1
  return %1 : i1
}

// ----- select_poison_or
func.func @main(%arg0: i1, %arg1: tensor<2xf32>) -> tensor<2xf32> {
  %0 = ub.poison : tensor<2xf32>
  %1 = arith.select %arg0, %0, %arg1 : tensor<2xf32>
  return %1 : tensor<2xf32>
}

// ----- select_or_poison
func.func @main(%arg0: i1, %arg1: tensor<2xf32>) -> tensor<2xf32> {
  %0 = ub.poison : tensor<2xf32>
  %1 = arith.select %arg0, %arg1, %0 : tensor<2xf32>
  return %1 : tensor<2xf32>
}

// ----- select_on_negation
func.func @main(%arg0: i1, %arg1: i1) -> i1 {
  %true = arith.constant true
  %0 = arith.xori %arg0, %true : i1
  %1 = arith.select %0, %arg0, %arg1 : i1
  return %1 : i1
}

// ----- select_again
func.func @main(%arg0: i1, %arg1: i8) -> i8 {
  %c1_i8 = arith.constant 1 : i8
  %c15_i8 = arith.constant 15 : i8
  %0 = arith.select %arg0, %arg1, %c15_i8 : i8
  %1 = arith.select %arg0, %c1_i8, %0 : i8
  return %1 : i8
}

// ----- select_the_condition
func.func @main(%arg0: i1) -> i1 {
  %true = arith.constant true
  %false = arith.constant false
  %0 = arith.select %arg0, %true, %false : i1
  return %0 : i1
}

// ----- select_to_min_max
func.func @main(%arg0: tensor<2x3xi32>, %arg1: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %0 = arith.cmpi sge, %arg0, %arg1 : tensor<2x3xi32>
  %1 = arith.select %0, %arg0, %arg1 : tensor<2x3xi1>, tensor<2x3xi32>
  return %1 : tensor<2x3xi32>
}

// ----- select_to_max_min
func.func @main(%arg0: tensor<2x3xi32>, %arg1: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %0 = arith.cmpi sge, %arg0, %arg1 : tensor<2x3xi32>
  %1 = arith.select %0, %arg1, %arg0 : tensor<2x3xi1>, tensor<2x3xi32>
  return %1 : tensor<2x3xi32>
}

// ----- select_between_equals
func.func @main(%arg0: i16, %arg1: i16) -> i16 {
  %0 = arith.cmpi eq, %arg0, %arg1 : i16
  %1 = arith.select %0, %arg0, %arg1 : i16
  return %1 : i16
}

// ----- select_between_equals_swapped
func.func @main(%arg0: i16, %arg1: i16) -> i16 {
  %0 = arith.cmpi eq, %arg0, %arg1 : i16
  %1 = arith.select %0, %arg1, %arg0 : i16
  return %1 : i16
}

// ----- select_first_operand
func.func @main(%arg0: i1, %arg1: bf16, %arg2: bf16, %arg3: bf16) -> bf16 {
  %0 = arith.subf %arg1, %arg2 fastmath<nsz> : bf16
  %1 = arith.subf %arg3, %arg2 fastmath<nsz> : bf16
  %2 = arith.select %arg0, %0, %1 : bf16
  return %2 : bf16
}

// ----- select_second_operand
func.func @main(%arg0: i1, %arg1: bf16, %arg2: bf16, %arg3: bf16) -> bf16 {
  %0 = arith.subf %arg1, %arg2 fastmath<nsz> : bf16
  %1 = arith.subf %arg1, %arg3 fastmath<nsz> : bf16
  %2 = arith.select %arg0, %0, %1 : bf16
  return %2 : bf16
}

// ----- select_only_operand
func.func @main(%arg0: i1, %arg1: bf16, %arg2: bf16) -> bf16 {
  %0 = math.absf %arg1 fastmath<nsz> : bf16
  %1 = math.absf %arg2 fastmath<nsz> : bf16
  %2 = arith.select %arg0, %0, %1 : bf16
  return %2 : bf16
}

// ----- slice_identity
func.func @main(%arg0: vector<1x2xi8>) -> vector<1x2xi8> {
  %0 = vector.extract_strided_slice %arg0 offsets = [0, 0], sizes = [1, 2], strides = [1, 1] : vector<1x2xi8> to vector<1x2xi8>
  return %0 : vector<1x2xi8>
}

// ----- slice_of_concat
func.func @main(%arg0: tensor<2x1x4xi32>, %arg1: tensor<1x1x4xi32>) -> tensor<1x1x2xi32> {
  %0 = tosa.concat %arg0, %arg1 axis(0) : (tensor<2x1x4xi32>, tensor<1x1x4xi32>) -> tensor<3x1x?xi32>
  %extracted_slice = tensor.extract_slice %0[2, 0, 0] [1, 1, 2] [1, 1, 1] : tensor<3x1x?xi32> to tensor<1x1x2xi32>
  return %extracted_slice : tensor<1x1x2xi32>
}

// ----- slice_of_tile
func.func @main(%arg0: tensor<1x2x6xbf16>) -> tensor<1x2x6xbf16> {
  %0 = tosa.const_shape  values(dense<[1, 1, 2]> : tensor<3xindex>) : () -> !tosa.shape<3>
  %1 = tosa.tile %arg0, %0 : (tensor<1x2x6xbf16>, !tosa.shape<3>) -> tensor<1x2x12xbf16>
  %2 = tosa.const_shape  values(dense<0> : tensor<3xindex>) : () -> !tosa.shape<3>
  %3 = tosa.const_shape  values(dense<[1, 2, 6]> : tensor<3xindex>) : () -> !tosa.shape<3>
  %4 = tosa.slice %1, %2, %3 : (tensor<1x2x12xbf16>, !tosa.shape<3>, !tosa.shape<3>) -> tensor<1x2x6xbf16>
  return %4 : tensor<1x2x6xbf16>
}

// ----- concat_of_adjacent_slices
func.func @main(%arg0: tensor<2xi16>) -> tensor<2xi16> {
  %0 = tosa.const_shape  values(dense<0> : tensor<1xindex>) : () -> !tosa.shape<1>
  %1 = tosa.const_shape  values(dense<1> : tensor<1xindex>) : () -> !tosa.shape<1>
  %2 = tosa.slice %arg0, %0, %1 : (tensor<2xi16>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<1xi16>
  %3 = tosa.const_shape  values(dense<1> : tensor<1xindex>) : () -> !tosa.shape<1>
  %4 = tosa.const_shape  values(dense<1> : tensor<1xindex>) : () -> !tosa.shape<1>
  %5 = tosa.slice %arg0, %3, %4 : (tensor<2xi16>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<1xi16>
  %concat = tensor.concat dim(0) %2, %5 : (tensor<1xi16>, tensor<1xi16>) -> tensor<2xi16>
  return %concat : tensor<2xi16>
}

// ----- splat_shape_refinement
func.func @main(%arg0: i8, %arg1: index) -> tensor<?x2x?xi8> {
  %c32 = arith.constant 32 : index
  %splat = tensor.splat %arg0[%c32, %arg1] : tensor<?x2x?xi8>
  return %splat : tensor<?x2x?xi8>
}

// ----- select_on_splat
func.func @main(%arg0: i1, %arg1: tensor<0xi1>, %arg2: tensor<0xi1>) -> tensor<0xi1> {
  %splat = tensor.splat %arg0 : tensor<0xi1>
  %0 = arith.select %splat, %arg1, %arg2 : tensor<0xi1>, tensor<0xi1>
  return %0 : tensor<0xi1>
}

// ----- move_of_splat
func.func @main(%arg0: i32, %arg1: tensor<1x1x?xi32>) -> tensor<1x1x?xi32> {
  %splat = tensor.splat %arg0 : tensor<1x1x4xi32>
  %0 = linalg.copy ins(%splat : tensor<1x1x4xi32>) outs(%arg1 : tensor<1x1x?xi32>) -> tensor<1x1x?xi32>
  return %0 : tensor<1x1x?xi32>
}

// ----- move_of_splat_constant
func.func @main() -> tensor<1x1x1xf32> {
  %cst = arith.constant dense<1.000000e-01> : tensor<1x1xf32>
  %expanded = tensor.expand_shape %cst [[0], [1, 2]] output_shape [1, 1, 1] : tensor<1x1xf32> into tensor<1x1x1xf32>
  return %expanded : tensor<1x1x1xf32>
}

// ----- move_of_empty
func.func @main() -> tensor<2x2xi64> {
  %0 = tensor.empty() : tensor<4xi64>
  %expanded = tensor.expand_shape %0 [[0, 1]] output_shape [2, 2] : tensor<4xi64> into tensor<2x2xi64>
  return %expanded : tensor<2x2xi64>
}

// ----- extract_from_splat
func.func @main(%arg0: i8, %arg1: index, %arg2: index) -> i8 {
  %splat = tensor.splat %arg0 : tensor<1x2xi8>
  %extracted = tensor.extract %splat[%arg1, %arg2] : tensor<1x2xi8>
  return %extracted : i8
}

// ----- extract_from_splat_constant
func.func @main(%arg0: index) -> f32 {
  %cst = arith.constant dense<6.000000e+00> : tensor<2xf32>
  %extracted = tensor.extract %cst[%arg0] : tensor<2xf32>
  return %extracted : f32
}

// ----- insert_into_splat
func.func @main(%arg0: i8, %arg1: index, %arg2: index) -> tensor<1x2xi8> {
  %splat = tensor.splat %arg0 : tensor<1x2xi8>
  %inserted = tensor.insert %arg0 into %splat[%arg1, %arg2] : tensor<1x2xi8>
  return %inserted : tensor<1x2xi8>
}

// ----- insert_into_splat_constant
func.func @main(%arg0: index, %arg1: index) -> tensor<2x1xindex> {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0> : tensor<2x1xindex>
  %inserted = tensor.insert %c0 into %cst[%arg0, %arg1] : tensor<2x1xindex>
  return %inserted : tensor<2x1xindex>
}

// ----- insert_slice_of_splat
func.func @main(%arg0: f8E5M2, %arg1: index) -> tensor<6x2x1xf8E5M2> {
  %splat = tensor.splat %arg0 : tensor<6x2x1xf8E5M2>
  %inserted_slice = tensor.insert_slice %splat into %splat[%arg1, 0, 0] [6, 2, 1] [1, 1, 1] : tensor<6x2x1xf8E5M2> into tensor<6x2x1xf8E5M2>
  return %inserted_slice : tensor<6x2x1xf8E5M2>
}

// ----- pad_of_splat
func.func @main(%arg0: i32) -> tensor<6xi32> {
  %splat = tensor.splat %arg0 : tensor<3xi32>
  %padded = tensor.pad %splat low[1] high[2] {
  ^bb0(%arg1: index):
    tensor.yield %arg0 : i32
  } : tensor<3xi32> to tensor<6xi32>
  return %padded : tensor<6xi32>
}

// ----- insert_pad_into_splat
func.func @main(%arg0: tensor<4xi8>, %arg1: i8) -> tensor<5xi8> {
  %padded = tensor.pad %arg0 low[0] high[1] {
  ^bb0(%arg2: index):
    tensor.yield %arg1 : i8
  } : tensor<4xi8> to tensor<5xi8>
  %splat = tensor.splat %arg1 : tensor<5xi8>
  %inserted_slice = tensor.insert_slice %padded into %splat[0] [5] [1] : tensor<5xi8> into tensor<5xi8>
  return %inserted_slice : tensor<5xi8>
}

// ----- concat_of_fills
func.func @main(%arg0: f32, %arg1: tensor<2xf32>, %arg2: tensor<3xf32>) -> tensor<5xf32> {
  %0 = linalg.fill ins(%arg0 : f32) outs(%arg1 : tensor<2xf32>) -> tensor<2xf32>
  %1 = linalg.fill ins(%arg0 : f32) outs(%arg2 : tensor<3xf32>) -> tensor<3xf32>
  %concat = tensor.concat dim(0) %0, %1 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  return %concat : tensor<5xf32>
}

// ----- concat_of_empties
func.func @main() -> tensor<2xf32> {
  %0 = tensor.empty() : tensor<2xf32>
  %concat = tensor.concat dim(0) %0 : (tensor<2xf32>) -> tensor<2xf32>
  return %concat : tensor<2xf32>
}

// ----- static_shapes
func.func @main() -> tensor<?x2xi16> {
  %0 = tosa.const  values(dense<[[1, 2], [3, 4]]> : tensor<2x2xi16>) : () -> tensor<2x2xi16>
  %1 = tosa.transpose %0 perms([0, 1]) : (tensor<2x2xi16>) -> tensor<?x2xi16>
  return %1 : tensor<?x2xi16>
}

// ----- constant_extents
func.func @main(%arg0: tensor<2x?x2xf16>, %arg1: tensor<2x?xf16>, %arg2: tensor<1x2x1xf16>, %arg3: tensor<1x?xf16>, %arg4: tensor<2x3x?xf16>, %arg5: index, %arg6: index, %arg7: index, %arg8: index, %arg9: index, %arg10: index) -> tensor<2x3x?xf16> {
  %inserted_slice = tensor.insert_slice %arg3 into %arg4[0, 1, 1] [1, %arg5, 1] [1, %arg6, 1] : tensor<1x?xf16> into tensor<2x3x?xf16>
  %inserted_slice_0 = tensor.insert_slice %arg2 into %inserted_slice[0, %arg7, 1] [1, 2, 1] [2, 1, 2] : tensor<1x2x1xf16> into tensor<2x3x?xf16>
  %inserted_slice_1 = tensor.insert_slice %arg1 into %inserted_slice_0[0, 0, 0] [2, %arg8, 1] [1, %arg6, 1] : tensor<2x?xf16> into tensor<2x3x?xf16>
  %c64 = arith.constant 64 : index
  %inserted_slice_2 = tensor.insert_slice %arg0 into %inserted_slice_1[0, 0, %arg9] [2, %arg10, 2] [1, %c64, 1] : tensor<2x?x2xf16> into tensor<2x3x?xf16>
  return %inserted_slice_2 : tensor<2x3x?xf16>
}

// ----- tensor_extract_from_elements
func.func @main(%arg0: i16) -> i16 {
  %from_elements = tensor.from_elements %arg0 : tensor<i16>
  %extracted = tensor.extract %from_elements[] : tensor<i16>
  return %extracted : i16
}

// ----- tensor_extract_inserted
func.func @main(%arg0: f32, %arg1: tensor<2xf32>, %arg2: index) -> f32 {
  %inserted = tensor.insert %arg0 into %arg1[%arg2] : tensor<2xf32>
  %extracted = tensor.extract %inserted[%arg2] : tensor<2xf32>
  return %extracted : f32
}

// ----- tensor_extract_past_insert
func.func @main(%arg0: tensor<?xi8>) -> i8 {
  %cst = arith.constant dense<-2> : tensor<i8>
  %extracted = tensor.extract %cst[] : tensor<i8>
  %c562949953421311 = arith.constant 562949953421311 : index
  %inserted = tensor.insert %extracted into %arg0[%c562949953421311] : tensor<?xi8>
  %c-1 = arith.constant -1 : index
  %extracted_0 = tensor.extract %inserted[%c-1] : tensor<?xi8>
  return %extracted_0 : i8
}

// ----- tensor_insert_extracted
func.func @main(%arg0: tensor<2xf32>, %arg1: index) -> tensor<2xf32> {
  %extracted = tensor.extract %arg0[%arg1] : tensor<2xf32>
  %inserted = tensor.insert %extracted into %arg0[%arg1] : tensor<2xf32>
  return %inserted : tensor<2xf32>
}

// ----- tensor_insert_over_insert
func.func @main(%arg0: f32, %arg1: f32, %arg2: tensor<2xf32>, %arg3: index) -> tensor<2xf32> {
  %inserted = tensor.insert %arg1 into %arg2[%arg3] : tensor<2xf32>
  %inserted_0 = tensor.insert %arg0 into %inserted[%arg3] : tensor<2xf32>
  return %inserted_0 : tensor<2xf32>
}

// ----- tensor_extract_of_unary
func.func @main(%arg0: tensor<1x2xf16>, %arg1: index, %arg2: index) -> f16 {
  %0 = math.round %arg0 : tensor<1x2xf16>
  %extracted = tensor.extract %0[%arg1, %arg2] : tensor<1x2xf16>
  return %extracted : f16
}

// ----- extract_slice_inserted
func.func @main(%arg0: tensor<?xf32>, %arg1: tensor<2xf32>, %arg2: index) -> tensor<?xf32> {
  %inserted_slice = tensor.insert_slice %arg0 into %arg1[0] [%arg2] [1] : tensor<?xf32> into tensor<2xf32>
  %extracted_slice = tensor.extract_slice %inserted_slice[0] [%arg2] [1] : tensor<2xf32> to tensor<?xf32>
  return %extracted_slice : tensor<?xf32>
}

// ----- extract_slice_past_insert
func.func @main(%arg0: tensor<0xi32>, %arg1: tensor<1xi32>) -> tensor<1xi32> {
  %inserted_slice = tensor.insert_slice %arg0 into %arg1[0] [0] [2] : tensor<0xi32> into tensor<1xi32>
  %extracted_slice = tensor.extract_slice %inserted_slice[0] [1] [1] : tensor<1xi32> to tensor<1xi32>
  return %extracted_slice : tensor<1xi32>
}

// ----- insert_slice_extracted
func.func @main(%arg0: tensor<2xindex>) -> tensor<2xindex> {
  %extracted_slice = tensor.extract_slice %arg0[1] [1] [1] : tensor<2xindex> to tensor<1xindex>
  %inserted_slice = tensor.insert_slice %extracted_slice into %arg0[1] [1] [1] : tensor<1xindex> into tensor<2xindex>
  return %inserted_slice : tensor<2xindex>
}

// ----- insert_slice_over_insert
func.func @main(%arg0: tensor<?xf32>, %arg1: tensor<?xf32>, %arg2: tensor<2xf32>, %arg3: index) -> tensor<2xf32> {
  %inserted_slice = tensor.insert_slice %arg1 into %arg2[0] [%arg3] [1] : tensor<?xf32> into tensor<2xf32>
  %inserted_slice_0 = tensor.insert_slice %arg0 into %inserted_slice[0] [%arg3] [1] : tensor<?xf32> into tensor<2xf32>
  return %inserted_slice_0 : tensor<2xf32>
}

// ----- insert_slice_of_nothing
func.func @main(%arg0: tensor<4x0xbf16>, %arg1: tensor<4x1xbf16>) -> tensor<4x1xbf16> {
  %inserted_slice = tensor.insert_slice %arg0 into %arg1[0, 0] [4, 0] [1, 1] : tensor<4x0xbf16> into tensor<4x1xbf16>
  return %inserted_slice : tensor<4x1xbf16>
}

// ----- extract_slice_of_slice
func.func @main(%arg0: tensor<?xindex>, %arg1: index) -> tensor<index> {
  %extracted_slice = tensor.extract_slice %arg0[0] [%arg1] [1] : tensor<?xindex> to tensor<?xindex>
  %extracted_slice_0 = tensor.extract_slice %extracted_slice[0] [1] [1] : tensor<?xindex> to tensor<index>
  return %extracted_slice_0 : tensor<index>
}

// ----- extract_slice_of_concat
func.func @main(%arg0: tensor<2x1xi1>, %arg1: tensor<3x1xi1>) -> tensor<1x1xi1> {
  %concat = tensor.concat dim(0) %arg0, %arg1 : (tensor<2x1xi1>, tensor<3x1xi1>) -> tensor<5x1xi1>
  %extracted_slice = tensor.extract_slice %concat[3, 0] [1, 1] [2, 1] : tensor<5x1xi1> to tensor<1x1xi1>
  return %extracted_slice : tensor<1x1xi1>
}

// ----- extract_slice_of_pad
func.func @main(%arg0: tensor<2xf32>, %arg1: f32) -> tensor<2xf32> {
  %padded = tensor.pad %arg0 low[0] high[0] {
  ^bb0(%arg2: index):
    tensor.yield %arg1 : f32
  } : tensor<2xf32> to tensor<2xf32>
  %extracted_slice = tensor.extract_slice %padded[0] [2] [1] : tensor<2xf32> to tensor<2xf32>
  return %extracted_slice : tensor<2xf32>
}

// ----- tensor_pad_by_nothing
func.func @main(%arg0: tensor<2xf32>, %arg1: f32) -> tensor<2xf32> {
  %padded = tensor.pad %arg0 low[0] high[0] {
  ^bb0(%arg2: index):
    tensor.yield %arg1 : f32
  } : tensor<2xf32> to tensor<2xf32>
  return %padded : tensor<2xf32>
}

// ----- tensor_pad_of_pad
func.func @main(%arg0: tensor<2x1x4xi16>, %arg1: i16, %arg2: index) -> tensor<?x1x4xi16> {
  %padded = tensor.pad %arg0 low[0, 0, 0] high[0, 0, 0] {
  ^bb0(%arg3: index, %arg4: index, %arg5: index):
    tensor.yield %arg1 : i16
  } : tensor<2x1x4xi16> to tensor<2x1x4xi16>
  %padded_0 = tensor.pad %padded low[0, 0, 0] high[%arg2, 0, 0] {
  ^bb0(%arg3: index, %arg4: index, %arg5: index):
    tensor.yield %arg1 : i16
  } : tensor<2x1x4xi16> to tensor<?x1x4xi16>
  return %padded_0 : tensor<?x1x4xi16>
}

// ----- tensor_concat_of_one
func.func @main(%arg0: tensor<2xf32>) -> tensor<?xf32> {
  %concat = tensor.concat dim(0) %arg0 : (tensor<2xf32>) -> tensor<?xf32>
  return %concat : tensor<?xf32>
}

// ----- tensor_concat_of_nothing
func.func @main(%arg0: tensor<3x0x?xf32>, %arg1: tensor<3x4x?xf32>) -> tensor<3x4x?xf32> {
  %concat = tensor.concat dim(1) %arg0, %arg1 : (tensor<3x0x?xf32>, tensor<3x4x?xf32>) -> tensor<3x4x?xf32>
  return %concat : tensor<3x4x?xf32>
}

// ----- tosa_identity
func.func @main(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tosa.identity %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// ----- tosa_unit_operand
func.func @main(%arg0: tensor<6xi32>) -> tensor<6xi32> {
  %0 = tosa.const  values(dense<1> : tensor<1xi32>) : () -> tensor<1xi32>
  %1 = tosa.intdiv %arg0, %0 : (tensor<6xi32>, tensor<1xi32>) -> tensor<6xi32>
  return %1 : tensor<6xi32>
}

// ----- tosa_absorbing_operand
func.func @main(%arg0: tensor<1x1xi8>) -> tensor<1x2xi8> {
  %0 = tosa.const  values(dense<0> : tensor<1x2xi8>) : () -> tensor<1x2xi8>
  %1 = tosa.bitwise_and %arg0, %0 : (tensor<1x1xi8>, tensor<1x2xi8>) -> tensor<1x2xi8>
  return %1 : tensor<1x2xi8>
}

// ----- tosa_zero_stays_zero
func.func @main(%arg0: tensor<1x2xi8>) -> tensor<1x2xi8> {
  %0 = tosa.const  values(dense<0> : tensor<1x1xi8>) : () -> tensor<1x1xi8>
  %1 = tosa.logical_right_shift %0, %arg0 : (tensor<1x1xi8>, tensor<1x2xi8>) -> tensor<1x2xi8>
  return %1 : tensor<1x2xi8>
}

// ----- tosa_same_operands
func.func @main(%arg0: tensor<2xi32>) -> tensor<2xi32> {
  %0 = tosa.sub %arg0, %arg0 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// ----- tosa_idempotent
func.func @main(%arg0: tensor<1x2xi1>) -> tensor<1x2xi1> {
  %0 = tosa.logical_or %arg0, %arg0 : (tensor<1x2xi1>, tensor<1x2xi1>) -> tensor<1x2xi1>
  return %0 : tensor<1x2xi1>
}

// ----- tosa_repeated_operand
func.func @main(%arg0: tensor<1x2xi8>, %arg1: tensor<1x2xi8>) -> tensor<1x2xi8> {
  %0 = tosa.minimum %arg0, %arg1 : (tensor<1x2xi8>, tensor<1x2xi8>) -> tensor<1x2xi8>
  %1 = tosa.minimum %0, %arg1 : (tensor<1x2xi8>, tensor<1x2xi8>) -> tensor<1x2xi8>
  return %1 : tensor<1x2xi8>
}

// ----- tosa_absorption
func.func @main(%arg0: tensor<4xi8>, %arg1: tensor<4xi8>) -> tensor<4xi8> {
  %0 = tosa.bitwise_or %arg0, %arg1 : (tensor<4xi8>, tensor<4xi8>) -> tensor<?xi8>
  %1 = tosa.bitwise_and %arg0, %0 : (tensor<4xi8>, tensor<?xi8>) -> tensor<4xi8>
  return %1 : tensor<4xi8>
}

// ----- tosa_merge_constants
func.func @main(%arg0: tensor<1x?xi1>) -> tensor<2x2xi1> {
  %0 = tosa.const  values(dense<true> : tensor<2x2xi1>) : () -> tensor<2x2xi1>
  %1 = tosa.logical_or %arg0, %0 : (tensor<1x?xi1>, tensor<2x2xi1>) -> tensor<2x2xi1>
  %2 = tosa.const  values(dense<true> : tensor<2x1xi1>) : () -> tensor<2x1xi1>
  %3 = tosa.logical_or %1, %2 : (tensor<2x2xi1>, tensor<2x1xi1>) -> tensor<2x2xi1>
  return %3 : tensor<2x2xi1>
}

// ----- tosa_add_then_subtract_constant
func.func @main(%arg0: tensor<i16>) -> tensor<i16> {
  %0 = tosa.const  values(dense<1> : tensor<i16>) : () -> tensor<i16>
  %1 = tosa.add %arg0, %0 : (tensor<i16>, tensor<i16>) -> tensor<i16>
  %2 = tosa.const  values(dense<22209> : tensor<i16>) : () -> tensor<i16>
  %3 = tosa.sub %1, %2 : (tensor<i16>, tensor<i16>) -> tensor<i16>
  return %3 : tensor<i16>
}

// ----- tosa_subtract_then_add_constant
func.func @main(%arg0: tensor<i16>) -> tensor<i16> {
  %0 = tosa.const  values(dense<1> : tensor<i16>) : () -> tensor<i16>
  %1 = tosa.sub %arg0, %0 : (tensor<i16>, tensor<i16>) -> tensor<i16>
  %2 = tosa.const  values(dense<22209> : tensor<i16>) : () -> tensor<i16>
  %3 = tosa.add %1, %2 : (tensor<i16>, tensor<i16>) -> tensor<i16>
  return %3 : tensor<i16>
}

// ----- tosa_subtract_two_constants
func.func @main(%arg0: tensor<1x?xi8>) -> tensor<1x2xi8> {
  %0 = tosa.const  values(dense<0> : tensor<1x2xi8>) : () -> tensor<1x2xi8>
  %1 = tosa.sub %arg0, %0 : (tensor<1x?xi8>, tensor<1x2xi8>) -> tensor<1x2xi8>
  %2 = tosa.const  values(dense<1> : tensor<1x2xi8>) : () -> tensor<1x2xi8>
  %3 = tosa.sub %1, %2 : (tensor<1x2xi8>, tensor<1x2xi8>) -> tensor<1x2xi8>
  return %3 : tensor<1x2xi8>
}

// ----- tosa_add_then_subtract
func.func @main(%arg0: tensor<1x2xi8>, %arg1: tensor<1x2xi8>) -> tensor<1x2xi8> {
  %0 = tosa.add %arg0, %arg1 : (tensor<1x2xi8>, tensor<1x2xi8>) -> tensor<1x2xi8>
  %1 = tosa.sub %0, %arg1 : (tensor<1x2xi8>, tensor<1x2xi8>) -> tensor<1x2xi8>
  return %1 : tensor<1x2xi8>
}

// ----- tosa_subtract_then_add
func.func @main(%arg0: tensor<1x2xi8>, %arg1: tensor<1x2xi8>) -> tensor<1x2xi8> {
  %0 = tosa.sub %arg0, %arg1 : (tensor<1x2xi8>, tensor<1x2xi8>) -> tensor<1x2xi8>
  %1 = tosa.add %0, %arg1 : (tensor<1x2xi8>, tensor<1x2xi8>) -> tensor<1x2xi8>
  return %1 : tensor<1x2xi8>
}

// ----- tosa_subtract_difference
func.func @main(%arg0: tensor<1x2x2xi32>, %arg1: tensor<1x2x2xi32>) -> tensor<1x2x2xi32> {
  %0 = tosa.sub %arg0, %arg1 : (tensor<1x2x2xi32>, tensor<1x2x2xi32>) -> tensor<1x2x2xi32>
  %1 = tosa.sub %arg0, %0 : (tensor<1x2x2xi32>, tensor<1x2x2xi32>) -> tensor<1x2x2xi32>
  return %1 : tensor<1x2x2xi32>
}

// ----- tosa_negate_twice
func.func @main(%arg0: tensor<f32>) -> tensor<f32> {
  %0 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %1 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %2 = tosa.negate %arg0, %0, %1 : (tensor<f32>, tensor<1xf32>, tensor<1xf32>) -> tensor<f32>
  %3 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %4 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %5 = tosa.negate %2, %3, %4 : (tensor<f32>, tensor<1xf32>, tensor<1xf32>) -> tensor<f32>
  return %5 : tensor<f32>
}

// ----- tosa_add_negated
func.func @main(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %1 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %2 = tosa.negate %arg0, %0, %1 : (tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2xf32>
  %3 = tosa.add %arg0, %2 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %3 : tensor<2xf32>
}

// ----- tosa_subtract_negated
func.func @main(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %1 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %2 = tosa.negate %arg0, %0, %1 : (tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2xf32>
  %3 = tosa.sub %arg0, %2 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %3 : tensor<2xf32>
}

// ----- tosa_multiply_negated
func.func @main(%arg0: tensor<4xbf16>) -> tensor<4xbf16> {
  %0 = tosa.const  values(dense<0.000000e+00> : tensor<1xbf16>) : () -> tensor<1xbf16>
  %1 = tosa.const  values(dense<0.000000e+00> : tensor<1xbf16>) : () -> tensor<1xbf16>
  %2 = tosa.negate %arg0, %0, %1 : (tensor<4xbf16>, tensor<1xbf16>, tensor<1xbf16>) -> tensor<4xbf16>
  %3 = tosa.const  values(dense<0> : tensor<1xi8>) : () -> tensor<1xi8>
  %4 = tosa.mul %2, %2, %3 : (tensor<4xbf16>, tensor<4xbf16>, tensor<1xi8>) -> tensor<4xbf16>
  return %4 : tensor<4xbf16>
}

// ----- tosa_negate_before_scale
func.func @main(%arg0: tensor<6xf32>) -> tensor<6xf32> {
  %0 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %1 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %2 = tosa.negate %arg0, %0, %1 : (tensor<6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<6xf32>
  %3 = tosa.const  values(dense<0x7F800000> : tensor<6xf32>) : () -> tensor<6xf32>
  %4 = tosa.const  values(dense<0> : tensor<1xi8>) : () -> tensor<1xi8>
  %5 = tosa.mul %2, %3, %4 : (tensor<6xf32>, tensor<6xf32>, tensor<1xi8>) -> tensor<6xf32>
  return %5 : tensor<6xf32>
}

// ----- tosa_negate_after_scale
func.func @main(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tosa.const  values(dense<[-1.401300e-45, 0x7FC00000]> : tensor<2xf32>) : () -> tensor<2xf32>
  %1 = tosa.const  values(dense<0> : tensor<1xi8>) : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<2xf32>, tensor<2xf32>, tensor<1xi8>) -> tensor<2xf32>
  %3 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %4 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %5 = tosa.negate %2, %3, %4 : (tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2xf32>
  return %5 : tensor<2xf32>
}

// ----- tosa_multiply_by_minus_one
func.func @main(%arg0: tensor<f32>) -> tensor<f32> {
  %0 = tosa.const  values(dense<-1.000000e+00> : tensor<f32>) : () -> tensor<f32>
  %1 = tosa.const  values(dense<0> : tensor<1xi8>) : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<f32>, tensor<f32>, tensor<1xi8>) -> tensor<f32>
  return %2 : tensor<f32>
}

// ----- tosa_abs_of_abs
func.func @main(%arg0: tensor<3x6xi8>) -> tensor<3x6xi8> {
  %0 = tosa.abs %arg0 : (tensor<3x6xi8>) -> tensor<3x6xi8>
  %1 = tosa.abs %0 : (tensor<3x6xi8>) -> tensor<3x6xi8>
  return %1 : tensor<3x6xi8>
}

// ----- tosa_abs_of_negated
func.func @main(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %1 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %2 = tosa.negate %arg0, %0, %1 : (tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2xf32>
  %3 = tosa.abs %2 : (tensor<2xf32>) -> tensor<2xf32>
  return %3 : tensor<2xf32>
}

// ----- tosa_round_twice
func.func @main(%arg0: tensor<1x1x4xf32>) -> tensor<1x1x4xf32> {
  %0 = tosa.floor %arg0 : (tensor<1x1x4xf32>) -> tensor<1x1x4xf32>
  %1 = tosa.ceil %0 : (tensor<1x1x4xf32>) -> tensor<1x1x4xf32>
  return %1 : tensor<1x1x4xf32>
}

// ----- tosa_not_twice
func.func @main(%arg0: tensor<1x2xi1>) -> tensor<1x2xi1> {
  %0 = tosa.logical_not %arg0 : (tensor<1x2xi1>) -> tensor<1x2xi1>
  %1 = tosa.logical_not %0 : (tensor<1x2xi1>) -> tensor<1x2xi1>
  return %1 : tensor<1x2xi1>
}

// ----- tosa_opposite_operands
func.func @main(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %0 = tosa.logical_not %arg0 : (tensor<4xi1>) -> tensor<4xi1>
  %1 = tosa.logical_xor %arg0, %0 : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
  return %1 : tensor<4xi1>
}

// ----- tosa_de_morgan
func.func @main(%arg0: tensor<2x1xi8>, %arg1: tensor<2x1xi8>) -> tensor<2x1xi8> {
  %0 = tosa.bitwise_not %arg0 : (tensor<2x1xi8>) -> tensor<2x1xi8>
  %1 = tosa.bitwise_not %arg1 : (tensor<2x1xi8>) -> tensor<2x1xi8>
  %2 = tosa.bitwise_and %0, %1 : (tensor<2x1xi8>, tensor<2x1xi8>) -> tensor<2x1xi8>
  return %2 : tensor<2x1xi8>
}

// ----- tosa_xor_twice
func.func @main(%arg0: tensor<2x2x2xi1>, %arg1: tensor<1x2x1xi1>) -> tensor<2x2x2xi1> {
  %0 = tosa.logical_xor %arg0, %arg1 : (tensor<2x2x2xi1>, tensor<1x2x1xi1>) -> tensor<2x2x2xi1>
  %1 = tosa.logical_xor %0, %arg1 : (tensor<2x2x2xi1>, tensor<1x2x1xi1>) -> tensor<2x2x2xi1>
  return %1 : tensor<2x2x2xi1>
}

// ----- tosa_xor_of_nots
func.func @main(%arg0: tensor<2x1xi8>, %arg1: tensor<2x1xi8>) -> tensor<2x1xi8> {
  %0 = tosa.bitwise_not %arg0 : (tensor<2x1xi8>) -> tensor<2x1xi8>
  %1 = tosa.bitwise_not %arg1 : (tensor<2x1xi8>) -> tensor<2x1xi8>
  %2 = tosa.bitwise_xor %0, %1 : (tensor<2x1xi8>, tensor<2x1xi8>) -> tensor<2x1xi8>
  return %2 : tensor<2x1xi8>
}

// ----- tosa_not_greater
func.func @main(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>) -> tensor<2xi1> {
  %0 = tosa.greater %arg0, %arg1 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
  %1 = tosa.logical_not %0 : (tensor<2xi1>) -> tensor<2xi1>
  return %1 : tensor<2xi1>
}

// ----- tosa_not_greater_equal
func.func @main(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>) -> tensor<2xi1> {
  %0 = tosa.greater_equal %arg0, %arg1 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
  %1 = tosa.logical_not %0 : (tensor<2xi1>) -> tensor<2xi1>
  return %1 : tensor<2xi1>
}

// ----- tosa_add_float_zero
func.func @main(%arg0: tensor<4xf16>) -> tensor<4xf16> {
  %0 = tosa.const  values(dense<0.000000e+00> : tensor<4xf16>) : () -> tensor<4xf16>
  %1 = tosa.sub %arg0, %0 : (tensor<4xf16>, tensor<4xf16>) -> tensor<4xf16>
  return %1 : tensor<4xf16>
}

// ----- tosa_multiply_by_float_zero
func.func @main(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tosa.const  values(dense<0.000000e+00> : tensor<2xf32>) : () -> tensor<2xf32>
  %1 = tosa.const  values(dense<0> : tensor<1xi8>) : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<2xf32>, tensor<2xf32>, tensor<1xi8>) -> tensor<2xf32>
  return %2 : tensor<2xf32>
}

// ----- tosa_log_of_exp
func.func @main(%arg0: tensor<f32>) -> tensor<f32> {
  %0 = tosa.exp %arg0 : (tensor<f32>) -> tensor<f32>
  %1 = tosa.log %0 : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}

// ----- tosa_exp_of_log
func.func @main(%arg0: tensor<f32>) -> tensor<f32> {
  %0 = tosa.log %arg0 : (tensor<f32>) -> tensor<f32>
  %1 = tosa.exp %0 : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}

// ----- tosa_reciprocal_twice
func.func @main(%arg0: tensor<f32>) -> tensor<f32> {
  %0 = tosa.reciprocal %arg0 : (tensor<f32>) -> tensor<f32>
  %1 = tosa.reciprocal %0 : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}

// ----- tosa_reduce_unit_axis
func.func @main(%arg0: tensor<1xi32>) -> tensor<1xi32> {
  %0 = tosa.reduce_sum %arg0 axis(0) : (tensor<1xi32>) -> tensor<1xi32>
  return %0 : tensor<1xi32>
}

// ----- tosa_sum_unit_axis
func.func @main(%arg0: tensor<2x1x4x1xf32>) -> tensor<2x1x4x1xf32> {
  %0 = tosa.reduce_sum %arg0 axis(1) : (tensor<2x1x4x1xf32>) -> tensor<2x1x4x1xf32>
  return %0 : tensor<2x1x4x1xf32>
}

// ----- tosa_unit_sum_after_sum
func.func @main(%arg0: tensor<4xi32>) -> tensor<1xi32> {
  %0 = tosa.reduce_sum %arg0 axis(0) : (tensor<4xi32>) -> tensor<1xi32>
  %1 = tosa.reduce_sum %0 axis(0) : (tensor<1xi32>) -> tensor<1xi32>
  return %1 : tensor<1xi32>
}

// ----- tosa_unit_sum_before_sum
func.func @main(%arg0: tensor<1xf32>) -> tensor<1xf32> {
  %0 = tosa.reduce_sum %arg0 axis(0) : (tensor<1xf32>) -> tensor<1xf32>
  %1 = tosa.reduce_sum %0 axis(0) : (tensor<1xf32>) -> tensor<1xf32>
  return %1 : tensor<1xf32>
}

// ----- tosa_position_on_unit_axis
func.func @main(%arg0: tensor<1x2xi8>) -> tensor<2xi32> {
  %0 = tosa.argmin %arg0 axis(0) : (tensor<1x2xi8>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// ----- tosa_reverse_unit_axis
func.func @main(%arg0: tensor<1xi32>) -> tensor<1xi32> {
  %0 = tosa.reverse %arg0 axis(0) : (tensor<1xi32>) -> tensor<1xi32>
  return %0 : tensor<1xi32>
}

// ----- tosa_reverse_twice
func.func @main(%arg0: tensor<2xi1>) -> tensor<2xi1> {
  %0 = tosa.reverse %arg0 axis(0) : (tensor<2xi1>) -> tensor<2xi1>
  %1 = tosa.reverse %0 axis(0) : (tensor<2xi1>) -> tensor<2xi1>
  return %1 : tensor<2xi1>
}

// ----- tosa_gather_single_rows
func.func @main(%arg0: tensor<1x1x4xf32>, %arg1: tensor<1x1xi32>) -> tensor<1x1x4xf32> {
  %0 = tosa.const  values(dense<1> : tensor<1xi32>) : () -> tensor<1xi32>
  %1 = tosa.row_gather %arg0, %arg1, %0 : (tensor<1x1x4xf32>, tensor<1x1xi32>, tensor<1xi32>) -> tensor<1x1x4xf32>
  return %1 : tensor<1x1x4xf32>
}

// ----- tosa_gather_uniform
func.func @main(%arg0: tensor<1x2xi32>) -> tensor<1x2x4xi32> {
  %0 = tosa.const  values(dense<8> : tensor<1x3x4xi32>) : () -> tensor<1x3x4xi32>
  %1 = tosa.gather %0, %arg0 : (tensor<1x3x4xi32>, tensor<1x2xi32>) -> tensor<1x2x4xi32>
  return %1 : tensor<1x2x4xi32>
}

// ----- tosa_cast_to_same_type
func.func @main(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tosa.cast %arg0  : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// ----- tosa_round_integer
func.func @main(%arg0: tensor<2x1x1xi8>) -> tensor<2x1x1xf16> {
  %0 = tosa.cast %arg0  : (tensor<2x1x1xi8>) -> tensor<2x1x1xf16>
  %1 = tosa.floor %0 : (tensor<2x1x1xf16>) -> tensor<2x1x1xf16>
  return %1 : tensor<2x1x1xf16>
}

// ----- tosa_min_max_to_clamp
func.func @main(%arg0: tensor<2x2x1xi16>) -> tensor<2x2x1xi16> {
  %0 = tosa.const  values(dense<0> : tensor<2x2x1xi16>) : () -> tensor<2x2x1xi16>
  %1 = tosa.minimum %arg0, %0 : (tensor<2x2x1xi16>, tensor<2x2x1xi16>) -> tensor<2x2x1xi16>
  %2 = tosa.const  values(dense<0> : tensor<2x1x1xi16>) : () -> tensor<2x1x1xi16>
  %3 = tosa.minimum %1, %2 : (tensor<2x2x1xi16>, tensor<2x1x1xi16>) -> tensor<2x2x1xi16>
  return %3 : tensor<2x2x1xi16>
}

// ----- tosa_clamp_of_clamp
func.func @main(%arg0: tensor<1x1x4xi32>) -> tensor<?x1x4xi32> {
  %0 = tosa.clamp %arg0 min_val(-2147483648 : i32) max_val(0 : i32) nan_mode<IGNORE> : (tensor<1x1x4xi32>) -> tensor<1x1x4xi32>
  %1 = tosa.clamp %0 min_val(-2147483648 : i32) max_val(0 : i32) : (tensor<1x1x4xi32>) -> tensor<?x1x4xi32>
  return %1 : tensor<?x1x4xi32>
}

// ----- tosa_clamp_of_min_max
func.func @main(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %0 = tosa.const  values(dense<1> : tensor<4xi8>) : () -> tensor<4xi8>
  %1 = tosa.minimum %arg0, %0 nan_mode<IGNORE> : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  %2 = tosa.clamp %1 min_val(-1 : i8) max_val(1 : i8) nan_mode<IGNORE> : (tensor<4xi8>) -> tensor<4xi8>
  return %2 : tensor<4xi8>
}

// ----- tosa_min_max_of_clamp
func.func @main(%arg0: tensor<2x2x2xi16>) -> tensor<2x2x2xi16> {
  %0 = tosa.clamp %arg0 min_val(6 : i16) max_val(6 : i16) : (tensor<2x2x2xi16>) -> tensor<2x2x2xi16>
  %1 = tosa.const  values(dense<8> : tensor<2x2x2xi16>) : () -> tensor<2x2x2xi16>
  %2 = tosa.minimum %0, %1 : (tensor<2x2x2xi16>, tensor<2x2x2xi16>) -> tensor<2x2x2xi16>
  return %2 : tensor<2x2x2xi16>
}

// ----- tosa_clamp_to_type_range
func.func @main(%arg0: tensor<4x3x2xi32>) -> tensor<4x3x2xi32> {
  %0 = tosa.clamp %arg0 min_val(-2147483648 : i32) max_val(2147483647 : i32) : (tensor<4x3x2xi32>) -> tensor<4x3x2xi32>
  return %0 : tensor<4x3x2xi32>
}

// ----- tosa_min_max_at_type_range
func.func @main(%arg0: tensor<2xi8>) -> tensor<2xi8> {
  %0 = tosa.const  values(dense<-128> : tensor<2xi8>) : () -> tensor<2xi8>
  %1 = tosa.maximum %arg0, %0 : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi8>
  return %1 : tensor<2xi8>
}

// ----- tosa_clamp_of_widened
func.func @main(%arg0: tensor<2x?x1x1xi1>) -> tensor<2x?x1x1xbf16> {
  %0 = tosa.cast %arg0  : (tensor<2x?x1x1xi1>) -> tensor<2x?x1x1xbf16>
  %1 = tosa.clamp %0 min_val(-2.000000e+00 : bf16) max_val(0x7F80 : bf16) : (tensor<2x?x1x1xbf16>) -> tensor<2x?x1x1xbf16>
  return %1 : tensor<2x?x1x1xbf16>
}

// ----- tosa_min_max_of_widened
func.func @main(%arg0: tensor<4xi1>) -> tensor<4xi16> {
  %0 = tosa.cast %arg0  : (tensor<4xi1>) -> tensor<4xi16>
  %1 = tosa.const  values(dense<8> : tensor<1xi16>) : () -> tensor<1xi16>
  %2 = tosa.minimum %0, %1 : (tensor<4xi16>, tensor<1xi16>) -> tensor<4xi16>
  return %2 : tensor<4xi16>
}

// ----- tosa_clamp_to_point
func.func @main(%arg0: tensor<1x1xi32>) -> tensor<1x1xi32> {
  %0 = tosa.clamp %arg0 min_val(-2 : i32) max_val(-2 : i32) : (tensor<1x1xi32>) -> tensor<1x1xi32>
  return %0 : tensor<1x1xi32>
}

// ----- tosa_fold_shape
func.func @main() -> !tosa.shape<2> {
  %0 = tosa.const_shape  values(dense<4> : tensor<2xindex>) : () -> !tosa.shape<2>
  %1 = tosa.log2_floor_shape %0 : (!tosa.shape<2>) -> !tosa.shape<2>
  return %1 : !tosa.shape<2>
}

// ----- tosa_static_dim
func.func @main(%arg0: tensor<2xf32>) -> !tosa.shape<1> {
  %0 = tosa.dim %arg0 axis(0) : (tensor<2xf32>) -> !tosa.shape<1>
  return %0 : !tosa.shape<1>
}

// ----- tosa_pool_constant_window
func.func @main(%arg0: tensor<2x3x1x4xi8>) -> tensor<2x3x1x4xi8> {
  %0 = tosa.const_shape  values(dense<1> : tensor<2xindex>) : () -> !tosa.shape<2>
  %1 = tosa.const_shape  values(dense<1> : tensor<2xindex>) : () -> !tosa.shape<2>
  %2 = tosa.const_shape  values(dense<0> : tensor<4xindex>) : () -> !tosa.shape<4>
  %3 = tosa.max_pool2d_adaptive %arg0, %0, %1, %2 : (tensor<2x3x1x4xi8>, !tosa.shape<2>, !tosa.shape<2>, !tosa.shape<4>) -> tensor<2x3x1x4xi8>
  return %3 : tensor<2x3x1x4xi8>
}

// ----- tosa_pool_one_element
func.func @main(%arg0: tensor<2x3x1x4xi8>) -> tensor<2x3x1x4xi8> {
  %0 = tosa.max_pool2d %arg0 kernel([1, 1]) stride([1, 1]) pad([0, 0, 0, 0]) : (tensor<2x3x1x4xi8>) -> tensor<2x3x1x4xi8>
  return %0 : tensor<2x3x1x4xi8>
}

// ----- tosa_average_one_float
func.func @main(%arg0: tensor<2x1x3x1xf32>) -> tensor<2x1x3x1xf32> {
  %0 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %1 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %2 = tosa.avg_pool2d %arg0, %0, %1 kernel([1, 1]) stride([1, 1]) pad([0, 0, 0, 0]) acc_type(f32) : (tensor<2x1x3x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x1x3x1xf32>
  return %2 : tensor<2x1x3x1xf32>
}

// ----- tosa_resize_to_same_size
func.func @main(%arg0: tensor<2x2x2x1xi8>) -> tensor<2x2x2x1xi8> {
  %0 = tosa.const_shape  values(dense<1> : tensor<4xindex>) : () -> !tosa.shape<4>
  %1 = tosa.const_shape  values(dense<0> : tensor<2xindex>) : () -> !tosa.shape<2>
  %2 = tosa.const_shape  values(dense<0> : tensor<2xindex>) : () -> !tosa.shape<2>
  %3 = tosa.resize %arg0, %0, %1, %2 mode<NEAREST_NEIGHBOR> : (tensor<2x2x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x2x2x1xi8>
  return %3 : tensor<2x2x2x1xi8>
}

// ----- tosa_interpolate_to_same_size
func.func @main(%arg0: tensor<3x1x2x4xf32>) -> tensor<3x1x2x4xf32> {
  %0 = tosa.const_shape  values(dense<1> : tensor<4xindex>) : () -> !tosa.shape<4>
  %1 = tosa.const_shape  values(dense<0> : tensor<2xindex>) : () -> !tosa.shape<2>
  %2 = tosa.const_shape  values(dense<0> : tensor<2xindex>) : () -> !tosa.shape<2>
  %3 = tosa.resize %arg0, %0, %1, %2 mode<BILINEAR> : (tensor<3x1x2x4xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<3x1x2x4xf32>
  return %3 : tensor<3x1x2x4xf32>
}

// ----- tosa_select_same
func.func @main(%arg0: tensor<4xi1>, %arg1: tensor<4xi16>) -> tensor<4xi16> {
  %0 = tosa.select %arg0, %arg1, %arg1 : (tensor<4xi1>, tensor<4xi16>, tensor<4xi16>) -> tensor<4xi16>
  return %0 : tensor<4xi16>
}

// ----- tosa_select_true
func.func @main(%arg0: tensor<f32>, %arg1: tensor<f32>) -> tensor<f32> {
  %0 = tosa.const  values(dense<true> : tensor<i1>) : () -> tensor<i1>
  %1 = tosa.select %0, %arg0, %arg1 : (tensor<i1>, tensor<f32>, tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}

// ----- tosa_select_false
func.func @main(%arg0: tensor<i16>) -> tensor<i16> {
  %0 = tosa.const  values(dense<false> : tensor<i1>) : () -> tensor<i1>
  %1 = tosa.select %0, %arg0, %arg0 : (tensor<i1>, tensor<i16>, tensor<i16>) -> tensor<i16>
  return %1 : tensor<i16>
}

// ----- tosa_select_not
func.func @main(%arg0: tensor<2xi1>, %arg1: tensor<2xf32>, %arg2: tensor<1xf32>) -> tensor<2xf32> {
  %0 = tosa.logical_not %arg0 : (tensor<2xi1>) -> tensor<2xi1>
  %1 = tosa.select %0, %arg1, %arg2 : (tensor<2xi1>, tensor<2xf32>, tensor<1xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// ----- tosa_select_condition
func.func @main(%arg0: tensor<1x2xi1>) -> tensor<1x2xi1> {
  %0 = tosa.const  values(dense<true> : tensor<1x2xi1>) : () -> tensor<1x2xi1>
  %1 = tosa.const  values(dense<false> : tensor<1x2xi1>) : () -> tensor<1x2xi1>
  %2 = tosa.select %arg0, %0, %1 : (tensor<1x2xi1>, tensor<1x2xi1>, tensor<1x2xi1>) -> tensor<1x2xi1>
  return %2 : tensor<1x2xi1>
}

// ----- tosa_select_again_if_true
func.func @main(%arg0: tensor<2xi1>, %arg1: tensor<1xf32>, %arg2: tensor<2xf32>, %arg3: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tosa.select %arg0, %arg1, %arg2 : (tensor<2xi1>, tensor<1xf32>, tensor<2xf32>) -> tensor<2xf32>
  %1 = tosa.select %arg0, %0, %arg3 : (tensor<2xi1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// ----- tosa_select_again_if_false
func.func @main(%arg0: tensor<2xi1>, %arg1: tensor<2xf32>, %arg2: tensor<1xf32>, %arg3: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tosa.select %arg0, %arg2, %arg3 : (tensor<2xi1>, tensor<1xf32>, tensor<2xf32>) -> tensor<2xf32>
  %1 = tosa.select %arg0, %arg1, %0 : (tensor<2xi1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// ----- tosa_select_if_equal
func.func @main(%arg0: tensor<6xi8>) -> tensor<6xi8> {
  %0 = tosa.equal %arg0, %arg0 : (tensor<6xi8>, tensor<6xi8>) -> tensor<6xi1>
  %1 = tosa.select %0, %arg0, %arg0 : (tensor<6xi1>, tensor<6xi8>, tensor<6xi8>) -> tensor<6xi8>
  return %1 : tensor<6xi8>
}

// ----- tosa_select_greater
func.func @main(%arg0: tensor<1x1xi8>, %arg1: tensor<1x2xi8>) -> tensor<1x2xi8> {
  %0 = tosa.greater_equal %arg0, %arg1 : (tensor<1x1xi8>, tensor<1x2xi8>) -> tensor<1x?xi1>
  %1 = tosa.select %0, %arg0, %arg1 : (tensor<1x?xi1>, tensor<1x1xi8>, tensor<1x2xi8>) -> tensor<1x2xi8>
  return %1 : tensor<1x2xi8>
}

// ----- tosa_select_lesser
func.func @main(%arg0: tensor<1x1xi8>, %arg1: tensor<1x2xi8>) -> tensor<1x2xi8> {
  %0 = tosa.greater_equal %arg0, %arg1 : (tensor<1x1xi8>, tensor<1x2xi8>) -> tensor<1x?xi1>
  %1 = tosa.select %0, %arg1, %arg0 : (tensor<1x?xi1>, tensor<1x2xi8>, tensor<1x1xi8>) -> tensor<1x2xi8>
  return %1 : tensor<1x2xi8>
}

// ----- transpose_identity
func.func @main(%arg0: vector<1x2xi8>) -> vector<1x2xi8> {
  %0 = vector.transpose %arg0, [0, 1] : vector<1x2xi8> to vector<1x2xi8>
  return %0 : vector<1x2xi8>
}

// ----- transpose_of_transpose
func.func @main(%arg0: tensor<2x2x2xf16>) -> tensor<2x2x2xf16> {
  %0 = tosa.transpose %arg0 perms([0, 1, 2]) : (tensor<2x2x2xf16>) -> tensor<2x2x2xf16>
  %1 = tensor.empty() : tensor<2x2x2xf16>
  %transposed = linalg.transpose ins(%0 : tensor<2x2x2xf16>) outs(%1 : tensor<2x2x2xf16>) permutation = [2, 1, 0] 
  return %transposed : tensor<2x2x2xf16>
}

// ----- transpose_of_unit_axes
func.func @main(%arg0: vector<1x2xi8>) -> vector<1x2xi8> {
  %0 = vector.transpose %arg0, [0, 1] : vector<1x2xi8> to vector<1x2xi8>
  return %0 : vector<1x2xi8>
}

// ----- transpose_through_elementwise
func.func @main(%arg0: tensor<1x1x4xi32>, %arg1: tensor<1x2x4xi32>) -> tensor<?x4x2xi1> {
  %0 = tosa.greater %arg0, %arg1 : (tensor<1x1x4xi32>, tensor<1x2x4xi32>) -> tensor<?x2x4xi1>
  %1 = tosa.transpose %0 perms([0, 2, 1]) : (tensor<?x2x4xi1>) -> tensor<?x4x2xi1>
  return %1 : tensor<?x4x2xi1>
}

// ----- transpose_through_reduce
func.func @main(%arg0: tensor<2x2x3xf32>) -> tensor<1x2x2xf32> {
  %0 = tensor.empty() : tensor<3x2x2xf32>
  %transposed = linalg.transpose ins(%arg0 : tensor<2x2x3xf32>) outs(%0 : tensor<3x2x2xf32>) permutation = [2, 0, 1] 
  %1 = tosa.reduce_min %transposed axis(0) : (tensor<3x2x2xf32>) -> tensor<1x2x2xf32>
  return %1 : tensor<1x2x2xf32>
}

// ----- transpose_through_slice
func.func @main(%arg0: vector<2x2x2xi2>) -> vector<2x2x1xi2> {
  %0 = vector.transpose %arg0, [2, 0, 1] : vector<2x2x2xi2> to vector<2x2x2xi2>
  %1 = vector.extract_strided_slice %0 offsets = [0, 0, 1], sizes = [2, 2, 1], strides = [1, 1, 1] : vector<2x2x2xi2> to vector<2x2x1xi2>
  return %1 : vector<2x2x1xi2>
}

// ----- transpose_through_extract_slice
func.func @main(%arg0: tensor<?x2x3xi8>) -> tensor<3x1x1xi8> {
  %0 = tosa.transpose %arg0 perms([2, 1, 0]) : (tensor<?x2x3xi8>) -> tensor<3x2x?xi8>
  %extracted_slice = tensor.extract_slice %0[0, 1, 0] [3, 1, 1] [1, 1, 1] : tensor<3x2x?xi8> to tensor<3x1x1xi8>
  return %extracted_slice : tensor<3x1x1xi8>
}

// ----- transpose_through_pad
func.func @main(%arg0: tensor<1x1x4xi32>, %arg1: tensor<1xi32>) -> tensor<1x7x3xi32> {
  %0 = tosa.const_shape  values(dense<[0, 0, 0, 2, 1, 2]> : tensor<6xindex>) : () -> !tosa.shape<6>
  %1 = tosa.pad %arg0, %0, %arg1 : (tensor<1x1x4xi32>, !tosa.shape<6>, tensor<1xi32>) -> tensor<1x3x7xi32>
  %2 = tensor.empty() : tensor<1x7x3xi32>
  %transposed = linalg.transpose ins(%1 : tensor<1x3x7xi32>) outs(%2 : tensor<1x7x3xi32>) permutation = [0, 2, 1] 
  return %transposed : tensor<1x7x3xi32>
}

// ----- transpose_through_tile
func.func @main(%arg0: tensor<2x4x1xi32>) -> tensor<4x2x2xi32> {
  %0 = tosa.const_shape  values(dense<[1, 1, 2]> : tensor<3xindex>) : () -> !tosa.shape<3>
  %1 = tosa.tile %arg0, %0 : (tensor<2x4x1xi32>, !tosa.shape<3>) -> tensor<2x4x2xi32>
  %2 = tosa.transpose %1 perms([1, 2, 0]) : (tensor<2x4x2xi32>) -> tensor<4x2x2xi32>
  return %2 : tensor<4x2x2xi32>
}

// ----- transpose_above_matmul
func.func @main(%arg0: tensor<2x2xi16>, %arg1: tensor<2x1xi16>, %arg2: tensor<2x1xi32>) -> tensor<1x2xi32> {
  %0 = tensor.empty() : tensor<2x2xi16>
  %transposed = linalg.transpose ins(%arg0 : tensor<2x2xi16>) outs(%0 : tensor<2x2xi16>) permutation = [1, 0] 
  %1 = linalg.matmul ins(%transposed, %arg1 : tensor<2x2xi16>, tensor<2x1xi16>) outs(%arg2 : tensor<2x1xi32>) -> tensor<2x1xi32>
  %2 = tensor.empty() : tensor<1x2xi32>
  %transposed_0 = linalg.transpose ins(%1 : tensor<2x1xi32>) outs(%2 : tensor<1x2xi32>) permutation = [1, 0] 
  return %transposed_0 : tensor<1x2xi32>
}

// ----- transpose_below_matmul
func.func @main(%arg0: tensor<2x?x?xf16>, %arg1: tensor<2x?x3xf16>) -> tensor<2x?x?xf16> {
  %0 = tosa.transpose %arg0 perms([0, 2, 1]) : (tensor<2x?x?xf16>) -> tensor<2x?x?xf16>
  %1 = tosa.transpose %arg1 perms([0, 2, 1]) : (tensor<2x?x3xf16>) -> tensor<2x3x?xf16>
  %2 = tosa.const  values(dense<0.000000e+00> : tensor<1xf16>) : () -> tensor<1xf16>
  %3 = tosa.const  values(dense<0.000000e+00> : tensor<1xf16>) : () -> tensor<1xf16>
  %4 = tosa.matmul %0, %1, %2, %3 : (tensor<2x?x?xf16>, tensor<2x3x?xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<2x?x?xf16>
  return %4 : tensor<2x?x?xf16>
}

// ----- vector_broadcast_to_same_type
func.func @main(%arg0: vector<2xf32>) -> vector<2xf32> {
  %0 = vector.broadcast %arg0 : vector<2xf32> to vector<2xf32>
  return %0 : vector<2xf32>
}

// ----- vector_broadcast_of_broadcast
func.func @main(%arg0: i8) -> vector<1x3xi8> {
  %0 = vector.broadcast %arg0 : i8 to vector<3xi8>
  %1 = vector.broadcast %0 : vector<3xi8> to vector<1x3xi8>
  return %1 : vector<1x3xi8>
}

// ----- broadcast_as_shape_cast
func.func @main(%arg0: vector<2xi64>) -> vector<2xi64> {
  %0 = vector.broadcast %arg0 : vector<2xi64> to vector<2xi64>
  return %0 : vector<2xi64>
}

// ----- broadcast_of_shape_cast
func.func @main(%arg0: vector<2xi1>) -> vector<3x2xi1> {
  %0 = vector.shape_cast %arg0 : vector<2xi1> to vector<1x2xi1>
  %1 = vector.broadcast %0 : vector<1x2xi1> to vector<3x2xi1>
  return %1 : vector<3x2xi1>
}

// ----- shape_cast_of_broadcast
func.func @main(%arg0: i32) -> vector<i32> {
  %0 = vector.broadcast %arg0 : i32 to vector<i32>
  %1 = vector.shape_cast %0 : vector<i32> to vector<i32>
  return %1 : vector<i32>
}

// ----- vector_transpose_of_broadcast
func.func @main(%arg0: vector<2xf32>) -> vector<2xf32> {
  %0 = vector.broadcast %arg0 : vector<2xf32> to vector<2xf32>
  %1 = vector.transpose %0, [0] : vector<2xf32> to vector<2xf32>
  return %1 : vector<2xf32>
}

// ----- vector_slice_of_broadcast
func.func @main(%arg0: vector<2xi1>) -> vector<[1]x4x2xi1> {
  %0 = vector.broadcast %arg0 : vector<2xi1> to vector<[1]x4x2xi1>
  %1 = vector.extract_strided_slice %0 offsets = [0, 0, 0], sizes = [1, 4, 2], strides = [1, 1, 1] : vector<[1]x4x2xi1> to vector<[1]x4x2xi1>
  return %1 : vector<[1]x4x2xi1>
}

// ----- vector_extract_of_broadcast
func.func @main(%arg0: vector<[2]xi64>) -> i64 {
  %0 = vector.broadcast %arg0 : vector<[2]xi64> to vector<[2]xi64>
  %1 = vector.extract %0[1] : i64 from vector<[2]xi64>
  return %1 : i64
}

// ----- select_on_broadcast
func.func @main(%arg0: i1, %arg1: vector<i1>, %arg2: vector<i1>) -> vector<i1> {
  %0 = vector.broadcast %arg0 : i1 to vector<i1>
  %1 = arith.select %0, %arg1, %arg2 : vector<i1>, vector<i1>
  return %1 : vector<i1>
}

// ----- shape_cast_over_from_elements
func.func @main(%arg0: i1) -> vector<1xi1> {
  %0 = vector.from_elements %arg0 : vector<i1>
  %1 = vector.shape_cast %0 : vector<i1> to vector<1xi1>
  return %1 : vector<1xi1>
}

// ----- interleave_of_halves
func.func @main(%arg0: vector<2xf32>) -> vector<2xf32> {
  %resultEven, %resultOdd = vector.deinterleave %arg0 : vector<2xf32> -> vector<1xf32>
  %0 = vector.interleave %resultEven, %resultOdd : vector<1xf32> -> vector<2xf32>
  return %0 : vector<2xf32>
}

// ----- half_of_interleave
func.func @main(%arg0: vector<2xf32>) -> vector<2xf32> {
  %0 = vector.interleave %arg0, %arg0 : vector<2xf32> -> vector<4xf32>
  %resultEven, %resultOdd = vector.deinterleave %0 : vector<4xf32> -> vector<2xf32>
  return %resultOdd : vector<2xf32>
}

// ----- vector_bitcast_to_same_type
func.func @main(%arg0: vector<2xf32>) -> vector<2xf32> {
  %0 = vector.bitcast %arg0 : vector<2xf32> to vector<2xf32>
  return %0 : vector<2xf32>
}

// ----- vector_bitcast_of_bitcast
func.func @main(%arg0: vector<2xf32>) -> vector<4xf16> {
  %0 = vector.bitcast %arg0 : vector<2xf32> to vector<4xf16>
  %1 = vector.bitcast %0 : vector<4xf16> to vector<4xf16>
  return %1 : vector<4xf16>
}

// ----- vector_bitcast_of_splat
func.func @main() -> vector<1x1xi32> {
  %cst = arith.constant dense<0> : vector<1x1xi32>
  %0 = vector.bitcast %cst : vector<1x1xi32> to vector<1x1xi32>
  return %0 : vector<1x1xi32>
}

// ----- trace_lanes
func.func @main() -> vector<4x2x1xi8> {
  %cst = arith.constant dense<7> : vector<1x4x2xi8>
  %0 = vector.shape_cast %cst : vector<1x4x2xi8> to vector<4x2x1xi8>
  return %0 : vector<4x2x1xi8>
}

// ----- mask_boxes
func.func @main() -> vector<3xi1> {
  %c-1 = arith.constant -1 : index
  %0 = vector.create_mask %c-1 : vector<3xi1>
  return %0 : vector<3xi1>
}

// ----- known_positions
func.func @main(%arg0: i1, %arg1: vector<2x1x2xi1>, %arg2: index) -> vector<2x1x2xi1> {
  %0 = vector.insert %arg0, %arg1 [1, %arg2, 1] : i1 into vector<2x1x2xi1>
  return %0 : vector<2x1x2xi1>
}

// ----- poison_position
func.func @main(%arg0: i1, %arg1: vector<6xi1>) -> vector<6xi1> {
  %0 = vector.insert %arg0, %arg1 [-1] : i1 into vector<6xi1>
  return %0 : vector<6xi1>
}

// ----- rearrange_poison
func.func @main() -> vector<2x1x1xi8> {
  %0 = ub.poison : vector<1x2xi8>
  %1 = vector.shape_cast %0 : vector<1x2xi8> to vector<2x1x1xi8>
  return %1 : vector<2x1x1xi8>
}

// ----- rearrange_splat
func.func @main() -> vector<i1> {
  %cst = arith.constant dense<false> : vector<i1>
  %0 = vector.transpose %cst, [] : vector<i1> to vector<i1>
  return %0 : vector<i1>
}

// ----- vector_insert_poison
func.func @main(%arg0: vector<1x2xi8>) -> vector<1x2xi8> {
  %0 = ub.poison : vector<1x2xi8>
  %1 = vector.insert_strided_slice %0, %arg0 offsets = [0, 0], strides = [1, 1] : vector<1x2xi8> into vector<1x2xi8>
  return %1 : vector<1x2xi8>
}

// ----- vector_extract_whole
func.func @main(%arg0: vector<2xf32>) -> vector<2xf32> {
  %0 = vector.extract %arg0[] : vector<2xf32> from vector<2xf32>
  return %0 : vector<2xf32>
}

// ----- vector_insert_whole
func.func @main(%arg0: i32, %arg1: vector<i32>) -> vector<i32> {
  %0 = vector.insert %arg0, %arg1 [] : i32 into vector<i32>
  return %0 : vector<i32>
}

// ----- vector_extract_of_extract
func.func @main(%arg0: vector<2xi32>) -> i32 {
  %0 = vector.extract %arg0[] : vector<2xi32> from vector<2xi32>
  %1 = vector.extract %0[0] : i32 from vector<2xi32>
  return %1 : i32
}

// ----- vector_insert_extracted
func.func @main(%arg0: vector<3xf32>) -> vector<3xf32> {
  %0 = vector.extract %arg0[2] : f32 from vector<3xf32>
  %1 = vector.insert %0, %arg0 [2] : f32 into vector<3xf32>
  return %1 : vector<3xf32>
}

// ----- vector_insert_sliced
func.func @main(%arg0: vector<2xf32>) -> vector<2xf32> {
  %0 = vector.extract_strided_slice %arg0 offsets = [0], sizes = [1], strides = [1] : vector<2xf32> to vector<1xf32>
  %1 = vector.insert_strided_slice %0, %arg0 offsets = [0], strides = [1] : vector<1xf32> into vector<2xf32>
  return %1 : vector<2xf32>
}

// ----- vector_slice_inserted
func.func @main(%arg0: vector<1xf32>, %arg1: vector<2xf32>) -> vector<1xf32> {
  %0 = vector.insert_strided_slice %arg0, %arg1 offsets = [0], strides = [1] : vector<1xf32> into vector<2xf32>
  %1 = vector.extract_strided_slice %0 offsets = [0], sizes = [1], strides = [1] : vector<2xf32> to vector<1xf32>
  return %1 : vector<1xf32>
}

// ----- vector_extract_inserted
func.func @main(%arg0: vector<2x1x2xi1>, %arg1: index, %arg2: index) -> i1 {
  %cst = arith.constant dense<true> : vector<2xi1>
  %0 = vector.insert %cst, %arg0 [0, 0] : vector<2xi1> into vector<2x1x2xi1>
  %1 = vector.extract %0[1, %arg1, %arg2] : i1 from vector<2x1x2xi1>
  return %1 : i1
}

// ----- vector_insert_overwritten
func.func @main(%arg0: vector<1x1xi32>, %arg1: vector<1x2xi32>) -> vector<1x2xi32> {
  %cst = arith.constant dense<[[8, -2147483647]]> : vector<1x2xi32>
  %0 = vector.insert_strided_slice %cst, %arg1 offsets = [0, 0], strides = [1, 1] : vector<1x2xi32> into vector<1x2xi32>
  %1 = vector.insert_strided_slice %arg0, %0 offsets = [0, 0], strides = [1, 1] : vector<1x1xi32> into vector<1x2xi32>
  return %1 : vector<1x2xi32>
}

// ----- reduce_one_lane
func.func @main(%arg0: vector<i8>) -> i8 {
  %0 = vector.reduction <add>, %arg0 : vector<i8> into i8
  return %0 : i8
}

// ----- accumulate_one_lane
func.func @main(%arg0: vector<i1>, %arg1: i1) -> i1 {
  %0 = vector.reduction <maxsi>, %arg0, %arg1 : vector<i1> into i1
  return %0 : i1
}

// ----- accumulate_unit_axes
func.func @main(%arg0: vector<1x1xi48>, %arg1: vector<1xi48>) -> vector<1xi48> {
  %0 = vector.multi_reduction <minui>, %arg0, %arg1 [1] : vector<1x1xi48> to vector<1xi48>
  return %0 : vector<1xi48>
}

// ----- scalable_shape_casts
func.func @main(%arg0: vector<[1]x3xi16>) -> vector<[3]x1xi16> {
  %0 = vector.shape_cast %arg0 : vector<[1]x3xi16> to vector<1x[3]xi16>
  %1 = vector.shape_cast %0 : vector<1x[3]xi16> to vector<[3]x1xi16>
  return %1 : vector<[3]x1xi16>
}

// ----- scalable_transposes
func.func @main(%arg0: vector<[3]xi8>) -> vector<[3]xi8> {
  %0 = vector.transpose %arg0, [0] : vector<[3]xi8> to vector<[3]xi8>
  %1 = vector.transpose %0, [0] : vector<[3]xi8> to vector<[3]xi8>
  return %1 : vector<[3]xi8>
}

// ----- scalable_transpose_of_units
func.func @main(%arg0: vector<[1]xi1>) -> vector<[1]xi1> {
  %0 = vector.transpose %arg0, [0] : vector<[1]xi1> to vector<[1]xi1>
  return %0 : vector<[1]xi1>
}

// ----- scalable_slices
func.func @main(%arg0: vector<[3]xi8>) -> vector<[3]xi8> {
  %0 = vector.extract_strided_slice %arg0 offsets = [0], sizes = [3], strides = [1] : vector<[3]xi8> to vector<[3]xi8>
  %1 = vector.extract_strided_slice %0 offsets = [0], sizes = [3], strides = [1] : vector<[3]xi8> to vector<[3]xi8>
  return %1 : vector<[3]xi8>
}

// ----- scalable_slice_of_everything
func.func @main(%arg0: vector<[2]x1x3xbf16>) -> vector<[2]x1x3xbf16> {
  %0 = vector.extract_strided_slice %arg0 offsets = [0, 0, 0], sizes = [2, 1, 3], strides = [1, 1, 1] : vector<[2]x1x3xbf16> to vector<[2]x1x3xbf16>
  return %0 : vector<[2]x1x3xbf16>
}

// ----- read_what_was_written
func.func @main(%arg0: vector<2xf32>, %arg1: tensor<?x4xf32>, %arg2: index, %arg3: index, %arg4: f32) -> vector<2xf32> {
  %0 = vector.transfer_write %arg0, %arg1[%arg2, %arg3] : vector<2xf32>, tensor<?x4xf32>
  %1 = vector.transfer_read %0[%arg2, %arg3], %arg4 {in_bounds = [true]} : tensor<?x4xf32>, vector<2xf32>
  return %1 : vector<2xf32>
}

// ----- write_what_was_read
func.func @main(%arg0: tensor<?x4xi48>, %arg1: i48, %arg2: index) -> tensor<?x4xi48> {
  %0 = vector.transfer_read %arg0[%arg2, %arg2], %arg1 {in_bounds = [true, true]} : tensor<?x4xi48>, vector<4x4xi48>
  %1 = vector.transfer_write %0, %arg0[%arg2, %arg2] {in_bounds = [true, true]} : vector<4x4xi48>, tensor<?x4xi48>
  return %1 : tensor<?x4xi48>
}

// ----- transfer_read_of_cast
func.func @main(%arg0: tensor<f32>, %arg1: f32) -> vector<f32> {
  %cast = tensor.cast %arg0 : tensor<f32> to tensor<f32>
  %0 = vector.transfer_read %cast[], %arg1 : tensor<f32>, vector<f32>
  return %0 : vector<f32>
}

// ----- transfer_write_into_cast
func.func @main(%arg0: vector<2xf32>, %arg1: tensor<2xf32>, %arg2: index, %arg3: vector<2xi1>) -> tensor<?xf32> {
  %cast = tensor.cast %arg1 : tensor<2xf32> to tensor<?xf32>
  %0 = vector.transfer_write %arg0, %cast[%arg2], %arg3 : vector<2xf32>, tensor<?xf32>
  return %0 : tensor<?xf32>
}

// ----- transfer_every_lane
func.func @main(%arg0: vector<1x2xi8>, %arg1: tensor<2x2xi8>, %arg2: index) -> tensor<2x2xi8> {
  %cst = arith.constant dense<true> : vector<1x2xi1>
  %0 = vector.transfer_write %arg0, %arg1[%arg2, %arg2], %cst {in_bounds = [true, true]} : vector<1x2xi8>, tensor<2x2xi8>
  return %0 : tensor<2x2xi8>
}

// ----- read_no_lane
func.func @main(%arg0: tensor<2x2xi1>, %arg1: i1, %arg2: index, %arg3: index) -> vector<2xi1> {
  %cst = arith.constant dense<false> : vector<2xi1>
  %0 = vector.transfer_read %arg0[%arg2, %arg3], %arg1, %cst : tensor<2x2xi1>, vector<2xi1>
  return %0 : vector<2xi1>
}

// ----- write_no_lane
func.func @main(%arg0: vector<2xf32>, %arg1: tensor<4xf32>, %arg2: index) -> tensor<4xf32> {
  %cst = arith.constant dense<false> : vector<2xi1>
  %0 = vector.transfer_write %arg0, %arg1[%arg2], %cst : vector<2xf32>, tensor<4xf32>
  return %0 : tensor<4xf32>
}

// ----- gather_no_lane
func.func @main(%arg0: tensor<4x4xf32>, %arg1: index, %arg2: vector<2xindex>, %arg3: vector<2xf32>) -> vector<2xf32> {
  %cst = arith.constant dense<false> : vector<2xi1>
  %0 = vector.gather %arg0[%arg1, %arg1] [%arg2], %cst, %arg3 : tensor<4x4xf32>, vector<2xindex>, vector<2xi1>, vector<2xf32> into vector<2xf32>
  return %0 : vector<2xf32>
}

// ----- scatter_no_lane
func.func @main(%arg0: tensor<4x4xf32>, %arg1: index, %arg2: index, %arg3: vector<2xindex>, %arg4: vector<2xf32>) -> tensor<4x4xf32> {
  %cst = arith.constant dense<false> : vector<2xi1>
  %0 = vector.scatter %arg0[%arg1, %arg2] [%arg3], %cst, %arg4 : tensor<4x4xf32>, vector<2xindex>, vector<2xi1>, vector<2xf32> -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// ----- transfers_in_bounds
func.func @main(%arg0: tensor<4x4x?x?xindex>, %arg1: index) -> vector<2x2x2xindex> {
  %c1 = arith.constant 1 : index
  %c-1708478056148748709 = arith.constant -1708478056148748709 : index
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<true> : vector<2x2x2xi1>
  %0 = vector.transfer_read %arg0[%arg1, %c1, %c-1708478056148748709, %c0], %c1, %cst : tensor<4x4x?x?xindex>, vector<2x2x2xindex>
  return %0 : vector<2x2x2xindex>
}

// ----- unrelated_writes
#map = affine_map<(d0, d1, d2) -> (d0, d1)>
module {
  func.func @main(%arg0: tensor<2x2x?xindex>) -> vector<3x3xindex> {
    %cst = arith.constant dense<[[2, 2, 1], [-9223372036854775807, -9223372036854775807, 4], [4, 5, 1], [1, 2, 1], [-2, 1, 4], [-2, -2, -9223372036854775807]]> : vector<6x3xindex>
    %c8 = arith.constant 8 : index
    %c3 = arith.constant 3 : index
    %0 = vector.transfer_write %cst, %arg0[%c8, %c3, %c3] {in_bounds = [true, true], permutation_map = #map} : vector<6x3xindex>, tensor<2x2x?xindex>
    %c2 = arith.constant 2 : index
    %c-2 = arith.constant -2 : index
    %c-1 = arith.constant -1 : index
    %1 = vector.transfer_read %0[%c2, %c-2, %c-1], %c2 {in_bounds = [true, false]} : tensor<2x2x?xindex>, vector<3x3xindex>
    return %1 : vector<3x3xindex>
  }
}

// ----- scale_and_shift_into_producer
func.func @main(%arg0: tensor<2x1x1x1xf16>, %arg1: tensor<2x4x3x2xf16>, %arg2: tensor<2x4x3x2xf16>, %arg3: tensor<2x4x3x1xf16>) -> tensor<2x4x3x2xf16> {
  %0 = tosa.const  values(dense<3.000000e+00> : tensor<1x1x1x1xf16>) : () -> tensor<1x1x1x1xf16>
  %1 = tosa.const  values(dense<0x7E00> : tensor<2x4x3x2xf16>) : () -> tensor<2x4x3x2xf16>
  %2 = tosa.const  values(dense<0> : tensor<1xi8>) : () -> tensor<1xi8>
  %3 = tosa.mul %arg2, %1, %2 : (tensor<2x4x3x2xf16>, tensor<2x4x3x2xf16>, tensor<1xi8>) -> tensor<2x4x3x2xf16>
  %4 = tosa.const  values(dense<0> : tensor<1xi8>) : () -> tensor<1xi8>
  %5 = tosa.mul %3, %arg3, %4 : (tensor<2x4x3x2xf16>, tensor<2x4x3x1xf16>, tensor<1xi8>) -> tensor<2x4x3x2xf16>
  %6 = tosa.const  values(dense<0> : tensor<1xi8>) : () -> tensor<1xi8>
  %7 = tosa.mul %5, %arg1, %6 : (tensor<2x4x3x2xf16>, tensor<2x4x3x2xf16>, tensor<1xi8>) -> tensor<2x4x3x2xf16>
  %8 = tosa.const  values(dense<0> : tensor<1xi8>) : () -> tensor<1xi8>
  %9 = tosa.mul %arg1, %7, %8 : (tensor<2x4x3x2xf16>, tensor<2x4x3x2xf16>, tensor<1xi8>) -> tensor<2x4x3x2xf16>
  %10 = tosa.const  values(dense<0> : tensor<1xi8>) : () -> tensor<1xi8>
  %11 = tosa.mul %arg0, %9, %10 : (tensor<2x1x1x1xf16>, tensor<2x4x3x2xf16>, tensor<1xi8>) -> tensor<2x4x3x2xf16>
  %12 = tosa.const  values(dense<2.500000e-01> : tensor<2x4x3x2xf16>) : () -> tensor<2x4x3x2xf16>
  %13 = tosa.const  values(dense<0> : tensor<1xi8>) : () -> tensor<1xi8>
  %14 = tosa.mul %11, %12, %13 : (tensor<2x4x3x2xf16>, tensor<2x4x3x2xf16>, tensor<1xi8>) -> tensor<2x4x3x2xf16>
  %15 = tosa.const  values(dense<0> : tensor<1xi8>) : () -> tensor<1xi8>
  %16 = tosa.mul %0, %14, %15 : (tensor<1x1x1x1xf16>, tensor<2x4x3x2xf16>, tensor<1xi8>) -> tensor<2x4x3x2xf16>
  return %16 : tensor<2x4x3x2xf16>
}

// ----- tosa_pow_two
func.func @main(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tosa.const  values(dense<2.000000e+00> : tensor<2xf32>) : () -> tensor<2xf32>
  %1 = tosa.pow %arg0, %0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// ----- reshape_through_concat
func.func @main(%arg0: tensor<2x2xi32>, %arg1: tensor<2x2xi32>) -> tensor<4x2x1xi32> {
  %expanded = tensor.expand_shape %arg0 [[0], [1, 2]] output_shape [2, 2, 1] : tensor<2x2xi32> into tensor<2x2x1xi32>
  %expanded_0 = tensor.expand_shape %arg1 [[0], [1, 2]] output_shape [2, 2, 1] : tensor<2x2xi32> into tensor<2x2x1xi32>
  %concat = tensor.concat dim(0) %expanded, %expanded_0 : (tensor<2x2x1xi32>, tensor<2x2x1xi32>) -> tensor<4x2x1xi32>
  return %concat : tensor<4x2x1xi32>
}

// ----- slice_of_slice
func.func @main(%arg0: vector<3x2xi128>) -> vector<1x1xi128> {
  %0 = vector.extract_strided_slice %arg0 offsets = [0, 0], sizes = [1, 2], strides = [1, 1] : vector<3x2xi128> to vector<1x2xi128>
  %1 = vector.extract_strided_slice %0 offsets = [0, 0], sizes = [1, 1], strides = [1, 1] : vector<1x2xi128> to vector<1x1xi128>
  return %1 : vector<1x1xi128>
}

// ----- slice_of_pad
func.func @main(%arg0: tensor<2x2xi16>, %arg1: tensor<1xi16>) -> tensor<2x1xi16> {
  %0 = tosa.const_shape  values(dense<0> : tensor<4xindex>) : () -> !tosa.shape<4>
  %1 = tosa.pad %arg0, %0, %arg1 : (tensor<2x2xi16>, !tosa.shape<4>, tensor<1xi16>) -> tensor<2x2xi16>
  %2 = tosa.const_shape  values(dense<0> : tensor<2xindex>) : () -> !tosa.shape<2>
  %3 = tosa.const_shape  values(dense<[2, 1]> : tensor<2xindex>) : () -> !tosa.shape<2>
  %4 = tosa.slice %1, %2, %3 : (tensor<2x2xi16>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x1xi16>
  return %4 : tensor<2x1xi16>
}

// ----- tosa_reduce_reversed
func.func @main(%arg0: tensor<4xi1>) -> tensor<?xi1> {
  %0 = tosa.reverse %arg0 axis(0) : (tensor<4xi1>) -> tensor<4xi1>
  %1 = tosa.reduce_all %0 axis(0) : (tensor<4xi1>) -> tensor<?xi1>
  return %1 : tensor<?xi1>
}

// ----- tosa_cast_of_cast
func.func @main(%arg0: tensor<1xi1>) -> tensor<1xi64> {
  %0 = tosa.cast %arg0  : (tensor<1xi1>) -> tensor<1xf64>
  %1 = tosa.cast %0  : (tensor<1xf64>) -> tensor<1xi64>
  return %1 : tensor<1xi64>
}

// ----- transpose_through_concat
func.func @main(%arg0: tensor<1x2x2xi8>) -> tensor<2x2x2xi8> {
  %0 = tosa.concat %arg0, %arg0 axis(0) : (tensor<1x2x2xi8>, tensor<1x2x2xi8>) -> tensor<2x2x2xi8>
  %1 = tosa.transpose %0 perms([1, 0, 2]) : (tensor<2x2x2xi8>) -> tensor<2x2x2xi8>
  return %1 : tensor<2x2x2xi8>
}
