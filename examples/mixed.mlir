// Three dialects agree on 6, which reaches the result through a branch, a loop and a call.
func.func private @times_seven(%x: i32) -> i32 {
  %seven = llvm.mlir.constant(7 : i32) : i32
  %product = llvm.mul %x, %seven : i32
  return %product : i32
}

func.func @answer(%p: i1, %n: index) -> i32 {
  %a = arith.constant 6 : i32
  %b = spirv.Constant 6 : i32
  cf.cond_br %p, ^join(%a : i32), ^join(%b : i32)
^join(%six: i32):
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %same = scf.for %i = %c0 to %n step %c1 iter_args(%x = %six) -> i32 {
    %larger = arith.maxsi %x, %six : i32
    scf.yield %larger : i32
  }
  %result = call @times_seven(%same) : (i32) -> i32
  return %result : i32
}
