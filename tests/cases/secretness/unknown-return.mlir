// An unknown terminator may return any buffer, whatever the known ones return.
func.func private @new_or_given(%c: i1, %given: memref<i32>) -> memref<i32> {
  cf.cond_br %c, ^new, ^old
^new:
  %m = memref.alloc() : memref<i32>
  return %m : memref<i32>
^old:
  "my.return"(%given) : (memref<i32>) -> ()
}
func.func @f(%s: i32 {secret.secret}, %p: i32, %c: i1) {
  %a = memref.alloc() : memref<i32>
  %b = call @new_or_given(%c, %a) : (i1, memref<i32>) -> memref<i32>
  memref.store %p, %a[] : memref<i32>
  memref.store %s, %b[] : memref<i32>
  %leak = memref.load %a[] : memref<i32>  // want secretness: %leak = secret
  return
}
