// pytest runs this file, because it has `want` comments.

func.func @branches(%p: i1) {
  %one = arith.constant 1 : i32                         // want taint: clean
  %input = web.input                                    // want taint: tainted
  cf.cond_br %p, ^join(%one, %one : i32, i32), ^join(%one, %input : i32, i32)
^join(%same: i32, %mixed: i32):                         // want taint: clean; tainted
  %checked = web.check %mixed                           // want taint: clean
  return
}

func.func @dead_branch() {
  %never = arith.constant false
  %one = arith.constant 1 : i32
  %chosen = scf.if %never -> i32 {                      // want taint: clean
    %input = web.input                                  // want taint: unreachable
    scf.yield %input : i32
  } else {
    scf.yield %one : i32
  }
  return
}

// The taint takes one trip to reach %b, and a second to reach %a.
func.func @loop() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %one = arith.constant 1 : i32
  // want taint: %r#0 = tainted; %r#1 = tainted; %r#2 = clean; %i = clean
  %r:3 = scf.for %i = %c0 to %c9 step %c1 iter_args(%a = %one, %b = %one, %c = %one) -> (i32, i32, i32) {
    %input = web.input
    %doubled = web.double %c                            // want taint: clean
    scf.yield %b, %input, %doubled : i32, i32, i32
  }
  %w = scf.while (%x = %one) : (i32) -> i32 {           // want taint: %w = tainted
    %more = arith.cmpi ne, %x, %r#2 : i32
    scf.condition(%more) %x : i32
  } do {
  ^body(%y: i32):
    %next = web.add %y, %r#0
    scf.yield %next : i32
  }
  return
}

func.func @affine(%buffer: memref<8xi32>) {
  %zero = arith.constant 0 : i32
  // want taint: %r#0 = tainted; %r#1 = clean
  %r:2 = affine.for %i = 0 to 8 iter_args(%sum = %zero, %count = %zero) -> (i32, i32) {
    %loaded = affine.load %buffer[%i] : memref<8xi32>   // want taint: tainted
    %index = arith.index_cast %i : index to i32         // want taint: clean
    %more = arith.addi %sum, %loaded : i32
    %counted = arith.addi %count, %index : i32
    affine.yield %more, %counted : i32, i32
  }
  return
}

func.func private @external() -> i32

func.func private @swap(%a: i32, %b: i32) -> (i32, i32) {  // want taint: clean; tainted
  return %b, %a : i32, i32
}

func.func @calls() {
  %one = arith.constant 1 : i32
  %outside = call @external() : () -> i32               // want taint: tainted
  %r:2 = call @swap(%one, %outside) : (i32, i32) -> (i32, i32)  // want taint: tainted; clean
  return
}
