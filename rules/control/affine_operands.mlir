// fires: affine_operands constant_affine_if lone_extreme
func.func @f(%n: index, %m: memref<16xindex>) {
  %c2 = arith.constant 2 : index
  %stop = affine.apply affine_map<(n) -> (n mod 4 + 2)>(%n)
  affine.for %i = 0 to %stop {
    affine.for %j = 0 to min affine_map<(i) -> (4, i + 9)>(%i) step 2 {
      %k = affine.apply affine_map<(i, j) -> (i * 4 + j)>(%i, %j)
      %twice = affine.min affine_map<()[k] -> (k * 2)>()[%k]
      affine.if affine_set<(k)[c] : (k mod c == 0, k >= 0)>(%k)[%c2] {
        affine.store %twice, %m[%k floordiv 4 + %k mod 4] : memref<16xindex>
      }
      affine.if affine_set<(j) : (j - 3 >= 0)>(%j) {
        affine.store %j, %m[15] : memref<16xindex>
      }
    }
  }
  affine.parallel (%i) = (%c2) to (%stop) {
    affine.store %n, %m[%i + 10] : memref<16xindex>
  }
  return
}
// -----
// stays: affine_operands constant_affine_if lone_extreme
func.func @f(%n: index, %m: memref<16xindex>) {
  affine.for %i = 1 to 6 {
    %part = affine.min affine_map<(n)[i] -> (n floordiv i)>(%n)[%i]
    affine.if affine_set<(i) : (i - 3 >= 0)>(%i) {
      affine.store %part, %m[%i mod 4] : memref<16xindex>
    }
  }
  return
}
