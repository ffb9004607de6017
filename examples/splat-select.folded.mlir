// What splat-select.mlir becomes.
func.func @choose(%p: i1, %a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %r = arith.select %p, %a, %b : tensor<?xi32>
  return %r : tensor<?xi32>
}
