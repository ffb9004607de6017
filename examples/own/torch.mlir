!rows = !torch.vtensor<[2,3],f32>
!columns = !torch.vtensor<[3,2],f32>
func.func @main(%x: !rows) -> !rows {
  %0 = torch.constant.int 0
  %1 = torch.constant.int 1
  %a = torch.aten.relu %x : !rows -> !rows
  %b = torch.aten.transpose.int %a, %0, %1 : !rows, !torch.int, !torch.int -> !columns
  %c = torch.aten.relu %b : !columns -> !columns
  %d = torch.aten.transpose.int %c, %1, %0 : !columns, !torch.int, !torch.int -> !rows
  %e = torch.aten.transpose.int %d, %1, %1 : !rows, !torch.int, !torch.int -> !rows
  return %e : !rows
}
