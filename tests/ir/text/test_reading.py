"""Reading: files as users save them, positions, faults and limits."""

import pytest
from xdsl.context import Context
from xdsl.dialects.arith import Arith
from xdsl.dialects.builtin import ModuleOp, i8
from xdsl.ir import Dialect, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    prop_def,
    region_def,
    result_def,
)
from xdsl.transforms.canonicalize import CanonicalizePass

from kildall.ir.adapter.nodes import OpFactory, op_name, walk
from kildall.ir.attributes import dense_bits, symbol_references
from kildall.ir.errors import KildallError
from kildall.ir.text import (
    MAX_NESTING,
    inherit_position,
    position_of,
    read_module,
    source_name,
    source_text,
    split_chunks,
)
from support.text import read, syntax_with, write

PROGRAM = """// Café
func.func @"naïve"(%x: i32) -> i32 {
\t%r:2 = "my.pair"(%x) : (i32) -> (i32, i32)
  cf.br ^next(%r#1 : i32)
^next(%0: i32):
  return %0 : i32
}
"""


def fault(source, **options):
    with pytest.raises(KildallError) as caught:
        read(source, **options)
    return caught.value.position.line, caught.value.position.column, caught.value.message


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_as_editors_save_them(mark, newline):
    text = mark + PROGRAM.replace("\n", newline)
    for source in text, text.encode():
        assert write(read(source)) == write(read(PROGRAM))
        assert source_text(read(source)) == PROGRAM


@pytest.mark.parametrize("source", ["", b"", "\ufeff", " \n// nothing", "module {}"])
def test_an_empty_file_is_an_empty_module(source):
    assert write(read(source)) == "module {\n}\n"


def test_only_a_top_level_that_is_not_one_module_is_wrapped():
    assert len(list(walk(read("module @a {}")))) == 1
    assert len(list(walk(read("module @a {} module @b {}")))) == 3


def test_positions_and_names():
    module = read(PROGRAM, filename="a.mlir", first_line=11)
    _, function, pair, _, leave = walk(module)
    block = leave.parent
    nodes = (function, function.body.blocks[0].args[0], pair, pair.results[1], block, block.args[0])
    assert [str(position_of(node)) for node in nodes] == [
        f"a.mlir:{place}" for place in ("12:1", "12:20", "13:2", "13:2", "15:1", "15:7")
    ]
    assert position_of(leave).text == "  return %0 : i32"
    assert [source_name(node) for node in nodes[3:]] == ["%r#1", "^next", "%0"]
    assert [position_of(op) for op in walk(module.clone())] == [*map(position_of, walk(module))]


def test_a_new_op_has_no_position_until_it_inherits_one():
    (old,) = read('"my.op"() : () -> () loc("a.c":3:4)').ops
    new = OpFactory().create("my.new")
    assert position_of(new) is None
    inherit_position(new, old)
    assert str(position_of(new)) == "<input>:1:1"
    assert 'loc("a.c":3:4)' in write(ModuleOp([new]))


def test_chunks_know_their_first_line():
    chunks = split_chunks("module {}\n// -----\n\n// ----- //\n  %oops")
    assert [line for _, line in chunks] == [1, 2, 4]
    assert fault(chunks[2][0], first_line=chunks[2][1])[:2] == (5, 8)


def test_values_and_blocks_may_be_used_before_they_are_defined():
    user, _, definition = list(
        walk(
            read("""
                "my.user"(%late#1, %late, %late#0) ({
                  "my.inner"(%late#1) : (f32) -> ()
                }) : (f32, i32, i32) -> ()
                %late:2 = "my.late"() : () -> (i32, f32)
            """)
        )
    )[1:]
    first, second = definition.results
    assert list(user.operands) == [second, first, first]
    assert second.uses.get_length() == 2


def test_inherent_attributes_become_properties():
    (op,) = read('%0 = "arith.constant"() {value = 1 : i8, note} : () -> i8').ops
    assert (list(op.properties), list(op.attributes)) == (["value"], ["note"])


def test_an_alias_may_stand_for_an_ops_signature():
    (op,) = read('!t = () -> i8\n%0 = "my.op"() : !t').ops
    assert op.result_types == (i8,)
    assert fault('!t = i8\n%0 = "my.op"() : !t') == (2, 18, "expected a function type")


def test_symbols_are_found_through_aliases_too_long_to_expand():
    (op,) = read(f'#a = #my.a<@f, "{"x" * 5000}">\n"my.op"() {{b = #my.b<#a>}} : () -> ()').ops
    assert list(symbol_references(op.attributes["b"])) == [("f",)]


DEFINE = '%x = "my.x"() : () -> i32\n'


@pytest.mark.parametrize(
    ("source", "line", "column", "message"),
    [
        (b"module {\n\xff\xfe", 2, 1, "neither UTF-8 text nor MLIR bytecode"),
        (b"\x00\x01\x02", 1, 1, "expected an op"),
        (b"ML\xefR\x0d", 1, 1, "--mlir-opt"),
        ("module {\n  module {\n\n", 2, 11, "but the input ends"),
        ('"my.op"(%y) : (i32) -> ()', 1, 9, "%y is not defined"),
        (DEFINE + '"my.op"(%x#1) : (i32) -> ()', 2, 9, "%x#1 is not defined"),
        (f'module {{\n"my.op"(%x) : (i32) -> ()\n}} module {{ {DEFINE} }}', 2, 9, "not defined"),
        (f'module {{ {DEFINE} }} "my.op"(%x) : (i32) -> ()', 2, 12, "%x is not defined"),
        (DEFINE + DEFINE, 2, 1, "%x is already defined"),
        (DEFINE + '"my.op"(%x) : (f32) -> ()', 2, 9, "%x is used as f32, but its type is i32"),
        ('"my.op"(%x) : (f32) -> ()\n' + DEFINE, 1, 9, "%x is used as f32, but its type is i32"),
        (DEFINE + '"my.op"(%x, %x) : (i32) -> ()', 2, 9, "found 2 operands, but types for 1"),
        ('%a, %b = "my.op"() : () -> i32', 1, 1, "has 1 results, but 2 are named"),
        ("func.func @f() {\n  cf.br ^gone\n}", 2, 9, "^gone is not defined"),
        ("func.func @f() {\n^a:\n^a:\n}", 3, 1, "^a is already defined"),
        ('"my.op"() : () -> () loc(#gone)', 1, 22, "#gone is not defined"),
        ("module {} loc(fused[#late])\n#late = loc(unknown)", 1, 11, "#late is not defined"),
        ("#a = 1\n#a = 2", 2, 1, "#a is already defined"),
        ('"builtin.module"() : () -> ()', 1, 1, "one region"),
        ("{-# dialect_resources: {", 1, 1, "does not end"),
        ("\n  my.op 1", 2, 3, "--mlir-print-op-generic, or name that tool"),
    ],
)
def test_faults_are_located(source, line, column, message):
    found = fault(source)
    assert found[:2] == (line, column)
    assert message in found[2]


@pytest.mark.parametrize(
    ("opener", "closer"),
    [('"my.op"() ({', "}) : () -> ()"), ("scf.if %c {", "}"), ("module {", "}")],
)
def test_nesting_up_to_the_limit_works_and_beyond_it_is_refused(opener, closer):
    def nested(depth):
        return "%c = arith.constant true\n" + f"{opener}\n" * depth + f"{closer}\n" * depth

    text = write(read(nested(MAX_NESTING - 1)))
    assert write(read(text).clone()) == text
    for depth, expected in (MAX_NESTING, MAX_NESTING + 1), (100_000, MAX_NESTING + 2):
        line, _, message = fault(nested(depth), mlir_opt="never-run")
        assert (line, message) == (expected, f"regions may nest at most {MAX_NESTING} deep")


@pytest.mark.parametrize(("step", "message"), [("[#a{0}]", "nest"), ("[#a{0}, #a{0}]", "expand")])
def test_aliases_cannot_get_round_the_limits(step, message):
    lines = ["#a0 = 1", *(f"#a{i + 1} = {step.format(i)}" for i in range(100))]
    assert f"may {message}" in fault("\n".join(lines))[2]


def test_a_graph_of_opaque_aliases_is_not_expanded():
    lines = ["#a0 = #my.a<0>", *(f"#a{i + 1} = #my.a<#a{i}, #a{i}>" for i in range(200))]
    text = "\n".join([*lines, "module attributes {my.x = #a200, my.y = #a199} {", "}", ""])
    module = read(text)
    assert write(module) == text
    assert module.attributes["my.x"] != module.attributes["my.y"]


@irdl_attr_definition
class TokenType(ParametrizedAttribute, TypeAttribute):
    name = "toy.token"


@irdl_op_definition
class GuardOp(IRDLOperation):
    name = "toy.guard"
    input = operand_def()
    limit = prop_def()
    body = region_def()
    token = result_def(TokenType)
    assembly_format = "$input `below` $limit $body attr-dict `:` type($input)"


TOY = syntax_with(Dialect("toy", [GuardOp], [TokenType]))


def test_a_plugins_xdsl_classes_read_their_own_forms_with_our_attributes():
    text = """
        %x = arith.constant 1 : i32
        %t = toy.guard %x below dense<0xFF800000> : tensor<2xf32> {
          %y = index.casts %x : i32 to index
        } : i32
        "my.use"(%t) : (!toy.token) -> ()
    """
    _, constant, guard, cast, use = walk(read_module(text, TOY, mlir_opt="never-run"))
    assert isinstance(guard, GuardOp)
    assert list(dense_bits(guard.limit)) == [0xFF800000]
    assert (op_name(cast), cast.operands[0]) == ("index.casts", constant.results[0])
    assert use.operands[0].type == TokenType()
    with pytest.raises(KildallError, match=r"3:27: error: cannot read this 'toy.guard'"):
        read_module(text.replace("below", "above"), TOY)


def test_xdsl_reads_a_dialect_that_has_no_forms_of_ours():
    module = read("%x = arith.constant 1 : i8\n%z = comb.and %x, %x : i8")
    assert '"comb.and"(%x, %x) : (i8, i8) -> i8' in write(module)


def test_xdsl_is_not_trusted_with_the_rest_of_a_dialect_that_has_forms():
    assert "'llvm.call_intrinsic'" in fault('llvm.call_intrinsic "llvm.trap"() : () -> ()')[2]


def test_xdsls_own_passes_work_on_what_we_read():
    module = read("""
        func.func @f(%x: f32) -> (i32, f32) {
          %a = arith.constant 2 : i32
          %b = "arith.addi"(%a, %a) : (i32, i32) -> i32
          %y = arith.addf %x, %x fastmath<ninf,nnan> : f32
          return %b, %y : i32, f32
        }
    """)
    module.verify()
    context = Context()
    context.load_dialect(Arith)
    CanonicalizePass().apply(context, module)
    assert "arith.constant 4 : i32" in str(module)
    assert "fastmath<nnan,ninf>" in str(module)
