// A buffer that a global leads to outlives the call that made it.
memref.global "private" @g : memref<memref<i32>>
func.func @set(%s: i32 {secret.secret}) {
  %g = memref.get_global @g : memref<memref<i32>>
  %m = memref.alloc() : memref<i32>
  memref.store %m, %g[] : memref<memref<i32>>
  memref.store %s, %m[] : memref<i32>
  return
}
func.func @h() {
  %g = memref.get_global @g : memref<memref<i32>>
  %m = memref.load %g[] : memref<memref<i32>>
  %leak = memref.load %m[] : memref<i32>  // want secretness: %leak = secret
  return
}
