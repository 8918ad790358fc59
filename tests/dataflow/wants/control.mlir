// Constants and reachability within a function.

func.func @irreducible(%p: i1) {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  cf.cond_br %p, ^left(%one, %one : i32, i32), ^right(%one, %two : i32, i32)
^left(%a: i32, %b: i32):                          // want constant: 1; ?
  cf.cond_br %p, ^right(%a, %b : i32, i32), ^out
^right(%c: i32, %d: i32):                         // want constant: 1; ?
  cf.br ^left(%c, %d : i32, i32)
^out:
  return
}

func.func @one_trip() {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c0 to %c3 step %c3 iter_args(%x = %c3) -> index {  // want constant: 6; 0; 3
    %y = arith.addi %x, %x : index
    scf.yield %y : index
  }
  return
}

func.func @unknown_control(%p: i1) {
  %one = arith.constant 1 : i32
  %r = "other.region"(%one) ({                    // want constant: ?
  ^entry(%x: i32):                                // want constant: ?
    %two = arith.addi %one, %one : i32            // want constant: 2
    "other.yield"(%two) : (i32) -> ()
  }) : (i32) -> i32
  %s = scf.execute_region -> i32 {                // want constant: ?
    "other.yield"(%one) : (i32) -> ()
  }
  "other.branch"(%one)[^next] : (i32) -> ()
^next(%y: i32):                                   // want constant: ?
  %known = "arith.addi"(%one, %one) <{strange}> : (i32, i32) -> i32  // want constant: ?
  return
}

func.func @graph_region() {
  "other.graph"() ({
    %early = arith.addi %late, %late : i32        // want constant: 6
    %late = arith.constant 3 : i32
    %a = arith.addi %b, %late : i32               // want constant: ?
    %b = arith.addi %a, %late : i32               // want constant: ?
    %r = scf.if %condition -> i32 {               // want constant: 3
      scf.yield %late : i32
    } else {
      scf.yield %late : i32
    }
    %condition = arith.constant true
  }) : () -> ()
  return
}

func.func @cycle_in_a_dead_block() {
  return
^dead:
  %a = arith.addi %a, %a : i32                    // want constant: unreachable
  return
}

// Branching on poison is UB, but neither side is called dead for it.
func.func @poison() {
  %p = ub.poison : i1                             // want constant: poison
  cf.cond_br %p, ^left, ^right
^left:
  %one = arith.constant 1 : i32                   // want constant: 1
  return
^right:
  %two = arith.constant 2 : i32                   // want constant: 2
  return
}

func.func @partly_known(%x: i32, %p: i1, %i: index) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %ones = arith.constant -1 : i32
  %forty = arith.constant 40 : i32
  %a = arith.andi %zero, %x : i32                 // want constant: 0
  %b = arith.ori %x, %ones : i32                  // want constant: -1
  %c = arith.subi %x, %x : i32                    // want constant: 0
  %d = arith.cmpi ule, %x, %x : i32               // want constant: true
  %e = arith.cmpi ult, %x, %zero : i32            // want constant: false
  %f = arith.remsi %x, %one : i32                 // want constant: 0
  %g = arith.select %p, %one, %one : i32          // want constant: 1
  %h = arith.divsi %one, %zero : i32              // want constant: ?
  %j = arith.shli %one, %forty : i32              // want constant: poison
  %k = arith.select %p, %j, %one : i32            // want constant: 1
  %l = llvm.freeze %k : i32                       // want constant: ?
  %fzero = arith.constant 0.0 : f32
  %float = arith.sitofp %x : i32 to f32
  %m = arith.mulf %float, %fzero : f32            // want constant: ?
  %n = arith.cmpf oeq, %float, %float : f32       // want constant: ?
  return
}

// Without --index-width, the index dialect folds only what 32 and 64 bits agree on.
func.func @index_width() {
  %big = index.constant 4294967296
  %two = index.constant 2
  %a = index.add %big, %two                       // want constant: 4294967298
  %b = index.divu %big, %two                      // want constant: ?
  %c = index.cmp ult(%two, %big)                  // want constant: ?
  %d = arith.divui %big, %two : index             // want constant: 2147483648
  return
}
