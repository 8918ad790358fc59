func.func @square(%a: i32) -> i32 {  // want liveness: live
  %s = arith.muli %a, %a : i32
  return %s : i32
}

func.func @only_calls_that_matter_need_arguments(%x: i32) -> i32 {
  %a = arith.addi %x, %x : i32  // want liveness: dead
  %b = arith.subi %x, %a : i32  // want liveness: dead
  %r = func.call @square(%b) : (i32) -> i32  // want liveness: dead
  %c = arith.ori %x, %x : i32  // want liveness: live
  %s = func.call @square(%c) : (i32) -> i32
  return %s : i32
}

func.func @termination(%x: i32, %n: index) {  // want liveness: live; dead
  %w = scf.while (%a = %x) : (i32) -> i32 {  // want liveness: %w = dead
    %go = arith.cmpi slt, %a, %x : i32  // want liveness: live
    scf.condition(%go) %a : i32
  } do {
  ^body(%b: i32):
    %s = arith.muli %b, %b : i32  // want liveness: live
    scf.yield %s : i32
  }
  affine.for %i = 0 to %n {
  }
  return
}

func.func @branches_in_a_region(%p: i1, %q: i1, %x: i32) -> i32 {  // want liveness: dead; live; live
  scf.execute_region {
    cf.cond_br %p, ^a, ^a
  ^a:
    scf.yield
  }
  %r = scf.execute_region -> i32 {
    cf.cond_br %q, ^a, ^a
  ^a:
    scf.yield %x : i32
  }
  return %r : i32
}

func.func @reduction(%n: index, %x: i32, %y: i32) -> i32 {  // want liveness: live; live; live
  %r = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> i32 {
    scf.reduce(%y : i32) {
    ^combine(%a: i32, %b: i32):
      %s = arith.addi %a, %b : i32  // want liveness: live
      scf.reduce.return %s : i32
    }
  }
  return %r : i32
}
