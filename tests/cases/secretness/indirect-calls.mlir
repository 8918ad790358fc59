func.func private @twice(%x: i32) -> i32 {
  %r = arith.addi %x, %x : i32  // want secretness: secret
  return %r : i32
}
func.func private @same(%x: i32) -> i32 { return %x : i32 }
func.func @unrelated(%x: i32) -> i32 {
  %r = call @same(%x) : (i32) -> i32  // want secretness: public
  return %r : i32
}
func.func @f(%s: i32 {secret.secret}, %c: i1) -> i32 {
  %one = func.constant @twice : (i32) -> i32
  %two = func.constant @same : (i32) -> i32
  %either = arith.select %c, %one, %two : (i32) -> i32
  %r = func.call_indirect %either(%s) : (i32) -> i32  // want secretness: secret
  return %r : i32
}
