// Flags, types and dialects.

func.func @flags(%x: i8, %f: f32) {
  %one = arith.constant 1 : i8
  %mask = arith.constant 127 : i8
  %small = arith.andi %x, %mask : i8                 // want range: [0, 127] // want known-bits: 0b0???????
  %wraps = arith.addi %small, %one : i8              // want range: unsigned [1, 128] // want known-bits: ?
  %nsw = arith.addi %small, %one overflow<nsw> : i8  // want range: [1, 127] // want known-bits: 0b0???????
  %always = arith.addi %mask, %one overflow<nsw> : i8  // want range: poison // want known-bits: poison
  %frozen = llvm.freeze %always : i8                 // want range: ? // want known-bits: ?
  %wide = arith.extsi %wraps : i8 to i16             // want range: [-128, 127] unsigned [1, 65408]
  %same = llvm.urem %x, %mask : i8                   // want range: [0, 126]
  %sum, %carry = arith.addui_extended %small, %small : i8, i1  // want range: unsigned [0, 254]; [0, 0]
  %low, %high = arith.mului_extended %small, %small : i8       // want range: ?; [0, 63]
  %float = arith.addf %f, %f : f32                   // want range: ?
  %bits = arith.bitcast %float : f32 to i32          // want range: ?
  return
}

func.func @lanes(%v: vector<4xi8>) {
  %masks = arith.constant dense<[2, 6, 10, 14]> : vector<4xi8>  // want range: [2, 14] // want known-bits: 0b0000??10
  %kept = arith.andi %v, %masks : vector<4xi8>       // want range: [0, 14]
  return
}

// Without a given width, an index op must be right with 32 bits and with 64.
func.func @index(%x: index, %byte: i8) {
  %big = index.constant 4294967296
  %limit = index.constant 256
  %small = index.castu %byte : i8 to index           // want range: [0, 255]
  %sure = index.cmp ult(%small, %limit)              // want range: [1, 1]
  %unsure = index.cmp ult(%small, %big)              // want range: ?
  %half = index.divu %big, %limit                    // want range: [0, 16777216]
  %wide = index.casts %big : index to i128           // want range: [0, 4294967296]
  %width = index.sizeof                              // want range: [32, 64]
  return
}
