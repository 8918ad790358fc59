#id = affine_map<(i) -> (i)>
#all = affine_map<(i) -> ()>

func.func @counters(%n: index, %step: index, %small: i8) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c10 = arith.constant 10 : index
  %huge = arith.constant 9223372036854775807 : index
  %far = arith.constant 9223372036854775805 : index
  scf.parallel (%i) = (%c0) to (%c10) step (%c3) { // want range: %i = [0, 9]
  }
  scf.parallel (%i) = (%c0) to (%c3) step (%c10) { // want constant: %i = 0
  }
  scf.forall (%i, %j) = (2, 0) to (8, 4) step (2, 1) { // want range: %i = [2, 6]; %j = [0, 3]
  }
  affine.parallel (%i) = (1) to (min(20, 7)) { // want range: %i = [1, 6]
  }
  // Lowered code goes on past a step that is not positive, or that wraps the counter.
  scf.parallel (%i) = (%c0) to (%c10) step (%step) { // want range: %i = ?
  }
  scf.parallel (%i) = (%far) to (%huge) step (%c3) { // want range: %i = ?  // want constant: %i = ?
  }
  return
}

func.func @bodies(%bytes: tensor<8xi8>, %out: tensor<8xi32>, %at: index, %m: memref<8xi32>) {
  %zero = arith.constant dense<0> : tensor<i32>
  // want range: %wide = [0, 262]
  %wide = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%bytes : tensor<8xi8>) outs(%out : tensor<8xi32>) {
  ^bb0(%x: i8, %old: i32):
    %i = linalg.index 0 : index // want range: [0, 7]
    %offset = arith.index_cast %i : index to i32
    %y = arith.extui %x : i8 to i32
    %z = arith.addi %y, %offset : i32
    linalg.yield %z : i32
  } -> tensor<8xi32>
  %part = tensor.extract_slice %wide[2] [4] [1] : tensor<8xi32> to tensor<4xi32> // want range: [0, 262]
  %one = tensor.extract %part[%at] : tensor<4xi32> // want range: [0, 262]
  // want range: %most = [0, 262]
  %most = linalg.generic {indexing_maps = [#id, #all], iterator_types = ["reduction"]}
      ins(%wide : tensor<8xi32>) outs(%zero : tensor<i32>) {
  ^bb0(%x: i32, %s: i32):
    %y = arith.maxsi %x, %s : i32
    linalg.yield %y : i32
  } -> tensor<i32>
  // want range: %sum = ?
  %sum = linalg.generic {indexing_maps = [#id, #all], iterator_types = ["reduction"]}
      ins(%wide : tensor<8xi32>) outs(%zero : tensor<i32>) {
  ^bb0(%x: i32, %s: i32):
    %y = arith.addi %x, %s : i32
    linalg.yield %y : i32
  } -> tensor<i32>
  // Narrowing wins back what widening gave up.
  // want range: %capped = [1, 101]
  %capped = linalg.generic {indexing_maps = [#id, #all], iterator_types = ["reduction"]}
      ins(%wide : tensor<8xi32>) outs(%zero : tensor<i32>) {
  ^bb0(%x: i32, %s: i32):
    %c1 = arith.constant 1 : i32
    %c100 = arith.constant 100 : i32
    %low = arith.minui %s, %c100 : i32
    %y = arith.addi %low, %c1 : i32
    linalg.yield %y : i32
  } -> tensor<i32>
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%wide : tensor<8xi32>) outs(%m : memref<8xi32>) {
  ^bb0(%x: i32, %loaded: i32): // want range: [0, 262]; ?
    linalg.yield %x : i32
  }
  return
}

func.func @empty_spaces(%n: index, %t: tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %five = arith.constant 5 : i32
  %nine = arith.constant 9 : i32
  %start = arith.constant dense<5> : tensor<i32>
  // want range: %maybe = [5, 9]  // want constant: %maybe = ?
  %maybe = linalg.generic {indexing_maps = [#id, #all], iterator_types = ["reduction"]}
      ins(%t : tensor<?xi32>) outs(%start : tensor<i32>) {
  ^bb0(%x: i32, %s: i32):
    linalg.yield %nine : i32
  } -> tensor<i32>
  // want constant: %never = 5
  %never = scf.parallel (%i) = (%c1) to (%c0) step (%c1) init (%five) -> i32 {
    scf.reduce(%nine : i32) {
    ^bb0(%a: i32, %b: i32):
      %y = arith.addi %a, %b : i32
      scf.reduce.return %y : i32
    }
  }
  return
}

func.func @extents(%n: index, %x: f32) {
  %c0 = arith.constant 0 : index
  %c6 = arith.constant 6 : index
  %two = arith.constant 2 : i32
  %zero = arith.constant dense<0> : tensor<i32>
  %empty = tensor.empty(%c6) : tensor<?xi32>
  %twos = linalg.fill ins(%two : i32) outs(%empty : tensor<?xi32>) -> tensor<?xi32> // want constant: %twos = dense<2>
  %fours = arith.addi %twos, %twos : tensor<?xi32> // want constant: dense<4>
  %both = tensor.concat dim(0) %fours, %fours : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  %length = tensor.dim %both, %c0 : tensor<?xi32> // want constant: 12
  // want constant: %sum = dense<48>
  %sum = linalg.reduce { arith.addi } ins(%both : tensor<?xi32>) outs(%zero : tensor<i32>) dimensions = [0]
  %any = tensor.splat %two[%n] : tensor<?xi32> // want constant: dense<2>
  %unknown = tensor.dim %any, %c0 : tensor<?xi32> // want constant: ?
  return
}

func.func @launch(%n: index) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  // want range: %bx = [0, 3]; %tx = [0, 31]; %tz = [0, 0]
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c4, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %n, %sz = %c1) {
    %size = gpu.block_dim x // want constant: 32
    %other = gpu.block_dim y // want constant: ?
    scf.forall (%i) in (2) {
      %id = gpu.global_id x // want range: [0, 127]
    }
    gpu.terminator
  }
  return
}

gpu.module @kernels {
  gpu.func @known() kernel attributes {known_block_size = array<i32: 64, 2, 1>} {
    %x = gpu.thread_id x // want range: [0, 63]
    %y = gpu.block_dim y // want range: [2, 2]
    %block = gpu.block_id x // want range: ?
    %bounded = gpu.block_id x upper_bound 8 // want range: [0, 7]
    gpu.return
  }
}
