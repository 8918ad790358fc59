"""`through_memory`: the examples' cases, facts against real runs, edits, and the cost."""

import pytest

from kildall.dataflow import (
    TOP,
    ByArguments,
    CallString,
    DenseForward,
    Lattice,
    SparseBackward,
    SparseForward,
    transfer,
)
from kildall.ir import KildallError, has_attribute
from kildall.ir.models import Load, Store
from kildall.lattices import Flat, Powerset
from kildall.lattices.analyses.known_bits import KnownBits
from kildall.lattices.analyses.range import Ranges
from kildall.plugins import Registry, Workspace, analyze, parse
from kildall.plugins.testing import check_dependence, check_edits, check_execution, check_wants
from support import CASES, CORPUS, ROOT, cases, needs_corpus, needs_llvm
from support.analyses import values_by_name
from support.generator.differential import shaped_program_of
from support.memory_programs import memory_program

EXAMPLES = ROOT / "examples" / "analyses"
REGISTRY = Registry([EXAMPLES / "secretness.py", EXAMPLES / "activity.py"], installed=False)
Secretness = type(REGISTRY.analyses["secretness"])
NO, YES = frozenset(), frozenset({"secret"})


class StoredRanges(Ranges):
    name, through_memory, context = "stored", True, ByArguments()


class StoredBits(KnownBits):
    name, through_memory = "stored-bits", True


RANGES = StoredRanges()


def shown(text, analysis):
    module = parse(text, registry=REGISTRY)
    facts = analyze(module, analysis, registry=REGISTRY)
    return {name: facts.analysis.show(facts[x]) for name, x in values_by_name(module).items()}


@cases("secretness")
def test_secretness(path):
    check_wants(path, registry=REGISTRY)


@cases("activity")
def test_activity(path):
    check_wants(path, registry=REGISTRY)


@needs_corpus
@pytest.mark.parametrize("name", ["linalg/heir-resnet", "spirv/OpTest.SlmDynamic"])
def test_nothing_is_secret_without_a_secret_argument(name):
    text = (CORPUS / "programs" / f"{name}.mlir").read_text().replace("{secret.secret}", "")
    assert "secret" not in shown(text, "secretness").values()


def test_an_explanation_names_a_branch_that_memory_steers(kildall):
    path, plugin = CASES / "secretness" / "branches-on-memory.mlir", EXAMPLES / "secretness.py"
    done = kildall(
        "explain", path, "@invoke_by_memory:%leak", "-a", "secretness", "--plugin", plugin
    )
    assert "'llvm.invoke' chooses it, by what it reads from memory" in done.output


def test_the_last_writes_to_what_an_unknown_terminator_returns_are_unknown(kildall):
    path, plugin = CASES / "secretness" / "unknown-return.mlir", EXAMPLES / "last_modified.py"
    done = kildall("analyze", path, "-a", "last-modified", "--plugin", plugin)
    (call,) = (line for line in done.output.splitlines() if "%b = call" in line)
    assert "%b: ?" in call


def test_a_global_may_be_marked():
    found = shown(
        """memref.global "private" @key : memref<i32> = dense<3> {secret.secret}
        memref.global "private" constant @table : memref<i32> = dense<3>
        llvm.mlir.global internal constant @seed(1 : i32) {secret.secret} : i32
        func.func @f() {
          %k = memref.get_global @key : memref<i32>
          %key = memref.load %k[] : memref<i32>
          %t = memref.get_global @table : memref<i32>
          %entry = memref.load %t[] : memref<i32>
          %s = llvm.mlir.addressof @seed : !llvm.ptr
          %seed = llvm.load %s : !llvm.ptr -> i32
          return
        }""",
        "secretness",
    )
    assert [found[x] for x in ("%key", "%entry", "%seed")] == ["secret", "public", "secret"]


def test_ranges_go_through_memory():
    check_wants(ROOT / "tests" / "lattices" / "stored-ranges.mlir", RANGES, registry=REGISTRY)


@needs_llvm
def test_facts_about_bits_agree_with_execution():
    programs = [memory_program(x).replace("func.func @f", "func.func private @f") for x in range(4)]
    assert check_execution(RANGES, *programs, shaped_program_of(1), registry=REGISTRY) > 100
    assert check_execution(StoredBits(), programs[0], registry=REGISTRY) > 10


CELL = """
func.func @f(%s: i32 {secret.secret}, %p: i32, %i: index, %given: memref<4xi32>) -> i32 {
  %m = memref.alloca() : memref<4xi32>
  %early = arith.addi %p, %p : i32
  memref.store %early, %m[%i] : memref<4xi32>
  affine.store %s, %m[0] : memref<4xi32>
  %exact = affine.load %m[0] : memref<4xi32>
  %any = memref.load %m[%i] : memref<4xi32>
  %cleared = affine.load %m[0] {secret.declassified} : memref<4xi32>
  %outer = memref.load %given[%i] : memref<4xi32>
  return %exact : i32
}"""


def test_a_transfer_for_a_load_has_the_last_word():
    class Declassifying(Secretness):
        name = "declassifying"

        @transfer(Load)
        def load(self, *operands, site):
            return NO if "secret.declassified" in site.op.attributes else self.stored(site)

    facts = shown(CELL, Declassifying())
    assert [facts[x] for x in ("%exact", "%any", "%cleared")] == ["secret", "secret", "public"]


def test_a_transfer_for_a_store_has_the_last_word():
    class Values(SparseBackward):
        name, lattice, through_memory = "values", Powerset(YES), True

        @transfer()
        def mix(self, *results):
            return NO.union(*results)

        @transfer(Store)
        def store(self, *, site):
            return [self.stored(site) or NO, *[NO] * (len(site.op.operands) - 1)]

    facts = shown(CELL, Values())
    assert [facts[x] for x in ("%s", "%early", "%i")] == ["{secret}", "{}", "{}"]


def test_a_lattice_needs_no_top_and_no_bottom():
    class Deepest(Lattice):
        def join(self, a, b):
            return max(a, b)

        def widen(self, old, new):
            return max(new, 99)

    class Depth(SparseForward):
        name, lattice, through_memory = "depth", Deepest(), True

        def entry(self, argument, unknown):
            return TOP if argument.index == 3 else 5 * has_attribute(argument, "secret.secret")

        @transfer()
        def deeper(self, *operands):
            return min(max(operands, default=-1) + 1, 99)

    facts = shown(CELL, Depth())
    assert [facts[x] for x in ("%early", "%exact", "%any", "%outer")] == ["1", "5", "5", "?"]
    counter = """memref.global "private" @n : memref<i32> = dense<0>
    func.func @count() {
      %n = memref.get_global @n : memref<i32>
      %old = memref.load %n[] : memref<i32>
      %new = arith.addi %old, %old : i32
      memref.store %new, %n[] : memref<i32>
      return
    }"""
    assert shown(counter, Depth())["%old"] == "99"


def test_call_strings_keep_calls_apart_too():
    class ByCalls(Secretness):
        name, context = "secretness", CallString(2)

    facts = shown(chain(2, 2), ByCalls())
    assert (facts["%x0"], facts["%x1"]) == ("secret", "public")


def test_a_demand_on_bits_reaches_only_a_value_that_is_read_as_it_was_written():
    class Low(SparseBackward):
        name, lattice, through_memory = "low", Powerset({"low", "high"}), True

        @transfer("trunc")
        def trunc(self, result):
            return result and frozenset({"low"})

    text = """llvm.func @f(%a: i32, %b: i32, %c: i32) -> i8 {
      %one = llvm.mlir.constant(1 : i64) : i64
      %p = llvm.alloca %one x i32 : (i64) -> !llvm.ptr
      %q = llvm.alloca %one x i32 : (i64) -> !llvm.ptr
      llvm.store %c, %p : i32, !llvm.ptr
      llvm.store %a, %p : i32, !llvm.ptr
      llvm.store %b, %q : i32, !llvm.ptr
      %half = llvm.getelementptr %q[2] : (!llvm.ptr) -> !llvm.ptr, i8
      %x = llvm.load %p : !llvm.ptr -> i32
      %y = llvm.load %half : !llvm.ptr -> i16
      %u = llvm.trunc %x : i32 to i8
      %v = llvm.trunc %y : i16 to i8
      %r = llvm.add %u, %v : i8
      llvm.return %r : i8
    }"""
    facts = shown(text, Low())
    assert [facts[x] for x in ("%a", "%b", "%c")] == ["{low}", "{low, high}", "{}"]


def test_only_a_sparse_analysis_goes_through_memory():
    class Dense(DenseForward):
        name, lattice, through_memory = "dense", Flat(), True

    with pytest.raises(KildallError, match="needs a sparse analysis"):
        analyze(parse(CELL), Dense())


def test_the_writers_of_a_load_are_known():
    module = parse(CELL, registry=REGISTRY)
    facts, values = analyze(module, "secretness", registry=REGISTRY), values_by_name(module)
    writers = facts.manager.companion(facts.analysis).writers
    assert [x for _, x in writers(facts, values["%exact"].op)] == [values["%s"]]
    assert [x for _, x in writers(facts, values["%any"].op)] == [values["%s"], values["%early"]]
    assert writers(facts, values["%outer"].op) == []


def chain(depth, calls):
    """Each call stores, by way of `depth` functions, to a buffer of its own."""
    signature = "(i32, memref<i32>) -> ()"
    bodies = [f"func.call @f{n + 1}(%x, %m) : {signature}" for n in range(depth - 1)]
    lines = [
        f"func.func private @f{n}(%x: i32, %m: memref<i32>) {{ {body}\n return }}"
        for n, body in enumerate([*bodies, "memref.store %x, %m[] : memref<i32>"])
    ]
    lines.append("func.func @main(%s: i32 {secret.secret}, %p: i32) {")
    for n in range(calls):
        lines.append(f"%m{n} = memref.alloca() : memref<i32>")
        lines.append(f"func.call @f0(%{'sp'[n % 2]}, %m{n}) : {signature}")
        lines.append(f"%x{n} = memref.load %m{n}[] : memref<i32>")
    return "\n".join([*lines, "return }"])


@pytest.mark.parametrize("name", ["secretness", "useful"])
def test_what_is_called_independent_does_not_vary(name):
    marked = memory_program(1).replace("%x: index,", "%x: index {secret.secret},")
    assert check_dependence(name, marked, runs=2, registry=REGISTRY)


@pytest.mark.parametrize("analysis", ["secretness", "useful", RANGES])
def test_facts_after_edits_are_those_from_scratch(analysis):
    program = CASES / "activity" / "memory.mlir" if analysis == "useful" else chain(3, 3)
    check_edits(analysis, program, edits=6, registry=REGISTRY)


def test_an_edit_costs_only_the_functions_that_it_reaches():
    work = Workspace(parse(chain(20, 4) + CELL, registry=REGISTRY), REGISTRY)
    first, values = work.facts("secretness").visits, values_by_name(work.module)
    work.editor.modify(values["%early"].op, operands=[values["%early"].op.parent.args[0]] * 2)
    assert 0 < work.facts("secretness").visits < first / 5


def scattered(count):
    lines = ["func.func @f(%s: i32 {secret.secret}, %c: i1, %m: memref<?xi32>, %i0: index) {"]
    for n in range(count):
        lines.append(f"%i{n + 1} = arith.muli %i{n}, %i{n} : index")
        lines.append(f"scf.if %c {{ memref.store %s, %m[%i{n}] : memref<?xi32> }}")
        lines.append(f"%x{n} = memref.load %m[%i{n + 1}] : memref<?xi32>")
    return "\n".join([*lines, "return }"])


@pytest.mark.parametrize("name", ["secretness", "useful"])
@pytest.mark.parametrize("program", [scattered, lambda n: chain(n, 2), lambda n: chain(2, n)])
def test_the_work_is_linear(program, name):
    def visits(size):
        facts = analyze(parse(program(size), registry=REGISTRY), name, registry=REGISTRY)
        return facts.visits + facts.manager.facts(facts.manager.companion(facts.analysis)).visits

    assert visits(60) < 3.3 * visits(20)
