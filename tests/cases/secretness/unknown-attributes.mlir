// An attribute that is not known costs an op its meaning, but gives it no secret.
#id = affine_map<(i) -> (i)>
func.func @loops(%s: i32 {secret.secret}, %k: index {secret.secret}, %p: i32, %n: index) {
  %a = scf.for %i = %n to %n step %n iter_args(%sum = %p) -> i32 {
    %next = arith.addi %sum, %p : i32  // want secretness: public
    scf.yield %next : i32
  } {upper = 32}
  %0 = arith.addi %a, %p : i32  // want secretness: public
  %b = scf.for %i = %n to %n step %n iter_args(%sum = %p) -> i32 {
    %early = arith.addi %sum, %p : i32  // want secretness: secret
    scf.yield %s : i32
  } {upper = 32}
  %1 = arith.addi %b, %p : i32  // want secretness: secret
  %c = scf.for %i = %n to %k step %n iter_args(%sum = %p) -> i32 {
    %next = arith.addi %sum, %p : i32
    scf.yield %next : i32
  } {upper = 32}
  %2 = arith.addi %c, %p : i32  // want secretness: secret
  return
}
func.func @memory(%s: i32 {secret.secret}, %p: i32, %n: index) {
  %a = memref.alloca() : memref<4xi32>
  %b = memref.alloca() : memref<4xi32>
  linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%b : memref<4xi32>) attrs = {mine = 1} {
  ^bb0(%old: i32):  // want secretness: public
    linalg.yield %p : i32
  }
  %0 = memref.load %b[%n] : memref<4xi32>  // want secretness: public
  linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%a : memref<4xi32>) attrs = {mine = 1} {
  ^bb0(%old: i32):
    linalg.yield %s : i32
  }
  %1 = memref.load %a[%n] : memref<4xi32>  // want secretness: secret
  linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%a : memref<4xi32>) attrs = {mine = 1} {
  ^bb0(%old: i32):  // want secretness: secret
    linalg.yield %p : i32
  }
  return
}
func.func @store_under_a_branch(%s: i1 {secret.secret}, %p: i32) {
  %a = memref.alloca() : memref<i32>
  memref.store %p, %a[] : memref<i32>
  scf.if %s { memref.store %p, %a[] : memref<i32> } {mine}
  %0 = memref.load %a[] : memref<i32>  // want secretness: secret
  return
}
func.func @unknown_op(%p: i32) {
  "other.closure"() ({
  ^bb0(%x: i32):  // want secretness: secret
    "other.yield"() : () -> ()
  }) : () -> ()
  return
}
