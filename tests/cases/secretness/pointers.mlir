llvm.func internal @set_second(%x: i32, %to: !llvm.ptr) {
  %at = llvm.getelementptr %to[1] : (!llvm.ptr) -> !llvm.ptr, i32
  llvm.store %x, %at : i32, !llvm.ptr
  llvm.return
}
llvm.func @fields(%s: i32 {secret.secret}, %n: i64 {secret.secret}, %p: i32, %byte: i8) {
  %one = llvm.mlir.constant(1 : i64) : i64
  %eight = llvm.mlir.constant(8 : i64) : i64
  %a = llvm.alloca %one x !llvm.struct<(i32, i32)> : (i64) -> !llvm.ptr
  %b = llvm.alloca %one x !llvm.struct<(i32, i32)> : (i64) -> !llvm.ptr
  %second = llvm.getelementptr %a[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i32, i32)>
  llvm.store %p, %a : i32, !llvm.ptr
  llvm.call @set_second(%s, %a) : (i32, !llvm.ptr) -> ()
  %0 = llvm.load %a : !llvm.ptr -> i32  // want secretness: public
  %1 = llvm.load %second : !llvm.ptr -> i8  // want secretness: secret
  %2 = llvm.load %a : !llvm.ptr -> i64  // want secretness: secret
  "llvm.intr.memcpy"(%b, %a, %eight) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  %3 = llvm.load %b : !llvm.ptr -> i64  // want secretness: secret
  "llvm.intr.memset"(%b, %byte, %eight) <{isVolatile = false}> : (!llvm.ptr, i8, i64) -> ()
  %4 = llvm.load %b : !llvm.ptr -> i64  // want secretness: public
  "llvm.intr.memset"(%b, %byte, %n) <{isVolatile = false}> : (!llvm.ptr, i8, i64) -> ()
  %5 = llvm.load %b : !llvm.ptr -> i32  // want secretness: secret
  llvm.call @set_second(%p, %a) : (i32, !llvm.ptr) -> ()
  %6 = llvm.load %a : !llvm.ptr -> i64  // want secretness: public
  llvm.store volatile %s, %a : i32, !llvm.ptr
  %7 = llvm.load %a : !llvm.ptr -> i32  // want secretness: secret
  llvm.return
}
llvm.func @by_integer(%s: i32 {secret.secret}, %p: i32) {
  %one = llvm.mlir.constant(1 : i64) : i64
  %a = llvm.alloca %one x i32 : (i64) -> !llvm.ptr
  llvm.store %p, %a : i32, !llvm.ptr
  %address = llvm.ptrtoint %a : !llvm.ptr to i64
  %same = llvm.inttoptr %address : i64 to !llvm.ptr
  llvm.store %s, %same : i32, !llvm.ptr
  %0 = llvm.load %a : !llvm.ptr -> i32  // want secretness: secret
  llvm.return
}
spirv.module Logical GLSL450 {
  spirv.func @variables(%s: i32 {secret.secret}, %c: i1 {secret.secret}, %p: i32) "None" {
    %a = spirv.Variable : !spirv.ptr<i32, Function>
    %b = spirv.Variable : !spirv.ptr<i32, Function>
    spirv.Store "Function" %a, %s : i32
    spirv.Store "Function" %b, %p : i32
    %0 = spirv.Load "Function" %a : i32  // want secretness: secret
    %1 = spirv.Load "Function" %b : i32  // want secretness: public
    spirv.mlir.selection {
      spirv.BranchConditional %c, ^then, ^merge
    ^then:
      spirv.Store "Function" %b, %p : i32
      spirv.Branch ^merge
    ^merge:
      spirv.mlir.merge
    }
    %2 = spirv.Load "Function" %b : i32  // want secretness: secret
    spirv.Return
  }
}
