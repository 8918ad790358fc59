func.func @addresses(%s: index {secret.secret}, %k: i32 {secret.secret}, %i: index, %p: i32) {
  %a = memref.alloc() : memref<4xi32>
  linalg.fill ins(%p : i32) outs(%a : memref<4xi32>)
  %0 = memref.load %a[%s] : memref<4xi32>  // want secretness: secret
  %1 = memref.load %a[%i] : memref<4xi32>  // want secretness: public
  affine.store %k, %a[0] : memref<4xi32>
  %2 = affine.load %a[1] : memref<4xi32>  // want secretness: public
  %3 = memref.load %a[%i] : memref<4xi32>  // want secretness: secret
  affine.store %p, %a[0] : memref<4xi32>
  %4 = memref.load %a[%i] : memref<4xi32>  // want secretness: public
  memref.store %p, %a[%s] : memref<4xi32>
  %5 = memref.load %a[%s] : memref<4xi32>  // want secretness: public
  %6 = affine.load %a[0] : memref<4xi32>  // want secretness: secret
  linalg.fill ins(%p : i32) outs(%a : memref<4xi32>)
  %7 = affine.load %a[0] : memref<4xi32>  // want secretness: public
  return
}
func.func @branches(%s: i1 {secret.secret}, %n: index {secret.secret}, %c: i1, %p: i32, %q: i32) {
  %a = memref.alloca() : memref<i32>
  memref.store %p, %a[] : memref<i32>
  scf.if %c { memref.store %q, %a[] : memref<i32> }
  %0 = memref.load %a[] : memref<i32>  // want secretness: public
  scf.if %s {
    memref.store %q, %a[] : memref<i32>
    %1 = memref.load %a[] : memref<i32>  // want secretness: public
  }
  %2 = memref.load %a[] : memref<i32>  // want secretness: secret
  memref.store %p, %a[] : memref<i32>
  %3 = memref.load %a[] : memref<i32>  // want secretness: public
  affine.for %i = 0 to %n { memref.store %q, %a[] : memref<i32> }
  %4 = memref.load %a[] : memref<i32>  // want secretness: secret
  memref.store %p, %a[] : memref<i32>
  scf.while : () -> () {
    %old = memref.load %a[] : memref<i32>
    %new = arith.addi %old, %q : i32
    memref.store %new, %a[] : memref<i32>
    scf.condition(%s)
  } do {
    scf.yield
  }
  %5 = memref.load %a[] : memref<i32>  // want secretness: secret
  return
}
func.func @next_trip(%s: i32 {secret.secret}, %p: i32) {
  %a = memref.alloca() : memref<i32>
  memref.store %p, %a[] : memref<i32>
  affine.for %i = 0 to 8 {
    %0 = memref.load %a[] : memref<i32>  // want secretness: secret
    memref.store %s, %a[] : memref<i32>
    %fresh = memref.alloc() : memref<8xi32>
    affine.store %p, %fresh[%i] : memref<8xi32>
    %1 = affine.load %fresh[0] : memref<8xi32>  // want secretness: public
    affine.store %s, %fresh[%i] : memref<8xi32>
  }
  %last = affine.for %i = 0 to 8 iter_args(%older = %a) -> memref<i32> {
    %newer = memref.alloc() : memref<i32>
    memref.store %s, %newer[] : memref<i32>
    affine.yield %newer : memref<i32>
  }
  memref.store %p, %a[] : memref<i32>
  %2 = memref.load %last[] : memref<i32>  // want secretness: secret
  return
}
func.func @choices(%s: i32 {secret.secret}, %t: i1 {secret.secret}, %c: i1, %p: i32) {
  %a = memref.alloca() : memref<i32>
  %b = memref.alloca() : memref<i32>
  %d = memref.alloca() : memref<i32>
  memref.store %p, %a[] : memref<i32>
  memref.store %p, %b[] : memref<i32>
  memref.store %p, %d[] : memref<i32>
  %hidden = arith.select %t, %a, %b : memref<i32>
  %open = arith.select %c, %b, %d : memref<i32>
  %0 = memref.load %hidden[] : memref<i32>  // want secretness: secret
  %1 = memref.load %open[] : memref<i32>  // want secretness: public
  memref.store %s, %open[] : memref<i32>
  %2 = memref.load %a[] : memref<i32>  // want secretness: public
  %3 = memref.load %d[] : memref<i32>  // want secretness: secret
  memref.store %p, %hidden[] : memref<i32>
  %4 = memref.load %a[] : memref<i32>  // want secretness: secret
  return
}
func.func @arguments(%s: memref<4xi32> {secret.secret}, %a: memref<4xi32>, %b: memref<4xi32>, %p: i32) {
  %0 = affine.load %s[0] : memref<4xi32>  // want secretness: secret
  %1 = affine.load %a[0] : memref<4xi32>  // want secretness: public
  affine.store %p, %s[0] : memref<4xi32>
  %2 = affine.load %s[0] : memref<4xi32>  // want secretness: public
  %3 = affine.load %a[0] : memref<4xi32>  // want secretness: public
  affine.store %0, %a[0] : memref<4xi32>
  %4 = affine.load %a[1] : memref<4xi32>  // want secretness: public
  %5 = affine.load %b[1] : memref<4xi32>  // want secretness: secret
  return
}
func.func @views_and_copies(%s: i32 {secret.secret}, %p: i32, %i: index) {
  %a = memref.alloc() : memref<8xi32>
  %b = memref.alloc() : memref<8xi32>
  %c = memref.alloc() : memref<8xi32>
  linalg.fill ins(%p : i32) outs(%a : memref<8xi32>)
  memref.copy %a, %c : memref<8xi32> to memref<8xi32>
  %high = memref.subview %a[4] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 4>>
  memref.store %s, %high[%i] : memref<4xi32, strided<[1], offset: 4>>
  %0 = affine.load %a[5] : memref<8xi32>  // want secretness: secret
  %1 = affine.load %a[3] : memref<8xi32>  // want secretness: public
  memref.copy %a, %b : memref<8xi32> to memref<8xi32>
  %2 = memref.load %b[%i] : memref<8xi32>  // want secretness: secret
  %longer = memref.realloc %b : memref<8xi32> to memref<16xi32>
  %3 = memref.load %longer[%i] : memref<16xi32>  // want secretness: secret
  memref.copy %c, %a : memref<8xi32> to memref<8xi32>
  %4 = memref.load %a[%i] : memref<8xi32>  // want secretness: public
  return
}
func.func @pointers_in_memory(%s: i32 {secret.secret}) {
  %a = memref.alloca() : memref<i32>
  %box = memref.alloca() : memref<memref<i32>>
  memref.store %a, %box[] : memref<memref<i32>>
  %same = memref.load %box[] : memref<memref<i32>>  // want secretness: public
  memref.store %s, %same[] : memref<i32>
  %0 = memref.load %a[] : memref<i32>  // want secretness: secret
  return
}
func.func @tensors(%s: tensor<4xi32> {secret.secret}, %p: tensor<4xi32>, %i: index) {
  %a = bufferization.to_buffer %s : tensor<4xi32> to memref<4xi32>
  %0 = memref.load %a[%i] : memref<4xi32>  // want secretness: secret
  %b = memref.alloc() : memref<4xi32>
  bufferization.materialize_in_destination %s in writable %b : (tensor<4xi32>, memref<4xi32>) -> ()
  %1 = bufferization.to_tensor %b : memref<4xi32> to tensor<4xi32>  // want secretness: secret
  %c = bufferization.to_buffer %p : tensor<4xi32> to memref<4xi32>
  %2 = memref.load %c[%i] : memref<4xi32>  // want secretness: public
  %twin = bufferization.clone %b : memref<4xi32> to memref<4xi32>
  %3 = memref.load %twin[%i] : memref<4xi32>  // want secretness: secret
  bufferization.materialize_in_destination %p in writable %b : (tensor<4xi32>, memref<4xi32>) -> ()
  %4 = bufferization.to_tensor %b : memref<4xi32> to tensor<4xi32>  // want secretness: public
  return
}
func.func private @elsewhere(memref<i32>)
func.func @unknown_ops(%s: i32 {secret.secret}, %p: i32) {
  %a = memref.alloca() : memref<i32>
  %b = memref.alloca() : memref<i32>
  %own = memref.alloca() : memref<i32>
  memref.store %p, %own[] : memref<i32>
  memref.store %p, %b[] : memref<i32>
  call @elsewhere(%b) : (memref<i32>) -> ()
  %0 = memref.load %b[] : memref<i32>  // want secretness: public
  memref.store %s, %a[] : memref<i32>
  %1 = "other.peek"() : () -> i32  // want secretness: secret
  call @elsewhere(%a) : (memref<i32>) -> ()
  %2 = memref.load %b[] : memref<i32>  // want secretness: secret
  %3 = memref.load %own[] : memref<i32>  // want secretness: public
  return
}
func.func @atomics(%s: i32 {secret.secret}, %p: i32) {
  %a = memref.alloca() : memref<i32>
  %b = memref.alloca() : memref<i32>
  memref.store %p, %a[] : memref<i32>
  memref.store %p, %b[] : memref<i32>
  %0 = memref.atomic_rmw addi %p, %a[] : (i32, memref<i32>) -> i32  // want secretness: public
  %1 = memref.atomic_rmw addi %s, %a[] : (i32, memref<i32>) -> i32
  %2 = memref.load %a[] : memref<i32>  // want secretness: secret
  %3 = memref.atomic_rmw addi %p, %a[] : (i32, memref<i32>) -> i32  // want secretness: secret
  %4 = memref.atomic_rmw addi %p, %b[] : (i32, memref<i32>) -> i32  // want secretness: public
  return
}
