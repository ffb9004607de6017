// A residual block as an exporter writes it: channels first, turned round for each convolution.
// The canonicalizer keeps all five transposes. With the whole block channels last, one is left.
!first = tensor<1x4x8x8xf32>
!last = tensor<1x8x8x4xf32>
!kernel = tensor<4x1x1x4xf32>

func.func @block(%x: !first, %w1: !kernel, %w2: !kernel, %bias: tensor<4xf32>) -> !last {
  %zero = tosa.const values(dense<0.0> : tensor<1xf32>) : () -> tensor<1xf32>
  %0 = tosa.transpose %x perms([0, 2, 3, 1]) : (!first) -> !last
  %1 = tosa.conv2d %0, %w1, %bias, %zero, %zero pad([0, 0, 0, 0]) stride([1, 1]) dilation([1, 1]) acc_type(f32)
      : (!last, !kernel, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> !last
  %2 = tosa.transpose %1 perms([0, 3, 1, 2]) : (!last) -> !first
  %3 = tosa.abs %2 : (!first) -> !first
  %4 = tosa.transpose %3 perms([0, 2, 3, 1]) : (!first) -> !last
  %5 = tosa.conv2d %4, %w2, %bias, %zero, %zero pad([0, 0, 0, 0]) stride([1, 1]) dilation([1, 1]) acc_type(f32)
      : (!last, !kernel, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> !last
  %6 = tosa.transpose %5 perms([0, 3, 1, 2]) : (!last) -> !first
  %7 = tosa.add %6, %x : (!first, !first) -> !first
  %8 = tosa.transpose %7 perms([0, 2, 3, 1]) : (!first) -> !last
  return %8 : !last
}
