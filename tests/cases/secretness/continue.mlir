// A branch that skips a loop's exit decides on which trip the loop ends.
func.func @continue(%sb: i1 {secret.secret}, %pb: i1) {
  %z = arith.constant 0 : i32
  %o = arith.constant 1 : i32
  %a = memref.alloca() : memref<i32>
  memref.store %z, %a[] : memref<i32>
  cf.br ^h
^h:
  %leak = memref.load %a[] : memref<i32>  // want secretness: %leak = secret
  cf.cond_br %sb, ^h, ^b
^b:
  memref.store %o, %a[] : memref<i32>
  cf.cond_br %pb, ^h, ^e
^e:
  return
}
func.func @continue_ssa(%s: i32 {secret.secret}, %p: i32) {
  %z = arith.constant 0 : i32
  %o = arith.constant 1 : i32
  cf.br ^h(%z : i32)
^h(%i: i32):
  %n = arith.addi %i, %o : i32
  %c = arith.cmpi slt, %i, %s : i32
  cf.cond_br %c, ^h(%n : i32), ^b
^b:
  %d = arith.cmpi slt, %i, %p : i32
  cf.cond_br %d, ^h(%n : i32), ^e
^e:
  %leak = arith.addi %i, %i : i32  // want secretness: %leak = secret
  return
}
func.func @continue_ssa_one_latch(%s: i32 {secret.secret}, %p: i32) {
  %z = arith.constant 0 : i32
  %o = arith.constant 1 : i32
  cf.br ^h(%z : i32)
^h(%i: i32):
  %c = arith.cmpi slt, %i, %s : i32
  cf.cond_br %c, ^l, ^b
^b:
  %d = arith.cmpi slt, %i, %p : i32
  cf.cond_br %d, ^l, ^e
^l:
  %n = arith.addi %i, %o : i32
  cf.br ^h(%n : i32)
^e:
  %leak = arith.addi %i, %i : i32  // want secretness: %leak = secret
  return
}
func.func @which_exit(%s: i32 {secret.secret}) {
  %z = arith.constant 0 : i32
  %o = arith.constant 1 : i32
  cf.br ^h(%z : i32)
^h(%i: i32):
  %c = arith.cmpi slt, %i, %s : i32
  cf.cond_br %c, ^l, ^b
^b:
  cf.switch %i : i32, [
    default: ^l,
    3: ^e1,
    5: ^e2
  ]
^l:
  %n = arith.addi %i, %o : i32
  cf.br ^h(%n : i32)
^e1:
  cf.br ^j(%z : i32)
^e2:
  cf.br ^j(%o : i32)
^j(%leak: i32):  // want secretness: %leak = secret
  return
}
func.func private @next() -> (i1 {secret.secret})
func.func @server_loop() {
  %z = arith.constant 0 : i32
  %o = arith.constant 1 : i32
  %a = memref.alloca() : memref<i32>
  memref.store %z, %a[] : memref<i32>
  cf.br ^h
^h:
  %leak = memref.load %a[] : memref<i32>  // want secretness: %leak = secret
  %c = call @next() : () -> i1
  cf.cond_br %c, ^x, ^b
^x:
  cf.br ^h
^b:
  memref.store %o, %a[] : memref<i32>
  cf.br ^h
}
