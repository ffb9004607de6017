// fires: known_size metadata_of_cast size_of_reshape
func.func @f(%m: memref<2x3xi32>, %n: index) -> (index, index, index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %loose = memref.cast %m : memref<2x3xi32> to memref<?x?xi32>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %loose
      : memref<?x?xi32> -> memref<i32>, index, index, index, index, index
  %part = memref.subview %m[0, 0] [1, %n] [1, 1] : memref<2x3xi32> to memref<?xi32, strided<[1]>>
  %a = memref.dim %part, %c0 : memref<?xi32, strided<[1]>>
  %shape = memref.alloca(%c1) : memref<?xindex>
  %b = memref.dim %shape, %c0 : memref<?xindex>
  %rank = memref.rank %m : memref<2x3xi32>
  memref.store %c6, %shape[%c0] : memref<?xindex>
  %flat = memref.reshape %m(%shape) : (memref<2x3xi32>, memref<?xindex>) -> memref<*xi32>
  memref.store %n, %shape[%c0] : memref<?xindex>
  %c = memref.dim %flat, %c0 : memref<*xi32>
  return %sizes#1, %strides#0, %a, %b, %c, %rank : index, index, index, index, index, index
}
// -----
// stays: known_size metadata_of_cast size_of_reshape
func.func @f(%m: memref<?x3xi32>, %shape: memref<2xindex>, %c: i1, %n: index) -> (index, index) {
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %m
      : memref<?x3xi32> -> memref<i32>, index, index, index, index, index
  %other = memref.reshape %m(%shape) : (memref<?x3xi32>, memref<2xindex>) -> memref<?x?xi32>
  %a = scf.if %c -> index {
    %size = memref.dim %other, %n : memref<?x?xi32>
    scf.yield %size : index
  } else {
    scf.yield %n : index
  }
  return %sizes#0, %a : index, index
}
