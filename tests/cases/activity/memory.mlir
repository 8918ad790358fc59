#id = affine_map<(i) -> (i)>
func.func @cells(%x: f32 {enzyme.active}, %y: f32) -> (f32, f32) {
  %a = memref.alloca() : memref<f32>
  %b = memref.alloca() : memref<f32>
  %lost = arith.mulf %x, %x : f32  // want varied: varied  // want useful: not useful
  %kept = arith.addf %x, %y : f32  // want varied: varied  // want useful: useful
  %fixed = arith.mulf %y, %y : f32  // want varied: not varied  // want useful: useful
  %late = arith.subf %x, %y : f32  // want useful: not useful
  memref.store %lost, %a[] : memref<f32>
  memref.store %kept, %a[] : memref<f32>
  memref.store %fixed, %b[] : memref<f32>
  %0 = memref.load %a[] : memref<f32>  // want varied: varied
  %1 = memref.load %b[] : memref<f32>  // want varied: not varied
  memref.store %late, %a[] : memref<f32>
  %2 = memref.load %a[] : memref<f32>  // want varied: varied  // want useful: not useful
  return %0, %1 : f32, f32
}
func.func @arguments(%in: memref<4xf32> {enzyme.active}, %out: memref<4xf32>, %c: i1, %y: f32) {
  %x = affine.load %in[0] : memref<4xf32>  // want varied: varied  // want useful: useful
  %first = arith.mulf %x, %x : f32  // want useful: not useful
  %second = arith.addf %x, %x : f32  // want useful: useful
  %third = arith.addf %y, %y : f32  // want useful: useful
  affine.store %first, %out[0] : memref<4xf32>
  affine.store %second, %out[0] : memref<4xf32>
  scf.if %c { affine.store %third, %out[0] : memref<4xf32> }
  %heap = memref.alloc() : memref<4xf32>
  %fourth = arith.subf %x, %y : f32  // want useful: not useful
  affine.store %fourth, %heap[0] : memref<4xf32>
  memref.dealloc %heap : memref<4xf32>
  return
}
func.func @next_trip(%x: f32 {enzyme.active}, %y: f32, %i: index) -> f32 {
  %a = memref.alloca() : memref<8xf32>
  %b = memref.alloca() : memref<8xf32>
  %sum = affine.for %j = 1 to 8 iter_args(%total = %y) -> f32 {
    %last = affine.load %a[%j - 1] : memref<8xf32>  // want varied: varied
    %next = arith.mulf %x, %x : f32  // want useful: useful
    %aside = arith.addf %x, %x : f32  // want useful: not useful
    affine.store %next, %a[%j] : memref<8xf32>
    affine.store %aside, %b[%j] : memref<8xf32>
    %more = arith.addf %total, %last : f32
    affine.yield %more : f32
  }
  return %sum : f32
}
func.func private @put(%x: f32, %m: memref<f32>) {
  memref.store %x, %m[] : memref<f32>
  return
}
func.func private @get(%m: memref<f32>) -> f32 {
  %x = memref.load %m[] : memref<f32>
  return %x : f32
}
func.func @calls(%x: f32 {enzyme.active}, %y: f32) -> f32 {
  %a = memref.alloca() : memref<f32>
  %b = memref.alloca() : memref<f32>
  %lost = arith.subf %x, %y : f32  // want useful: not useful
  %kept = arith.mulf %x, %x : f32  // want useful: useful
  %aside = arith.addf %y, %y : f32  // want useful: not useful
  memref.store %lost, %a[] : memref<f32>
  call @put(%kept, %a) : (f32, memref<f32>) -> ()
  call @put(%aside, %b) : (f32, memref<f32>) -> ()
  %0 = call @get(%a) : (memref<f32>) -> f32  // want varied: varied
  %1 = call @get(%b) : (memref<f32>) -> f32  // want varied: not varied
  return %0 : f32
}
func.func @structured(%x: f32 {enzyme.active}, %y: f32, %i: index) -> f32 {
  %a = memref.alloca() : memref<4xf32>
  %b = memref.alloca() : memref<4xf32>
  %c = memref.alloca() : memref<4xf32>
  %d = memref.alloca() : memref<4xf32>
  %e = memref.alloca() : memref<4xf32>
  %kept = arith.mulf %x, %x : f32  // want useful: useful
  %aside = arith.mulf %y, %y : f32  // want useful: not useful
  %lost = arith.addf %y, %y : f32  // want useful: not useful
  linalg.fill ins(%kept : f32) outs(%a : memref<4xf32>)
  linalg.fill ins(%aside : f32) outs(%b : memref<4xf32>)
  linalg.fill ins(%lost : f32) outs(%c : memref<4xf32>)
  linalg.generic {indexing_maps = [#id, #id, #id, #id], iterator_types = ["parallel"]}
      ins(%a, %b : memref<4xf32>, memref<4xf32>) outs(%c, %d : memref<4xf32>, memref<4xf32>) {
  ^bb0(%p: f32, %q: f32, %u: f32, %v: f32):
    %one = arith.negf %p : f32  // want varied: varied  // want useful: useful
    %two = arith.negf %q : f32  // want varied: not varied  // want useful: not useful
    linalg.yield %one, %two : f32, f32
  }
  memref.copy %c, %e : memref<4xf32> to memref<4xf32>
  %t = bufferization.to_tensor %e : memref<4xf32> to tensor<4xf32>
  %0 = tensor.extract %t[%i] : tensor<4xf32>  // want varied: varied
  return %0 : f32
}
memref.global "private" @saved : memref<f32> = dense<0.0>
func.func private @elsewhere(memref<f32>) -> f32
func.func @escapes(%x: f32 {enzyme.active}) -> (f32, memref<f32>) {
  %global = memref.get_global @saved : memref<f32>
  %shown = memref.alloca() : memref<f32>
  %made = memref.alloc() : memref<f32>
  %0 = arith.negf %x : f32  // want useful: useful
  %1 = arith.negf %x : f32  // want useful: useful
  %2 = arith.negf %x : f32  // want useful: useful
  memref.store %0, %shown[] : memref<f32>
  %r = call @elsewhere(%shown) : (memref<f32>) -> f32  // want varied: varied
  memref.store %1, %global[] : memref<f32>
  memref.store %2, %made[] : memref<f32>
  return %r, %made : f32, memref<f32>
}
