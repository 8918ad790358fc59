// This function never comes to its return.
func.func private @report(%leakx: i32) {  // want secretness: %leakx = secret
  return
}
func.func private @fatal() {
  llvm.unreachable
}
func.func @f(%s: i32 {secret.secret}, %h: (i32) -> ()) {
  %f = constant @report : (i32) -> ()
  call_indirect %h(%s) : (i32) -> ()
  call @fatal() : () -> ()
  return
}
