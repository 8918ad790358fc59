"""Where `hoist` leaves ops. Each case gives a body, an op's name, and where those end up."""

import pytest

from support import mlir_opt, needs_llvm
from support.snippets import LOCAL, LOOP, OPAQUE, SURE_LOOP, M, after, load, places, show, store

MUL, DIV, LOAD, SUBVIEW = "arith.muli", "arith.divsi", "memref.load", "memref.subview"


def mul(name):
    return f"%{name} = arith.muli %x, %y : i32\n{show(name)}"


def div(name):
    return f"%{name} = arith.divsi %x, %y : i32\n{show(name)}"


def arms(first, second, condition="%p"):
    return f"scf.if {condition} {{ {first} }} else {{ {second} }}\n"


def chosen(first):
    body = f"%u = {first} : i32\n scf.yield %u : i32"
    return f"%r = scf.if %p -> i32 {{ {body} }} else {{ scf.yield %x : i32 }}"


def switch(*bodies):
    cases = "".join(f"case {n} {{ {body} scf.yield }}\n" for n, body in enumerate(bodies[1:]))
    return f"scf.index_switch %n\n{cases} default {{ {bodies[0]} scf.yield }}"


def spirv_loop(header, body):
    return f"""spirv.mlir.loop {{ spirv.Branch ^head
        ^head: {header} spirv.BranchConditional %p, ^body, ^merge
        ^body: {body} spirv.Branch ^again
        ^again: spirv.Branch ^head
        ^merge: spirv.mlir.merge }}"""


def forall(body):
    return f""""scf.forall"(%n) <{{operandSegmentSizes = array<i32: 0, 1, 0, 0>,
        staticLowerBound = array<i64: 0>, staticUpperBound = array<i64: {-(2**63)}>,
        staticStep = array<i64: 1>}}> ({{
        ^body(%i: index): {body} "scf.forall.in_parallel"() ({{ ^empty: }}) : () -> ()
        }}) : (index) -> ()"""


def subview(offset, written):
    return f"{SUBVIEW} %a[{offset}] [2] [1] : {M} to memref<2xi32, strided<[1], offset: {written}>>"


SPIN = "scf.while : () -> () { scf.condition(%q) } do { scf.yield }\n"
CHAIN = "%u = arith.divsi %x, %y : i32\n%v = arith.divsi %u, %y : i32\n" + show("v")

CASES = {
    "both arms": (arms(mul("u"), mul("v")), MUL, ["top"]),
    "one arm": (arms(mul("u"), OPAQUE), MUL, ["scf.if"]),
    "an arm and after": (arms(mul("u"), "") + mul("v"), MUL, ["top"]),
    "some cases": (switch(mul("u"), "", mul("v")), MUL, ["top"]),
    "only as far as it gains": (arms(arms(mul("u"), mul("v"), "%q"), ""), MUL, ["scf.if"]),
    "a trap on both arms": (arms(div("u"), div("v")), DIV, ["top"]),
    "a trap on all nested arms": (arms(arms(div("u"), div("v"), "%q"), div("w")), DIV, ["top"]),
    "a chain of traps in every case": (switch(CHAIN, CHAIN, CHAIN), DIV, ["top", "top"]),
    "a trap in some cases": (switch(div("u"), "", div("v")), DIV, ["scf.index_switch"] * 2),
    "a trap after a print": (arms(div("u"), show("x") + div("v")), DIV, ["scf.if"] * 2),
    "a trap after a call": (arms(div("u"), OPAQUE + div("v")), DIV, ["scf.if"] * 2),
    "a trap after a loop": (arms(div("u"), SPIN + div("v")), DIV, ["scf.if"] * 2),
    "a trap on both branches": (
        f"cf.cond_br %p, ^a, ^b\n^a: {div('u')} cf.br ^c\n^b: {div('v')} cf.br ^c\n^c:",
        DIV,
        ["top"],
    ),
    "loads on both arms": (arms(load("u") + store("x"), load("v") + show("v")), LOAD, ["top"]),
    "a load after a store": (arms(load("u"), store("x") + load("v")), LOAD, ["scf.if"] * 2),
    "out of a nest": (f"{LOOP} {{ affine.for %j = 0 to 4 {{ {mul('u')} }} }}", MUL, ["top"]),
    "out of the inner loop": (
        f"{LOOP} {{ affine.for %j = 0 to 4 {{ %u = arith.muli %i, %n : index }} }}",
        MUL,
        ["scf.for"],
    ),
    "out of a parallel loop": (
        f"scf.parallel (%i) = (%c0) to (%n) step (%c1) {{ {mul('u')} scf.reduce }}",
        MUL,
        ["top"],
    ),
    "out of a forall": (forall(mul("u")), MUL, ["top"]),
    "a trap in a forall": (forall(div("u")), DIV, ["scf.forall"]),
    "an extent": (f"{LOOP} {{ memref.dim %a, %c0 : {M} }}", "memref.dim", ["top"]),
    "an extent that may not exist": (
        f"{LOOP} {{ memref.dim %a, %n : {M} }}",
        "memref.dim",
        ["scf.for"],
    ),
    "a static subview": (f"{LOOP} {{ {subview('1', '1')} }}", SUBVIEW, ["top"]),
    "a subview that may not fit": (f"{LOOP} {{ {subview('%n', '?')} }}", SUBVIEW, ["scf.for"]),
    "out of a loop of blocks": (
        f"cf.br ^a\n^a: cf.cond_br %p, ^b, ^c\n^b: {mul('u')} cf.br ^a\n^c:",
        MUL,
        ["top"],
    ),
    "out of a spirv loop": (spirv_loop("", mul("u")), MUL, ["top"]),
    "a trap in a spirv loop's header": (spirv_loop(div("u"), ""), DIV, ["top"]),
    "a trap in a spirv loop's body": (spirv_loop("", div("u")), DIV, ["spirv.mlir.loop/^2"]),
    "not out of an unknown op": (
        f'{LOOP} {{ "acme.op"() ({{ {mul("u")} }}) : () -> () }}',
        MUL,
        ["scf.for/acme.op"],
    ),
    "a trap in a loop that runs": (f"{SURE_LOOP} {{ {div('u')} }}", DIV, ["top"]),
    "a trap in a loop that may not": (f"{LOOP} {{ {div('u')} }}", DIV, ["scf.for"]),
    "a guarded trap in a loop": (
        f"{SURE_LOOP} {{ {arms(div('u'), '')} }}",
        DIV,
        ["scf.for/scf.if"],
    ),
    "a load in a loop that runs": (
        f"{LOCAL} {SURE_LOOP} {{ {load('u')} {store('u', 'm[%i]')} }}",
        LOAD,
        ["top"],
    ),
    "a load in a loop that may not": (f"{LOOP} {{ {load('u')} }}", LOAD, ["scf.for"]),
    "a load that the loop may write": (
        f"{SURE_LOOP} {{ {load('u')} {store('u', 'b[%i]')} }}",
        LOAD,
        ["scf.for"],
    ),
    "an affine load": (
        f"affine.for %i = 0 to 4 {{ affine.for %j = 0 to 4 {{ %u = affine.load %a[%i] : {M} }} }}",
        "affine.load",
        ["affine.for"],
    ),
    "an allocation": (f"{SURE_LOOP} {{ {LOCAL} }}", "memref.alloca", ["scf.for"]),
    "an op with regions": (f"{SURE_LOOP} {{ {chosen(DIV + ' %x, %y')} }}", DIV, ["scf.if"]),
    "a region that uses the counter": (
        f"{SURE_LOOP} {{ %k = arith.index_cast %i : index to i32\n {chosen(DIV + ' %x, %k')} }}",
        DIV,
        ["scf.for/scf.if"],
    ),
    "emptying a branch": (chosen(MUL + " %x, %y"), MUL, ["top"]),
    "a trap does not empty a branch": (chosen(DIV + " %x, %y"), DIV, ["scf.if"]),
}


@pytest.mark.parametrize("case", CASES)
def test_places(case):
    body, name, expected = CASES[case]
    assert places(after("hoist", body), name) == expected


@needs_llvm
def test_results_verify():
    texts = [after("hoist", body) for body, _, _ in CASES.values()]
    mlir_opt("\n// -----\n".join(texts), "--split-input-file")
