"""What the models say of types, memory, functions and control flow."""

import pytest

from kildall.ir.attributes import attribute_text, parse_attribute, parse_type
from kildall.ir.errors import KildallError
from kildall.ir.interpreter import Interpreter, ReachedUndefined, format_event
from kildall.ir.models import Allocate, Effect, Load, Store, View
from kildall.ir.symbols import Symbols
from support import needs_llvm, run_mlir
from support.ops import MODELS, Op, ops_named, read

PURE, SAFE = (Effect.NONE, False), (Effect.NONE, True)
READS, WRITES, ANYTHING = (Effect.READ, False), (Effect.WRITE, False), (Effect.ANY, False)
CELL = "!spirv.ptr<i32, Function>"
ROWS = "!spirv.ptr<!spirv.struct<(!spirv.rtarray<vector<2xf32>, stride=8> [0])>, StorageBuffer>"


def purity(op):
    model = MODELS.of(op)
    return MODELS.effects(op, model), MODELS.speculatable(op, model)


def access(kind):
    return f"memory_access = #spirv.memory_access<{kind}>"


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        (Op("memref.cast", "memref<4xf32>", "memref<?xf32>"), SAFE),
        (Op("memref.cast", "memref<4xf32>", "memref<*xf32>"), (Effect.ALLOCATE, True)),
        (Op("memref.cast", "memref<4xf32>", "memref<?xf32, strided<[1], offset: ?>>"), SAFE),
        (Op("memref.cast", "memref<?xf32>", "memref<4xf32>"), PURE),
        (Op("memref.cast", "memref<*xf32>", "memref<?xf32>"), PURE),
        (Op("memref.cast", "memref<4xf32, strided<[?]>>", "memref<4xf32>"), PURE),
        (Op("memref.cast", "memref<?x?xf32>", "memref<?x?xf32, strided<[4, 1]>>"), PURE),
        (Op("memref.dim", "memref<?xf32>;index", "index"), PURE),
        (Op("tensor.cast", "tensor<?xf32>", "tensor<4xf32>"), PURE),
        (Op("tensor.empty", "", "tensor<4xf32>"), SAFE),
        (Op("tensor.empty", "index", "tensor<?xf32>"), PURE),
        (Op("linalg.fill", "f32;tensor<4xf32>", "tensor<4xf32>"), PURE),
        (Op("linalg.fill", "f32;memref<4xf32>", ""), (Effect.READ | Effect.WRITE, False)),
        (Op("linalg.index", "", "index"), (Effect.ALLOCATE, False)),
        (Op("math.ipowi", "i32;i32", "i32"), PURE),
        (Op("tosa.exp", "tensor<4xf32>", "tensor<4xf32>"), SAFE),
        (Op("tosa.gather", "tensor<1x2x1xi8>;tensor<1x1xi32>", "tensor<1x1x1xi8>"), PURE),
        (Op("vector.transfer_read", "tensor<4xf32>;index;f32", "vector<4xf32>"), PURE),
        (Op("vector.transfer_read", "memref<4xf32>;index;f32", "vector<4xf32>"), READS),
        (Op("vector.reduction", "vector<4xf32>", "f32"), SAFE),
        (Op("llvm.freeze", "i8", "i8"), SAFE),
        (Op("llvm.load", "!llvm.ptr", "i8", "ordering = 0"), READS),
        (Op("llvm.load", "!llvm.ptr", "i8", "ordering = 4"), ANYTHING),
        (Op("llvm.store", "i8;!llvm.ptr", ""), WRITES),
        (Op("llvm.store", "i8;!llvm.ptr", "", "volatile_"), ANYTHING),
        (Op("llvm.intr.memset", "!llvm.ptr;i8;i64", "", "isVolatile = true"), ANYTHING),
        (Op("llvm.intr.memset", "!llvm.ptr;i8;i64", "", 'isVolatile = "no"'), ANYTHING),
        (Op("llvm.call", "", "", "op_bundle_sizes = array<i32>"), PURE),
        (Op("llvm.call", "", "", "op_bundle_sizes = array<i32: 0>"), ANYTHING),
        (Op("spirv.Load", CELL, "i32", access("Aligned|Nontemporal")), READS),
        (Op("spirv.Load", CELL, "i32", access("Volatile|Aligned")), ANYTHING),
        (Op("spirv.Store", f"{CELL};i32", "", access("None")), WRITES),
        (Op("spirv.Store", f"{CELL};i32", "", access("MakePointerAvailable")), ANYTHING),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_purity(op, expected):
    built = op.build()
    assert purity(built) == expected
    action = MODELS.of(built).action
    assert expected != ANYTHING or action is None or action(built) is None


def test_a_masked_op_stays_under_its_mask():
    text = """
    func.func @f(%v: vector<4xf32>, %m: vector<4xi1>) {
      %r = "vector.mask"(%m) ({
        %s = "vector.reduction"(%v) <{kind = #vector.kind<add>}> : (vector<4xf32>) -> f32
        "vector.yield"(%s) : (f32) -> ()
      }) : (vector<4xi1>) -> f32
      return
    }"""
    ((op, _),) = ops_named(text, "vector.reduction")
    assert MODELS.within(op).of(op) is None


def test_a_variable_or_member_can_make_its_accesses_volatile():
    record = "!spirv.ptr<!spirv.struct<(i32 [0, Volatile], i32 [4])>, Private>"
    cell = "!spirv.ptr<i32, Private>"
    loads = "\n".join(
        f'%{name} = "spirv.mlir.addressof"() <{{variable = @{name}}}> : () -> {cell}\n'
        f'%{name}_value = "spirv.Load"(%{name}) : ({cell}) -> i32'
        for name in ("plain", "shared")
    )
    text = f"""
    "spirv.module"() ({{
      "spirv.GlobalVariable"() <{{sym_name = "plain", type = {cell}}}> : () -> ()
      "spirv.GlobalVariable"() <{{sym_name = "shared", type = {cell}}}> {{volatile}} : () -> ()
      "spirv.func"() <{{sym_name = "f", function_type = ({record}, i32) -> ()}}> ({{
      ^entry(%record: {record}, %zero: i32):
        {loads}
        %member = "spirv.AccessChain"(%record, %zero) : ({record}, i32) -> {cell}
        %value = "spirv.Load"(%member) : ({cell}) -> i32
        "spirv.Return"() : () -> ()
      }}) : () -> ()
    }}) : () -> ()"""
    assert [purity(op) for op, _ in ops_named(text, "spirv.Load")] == [READS, ANYTHING, ANYTHING]


@pytest.mark.parametrize(
    ("on_global", "on_parameter", "expected"),
    [
        ("", "", READS),
        ("{coherent}", "", ANYTHING),
        ("", "{spirv.decoration = #spirv.decoration<Volatile>}", ANYTHING),
    ],
)
def test_a_pointer_that_is_passed_in_may_be_volatile(on_global, on_parameter, expected):
    text = f"""spirv.module Logical GLSL450 {{
      spirv.GlobalVariable @shared {on_global} : !spirv.ptr<i32, Workgroup>
      spirv.func @f(%p: !spirv.ptr<i32, Workgroup> {on_parameter}) "None" {{
        %x = spirv.Load "Workgroup" %p : i32
        spirv.Return
      }}
    }}"""
    assert [purity(op) for op, _ in ops_named(text, "spirv.Load")] == [expected]


@pytest.mark.parametrize(
    ("op", "kind"),
    [
        (Op("spirv.Load", CELL, "i32"), Load),
        (Op("spirv.Store", f"{CELL};i32", ""), Store),
        (Op("spirv.Variable", "i32", CELL), Allocate),
        (
            Op("spirv.AccessChain", f"{ROWS};i32;i32", "!spirv.ptr<vector<2xf32>, StorageBuffer>"),
            View,
        ),
        (Op("spirv.AccessChain", f"{ROWS};i32;i32;i32", "!spirv.ptr<f32, StorageBuffer>"), View),
        (Op("spirv.Load", "!spirv.ptr<!spirv.array<2 x i8>, Input>", "!spirv.array<2 x i8>"), Load),
        (Op("llvm.load", "!llvm.ptr", "i8"), Load),
        (Op("llvm.alloca", "i32", "!llvm.ptr", "elem_type = i8"), Allocate),
        (Op("llvm.load", "!llvm.ptr", "i8", "volatile_"), None),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_action_is_given_only_where_it_is_exact(op, kind):
    built = op.build()
    assert isinstance(MODELS.of(built).action(built), kind or type(None))


@pytest.mark.parametrize(
    ("type", "element", "shape"),
    [
        (CELL, "i32", ()),
        (ROWS, "vector<2xf32>", (1, -1)),
        ("!spirv.ptr<!spirv.array<3x!spirv.array<5 x f32, stride=4>>, Function>", "f32", (3, 5)),
        ("!spirv.ptr<!spirv.struct<(i8, f32)>, Function>", "!spirv.struct<(i8, f32)>", ()),
    ],
)
def test_pointee(type, element, shape):
    assert MODELS.buffer(parse_type(type))[:2] == (parse_type(element), shape)


@pytest.mark.parametrize(
    ("type", "size"),
    [
        ("!spirv.matrix<3 x vector<2xf32>>", 6),
        ("!spirv.struct<named, (i8 [0], !spirv.array<2 x !spirv.struct<(i8, f32)>> [4])>", 5),
        ('!llvm.struct<"a, (b", packed (i8, vector<2xi8>)>', 3),
        ("!llvm.array<2 x !llvm.array<3 x i8>>", 6),
        ("!spirv.rtarray<i8>", None),
        ("!spirv.struct<()>", None),
        ("!spirv.array<x>", None),
        ("!llvm.struct<(i8, ptr)>", None),
        ('!llvm.struct<"recursive">', None),
        ("!llvm.array<99999999 x struct<(i8, i16)>>", None),
        ("!spirv.array<1 x " * 1000 + "i8" + ">" * 1000, None),
    ],
    ids=lambda value: str(value)[:40],
)
def test_layout(type, size):
    layout = MODELS.layout(parse_type(type))
    assert (layout and layout.size) == size


def function_of(name, properties):
    op = Op(name, "", "", properties).build()
    return MODELS.of(op).function(op)


VOID = "function_type = !llvm.func<void (ptr)>"


@pytest.mark.parametrize(
    ("properties", "visibility", "is_final"),
    [
        (VOID, "public", True),
        (f'{VOID}, linkage = #llvm.linkage<external>, sym_visibility = "private"', "public", True),
        (f'{VOID}, sym_visibility = "nested"', "public", True),
        (f"{VOID}, linkage = #llvm.linkage<internal>", "private", True),
        (f"{VOID}, linkage = #llvm.linkage<weak>", "public", False),
        (f"{VOID}, linkage = #llvm.linkage<linkonce_odr>", "public", False),
        (f"{VOID}, comdat = @table::@any", "public", False),
        (f"{VOID}, arg_attrs = [{{llvm.byval = i8}}]", "public", False),
        ("function_type = !llvm.func<void (ptr, ...)>", "public", False),
    ],
)
def test_llvm_function(properties, visibility, is_final):
    expected = ([parse_type("!llvm.ptr")], [], visibility, is_final)
    assert function_of("llvm.func", properties)[:4] == expected


@pytest.mark.parametrize(
    ("rest", "visibility", "is_final"),
    [
        (")", "private", True),
        (" {llvm.noalias})", "private", True),
        (" {llvm.byval = i8})", "private", False),
        (") attributes {llvm.linkage = #llvm.linkage<internal>}", "private", True),
        (") attributes {llvm.linkage = #llvm.linkage<external>}", "public", True),
        (") attributes {llvm.linkage = #llvm.linkage<weak>}", "public", False),
    ],
)
def test_func_function_with_what_lowering_carries_over(rest, visibility, is_final):
    ((op, model),) = ops_named(
        f"func.func private @f(%p: !llvm.ptr{rest} {{ return }}", "func.func"
    )
    assert model.function(op)[2:4] == (visibility, is_final)


def test_llvm_function_type_is_taken_apart():
    result, argument = "struct<(i8, array<2 x ptr<1>>)>", "vector<2xi8>"
    function = function_of("llvm.func", f"function_type = !llvm.func<{result} ({argument}, i1)>")
    assert function.result_types == [parse_type(f"!llvm.{result}")]
    assert list(map(attribute_text, function.argument_types)) == [argument, "i1"]


@pytest.mark.parametrize(("linkage", "is_final"), [("Export", True), ("LinkOnceODR", False)])
def test_spirv_linkage(linkage, is_final):
    attribute = f'#spirv.linkage_attributes<linkage_name = "Export", linkage_type = <{linkage}>>'
    properties = f"function_type = () -> (), linkage_attributes = {attribute}"
    assert function_of("spirv.func", properties).is_final == is_final


@pytest.mark.parametrize(
    ("linkage", "rest", "is_known"),
    [
        ("internal", "constant", True),
        ("weak", "constant", False),
        ("internal", "externally_initialized", False),
        ("internal", 'sym_visibility = "private"', True),
        ("external", 'sym_visibility = "private"', False),
        ("external", 'sym_visibility = "private", constant', True),
    ],
)
def test_llvm_global_that_another_object_file_may_replace_or_write(linkage, rest, is_known):
    properties = f"global_type = i8, value = 1 : i8, linkage = #llvm.linkage<{linkage}>, {rest}"
    op = Op("llvm.mlir.global", "", "", properties).build()
    assert (MODELS.ops["llvm.mlir.global"].action(op).initial is not None) == is_known


@pytest.mark.parametrize(("dimension", "extent"), [(0, 4), (1, None), (2, None), (-2, None)])
@pytest.mark.parametrize("kind", ["memref", "tensor"])
def test_dim_folds_on_a_static_extent(kind, dimension, extent):
    op = Op(f"{kind}.dim", f"{kind}<4x?xf32>;index", "index").build()
    folded = MODELS.of(op).fold(op, [None, parse_attribute(f"{dimension} : index")])
    assert (folded and folded[0].value.data) == extent


def call(text, name, *arguments):
    interpreter, module = Interpreter(MODELS), read(text)
    return interpreter, interpreter.call(Symbols(MODELS).members(module)[name], list(arguments))


AFFINE = """
func.func @nest(%low: index, %high: index) {
  %buffer = memref.alloca() : memref<8x4xindex>
  %zero = arith.constant 0 : index
  %sum = affine.for %i = max affine_map<()[s] -> (s, -3)>()[%low]
                      to min affine_map<()[s] -> (s * 2, 9)>()[%high] step 2
                      iter_args(%total = %zero) -> index {
    affine.store %i, %buffer[(%i + 3) floordiv 2, %i mod 4] : memref<8x4xindex>
    %term = affine.if affine_set<(d)[s] : (d - s >= 0, d mod 3 == 0)>(%i)[%low] -> index {
      %back = affine.load %buffer[(%i + 2) ceildiv 2, (%i + 4) mod 4] : memref<8x4xindex>
      affine.yield %back : index
    } else {
      affine.yield %high : index
    }
    affine.if affine_set<(d) : (d <= 2)>(%i) { vector.print %term : index }
    %next = arith.addi %total, %term : index
    affine.yield %next : index
  }
  vector.print %sum : index
  return
}
func.func @main() {
  affine.for %low = -5 to 4 {
    affine.for %high = -1 to 7 step 3 { func.call @nest(%low, %high) : (index, index) -> () }
  }
  return
}"""


@needs_llvm
def test_affine_control_flow_agrees_with_execution():
    interpreter, _ = call(AFFINE, "main")
    printed = "".join(format_event(MODELS, event) for event in interpreter.events)
    assert printed.split() == run_mlir(AFFINE)


SPIRV = """
func.func @sum_below(%n: i32) -> i32 {
  %zero = spirv.Constant 0 : i32
  %one = spirv.Constant 1 : i32
  %cell = spirv.Variable init(%zero) : !spirv.ptr<i32, Function>
  spirv.mlir.selection {
    spirv.Switch %n : i32, [default: ^merge, 7: ^early, 8: ^never]
  ^early:
    spirv.ReturnValue %one : i32
  ^never:
    spirv.Unreachable
  ^merge:
    spirv.mlir.merge
  }
  spirv.mlir.loop {
    spirv.Branch ^header(%zero : i32)
  ^header(%i: i32):
    %more = spirv.SLessThan %i, %n : i32
    spirv.BranchConditional %more, ^body, ^merge
  ^body:
    %old = spirv.Load "Function" %cell : i32
    %new = spirv.IAdd %old, %i : i32
    spirv.Store "Function" %cell, %new : i32
    %next = spirv.IAdd %i, %one : i32
    spirv.Branch ^header(%next : i32)
  ^merge:
    spirv.mlir.merge
  }
  %sum = spirv.Load "Function" %cell : i32
  spirv.ReturnValue %sum : i32
}"""
LLVM = """
llvm.func internal @twice(%x: i32) -> i32 {
  %sum = llvm.add %x, %x : i32
  llvm.return %sum : i32
}
llvm.func @choose(%n: i32) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %cell = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.store %n, %cell : i32, !llvm.ptr
  llvm.switch %n : i32, ^doubled [7: ^done(%one : i32), 8: ^never]
^doubled:
  %x = llvm.load %cell : !llvm.ptr -> i32
  %y = llvm.call @twice(%x) : (i32) -> i32
  llvm.br ^done(%y : i32)
^never:
  llvm.unreachable
^done(%result: i32):
  llvm.return %result : i32
}"""


@pytest.mark.parametrize(
    ("text", "name"), [(SPIRV, "sum_below"), (LLVM, "choose")], ids=["spirv", "llvm"]
)
def test_control_flow(text, name):
    assert [call(text, name, n)[1][0] for n in (0, 5, 7)] == [0, 10, 1]
    with pytest.raises(ReachedUndefined):
        call(text, name, 8)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('%x = "memref.load"(%m) : (memref<4xi8>) -> i8', "needs 1 indices, not 0"),
        (
            '%x = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<?xi8>',
            "needs 1 dynamic sizes, not 0",
        ),
        (
            '%x = "affine.apply"(%i) <{map = affine_map<(a, b) -> (a)>}> : (index) -> index',
            "needs 2 dimension and symbol operands, not 1",
        ),
        (
            '%x = "affine.load"(%m) <{map = affine_map<() -> (0, 0)>}> : (memref<4xi8>) -> i8',
            "needs 1 indices, not 2",
        ),
        ('"llvm.call"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> ()', "needs a callee"),
        ('"llvm.func"() <{function_type = i8}> ({}) : () -> ()', "needs an LLVM function type"),
    ],
)
def test_malformed_op(line, message):
    with pytest.raises(KildallError, match=message):
        read(f"func.func @f(%m: memref<4xi8>, %i: index) {{\n{line}\nreturn\n}}")
