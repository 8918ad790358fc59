"""After an edit, facts are those from scratch, and only what the edit reaches is solved again."""

from random import Random

import pytest
from xdsl.dialects.builtin import IntegerAttr, StringAttr, SymbolRefAttr, i32

from kildall.dataflow import AnalysisError, ByArguments, CallString, SparseForward, transfer
from kildall.dataflow.labels import all_entries
from kildall.ir import get_property, op_name, walk
from kildall.lattices import Flat
from kildall.lattices.analyses.range import Ranges
from kildall.plugins import Workspace, analyze, parse
from support.analyses import values_by_name
from support.generator.differential import REGISTRY, program_of, read
from support.memory_programs import memory_program


class RangesByCall(Ranges):
    name, context = "ranges-by-call", CallString(2, limit=3)


class RangesByArguments(Ranges):
    name, context = "ranges-by-arguments", ByArguments(limit=3)


ANALYSES = [*REGISTRY.analyses, RangesByCall(), RangesByArguments()]
PASSES = ["sccp", "cse", "dce", "canonicalize", "forward-stores", "hoist", "simplify-ranges"]


def table(facts):
    return [(x.anchor, x.name, x.text, facts.is_reachable(x.anchor)) for x in all_entries(facts)]


def assert_as_from_scratch(work, analyses=ANALYSES):
    resumed = [table(work.facts(analysis)) for analysis in analyses]
    scratch = REGISTRY.analysis_manager(work.module)
    for analysis, found in zip(analyses, resumed, strict=True):
        assert found == table(scratch.facts(analysis)), analysis


def edit(work, random):
    """One change that keeps the IR valid, through the editor or else through xDSL."""
    editor, ops = work.editor, list(walk(work.module))
    constants = [op for op in ops if op_name(op) == "arith.constant"]
    constants = [op for op in constants if isinstance(get_property(op, "value"), IntegerAttr)]
    functions = [op for op in ops if op_name(op) == "func.func" and op.regions[0].first_block]
    calls = [op for op in ops if op_name(op) == "func.call"]
    match random.choice(["constant"] * 3 + ["raw", "swap", "call", "visibility", "clone", "pass"]):
        case "constant" | "raw" as way:
            op = random.choice(constants)
            value = IntegerAttr(random.choice((0, 1, 7)), op.results[0].type, truncate_bits=True)
            if way == "raw":
                op.properties["value"] = value
            else:
                editor.modify(op, properties={"value": value})
        case "swap":
            pairs = [x for x in ops if len(x.operands) == 2 and op_name(x).startswith("arith.")]
            for op in random.sample(pairs, min(len(pairs), 1)):
                editor.modify(op, operands=[op.operands[0]] * 2)
        case "call" if calls:
            op = random.choice(calls)
            editor.clone(op, before=op)
        case "visibility":
            hidden = random.choice((None, StringAttr("private")))
            editor.modify(random.choice(functions), properties={"sym_visibility": hidden})
        case "clone" if calls:
            op = random.choice(calls)
            callee = work.facts("constant").node(op).segment.call
            if callee is not None:
                name = get_property(editor.clone(callee.callee, before=callee.callee), "sym_name")
                editor.modify(op, properties={"callee": SymbolRefAttr(name)})
        case _:
            work.run(random.choice(PASSES))


@pytest.mark.parametrize("seed", range(6))
def test_facts_after_random_edits_are_those_from_scratch(seed):
    random, module = Random(seed), read((memory_program if seed % 2 else program_of)(seed))
    work = Workspace(module, REGISTRY)
    for _ in range(6):
        assert_as_from_scratch(work, random.sample(ANALYSES, 4))
        edit(work, random)


@pytest.mark.parametrize("seed", range(8))
def test_the_journal_knows_every_function_that_a_built_in_pass_changes(seed, monkeypatch):
    """Built-in passes are trusted, so nothing else would notice."""
    module = read((memory_program if seed % 2 else program_of)(seed))
    work, manager, seen = Workspace(module, REGISTRY), Workspace._manager, {}

    def checked(self):
        found = manager(self)
        for function, graph in found.calls.functions.items():
            now = [
                (op, op.parent, *op.operands, *op.results, *op.successors, *op.properties.values())
                for op in walk(function)
            ]
            assert seen.setdefault(graph, now) == now
        return found

    monkeypatch.setattr(Workspace, "_manager", checked)
    assert work.run("default")


FEEDBACK = """func.func private @id(%x: i32) -> i32 { return %x : i32 }
func.func private @apart(%y: i32) -> i32 { return %y : i32 }
func.func @f() -> i32 {
  %one = arith.constant 1 : i32
  %step = arith.constant 1 : i32
  %a = call @id(%one) : (i32) -> i32
  %next = arith.addi %a, %step : i32
  %b = call @id(%next) : (i32) -> i32
  %c = call @apart(%one) : (i32) -> i32
  return %b : i32
}"""


def with_step(bits, analysis):
    """The facts before and after an edit, and the values."""
    module = parse(FEEDBACK)
    work, values = Workspace(module, REGISTRY), values_by_name(module)
    before = work.facts(analysis)
    work.editor.modify(values["%step"].op, properties={"value": IntegerAttr(bits, i32)})
    return before, work.facts(analysis), values


def test_a_fact_that_only_fed_itself_through_a_callee_does_not_outlive_its_cause():
    _, after, values = with_step(0, "constant")
    assert after[values["%b"]].value == 1


def test_functions_that_are_told_the_same_are_not_solved_again():
    before, after, _ = with_step(5, "constant")
    kept = [graph for graph, part in after.parts.items() if before.parts.get(graph) is part]
    assert len(kept) == len(after.parts) - 1
    assert 0 < after.visits < before.visits


def test_a_snapshot_answers_as_it_did():
    module = parse(FEEDBACK)
    work, step = Workspace(module, REGISTRY), values_by_name(module)["%step"]
    snapshot = work.facts("constant").snapshot()
    work.editor.modify(step.op, properties={"value": IntegerAttr(9, i32)})
    assert (work.facts("constant")[step].value, snapshot[step].value) == (9, 1)


class Nosy(SparseForward):
    """In @apart it looks at a constant of another function."""

    name, lattice = "nosy", Flat()

    def refine(self, value, fact):
        root = value.owner.get_toplevel_object()
        values = values_by_name(root)
        return str(get_property(values["%step"].op, "value")) if value is values["%y"] else fact


def test_an_analysis_that_sees_the_ir_is_solved_anew_unless_it_is_local():
    _, after, values = with_step(5, Nosy())
    assert after[values["%c"]] == "5 : i32"


class Elsewhere(SparseForward):
    name, lattice = "elsewhere", Flat()

    @transfer("constant")
    def constant(self, bits):
        return bits

    @transfer("add")
    def add(self, a, b, *, site):
        return site.fact(self, values_by_name(site.op.get_toplevel_object())["%y"])


def test_a_fact_of_another_function_can_be_read_unless_the_analysis_is_local():
    module = parse(FEEDBACK.replace("%b = call @id(%next)", "%b = call @id(%one)"))
    assert analyze(module, Elsewhere)[values_by_name(module)["%next"]] == 1
    with pytest.raises(AnalysisError, match="another function, and so is not `is_local`"):
        analyze(module, type("Liar", (Elsewhere,), {"is_local": True}))
