// fires: identity_generic cast_operand extract_of_generate
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%t: tensor<2x2xindex>, %u: tensor<2x2xindex>, %n: index) -> (tensor<?x2xindex>, index) {
  %a = tensor.cast %t : tensor<2x2xindex> to tensor<?x2xindex>
  %b = tensor.cast %u : tensor<2x2xindex> to tensor<?x2xindex>
  %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%a : tensor<?x2xindex>) outs(%b : tensor<?x2xindex>) {
  ^bb0(%x: index, %o: index):
    linalg.yield %x : index
  } -> tensor<?x2xindex>
  %g = tensor.generate {
  ^bb0(%i: index):
    %s = arith.muli %i, %i : index
    tensor.yield %s : index
  } : tensor<4xindex>
  %e = tensor.extract %g[%n] : tensor<4xindex>
  return %r, %e : tensor<?x2xindex>, index
}
// -----
// stays: identity_generic cast_operand extract_of_generate
func.func @f(%t: tensor<2x2xindex>, %u: tensor<?x2xindex>, %n: index) -> (tensor<2x2xindex>, tensor<4xindex>, index) {
  %a = tensor.cast %u : tensor<?x2xindex> to tensor<2x2xindex>
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%a : tensor<2x2xindex>) outs(%t : tensor<2x2xindex>) {
  ^bb0(%x: index, %o: index):
    linalg.yield %x : index
  } -> tensor<2x2xindex>
  %g = tensor.generate {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<4xindex>
  %e = tensor.extract %g[%n] : tensor<4xindex>
  return %r, %g, %e : tensor<2x2xindex>, tensor<4xindex>, index
}
