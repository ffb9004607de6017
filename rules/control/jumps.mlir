// fires: constant_branch blocks_merged unreachable_block block_skipped branch_to_select
func.func @f(%c: i1, %x: i32, %y: i32) -> i32 {
  %k = arith.constant -2 : i32
  %s = arith.muli %x, %y : i32
  cf.switch %k : i32, [default: ^out(%x : i32), 1: ^on(%k : i32), -2: ^pick(%s : i32)]
^pick(%p: i32):
  cf.cond_br %c, ^on(%p : i32), ^on(%y : i32)
^on(%q: i32):
  cf.br ^last(%q, %y : i32, i32)
^last(%a: i32, %b: i32):
  %t = arith.subi %a, %b : i32
  cf.br ^out(%t : i32)
^lost:
  cf.br ^lost
^out(%r: i32):
  return %r : i32
}
// -----
// fires: constant_branch needless_argument
func.func @f(%c: i1, %d: i1, %x: i32, %y: i32) -> i32 {
  %true = arith.constant true
  cf.cond_br %c, ^never, ^next
^never:
  ub.unreachable
^next:
  cf.cond_br %d, ^test(%x : i32), ^test(%x : i32)
^test(%a: i32):
  cf.cond_br %true, ^out(%a : i32), ^out(%y : i32)
^out(%r: i32):
  return %r : i32
}
// -----
// stays: constant_branch blocks_merged unreachable_block block_skipped branch_to_select
// stays: blocks_inlined needless_argument
func.func @f(%c: i1, %d: i1, %x: i32, %y: i32) -> i32 {
  %r = scf.execute_region -> i32 no_inline {
    cf.cond_br %c, ^endless, ^pick
  ^endless:
    cf.br ^endless
  ^pick:
    cf.cond_br %d, ^out(%x, %y : i32, i32), ^out(%y, %x : i32, i32)
  ^out(%a: i32, %b: i32):
    %s = arith.subi %a, %b : i32
    scf.yield %s : i32
  }
  return %r : i32
}
// -----
// fires: blocks_inlined
func.func @f(%c: i1, %x: i32, %m: memref<i32>) -> i32 {
  %r = scf.execute_region -> i32 {
    cf.cond_br %c, ^yes, ^no
  ^yes:
    %s = memref.load %m[] : memref<i32>
    scf.yield %s : i32
  ^no:
    scf.yield %x : i32
  }
  %t = arith.muli %r, %x : i32
  scf.execute_region {
    cf.br ^store
  ^store:
    memref.store %t, %m[] : memref<i32>
    scf.yield
  }
  return %r : i32
}
// -----
// fires: constant_branch
func.func @f(%k: i2, %x: i32, %y: i32) -> i32 {
  cf.switch %k : i2, [default: ^other, 1: ^one]
^one:
  cf.switch %k : i2, [default: ^out(%x : i32), 0: ^out(%x : i32), 1: ^out(%y : i32)]
^other:
  cf.switch %k : i2, [default: ^out(%x : i32), 1: ^out(%y : i32)]
^out(%r: i32):
  return %r : i32
}
// -----
// stays: constant_branch
func.func @f(%k: i2, %x: i32, %y: i32) -> i32 {
  cf.switch %k : i2, [default: ^other, 1: ^some, 0: ^some]
^some:
  cf.switch %k : i2, [default: ^out(%x : i32), 1: ^out(%y : i32)]
^other:
  cf.switch %k : i2, [default: ^out(%x : i32), -1: ^out(%y : i32)]
^out(%r: i32):
  return %r : i32
}
