module {
  func.func @block(%arg0: tensor<1x4x8x8xf32>, %arg1: tensor<4x1x1x4xf32>, %arg2: tensor<4x1x1x4xf32>, %arg3: tensor<4xf32>) -> tensor<1x8x8x4xf32> {
    %0 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
    %1 = tosa.transpose %arg0 perms([0, 2, 3, 1]) : (tensor<1x4x8x8xf32>) -> tensor<1x8x8x4xf32>
    %2 = tosa.conv2d %1, %arg1, %arg3, %0, %0 pad([0, 0, 0, 0]) stride([1, 1]) dilation([1, 1]) acc_type(f32)  : (tensor<1x8x8x4xf32>, tensor<4x1x1x4xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x8x4xf32>
    %3 = tosa.abs %2 : (tensor<1x8x8x4xf32>) -> tensor<1x8x8x4xf32>
    %4 = tosa.conv2d %3, %arg2, %arg3, %0, %0 pad([0, 0, 0, 0]) stride([1, 1]) dilation([1, 1]) acc_type(f32)  : (tensor<1x8x8x4xf32>, tensor<4x1x1x4xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x8x4xf32>
    %5 = tosa.add %4, %1 : (tensor<1x8x8x4xf32>, tensor<1x8x8x4xf32>) -> tensor<1x8x8x4xf32>
    return %5 : tensor<1x8x8x4xf32>
  }
}
