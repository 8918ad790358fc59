func.func private @source(%x: i32 {secret.secret}) -> i32 { return %x : i32 }
func.func private @other(%x: i32) -> i32 { return %x : i32 }
func.func @f(%p: i32, %c: i1) -> i32 {
  %one = func.constant @source : (i32) -> i32
  %two = func.constant @other : (i32) -> i32
  %either = arith.select %c, %one, %two : (i32) -> i32
  %r = func.call_indirect %either(%p) : (i32) -> i32  // want secretness: secret
  return %r : i32
}
