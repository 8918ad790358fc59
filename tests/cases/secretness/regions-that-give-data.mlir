// Regions with no effects run there and then, even if their op has no model.
func.func @f(%pc: tensor<i1>, %a: tensor<4xi32>, %b: tensor<4xi32>, %k: tensor<4xi32> {secret.secret}, %sc: tensor<i1> {secret.secret}) {
  %clean = "tosa.cond_if"(%pc) ({  // want secretness: %clean = public
    tosa.yield %a : tensor<4xi32>
  }, {
    tosa.yield %b : tensor<4xi32>
  }) : (tensor<i1>) -> tensor<4xi32>
  %leak = "tosa.cond_if"(%sc) ({  // want secretness: %leak = secret
    tosa.yield %a : tensor<4xi32>
  }, {
    tosa.yield %b : tensor<4xi32>
  }) : (tensor<i1>) -> tensor<4xi32>
  return
}
func.func @g(%pc: tensor<i1>, %a: tensor<4xi32>, %k: tensor<4xi32> {secret.secret}) {
  %leak = "tosa.cond_if"(%pc) ({  // want secretness: %leak = secret
    tosa.yield %a : tensor<4xi32>
  }, {
    tosa.yield %k : tensor<4xi32>
  }) : (tensor<i1>) -> tensor<4xi32>
  return
}
