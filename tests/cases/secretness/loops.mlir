func.func @counted(%s: index {secret.secret}, %k: i32 {secret.secret}, %n: index, %a: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = scf.for %i = %c0 to %s step %c1 iter_args(%sum = %a) -> i32 {
    %next = arith.addi %sum, %a : i32  // want secretness: public
    scf.yield %next : i32
  }
  %after = arith.addi %x, %a : i32  // want secretness: secret
  %y:2 = scf.for %i = %c0 to %n step %c1 iter_args(%mixed = %a, %sum = %a) -> (i32, i32) {
    %early = arith.addi %mixed, %a : i32  // want secretness: secret
    %late = arith.addi %early, %k : i32
    %next = arith.addi %sum, %a : i32  // want secretness: public
    %j = arith.addi %i, %c1 : index  // want secretness: public
    scf.yield %late, %next : i32, i32
  }
  %first = arith.addi %y#0, %a : i32  // want secretness: secret
  %second = arith.addi %y#1, %a : i32  // want secretness: public
  scf.for %i = %s to %n step %c1 {
    %j = arith.addi %i, %c1 : index  // want secretness: secret
  }
  scf.for %i = %c0 to %n step %s {
    %j = arith.addi %i, %c1 : index  // want secretness: secret
  }
  %z = affine.for %i = 0 to %s iter_args(%sum = %a) -> i32 {
    %next = arith.addi %sum, %a : i32
    affine.yield %next : i32
  }
  %w = affine.for %i = 0 to %n iter_args(%sum = %a) -> i32 {
    %next = arith.addi %sum, %a : i32
    affine.yield %next : i32
  }
  %third = arith.addi %z, %a : i32  // want secretness: secret
  %fourth = arith.addi %w, %a : i32  // want secretness: public
  return
}
func.func @whiles(%s: i32 {secret.secret}, %n: i32, %a: i32) {
  %x = scf.while (%i = %a) : (i32) -> i32 {
    %go = arith.cmpi slt, %i, %s : i32
    scf.condition(%go) %i : i32
  } do {
  ^bb0(%i: i32):
    %next = arith.addi %i, %a : i32
    scf.yield %next : i32
  }
  %y = scf.while (%i = %a) : (i32) -> i32 {
    %go = arith.cmpi slt, %i, %n : i32  // want secretness: public
    scf.condition(%go) %i : i32
  } do {
  ^bb0(%i: i32):
    %next = arith.addi %i, %a : i32
    scf.yield %next : i32
  }
  %first = arith.addi %x, %a : i32  // want secretness: secret
  %second = arith.addi %y, %a : i32  // want secretness: public
  return
}
func.func @used_after(%s: i32 {secret.secret}, %a: i32) {
  cf.br ^head(%a : i32)
^head(%i: i32):
  %fixed = arith.muli %a, %a : i32
  %next = arith.addi %i, %a : i32
  %go = arith.cmpi slt, %next, %s : i32
  cf.cond_br %go, ^head(%next : i32), ^done
^done:
  %x = arith.addi %next, %a : i32  // want secretness: secret
  %y = arith.addi %fixed, %a : i32  // want secretness: public
  return
}
func.func @secret_break(%s: i32 {secret.secret}, %n: i32, %a: i32) {
  cf.br ^head(%a : i32)
^head(%i: i32):
  %go = arith.cmpi slt, %i, %n : i32
  cf.cond_br %go, ^body, ^done(%a : i32)
^body:
  %hit = arith.cmpi eq, %i, %s : i32
  %next = arith.addi %i, %a : i32
  cf.cond_br %hit, ^done(%n : i32), ^head(%next : i32)
^done(%found: i32):  // want secretness: secret
  return
}
func.func @secret_branch_inside(%s: i1 {secret.secret}, %n: i32, %a: i32) {
  cf.br ^head(%a, %a : i32, i32)
^head(%i: i32, %count: i32):  // want secretness: public; secret
  %go = arith.cmpi slt, %i, %n : i32
  cf.cond_br %go, ^body, ^done
^body:
  %next = arith.addi %i, %a : i32
  cf.cond_br %s, ^more, ^head(%next, %count : i32, i32)
^more:
  %more = arith.addi %count, %a : i32
  cf.br ^head(%next, %more : i32, i32)
^done:
  %x = arith.addi %i, %a : i32  // want secretness: public
  return
}
func.func @inner_loop_of_secret_length(%s: index {secret.secret}, %n: index, %a: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%u = %a, %v = %a) -> (i32, i32) {
    %x = scf.for %j = %c0 to %s step %c1 iter_args(%sum = %u) -> i32 {
      %next = arith.addi %sum, %a : i32
      scf.yield %next : i32
    }
    %y = arith.addi %v, %a : i32
    scf.yield %x, %y : i32, i32
  }
  %first = arith.addi %r#0, %a : i32  // want secretness: secret
  %second = arith.addi %r#1, %a : i32  // want secretness: public
  return
}
func.func @parallel(%s: index {secret.secret}, %k: i32 {secret.secret}, %n: index, %a: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%a, %a) -> (i32, i32) {
    %j = arith.addi %i, %c1 : index  // want secretness: public
    scf.reduce(%k, %a : i32, i32) {
    ^bb0(%x: i32, %y: i32):
      %z = arith.addi %x, %y : i32
      scf.reduce.return %z : i32
    }, {
    ^bb0(%x: i32, %y: i32):
      %z = arith.addi %x, %y : i32
      scf.reduce.return %z : i32
    }
  }
  %first = arith.addi %r#0, %a : i32  // want secretness: secret
  %second = arith.addi %r#1, %a : i32  // want secretness: public
  %t = scf.parallel (%i) = (%c0) to (%s) step (%c1) init (%a) -> i32 {
    scf.reduce(%a : i32) {
    ^bb0(%x: i32, %y: i32):
      %z = arith.addi %x, %y : i32
      scf.reduce.return %z : i32
    }
  }
  %third = arith.addi %t, %a : i32  // want secretness: secret
  %u = affine.parallel (%i) = (0) to (8) reduce ("addi") -> i32 { affine.yield %k : i32 }
  %v = affine.parallel (%i) = (0) to (8) reduce ("addi") -> i32 { affine.yield %a : i32 }
  %fourth = arith.addi %u, %a : i32  // want secretness: secret
  %fifth = arith.addi %v, %a : i32  // want secretness: public
  return
}
