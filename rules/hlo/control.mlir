// fires: constant_case
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %which = stablehlo.constant dense<true> : tensor<i1>
  %r = "stablehlo.if"(%which) ({
    stablehlo.return %x : tensor<2xf32>
  }, {
    %y = stablehlo.negate %x : tensor<2xf32>
    stablehlo.return %y : tensor<2xf32>
  }) : (tensor<i1>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
// -----
// fires: constant_case
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %which = stablehlo.constant dense<-1> : tensor<i32>
  %r = "stablehlo.case"(%which) ({
    stablehlo.return %x : tensor<2xf32>
  }, {
    %y = stablehlo.negate %x : tensor<2xf32>
    stablehlo.return %y : tensor<2xf32>
  }) : (tensor<i32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
// -----
// stays: constant_case
func.func @f(%x: tensor<2xf32>, %which: tensor<i32>) -> tensor<2xf32> {
  %r = "stablehlo.case"(%which) ({
    stablehlo.return %x : tensor<2xf32>
  }, {
    %y = stablehlo.negate %x : tensor<2xf32>
    stablehlo.return %y : tensor<2xf32>
  }) : (tensor<i32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
// -----
// fires: short_while
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %limit = stablehlo.constant dense<0> : tensor<i32>
  %step = stablehlo.constant dense<1> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %y = %x) : tensor<i32>, tensor<2xf32>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %step : tensor<i32>
    %z = stablehlo.add %y, %x : tensor<2xf32>
    stablehlo.return %next, %z : tensor<i32>, tensor<2xf32>
  }
  return %r#1 : tensor<2xf32>
}
// -----
// fires: short_while
// stays: unused_while
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %limit = stablehlo.constant dense<2> : tensor<i32>
  %step = stablehlo.constant dense<2> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %y = %x) : tensor<i32>, tensor<2xf32>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %step : tensor<i32>
    %z = stablehlo.add %y, %x : tensor<2xf32>
    stablehlo.return %next, %z : tensor<i32>, tensor<2xf32>
  }
  return %r#1 : tensor<2xf32>
}
// -----
// stays: short_while
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %limit = stablehlo.constant dense<1> : tensor<i32>
  %step = stablehlo.constant dense<1> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %y = %x) : tensor<i32>, tensor<2xf32>
  cond {
    %more = stablehlo.compare LE, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %step : tensor<i32>
    %z = stablehlo.add %y, %x : tensor<2xf32>
    stablehlo.return %next, %z : tensor<i32>, tensor<2xf32>
  }
  return %r#1 : tensor<2xf32>
}
// -----
// stays: short_while
// The counter wraps, and the loop goes on.
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %start = stablehlo.constant dense<100> : tensor<i8>
  %limit = stablehlo.constant dense<120> : tensor<i8>
  %step = stablehlo.constant dense<100> : tensor<i8>
  %r:2 = stablehlo.while(%i = %start, %y = %x) : tensor<i8>, tensor<2xf32>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i8>, tensor<i8>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %step : tensor<i8>
    %z = stablehlo.add %y, %x : tensor<2xf32>
    stablehlo.return %next, %z : tensor<i8>, tensor<2xf32>
  }
  return %r#1 : tensor<2xf32>
}
// -----
// fires: unused_while
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %limit = stablehlo.constant dense<3> : tensor<i32>
  %step = stablehlo.constant dense<1> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %y = %x) : tensor<i32>, tensor<2xf32>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %step : tensor<i32>
    %z = stablehlo.add %y, %x : tensor<2xf32>
    stablehlo.return %next, %z : tensor<i32>, tensor<2xf32>
  }
  return %x : tensor<2xf32>
}
// -----
// stays: unused_while
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %limit = stablehlo.constant dense<3> : tensor<i32>
  %step = stablehlo.constant dense<1> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %y = %x) : tensor<i32>, tensor<2xf32>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %step : tensor<i32>
    %z = stablehlo.add %y, %x : tensor<2xf32>
    stablehlo.custom_call @log(%z) {has_side_effect = true} : (tensor<2xf32>) -> ()
    stablehlo.return %next, %z : tensor<i32>, tensor<2xf32>
  }
  return %x : tensor<2xf32>
}
