func.func @cf_diamond(%s: i1 {secret.secret}, %p: i1, %a: i32, %b: i32) -> i32 {
  cf.cond_br %s, ^left, ^right
^left:
  %inside = arith.addi %a, %b : i32  // want secretness: public
  cf.br ^join(%inside, %a : i32, i32)
^right:
  cf.br ^join(%b, %a : i32, i32)
^join(%chosen: i32, %same: i32):  // want secretness: secret; public
  cf.cond_br %p, ^last(%a : i32), ^last(%b : i32)
^last(%open: i32):  // want secretness: public
  return %open : i32
}
func.func @one_block_twice(%s: i1 {secret.secret}, %a: i32, %b: i32) -> i32 {
  cf.cond_br %s, ^join(%a : i32), ^join(%b : i32)
^join(%x: i32):  // want secretness: secret
  return %x : i32
}
func.func @nested(%s: i1 {secret.secret}, %p: i1, %a: i32, %b: i32) -> (i32, i32) {
  %outer = scf.if %s -> i32 {
    %inner = scf.if %p -> i32 { scf.yield %a : i32 } else { scf.yield %b : i32 }
    %copy = arith.addi %inner, %a : i32  // want secretness: public
    scf.yield %copy : i32
  } else {
    scf.yield %b : i32
  }
  %other = scf.if %p -> i32 {  // want secretness: secret
    %inner = scf.if %s -> i32 { scf.yield %a : i32 } else { scf.yield %b : i32 }
    scf.yield %inner : i32
  } else {
    scf.yield %b : i32
  }
  %x = arith.addi %outer, %a : i32  // want secretness: secret
  return %x, %other : i32, i32
}
func.func @short_circuit(%s: i1 {secret.secret}, %p: i1, %a: i32, %b: i32) -> i32 {
  cf.cond_br %p, ^second, ^no
^second:
  cf.cond_br %s, ^yes, ^no
^yes:
  cf.br ^join(%a : i32)
^no:
  cf.br ^join(%b : i32)
^join(%x: i32):  // want secretness: secret
  return %x : i32
}
func.func @secret_branch_in_one_arm(%s: i1 {secret.secret}, %p: i1, %a: i32, %b: i32) -> i32 {
  cf.cond_br %p, ^second, ^join(%b : i32)
^second:
  cf.cond_br %s, ^detour, ^on
^detour:
  cf.br ^on
^on:
  cf.br ^join(%a : i32)
^join(%x: i32):  // want secretness: public
  return %x : i32
}
func.func @switches(%s: i32 {secret.secret}, %i: index {secret.secret}, %p: index, %a: i32, %b: i32) {
  %x = scf.index_switch %i -> i32 case 1 { scf.yield %a : i32 } default { scf.yield %b : i32 }  // want secretness: secret
  %y = scf.index_switch %p -> i32 case 1 { scf.yield %a : i32 } default { scf.yield %b : i32 }  // want secretness: public
  cf.switch %s : i32, [default: ^join(%a : i32), 3: ^join(%b : i32), 4: ^other]
^other:
  cf.br ^join(%a : i32)
^join(%z: i32):  // want secretness: secret
  cf.switch %a : i32, [default: ^last(%a : i32), 3: ^last(%b : i32)]
^last(%w: i32):  // want secretness: public
  return
}
func.func @affine(%s: index {secret.secret}, %p: index, %a: i32, %b: i32) {
  %x = affine.if affine_set<(i) : (i - 3 >= 0)>(%s) -> i32 { affine.yield %a : i32 } else { affine.yield %b : i32 }  // want secretness: secret
  %y = affine.if affine_set<(i) : (i - 3 >= 0)>(%p) -> i32 { affine.yield %a : i32 } else { affine.yield %b : i32 }  // want secretness: public
  %i = affine.apply affine_map<(i) -> (i + 1)>(%s)  // want secretness: secret
  %j = affine.apply affine_map<(i) -> (i + 1)>(%p)  // want secretness: public
  return
}
func.func @selects(%s: i1 {secret.secret}, %k: i32 {secret.secret}, %p: i1, %a: i32, %b: i32) {
  %x = arith.select %s, %a, %b : i32  // want secretness: secret
  %y = arith.select %p, %k, %b : i32  // want secretness: secret
  %z = arith.select %p, %a, %b : i32  // want secretness: public
  %r = scf.execute_region -> i32 {  // want secretness: secret
    cf.cond_br %s, ^one, ^two
  ^one:
    scf.yield %a : i32
  ^two:
    scf.yield %b : i32
  }
  return
}
func.func @after_unknown_terminator(%s: i32 {secret.secret}, %p: i32) {
  "other.jump"(%p)[^open] : (i32) -> ()
^open(%x: i32):  // want secretness: public
  "other.jump"(%s)[^closed] : (i32) -> ()
^closed(%y: i32):  // want secretness: secret
  "other.fork"(%s)[^left, ^right] : (i32) -> ()
^left:
  cf.br ^join(%x : i32)
^right:
  cf.br ^join(%p : i32)
^join(%z: i32):  // want secretness: secret
  return
}
