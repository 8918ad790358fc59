// An unknown branch, or a call that may throw, may be steered by what it reads.
llvm.func @ext(!llvm.ptr)
llvm.func @pers(...) -> i32
llvm.func @invoke_by_memory(%s: i32 {secret.secret}, %p: i32, %q: i32) -> i32 attributes {personality = @pers} {
  %a = llvm.alloca %p x i32 : (i32) -> !llvm.ptr
  llvm.store %s, %a : i32, !llvm.ptr
  "llvm.invoke"(%a)[^ok, ^bad] <{CConv = #llvm.cconv<ccc>, callee = @ext, op_bundle_sizes = array<i32>, operandSegmentSizes = array<i32: 1, 0, 0, 0>}> : (!llvm.ptr) -> ()
^ok:
  llvm.br ^j(%p : i32)
^bad:
  %leak2 = "llvm.landingpad"() <{cleanup}> : () -> !llvm.struct<(ptr, i32)>  // want secretness: %leak2 = secret
  llvm.br ^j(%q : i32)
^j(%leak: i32):  // want secretness: %leak = secret
  llvm.return %leak : i32
}
func.func @unknown_branch_on_memory(%s: i32 {secret.secret}, %p: i32, %q: i32, %m: memref<i32>) {
  memref.store %s, %m[] : memref<i32>
  "my.br"(%m)[^a, ^b] : (memref<i32>) -> ()
^a:
  cf.br ^j(%p : i32)
^b:
  cf.br ^j(%q : i32)
^j(%leak: i32):  // want secretness: %leak = secret
  return
}
func.func @unknown_branch_loads(%s: i32 {secret.secret}, %m: memref<i32>) {
  memref.store %s, %m[] : memref<i32>
  "my.br"(%m)[^a] : (memref<i32>) -> ()
^a(%leak: i32):  // want secretness: %leak = secret
  return
}
