from dataclasses import replace

import pytest

from kildall.ir.adapter.nodes import op_name, walk
from kildall.ir.models import Dialect
from kildall.plugins import Registry, hookimpl, optimize, parse, to_text
from kildall.plugins.dialects.common.families import constant_op
from kildall.plugins.testing import assert_refines
from support.generator.differential import REGISTRY, check
from support.snippets import places
from support.transforms import transformed

CONSTANTS = "\n".join(f"%c{n} = arith.constant {n} : i8" for n in (0, 1, 5, 7, 10, 15, 100))


def simplified(body, result="i8", registry=REGISTRY):
    """The text after the pass, which a second run must leave alone."""
    arguments = "%x: i8, %y: i8, %p: i1, %v: vector<2xi8>, %i: index"
    text = f"func.func @f({arguments}) -> {result} {{\n{CONSTANTS}\n{body}\n}}"
    module = parse(text, mlir_opt="none", registry=registry)
    is_changed = optimize(module, "simplify-ranges", registry=registry)
    assert not optimize(module, "simplify-ranges", registry=registry)
    if is_changed:
        assert_refines("simplify-ranges", text, registry=registry)
    return to_text(module, registry=registry)


def computing_ops(text):
    names = map(op_name, walk(parse(text, mlir_opt="none", registry=REGISTRY)))
    return [name for name in names if name.startswith(("arith", "index")) and "const" not in name]


@pytest.mark.parametrize(
    "redundant",
    [
        "arith.andi %small, %c15",
        "arith.andi %c15, %small",
        "arith.remui %small, %c10",
        "arith.remsi %small, %c100",
        "arith.minsi %c10, %small",
        "arith.maxsi %small, %c0",
        "arith.minui %small, %c100",
        "arith.select %below, %small, %y",
    ],
)
def test_an_op_that_changes_nothing_is_bypassed(redundant):
    after = simplified(f"""%small = arith.remui %x, %c10 : i8
        %below = arith.cmpi slt, %small, %c10 : i8
        %r = {redundant} : i8
        return %r : i8""")
    assert "return %small" in after


@pytest.mark.parametrize(
    "needed", ["arith.andi %small, %c7", "arith.remui %small, %c7", "arith.maxsi %small, %c1"]
)
def test_an_op_that_may_change_something_stays(needed):
    after = simplified(f"%small = arith.remui %x, %c10 : i8\n%r = {needed} : i8\nreturn %r : i8")
    assert "return %r" in after


def test_known_bits_decide_what_ranges_cannot():
    after = simplified(
        """%even = arith.shli %x, %c1 : i8
        %r = arith.cmpi eq, %even, %c7 : i8
        return %r : i1""",
        "i1",
    )
    assert "return %false" in after
    assert computing_ops(after) == []


def test_vectors_become_splats():
    after = simplified(
        """%mask = arith.constant dense<[3, 5]> : vector<2xi8>
        %eight = arith.constant dense<8> : vector<2xi8>
        %low = arith.andi %v, %mask : vector<2xi8>
        %r = arith.cmpi ult, %low, %eight : vector<2xi8>
        return %r : vector<2xi1>""",
        "vector<2xi1>",
    )
    assert "dense<true>" in after


def test_a_condition_is_used_only_where_it_dominates():
    after = simplified("""%is = arith.cmpi eq, %x, %c5 : i8
        %r = scf.if %is -> i8 {
          %a = arith.addi %x, %y : i8
          scf.yield %a : i8
        } else {
          %b = arith.addi %x, %y : i8
          scf.yield %b : i8
        }
        %c = arith.addi %x, %r : i8
        return %c : i8""")
    assert "%a = arith.addi %c5, %y" in after
    assert "%b = arith.addi %x, %y" in after
    assert "%c = arith.addi %x, %r" in after


def test_arms_that_agree_are_not_made_to_differ():
    after = simplified("""%is = arith.cmpi eq, %x, %c5 : i8
        %r = scf.if %is -> i8 { scf.yield %x : i8 } else { scf.yield %x : i8 }
        return %r : i8""")
    assert after.count("scf.yield %x") == 2


def test_a_branch_whose_conditions_conflict_gets_a_constant():
    after = simplified("""%low = arith.cmpi slt, %x, %c5 : i8
        %high = arith.cmpi sgt, %x, %c10 : i8
        %both = arith.andi %low, %high : i1
        cf.cond_br %both, ^never, ^always
      ^never:
        return %y : i8
      ^always:
        return %x : i8""")
    assert "cf.cond_br %false" in after


@pytest.mark.parametrize(("forwarded", "is_decided"), [("%y", True), ("%odd", False)])
def test_a_switch_that_can_only_take_its_default(forwarded, is_decided):
    after = simplified(f"""%odd = arith.ori %x, %c1 : i8
        cf.switch %odd : i8, [default: ^end({forwarded} : i8), 0: ^end(%x : i8), 2: ^end(%x : i8)]
      ^end(%r: i8):
        return %r : i8""")
    assert ("cf.switch %odd" not in after) == is_decided


def test_a_loop_that_surely_runs_keeps_its_bound():
    after = simplified(
        """%one = arith.constant 1 : index
        %three = arith.constant 3 : index
        %some = arith.maxsi %i, %one : index
        %n = arith.minsi %some, %three : index
        %r = affine.for %k = 0 to %n iter_args(%sum = %x) -> i8 {
          %next = arith.addi %sum, %y : i8
          affine.yield %next : i8
        }
        return %r : i8"""
    )
    assert "to %n" in after


@pytest.mark.parametrize(
    ("op", "result", "stays"),
    [
        ("index.cmp ult(%byte, %k256)", "i1", False),
        ("index.minu %byte, %k256", "index", False),
        ("index.cmp ult(%byte, %big)", "i1", True),
        ("index.minu %byte, %big", "index", True),
        ("index.divu %byte, %bigger", "index", True),
    ],
)
def test_index_ops_must_agree_at_both_widths(op, result, stays):
    body = f"""%byte = index.castu %x : i8 to index
        %k256 = index.constant 256
        %big = index.constant 4294967296
        %bigger = index.constant 4294967297
        %r = {op}
        return %r : {result}"""
    assert ("return %r" in simplified(body, result)) == stays
    assert "return %r" not in simplified(body, result, Registry(index_width=64, installed=False))


def test_no_constant_stands_in_for_a_distinct_one():
    class Special:
        @hookimpl
        def kildall_dialects(self):
            op = replace(
                constant_op("special.constant"), operands=0, results=1, properties=["value"]
            )
            return [Dialect("special", [op], distinct=True)]

    body = """%special = "special.constant"() <{value = 5 : i8}> : () -> i8
        %r = scf.if %p -> i8 { scf.yield %special : i8 } else { scf.yield %c5 : i8 }
        return %r : i8"""
    assert "return %r" in simplified(body, registry=Registry([Special()], installed=False))


def test_generated_programs_print_the_same():
    assert list(map(str, check(range(100, 104), ["simplify-ranges"], native=False))) == []


def test_no_constant_is_put_in_a_region_that_only_uses_the_value():
    text = """func.func @f(%n: i32) {
      %one = arith.constant 1 : i32
      %even = arith.shli %n, %one : i32
      %zero = arith.andi %even, %one : i32
      "acme.wrapper"() ({ "acme.loop"(%zero) : (i32) -> () }) : () -> ()
      return
    }"""
    assert places(transformed(text, "simplify-ranges"), "arith.constant") == ["top", "top"]
