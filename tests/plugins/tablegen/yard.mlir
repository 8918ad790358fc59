module {
  func.func @f(%x: i8, %y: i16, %n: i32, %i: index, %shelf: memref<4x4xf32>) {
    %c = yard.constant {tag} 7 : i8
    %a = yard.add %x, %c : i8
    %b = yard.add exact %x, %c care<cellar, upright> : i8
    %s = yard.sum %a, %b, %c : i8
    %p = yard.compare less %a, %b : i8
    %q = yard.compare "just so" %a, %b on "left|right" : i8
    %crate = yard.pack quick %x at <1, 2> : <i8>
    %t = yard.label %crate{#yard.place<0, 0> ? "a\22b" * 1.500000e+00} : !yard.crate<i8>
    %u = yard.label %crate{#yard.place<0, 0> ? "" * 2.000000e+00} as f16 {copies = 2 : i64} : !yard.crate<i8>
    %item = yard.load %shelf[%i, 3] : memref<4x4xf32>
    yard.ship now
    yard.ship after %t goods(%x, %y : i8, i16) limit %n urgent by @g route [3]
    %k:3 = yard.sort (%x, %y), (), (%n) : (i8, i16), (), (i32) kept i8, i8 left f32
    %l = yard.sort (%x) : (i8) left f32
    %z:2 = yard.zip[%x, %a] [%y, %y] -> i32, f32
    yard.call @g(%n) : (i32) -> ()
    %r = yard.call quiet @a::@b(%n, %x) <{tries = 1 : i32, why = "so"}> {tag} : (i32, i8) -> f32
    yard.shed @empty attributes {tag}
    yard.shed @full {
      yard.end %x : i8
    } night {
    } others {
    ^bb0(%v: i8):
      yard.ship now
    }, {
    }
    yard.range(to %i to %i) -1 end
    %plain = "yard.plain"() : () -> i8
    yard.fork ^one[^two, ^one]
  ^one:
    yard.fork ^two[]
  ^two:
    return
  }
}
