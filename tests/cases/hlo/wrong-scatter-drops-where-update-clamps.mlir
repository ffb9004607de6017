// WHAT: A scatter out of range writes nothing, where a dynamic_update_slice is clamped. A slice that
//   seems to miss the update's stated start still sees it.
// ARGS: [[1, 2, 3, 4], [9]]
// GIVES: [[1, 2, 3, 4], [3, 9]]
func.func @main(%x: tensor<4xi32>, %new: tensor<1xi32>) -> (tensor<4xi32>, tensor<2xi32>) {
  %position = stablehlo.constant dense<[7]> : tensor<1xi32>
  %start = stablehlo.constant dense<7> : tensor<i32>
  %dropped = "stablehlo.scatter"(%x, %position, %new) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<i32>, %given: tensor<i32>):
    stablehlo.return %given : tensor<i32>
  }) : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
  %clamped = stablehlo.dynamic_update_slice %x, %new, %start : (tensor<4xi32>, tensor<1xi32>, tensor<i32>) -> tensor<4xi32>
  %end = stablehlo.slice %clamped [2:4] : (tensor<4xi32>) -> tensor<2xi32>
  return %dropped, %end : tensor<4xi32>, tensor<2xi32>
}
