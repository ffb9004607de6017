// fires: constant_if true_assertion constant_switch
func.func @f(%x: i32, %m: memref<i32>) -> (i32, i32) {
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %c = arith.cmpi slt, %one, %two : index
  %true = arith.constant true
  cf.assert %true, "holds"
  %r = scf.if %c -> i32 {
    %s = arith.muli %x, %x : i32
    scf.yield %s : i32
  } else {
    memref.store %x, %m[] : memref<i32>
    scf.yield %x : i32
  }
  %q = scf.index_switch %one -> i32
  case 1 { scf.yield %r : i32 }
  default { scf.yield %x : i32 }
  return %r, %q : i32, i32
}
// -----
// stays: constant_if true_assertion constant_switch if_to_select if_yields_condition
// stays: condition_in_branch negated_condition empty_else nested_if same_condition
func.func @f(%c: i1, %d: i1, %n: index, %x: i32, %m: memref<i32>) -> (i32, i1) {
  %true = arith.constant true
  cf.assert %d, "unknown"
  %r = scf.if %c -> i1 {
    memref.store %x, %m[] : memref<i32>
    scf.yield %d : i1
  } else {
    scf.yield %true : i1
  }
  %q = scf.index_switch %n -> i32
  case 1 {
    %s = arith.muli %x, %x : i32
    scf.yield %s : i32
  }
  default { scf.yield %x : i32 }
  return %q, %r : i32, i1
}
// -----
// fires: if_yields_condition if_to_select condition_in_branch
func.func @f(%c: i1, %x: i32, %y: i32, %m: memref<i1>) -> (i1, i32) {
  %true = arith.constant true
  %r = scf.if %c -> i1 {
    memref.store %c, %m[] : memref<i1>
    scf.yield %true : i1
  } else {
    %false = arith.constant false
    scf.yield %false : i1
  }
  %q = scf.if %c -> i32 {
    %five = arith.constant 5 : i32
    scf.yield %five : i32
  } else {
    scf.yield %y : i32
  }
  return %r, %q : i1, i32
}
// -----
// fires: condition_in_branch
func.func @f(%c: i1, %d: i1) -> i1 {
  cf.cond_br %c, ^yes, ^both
^yes:
  %r = arith.xori %c, %d : i1
  cf.cond_br %r, ^both, ^out
^both:
  return %c : i1
^out:
  return %d : i1
}
// -----
// fires: negated_condition same_condition empty_else
func.func @f(%c: i1, %x: i32, %y: i32, %m: memref<i32>) -> i32 {
  %true = arith.constant true
  %not = arith.xori %c, %true : i1
  %r = scf.if %not -> i32 {
    %s = memref.load %m[] : memref<i32>
    scf.yield %s : i32
  } else {
    memref.store %y, %m[] : memref<i32>
    scf.yield %x : i32
  }
  %seven = arith.constant 7 : i32
  scf.if %c {
    %t = arith.addi %r, %seven : i32
    memref.store %t, %m[] : memref<i32>
  } else {
  }
  return %r : i32
}
// -----
// fires: same_condition
func.func @f(%c: i1, %d: i1, %x: i32, %y: i32, %m: memref<i32>) -> i32 {
  scf.if %c {
    memref.store %x, %m[] : memref<i32>
  }
  %r = scf.if %c -> i32 {
    scf.yield %y : i32
  } else {
    %s = memref.load %m[] : memref<i32>
    scf.yield %s : i32
  }
  memref.store %r, %m[] : memref<i32>
  return %r : i32
}
// -----
// A size that is known at the top is a symbol, and one that is loaded in a branch is not.
// stays: same_condition
func.func @f(%c: i1, %n: index, %m: memref<4xindex>) {
  %r = scf.if %c -> index {
    %s = affine.load %m[0] : memref<4xindex>
    scf.yield %s : index
  } else {
    scf.yield %n : index
  }
  scf.if %c {
    affine.store %n, %m[symbol(%r) mod 4] : memref<4xindex>
  }
  return
}
// -----
// fires: nested_if
func.func @f(%c: i1, %d: i1, %x: i32, %y: i32, %m: memref<i32>) -> (i32, i32) {
  %r:2 = scf.if %c -> (i32, i32) {
    %s = scf.if %d -> i32 {
      %t = memref.load %m[] : memref<i32>
      memref.store %x, %m[] : memref<i32>
      scf.yield %t : i32
    } else {
      scf.yield %y : i32
    }
    scf.yield %s, %x : i32, i32
  } else {
    scf.yield %y, %y : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}
// -----
// fires: region_inlined
func.func @f(%x: i32, %m: memref<i32>) -> i32 {
  memref.alloca_scope {
    memref.store %x, %m[] : memref<i32>
  }
  %r = scf.execute_region -> i32 {
    %s = arith.muli %x, %x : i32
    scf.yield %s : i32
  }
  return %r : i32
}
// -----
// stays: region_inlined
func.func @f(%x: i32, %m: memref<i32>) -> i32 {
  affine.for %i = 0 to 4 {
    memref.alloca_scope {
      %stack = memref.alloca() : memref<i32>
      memref.store %x, %stack[] : memref<i32>
      memref.copy %stack, %m : memref<i32> to memref<i32>
    }
  }
  %r = scf.execute_region -> i32 no_inline {
    scf.yield %x : i32
  }
  return %r : i32
}
// -----
// fires: constant_if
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
// fires: constant_switch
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
// stays: constant_switch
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
// stays: constant_switch
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %which = stablehlo.constant dense<-1> : tensor<i32>
  %r = "stablehlo.case"(%which) ({
    stablehlo.return %x : tensor<2xf32>
  }, {
    %y = stablehlo.negate %x : tensor<2xf32>
    stablehlo.return %y : tensor<2xf32>
  }) {mhlo.sharding = "{replicated}"} : (tensor<i32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
// -----
// fires: same_condition
func.func @f(%x: tensor<2xf32>, %which: tensor<i32>) -> tensor<2xf32> {
  %a = "stablehlo.case"(%which) ({
    stablehlo.return %x : tensor<2xf32>
  }, {
    %y = stablehlo.negate %x : tensor<2xf32>
    stablehlo.return %y : tensor<2xf32>
  }) : (tensor<i32>) -> tensor<2xf32>
  %b = "stablehlo.case"(%which) ({
    %y = stablehlo.add %a, %x : tensor<2xf32>
    stablehlo.return %y : tensor<2xf32>
  }, {
    stablehlo.return %a : tensor<2xf32>
  }) : (tensor<i32>) -> tensor<2xf32>
  return %b : tensor<2xf32>
}
// -----
// stays: same_condition
func.func @f(%x: tensor<2xf32>, %which: tensor<i32>) -> tensor<2xf32> {
  %a = "stablehlo.case"(%which) ({
    stablehlo.return %x : tensor<2xf32>
  }, {
    %y = stablehlo.negate %x : tensor<2xf32>
    stablehlo.return %y : tensor<2xf32>
  }) : (tensor<i32>) -> tensor<2xf32>
  %b = "stablehlo.case"(%which) ({
    %y = stablehlo.add %a, %x : tensor<2xf32>
    stablehlo.return %y : tensor<2xf32>
  }, {
    stablehlo.return %a : tensor<2xf32>
  }, {
    stablehlo.return %x : tensor<2xf32>
  }) : (tensor<i32>) -> tensor<2xf32>
  return %b : tensor<2xf32>
}
// -----
// fires: region_inlined
func.func @f(%x: i32, %m: memref<i32>) -> i32 {
  memref.alloca_scope {
    affine.for %i = 0 to 4 {
      %stack = memref.alloca() : memref<i32>
      memref.store %x, %stack[] : memref<i32>
      memref.copy %stack, %m : memref<i32> to memref<i32>
    }
  }
  %r = memref.load %m[] : memref<i32>
  return %r : i32
}
