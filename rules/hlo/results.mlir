// fires: element_of_tuple
func.func @f(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %pair = stablehlo.tuple %x, %y : tuple<tensor<2xf32>, tensor<2xf32>>
  %r = stablehlo.get_tuple_element %pair[1] : (tuple<tensor<2xf32>, tensor<2xf32>>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
// -----
// stays: element_of_tuple
func.func @f(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %pair = stablehlo.tuple %x, %y {mhlo.sharding = "{{replicated}, {replicated}}"} : tuple<tensor<2xf32>, tensor<2xf32>>
  %r = stablehlo.get_tuple_element %pair[1] : (tuple<tensor<2xf32>, tensor<2xf32>>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
