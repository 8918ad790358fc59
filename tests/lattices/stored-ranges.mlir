func.func private @elsewhere()
func.func private @set(%m: memref<i32>, %x: i32) {
  memref.store %x, %m[] : memref<i32>
  return
}
func.func private @get(%m: memref<4xi32>, %i: index) -> i32 {
  %x = memref.load %m[%i] : memref<4xi32>
  return %x : i32
}
func.func @memrefs(%given: memref<i32>, %other: memref<i32>, %c: i1, %i: index) {
  %one = arith.constant 1 : i32
  %five = arith.constant 5 : i32
  %a = memref.alloca() : memref<4xi32>
  memref.store %one, %a[%i] : memref<4xi32>
  %0 = memref.load %a[%i] : memref<4xi32>  // want stored: [1, 1]
  %1 = affine.load %a[0] : memref<4xi32>  // want stored: ?
  linalg.fill ins(%one : i32) outs(%a : memref<4xi32>)
  scf.if %c { memref.store %five, %a[%i] : memref<4xi32> }
  %2 = affine.load %a[0] : memref<4xi32>  // want stored: [1, 5]
  %3 = call @get(%a, %i) : (memref<4xi32>, index) -> i32  // want stored: [1, 5]
  %b = memref.alloca() : memref<4xi32>
  linalg.add ins(%a, %a : memref<4xi32>, memref<4xi32>) outs(%b : memref<4xi32>)
  %4 = vector.transfer_read %b[%i], %five : memref<4xi32>, vector<2xi32>  // want stored: [2, 10]
  call @set(%given, %five) : (memref<i32>, i32) -> ()
  %5 = memref.load %given[] : memref<i32>  // want stored: [5, 5]
  memref.store %one, %other[] : memref<i32>
  %6 = memref.load %given[] : memref<i32>  // want stored: ?
  call @elsewhere() : () -> ()
  %7 = memref.load %other[] : memref<i32>  // want stored: ?
  %8 = memref.load %b[%i] : memref<4xi32>  // want stored: [2, 10]
  return
}
llvm.func @bytes() {
  %one = llvm.mlir.constant(1 : i32) : i32
  %byte = llvm.mlir.constant(1 : i8) : i8
  %four = llvm.mlir.constant(4 : i64) : i64
  %p = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %inside = llvm.getelementptr %p[1] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.store %one, %p : i32, !llvm.ptr
  %0 = llvm.load %p : !llvm.ptr -> i32  // want stored: [1, 1]
  %1 = llvm.load %inside : !llvm.ptr -> i8  // want stored: ?
  llvm.store %byte, %inside : i8, !llvm.ptr
  %2 = llvm.load %p : !llvm.ptr -> i32  // want stored: ?
  llvm.store %one, %p : i32, !llvm.ptr
  "llvm.intr.memset"(%p, %byte, %four) <{isVolatile = false}> : (!llvm.ptr, i8, i64) -> ()
  %3 = llvm.load %p : !llvm.ptr -> i32  // want stored: ?
  llvm.return
}
