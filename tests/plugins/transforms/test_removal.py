"""The passes and the `purity` analysis agree on which ops with regions surely end."""

import pytest

from kildall.ir import op_name, walk
from kildall.plugins import analyze, parse
from support.transforms import transformed

YIELD = "scf.yield %one : i32"
ENDS = {
    f"cf.br ^a\n^a: {YIELD}": True,
    f"cf.br ^b\n^a: {YIELD}\n^b: cf.br ^a": True,
    f"cf.br ^a\n^unreached: cf.br ^a\n^a: {YIELD}": True,
    f"scf.for %i = %one to %n step %one : i32 {{ }}\n{YIELD}": True,
    f"cf.br ^a\n^a: cf.cond_br %p, ^a, ^b\n^b: {YIELD}": False,
    f"cf.cond_br %p, ^a, ^b\n^a: cf.br ^b\n^b: cf.cond_br %p, ^a, ^c\n^c: {YIELD}": False,
    f"scf.while : () -> () {{ scf.condition(%p) }} do {{ scf.yield }}\n{YIELD}": False,
}


def program(body):
    return f"""func.func @f(%p: i1, %n: i32) -> i32 {{
      %one = arith.constant 1 : i32
      %no = arith.constant false
      %r = scf.execute_region -> i32 {{ {body} }}
      return %r : i32
    }}"""


@pytest.mark.parametrize("body", ENDS)
def test_an_op_goes_just_where_it_ends(body):
    module = parse(program(body))
    (op,) = (op for op in walk(module) if op_name(op) == "scf.execute_region")
    assert analyze(module, "purity")[op].is_removable == ENDS[body]
    unused = program(body).replace("return %r", "return %n")
    for text, name in ((program(body), "sccp"), (unused, "canonicalize"), (unused, "dce")):
        result = transformed(text, name)
        assert ("scf." not in result and "cf." not in result) == ENDS[body], name


def test_sccp_leaves_out_the_code_that_cannot_run():
    dead = "vector.print %n : i32\ncf.br ^a"
    text = program(f"cf.cond_br %no, ^a, ^b\n^a: {dead}\n^b: {YIELD}")
    assert "scf." not in transformed(text, "sccp")
