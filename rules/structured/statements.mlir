// fires: nest_without_points
func.func @f(%a: memref<2x0xi32>, %b: memref<0x2xi32>, %c: memref<2x2xi32>) {
  linalg.matmul ins(%a, %b : memref<2x0xi32>, memref<0x2xi32>) outs(%c : memref<2x2xi32>)
  return
}
// -----
// fires: nest_onto_itself
// stays: nest_without_points
#turned = affine_map<(i, j) -> (j, i)>
func.func @f(%a: memref<2x2xi32>, %b: memref<2x2xi32>) {
  linalg.generic {indexing_maps = [#turned, #turned, #turned], iterator_types = ["parallel", "parallel"]}
      ins(%a, %b : memref<2x2xi32>, memref<2x2xi32>) outs(%a : memref<2x2xi32>) {
  ^bb0(%x: i32, %y: i32, %o: i32):
    linalg.yield %x : i32
  }
  linalg.broadcast ins(%b : memref<2x2xi32>) outs(%b : memref<2x2xi32>) dimensions = []
  return
}
// -----
// stays: nest_onto_itself index_of_unit_loop
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: memref<2x2xindex>, %b: memref<2x2xindex>, %row: memref<1x2xindex>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, #same], iterator_types = ["parallel", "parallel"]}
      ins(%a : memref<2x2xindex>) outs(%a : memref<2x2xindex>) {
  ^bb0(%x: index, %o: index):
    linalg.yield %x : index
  }
  linalg.broadcast ins(%a : memref<2x2xindex>) outs(%b : memref<2x2xindex>) dimensions = []
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (0, j)>, #same], iterator_types = ["parallel", "parallel"]}
      ins(%row : memref<1x2xindex>) outs(%b : memref<2x2xindex>) {
  ^bb0(%x: index, %o: index):
    %i = linalg.index 0 : index
    linalg.yield %i : index
  }
  return
}
// -----
// fires: index_of_unit_loop
// stays: dim_of_nest
func.func @f(%a: memref<3x1xindex>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>], iterator_types = ["parallel", "parallel"]}
      outs(%a : memref<3x1xindex>) {
  ^bb0(%o: index):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %s = arith.subi %i, %j : index
    linalg.yield %s : index
  }
  return
}
// -----
// fires: dim_of_nest
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%t: tensor<?x?xi32>, %u: tensor<?x?xi32>, %p: i1) -> index {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, #same], iterator_types = ["parallel", "parallel"]}
      ins(%t : tensor<?x?xi32>) outs(%u : tensor<?x?xi32>) {
  ^bb0(%x: i32, %o: i32):
    cf.assert %p, "not a term"
    linalg.yield %x : i32
  } -> tensor<?x?xi32>
  %axis = arith.constant 1 : index
  %n = tensor.dim %r, %axis : tensor<?x?xi32>
  return %n : index
}
