"""What passes leave alone because of an attribute, a target or another thread, and what not."""

import pytest

from kildall.plugins import Registry, analyze, optimize, parse, to_text
from support.transforms import returned, transformed


@pytest.mark.parametrize(
    ("attribute", "result"),
    [("exact", "?"), ("mode = 1", "?"), ("acme.mode = 1", "3"), ('tag = "a"', "3"), ("_x", "3")],
)
def test_an_unlisted_inherent_attribute_removes_the_meaning(attribute, result):
    text = f"""func.func @f() -> i32 {{
      %a = arith.constant 1 : i32
      %b = arith.constant 2 : i32
      %r = arith.addi %a, %b {{{attribute}}} : i32
      return %r : i32
    }}"""
    assert returned(transformed(text, "default")) == result


def calling(header, dialect="llvm", call=""):
    return f"""{dialect}.func {header} {{
      %seven = llvm.mlir.constant(7 : i32) : i32
      "acme.use"(%x) : (i32) -> ()
      {dialect}.return %seven : i32
    }}
    {dialect}.func @f() -> i32 {{
      %one = llvm.mlir.constant(1 : i32) : i32
      %r = {dialect}.call @g(%one) {call} : (i32) -> i32
      {dialect}.return %r : i32
    }}"""


MEMORY = (
    "memory_effects = #llvm.memory_effects<other = none, argMem = readwrite, "
    "inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>"
)


@pytest.mark.parametrize(
    ("dialect", "attributes", "keeps_argument", "result"),
    [
        ("llvm", "no_inline", False, "7"),
        ("llvm", 'passthrough = ["nounwind", ["target-cpu", "x86-64"]]', False, "7"),
        ("llvm", 'denormal_fp_math = "dynamic"', False, "7"),
        ("llvm", 'section = "hooks"', True, "7"),
        ("llvm", MEMORY, True, "7"),
        ("llvm", "nvvm.kernel", True, "7"),
        ("llvm", 'passthrough = ["naked"]', True, "?"),
        ("llvm", 'passthrough = [["patchable-function-entry", "4"]]', True, "?"),
        ("llvm", 'instrument_function_entry = "mcount"', True, "?"),
        ("llvm", "of_a_later_mlir", True, "?"),
        ("func", 'tag = "g"', False, "7"),
        ("func", "llvm.emit_c_interface", True, "7"),
        ("func", "gpu.kernel", True, "7"),
        ("func", 'passthrough = ["naked"]', True, "?"),
        ("func", 'llvm.passthrough = ["naked"]', True, "?"),
    ],
)
def test_only_harmless_attributes_let_a_function_change(
    dialect, attributes, keeps_argument, result
):
    hidden = "internal" if dialect == "llvm" else "private"
    header = f"{hidden} @g(%x: i32) -> i32 attributes {{{attributes}}}"
    after = transformed(calling(header, dialect), "default")
    assert ('"acme.use"(%x)' in after, returned(after)) == (keeps_argument, result)


@pytest.mark.parametrize(
    ("header", "call"),
    [
        ("internal ptx_kernelcc @g(%x: i32) -> i32", ""),
        ("internal @g(%x: i32 {llvm.allocalign}) -> i32", ""),
        ("internal @g(%x: i32) -> i32", f"{{{MEMORY}}}"),
    ],
)
def test_conventions_and_promises_keep_an_argument(header, call):
    assert '"acme.use"(%x)' in transformed(calling(header, call=call), "default")


def round_trip(name):
    return f"""func.func @{name}() -> i64 {{
      %x = arith.constant 4294967297 : i64
      %i = arith.index_cast %x : i64 to index
      %r = arith.index_cast %i : index to i64
      return %r : i64
    }}"""


def module_with(entry, body):
    return f"module attributes {{dlti.dl_spec = #dlti.dl_spec<{entry}>}} {{\n{body}\n}}"


@pytest.mark.parametrize(
    ("entry", "result"),
    [
        ("index = 32 : i64", "1"),
        ("#dlti.dl_entry<index, 32 : i32>", "1"),
        ('"dlti.endianness" = "big", index = 64', "4294967297"),
        ('"dlti.endianness" = "big"', "4294967297"),
        ("index = 4096", "?"),
    ],
)
def test_the_data_layout_gives_the_width_of_an_index(entry, result):
    text = module_with(entry, round_trip("f"))
    assert returned(transformed(text, "default")) == result
    assert returned(transformed(f"module {{\n{text}\n}}", "sccp")) == result


def test_the_data_layout_comes_before_the_option():
    module = parse(module_with("index = 32", round_trip("f")), registry=Registry(index_width=64))
    optimize(module, "sccp")
    assert returned(to_text(module)) == "1"


def test_a_function_analysed_alone_has_its_modules_index():
    (function,) = parse(module_with("index = 32", round_trip("f"))).ops
    assert analyze(function, "constant")[function.body.block.last_op.operands[0]].value == 1


def test_a_nested_module_of_another_width_is_not_folded_at_ours():
    after = transformed(round_trip("f") + module_with("index = 32", round_trip("g")), "sccp")
    assert (returned(after, "f"), returned(after, "g")) == ("4294967297", "?")


def computing(op, x, y, attributes):
    return f"""llvm.func @f() -> f32 attributes {{{attributes}}} {{
      %x = llvm.mlir.constant({x} : f32) : f32
      %y = llvm.mlir.constant({y} : f32) : f32
      %r = llvm.{op} %x, %y : f32
      llvm.return %r : f32
    }}"""


FLUSHING = 'denormal_fp_math = "preserve-sign,preserve-sign"'


@pytest.mark.parametrize(
    ("op", "x", "y", "attributes", "result"),
    [
        ("fadd", "1.0", "2.0", FLUSHING, "3.0"),
        ("fmul", "0x00000001", "1.0e30", FLUSHING, "?"),
        ("fmul", "1.0e-30", "1.0e-10", FLUSHING, "?"),
        ("fmul", "-1.0e-30", "1.0e-30", 'denormal_fp_math_f32 = "positive-zero,ieee"', "?"),
        ("fmul", "0x00000001", "1.0", FLUSHING, "?"),
        ("fmul", "0x00000001", "1.0", 'passthrough = [["denormal-fp-math", "dynamic"]]', "?"),
        ("fmul", "0x00000001", "1.0", 'denormal_fp_math = "ieee,ieee"', "1e-45"),
        ("fadd", "1.0", "0.1", 'passthrough = ["strictfp"]', "?"),
        ("fmul", "0x00000001", "1.0", "denormal_fpenv = 1", "?"),
    ],
)
def test_floats_fold_only_where_their_mode_cannot_matter(op, x, y, attributes, result):
    assert returned(transformed(computing(op, x, y, attributes), "default")) == result


def test_evaluate_heeds_the_mode_of_a_callee():
    caller = "llvm.func @g() -> f32 {\n%r = llvm.call @f() : () -> f32\nllvm.return %r : f32\n}"
    text = computing("fmul", "0x00000001", "2.0", FLUSHING) + caller
    assert returned(transformed(text, "evaluate"), "g") == "?"


@pytest.mark.parametrize(
    ("mode", "x", "result"),
    [
        ('"LocalSize", 1, 1, 1', "1.0", "2.0"),
        ('"RoundingModeRTE", 32', "1.0", "2.0"),
        ('"DenormFlushToZero", 32', "1.0", "2.0"),
        ('"DenormFlushToZero", 32', "0x00000001", "?"),
        ('"RoundingModeRTZ", 32', "1.0", "?"),
        ('"FloatingPointModeALTINTEL", 32', "1.0", "?"),
    ],
)
def test_an_execution_mode_reaches_every_function(mode, x, result):
    text = f"""spirv.module Logical GLSL450 {{
      spirv.func @f() -> f32 "None" {{
        %x = spirv.Constant {x} : f32
        %r = spirv.FAdd %x, %x : f32
        spirv.ReturnValue %r : f32
      }}
      spirv.func @main() "None" {{ spirv.Return }}
      spirv.EntryPoint "GLCompute" @main
      spirv.ExecutionMode @main {mode}
    }}"""
    assert returned(transformed(text, "default")) == result


@pytest.mark.parametrize(("version", "selects"), [("v1.3", False), ("v1.4", True)])
def test_a_branch_selects_between_vectors_from_spirv_1_4(version, selects):
    text = f"""spirv.module Logical GLSL450 requires #spirv.vce<{version}, [Shader], []> {{
      spirv.func @f(%c: i1, %a: vector<2xf32>, %b: vector<2xf32>) -> vector<2xf32> "None" {{
        spirv.BranchConditional %c, ^join(%a : vector<2xf32>), ^join(%b : vector<2xf32>)
      ^join(%v: vector<2xf32>):
        spirv.ReturnValue %v : vector<2xf32>
      }}
    }}"""
    assert ("spirv.Select" in transformed(text, "default")) == selects


@pytest.mark.parametrize(
    ("space", "is_private"),
    [
        ("", True),
        (", #gpu.address_space<private>", True),
        (", #gpu.address_space<workgroup>", False),
        (", #spirv.storage_class<Workgroup>", False),
        (", 3", False),
        (", #acme.space", False),
    ],
)
@pytest.mark.parametrize("op", ["alloc", "alloca"])
def test_only_private_memory_is_forwarded_past_a_barrier(op, space, is_private):
    type = f"memref<i32{space}>"
    text = f"""func.func @f(%x: i32) -> i32 {{
      %m = memref.{op}() : {type}
      memref.store %x, %m[] : {type}
      "gpu.barrier"() : () -> ()
      %r = memref.load %m[] : {type}
      return %r : i32
    }}"""
    after = transformed(text, "default")
    assert ("memref.store" not in after, "memref.load" not in after) == (is_private, is_private)


@pytest.mark.parametrize(("between", "loads"), [('"gpu.barrier"() : () -> ()', 1), ("", 0)])
def test_the_trips_of_a_parallel_loop_may_meet_at_a_barrier(between, loads):
    text = f"""func.func @f(%out: memref<8xindex>) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %m = memref.alloc() : memref<9xindex>
      scf.parallel (%i) = (%c0) to (%c8) step (%c1) {{
        memref.store %i, %m[%i] : memref<9xindex>
        {between}
        %next = arith.addi %i, %c1 : index
        memref.store %c0, %m[%next] : memref<9xindex>
        {between}
        %own = memref.load %m[%i] : memref<9xindex>
        memref.store %own, %out[%i] : memref<8xindex>
      }}
      return
    }}"""
    assert transformed(text, "default").count("memref.load") == loads


@pytest.mark.parametrize(
    "op",
    [
        "memref.cast %m : memref<4xi32> to memref<*xi32>",
        "func.call @same(%u) : (memref<*xi32>) -> memref<*xi32>",
    ],
)
def test_an_unranked_result_stays_in_its_branch(op):
    text = f"""func.func @same(%u: memref<*xi32>) -> memref<*xi32> {{ return %u : memref<*xi32> }}
    func.func @f(%m: memref<4xi32>, %u: memref<*xi32>, %p: i1, %q: i1) {{
      scf.if %p {{
        %a = {op}
        "acme.use"(%a) : (memref<*xi32>) -> ()
      }}
      scf.if %q {{
        %b = {op}
        "acme.use"(%b) : (memref<*xi32>) -> ()
      }}
      return
    }}"""
    assert transformed(text, "hoist").count(op) == 2


def test_a_rejected_constant_is_hidden_once():
    text = """func.func @f(%m: memref<?xindex>, %n: index) {
      %c1 = arith.constant 1 : index
      %c0 = arith.constant 0 : index
      %none = scf.execute_region -> index { scf.yield %c0 : index }
      %two = arith.addi %c1, %c1 : index
      scf.parallel (%i, %j) = (%none, %none) to (%n, %n) step (%none, %two) {
        memref.store %i, %m[%j] : memref<?xindex>
      }
      return
    }"""
    after = transformed(text, "default")
    assert "= (%c0, %c0) to (%n, %n) step (%0, %c2)" in after
    assert transformed(after, "default") == after


@pytest.mark.parametrize(("x", "code", "text"), [("1.0", 0, "2"), ("0x00000001", 3, "flushed")])
def test_a_run_stops_at_a_subnormal_that_may_be_flushed(kildall, x, code, text):
    done = kildall("run", "-", "--entry", "f", stdin=computing("fmul", x, "2.0", FLUSHING))
    assert (done.code, text in done.output + done.errors) == (code, True)


@pytest.mark.parametrize(("second", "copies"), [("}\nscf.if %q {", 2), ("} else {", 1)])
def test_a_tensor_is_made_on_no_more_trips_than_it_was(second, copies):
    use = '= tensor.splat %i : tensor<8192xindex>\n"acme.use"({}) : (tensor<8192xindex>) -> ()'
    text = f"""func.func @f(%n: index, %p: i1, %q: i1) {{
      affine.for %i = 0 to %n {{
        scf.if %p {{
          %a {use.format("%a")}
        {second}
          %b {use.format("%b")}
        }}
      }}
      return
    }}"""
    assert transformed(text, "hoist").count("tensor.splat") == copies


@pytest.mark.parametrize(("dimension", "is_folded"), [(0, True), (1, False), (-2, False)])
def test_a_tile_of_a_dimension_that_is_not_there_gets_no_constant(dimension, is_folded):
    text = f"""func.func @f(%s: tensor<8xf32>, %d: tensor<?x?xf32>) -> tensor<?x?xf32> {{
      %two = arith.constant 2 : index
      %tile = arith.addi %two, %two : index
      %r = "linalg.pack"(%s, %d, %tile) <{{
        inner_dims_pos = array<i64: {dimension}>,
        operandSegmentSizes = array<i32: 1, 1, 0, 1>,
        static_inner_tiles = array<i64: {-(1 << 63)}>
      }}> : (tensor<8xf32>, tensor<?x?xf32>, index) -> tensor<?x?xf32>
      return %r : tensor<?x?xf32>
    }}"""
    assert ("arith.addi" not in transformed(text, "sccp")) == is_folded
