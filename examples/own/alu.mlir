!rows = tensor<2x3xi32>
!columns = tensor<3x2xi32>
func.func @main(%x: !rows, %y: !rows) -> !rows {
  %two = "alu.const"() {value = dense<2> : !columns} : () -> !columns
  %minus_two = "alu.const"() {value = dense<-2> : !columns} : () -> !columns
  %xt = "alu.permute"(%x) {order = array<i64: 1, 0>} : (!rows) -> !columns
  %yt = "alu.permute"(%y) {order = array<i64: 1, 0>} : (!rows) -> !columns
  %zero = "alu.add"(%two, %minus_two) : (!columns, !columns) -> !columns
  %product = "alu.mul"(%xt, %yt) : (!columns, !columns) -> !columns
  %same = "alu.add"(%zero, %product) : (!columns, !columns) -> !columns
  %sum = "alu.add"(%xt, %same) : (!columns, !columns) -> !columns
  %result = "alu.permute"(%sum) {order = array<i64: 1, 0>} : (!columns) -> !rows
  return %result : !rows
}
