// Constants and reachability across calls.

func.func private @countdown(%n: i32, %k: i32) -> i32 {  // want constant: ?; 7
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %done = arith.cmpi eq, %n, %zero : i32
  %r = scf.if %done -> i32 {                             // want constant: 7
    scf.yield %k : i32
  } else {
    %m = arith.subi %n, %one : i32
    %inner = func.call @countdown(%m, %k) : (i32, i32) -> i32  // want constant: 7
    scf.yield %inner : i32
  }
  return %r : i32
}

func.func private @forever() -> i32 {
  %r = call @forever() : () -> i32                       // want constant: unreachable
  return %r : i32
}

func.func private @unused() -> i32 {
  %r = arith.constant 1 : i32                            // want constant: unreachable
  return %r : i32
}

func.func private @only_in_dead_code(%x: i32) {          // want constant: unreachable
  return
}

func.func private @taken(%x: i32) -> i32 {               // want constant: ?
  %five = arith.constant 5 : i32
  return %five : i32
}

func.func private @named_in_an_attribute(%x: i32) {      // want constant: ?
  return
}

func.func private @named_in_opaque_text(%x: i32) {       // want constant: ?
  return
}

func.func private @odd_return(%x: i32) -> i32 {          // want constant: 7
  "other.return"(%x) : (i32) -> ()
}

func.func nested @nested(%x: i32) {                      // want constant: 7
  return
}

func.func @main(%n: i32, %p: i1, %unknown: (i32) -> i32) {
  %seven = arith.constant 7 : i32
  %a = call @countdown(%n, %seven) : (i32, i32) -> i32   // want constant: 7
  %f = func.constant @taken : (i32) -> i32
  %b = call_indirect %f(%seven) : (i32) -> i32           // want constant: 5
  %c = call_indirect %unknown(%seven) : (i32) -> i32     // want constant: ?
  call @named_in_an_attribute(%seven) {note = [@named_in_an_attribute]} : (i32) -> ()
  call @named_in_opaque_text(%seven) : (i32) -> ()
  "other.op"() {hook = #other.hook<@named_in_opaque_text>} : () -> ()
  %d = call @odd_return(%seven) : (i32) -> i32           // want constant: ?
  call @nested(%seven) : (i32) -> ()
  cf.cond_br %p, ^spin, ^out
^spin:
  %never = call @forever() : () -> i32
  call @only_in_dead_code(%seven) : (i32) -> ()
  cf.br ^out
^out:
  return
}

// Each module has its own @get.
module @inner {
  func.func private @get() -> i32 {
    %two = arith.constant 2 : i32
    return %two : i32
  }
  func.func private @reached_from_outside(%x: i32) {     // want constant: ?
    return
  }
  func.func @use() {
    %r = call @get() : () -> i32                         // want constant: 2
    call @reached_from_outside(%r) : (i32) -> ()
    return
  }
}
"other.user"() {target = @inner::@reached_from_outside} : () -> ()

func.func private @get() -> i32 {
  %three = arith.constant 3 : i32
  return %three : i32
}
func.func @use() {
  %r = call @get() : () -> i32                           // want constant: 3
  return
}

// An unknown op may run the functions inside it.
"other.module"() ({
  func.func private @inside(%x: i32) {                   // want constant: ?
    return
  }
}) : () -> ()

// The linker may put another body in the place of a weak one.
llvm.func weak @replaceable() -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  llvm.return %one : i32
}
llvm.func internal @local(%x: i32) -> i32 {              // want constant: 4
  llvm.return %x : i32
}
llvm.func @linked() {
  %four = llvm.mlir.constant(4 : i32) : i32
  %a = llvm.call @replaceable() : () -> i32              // want constant: ?
  %b = llvm.call @local(%four) : (i32) -> i32            // want constant: 4
  llvm.return
}
