"""The `range` and `known-bits` analyses."""

import json
from pathlib import Path

import pytest

from kildall.dataflow import AnalysisError, holds, transfer
from kildall.ir.adapter.nodes import op_name, walk
from kildall.ir.algebra import int_sort, variable
from kildall.lattices import Range
from kildall.lattices.analyses.range import Ranges
from kildall.plugins import analyze
from kildall.plugins.testing import check_execution, check_laws, check_wants
from support import CASES
from support.generator.differential import REGISTRY, program_of, read

both = pytest.mark.parametrize("name", ["range", "known-bits"])
WANTS = sorted((Path(__file__).parent / "wants").glob("*.mlir"))


@pytest.mark.parametrize("path", WANTS, ids=[path.stem for path in WANTS])
def test_expected_facts(path):
    check_wants(path, registry=REGISTRY)


@both
def test_laws(name):
    check_laws(name, registry=REGISTRY)


@both
def test_facts_agree_with_execution(name):
    programs = [*sorted((CASES / "traps").glob("*.mlir")), *WANTS[:1], *map(program_of, range(4))]
    assert check_execution(name, *programs, runs=3, registry=REGISTRY) > 1000
    check_execution(name, runs=4, registry=REGISTRY)


def fact_of_last_op(name, body):
    module = read(f"func.func @f(%x: i8) {{\n{body}\nreturn\n}}")
    last = [op for op in walk(module) if op_name(op).startswith("arith.")][-1]
    facts = analyze(module, name, registry=REGISTRY)
    return facts.analysis, facts[last.results[0]]


MASKED = "%mask = arith.constant 6 : i8\n%r = arith.andi %x, %mask : i8"


def test_structured_forms():
    ranges, fact = fact_of_last_op("range", MASKED)
    assert fact == Range(0, 6, 0, 6, int_sort(8))
    assert ranges.to_json(fact) == {"width": 8, "signed": [0, 6], "unsigned": [0, 6]}
    bits, fact = fact_of_last_op("known-bits", MASKED)
    assert bits.to_json(fact) == {"width": 8, "bits": "00000??0"}


@both
def test_very_wide_integers_can_be_shown(name):
    analysis, fact = fact_of_last_op(name, "%r = arith.extsi %x : i8 to i20000")
    assert analysis.show(fact) and json.dumps(analysis.to_json(fact))


@both
def test_conditions_are_decided_from_facts(name):
    analysis, fact = fact_of_last_op(name, MASKED)
    x, y = variable("x", int_sort(8)), variable("y", int_sort(8))
    assert holds(analysis, x.sge(0) & (x + 1).ult(16), {x: fact})
    assert holds(analysis, y.urem(x | 1).ult(8), {x: fact, y: None})
    assert not holds(analysis, x.ne(0), {x: fact})
    assert not holds(analysis, y.sge(0), {x: fact})


@both
def test_operators_are_total_though_primitives_are_not(name):
    analysis, fact = fact_of_last_op(name, MASKED)
    x = variable("x", int_sort(8))
    # Both are false for some `x`, but only where the primitive would be undefined.
    assert not holds(analysis, x.like(6).udiv(x).ult(8), {x: fact})
    assert not holds(analysis, x.like(-1).lshr(x + 7).ne(0), {x: fact})


@pytest.mark.parametrize(
    ("key", "read_site", "message"),
    [
        ("and", lambda site: site.op, "more of its site than the sorts and flags"),
        ("arith.andi", lambda site: site.fact("constant", site.op.operands[0]), "traced once"),
    ],
)
def test_a_trace_cannot_read_what_it_would_not_see_change(key, read_site, message):
    class Curious(Ranges):
        @transfer(key)
        def bitwise_and(self, a, b, *, site):
            read_site(site)
            return a

    with pytest.raises(AnalysisError, match=message):
        fact_of_last_op(Curious, MASKED)
