module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @kernel(%x: i32) kernel {
      %id = gpu.thread_id x  // want secretness: public
      %y = arith.addi %x, %x : i32  // want secretness: secret
      gpu.return
    }
  }
  func.func @f(%s: i32 {secret.secret}, %n: index) {
    gpu.launch_func @kernels::@kernel blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%s : i32)
    return
  }
}
