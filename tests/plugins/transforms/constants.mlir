// CASE: through a global array
// RETURNS: 5
memref.global "private" constant @k : memref<2x2xi32> = dense<[[1,2],[5,4]]>
func.func @f() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = memref.get_global @k : memref<2x2xi32>
  %c = memref.cast %0 : memref<2x2xi32> to memref<?x?xi32>
  %1 = memref.load %c[%c1, %c0] : memref<?x?xi32>
  return %1 : i32
}
// -----
// CASE: sum of a constant table
// RETURNS: 10
memref.global constant @k : memref<4xi32> = dense<[1,2,3,4]>
func.func @f() -> i32 {
  %z = arith.constant 0 : i32
  %0 = memref.get_global @k : memref<4xi32>
  %r = affine.for %i = 0 to 4 iter_args(%s = %z) -> i32 {
    %v = affine.load %0[%i] : memref<4xi32>
    %t = arith.addi %s, %v : i32
    affine.yield %t : i32
  }
  return %r : i32
}
// -----
// CASE: across a print and an external call
// RETURNS: 5
func.func private @ext()
func.func @f(%a: memref<i32>) -> i32 {
  %c = arith.constant 5 : i32
  %d = arith.constant 6 : i32
  %m = memref.alloc() : memref<i32>
  memref.store %c, %m[] : memref<i32>
  memref.store %d, %a[] : memref<i32>
  call @ext() : () -> ()
  "acme.op"() : () -> ()
  %v = memref.load %m[] : memref<i32>
  memref.dealloc %m : memref<i32>
  return %v : i32
}
// -----
// CASE: both arms store one constant
// RETURNS: 5
func.func @f(%p: i1, %a: memref<?xi32>, %i: index) -> i32 {
  scf.if %p {
    %c = arith.constant 5 : i32
    memref.store %c, %a[%i] : memref<?xi32>
  } else {
    %c = arith.constant 5 : i32
    memref.store %c, %a[%i] : memref<?xi32>
  }
  %v = memref.load %a[%i] : memref<?xi32>
  return %v : i32
}
// -----
// CASE: llvm memory
// RETURNS: 5
llvm.func @f() -> i32 {
  %one = llvm.mlir.constant(1 : i64) : i64
  %c = llvm.mlir.constant(5 : i32) : i32
  %p = llvm.alloca %one x i32 : (i64) -> !llvm.ptr
  llvm.store %c, %p : i32, !llvm.ptr
  %v = llvm.load %p : !llvm.ptr -> i32
  llvm.return %v : i32
}
// -----
// CASE: llvm global
// RETURNS: 5
llvm.mlir.global internal constant @k(5 : i32) : i32
llvm.func @f() -> i32 {
  %p = llvm.mlir.addressof @k : !llvm.ptr
  %v = llvm.load %p : !llvm.ptr -> i32
  llvm.return %v : i32
}
// -----
// CASE: llvm volatile
// RETURNS: ?
llvm.func @f() -> i32 {
  %one = llvm.mlir.constant(1 : i64) : i64
  %c = llvm.mlir.constant(5 : i32) : i32
  %p = llvm.alloca %one x i32 : (i64) -> !llvm.ptr
  llvm.store %c, %p : i32, !llvm.ptr
  %v = llvm.load volatile %p : !llvm.ptr -> i32
  llvm.return %v : i32
}
// -----
// CASE: spirv variable
// RETURNS: 5
spirv.module Logical GLSL450 {
spirv.func @f() -> i32 "None" {
  %c = spirv.Constant 5 : i32
  %p = spirv.Variable : !spirv.ptr<i32, Function>
  spirv.Store "Function" %p, %c : i32
  %v = spirv.Load "Function" %p : i32
  spirv.ReturnValue %v : i32
}
}
// -----
// CASE: recursion
// RETURNS: 55
func.func private @fib(%n: i32) -> i32 {
  %1 = arith.constant 1 : i32
  %2 = arith.constant 2 : i32
  %p = arith.cmpi slt, %n, %2 : i32
  cf.cond_br %p, ^a, ^b
^a:
  return %n : i32
^b:
  %x = arith.subi %n, %1 : i32
  %y = arith.subi %n, %2 : i32
  %u = call @fib(%x) : (i32) -> i32
  %v = call @fib(%y) : (i32) -> i32
  %r = arith.addi %u, %v : i32
  return %r : i32
}
func.func @f() -> i32 {
  %c = arith.constant 10 : i32
  %r = call @fib(%c) : (i32) -> i32
  return %r : i32
}
// -----
// CASE: cf loop beside an argument
// RETURNS: 45
func.func @f(%x: i32, %p: i1) -> i32 {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %10 = arith.constant 10 : i32
  cf.br ^h(%0, %0 : i32, i32)
^h(%i: i32, %s: i32):
  %c = arith.cmpi slt, %i, %10 : i32
  cf.cond_br %c, ^b, ^e
^b:
  %t = arith.addi %s, %i : i32
  %j = arith.addi %i, %1 : i32
  cf.br ^h(%j, %t : i32, i32)
^e:
  return %s : i32
}
// -----
// CASE: while loop
// RETURNS: 10
func.func @f() -> i32 {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %n = arith.constant 10 : i32
  %r = scf.while (%i = %0) : (i32) -> i32 {
    %c = arith.cmpi slt, %i, %n : i32
    scf.condition(%c) %i : i32
  } do {
  ^bb0(%i: i32):
    %j = arith.addi %i, %1 : i32
    scf.yield %j : i32
  }
  return %r : i32
}
// -----
// CASE: scf.if condition
// RETURNS: 10
func.func @f(%x: i32) -> i32 {
  %5 = arith.constant 5 : i32
  %10 = arith.constant 10 : i32
  %c = arith.cmpi ne, %x, %5 : i32
  %r = scf.if %c -> i32 {
    scf.yield %10 : i32
  } else {
    %d = arith.addi %x, %x : i32
    scf.yield %d : i32
  }
  return %r : i32
}
// -----
// CASE: the value itself is passed under the condition
// RETURNS: 5
func.func @f(%x: i32) -> i32 {
  %5 = arith.constant 5 : i32
  %c = arith.cmpi eq, %x, %5 : i32
  cf.cond_br %c, ^j(%x : i32), ^j(%5 : i32)
^j(%r: i32):
  return %r : i32
}
// -----
// CASE: switch case
// RETURNS: 10
func.func @f(%x: i32) -> i32 {
  %10 = arith.constant 10 : i32
  cf.switch %x : i32, [default: ^j(%10 : i32), 5: ^a]
^a:
  %d = arith.addi %x, %x : i32
  cf.br ^j(%d : i32)
^j(%r: i32):
  return %r : i32
}
// -----
// CASE: nested implied comparison
// RETURNS: true
func.func @f(%x: i32) -> i1 {
  %5 = arith.constant 5 : i32
  %10 = arith.constant 10 : i32
  %t = arith.constant true
  %c = arith.cmpi slt, %x, %5 : i32
  %r = scf.if %c -> i1 {
    %d = arith.cmpi slt, %x, %10 : i32
    scf.yield %d : i1
  } else {
    scf.yield %t : i1
  }
  return %r : i1
}
// -----
// CASE: the same comparison of two values again
// RETURNS: true
func.func @f(%x: i32, %y: i32) -> i1 {
  %t = arith.constant true
  %c = arith.cmpi slt, %x, %y : i32
  cf.cond_br %c, ^a, ^j(%t : i1)
^a:
  vector.print %x : i32
  %d = arith.cmpi slt, %x, %y : i32
  cf.br ^j(%d : i1)
^j(%r: i1):
  return %r : i1
}
// -----
// CASE: counter range, known bits
// RETURNS: true; 0
func.func @f(%n: index, %x: i32) -> (i1, i32) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %t = arith.constant true
  %r = scf.for %i = %0 to %n step %1 iter_args(%s = %t) -> i1 {
    %c = arith.cmpi sge, %i, %0 : index
    %a = arith.andi %s, %c : i1
    scf.yield %a : i1
  }
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %s = arith.shli %x, %two : i32
  %m = arith.andi %s, %three : i32
  return %r, %m : i1, i32
}
// -----
// CASE: a constant global is passed to a callee
// RETURNS: 5
memref.global "private" constant @k : memref<2xi32> = dense<[4, 5]>
func.func private @g(%m: memref<2xi32>) -> i32 {
  %1 = affine.load %m[1] : memref<2xi32>
  return %1 : i32
}
func.func @f() -> i32 {
  %0 = memref.get_global @k : memref<2xi32>
  %1 = call @g(%0) : (memref<2xi32>) -> i32
  return %1 : i32
}
// -----
// CASE: nested module
// RETURNS: 10
module { module @inner {
func.func private @g(%a: i32) -> i32 {
  %r = arith.addi %a, %a : i32
  return %r : i32
}
func.func @f() -> i32 {
  %5 = arith.constant 5 : i32
  %h = func.constant @g : (i32) -> i32
  %r = call_indirect %h(%5) : (i32) -> i32
  return %r : i32
}
}
func.func private @g(%a: i32) -> i32 { return %a : i32 }
}
// -----
// CASE: loop over a local cell
// RETURNS: 6
func.func @f() -> i32 {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %4 = arith.constant 4 : i32
  %m = memref.alloc() : memref<i32>
  memref.store %0, %m[] : memref<i32>
  scf.for %i = %0 to %4 step %1 : i32 {
    %s = memref.load %m[] : memref<i32>
    %t = arith.addi %s, %i : i32
    memref.store %t, %m[] : memref<i32>
  }
  %r = memref.load %m[] : memref<i32>
  memref.dealloc %m : memref<i32>
  return %r : i32
}
// -----
// CASE: a thousand trips
// RETURNS: 499500
func.func @f() -> i32 {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %4 = arith.constant 1000 : i32
  %r = scf.for %i = %0 to %4 step %1 iter_args(%s = %0) -> (i32) : i32 {
    %t = arith.addi %s, %i : i32
    scf.yield %t : i32
  }
  return %r : i32
}
// -----
// CASE: local array filled by a loop
// RETURNS: 3
func.func @f() -> i32 {
  %m = memref.alloca() : memref<4xi32>
  affine.for %i = 0 to 4 {
    %v = arith.index_cast %i : index to i32
    affine.store %v, %m[%i] : memref<4xi32>
  }
  %r = affine.load %m[3] : memref<4xi32>
  return %r : i32
}
// -----
// CASE: callee reads a local buffer
// RETURNS: 5
func.func private @get(%m: memref<i32>) -> i32 {
  %v = memref.load %m[] : memref<i32>
  return %v : i32
}
func.func @f() -> i32 {
  %c = arith.constant 5 : i32
  %m = memref.alloca() : memref<i32>
  memref.store %c, %m[] : memref<i32>
  %r = call @get(%m) : (memref<i32>) -> i32
  return %r : i32
}
// -----
// CASE: callee writes a local buffer
// RETURNS: 5
func.func private @set(%m: memref<i32>) {
  %c = arith.constant 5 : i32
  memref.store %c, %m[] : memref<i32>
  return
}
func.func @f() -> i32 {
  %m = memref.alloca() : memref<i32>
  call @set(%m) : (memref<i32>) -> ()
  %v = memref.load %m[] : memref<i32>
  return %v : i32
}
// -----
// CASE: spirv loop
// RETURNS: 10
func.func @f() -> i32 {
  %z = spirv.Constant 0 : i32
  %one = spirv.Constant 1 : i32
  %ten = spirv.Constant 10 : i32
  %p = spirv.Variable init(%z) : !spirv.ptr<i32, Function>
  spirv.mlir.loop {
    spirv.Branch ^h
  ^h:
    %v = spirv.Load "Function" %p : i32
    %c = spirv.SLessThan %v, %ten : i32
    spirv.BranchConditional %c, ^b, ^m
  ^b:
    %w = spirv.IAdd %v, %one : i32
    spirv.Store "Function" %p, %w : i32
    spirv.Branch ^c
  ^c:
    spirv.Branch ^h
  ^m:
    spirv.mlir.merge
  }
  %r = spirv.Load "Function" %p : i32
  return %r : i32
}
// -----
// CASE: copy of a constant global
// RETURNS: 5
memref.global "private" constant @k : memref<2xi32> = dense<[4, 5]>
func.func @f() -> i32 {
  %c1 = arith.constant 1 : index
  %0 = memref.get_global @k : memref<2xi32>
  %m = memref.alloca() : memref<2xi32>
  memref.copy %0, %m : memref<2xi32> to memref<2xi32>
  %1 = memref.load %m[%c1] : memref<2xi32>
  return %1 : i32
}
// -----
// CASE: a function of several blocks is run whole
// RETURNS: 3
func.func @f() -> i32 {
  %m = memref.alloca() : memref<4xi32>
  affine.for %i = 0 to 4 {
    %v = arith.index_cast %i : index to i32
    affine.store %v, %m[%i] : memref<4xi32>
  }
  %r = affine.load %m[3] : memref<4xi32>
  %s = affine.load %m[1] : memref<4xi32>
  %p = arith.cmpi slt, %r, %s : i32
  cf.cond_br %p, ^less, ^more
^less:
  return %s : i32
^more:
  return %r : i32
}
// -----
// CASE: a function that writes a global is not run whole
// RETURNS: ?
memref.global @g : memref<i32> = dense<0>
func.func @f() -> i32 {
  %m = memref.alloca() : memref<4xi32>
  %g = memref.get_global @g : memref<i32>
  affine.for %i = 0 to 4 {
    %v = arith.index_cast %i : index to i32
    affine.store %v, %m[%i] : memref<4xi32>
    affine.store %v, %g[] : memref<i32>
  }
  %r = affine.load %m[3] : memref<4xi32>
  return %r : i32
}
