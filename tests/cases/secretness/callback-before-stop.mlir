// No caller learns what a helper does before it stops, but a callback does.
func.func private @report(%leakx: i32) {  // want secretness: %leakx = secret
  return
}
func.func private @fatal(%h: (i32) -> (), %x: i32, %c: i1) {
  cf.cond_br %c, ^bad, ^ok
^bad:
  call_indirect %h(%x) : (i32) -> ()
  llvm.unreachable
^ok:
  return
}
func.func @f(%s: i32 {secret.secret}, %pb: i1) {
  %f = constant @report : (i32) -> ()
  call @fatal(%f, %s, %pb) : ((i32) -> (), i32, i1) -> ()
  return
}
