// fires: access_of_cast self_copy load_of_constant unread_memory
memref.global "private" constant @table : memref<3xi32> = dense<[5, 6, 7]>
func.func @f(%m: memref<4xi32>, %n: index, %x: i32) -> (i32, i32) {
  %c1 = arith.constant 1 : index
  %loose = memref.cast %m : memref<4xi32> to memref<?xi32>
  memref.store %x, %loose[%n] : memref<?xi32>
  memref.copy %m, %m : memref<4xi32> to memref<4xi32>
  %table = memref.get_global @table : memref<3xi32>
  %a = affine.load %table[%c1 + 1] : memref<3xi32>
  %b = affine.load %loose[1] : memref<?xi32>
  %scratch = memref.alloc() : memref<4xi32>
  %view = memref.cast %scratch : memref<4xi32> to memref<?xi32>
  memref.store %x, %view[%c1] : memref<?xi32>
  memref.copy %m, %scratch : memref<4xi32> to memref<4xi32>
  memref.dealloc %scratch : memref<4xi32>
  return %a, %b : i32, i32
}
// -----
// stays: cast_only_accessed access_of_cast self_copy load_of_constant unread_memory
memref.global "private" @state : memref<4xi32> = dense<1>
func.func @f(%m: memref<?xi32>, %x: i32) -> i32 {
  %c1 = arith.constant 1 : index
  %tight = memref.cast %m : memref<?xi32> to memref<4xi32>
  %state = memref.get_global @state : memref<4xi32>
  %a = memref.load %state[%c1] : memref<4xi32>
  %scratch = memref.alloca() : memref<4xi32>
  memref.copy %tight, %scratch : memref<4xi32> to memref<4xi32>
  memref.copy %scratch, %state : memref<4xi32> to memref<4xi32>
  return %a : i32
}
// -----
// fires: cast_only_accessed
func.func @f(%m: memref<?xi32>, %i: index) -> i32 {
  %tight = memref.cast %m : memref<?xi32> to memref<2xi32>
  %a = memref.load %tight[%i] : memref<2xi32>
  affine.store %a, %tight[0] : memref<2xi32>
  return %a : i32
}
