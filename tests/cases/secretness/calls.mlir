func.func private @id(%x: i32) -> i32 { return %x : i32 }
func.func private @outer(%x: i32, %y: i32) -> (i32, i32) {
  %a = call @id(%x) : (i32) -> i32
  %b = call @id(%y) : (i32) -> i32
  return %b, %a : i32, i32
}
func.func private @early(%c: i1, %a: i32, %b: i32) -> i32 {
  cf.cond_br %c, ^one, ^two
^one:
  return %a : i32
^two:
  return %b : i32
}
func.func private @repeat(%n: i32, %x: i32) -> i32 {
  %one = arith.constant 1 : i32
  %go = arith.cmpi sgt, %n, %one : i32
  %r = scf.if %go -> i32 {
    %m = arith.subi %n, %one : i32
    %y = func.call @repeat(%m, %x) : (i32, i32) -> i32
    %z = arith.addi %y, %x : i32
    scf.yield %z : i32
  } else {
    scf.yield %one : i32
  }
  return %r : i32
}
func.func private @marked(%x: i32 {secret.secret}, %y: i32) -> (i32, i32) { return %x, %y : i32, i32 }
func.func private @elsewhere(i32) -> i32
func.func @values(%s: i32 {secret.secret}, %c: i1 {secret.secret}, %p: i32, %q: i32, %d: i1) {
  %a:2 = call @outer(%s, %p) : (i32, i32) -> (i32, i32)  // want secretness: public; secret
  %b:2 = call @outer(%p, %s) : (i32, i32) -> (i32, i32)  // want secretness: secret; public
  %e = call @early(%c, %p, %q) : (i1, i32, i32) -> i32  // want secretness: secret
  %f = call @early(%d, %p, %q) : (i1, i32, i32) -> i32  // want secretness: public
  %g = call @repeat(%s, %p) : (i32, i32) -> i32  // want secretness: secret
  %h = call @repeat(%p, %s) : (i32, i32) -> i32  // want secretness: secret
  %i = call @repeat(%p, %q) : (i32, i32) -> i32  // want secretness: public
  %j:2 = call @marked(%p, %p) : (i32, i32) -> (i32, i32)  // want secretness: secret; public
  %k = call @elsewhere(%p) : (i32) -> i32  // want secretness: public
  %l = call @elsewhere(%s) : (i32) -> i32  // want secretness: secret
  return
}

func.func private @put(%x: i32, %m: memref<i32>) {
  memref.store %x, %m[] : memref<i32>
  return
}
func.func private @get(%m: memref<i32>) -> i32 {
  %x = memref.load %m[] : memref<i32>
  return %x : i32
}
func.func private @move(%from: memref<i32>, %to: memref<i32>) {
  %x = call @get(%from) : (memref<i32>) -> i32
  call @put(%x, %to) : (i32, memref<i32>) -> ()
  return
}
func.func @cells(%s: i32 {secret.secret}, %c: i1 {secret.secret}, %p: i32) {
  %a = memref.alloca() : memref<i32>
  %b = memref.alloca() : memref<i32>
  %u = memref.alloca() : memref<i32>
  %v = memref.alloca() : memref<i32>
  call @put(%s, %a) : (i32, memref<i32>) -> ()
  call @put(%p, %b) : (i32, memref<i32>) -> ()
  %0 = call @get(%a) : (memref<i32>) -> i32  // want secretness: secret
  %1 = call @get(%b) : (memref<i32>) -> i32  // want secretness: public
  call @move(%a, %u) : (memref<i32>, memref<i32>) -> ()
  call @move(%b, %v) : (memref<i32>, memref<i32>) -> ()
  %2 = memref.load %u[] : memref<i32>  // want secretness: secret
  %3 = memref.load %v[] : memref<i32>  // want secretness: public
  call @put(%p, %a) : (i32, memref<i32>) -> ()
  %4 = memref.load %a[] : memref<i32>  // want secretness: public
  scf.if %c { func.call @put(%p, %b) : (i32, memref<i32>) -> () }
  %5 = memref.load %b[] : memref<i32>  // want secretness: secret
  %either = arith.select %c, %a, %v : memref<i32>
  call @put(%p, %either) : (i32, memref<i32>) -> ()
  %6 = memref.load %v[] : memref<i32>  // want secretness: secret
  return
}

func.func private @put_then_get(%x: i32, %to: memref<4xi32>, %from: memref<4xi32>, %i: index) -> i32 {
  memref.store %x, %to[%i] : memref<4xi32>
  %y = affine.load %from[1] : memref<4xi32>
  return %y : i32
}
func.func private @put_first(%x: i32, %to: memref<4xi32>) {
  affine.store %x, %to[0] : memref<4xi32>
  return
}
func.func private @made(%x: i32) -> memref<4xi32> {
  %m = memref.alloc() : memref<4xi32>
  affine.for %i = 0 to 4 { affine.store %x, %m[%i] : memref<4xi32> }
  return %m : memref<4xi32>
}
func.func private @spread(%x: i32, %m: memref<4xi32>, %n: index) {
  %one = arith.constant 1 : index
  %go = arith.cmpi sgt, %n, %one : index
  scf.if %go {
    %less = arith.subi %n, %one : index
    func.call @spread(%x, %m, %less) : (i32, memref<4xi32>, index) -> ()
    memref.store %x, %m[%less] : memref<4xi32>
  }
  return
}
func.func @arrays(%s: i32 {secret.secret}, %p: i32, %i: index) {
  %a = memref.alloc() : memref<4xi32>
  %b = memref.alloc() : memref<4xi32>
  %c = memref.alloc() : memref<4xi32>
  %0 = call @put_then_get(%s, %a, %b, %i) : (i32, memref<4xi32>, memref<4xi32>, index) -> i32  // want secretness: public
  %1 = call @put_then_get(%s, %c, %c, %i) : (i32, memref<4xi32>, memref<4xi32>, index) -> i32  // want secretness: secret
  call @put_first(%s, %b) : (i32, memref<4xi32>) -> ()
  %2 = affine.load %b[0] : memref<4xi32>  // want secretness: secret
  %3 = affine.load %b[1] : memref<4xi32>  // want secretness: public
  %d = call @made(%s) : (i32) -> memref<4xi32>
  %e = call @made(%p) : (i32) -> memref<4xi32>
  %4 = memref.load %d[%i] : memref<4xi32>  // want secretness: secret
  %5 = memref.load %e[%i] : memref<4xi32>  // want secretness: public
  %u = memref.alloc() : memref<4xi32>
  %v = memref.alloc() : memref<4xi32>
  %t = arith.trunci %s : i32 to i1
  %either = arith.select %t, %u, %v : memref<4xi32>
  %8 = call @put_then_get(%p, %either, %u, %i) : (i32, memref<4xi32>, memref<4xi32>, index) -> i32  // want secretness: secret
  %f = memref.alloc() : memref<4xi32>
  %g = memref.alloc() : memref<4xi32>
  call @spread(%s, %f, %i) : (i32, memref<4xi32>, index) -> ()
  call @spread(%p, %g, %i) : (i32, memref<4xi32>, index) -> ()
  %6 = memref.load %f[%i] : memref<4xi32>  // want secretness: secret
  %7 = memref.load %g[%i] : memref<4xi32>  // want secretness: public
  return
}
