import pytest

from kildall.dataflow import explain
from kildall.dataflow.explanation import explainer
from kildall.ir import source_name
from kildall.ir.adapter.nodes import values_in
from kildall.plugins import analyze, parse
from support import cases

PROGRAM = """func.func private @never_called() {
  %orphan = arith.constant 1 : i32
  return
}
func.func private @show(%shown: i32) {
  vector.print %shown : i32
  return
}
func.func @f(%x: i32, %p: i1, %m: memref<i32>) {
  %one = arith.constant 1 : i32
  %two = arith.addi %one, %one : i32
  %sum = arith.addi %two, %x : i32
  %far = arith.muli %sum, %two : i32
  %loaded = memref.load %m[] : memref<i32>
  %odd = "other.op"(%x) : (i32) -> i32
  %chosen = scf.if %p -> i32 {
    func.call @show(%far) : (i32) -> ()
    scf.yield %one : i32
  } else {
    scf.yield %two : i32
  }
  %false = arith.constant false
  cf.cond_br %false, ^dead, ^head(%one : i32)
^dead:
  %lost = arith.addi %one, %two : i32
  return
^head(%i: i32):
  %next = arith.addi %i, %one : i32
  cf.br ^head(%next : i32)
}"""


def named(module, name):
    (value,) = (value for value in values_in(module) if source_name(value) == name)
    return value


def chain_of(text, analysis, name):
    module = parse(text)
    return explain(analyze(module, analysis), named(module, name))


@pytest.mark.parametrize(
    ("analysis", "name", "lines", "cause"),
    [
        ("constant", "%far", [13, 12, 9], "@f is public"),
        ("constant", "%two", [11], "gives that for %one = 1"),
        ("constant", "%loaded", [14], "depends on memory"),
        ("constant", "%odd", [15], "has no model"),
        ("constant", "%chosen", [16], "joins 1 from line 18 and 2 from line 20"),
        ("constant", "%next", [28, 27], "1 from line 23 and a value that depends on it"),
        ("constant", "%lost", [25, 23], "'cf.cond_br' never goes that way"),
        ("constant", "%orphan", [2, 1], "never called"),
        ("liveness", "%sum", [12, 13, 5], "'vector.print' at line 6 uses it"),
        ("liveness", "%loaded", [14], "it is unused"),
        ("live-values", "%sum", [12, 13], "after it, %sum is not live"),
        ("purity", "%chosen", [16, 17, 5, 6], "'vector.print' is observable"),
    ],
)
def test_the_chain_ends_at_the_cause(analysis, name, lines, cause):
    chain = chain_of(PROGRAM, analysis, name)
    assert [reason.position.line for reason in chain] == lines
    assert cause in chain[-1].text


@pytest.mark.parametrize(
    ("op", "cause"),
    [
        ("arith.addf %x, %x : f80", "nothing is computed with the type f80"),
        ("arith.truncf %y upward : f32 to f16", "a directed rounding mode"),
        ('"arith.negf"(%y) : (f32) -> f16', "its meaning gives f32"),
        ('"arith.negf"(%y) <{new}> : (f32) -> f32', "the property 'new', which its model lacks"),
    ],
)
def test_it_says_why_a_model_does_not_apply(op, cause):
    text = f"func.func @f(%x: f80, %y: f32) {{\n%r = {op}\nreturn\n}}"
    assert cause in chain_of(text, "constant", "%r")[-1].text


def test_an_argument_is_followed_into_the_parameter_that_receives_it():
    text = """func.func private @show(%ignored: i32, %shown: i32) {
      vector.print %shown : i32
      return
    }
    func.func @f(%x: i32, %y: i32) {
      cf.br ^next
    ^next:
      call @show(%x, %y) : (i32, i32) -> ()
      return
    }"""
    assert chain_of(text, "liveness", "%y")[0].text.endswith("passed on as %shown")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("module @m { func.func nested @f(%x: i1) { return } }", "may be seen from outside"),
        ('"my.box"() ({ func.func private @f(%x: i1) { return } }) : () -> ()', "may be seen"),
        ('func.func private @f(%x: i1) { "my.op"() {a = @f} : () -> () return }', "address taken"),
    ],
)
def test_it_says_why_callers_are_unknown(text, cause):
    assert cause in chain_of(text, "constant", "%x")[-1].text


def test_chains_through_ops_are_shared_and_end_despite_recursion():
    module = parse("""func.func @f(%x: i32, %y: i32) {
      call @f(%y, %x) : (i32, i32) -> ()
      return
    }""")
    reason_for = explainer(analyze(module, "purity"))
    first, second = (reason_for(named(module, name)) for name in ("%x", "%y"))
    assert first is second
    assert [reason.position.line for reason in first.chain()] == [1, 2]


def test_many_values_share_the_steps_of_a_search_through_states():
    filler = "vector.print %y : i32\n" * 20
    module = parse(f"func.func @f(%x: i1, %y: i32) {{\n{filler}vector.print %x : i1\nreturn\n}}")
    facts, value = analyze(module, "live-values"), named(module, "%x")
    assert explainer(facts)(value).cause.position.line == 22
    assert "within the 10 steps" in explainer(facts, count=10**6)(value).cause.text


@cases("traps")
def test_every_value_has_an_explanation_in_every_analysis(path, kildall_registry):
    module = parse(path.read_text())
    manager = kildall_registry.analysis_manager(module)
    for name in kildall_registry.analyses:
        for reason in map(explainer(manager.facts(name)), values_in(module)):
            assert all(link.text and link.position for link in reason.chain())
