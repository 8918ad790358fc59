// The initializer of a global, or an alias, may lead to one that is marked.
llvm.mlir.global internal constant @key(1 : i32) {secret.secret} : i32
llvm.mlir.global internal constant @plain(1 : i32) : i32
llvm.mlir.global internal constant @to_key() : !llvm.ptr {
  %0 = llvm.mlir.addressof @key : !llvm.ptr
  llvm.return %0 : !llvm.ptr
}
llvm.mlir.global internal constant @to_pointer() : !llvm.ptr {
  %0 = llvm.mlir.addressof @to_key : !llvm.ptr
  llvm.return %0 : !llvm.ptr
}
llvm.mlir.global internal constant @to_plain() : !llvm.ptr {
  %0 = llvm.mlir.addressof @plain : !llvm.ptr
  llvm.return %0 : !llvm.ptr
}
"llvm.mlir.alias"() <{alias_type = i32, linkage = #llvm.linkage<external>, sym_name = "other_name"}> ({
  %0 = llvm.mlir.addressof @key : !llvm.ptr
  llvm.return %0 : !llvm.ptr
}) : () -> ()
func.func @by_pointers() {
  %a = llvm.mlir.addressof @to_pointer : !llvm.ptr
  %b = llvm.load %a : !llvm.ptr -> !llvm.ptr
  %c = llvm.load %b : !llvm.ptr -> !llvm.ptr
  %leak = llvm.load %c : !llvm.ptr -> i32  // want secretness: %leak = secret
  %d = llvm.mlir.addressof @to_plain : !llvm.ptr
  %e = llvm.load %d : !llvm.ptr -> !llvm.ptr
  %clean = llvm.load %e : !llvm.ptr -> i32  // want secretness: %clean = public
  return
}
func.func @by_alias() {
  %a = llvm.mlir.addressof @other_name : !llvm.ptr
  %leak = llvm.load %a : !llvm.ptr -> i32  // want secretness: %leak = secret
  return
}
