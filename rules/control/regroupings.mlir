// fires: regroupings_composed
func.func @f(%m: memref<2x3x4xi32>, %d: memref<?x2x1xi32>, %n: index) -> (memref<6x4xi32>, memref<2x3x2x2xi32>, memref<?x2xi32>, memref<24xi32>) {
  %flat = memref.collapse_shape %m [[0, 1, 2]] : memref<2x3x4xi32> into memref<24xi32>
  %a = memref.expand_shape %flat [[0, 1]] output_shape [6, 4] : memref<24xi32> into memref<6x4xi32>
  %b = memref.expand_shape %flat [[0, 1, 2, 3]] output_shape [2, 3, 2, 2] : memref<24xi32> into memref<2x3x2x2xi32>
  %long = memref.collapse_shape %d [[0, 1, 2]] : memref<?x2x1xi32> into memref<?xi32>
  %c = memref.expand_shape %long [[0, 1]] output_shape [%n, 2] : memref<?xi32> into memref<?x2xi32>
  %e = memref.collapse_shape %a [[0, 1]] : memref<6x4xi32> into memref<24xi32>
  return %a, %b, %c, %e : memref<6x4xi32>, memref<2x3x2x2xi32>, memref<?x2xi32>, memref<24xi32>
}
// -----
// stays: regroupings_composed
func.func @f(%m: memref<2x3xi32>, %d: memref<?x?xi32>, %i: index, %j: index) -> (memref<3x2xi32>, memref<?x?xi32>) {
  %flat = memref.collapse_shape %m [[0, 1]] : memref<2x3xi32> into memref<6xi32>
  %a = memref.expand_shape %flat [[0, 1]] output_shape [3, 2] : memref<6xi32> into memref<3x2xi32>
  %long = memref.collapse_shape %d [[0, 1]] : memref<?x?xi32> into memref<?xi32>
  %b = memref.expand_shape %long [[0, 1]] output_shape [%i, %j] : memref<?xi32> into memref<?x?xi32>
  return %a, %b : memref<3x2xi32>, memref<?x?xi32>
}
