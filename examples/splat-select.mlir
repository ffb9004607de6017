// A greedy driver makes the splat static first, and its cast then hides it from the select.
func.func @choose(%p: i1, %a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %n = arith.constant 6 : index
  %mask = tensor.splat %p[%n] : tensor<?xi1>
  %r = arith.select %mask, %a, %b : tensor<?xi1>, tensor<?xi32>
  return %r : tensor<?xi32>
}
