// A buffer that a helper allocates is no other buffer.
func.func private @get(%m: memref<4xi32>, %i: index) -> i32 {
  %x = memref.load %m[%i] : memref<4xi32>
  return %x : i32
}
func.func private @set(%m: memref<4xi32>, %i: index, %x: i32) {
  memref.store %x, %m[%i] : memref<4xi32>
  return
}
func.func private @cp(%a: memref<4xi32>, %b: memref<4xi32>) {
  memref.copy %a, %b : memref<4xi32> to memref<4xi32>
  return
}
func.func private @mk(%x: i32) -> memref<4xi32> {
  %m = memref.alloc() : memref<4xi32>
  linalg.fill ins(%x : i32) outs(%m : memref<4xi32>)
  return %m : memref<4xi32>
}
func.func @f(%s: i32 {secret.secret}, %p: i32, %pi: index) {
  %c0 = arith.constant 0 : index
  %a = call @mk(%s) : (i32) -> memref<4xi32>
  %b = call @mk(%p) : (i32) -> memref<4xi32>
  %leak = call @get(%a, %pi) : (memref<4xi32>, index) -> i32  // want secretness: %leak = secret
  %clean = call @get(%b, %pi) : (memref<4xi32>, index) -> i32  // want secretness: %clean = public
  call @set(%a, %pi, %s) : (memref<4xi32>, index, i32) -> ()
  %clean1 = call @get(%b, %pi) : (memref<4xi32>, index) -> i32  // want secretness: %clean1 = public
  memref.store %s, %a[%c0] : memref<4xi32>
  %clean2 = memref.load %b[%pi] : memref<4xi32>  // want secretness: %clean2 = public
  call @cp(%b, %a) : (memref<4xi32>, memref<4xi32>) -> ()
  %clean3 = call @get(%a, %pi) : (memref<4xi32>, index) -> i32  // want secretness: %clean3 = public
  return
}
