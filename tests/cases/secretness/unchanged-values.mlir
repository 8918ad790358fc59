// No branch chooses between copies of one value.
func.func @f(%sb: i1 {secret.secret}, %si: index {secret.secret}, %p: i32, %pb: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %z = arith.constant 0 : i32
  %o = arith.constant 1 : i32
  %kept, %count = scf.for %i = %c0 to %si step %c1 iter_args(%x = %p, %y = %z) -> (i32, i32) {  // want secretness: %kept = public; %count = secret
    %v = arith.addi %y, %o : i32
    scf.yield %x, %v : i32, i32
  }
  %alike = scf.if %sb -> (i32) {  // want secretness: %alike = public
    %five = arith.constant 5 : i32
    scf.yield %five : i32
  } else {
    %again = arith.constant 5 : i32
    scf.yield %again : i32
  }
  %nested = scf.if %sb -> (i32) {  // want secretness: %nested = public
    %r = scf.if %pb -> (i32) {
      scf.yield %p : i32
    } else {
      scf.yield %p : i32
    }
    scf.yield %r : i32
  } else {
    scf.yield %p : i32
  }
  %leaka, %leakb = scf.for %j = %c0 to %si step %c1 iter_args(%u = %p, %w = %z) -> (i32, i32) {  // want secretness: %leaka = secret; %leakb = secret
    scf.yield %w, %u : i32, i32
  }
  return
}
