// fires: products_of_rows_batched
func.func @f(%xs: tensor<3x2xi32>, %h0: tensor<4xi32>, %b: tensor<4xi32>, %u: tensor<4x4xi32>) -> tensor<4xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %limit = stablehlo.constant dense<3> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %h = %h0) : tensor<i32>, tensor<4xi32>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %row = stablehlo.dynamic_slice %xs, %i, %zero, sizes = [1, 2] : (tensor<3x2xi32>, tensor<i32>, tensor<i32>) -> tensor<1x2xi32>
    %x = stablehlo.reshape %row : (tensor<1x2xi32>) -> tensor<2xi32>
    %wide = stablehlo.broadcast_in_dim %x, dims = [1] : (tensor<2xi32>) -> tensor<2x2xi32>
    %turned = stablehlo.transpose %wide, dims = [1, 0] : (tensor<2x2xi32>) -> tensor<2x2xi32>
    %flat = stablehlo.reshape %turned : (tensor<2x2xi32>) -> tensor<4xi32>
    %sum = stablehlo.subtract %flat, %b : tensor<4xi32>
    %y = stablehlo.dot_general %sum, %u, contracting_dims = [0] x [0] : (tensor<4xi32>, tensor<4x4xi32>) -> tensor<4xi32>
    %mixed = stablehlo.multiply %h, %y : tensor<4xi32>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %mixed : tensor<i32>, tensor<4xi32>
  }
  return %r#1 : tensor<4xi32>
}
// -----
// fires: products_of_rows_batched
// The last trip is clamped to the last row.
func.func @f(%xs: tensor<2x3xi32>, %h0: tensor<4xi32>, %b: tensor<4xi32>, %u: tensor<4x4xi32>) -> tensor<4xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %limit = stablehlo.constant dense<4> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %h = %h0) : tensor<i32>, tensor<4xi32>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %row = stablehlo.dynamic_slice %xs, %zero, %i, sizes = [2, 1] : (tensor<2x3xi32>, tensor<i32>, tensor<i32>) -> tensor<2x1xi32>
    %x = stablehlo.reshape %row : (tensor<2x1xi32>) -> tensor<2xi32>
    %wide = stablehlo.broadcast_in_dim %x, dims = [1] : (tensor<2xi32>) -> tensor<2x2xi32>
    %turned = stablehlo.transpose %wide, dims = [1, 0] : (tensor<2x2xi32>) -> tensor<2x2xi32>
    %flat = stablehlo.reshape %turned : (tensor<2x2xi32>) -> tensor<4xi32>
    %sum = stablehlo.subtract %flat, %b : tensor<4xi32>
    %y = stablehlo.dot_general %u, %sum, contracting_dims = [1] x [0] : (tensor<4x4xi32>, tensor<4xi32>) -> tensor<4xi32>
    %mixed = stablehlo.multiply %h, %y : tensor<4xi32>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %mixed : tensor<i32>, tensor<4xi32>
  }
  return %r#1 : tensor<4xi32>
}
// -----
// stays: products_of_rows_batched
// The product reads what the loop carries.
func.func @f(%xs: tensor<3x2xi32>, %h0: tensor<4xi32>, %b: tensor<4xi32>, %u: tensor<4x4xi32>) -> tensor<4xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %limit = stablehlo.constant dense<3> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %h = %h0) : tensor<i32>, tensor<4xi32>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %row = stablehlo.dynamic_slice %xs, %i, %zero, sizes = [1, 2] : (tensor<3x2xi32>, tensor<i32>, tensor<i32>) -> tensor<1x2xi32>
    %x = stablehlo.reshape %row : (tensor<1x2xi32>) -> tensor<2xi32>
    %wide = stablehlo.broadcast_in_dim %x, dims = [1] : (tensor<2xi32>) -> tensor<2x2xi32>
    %turned = stablehlo.transpose %wide, dims = [1, 0] : (tensor<2x2xi32>) -> tensor<2x2xi32>
    %flat = stablehlo.reshape %turned : (tensor<2x2xi32>) -> tensor<4xi32>
    %sum = stablehlo.subtract %flat, %h : tensor<4xi32>
    %y = stablehlo.dot_general %sum, %u, contracting_dims = [0] x [0] : (tensor<4xi32>, tensor<4x4xi32>) -> tensor<4xi32>
    %mixed = stablehlo.multiply %h, %y : tensor<4xi32>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %mixed : tensor<i32>, tensor<4xi32>
  }
  return %r#1 : tensor<4xi32>
}
// -----
// stays: products_of_rows_batched
// A row would be computed in vain.
func.func @f(%xs: tensor<3x2xi32>, %h0: tensor<4xi32>, %b: tensor<4xi32>, %u: tensor<4x4xi32>) -> tensor<4xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %limit = stablehlo.constant dense<2> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %h = %h0) : tensor<i32>, tensor<4xi32>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %row = stablehlo.dynamic_slice %xs, %i, %zero, sizes = [1, 2] : (tensor<3x2xi32>, tensor<i32>, tensor<i32>) -> tensor<1x2xi32>
    %x = stablehlo.reshape %row : (tensor<1x2xi32>) -> tensor<2xi32>
    %wide = stablehlo.broadcast_in_dim %x, dims = [1] : (tensor<2xi32>) -> tensor<2x2xi32>
    %turned = stablehlo.transpose %wide, dims = [1, 0] : (tensor<2x2xi32>) -> tensor<2x2xi32>
    %flat = stablehlo.reshape %turned : (tensor<2x2xi32>) -> tensor<4xi32>
    %sum = stablehlo.subtract %flat, %b : tensor<4xi32>
    %y = stablehlo.dot_general %sum, %u, contracting_dims = [0] x [0] : (tensor<4xi32>, tensor<4x4xi32>) -> tensor<4xi32>
    %mixed = stablehlo.multiply %h, %y : tensor<4xi32>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %mixed : tensor<i32>, tensor<4xi32>
  }
  return %r#1 : tensor<4xi32>
}
// -----
// fires: rows_mapped_at_once
func.func @f(%xs: tensor<3x2xi32>, %start: tensor<3x2xi32>) -> tensor<3x2xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %limit = stablehlo.constant dense<3> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %h = %start) : tensor<i32>, tensor<3x2xi32>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %back = stablehlo.subtract %two, %i : tensor<i32>
    %row = stablehlo.dynamic_slice %xs, %i, %zero, sizes = [1, 2] : (tensor<3x2xi32>, tensor<i32>, tensor<i32>) -> tensor<1x2xi32>
    %number = stablehlo.broadcast_in_dim %i, dims = [] : (tensor<i32>) -> tensor<1x2xi32>
    %y = stablehlo.multiply %row, %number : tensor<1x2xi32>
    %new = stablehlo.dynamic_update_slice %h, %y, %i, %zero : (tensor<3x2xi32>, tensor<1x2xi32>, tensor<i32>, tensor<i32>) -> tensor<3x2xi32>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %new : tensor<i32>, tensor<3x2xi32>
  }
  return %r#1 : tensor<3x2xi32>
}
// -----
// fires: rows_mapped_at_once
// It reads backwards.
func.func @f(%xs: tensor<3x2xi32>, %start: tensor<3x2xi32>) -> tensor<3x2xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %limit = stablehlo.constant dense<3> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %h = %start) : tensor<i32>, tensor<3x2xi32>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %back = stablehlo.subtract %two, %i : tensor<i32>
    %row = stablehlo.dynamic_slice %xs, %back, %zero, sizes = [1, 2] : (tensor<3x2xi32>, tensor<i32>, tensor<i32>) -> tensor<1x2xi32>
    %number = stablehlo.broadcast_in_dim %two, dims = [] : (tensor<i32>) -> tensor<1x2xi32>
    %y = stablehlo.multiply %row, %number : tensor<1x2xi32>
    %new = stablehlo.dynamic_update_slice %h, %y, %i, %zero : (tensor<3x2xi32>, tensor<1x2xi32>, tensor<i32>, tensor<i32>) -> tensor<3x2xi32>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %new : tensor<i32>, tensor<3x2xi32>
  }
  return %r#1 : tensor<3x2xi32>
}
// -----
// stays: rows_mapped_at_once
// The last row keeps what it had.
func.func @f(%xs: tensor<3x2xi32>, %start: tensor<3x2xi32>) -> tensor<3x2xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %limit = stablehlo.constant dense<2> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %h = %start) : tensor<i32>, tensor<3x2xi32>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %back = stablehlo.subtract %two, %i : tensor<i32>
    %row = stablehlo.dynamic_slice %xs, %i, %zero, sizes = [1, 2] : (tensor<3x2xi32>, tensor<i32>, tensor<i32>) -> tensor<1x2xi32>
    %number = stablehlo.broadcast_in_dim %i, dims = [] : (tensor<i32>) -> tensor<1x2xi32>
    %y = stablehlo.multiply %row, %number : tensor<1x2xi32>
    %new = stablehlo.dynamic_update_slice %h, %y, %i, %zero : (tensor<3x2xi32>, tensor<1x2xi32>, tensor<i32>, tensor<i32>) -> tensor<3x2xi32>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %new : tensor<i32>, tensor<3x2xi32>
  }
  return %r#1 : tensor<3x2xi32>
}
// -----
// fires: sum_of_products_deferred
func.func @f(%xs: tensor<3x2xi32>, %start: tensor<6x6xi32>) -> tensor<6x6xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %limit = stablehlo.constant dense<3> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %h = %start) : tensor<i32>, tensor<6x6xi32>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %back = stablehlo.subtract %two, %i : tensor<i32>
    %row = stablehlo.dynamic_slice %xs, %back, %zero, sizes = [1, 2] : (tensor<3x2xi32>, tensor<i32>, tensor<i32>) -> tensor<1x2xi32>
    %long = stablehlo.concatenate %row, %row, %row, dim = 1 : (tensor<1x2xi32>, tensor<1x2xi32>, tensor<1x2xi32>) -> tensor<1x6xi32>
    %other = stablehlo.not %long : tensor<1x6xi32>
    %outer = stablehlo.dot_general %long, %other, contracting_dims = [0] x [0] : (tensor<1x6xi32>, tensor<1x6xi32>) -> tensor<6x6xi32>
    %turned = stablehlo.transpose %outer, dims = [1, 0] : (tensor<6x6xi32>) -> tensor<6x6xi32>
    %new = stablehlo.add %h, %turned : tensor<6x6xi32>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %new : tensor<i32>, tensor<6x6xi32>
  }
  return %r#1 : tensor<6x6xi32>
}
// -----
// stays: sum_of_products_deferred
// A factor is read from the sum.
func.func @f(%xs: tensor<3x2xi32>, %start: tensor<6x6xi32>) -> tensor<6x6xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %limit = stablehlo.constant dense<3> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %h = %start) : tensor<i32>, tensor<6x6xi32>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %back = stablehlo.subtract %two, %i : tensor<i32>
    %row = stablehlo.dynamic_slice %xs, %i, %zero, sizes = [1, 2] : (tensor<3x2xi32>, tensor<i32>, tensor<i32>) -> tensor<1x2xi32>
    %long = stablehlo.concatenate %row, %row, %row, dim = 1 : (tensor<1x2xi32>, tensor<1x2xi32>, tensor<1x2xi32>) -> tensor<1x6xi32>
    %other = stablehlo.slice %h [0:1, 0:6] : (tensor<6x6xi32>) -> tensor<1x6xi32>
    %outer = stablehlo.dot_general %long, %other, contracting_dims = [0] x [0] : (tensor<1x6xi32>, tensor<1x6xi32>) -> tensor<6x6xi32>
    %turned = stablehlo.transpose %outer, dims = [1, 0] : (tensor<6x6xi32>) -> tensor<6x6xi32>
    %new = stablehlo.add %h, %turned : tensor<6x6xi32>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %new : tensor<i32>, tensor<6x6xi32>
  }
  return %r#1 : tensor<6x6xi32>
}
