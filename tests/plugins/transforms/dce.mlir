// CASE: a dead cycle through a block argument
// LEAVES: func.func:4>1 cf.br cf.cond_br:1 func.return:1
func.func @f(%p: i1, %x: i32, %y: i32, %m: memref<i32>) -> i32 {
  cf.br ^l(%x : i32)
^l(%a: i32):
  %s = arith.divsi %a, %y : i32
  cf.cond_br %p, ^l(%s : i32), ^out
^out:
  return %x : i32
}
// -----
// CASE: a dead carried value
// LEAVES: func.func:5>1 scf.for:3 memref.store scf.yield func.return:1
func.func @f(%p: i1, %x: i32, %y: i32, %m: memref<i32>, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> i32 {
    memref.store %x, %m[] : memref<i32>
    %s = arith.muli %a, %a : i32
    scf.yield %s : i32
  }
  return %x : i32
}
// -----
// CASE: a counted loop goes and a while loop stays
// LEAVES: func.func:5>1 scf.while scf.condition:1 scf.yield func.return:1
func.func @f(%p: i1, %x: i32, %y: i32, %m: memref<i32>, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> i32 {
    %s = memref.load %m[] : memref<i32>
    scf.yield %s : i32
  }
  %w = scf.while (%a = %r) : (i32) -> i32 {
    scf.condition(%p) %a : i32
  } do {
^body(%b: i32):
    %s = arith.muli %b, %b : i32
    scf.yield %s : i32
  }
  return %x : i32
}
// -----
// CASE: a block that only the facts rule out
// LEAVES: func.func:4>1 cf.br cf.br func.return:1
func.func @f(%p: i1, %x: i32, %y: i32, %m: memref<i32>) -> i32 {
  %t = arith.constant true
  cf.br ^a(%t : i1)
^a(%c: i1):
  cf.cond_br %c, ^out, ^b
^b:
  memref.store %x, %m[] : memref<i32>
  cf.br ^a(%c : i1)
^out:
  return %x : i32
}
// -----
// CASE: a region that only the facts rule out
// LEAVES: func.func:4>1 func.return:1
func.func private @g(%q: i1, %a: i32, %m: memref<i32>) {
  scf.if %q {
    memref.store %a, %m[] : memref<i32>
  }
  return
}
func.func @f(%p: i1, %x: i32, %y: i32, %m: memref<i32>) -> i32 {
  %no = arith.constant false
  func.call @g(%no, %x, %m) : (i1, i32, memref<i32>) -> ()
  return %x : i32
}
// -----
// CASE: allocations
// LEAVES: func.func:4>1 memref.alloc memref.store func.return:1
func.func @f(%p: i1, %x: i32, %y: i32, %m: memref<i32>) -> i32 {
  %a = memref.alloca() : memref<i32>
  %b = memref.alloc() : memref<i32>
  memref.dealloc %b : memref<i32>
  %c = memref.alloc() : memref<i32>
  memref.store %x, %c[] : memref<i32>
  return %x : i32
}
// -----
// CASE: a call that only uses its own stack
// LEAVES: func.func:4>1 func.return:1
func.func private @g(%a: i32, %b: i32) -> i32 {
  %c = memref.alloca() : memref<i32>
  memref.store %a, %c[] : memref<i32>
  %v = memref.load %c[] : memref<i32>
  return %v : i32
}
func.func @f(%p: i1, %x: i32, %y: i32, %m: memref<i32>) -> i32 {
  %r = func.call @g(%x, %y) : (i32, i32) -> i32
  return %x : i32
}
// -----
// CASE: recursion may not end
// LEAVES: func.func:0>0 func.call func.return func.func:4>1 func.call func.return:1
func.func private @g(%a: i32, %b: i32) -> i32 {
  %r = func.call @g(%b, %a) : (i32, i32) -> i32
  return %r : i32
}
func.func @f(%p: i1, %x: i32, %y: i32, %m: memref<i32>) -> i32 {
  %r = func.call @g(%x, %y) : (i32, i32) -> i32
  return %x : i32
}
// -----
// CASE: a private signature
// LEAVES: func.func:1>1 arith.muli func.return:1 func.func:4>1 func.call:1>1 func.return:1
func.func private @g(%a: i32 {t.first}, %b: i32 {t.second}) -> (i32 {t.third}, i32) {
  %s = arith.muli %b, %b : i32
  return %a, %s : i32, i32
}
func.func @f(%p: i1, %x: i32, %y: i32, %m: memref<i32>) -> i32 {
  %d = arith.addi %x, %y : i32
  %r:2 = func.call @g(%d, %y) : (i32, i32) -> (i32, i32)
  return %r#1 : i32
}
// -----
// CASE: a public signature
// LEAVES: func.func:2>1 func.return:1 func.func:4>1 func.call:2>1 func.return:1
func.func @g(%a: i32, %b: i32) -> i32 {
  return %b : i32
}
func.func @f(%p: i1, %x: i32, %y: i32, %m: memref<i32>) -> i32 {
  %d = arith.addi %x, %y : i32
  %r = func.call @g(%d, %y) : (i32, i32) -> i32
  return %r : i32
}
// -----
// CASE: no new dialect for an ignored argument
// LEAVES: all
func.func @g(%a: i32, %b: i32) -> i32 {
  return %b : i32
}
func.func @f(%p: i1, %x: i32, %y: i32, %m: memref<i32>) -> i32 {
  %d = memref.load %m[] : memref<i32>
  %r = func.call @g(%d, %y) : (i32, i32) -> i32
  return %r : i32
}
// -----
// CASE: an argument with a promise
// LEAVES: all
func.func @g(%a: i32 {llvm.noundef}, %b: i32) -> i32 {
  return %b : i32
}
func.func @f(%p: i1, %x: i32, %y: i32, %m: memref<i32>) -> i32 {
  %d = arith.addi %x, %y : i32
  %r = func.call @g(%d, %y) : (i32, i32) -> i32
  return %r : i32
}
// -----
// CASE: an address that is taken
// LEAVES: all
func.func private @g(%a: i32, %b: i32) -> i32 {
  return %b : i32
}
func.func @f(%p: i1, %x: i32, %y: i32, %m: memref<i32>) -> i32 {
  %g = func.constant @g : (i32, i32) -> i32
  "t.keep"(%g) : ((i32, i32) -> i32) -> ()
  %r = func.call @g(%x, %y) : (i32, i32) -> i32
  return %r : i32
}
// -----
// CASE: functions that name only each other
// LEAVES: func.func:4>1 func.return:1
func.func private @declared()
func.func private @g() {
  %h = func.constant @h : () -> ()
  "t.keep"(%h) : (() -> ()) -> ()
  return
}
func.func private @h() {
  func.call @g() : () -> ()
  func.call @declared() : () -> ()
  return
}
func.func @f(%p: i1, %x: i32, %y: i32, %m: memref<i32>) -> i32 {
  return %x : i32
}
// -----
// CASE: a function that an unknown op names
// LEAVES: all
func.func private @g(%a: i32, %b: i32) -> i32 {
  return %b : i32
}
"t.table"() {entries = [{callee = @g}]} : () -> ()
// -----
// CASE: a value that an unknown branch takes
// LEAVES: all
func.func @f(%p: i1, %x: i32, %y: i32, %m: memref<i32>) -> i32 {
  %d = arith.addi %x, %y : i32
  "t.branch"(%d)[^a] : (i32) -> ()
^a(%v: i32):
  return %y : i32
}
// -----
// CASE: a result that no edit can drop
// LEAVES: all
func.func @f(%p: i1, %x: i32, %y: i32, %m: memref<i32>) -> i32 {
  %r = "memref.alloca_scope"() ({
    memref.store %x, %m[] : memref<i32>
    %d = arith.addi %x, %y : i32
    "memref.alloca_scope.return"(%d) : (i32) -> ()
  }) : () -> i32
  return %y : i32
}
// -----
// CASE: a reduction
// LEAVES: all
func.func @f(%p: i1, %x: i32, %y: i32, %m: memref<i32>, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%x) -> i32 {
    %d = arith.addi %x, %y : i32
    scf.reduce(%d : i32) {
    ^combine(%a: i32, %b: i32):
      %s = arith.addi %a, %b : i32
      scf.reduce.return %s : i32
    }
  }
  return %r : i32
}
// -----
// CASE: an llvm signature and a volatile load
// LEAVES: llvm.func:1>0 llvm.load llvm.return llvm.func:2>0 llvm.call:1 llvm.return
llvm.func internal @g(%a: i32, %b: !llvm.ptr) -> i32 {
  %v = llvm.load volatile %b : !llvm.ptr -> i32
  %w = llvm.load %b : !llvm.ptr -> i32
  llvm.return %w : i32
}
llvm.func @f(%x: i32, %m: !llvm.ptr) {
  %r = llvm.call @g(%x, %m) : (i32, !llvm.ptr) -> i32
  llvm.return
}
// -----
// CASE: a forced tail call
// LEAVES: all
llvm.func @out(i32) -> i32
llvm.func internal @g(%a: i32) -> i32 {
  %k = llvm.mlir.constant(1 : i32) : i32
  %r = llvm.call musttail @out(%k) : (i32) -> i32
  llvm.return %r : i32
}
llvm.func @f(%x: i32) {
  %r = llvm.call @g(%x) : (i32) -> i32
  llvm.return
}
// -----
// CASE: a spirv signature
// LEAVES: spirv.func:2>0 spirv.Store spirv.Return spirv.func:2>0 spirv.FunctionCall:2
// LEAVES: spirv.Return
spirv.module Logical GLSL450 {
  spirv.func @g(%x: i32, %y: i32, %a: !spirv.ptr<i32, Function>) -> i32 "None"
      attributes {sym_visibility = "private"} {
    spirv.Store "Function" %a, %x : i32
    spirv.ReturnValue %y : i32
  }
  spirv.func @f(%x: i32, %a: !spirv.ptr<i32, Function>) "None" {
    %r = spirv.FunctionCall @g(%x, %x, %a) : (i32, i32, !spirv.ptr<i32, Function>) -> i32
    spirv.Return
  }
}
