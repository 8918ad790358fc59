// These results have other names too.
func.func private @twins() -> (memref<i32>, memref<i32>) {
  %m = memref.alloc() : memref<i32>
  return %m, %m : memref<i32>, memref<i32>
}
func.func private @either(%c: i1, %given: memref<i32>) -> memref<i32> {
  %m = memref.alloc() : memref<i32>
  %r = arith.select %c, %m, %given : memref<i32>
  return %r : memref<i32>
}
func.func private @boxed(%box: memref<memref<i32>>) -> memref<i32> {
  %m = memref.alloc() : memref<i32>
  memref.store %m, %box[] : memref<memref<i32>>
  return %m : memref<i32>
}
func.func @both_results(%s: i32 {secret.secret}) {
  %a, %b = call @twins() : () -> (memref<i32>, memref<i32>)
  memref.store %s, %a[] : memref<i32>
  %leak = memref.load %b[] : memref<i32>  // want secretness: %leak = secret
  return
}
func.func @result_or_argument(%s: i32 {secret.secret}, %c: i1) {
  %own = memref.alloc() : memref<i32>
  %a = call @either(%c, %own) : (i1, memref<i32>) -> memref<i32>
  memref.store %s, %a[] : memref<i32>
  %leak = memref.load %own[] : memref<i32>  // want secretness: %leak = secret
  return
}
func.func @result_and_stored(%s: i32 {secret.secret}) {
  %box = memref.alloc() : memref<memref<i32>>
  %a = call @boxed(%box) : (memref<memref<i32>>) -> memref<i32>
  %b = memref.load %box[] : memref<memref<i32>>
  %clean = memref.load %a[] : memref<i32>  // want secretness: %clean = public
  memref.store %s, %b[] : memref<i32>
  %leak = memref.load %a[] : memref<i32>  // want secretness: %leak = secret
  return
}
