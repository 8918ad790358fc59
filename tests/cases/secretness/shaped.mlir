#id = affine_map<(i) -> (i)>
#all = affine_map<(i) -> ()>
func.func @buffers(%s: memref<4xi32> {secret.secret}, %k: i32 {secret.secret}, %p: i32, %i: index) {
  %open = memref.alloc() : memref<4xi32>
  %a = memref.alloc() : memref<4xi32>
  %b = memref.alloc() : memref<4xi32>
  linalg.fill ins(%p : i32) outs(%open : memref<4xi32>)
  linalg.fill ins(%k : i32) outs(%b : memref<4xi32>)
  linalg.generic {indexing_maps = [#id, #id, #id, #id], iterator_types = ["parallel"]}
      ins(%s, %open : memref<4xi32>, memref<4xi32>) outs(%a, %b : memref<4xi32>, memref<4xi32>) {
  ^bb0(%x: i32, %y: i32, %u: i32, %v: i32):
    %old = arith.addi %u, %y : i32  // want secretness: public
    %mixed = arith.addi %x, %old : i32  // want secretness: secret
    %square = arith.muli %y, %y : i32  // want secretness: public
    linalg.yield %mixed, %square : i32, i32
  }
  %0 = memref.load %a[%i] : memref<4xi32>  // want secretness: secret
  %1 = memref.load %b[%i] : memref<4xi32>  // want secretness: public
  %sum = memref.alloca() : memref<i32>
  memref.store %p, %sum[] : memref<i32>
  linalg.generic {indexing_maps = [#id, #all], iterator_types = ["reduction"]}
      ins(%a : memref<4xi32>) outs(%sum : memref<i32>) {
  ^bb0(%x: i32, %total: i32):
    %twice = arith.addi %total, %total : i32  // want secretness: secret
    %next = arith.addi %twice, %x : i32
    linalg.yield %next : i32
  }
  %2 = memref.load %sum[] : memref<i32>  // want secretness: secret
  memref.store %p, %sum[] : memref<i32>
  linalg.dot ins(%b, %open : memref<4xi32>, memref<4xi32>) outs(%sum : memref<i32>)
  %3 = memref.load %sum[] : memref<i32>  // want secretness: public
  linalg.dot ins(%a, %open : memref<4xi32>, memref<4xi32>) outs(%sum : memref<i32>)
  %4 = memref.load %sum[] : memref<i32>  // want secretness: secret
  linalg.copy ins(%open : memref<4xi32>) outs(%a : memref<4xi32>)
  %5 = memref.load %a[%i] : memref<4xi32>  // want secretness: public
  return
}
func.func @dynamic(%s: memref<?xf32> {secret.secret}, %p: memref<?xf32>, %n: index, %i: index) {
  %a = memref.alloc(%n) : memref<?xf32>
  %b = memref.alloc(%n) : memref<?xf32>
  linalg.add ins(%s, %p : memref<?xf32>, memref<?xf32>) outs(%a : memref<?xf32>)
  linalg.add ins(%p, %p : memref<?xf32>, memref<?xf32>) outs(%b : memref<?xf32>)
  %0 = memref.load %a[%i] : memref<?xf32>  // want secretness: secret
  %1 = memref.load %b[%i] : memref<?xf32>  // want secretness: public
  return
}
func.func @vectors(%s: vector<4xi32> {secret.secret}, %m: vector<4xi1> {secret.secret}, %k: i32 {secret.secret},
                   %v: vector<4xi32>, %all: vector<4xi1>, %p: i32, %i: index) {
  %a = memref.alloc() : memref<8xi32>
  %b = memref.alloc() : memref<8xi32>
  vector.transfer_write %s, %a[%i] : vector<4xi32>, memref<8xi32>
  vector.store %v, %b[%i] : memref<8xi32>, vector<4xi32>
  %0 = vector.load %a[%i] : memref<8xi32>, vector<4xi32>  // want secretness: secret
  %1 = vector.transfer_read %b[%i], %p : memref<8xi32>, vector<4xi32>  // want secretness: public
  %2 = vector.transfer_read %b[%i], %k : memref<8xi32>, vector<4xi32>  // want secretness: secret
  %3 = vector.gather %b[%i] [%s], %all, %v : memref<8xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>  // want secretness: secret
  %4 = vector.gather %b[%i] [%v], %all, %v : memref<8xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>  // want secretness: public
  %5 = vector.mask %m { vector.transfer_read %b[%i], %p : memref<8xi32>, vector<4xi32> } : vector<4xi1> -> vector<4xi32>  // want secretness: %5 = secret
  vector.maskedstore %b[%i], %m, %v : memref<8xi32>, vector<4xi1>, vector<4xi32>
  %6 = memref.load %b[%i] : memref<8xi32>  // want secretness: secret
  %c = memref.alloc() : memref<8xi32>
  vector.mask %m { vector.transfer_write %v, %c[%i] : vector<4xi32>, memref<8xi32> } : vector<4xi1>
  %7 = memref.load %c[%i] : memref<8xi32>  // want secretness: secret
  %8 = vector.reduction <add>, %s : vector<4xi32> into i32  // want secretness: secret
  %9 = vector.broadcast %p : i32 to vector<4xi32>  // want secretness: public
  return
}
func.func @tensors(%s: tensor<4xi32> {secret.secret}, %j: index {secret.secret}, %k: i32 {secret.secret},
                   %t: tensor<4xi32>, %d: tensor<?xi32>, %p: i32, %i: index) {
  %0 = tensor.extract %t[%j] : tensor<4xi32>  // want secretness: secret
  %1 = tensor.insert %k into %t[%i] : tensor<4xi32>  // want secretness: secret
  %2 = tensor.insert %p into %t[%i] : tensor<4xi32>  // want secretness: public
  %3 = tensor.pad %d low[%i] high[1] { ^bb0(%x: index): tensor.yield %p : i32 } : tensor<?xi32> to tensor<?xi32>
  %4 = tensor.pad %d low[%j] high[1] { ^bb0(%x: index): tensor.yield %p : i32 } : tensor<?xi32> to tensor<?xi32>
  %5 = tensor.extract %3[%i] : tensor<?xi32>  // want secretness: public
  %6 = tensor.extract %4[%i] : tensor<?xi32>  // want secretness: secret
  %7 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%d : tensor<?xi32>) outs(%d : tensor<?xi32>) {
  ^bb0(%x: i32, %y: i32):
    %at = linalg.index 0 : index  // want secretness: public
    %z = tensor.extract %s[%at] : tensor<4xi32>  // want secretness: secret
    linalg.yield %z : i32
  } -> tensor<?xi32>
  %8 = tensor.extract %7[%i] : tensor<?xi32>  // want secretness: secret
  %9 = linalg.map ins(%t : tensor<4xi32>) outs(%s : tensor<4xi32>) (%x: i32, %y: i32) { linalg.yield %x : i32 }
  %10 = tensor.extract %9[%i] : tensor<4xi32>  // want secretness: public
  %11 = linalg.fill ins(%p : i32) outs(%s : tensor<4xi32>) -> tensor<4xi32>  // want secretness: %11 = public
  %12:2 = scf.forall (%x) in (4) shared_outs(%u = %t, %v = %t) -> (tensor<4xi32>, tensor<4xi32>) {
    %hidden = tensor.extract_slice %s[%x] [1] [1] : tensor<4xi32> to tensor<1xi32>
    %open = tensor.extract_slice %t[%x] [1] [1] : tensor<4xi32> to tensor<1xi32>  // want secretness: public
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %hidden into %u[%x] [1] [1] : tensor<1xi32> into tensor<4xi32>
      tensor.parallel_insert_slice %open into %v[%x] [1] [1] : tensor<1xi32> into tensor<4xi32>
    }
  }
  %13 = tensor.extract %12#0[%i] : tensor<4xi32>  // want secretness: secret
  %14 = tensor.extract %12#1[%i] : tensor<4xi32>  // want secretness: public
  return
}
func.func @launch(%s: memref<4xi32> {secret.secret}, %p: i32, %n: index) {
  %a = memref.alloc() : memref<4xi32>
  %b = memref.alloc() : memref<4xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %lane = gpu.lane_id  // want secretness: public
    %id = gpu.thread_id x  // want secretness: public
    %x = memref.load %s[%tx] : memref<4xi32>
    memref.store %x, %a[%tx] : memref<4xi32>
    memref.store %p, %b[%id] : memref<4xi32>
    gpu.terminator
  }
  %0 = memref.load %a[%n] : memref<4xi32>  // want secretness: secret
  %1 = memref.load %b[%n] : memref<4xi32>  // want secretness: public
  return
}
gpu.module @kernels {
  gpu.func @kernel(%s: i32 {secret.secret}, %m: memref<4xi32>, %i: index) kernel {
    %0 = memref.load %m[%i] : memref<4xi32>  // want secretness: public
    memref.store %s, %m[%i] : memref<4xi32>
    %1 = memref.load %m[%i] : memref<4xi32>  // want secretness: secret
    gpu.return
  }
}
