# Wanted: %r and %k are secret, or else an error saying that these transfers can never run.
from kildall.dataflow import SparseForward, transfer
from kildall.ir import op_name, walk
from kildall.lattices import Powerset
from kildall.plugins import analyze, parse

SECRET = frozenset({"secret"})


class Secret(SparseForward):
    name, lattice = "secret", Powerset(SECRET)

    @transfer("constant")
    def constant(self, bits):
        return frozenset()

    @transfer("scf.if")  # Implicit flow.
    def branch(self, condition):
        return condition

    @transfer("func.call")  # A source named by its callee.
    def source(self, *arguments):
        return SECRET


m = parse("""func.func private @key() -> i32 {
  %v = arith.constant 77 : i32
  return %v : i32
}
func.func @f(%s: i1) -> (i32, i32) {
  %a = arith.constant 0 : i32
  %b = arith.constant 1 : i32
  %r = scf.if %s -> i32 { scf.yield %a : i32 } else { scf.yield %b : i32 }
  %k = call @key() : () -> i32
  return %r, %k : i32, i32
}""")
facts = analyze(m, Secret())
got = {
    op_name(op): facts[op.results[0]] for op in walk(m) if op_name(op) in ("scf.if", "func.call")
}
assert all(fact == SECRET for fact in got.values()), got
