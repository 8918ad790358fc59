"""The example that infers shapes and changes types, against MLIR's verifier and real runs."""

from kildall.plugins import Registry, optimize, parse, to_text
from kildall.plugins.testing import check_wants
from support import ROOT, mlir_opt, needs_llvm, run_mlir

REGISTRY = Registry([ROOT / "examples/analyses/shapes.py"])

PROGRAM = """
func.func private @twice(%t: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = arith.addf %t, %t : tensor<?x?xf32>  // want shapes: [2, 3]
  return %r : tensor<?x?xf32>
}
func.func private @disagree(%t: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = math.absf %t : tensor<?x?xf32>  // want shapes: [2, ?]
  return %r : tensor<?x?xf32>
}
func.func private @unranked(%t: tensor<*xf32>) -> tensor<*xf32> {
  return %t : tensor<*xf32>
}
func.func @public(%t: tensor<2x3xf32>) -> tensor<?x?xf32> {
  %d = tensor.cast %t : tensor<2x3xf32> to tensor<?x?xf32>
  %r = arith.negf %d : tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
func.func @show(%t: tensor<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %t, %c1 : tensor<?x?xf32>
  %x = tensor.extract %t[%c1, %c0] : tensor<?x?xf32>
  vector.print %n : index
  vector.print %x : f32
  return
}
func.func @work(%flag: i1, %trips: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %k = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
  %a = tensor.cast %k : tensor<2x3xf32> to tensor<?x?xf32>
  %b = call @twice(%a) : (tensor<?x?xf32>) -> tensor<?x?xf32>  // want shapes: [2, 3]
  %rows = tensor.dim %b, %c0 : tensor<?x?xf32>
  %columns = arith.addi %rows, %c1 : index
  %e = tensor.empty(%columns, %rows) : tensor<?x?xf32>  // want shapes: [3, 2]
  %t = linalg.transpose ins(%b : tensor<?x?xf32>) outs(%e : tensor<?x?xf32>) permutation = [1, 0]
  %s = tensor.empty(%rows, %rows) : tensor<?x?xf32>
  %z = linalg.fill ins(%zero : f32) outs(%s : tensor<?x?xf32>) -> tensor<?x?xf32>
  %m = linalg.matmul ins(%a, %t : tensor<?x?xf32>, tensor<?x?xf32>) outs(%z : tensor<?x?xf32>)
    -> tensor<?x?xf32>
  %p = call @disagree(%m) : (tensor<?x?xf32>) -> tensor<?x?xf32>
  %q = call @disagree(%b) : (tensor<?x?xf32>) -> tensor<?x?xf32>
  // want shapes: %j = [2, ?]
  %j = scf.if %flag -> tensor<?x?xf32> {
    scf.yield %m : tensor<?x?xf32>
  } else {
    scf.yield %a : tensor<?x?xf32>
  }
  %same, %grown = scf.for %i = %c0 to %trips step %c1 iter_args(%x = %m, %y = %a)
      -> (tensor<?x?xf32>, tensor<?x?xf32>) {
    %next = arith.mulf %x, %m : tensor<?x?xf32>  // want shapes: [2, 2]
    %wider = tensor.concat dim(1) %y, %a : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    scf.yield %next, %wider : tensor<?x?xf32>, tensor<?x?xf32>
  }
  %chosen = arith.select %flag, %a, %m : tensor<?x?xf32>  // want shapes: [2, ?]
  %slice = tensor.extract_slice %a[0, 1] [%rows, %rows] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
  %any = tensor.cast %slice : tensor<?x?xf32> to tensor<*xf32>
  %back = call @unranked(%any) : (tensor<*xf32>) -> tensor<*xf32>  // want shapes: [2, 2]
  %ranked = tensor.cast %back : tensor<*xf32> to tensor<?x?xf32>
  %outer = call @public(%k) : (tensor<2x3xf32>) -> tensor<?x?xf32>
  SHOW
  cf.cond_br %flag, ^end(%a : tensor<?x?xf32>), ^other
^other:
  cf.br ^end(%outer : tensor<?x?xf32>)
^end(%last: tensor<?x?xf32>):  // want shapes: [2, 3]
  call @show(%last) : (tensor<?x?xf32>) -> ()
  return
}
func.func @main() {
  %true = arith.constant true
  %false = arith.constant false
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  call @work(%true, %c2) : (i1, index) -> ()
  call @work(%false, %c0) : (i1, index) -> ()
  return
}
""".replace(
    "SHOW",
    "\n".join(
        f"call @show(%{name}) : (tensor<?x?xf32>) -> ()"
        for name in ("p", "q", "j", "same", "grown", "chosen", "ranked")
    ),
)


def refined(text):
    module = parse(text, registry=REGISTRY)
    optimize(module, "refine-shapes")
    return to_text(module)


def test_shapes_cross_joins_loops_and_calls():
    check_wants(PROGRAM, registry=REGISTRY)


def test_only_private_signatures_change():
    text = refined(PROGRAM)
    assert "@twice(%t: tensor<2x3xf32>) -> tensor<2x3xf32>" in text
    assert "@disagree(%t: tensor<2x?xf32>) -> tensor<2x?xf32>" in text
    assert "@unranked(%t: tensor<2x2xf32>) -> tensor<2x2xf32>" in text
    assert "@public(%t: tensor<2x3xf32>) -> tensor<?x?xf32>" in text
    assert "-> (tensor<2x2xf32>, tensor<2x?xf32>)" in text


def test_a_second_run_changes_nothing():
    assert not optimize(parse(refined(PROGRAM), registry=REGISTRY), "refine-shapes")


@needs_llvm
def test_the_program_prints_the_same():
    assert run_mlir(refined(PROGRAM)) == run_mlir(PROGRAM)


T = "tensor<?xf32>"
# Each is valid only while the extents of %four and %five are hidden, or ties its types otherwise.
TIED = [
    f"%r = arith.addf %four, %five : {T}",
    f"%r = arith.addf %four, %one : {T}",
    f"%r = arith.addf %four, %any : {T}",
    f"%r = arith.cmpf olt, %four, %four : {T}",
    f"%r = tosa.add %four, %five : ({T}, {T}) -> {T}",
    f"%r = tosa.add %four, %one : ({T}, {T}) -> {T}",
    f"%r = tensor.cast %four : {T} to tensor<5xf32>",
    f"%r = tensor.extract_slice %four[3] [2] [1] : {T} to tensor<2xf32>",
    f"%r = tensor.insert_slice %one into %four[0] [%n] [1] : {T} into {T}",
    f"%r = tensor.expand_shape %four [[0, 1]] output_shape [%n, 2] : {T} into tensor<?x2xf32>",
    f"%r = linalg.map {{ arith.negf }} ins(%four : {T}) outs(%five : {T})",
    f"%r = linalg.map {{ arith.negf }} ins(%four : {T}) outs(%any : {T})",
    f"%r = linalg.conv_1d ins(%four, %five : {T}, {T}) outs(%four : {T}) -> {T}",
    f"%r = linalg.conv_1d ins(%five, %one : {T}, {T}) outs(%four : {T}) -> {T}",
    f"""%u = tensor.cast %four : {T} to tensor<*xf32>
    %c2 = arith.constant 2 : index
    %r = tensor.dim %u, %c2 : tensor<*xf32>""",
    f"""%r = scf.forall (%i) in (2) shared_outs(%o = %four) -> {T} {{
      scf.forall.in_parallel {{
        tensor.parallel_insert_slice %one into %o[%i] [%n] [1] : {T} into {T}
      }}
    }}""",
    f"""%r = scf.while (%x = %four) : ({T}) -> {T} {{
      scf.condition(%c) %x : {T}
    }} do {{
    ^bb0(%y: {T}):
      scf.yield %five : {T}
    }}""",
    f"""%true = arith.constant true
    %r = scf.if %true -> {T} {{ scf.yield %four : {T} }} else {{ scf.yield %five : {T} }}
    %s = arith.negf %r : {T}""",
    f"%r = affine.for %i = 0 to 2 iter_args(%x = %four) -> {T} {{ affine.yield %x : {T} }}",
    f'%r = "some.op"(%four) : ({T}) -> {T}',
    f"%r = func.call @external(%four) : ({T}) -> {T}",
    f"%f = func.constant @taken : ({T}) -> {T}\n%r = func.call @taken(%four) : ({T}) -> {T}",
]


@needs_llvm
def test_types_that_must_stay_do():
    casts = "\n".join(
        f"%{name} = tensor.cast %t{n} : tensor<{n}xf32> to {T}"
        for name, n in (("one", 1), ("four", 4), ("five", 5))
    )
    tensors = ", ".join(f"%t{n}: tensor<{n}xf32>" for n in (1, 4, 5))
    text = f"""func.func private @external({T}) -> {T}
    func.func private @taken(%t: {T}) -> {T} {{ return %t : {T} }}\n""" + "\n".join(
        f"func.func @f{at}({tensors}, %any: {T}, %n: index, %c: i1) {{\n{casts}\n{ops}\nreturn\n}}"
        for at, ops in enumerate(TIED)
    )
    mlir_opt(refined(mlir_opt(text, "--mlir-print-op-generic")))
