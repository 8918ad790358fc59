// TRAP: A store through the result of an if may write the buffer that an invariant load reads.
// OUTPUT: 9206202061127942230
module {
  func.func @f0(%v1: index, %v2: i32, %v3: i32, %v4: i128) -> i32 {
    %c2 = arith.constant 2 : index
    %v14 = memref.alloca(%c2) : memref<?xi32>
    %c2_0 = arith.constant 2 : index
    %c2_1 = arith.constant 2 : index
    %c-2147483647_i32 = arith.constant -2147483647 : i32
    %c-1_i32 = arith.constant -1 : i32
    %c0_i32_0 = arith.constant 0 : i32
    %c0_i32_1 = arith.constant 0 : i32
    cf.br ^bb44(%c0_i32_1, %c2_1, %c2_0 : i32, index, index)
  ^bb44(%v51: i32, %v52: index, %v53: index):
    cf.br ^bb43(%c2_0, %v52 : index, index)
  ^bb43(%v99: index, %v100: index):
    %c19_i128 = arith.constant 19 : i128
    %v108 = arith.constant 68 : i8
    %v115, %v116, %v117 = scf.while (%v109 = %v108, %v110 = %v4, %v111 = %c0_i32_0) : (i8, i128, i32) -> (i128, i8, i128) {
      %c2_2 = arith.constant 2 : index
      %v122 = memref.alloca(%c2_2) : memref<?xi32>
      %true = arith.constant true
      %v131 = scf.if %true -> (memref<?xi32>) {
        scf.yield %v14 : memref<?xi32>
      } else {
        scf.yield %v122 : memref<?xi32>
      }
      %v132 = arith.constant 1 : index
      memref.store %c-2147483647_i32, %v131[%v132] : memref<?xi32>
      %v133 = arith.constant 1 : index
      %v134 = memref.load %v14[%v133] : memref<?xi32>
      %v135 = arith.extsi %v134 : i32 to i128
      %v136 = arith.xori %c19_i128, %v135 : i128
      %false = arith.constant false
      scf.condition(%false) %v136, %v109, %v136 : i128, i8, i128
    } do {
    ^bb0(%v112: i128, %v113: i8, %v114: i128):
      %c0_i8 = arith.constant 0 : i8
      scf.yield %c0_i8, %v114, %c-1_i32 : i8, i128, i32
    }
    %c9206202063275425860_i64 = arith.constant 9206202063275425860 : i64
    %v154 = arith.trunci %v115 : i128 to i64
    %v155 = arith.addi %c9206202063275425860_i64, %v154 : i64
    vector.print %v155 : i64
    return %c-1_i32 : i32
  }
  func.func @main() {
    %c9223372036854775807 = arith.constant 9223372036854775807 : index
    %c19_i32 = arith.constant 19 : i32
    %c-1_i32 = arith.constant -1 : i32
    %c19_i128 = arith.constant 19 : i128
    %v12 = call @f0(%c9223372036854775807, %c19_i32, %c-1_i32, %c19_i128) : (index, i32, i32, i128) -> i32
    %c-32_i128 = arith.constant -32 : i128
    %v35 = arith.constant 0 : i32
    %v36 = arith.constant 0x8000000000000000 : f64
    %v37 = arith.constant dense<[0, -25247]> : vector<2xi16>
    cf.br ^bb29(%v35, %c-32_i128, %v36, %v37 : i32, i128, f64, vector<2xi16>)
  ^bb29(%v38: i32, %v39: i128, %v40: f64, %v41: vector<2xi16>):
    cf.br ^bb31(%v39, %v40, %v41 : i128, f64, vector<2xi16>)
  ^bb31(%v101: i128, %v102: f64, %v103: vector<2xi16>):
    return
  }
}
