// Each store clears its own bytes of what an earlier one left.
func.func @f(%s: i32 {secret.secret}, %p: i32, %pi: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloca() : memref<2xi32>
  linalg.fill ins(%s : i32) outs(%a : memref<2xi32>)
  memref.store %p, %a[%c0] : memref<2xi32>
  memref.store %p, %a[%c1] : memref<2xi32>
  %clean = memref.load %a[%pi] : memref<2xi32>  // want secretness: %clean = public
  return
}
