// WHAT: Bytes are multiplied in the result's 32 bits, but a sum of bytes before that wraps. A product
//   of booleans is `or` of `and`, not a parity.
// ARGS: [[100, 100], [100, 27], [true, true]]
// GIVES: [20000, 7100, 32700, true]
func.func @main(%a: tensor<2xi8>, %b: tensor<2xi8>, %p: tensor<2xi1>) -> (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i1>) {
  %aa = stablehlo.dot_general %a, %a, contracting_dims = [0] x [0] : (tensor<2xi8>, tensor<2xi8>) -> tensor<i32>
  %ab = stablehlo.dot_general %a, %b, contracting_dims = [0] x [0] : (tensor<2xi8>, tensor<2xi8>) -> tensor<i32>
  %sum = stablehlo.add %a, %b : tensor<2xi8>
  %wrapped = stablehlo.dot_general %a, %sum, contracting_dims = [0] x [0] : (tensor<2xi8>, tensor<2xi8>) -> tensor<i32>
  %wide = stablehlo.add %aa, %ab : tensor<i32>
  %any = stablehlo.dot_general %p, %p, contracting_dims = [0] x [0] : (tensor<2xi1>, tensor<2xi1>) -> tensor<i1>
  return %aa, %wrapped, %wide, %any : tensor<i32>, tensor<i32>, tensor<i32>, tensor<i1>
}
