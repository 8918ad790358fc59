// CASE: a subview overlaps its source
// OUTPUT: 1 2 1
func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %a = arith.constant 1 : i32
  %b = arith.constant 2 : i32
  %m = memref.alloca() : memref<4xi32>
  %s = memref.subview %m[2] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 2>>
  memref.store %a, %m[%c2] : memref<4xi32>
  %x = memref.load %m[%c2] : memref<4xi32>
  memref.store %b, %s[%c0] : memref<2xi32, strided<[1], offset: 2>>
  %y = memref.load %m[%c2] : memref<4xi32>
  memref.store %a, %m[%c2] : memref<4xi32>
  %z = memref.load %s[%c0] : memref<2xi32, strided<[1], offset: 2>>
  vector.print %x : i32
  vector.print %y : i32
  vector.print %z : i32
  return
}
// -----
// CASE: views of bytes, reshapes and zero strides
// OUTPUT: 265 7 7
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %a = arith.constant 258 : i32
  %b = arith.constant 7 : i32
  %byte = arith.constant 9 : i8
  %bytes = memref.alloc() : memref<16xi8>
  %words = memref.view %bytes[%c0][] : memref<16xi8> to memref<4xi32>
  memref.store %a, %words[%c0] : memref<4xi32>
  memref.store %byte, %bytes[%c0] : memref<16xi8>
  %x = memref.load %words[%c0] : memref<4xi32>
  vector.print %x : i32
  %square = memref.expand_shape %words [[0, 1]] output_shape [2, 2] : memref<4xi32> into memref<2x2xi32>
  memref.store %a, %words[%c3] : memref<4xi32>
  memref.store %b, %square[%c1, %c1] : memref<2x2xi32>
  %y = memref.load %words[%c3] : memref<4xi32>
  vector.print %y : i32
  %same = memref.reinterpret_cast %words to offset: [0], sizes: [4], strides: [0] : memref<4xi32> to memref<4xi32, strided<[0]>>
  memref.store %a, %same[%c0] : memref<4xi32, strided<[0]>>
  memref.store %b, %same[%c1] : memref<4xi32, strided<[0]>>
  %z = memref.load %same[%c0] : memref<4xi32, strided<[0]>>
  vector.print %z : i32
  memref.dealloc %bytes : memref<16xi8>
  return
}
// -----
// CASE: a selected buffer and buffers swapped by a loop
// OUTPUT: 11 12
func.func @f(%p: i1, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %ten = arith.constant 10 : i32
  %a = memref.alloca() : memref<i32>
  %b = memref.alloca() : memref<i32>
  memref.store %one, %a[] : memref<i32>
  memref.store %one, %b[] : memref<i32>
  %s = arith.select %p, %a, %b : memref<i32>
  memref.store %ten, %s[] : memref<i32>
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%u = %a, %v = %b) -> (memref<i32>, memref<i32>) {
    %x = memref.load %a[] : memref<i32>
    %y = arith.addi %x, %one : i32
    memref.store %y, %v[] : memref<i32>
    scf.yield %v, %u : memref<i32>, memref<i32>
  }
  %x = memref.load %a[] : memref<i32>
  %y = memref.load %b[] : memref<i32>
  vector.print %x : i32
  vector.print %y : i32
  return
}
func.func @main() {
  %t = arith.constant true
  %n = arith.constant 3 : index
  call @f(%t, %n) : (i1, index) -> ()
  return
}
// -----
// CASE: a callee returns its argument, a global or a new buffer
// OUTPUT: 2 2 1
memref.global "private" @g : memref<i32> = dense<3>
func.func private @same(%m: memref<i32>) -> memref<i32> {
  return %m : memref<i32>
}
func.func private @global() -> memref<i32> {
  %g = memref.get_global @g : memref<i32>
  return %g : memref<i32>
}
func.func private @fresh(%x: i32) -> memref<i32> {
  %m = memref.alloc() : memref<i32>
  memref.store %x, %m[] : memref<i32>
  return %m : memref<i32>
}
func.func @main() {
  %a = arith.constant 1 : i32
  %b = arith.constant 2 : i32
  %m = memref.alloca() : memref<i32>
  %n = call @same(%m) : (memref<i32>) -> memref<i32>
  memref.store %a, %m[] : memref<i32>
  memref.store %b, %n[] : memref<i32>
  %x = memref.load %m[] : memref<i32>
  vector.print %x : i32
  %h = call @global() : () -> memref<i32>
  memref.store %b, %h[] : memref<i32>
  %g = memref.get_global @g : memref<i32>
  %y = memref.load %g[] : memref<i32>
  vector.print %y : i32
  %u = call @fresh(%a) : (i32) -> memref<i32>
  %v = call @fresh(%a) : (i32) -> memref<i32>
  memref.store %b, %u[] : memref<i32>
  %z = memref.load %v[] : memref<i32>
  vector.print %z : i32
  return
}
// -----
// CASE: arguments alias each other and a global
// OUTPUT: 1 2 1
memref.global "private" @g : memref<i32> = dense<3>
func.func private @f(%a: memref<i32>, %b: memref<i32>) {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %g = memref.get_global @g : memref<i32>
  memref.store %one, %a[] : memref<i32>
  %x = memref.load %g[] : memref<i32>
  memref.store %two, %b[] : memref<i32>
  %y = memref.load %a[] : memref<i32>
  memref.store %one, %a[] : memref<i32>
  vector.print %x : i32
  vector.print %y : i32
  return
}
func.func @main() {
  %g = memref.get_global @g : memref<i32>
  call @f(%g, %g) : (memref<i32>, memref<i32>) -> ()
  %x = memref.load %g[] : memref<i32>
  vector.print %x : i32
  return
}
// -----
// CASE: a counter in a global, behind calls that look alike
// OUTPUT: 0 1 1 2
memref.global "private" @count : memref<i32> = dense<0>
func.func private @next() -> i32 {
  %one = arith.constant 1 : i32
  %g = memref.get_global @count : memref<i32>
  %x = memref.load %g[] : memref<i32>
  %y = arith.addi %x, %one : i32
  memref.store %y, %g[] : memref<i32>
  return %y : i32
}
func.func private @peek() -> i32 {
  %g = memref.get_global @count : memref<i32>
  %x = memref.load %g[] : memref<i32>
  return %x : i32
}
func.func @main() {
  %a = call @peek() : () -> i32
  %unused = call @next() : () -> i32
  %b = call @peek() : () -> i32
  vector.print %a : i32
  vector.print %b : i32
  affine.for %i = 0 to 2 {
    %c = func.call @peek() : () -> i32
    %f = func.constant @next : () -> i32
    %d = func.call_indirect %f() : () -> i32
    vector.print %c : i32
  }
  return
}
// -----
// CASE: a buffer escapes through a buffer of buffers
// OUTPUT: 2
func.func @main() {
  %a = arith.constant 1 : i32
  %b = arith.constant 2 : i32
  %m = memref.alloca() : memref<i32>
  %box = memref.alloca() : memref<memref<i32>>
  memref.store %m, %box[] : memref<memref<i32>>
  memref.store %a, %m[] : memref<i32>
  %n = memref.load %box[] : memref<memref<i32>>
  memref.store %b, %n[] : memref<i32>
  %x = memref.load %m[] : memref<i32>
  vector.print %x : i32
  return
}
// -----
// CASE: a buffer escapes as an integer
// OUTPUT: 1 2
func.func @main() {
  %a = arith.constant 1 : i32
  %b = arith.constant 2 : i32
  %m = memref.alloca() : memref<i32>
  %i = memref.extract_aligned_pointer_as_index %m : memref<i32> -> index
  %j = arith.index_cast %i : index to i64
  %p = llvm.inttoptr %j : i64 to !llvm.ptr
  memref.store %a, %m[] : memref<i32>
  %w = llvm.load %p : !llvm.ptr -> i32
  llvm.store %b, %p : i32, !llvm.ptr
  %x = memref.load %m[] : memref<i32>
  vector.print %w : i32
  vector.print %x : i32
  return
}
// -----
// CASE: vector accesses, atomics and copies write cells too
// OUTPUT: 6 14 15
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant 1 : i32
  %v = arith.constant dense<[5, 6]> : vector<2xi32>
  %m = memref.alloca() : memref<2xi32>
  %n = memref.alloca() : memref<2xi32>
  memref.store %a, %m[%c1] : memref<2xi32>
  vector.store %v, %m[%c0] : memref<2xi32>, vector<2xi32>
  %x = memref.load %m[%c1] : memref<2xi32>
  vector.print %x : i32
  %unused = "memref.atomic_rmw"(%a, %m, %c1) <{kind = 1 : i64}> : (i32, memref<2xi32>, index) -> i32
  %also = "memref.generic_atomic_rmw"(%m, %c1) ({
  ^bb0(%old: i32):
    %new = arith.addi %old, %old : i32
    "memref.atomic_yield"(%new) : (i32) -> ()
  }) : (memref<2xi32>, index) -> i32
  memref.store %a, %n[%c1] : memref<2xi32>
  memref.copy %m, %n : memref<2xi32> to memref<2xi32>
  memref.store %a, %m[%c1] : memref<2xi32>
  %y = memref.load %n[%c1] : memref<2xi32>
  vector.print %y : i32
  memref.store %a, %n[%c0] : memref<2xi32>
  %w = vector.load %n[%c0] : memref<2xi32>, vector<2xi32>
  %z = vector.reduction <add>, %w : vector<2xi32> into i32
  vector.print %z : i32
  return
}
// -----
// CASE: one affine subscript over different operands
// OUTPUT: 2
func.func @f(%x: index, %y: index) {
  %c = arith.constant 0 : index
  %a = arith.constant 1 : i32
  %b = arith.constant 2 : i32
  %m = memref.alloca() : memref<8xi32>
  affine.store %b, %m[%y * 2] : memref<8xi32>
  "affine.store"(%a, %m, %c, %x, %y) <{map = affine_map<(d0, d1, d2) -> (d1 * 2)>}> : (i32, memref<8xi32>, index, index, index) -> ()
  %v = "affine.load"(%m, %x, %y, %c) <{map = affine_map<(d0, d1, d2) -> (d1 * 2)>}> : (memref<8xi32>, index, index, index) -> i32
  vector.print %v : i32
  return
}
func.func @main() {
  %x = arith.constant 1 : index
  %y = arith.constant 3 : index
  call @f(%x, %y) : (index, index) -> ()
  return
}
// -----
// CASE: llvm memory is read at another type and through an offset
// OUTPUT: 65799 67329 117901063 1 2
llvm.mlir.global internal @g(5 : i32) : i32
llvm.mlir.global internal constant @k(258 : i32) : i32
llvm.func internal @set(%p: !llvm.ptr, %x: i32) {
  llvm.store %x, %p : i32, !llvm.ptr
  llvm.return
}
func.func @main() {
  %one = llvm.mlir.constant(1 : i32) : i32
  %wide = llvm.mlir.constant(65793 : i32) : i32
  %byte = llvm.mlir.constant(7 : i8) : i8
  %four = llvm.mlir.constant(4 : i64) : i64
  %p = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.store %wide, %p : i32, !llvm.ptr
  llvm.store %byte, %p : i8, !llvm.ptr
  %x = llvm.load %p : !llvm.ptr -> i32
  vector.print %x : i32
  llvm.store %wide, %p : i32, !llvm.ptr
  %q = llvm.getelementptr %p[1] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.store %byte, %q : i8, !llvm.ptr
  %y = llvm.load %p : !llvm.ptr -> i32
  vector.print %y : i32
  "llvm.intr.memset"(%p, %byte, %four) <{isVolatile = false}> : (!llvm.ptr, i8, i64) -> ()
  %z = llvm.load %p : !llvm.ptr -> i32
  vector.print %z : i32
  %g = llvm.mlir.addressof @g : !llvm.ptr
  llvm.call @set(%g, %one) : (!llvm.ptr, i32) -> ()
  %u = llvm.load %g : !llvm.ptr -> i32
  vector.print %u : i32
  %k = llvm.mlir.addressof @k : !llvm.ptr
  %v = llvm.load %k : !llvm.ptr -> i8
  vector.print %v : i8
  return
}
// -----
// CASE: an llvm function and a global are reached through a table
// OUTPUT: 3 4 4
llvm.mlir.global internal @cell(1 : i32) : i32
llvm.mlir.global internal constant @where() : !llvm.ptr {
  %p = llvm.mlir.addressof @cell : !llvm.ptr
  llvm.return %p : !llvm.ptr
}
llvm.mlir.global internal constant @table() : !llvm.ptr {
  %p = llvm.mlir.addressof @second : !llvm.ptr
  llvm.return %p : !llvm.ptr
}
llvm.func internal @second(%a: i32, %b: i32) -> i32 attributes {sym_visibility = "private"} {
  llvm.return %b : i32
}
func.func @main() {
  %a = llvm.mlir.constant(3 : i32) : i32
  %b = llvm.mlir.constant(4 : i32) : i32
  %x = llvm.call @second(%b, %a) : (i32, i32) -> i32
  %t = llvm.mlir.addressof @table : !llvm.ptr
  %f = llvm.load %t : !llvm.ptr -> !llvm.ptr
  %y = llvm.call %f(%a, %b) : !llvm.ptr, (i32, i32) -> i32
  %w = llvm.mlir.addressof @where : !llvm.ptr
  %p = llvm.load %w : !llvm.ptr -> !llvm.ptr
  %c = llvm.mlir.addressof @cell : !llvm.ptr
  llvm.store %a, %c : i32, !llvm.ptr
  llvm.store %b, %p : i32, !llvm.ptr
  %z = llvm.load %c : !llvm.ptr -> i32
  vector.print %x : i32
  vector.print %y : i32
  vector.print %z : i32
  return
}
// -----
// CASE: a function that is passed along keeps its unused argument
// OUTPUT: 1 2
func.func private @second(%a: i32, %b: i32) -> (i32, i32) {
  return %a, %b : i32, i32
}
func.func private @other(%a: i32, %b: i32) -> (i32, i32) {
  return %b, %a : i32, i32
}
func.func @apply(%p: i1, %x: i32, %y: i32) {
  %f = func.constant @second : (i32, i32) -> (i32, i32)
  %g = func.constant @other : (i32, i32) -> (i32, i32)
  %h = scf.if %p -> ((i32, i32) -> (i32, i32)) {
    scf.yield %f : (i32, i32) -> (i32, i32)
  } else {
    scf.yield %g : (i32, i32) -> (i32, i32)
  }
  %r:2 = func.call_indirect %h(%x, %y) : (i32, i32) -> (i32, i32)
  vector.print %r#0 : i32
  return
}
func.func @main() {
  %t = arith.constant true
  %a = arith.constant 1 : i32
  %b = arith.constant 2 : i32
  %r:2 = call @second(%a, %a) : (i32, i32) -> (i32, i32)
  vector.print %r#1 : i32
  call @apply(%t, %b, %a) : (i1, i32, i32) -> ()
  return
}
// -----
// CASE: a call that never ends or that traps is guarded
// OUTPUT: 0
func.func private @spin(%x: i32) -> i32 {
  cf.br ^again
^again:
  %zero = arith.constant 0 : i32
  %p = arith.cmpi eq, %x, %zero : i32
  cf.cond_br %p, ^again, ^done
^done:
  return %x : i32
}
func.func private @divide(%x: i32) -> i32 {
  %q = arith.divui %x, %x : i32
  return %q : i32
}
func.func @f(%p: i1, %q: i1, %x: i32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %a = func.call @spin(%x) : (i32) -> i32
    %b = func.call @divide(%x) : (i32) -> i32
    vector.print %a : i32
    vector.print %b : i32
  }
  %r = scf.if %p -> i32 {
    %a = func.call @spin(%x) : (i32) -> i32
    scf.yield %a : i32
  } else {
    scf.yield %x : i32
  }
  %s = scf.if %q -> i32 {
    %a = func.call @divide(%x) : (i32) -> i32
    scf.yield %a : i32
  } else {
    scf.yield %r : i32
  }
  vector.print %s : i32
  return
}
func.func @main() {
  %no = arith.constant false
  %zero = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  call @f(%no, %no, %zero, %c0) : (i1, i1, i32, index) -> ()
  return
}
// -----
// CASE: a loop that would not end is guarded inside another
// OUTPUT: 0 1
func.func @f(%p: i1, %step: index, %n: index) {
  %c0 = arith.constant 0 : index
  affine.for %i = 0 to 2 {
    %r = scf.if %p -> index {
      %s = scf.for %j = %c0 to %n step %step iter_args(%t = %c0) -> index {
        %u = arith.addi %t, %j : index
        scf.yield %u : index
      }
      scf.yield %s : index
    } else {
      scf.yield %i : index
    }
    vector.print %r : index
  }
  return
}
func.func @main() {
  %no = arith.constant false
  %c0 = arith.constant 0 : index
  %c9 = arith.constant 9 : index
  call @f(%no, %c0, %c9) : (i1, index, index) -> ()
  return
}
// -----
// CASE: divisions in loops of every kind that do not run
// OUTPUT: 0
func.func @f(%n: index, %x: index, %p: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to %n {
    %q = index.divs %c1, %x
    vector.print %q : index
  }
  affine.for %i = 0 to 2 {
    affine.if affine_set<()[s0] : (s0 - 1 >= 0)>()[%x] {
      %q = affine.apply affine_map<()[s0, s1] -> (s0 floordiv s1)>()[%c1, %x]
      vector.print %q : index
    }
  }
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %q = arith.remui %c1, %x : index
    vector.print %q : index
    scf.reduce
  }
  scf.while : () -> () {
    scf.condition(%p)
  } do {
    %q = arith.floordivsi %c1, %x : index
    vector.print %q : index
    scf.yield
  }
  cf.br ^head
^head:
  cf.cond_br %p, ^body, ^done
^body:
  %q = arith.ceildivui %c1, %x : index
  vector.print %q : index
  cf.br ^head
^done:
  vector.print %n : index
  return
}
func.func @main() {
  %no = arith.constant false
  %c0 = arith.constant 0 : index
  call @f(%c0, %c0, %no) : (index, index, i1) -> ()
  return
}
// -----
// CASE: an exit comes before the division in both arms
// OUTPUT: 0
func.func private @exit(i32)
func.func private @leave_if(%p: i1) {
  %zero = arith.constant 0 : i32
  scf.if %p {
    func.call @exit(%zero) : (i32) -> ()
  }
  return
}
func.func @f(%p: i1, %x: i32) {
  vector.print %x : i32
  scf.if %p {
    func.call @leave_if(%p) : (i1) -> ()
    %q = arith.divsi %x, %x : i32
    vector.print %q : i32
  } else {
    %q = arith.divsi %x, %x : i32
    vector.print %q : i32
  }
  return
}
func.func @main() {
  %t = arith.constant true
  %zero = arith.constant 0 : i32
  call @f(%t, %zero) : (i1, i32) -> ()
  return
}
// -----
// CASE: a range that holds only unless the divisor is poison
// OUTPUT: -1 1
func.func @f(%p: i1, %x: i8, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i8
  %d = arith.addi %x, %one overflow<nuw> : i8
  scf.for %i = %c0 to %n step %c1 {
    %q = arith.divui %one, %d : i8
    vector.print %q : i8
  }
  %r = scf.if %p -> i8 {
    %q = arith.remui %x, %d : i8
    scf.yield %q : i8
  } else {
    scf.yield %x : i8
  }
  vector.print %r : i8
  %plain = arith.addi %x, %one : i8
  %zero = arith.constant 0 : i8
  %wrapped = arith.cmpi eq, %plain, %zero : i8
  vector.print %wrapped : i1
  return
}
func.func @main() {
  %no = arith.constant false
  %max = arith.constant -1 : i8
  %c0 = arith.constant 0 : index
  call @f(%no, %max, %c0) : (i1, i8, index) -> ()
  return
}
// -----
// CASE: copies that differ in a flag, a predicate or the order of operands
// OUTPUT: 1 0 -3 3
func.func @f(%p: i1, %x: i8, %y: i8) {
  %zero = arith.constant 0 : i8
  scf.if %p {
    %a = arith.addi %x, %y overflow<nuw> : i8
    vector.print %a : i8
  } else {
    %a = arith.addi %y, %x : i8
    %small = arith.cmpi ult, %a, %x : i8
    %large = arith.cmpi ult, %x, %a : i8
    %b = arith.subi %x, %y : i8
    %c = arith.subi %y, %x : i8
    vector.print %small : i1
    vector.print %large : i1
    vector.print %b : i8
    vector.print %c : i8
  }
  return
}
func.func @main() {
  %no = arith.constant false
  %x = arith.constant -1 : i8
  %y = arith.constant 2 : i8
  call @f(%no, %x, %y) : (i1, i8, i8) -> ()
  return
}
// -----
// CASE: equal floats are not the same float
// OUTPUT: -inf -inf -inf
func.func @f(%x: f32) {
  %zero = arith.constant 0.0 : f32
  %minus = arith.constant -0.0 : f32
  %one = arith.constant 1.0 : f32
  %m = memref.alloca() : memref<f32>
  memref.store %zero, %m[] : memref<f32>
  %p = arith.cmpf oeq, %x, %zero : f32
  scf.if %p {
    %r = arith.divf %one, %x : f32
    vector.print %r : f32
    memref.store %minus, %m[] : memref<f32>
  }
  %v = memref.load %m[] : memref<f32>
  %s = arith.divf %one, %v : f32
  vector.print %s : f32
  %a = arith.constant dense<0.0> : vector<2xf32>
  %b = arith.constant dense<[0.0, -0.0]> : vector<2xf32>
  %c = arith.select %p, %b, %a : vector<2xf32>
  %d = vector.extract %c[1] : f32 from vector<2xf32>
  %t = arith.divf %one, %d : f32
  vector.print %t : f32
  return
}
func.func @main() {
  %minus = arith.constant -0.0 : f32
  call @f(%minus) : (f32) -> ()
  return
}
// -----
// CASE: a load that only its guard keeps in bounds
// OUTPUT: 0 0
func.func @f(%m: memref<?xi32>, %i: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %size = memref.dim %m, %c0 : memref<?xi32>
  %inside = arith.cmpi ult, %i, %size : index
  scf.for %j = %c0 to %n step %c1 {
    %r = scf.if %inside -> i32 {
      %v = memref.load %m[%i] : memref<?xi32>
      scf.yield %v : i32
    } else {
      scf.yield %zero : i32
    }
    vector.print %r : i32
  }
  return
}
func.func @main() {
  %c2 = arith.constant 2 : index
  %far = arith.constant 17592186044416 : index
  %m = memref.alloc(%c2) : memref<?xi32>
  call @f(%m, %far, %c2) : (memref<?xi32>, index, index) -> ()
  return
}
// -----
// CASE: each trip and each recursive call has its own buffer
// OUTPUT: 0 0 1 2
func.func private @down(%n: i32, %above: memref<i32>) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %own = memref.alloca() : memref<i32>
  memref.store %n, %own[] : memref<i32>
  memref.store %zero, %above[] : memref<i32>
  %more = arith.cmpi sgt, %n, %zero : i32
  scf.if %more {
    %less = arith.subi %n, %one : i32
    %unused = func.call @down(%less, %own) : (i32, memref<i32>) -> i32
  }
  %v = memref.load %own[] : memref<i32>
  return %v : i32
}
func.func @main() {
  %two = arith.constant 2 : i32
  %first = memref.alloc() : memref<i32>
  %r = call @down(%two, %first) : (i32, memref<i32>) -> i32
  vector.print %r : i32
  %last = affine.for %i = 1 to 4 iter_args(%old = %first) -> memref<i32> {
    %new = memref.alloc() : memref<i32>
    %k = arith.index_cast %i : index to i32
    memref.store %k, %new[] : memref<i32>
    %v = memref.load %old[] : memref<i32>
    vector.print %v : i32
    memref.dealloc %old : memref<i32>
    affine.yield %new : memref<i32>
  }
  memref.dealloc %last : memref<i32>
  return
}
// -----
// CASE: a store to the next cell is read on the next trip
// OUTPUT: 16
func.func @main() {
  %one = arith.constant 1 : i32
  %m = memref.alloca() : memref<5xi32>
  affine.store %one, %m[0] : memref<5xi32>
  affine.for %i = 0 to 4 {
    %v = affine.load %m[%i] : memref<5xi32>
    %w = arith.addi %v, %v : i32
    affine.store %w, %m[%i + 1] : memref<5xi32>
    affine.store %one, %m[%i] : memref<5xi32>
  }
  %r = affine.load %m[4] : memref<5xi32>
  vector.print %r : i32
  return
}
// -----
// CASE: a cell is summed in parallel loops, a scope and a switch
// OUTPUT: 9
func.func @f(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.alloca() : memref<index>
  memref.store %c1, %m[] : memref<index>
  %r = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%c0) -> index {
    %v = memref.load %m[] : memref<index>
    scf.reduce(%v : index) {
    ^bb0(%a: index, %b: index):
      %s = arith.addi %a, %b : index
      scf.reduce.return %s : index
    }
  }
  scf.parallel (%i) = (%c0) to (%c1) step (%c1) {
    memref.store %r, %m[] : memref<index>
    scf.reduce
  }
  memref.alloca_scope {
    %v = memref.load %m[] : memref<index>
    %w = arith.muli %v, %v : index
    memref.store %w, %m[] : memref<index>
  }
  scf.index_switch %n
  case 2 {
    memref.store %c0, %m[] : memref<index>
    scf.yield
  }
  default {
    scf.yield
  }
  %v = memref.load %m[] : memref<index>
  vector.print %v : index
  return
}
func.func @main() {
  %n = arith.constant 3 : index
  call @f(%n) : (index) -> ()
  return
}
// -----
// CASE: a result of one if is a symbol in the next
// OUTPUT: 2 0 1
func.func @f(%p: i1, %m: memref<index>) {
  %c1 = arith.constant 1 : index
  %n = scf.if %p -> index {
    %v = memref.load %m[] : memref<index>
    vector.print %v : index
    scf.yield %v : index
  } else {
    scf.yield %c1 : index
  }
  scf.if %p {
    affine.for %i = 0 to %n {
      vector.print %i : index
    }
  }
  return
}
func.func @main() {
  %t = arith.constant true
  %c2 = arith.constant 2 : index
  %m = memref.alloca() : memref<index>
  memref.store %c2, %m[] : memref<index>
  call @f(%t, %m) : (i1, memref<index>) -> ()
  return
}
// -----
// CASE: a condition says nothing once the arms have met
// OUTPUT: 6 6 0 6
func.func @f(%x: i32, %y: i32) {
  %five = arith.constant 5 : i32
  %is = arith.cmpi eq, %x, %five : i32
  %small = arith.cmpi ult, %y, %five : i32
  %either = arith.ori %is, %small : i1
  cf.cond_br %is, ^same(%y : i32), ^same(%x : i32)
^same(%z: i32):
  vector.print %x : i32
  vector.print %z : i32
  cf.cond_br %either, ^some, ^switch
^some:
  vector.print %is : i1
  cf.br ^switch
^switch:
  cf.switch %x : i32, [default: ^end, 5: ^case, 6: ^case]
^case:
  vector.print %x : i32
  cf.br ^end
^end:
  return
}
func.func @main() {
  %x = arith.constant 6 : i32
  %y = arith.constant 2 : i32
  call @f(%x, %y) : (i32, i32) -> ()
  return
}
// -----
// CASE: a long loop, a printing call and a written global are not evaluated
// OUTPUT: 449985000 1 1 30000
memref.global "private" @g : memref<i64> = dense<1>
func.func private @noisy(%x: i64) -> i64 {
  vector.print %x : i64
  return %x : i64
}
func.func private @bump(%x: i64) -> i64 {
  %g = memref.get_global @g : memref<i64>
  memref.store %x, %g[] : memref<i64>
  return %x : i64
}
func.func @main() {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %n = arith.constant 30000 : i64
  %sum = scf.for %i = %zero to %n step %one iter_args(%s = %zero) -> i64 : i64 {
    %t = arith.addi %s, %i : i64
    scf.yield %t : i64
  }
  vector.print %sum : i64
  %a = call @noisy(%one) : (i64) -> i64
  %b = call @noisy(%one) : (i64) -> i64
  %c = call @bump(%n) : (i64) -> i64
  %g = memref.get_global @g : memref<i64>
  %v = memref.load %g[] : memref<i64>
  vector.print %v : i64
  return
}
// -----
// CASE: carried values that rotate, of which one is printed
// OUTPUT: 2 1
func.func @f(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r:3 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %c0, %b = %c0, %c = %c2) -> (index, index, index) {
    scf.yield %b, %c, %a : index, index, index
  }
  vector.print %r#0 : index
  %w:2 = scf.while (%i = %c0, %last = %c0) : (index, index) -> (index, index) {
    %p = arith.cmpi ult, %i, %n : index
    scf.condition(%p) %last, %i : index, index
  } do {
  ^bb0(%last: index, %i: index):
    %j = arith.addi %i, %c1 : index
    scf.yield %j, %i : index, index
  }
  vector.print %w#0 : index
  return
}
func.func @main() {
  %n = arith.constant 2 : index
  call @f(%n) : (index) -> ()
  return
}
// -----
// CASE: a private global is written only by a copy
// OUTPUT: 1 7
memref.global "private" @g : memref<2xi32> = dense<[1, 2]>
func.func @main() {
  %c0 = arith.constant 0 : index
  %a = arith.constant 7 : i32
  %m = memref.alloc() : memref<2xi32>
  memref.store %a, %m[%c0] : memref<2xi32>
  %g = memref.get_global @g : memref<2xi32>
  %x = memref.load %g[%c0] : memref<2xi32>
  memref.copy %m, %g : memref<2xi32> to memref<2xi32>
  memref.dealloc %m : memref<2xi32>
  %y = memref.load %g[%c0] : memref<2xi32>
  vector.print %x : i32
  vector.print %y : i32
  return
}
// -----
// CASE: a guarded llvm division and a frozen overflow
// OUTPUT: 0
llvm.func @g(%x: i32, %y: i32) -> i32 {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %p = llvm.icmp "ne" %y, %zero : i32
  llvm.cond_br %p, ^divide, ^join(%x : i32)
^divide:
  %q = llvm.sdiv %x, %y : i32
  llvm.br ^join(%q : i32)
^join(%r: i32):
  %s = llvm.add %r, %one overflow<nuw> : i32
  %f = llvm.freeze %s : i32
  %is = llvm.icmp "eq" %f, %zero : i32
  %t = llvm.select %is, %zero, %f : i1, i32
  %d = llvm.sub %t, %f : i32
  llvm.return %d : i32
}
memref.global @input : memref<i32> = dense<0>
func.func @main() {
  %m = memref.get_global @input : memref<i32>
  %y = memref.load %m[] : memref<i32>
  %x = llvm.mlir.constant(-1 : i32) : i32
  %r = llvm.call @g(%x, %y) : (i32, i32) -> i32
  vector.print %r : i32
  return
}
// -----
// CASE: overlapping strides behind an unranked buffer
// OUTPUT: 2 1
func.func @f(%u: memref<*xi32>, %w: memref<2x2xi32, strided<[1, 1]>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant 1 : i32
  %b = arith.constant 2 : i32
  %m = memref.cast %u : memref<*xi32> to memref<?x?xi32, strided<[?, ?]>>
  memref.store %a, %m[%c0, %c1] : memref<?x?xi32, strided<[?, ?]>>
  memref.store %b, %m[%c1, %c0] : memref<?x?xi32, strided<[?, ?]>>
  %x = memref.load %m[%c0, %c1] : memref<?x?xi32, strided<[?, ?]>>
  vector.print %x : i32
  memref.store %b, %w[%c0, %c1] : memref<2x2xi32, strided<[1, 1]>>
  memref.store %a, %w[%c1, %c0] : memref<2x2xi32, strided<[1, 1]>>
  %y = memref.load %w[%c0, %c1] : memref<2x2xi32, strided<[1, 1]>>
  vector.print %y : i32
  return
}
func.func @main() {
  %m = memref.alloca() : memref<4xi32>
  %w = memref.reinterpret_cast %m to offset: [0], sizes: [2, 2], strides: [1, 1] : memref<4xi32> to memref<2x2xi32, strided<[1, 1]>>
  %u = memref.cast %w : memref<2x2xi32, strided<[1, 1]>> to memref<*xi32>
  call @f(%u, %w) : (memref<*xi32>, memref<2x2xi32, strided<[1, 1]>>) -> ()
  return
}
// -----
// CASE: a private global is written through a view and through its metadata
// OUTPUT: 9 9 3
memref.global "private" @g : memref<2x2xi32> = dense<1>
memref.global "private" @h : memref<2xi32> = dense<1>
memref.global "private" constant @k : memref<2x2xi32> = dense<[[1, 2], [3, 4]]>
func.func private @write() {
  %c1 = arith.constant 1 : index
  %a = arith.constant 9 : i32
  %g = memref.get_global @g : memref<2x2xi32>
  %flat = memref.collapse_shape %g [[0, 1]] : memref<2x2xi32> into memref<4xi32>
  memref.store %a, %flat[%c1] : memref<4xi32>
  %h = memref.get_global @h : memref<2xi32>
  %base, %offset, %size, %stride = memref.extract_strided_metadata %h : memref<2xi32> -> memref<i32>, index, index, index
  memref.store %a, %base[] : memref<i32>
  return
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  call @write() : () -> ()
  %g = memref.get_global @g : memref<2x2xi32>
  %x = memref.load %g[%c0, %c1] : memref<2x2xi32>
  %h = memref.get_global @h : memref<2xi32>
  %y = memref.load %h[%c0] : memref<2xi32>
  %k = memref.get_global @k : memref<2x2xi32>
  %t = "memref.transpose"(%k) <{permutation = affine_map<(i, j) -> (j, i)>}> : (memref<2x2xi32>) -> memref<2x2xi32, strided<[1, 2]>>
  %z = memref.load %t[%c0, %c1] : memref<2x2xi32, strided<[1, 2]>>
  vector.print %x : i32
  vector.print %y : i32
  vector.print %z : i32
  return
}
// -----
// CASE: a buffer becomes a struct and back
// OUTPUT: 1 2
func.func @main() {
  %a = arith.constant 1 : i32
  %b = arith.constant 2 : i32
  %m = memref.alloca() : memref<i32>
  %s = builtin.unrealized_conversion_cast %m : memref<i32> to !llvm.struct<(ptr, ptr, i64)>
  %p = llvm.extractvalue %s[1] : !llvm.struct<(ptr, ptr, i64)>
  memref.store %a, %m[] : memref<i32>
  %w = llvm.load %p : !llvm.ptr -> i32
  llvm.store %b, %p : i32, !llvm.ptr
  %x = memref.load %m[] : memref<i32>
  vector.print %w : i32
  vector.print %x : i32
  return
}
// -----
// CASE: pointers pass through a struct and an integer
// OUTPUT: 2 1 0
func.func @main() {
  %one = llvm.mlir.constant(1 : i32) : i32
  %two = llvm.mlir.constant(2 : i32) : i32
  %eight = llvm.mlir.constant(8 : i64) : i64
  %p = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %u = llvm.mlir.undef : !llvm.struct<(ptr, i32)>
  %s = llvm.insertvalue %p, %u[0] : !llvm.struct<(ptr, i32)>
  %q = llvm.extractvalue %s[0] : !llvm.struct<(ptr, i32)>
  llvm.store %one, %p : i32, !llvm.ptr
  llvm.store %two, %q : i32, !llvm.ptr
  %x = llvm.load %p : !llvm.ptr -> i32
  vector.print %x : i32
  %r = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %box = llvm.alloca %one x !llvm.ptr : (i32) -> !llvm.ptr
  llvm.store %r, %box : !llvm.ptr, !llvm.ptr
  %bits = llvm.load %box : !llvm.ptr -> i64
  %t = llvm.inttoptr %bits : i64 to !llvm.ptr
  %f = llvm.freeze %t : !llvm.ptr
  llvm.store %two, %r : i32, !llvm.ptr
  llvm.store %one, %f : i32, !llvm.ptr
  %y = llvm.load %r : !llvm.ptr -> i32
  vector.print %y : i32
  %same = llvm.icmp "eq" %p, %r : !llvm.ptr
  vector.print %same : i1
  return
}
// -----
// CASE: a callee changes its own copy of an argument
// OUTPUT: 1 1
llvm.func internal @change(%p: !llvm.ptr {llvm.byval = i32}, %unused: i32) -> i32 {
  %two = llvm.mlir.constant(2 : i32) : i32
  %old = llvm.load %p : !llvm.ptr -> i32
  llvm.store %two, %p : i32, !llvm.ptr
  llvm.return %old : i32
}
func.func @main() {
  %one = llvm.mlir.constant(1 : i32) : i32
  %p = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.store %one, %p : i32, !llvm.ptr
  %x = llvm.call @change(%p, %one) : (!llvm.ptr {llvm.byval = i32}, i32) -> i32
  %y = llvm.load %p : !llvm.ptr -> i32
  vector.print %x : i32
  vector.print %y : i32
  return
}
// -----
// CASE: a cell changes in one entry of an irreducible loop
// OUTPUT: 2 4 8 16
func.func @f(%p: i1) {
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %m = memref.alloca() : memref<i32>
  %n = memref.cast %m : memref<i32> to memref<i32, strided<[], offset: ?>>
  memref.store %one, %m[] : memref<i32>
  cf.cond_br %p, ^a, ^b
^a:
  %x = memref.load %m[] : memref<i32>
  vector.print %x : i32
  %more = arith.cmpi slt, %x, %nine : i32
  cf.cond_br %more, ^b, ^done
^b:
  %y = memref.load %n[] : memref<i32, strided<[], offset: ?>>
  %z = arith.addi %y, %y : i32
  memref.store %z, %n[] : memref<i32, strided<[], offset: ?>>
  cf.br ^a
^done:
  return
}
func.func @main() {
  %no = arith.constant false
  call @f(%no) : (i1) -> ()
  return
}
// -----
// CASE: an extent is read after its size has gone round a loop
// OUTPUT: 4 1 2 1
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %first = memref.alloc(%c4) : memref<?xi8>
  %last = scf.for %i = %c1 to %c4 step %c1 iter_args(%old = %first) -> memref<?xi8> {
    %new = memref.alloc(%i) : memref<?xi8>
    %size = memref.dim %old, %c0 : memref<?xi8>
    vector.print %size : index
    scf.yield %new : memref<?xi8>
  }
  %part = memref.subview %first[1] [%c1] [1] : memref<?xi8> to memref<?xi8, strided<[1], offset: 1>>
  %size = memref.dim %part, %c0 : memref<?xi8, strided<[1], offset: 1>>
  vector.print %size : index
  return
}
// -----
// CASE: neighbouring ifs whose condition is stored over
// OUTPUT: 2 1
func.func @f(%m: memref<i1>) {
  %no = arith.constant false
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %p = memref.load %m[] : memref<i1>
  %r:2 = scf.if %p -> (i32, i32) {
    memref.store %no, %m[] : memref<i1>
    scf.yield %one, %two : i32, i32
  } else {
    scf.yield %two, %one : i32, i32
  }
  %s = scf.if %p -> i32 {
    vector.print %r#1 : i32
    scf.yield %r#0 : i32
  } else {
    scf.yield %r#1 : i32
  }
  %q = memref.load %m[] : memref<i1>
  scf.if %q {
    vector.print %two : i32
  }
  vector.print %s : i32
  return
}
func.func @main() {
  %yes = arith.constant true
  %m = memref.alloca() : memref<i1>
  memref.store %yes, %m[] : memref<i1>
  call @f(%m) : (memref<i1>) -> ()
  return
}
// -----
// CASE: a store through a result or a block argument comes between two loads
// OUTPUT: 1 2 1
func.func @f(%p: i1) {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %a = memref.alloca() : memref<i32>
  %b = memref.alloca() : memref<i32>
  memref.store %one, %a[] : memref<i32>
  %either = scf.if %p -> memref<i32> {
    scf.yield %a : memref<i32>
  } else {
    scf.yield %b : memref<i32>
  }
  %x = memref.load %a[] : memref<i32>
  memref.store %two, %either[] : memref<i32>
  %y = memref.load %a[] : memref<i32>
  cf.cond_br %p, ^join(%a : memref<i32>), ^other
^other:
  vector.print %one : i32
  cf.br ^join(%b : memref<i32>)
^join(%passed: memref<i32>):
  memref.store %one, %passed[] : memref<i32>
  %z = memref.load %a[] : memref<i32>
  vector.print %x : i32
  vector.print %y : i32
  vector.print %z : i32
  return
}
func.func @main() {
  %yes = arith.constant true
  call @f(%yes) : (i1) -> ()
  return
}
