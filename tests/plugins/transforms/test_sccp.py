"""The `sccp` rewrite, and the choice of the dialect that materializes a constant."""

import re
import subprocess
import sys
from itertools import permutations
from pathlib import Path

import pytest
from xdsl.context import Context
from xdsl.dialects import arith, builtin, func, scf
from xdsl.parser import Parser

from kildall.ir import op_name, walk
from kildall.ir.models import Dialect, OpModel, required
from kildall.ir.semantics import primitive
from kildall.plugins import analyze, hookimpl, parse, sccp
from kildall.plugins.host.registry import default_registry
from kildall.plugins.host.universe import UNIVERSE
from support import CORPUS, MLIR_OPT, mlir_opt, needs_corpus, needs_llvm
from support.transforms import returned, transformed

FIVES = {
    "arith": "arith.constant 5 : i32",
    "llvm": "llvm.mlir.constant(5 : i32) : i32",
    "spirv": "spirv.Constant 5 : i32",
    "acme": '"acme.constant"() <{value = 5 : i32}> : () -> i32',
}


def acme(*, refuses=False, distinct=False):
    def materialize(build, value, type):
        return None if refuses else build.create("acme.constant", (), (type,), {"value": value})

    ops = [
        OpModel(
            "acme.constant", 0, 1, properties=["value"], constant=lambda op: required(op, "value")
        ),
        OpModel("acme.add", 2, 1, meaning=primitive("add")),
    ]

    class Plugin:
        @hookimpl
        def kildall_dialects(self):
            return [Dialect("acme", ops, materialize=materialize, distinct=distinct)]

    return Plugin()


def source_of_result(text, function="f"):
    """The name of the op whose result the function returns."""
    body = text.split(f"@{function}(")[1].split("func.func")[0]
    name = re.search(r"return (%\w+)", body)[1]
    found = re.search(rf'{name} = "?([\w.]+)', body)
    return found[1] if found else "a block argument"


def joined(first, second):
    return f"""func.func @f(%p: i1) -> i32 {{
      %a = {FIVES[first]}
      %b = {FIVES[second]}
      cf.cond_br %p, ^join(%a : i32), ^join(%b : i32)
    ^join(%v: i32):
      return %v : i32
    }}"""


@pytest.mark.parametrize(("first", "second"), list(permutations(FIVES, 2)))
def test_the_dialect_of_a_join_ignores_edge_order(first, second):
    winner = "arith" if "arith" in (first, second) else min(first, second)
    assert source_of_result(transformed(joined(first, second), "sccp", acme())).startswith(winner)


@pytest.mark.parametrize(
    ("other", "source"), [("acme", "acme.constant"), ("arith", "a block argument")]
)
def test_distinct_constants_join_only_their_own_kind(other, source):
    text = transformed(joined("acme", other), "sccp", acme(distinct=True))
    assert source_of_result(text) == source


def test_a_refused_value_stays_but_still_informs_its_users():
    text = """func.func @f() -> i32 {
      %one = arith.constant 1 : i32
      %two = "acme.add"(%one, %one) : (i32, i32) -> i32
      %four = arith.addi %two, %two : i32
      "acme.use"(%four) : (i32) -> ()
      return %two : i32
    }"""
    result = transformed(text, "sccp", acme(refuses=True))
    assert (source_of_result(result), "arith.constant 4" in result) == ("acme.add", True)


CROSSING = """func.func private @five() -> i32 {{
  %r = {five}
  return %r : i32
}}
func.func @f(%x: i32) -> i32 {{
  %other = {add} %x, %x : i32
  "other.use"(%other) : (i32) -> ()
  %r = call @five() : () -> i32
  return %r : i32
}}"""


@pytest.mark.parametrize(
    ("given", "add", "distinct", "source"),
    [
        ("arith", "llvm.add", False, "llvm.mlir.constant"),
        ("llvm", "spirv.IAdd", False, "spirv.Constant"),
        ("acme", "arith.addi", False, "arith.constant"),
        ("acme", "arith.addi", True, "acme.constant"),
    ],
)
def test_no_dialect_is_brought_in_where_one_in_use_can_serve(given, add, distinct, source):
    text = transformed(CROSSING.format(five=FIVES[given], add=add), "sccp", acme(distinct=distinct))
    assert source_of_result(text) == source


def test_a_constant_stays_inside_an_op_that_may_be_isolated():
    text = """func.func @f() {
      "other.kernel"() ({
        %one = arith.constant 1 : i32
        %two = arith.addi %one, %one : i32
        "other.use"(%two) : (i32) -> ()
      }) : () -> ()
      %outer = arith.constant 2 : i32
      "other.use"(%outer) : (i32) -> ()
      return
    }"""
    result = transformed(text, "sccp")
    assert result.count("arith.constant 2") == 2
    assert result.index("other.kernel") < result.index("arith.constant 2")


@pytest.mark.parametrize(
    ("body", "stays"),
    [
        ("", False),
        ("vector.print %one : i32", True),
        ("func.call @f(%p) : (i1) -> i32", True),
        ("scf.while : () -> () { scf.condition(%p) } do { scf.yield }", True),
    ],
)
def test_a_region_op_goes_only_if_it_surely_does_nothing(body, stays):
    text = f"""func.func @f(%p: i1) -> i32 {{
      %one = arith.constant 1 : i32
      %r = scf.if %p -> i32 {{
        {body}
        scf.yield %one : i32
      }} else {{
        scf.yield %one : i32
      }}
      return %r : i32
    }}"""
    result = transformed(text, "sccp")
    assert (returned(result), "scf.if" in result) == ("1", stays)


def test_branches_blocks_and_unrelated_dead_code_are_left_alone():
    text = """func.func @f(%x: i32) -> i32 {
      %unused = arith.muli %x, %x : i32
      %feeder = arith.addi %x, %x : i32
      %zero = arith.subi %feeder, %feeder : i32
      %yes = arith.cmpi eq, %zero, %zero : i32
      cf.cond_br %yes, ^a, ^b
    ^a:
      return %zero : i32
    ^b:
      return %x : i32
    }"""
    names = [op_name(op) for op in walk(parse(transformed(text, "sccp")))][2:]
    assert names == [*["arith.constant"] * 2, "arith.muli", "cf.cond_br", *["func.return"] * 2]


XDSL_TEXT = """func.func @f(%p: i1) -> i32 {
  %a = arith.constant 20 : i32
  %r = scf.if %p -> (i32) {
    %b = arith.addi %a, %a : i32
    scf.yield %b : i32
  } else {
    %c = arith.constant 40 : i32
    scf.yield %c : i32
  }
  %s = arith.addi %r, %a : i32
  func.return %s : i32
}"""


def test_it_runs_on_a_module_that_xdsl_parsed():
    context = Context()
    for dialect in (builtin.Builtin, arith.Arith, func.Func, scf.Scf):
        context.load_dialect(dialect)
    module = Parser(context, XDSL_TEXT).parse_module()
    assert sccp(module)
    module.verify()
    (constant,) = (op for op in module.walk() if isinstance(op, arith.ConstantOp))
    assert constant.value.value.data == 60
    assert not sccp(module)


@pytest.mark.parametrize("name", ["kildall-sccp", "kildall-default"])
def test_it_is_a_pass_of_xdsl_opt(name):
    command = [Path(sys.executable).with_name("xdsl-opt"), "-p", name]
    done = subprocess.run(command, input=XDSL_TEXT, capture_output=True, text=True, check=True)
    assert returned(done.stdout) == "60"


def test_xdsl_opt_is_offered_every_transform():
    names = {name.removeprefix("kildall-") for name in UNIVERSE.all_passes}
    assert names == set(default_registry().transforms) - {"none"}


def uses_of_constants(text):
    """For each op that only uses values, in order, which of its operands are constants."""
    models, module = default_registry().models, parse(text, mlir_opt=str(MLIR_OPT))
    facts = analyze(module, "constant")
    return [
        [models.constant_bits(operand) for operand in op.operands]
        for op in walk(module)
        if op_name(op) in ("func.return", "func.call", "cf.br", "cf.cond_br")
        and facts.is_reachable(op)
    ]


def upstream_chunks():
    for path in sorted(CORPUS.glob("upstream/Transforms/sccp*.mlir")):
        for number, chunk in enumerate(path.read_text().split("// -----")):
            # A function on its own, if the part has no calls between its functions.
            is_plain = path.name != "sccp-callgraph.mlir" and number == 0
            _, *functions = re.split(r"(?m)^(?=func\.func @)", chunk) if is_plain else ("", chunk)
            declarations = "".join(re.findall(r"(?m)^func\.func private @ext.*\n", chunk))
            for function in functions:
                name = re.search(r"func\.func.* @(\w+)", function)[1]
                body = re.sub(r"(?m)^func\.func private @ext.*\n", "", function)
                yield pytest.param(name, declarations + body, id=f"{path.stem}-{number}-{name}")


MISCOMPILED_BY_MLIR = {
    "fold_to_non_operand_value": "builtin.unrealized_conversion_cast",
    "no_inplace_extract_fold_of_speculative_constant": "arith.index_cast",
}
NEWER_THAN_MLIR_22 = ("no_crash_acc", "no_crash_emitc", "no_crash_with_different_source_type")


@needs_llvm
@needs_corpus
@pytest.mark.parametrize(
    ("name", "text"),
    [case for case in upstream_chunks() if not case.values[0].startswith(NEWER_THAN_MLIR_22)],
)
def test_we_resolve_whatever_mlir_does(name, text):
    # The test dialect is not in a release build, so its ops count as unknown.
    text = text.replace('"test.', '"unknown.')
    ours = transformed(mlir_opt(text, "--mlir-print-op-generic"), "sccp")
    mlir_opt(ours)
    if name in MISCOMPILED_BY_MLIR:
        assert (returned(ours, name), MISCOMPILED_BY_MLIR[name] in ours) == ("?", True)
        return
    theirs = uses_of_constants(mlir_opt(text, "--sccp"))
    for our_uses, their_uses in zip(uses_of_constants(ours), theirs, strict=True):
        for our, their in zip(our_uses, their_uses, strict=True):
            assert their is None or our == their
