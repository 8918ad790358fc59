// What an unknown op is given, a function that it calls may read from memory.
llvm.func internal @v(%n: i32, ...) -> i32 {
  %o = llvm.mlir.constant(1 : i32) : i32
  %l = llvm.alloca %o x !llvm.array<24 x i8> : (i32) -> !llvm.ptr
  llvm.intr.vastart %l : !llvm.ptr
  %leak = llvm.va_arg %l : (!llvm.ptr) -> i32  // want secretness: %leak = secret
  %area = llvm.load %l : !llvm.ptr -> !llvm.ptr
  %leak3 = llvm.load %area : !llvm.ptr -> i32  // want secretness: %leak3 = secret
  llvm.return %leak : i32
}
func.func @f(%s: i32 {secret.secret}, %p: i32) {
  %o = arith.constant 1 : i32
  %leak2 = llvm.call @v(%p, %s) vararg(!llvm.func<i32 (i32, ...)>) : (i32, i32) -> i32  // want secretness: %leak2 = secret
  return
}
