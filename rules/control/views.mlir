!any = memref<?x?xi32, strided<[?, ?], offset: ?>>
// fires: same_view view_of_view
func.func @f(%m: memref<2x2xi32>, %i: index, %j: index) -> (i32, i32, i32) {
  %whole = memref.subview %m[0, 0] [2, 2] [1, 1] : memref<2x2xi32> to memref<2x2xi32, strided<[2, 1]>>
  %once = memref.transpose %whole (i, j) -> (j, i) : memref<2x2xi32, strided<[2, 1]>> to memref<2x2xi32, strided<[1, 2]>>
  %twice = memref.transpose %once (i, j) -> (j, i) : memref<2x2xi32, strided<[1, 2]>> to memref<2x2xi32>
  %a = memref.load %twice[%i, %j] : memref<2x2xi32>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %m
      : memref<2x2xi32> -> memref<i32>, index, index, index, index, index
  %again = memref.reinterpret_cast %base to offset: [%offset], sizes: [%sizes#0, %sizes#1], strides: [%strides#0, %strides#1]
      : memref<i32> to !any
  %b = memref.load %again[%i, %j] : !any
  %flat = memref.reinterpret_cast %once to offset: [1], sizes: [3], strides: [1]
      : memref<2x2xi32, strided<[1, 2]>> to memref<3xi32, strided<[1], offset: 1>>
  %c = memref.load %flat[%i] : memref<3xi32, strided<[1], offset: 1>>
  return %a, %b, %c : i32, i32, i32
}
// -----
!any = memref<?x?xi32, strided<[?, ?], offset: ?>>
!row = memref<?xi32, strided<[?], offset: ?>>
// fires: static_view subview_of_subview
func.func @f(%m: memref<6x8xi32>, %i: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %loose = memref.cast %m : memref<6x8xi32> to !any
  %tile = memref.subview %loose[%c1, %c0] [%c3, %c3] [%c1, %c2] : !any to !any
  %row = memref.subview %tile[%c2, %c1] [1, %c2] [1, %c1] : !any to !row
  %scratch = memref.alloca(%c2) : memref<?xi32>
  memref.copy %row, %scratch : !row to memref<?xi32>
  memref.store %x, %row[%i] : !row
  %r = memref.load %scratch[%c1] : memref<?xi32>
  return %r : i32
}
// -----
// fires: static_view
func.func @f(%m: memref<4x2xi8>, %i: index) -> (memref<2x2x2xi8>, i8) {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %loose = memref.cast %m : memref<4x2xi8> to memref<?x2xi8>
  %split = memref.expand_shape %loose [[0, 1], [2]] output_shape [%c2, 2, 2] : memref<?x2xi8> into memref<?x2x2xi8>
  %tight = memref.cast %split : memref<?x2x2xi8> to memref<2x2x2xi8>
  %flat = memref.collapse_shape %loose [[0, 1]] : memref<?x2xi8> into memref<?xi8>
  %tail = memref.view %flat[%c2][%c3] : memref<?xi8> to memref<?xi8>
  %r = memref.load %tail[%i] : memref<?xi8>
  return %tight, %r : memref<2x2x2xi8>, i8
}
// -----
!part = memref<?xi8, strided<[1], offset: ?>>
// stays: same_view view_of_view static_view subview_of_subview
func.func @f(%m: memref<?xi8>, %square: memref<2x2xi8, strided<[1, 1]>>, %i: index, %n: index) -> (!part, memref<2x2xi8, strided<[1, 1]>>) {
  %tail = memref.view %m[%i][%n] : memref<?xi8> to memref<?xi8>
  %a = memref.subview %tail[%i] [%n] [1] : memref<?xi8> to !part
  %b = memref.subview %a[%i] [%n] [1] : !part to !part
  %turned = memref.transpose %square (i, j) -> (j, i) : memref<2x2xi8, strided<[1, 1]>> to memref<2x2xi8, strided<[1, 1]>>
  return %b, %turned : !part, memref<2x2xi8, strided<[1, 1]>>
}
// -----
!back = memref<?xi8, strided<[?], offset: ?>>
// fires: static_view
func.func @f(%m: memref<6xi8>, %i: index) -> i8 {
  %c5 = arith.constant 5 : index
  %step = arith.constant -1 : index
  %back = memref.reinterpret_cast %m to offset: [%c5], sizes: [%c5], strides: [%step] : memref<6xi8> to !back
  %r = memref.load %back[%i] : !back
  return %r : i8
}
// -----
// stays: static_view
func.func @f(%m: memref<3x4xi8>, %i: index) -> i8 {
  %c1 = arith.constant 1 : index
  %part = memref.subview %m[1, 0] [1, %c1] [1, 2] : memref<3x4xi8> to memref<?xi8, strided<[2], offset: 4>>
  %r = memref.load %part[%i] : memref<?xi8, strided<[2], offset: 4>>
  return %r : i8
}
