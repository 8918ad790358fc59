"""The bodies that linalg's custom forms leave unsaid, against those that MLIR builds."""

import random
import subprocess

import pytest
from xdsl.ir import BlockArgument

from kildall.ir.adapter.nodes import op_name, walk
from kildall.ir.errors import KildallError
from kildall.ir.text import MAX_NESTING
from kildall.plugins import optimize, parse, to_text
from kildall.plugins.dialects.linalg.bodies import BODIES, ELEMENTWISE
from support import MLIR_OPT, mlir_opt, needs_llvm
from support.text import SAMPLES, as_mlir_reads, read, write

MARKER, SPLIT = "\n// -----\n", "--split-input-file"
UNSIGNED = "{cast = #linalg.type_fn<cast_unsigned>}"
TYPES = (
    *("i1", "i8", "i32", "i64", "index", "ui8", "f8E4M3FN", "f16", "bf16", "f32", "f64"),
    *("complex<f16>", "complex<f32>", "complex<f64>", "vector<2xi32>"),
)


def function(head, ranks, elements):
    """A function that returns the op's result. A rank of None makes a scalar."""
    types = [
        each if rank is None else f"tensor<{'?x' * rank}{each}>"
        for rank, each in zip(ranks, elements, strict=True)
    ]
    *inputs, output = names = [f"%a{index}" for index in range(len(types))]
    arguments = ", ".join(f"{name}: {type}" for name, type in zip(names, types, strict=True))
    return f"""func.func @f({arguments}) -> {types[-1]} {{
      %r = {head} ins({", ".join(inputs)} : {", ".join(types[:-1])})
        outs({output} : {types[-1]}) -> {types[-1]}
      return %r : {types[-1]}
    }}"""


def heads():
    """The start of each named op, with the ranks of its operands."""
    named = next(op for op in walk(read(SAMPLES["linalg"])) if op_name(op) == "func.func")
    for op in walk(named):
        if op_name(op) in BODIES:
            ranks = [len(t.shape) if hasattr(t, "shape") else None for t in op.operand_types]
            yield op_name(op), ranks
            if op_name(op).endswith(("copy", "matmul")):
                yield f"{op_name(op)} {UNSIGNED}", ranks
    for kind, body in ELEMENTWISE.items():
        yield f"linalg.elementwise kind = #linalg.elementwise_kind<{kind}>", [1] * (body.inputs + 1)


def sweep(seed, mixtures):
    """Each op on some types, alike and mixed: the texts that we read, and those that we refuse."""
    chance, accepted, refused = random.Random(seed), [], []
    for head, ranks in heads():
        choices = [[each] * len(ranks) for each in ("f32", "i32", chance.choice(TYPES))]
        choices += [chance.choices(TYPES, k=len(ranks)) for _ in range(mixtures)]
        for elements in choices:
            if chance.random() < 0.8:
                fixed = ["i1"] if "select" in head else ["f64", "f64", "i32"] * ("rng" in head)
                elements[: len(fixed)] = fixed
            text = function(head, ranks, elements)
            try:
                read(text)
                accepted.append(text)
            except KildallError:
                refused.append(text)
    return accepted, refused


def each_as_mlir_reads(texts):
    return as_mlir_reads(MARKER.join(texts), SPLIT).split("// -----\n")


@pytest.fixture(scope="module")
def swept():
    return sweep(seed=0, mixtures=3)


@needs_llvm
def test_we_build_the_bodies_that_mlir_does(swept):
    texts, _ = swept
    modules = [read(text) for text in texts]
    expected = each_as_mlir_reads(texts)
    assert each_as_mlir_reads(write(each, generic=True) for each in modules) == expected
    written = [write(read(each)) for each in expected]
    assert not [each for each in written if '"linalg.' in each]
    assert each_as_mlir_reads(written) == expected


@needs_llvm
def test_mlir_refuses_the_types_that_we_do(swept):
    # One at a time, since some of these crash it.
    for text in random.Random(0).sample(swept[1], 25):
        environment = {"LLVM_DISABLE_SYMBOLIZATION": "1"}
        done = subprocess.run([MLIR_OPT], input=text.encode(), capture_output=True, env=environment)
        assert done.returncode, text


def yielded(text):
    """What each body computes, once MLIR has folded it, wherever its constants are."""

    def tree(value):
        if isinstance(value, BlockArgument):
            return value.index
        return op_name(value.op), value.op.properties, value.type, [*map(tree, value.op.operands)]

    flags = (SPLIT, "--linalg-generalize-named-ops", "--canonicalize")
    ops = walk(read(as_mlir_reads(text, *flags)))
    return [tree(*op.operands) for op in ops if op_name(op) == "linalg.yield"]


@needs_llvm
def test_passes_leave_a_body_that_means_what_the_name_says(swept):
    """mlir-opt prints a named op without its body, whatever that has become."""
    modules = [parse(text, mlir_opt="none") for text in swept[0]]
    for module in modules:
        optimize(module)
    optimized = MARKER.join(map(to_text, modules))
    assert yielded(optimized) == yielded(mlir_opt(optimized, SPLIT))


RECIPROCAL = function("linalg.reciprocal", [1, 1], ["f32", "f32"])
TO_COMPLEX = function("linalg.copy", [1, 1], ["f32", "complex<f32>"])
PRODUCT = function("linalg.matmul", [2, 2, 2], ["i8", "i8", "i32"])


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (RECIPROCAL, "1.000000e+00", "2.0"),
        (RECIPROCAL, ") : (f32, f32)", ") <{fastmath = #arith.fastmath<fast>}> : (f32, f32)"),
        (RECIPROCAL, ") : (f32, f32)", ") {tag} : (f32, f32)"),
        (RECIPROCAL, "(f32) -> ()", '(f32) -> () loc("here")'),
        (RECIPROCAL, ": f32):", ': f32 loc("here")):'),
        (TO_COMPLEX, "0.000000e+00", "-0.0"),
        (PRODUCT, "arith.extsi", "arith.extui"),
        (PRODUCT, "operandSegmentSizes", f"{UNSIGNED[1:-1]}, operandSegmentSizes"),
        (PRODUCT, "array<i32: 2, 1>", "array<i32: 1, 2>"),
        (PRODUCT, "indexing_maps", "other_maps"),
    ],
)
def test_an_op_that_its_name_does_not_describe_is_written_in_generic_form(text, old, new):
    generic = write(read(text), generic=True)
    assert old in generic
    assert '%r = "linalg.' not in write(read(generic))
    assert '%r = "linalg.' in write(read(generic.replace(old, new)))


def test_a_body_may_spell_out_the_properties_that_mlir_fills_in():
    generic = write(read(RECIPROCAL), generic=True)
    full = generic.replace(") : (f32, f32)", ") <{fastmath = #arith.fastmath<none>}> : (f32, f32)")
    assert full != generic
    assert write(read(full)) == write(read(RECIPROCAL))


@needs_llvm
def test_a_cast_among_the_properties_does_not_reach_the_body():
    text = function(f"linalg.copy <{UNSIGNED}>", [1, 1], ["i8", "i32"])
    assert as_mlir_reads(write(read(text))) == as_mlir_reads(text)


def test_a_body_that_goes_unsaid_counts_towards_the_limit_on_nesting():
    def nested(depth):
        return "module {" * (depth - 2) + RECIPROCAL + "}" * (depth - 2)

    read(write(read(nested(MAX_NESTING)), generic=True))
    with pytest.raises(KildallError, match="may nest at most"):
        read(nested(MAX_NESTING + 1))


OPERANDS = "ins(%t : !t) outs(%t : !t)"


@pytest.mark.parametrize(
    "op",
    [
        f"linalg.map {{ math.exp {{tag}} }} {OPERANDS}",
        f"linalg.map {OPERANDS} (%in: f32, %out: f32) {{\n      %e = math.exp %in : f32",
    ],
)
def test_a_map_comes_back_in_the_form_that_it_had(op):
    end = "" if op.endswith(")") else "\nlinalg.yield %e : f32 }"
    assert op in write(read(f"!t = tensor<2xf32>\nfunc.func @f(%t: !t) {{ {op}{end}\nreturn }}"))


@pytest.mark.parametrize(
    ("op", "column", "message"),
    [
        (f"add {OPERANDS}", 12, "takes 2 in 'ins' and 1 in 'outs'"),
        ("exp ins(%t : !t) outs(%i : !i)", 12, "computes f32, but its output holds index"),
        ("exp ins(%i : !i) outs(%i : !i)", 12, "cannot apply 'exp' to index"),
        ("copy ins(%t : !t) outs(%i : !i)", 13, "cannot cast f32 to index"),
        (f"copy {{cast = 1}} {OPERANDS}", 13, "'cast' must be"),
        (f"copy {{a}} {OPERANDS} {{a}}", 44, "'a' is given twice"),
        ("copy ins() outs(%t : !t)", 17, "expected a value"),
        (f"contract {OPERANDS}", 17, "expected 'indexing_maps'"),
        (f"matmul indexing_maps = [1] {OPERANDS}", 31, "a list of affine maps"),
        (f"elementwise kind = 1 {OPERANDS}", 27, "expected a kind"),
        (f"map {{ exp }} {OPERANDS}", 14, "with its dialect"),
        ("map { math.exp }", 12, "takes 1 in 'outs'"),
        ('generic {iterator_types = ["window"]}', 16, '"parallel" or "reduction"'),
    ],
)
def test_what_mlir_refuses_is_reported_at_its_place(op, column, message):
    head = "!t = tensor<2xf32> !i = tensor<2xindex> func.func @f(%t: !t, %i: !i) {"
    with pytest.raises(KildallError, match=message) as caught:
        read(f"{head}\nlinalg.{op}\nreturn }}")
    assert caught.value.position[1:3] == (2, column)
