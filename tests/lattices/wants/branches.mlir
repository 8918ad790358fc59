// What a branch says of the values that it tests. `addi` of zero shows a refined fact.

func.func @conditions(%x: i8, %y: i8) {
  %zero = arith.constant 0 : i8
  %ten = arith.constant 10 : i8
  %true = arith.constant true
  %low = arith.cmpi sge, %x, %zero : i8
  %high = arith.cmpi sgt, %ten, %x : i8
  %inside = arith.andi %low, %high : i1
  scf.if %inside {
    %a = arith.addi %x, %zero : i8              // want range: [0, 9] // want known-bits: 0b0???????
    %below = arith.cmpi ult, %y, %x : i8
    scf.if %below {
      %b = arith.addi %y, %zero : i8            // want range: [0, 8]
      %c = arith.addi %x, %zero : i8            // want range: [1, 9]
    }
  } else {
    %d = arith.addi %x, %zero : i8              // want range: ?
  }
  %after = arith.addi %x, %zero : i8            // want range: ?
  %outside = arith.xori %inside, %true : i1
  scf.if %outside {
  } else {
    %e = arith.addi %x, %zero : i8              // want range: [0, 9]
  }
  %negative = arith.cmpi slt, %x, %zero : i8
  %both = arith.andi %negative, %low : i1
  scf.if %both {
    %f = arith.addi %x, %zero : i8              // want range: unreachable
  }
  %nonzero = arith.cmpi ne, %x, %zero : i8
  scf.if %nonzero {
    %g = arith.addi %x, %zero : i8              // want range: unsigned [1, 255]
  }
  return
}

func.func @same_successor(%x: i8) {
  %ten = arith.constant 10 : i8
  %small = arith.cmpi ult, %x, %ten : i8
  cf.cond_br %small, ^join(%x : i8), ^join(%ten : i8)
^join(%clamped: i8):                            // want range: [0, 10]
  %copy = arith.maxui %x, %x : i8               // want range: ?
  return
}

func.func @switch(%x: i8) {
  %three = arith.constant 3 : i8
  %zero = arith.constant 0 : i8
  %low = arith.andi %x, %three : i8
  cf.switch %low : i8, [default: ^other, 0: ^none, 7: ^seven]
^other:
  %a = arith.addi %low, %zero : i8              // want range: [1, 3]
  return
^none:
  %b = arith.addi %low, %zero : i8              // want range: [0, 0]
  return
^seven:
  %c = arith.addi %low, %zero : i8              // want range: unreachable // want known-bits: unreachable
  return
}

// The comparison may be poison where the select does not choose it.
func.func @select(%x: i8, %p: i1, %q: i1) {
  %ten = arith.constant 10 : i8
  %small = arith.cmpi ult, %x, %ten : i8
  %either = arith.select %p, %small, %q : i1
  scf.if %either {
    %a = arith.maxui %x, %x : i8                // want range: ?
  }
  return
}
