"""Pi nodes, widening and narrowing on random control flow, against every run of the program."""

import random
from itertools import product

import pytest

from kildall.ir.interpreter import Interpreter, Stopped
from kildall.ir.semantics import INTEGER_PREDICATES
from kildall.plugins import analyze, optimize
from kildall.plugins.testing import check_execution
from support.generator.differential import MODELS, REGISTRY, read

OPS = (
    *("addi {}", "subi {}", "muli {}", "addi {} overflow<nsw>", "subi {} overflow<nuw>"),
    *("andi {}", "ori {}", "xori {}", "shli {}", "shrui {}", "minsi {}", "maxui {}", "remui {}"),
)


def program(seed):
    """Blocks that branch anywhere, on comparisons of their arguments and of the function's."""
    generator = random.Random(seed)
    choose, count = generator.choice, generator.randint(2, 5)
    shared = ["%x", "%y", *(f"%c{n}" for n in range(4))]
    lines = ["func.func @f(%x: i4, %y: i4) -> i4 {"]
    lines += [
        f"%c{n} = arith.constant {n if n < 2 else choose(range(-8, 8))} : i4" for n in range(4)
    ]

    def jump(values):
        return f"^b{choose(range(count + 1))}({choose(values)}, {choose(values)} : i4, i4)"

    lines.append(f"cf.br ^b0({choose(shared)}, {choose(shared)} : i4, i4)")
    for n in range(count):
        lines.append(f"^b{n}(%a{n}: i4, %b{n}: i4):")
        values = [*shared, *3 * [f"%a{n}", f"%b{n}"]]
        for name in (f"%u{n}", f"%v{n}"):
            lines.append(
                f"{name} = arith.{choose(OPS).format(f'{choose(values)}, {choose(values)}')} : i4"
            )
            values += 3 * [name]
        for name in (f"%p{n}", f"%q{n}"):
            predicate = choose(INTEGER_PREDICATES)
            lines.append(
                f"{name} = arith.cmpi {predicate}, {choose(values)}, {choose(values)} : i4"
            )
        lines.append(f"%r{n} = arith.{choose(('andi', 'ori', 'xori'))} %p{n}, %q{n} : i1")
        if generator.random() < 0.2:
            cases = f"default: {jump(values)}, 0: {jump(values)}, 3: {jump(values)}"
            lines.append(f"cf.switch {choose(values)} : i4, [{cases}]")
        else:
            lines.append(f"cf.cond_br %{choose('pr')}{n}, {jump(values)}, {jump(values)}")
    return "\n".join([*lines, f"^b{count}(%result: i4, %other: i4):", "return %result : i4", "}"])


def result(module, arguments):
    try:
        return Interpreter(MODELS, max_steps=150).call(module.body.block.first_op, arguments)[0]
    except Stopped:
        return None


@pytest.mark.parametrize("seed", range(12))
def test_facts_hold_and_simplifying_keeps_results(seed):
    before, after = read(program(seed)), read(program(seed))
    for name in ("range", "known-bits"):
        check_execution(name, before, runs=3, registry=REGISTRY)
    rounds = [optimize(after, "simplify-ranges", registry=REGISTRY) for _ in range(4)]
    assert not rounds[-1]
    for arguments in product(range(16), range(seed % 3, 16, 3)):
        expected = result(before, arguments)
        assert expected is None or result(after, arguments) == expected


@pytest.mark.parametrize("use", ["", "vector.print %bit : i4"], ids=["only use", "two uses"])
def test_a_switch_is_decided_whether_or_not_its_selector_is_read_again(use):
    module = read(f"""func.func @f(%x: i4) {{
      %one = arith.constant 1 : i4
      %bit = arith.andi %x, %one : i4
      cf.switch %bit : i4, [default: ^d, 0: ^a, 1: ^b, 2: ^c]
    ^a: {use}
      return
    ^b: return
    ^c: return
    ^d: return
    }}""")
    facts = analyze(module, "range", registry=REGISTRY)
    switch = module.body.block.first_op.regions[0].first_block.last_op
    assert facts.takes(switch) == [False, True, True, False]
