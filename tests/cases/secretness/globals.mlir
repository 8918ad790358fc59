memref.global "private" @key : memref<i32> = dense<0>
memref.global "private" @derived : memref<i32> = dense<0>
memref.global "private" @count : memref<i32> = dense<0>
memref.global "private" @scratch : memref<i32> = dense<0>
memref.global "private" constant @table : memref<2xi32> = dense<[3, 4]>
func.func @use(%i: index, %s: index {secret.secret}) {
  %derived = memref.get_global @derived : memref<i32>
  %count = memref.get_global @count : memref<i32>
  %scratch = memref.get_global @scratch : memref<i32>
  %table = memref.get_global @table : memref<2xi32>
  %0 = memref.load %derived[] : memref<i32>  // want secretness: secret
  %1 = memref.load %count[] : memref<i32>  // want secretness: public
  %2 = memref.load %scratch[] : memref<i32>  // want secretness: public
  %3 = memref.load %table[%i] : memref<2xi32>  // want secretness: public
  %4 = memref.load %table[%s] : memref<2xi32>  // want secretness: secret
  return
}
func.func @derive() {
  %derived = memref.get_global @derived : memref<i32>
  %x = call @get_key() : () -> i32  // want secretness: secret
  memref.store %x, %derived[] : memref<i32>
  return
}
func.func private @get_key() -> i32 {
  %key = memref.get_global @key : memref<i32>
  %x = memref.load %key[] : memref<i32>
  return %x : i32
}
func.func private @set_key(%x: i32) {
  %key = memref.get_global @key : memref<i32>
  memref.store %x, %key[] : memref<i32>
  return
}
func.func @set(%s: i32 {secret.secret}, %p: i32, %out: memref<i32>) {
  %key = memref.get_global @key : memref<i32>
  %count = memref.get_global @count : memref<i32>
  %scratch = memref.get_global @scratch : memref<i32>
  call @set_key(%p) : (i32) -> ()
  %0 = call @get_key() : () -> i32  // want secretness: public
  call @set_key(%s) : (i32) -> ()
  %1 = memref.load %key[] : memref<i32>  // want secretness: secret
  memref.store %p, %count[] : memref<i32>
  memref.store %s, %scratch[] : memref<i32>
  memref.store %p, %scratch[] : memref<i32>
  memref.store %s, %out[] : memref<i32>
  %2 = memref.load %count[] : memref<i32>  // want secretness: public
  return
}
