// A global with no model also keeps what a call leaves in it.
"ml_program.global"() <{is_mutable, sym_name = "g", sym_visibility = "private", type = tensor<4xi32>, value = dense<0> : tensor<4xi32>}> : () -> ()
func.func @f(%s: tensor<4xi32> {secret.secret}) {
  ml_program.global_store @g = %s : tensor<4xi32>
  %leak = ml_program.global_load @g : tensor<4xi32>  // want secretness: %leak = secret
  return
}
func.func @g2() {
  %leak = ml_program.global_load @g : tensor<4xi32>  // want secretness: %leak = secret
  return
}
