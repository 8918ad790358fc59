"""Work grows linearly on the shapes that make an interval analysis climb one value at a time."""

import pytest

from kildall.dataflow import transfer
from kildall.lattices.analyses.range import Ranges
from kildall.plugins import analyze
from support.generator.differential import REGISTRY, read


def many_callers(count):
    callee = "func.func private @g(%a: i32) -> i32 {\nreturn %a : i32\n}\n"
    return callee + "".join(
        f"""func.func @f{n}() -> i32 {{
          %c = arith.constant {n} : i32
          %r = call @g(%c) : (i32) -> i32
          return %r : i32
        }}"""
        for n in range(count)
    )


def state_machine(count):
    cases = "".join(f", {n}: ^state{n}" for n in range(count))
    states = "".join(
        f"^state{n}:\n%next{n} = arith.constant {n + 1} : i32\ncf.br ^test(%next{n} : i32)\n"
        for n in range(count)
    )
    return f"""func.func @f() {{
      %start = arith.constant 0 : i32
      cf.br ^test(%start : i32)
    ^test(%state: i32):
      cf.switch %state : i32, [default: ^done{cases}]
    {states}^done:
      return
    }}"""


def nested_loops(depth):
    opening = "".join(
        f"%r{n} = scf.for %i{n} = %a0 to %n step %n iter_args(%a{n + 1} = %a{n}) -> i32 : i32 {{\n"
        for n in range(depth // 4)
    )
    closing = "".join(f"scf.yield %r{n} : i32\n}}\n" for n in range(depth // 4, 0, -1))
    return f"""func.func @f(%n: i32) {{
      %a0 = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      {opening}%r{depth // 4} = arith.addi %a{depth // 4}, %one : i32
      {closing}return
    }}"""


@pytest.mark.parametrize("name", ["range", "known-bits"])
@pytest.mark.parametrize("shape", [many_callers, state_machine, nested_loops])
def test_visits_grow_linearly(shape, name):
    small, large = (analyze(read(shape(size)), name, registry=REGISTRY) for size in (100, 300))
    assert large.visits <= 3.5 * small.visits


def test_many_callers_are_joined():
    module = read(many_callers(200))
    facts = analyze(module, "range", registry=REGISTRY)
    (argument,) = module.body.block.first_op.regions[0].block.args
    assert facts.analysis.show(facts[argument]) == "[0, 199]"


def test_narrowing_looks_only_at_what_widening_reached():
    evaluated = []

    class Watched(Ranges):
        @transfer("arith.muli")
        def watch(self, a, b):
            return a

        def bind(self, key, site):
            bound = super().bind(key, site)
            return (lambda *x: evaluated.append(x) or bound(*x)) if key == "arith.muli" else bound

    apart = "func.func @apart(%x: i32) {\n%y = arith.muli %x, %x : i32\nreturn\n}"
    facts = analyze(read(state_machine(200) + apart), Watched, registry=REGISTRY)
    assert any(part.widened for part in facts.parts.values())
    assert len(evaluated) == 1


def test_values_that_one_op_reads_are_widened_on_the_same_trip():
    def visits(count):
        names, types = [f"%a{n}" for n in range(count)], ", ".join(["i32"] * count)
        steps = "".join(f"%b{n} = arith.addi %a{n}, %one : i32\n" for n in range(count))
        text = f"""func.func @f() {{
          %one = arith.constant 1 : i32
          cf.br ^loop({", ".join(["%one"] * count)} : {types})
        ^loop({", ".join(f"{name}: i32" for name in names)}):
          "test.use"({", ".join(names)}) : ({types}) -> ()
          {steps} cf.br ^loop({", ".join(names).replace("a", "b")} : {types})
        }}"""
        return analyze(read(text), "range", registry=REGISTRY).visits

    assert visits(60) <= 3 * visits(20)
