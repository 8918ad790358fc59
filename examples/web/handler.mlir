func.func private @twice(%x: i32) -> i32 {
  %y = web.double %x
  return %y : i32
}

func.func @handle(%cached: i1) {
  %page = scf.if %cached -> i32 {
    %a = web.constant 21
    scf.yield %a : i32
  } else {
    %b = arith.constant 21 : i32
    scf.yield %b : i32
  }
  %size = func.call @twice(%page) : (i32) -> i32
  %trusted = web.check %size
  %query = web.input
  %sum = web.add %query, %trusted
  %safe = web.check %sum
  web.reply %safe
  return
}
