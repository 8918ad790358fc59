"""Which ops `cse` merges. Each case gives a body, an op's name, and how many of those are left."""

import pytest

from kildall.lattices.analyses.memory import writes
from support.snippets import LOCAL, LOOP, OPAQUE, M, after, load, places, store

ADD, LOAD = "arith.addi", "memref.load"


def add(name, operands="%x, %y", rest=""):
    return f"%{name} = arith.addi {operands} {rest} : i32\n"


def twice(text):
    return f"%u = {text}\n%v = {text}\n"


def choice(name, operands):
    body = f"%t = arith.subi {operands} : i32\n scf.yield %t : i32"
    return f"%{name} = scf.if %p -> i32 {{ {body} }} else {{ scf.yield %x : i32 }}\n"


def between_loads(text, place="a[%c0]"):
    return load("u", place) + text + "\n" + load("v", place)


PEEK = f"func.call @peek(%a) : ({M}) -> i32\n"
VECTOR_LOAD = f"vector.load %a[%c0] : {M}, vector<2xi32>\n"

CASES = {
    "commuted": (add("u") + add("v", "%y, %x"), ADD, 1),
    "not commutative": (
        "%u = arith.subi %x, %y : i32\n%v = arith.subi %y, %x : i32",
        "arith.subi",
        2,
    ),
    "a chain": (add("u") + add("v") + add("s", "%u, %x") + add("t", "%v, %x"), ADD, 2),
    "flags": (add("u") + add("v", rest="overflow<nsw>"), ADD, 2),
    "attributes": (add("u") + add("v", rest="{acme.note}"), ADD, 2),
    "result types": (
        "%u = arith.trunci %x : i32 to i8\n%v = arith.trunci %x : i32 to i16",
        "arith.trunci",
        2,
    ),
    "signed zeros": (
        "%u = arith.constant dense<0.0> : vector<2xf32>\n"
        "%v = arith.constant dense<-0.0> : vector<2xf32>\n"
        "%s = arith.constant 0.0 : f32\n%t = arith.constant -0.0 : f32",
        "arith.constant",
        7,
    ),
    "NaN payloads": (
        "%u = arith.constant 0x7F800001 : f32\n%v = arith.constant 0x7FC00001 : f32\n"
        "%s = arith.constant 0x7E00 : f16\n%t = arith.constant 0x7E01 : f16",
        "arith.constant",
        7,
    ),
    "allocations": (twice(f"memref.alloc() : {M}"), "memref.alloc", 2),
    "unknown ops": (twice('"acme.op"() : () -> i32'), "acme.op", 2),
    "an op that may trap": (twice("arith.divsi %x, %y : i32"), "arith.divsi", 1),
    "into a region": (add("u") + f"{LOOP} {{ {add('v')} }}", ADD, 1),
    "out of a region": (f"scf.execute_region {{ {add('u')} scf.yield }}" + add("v"), ADD, 2),
    "into an unknown op": (
        add("u") + f'"acme.op"() ({{ {add("v")} {add("w")} }}) : () -> ()',
        ADD,
        2,
    ),
    "a graph region": (
        f'"acme.op"() ({{ {add("s", "%u, %s")} {add("t", "%v, %s")}'
        f"{add('u')} {add('v')} }}) : () -> ()",
        ADD,
        2,
    ),
    "across blocks": (
        f"{add('u')} cf.br ^a\n^dead: {add('w', '%w, %w')} cf.br ^a\n^a: {add('v')}",
        ADD,
        2,
    ),
    "siblings": (f"cf.cond_br %p, ^a, ^b\n^a: {add('u')} cf.br ^b\n^b: {add('v')}", ADD, 2),
    "equal regions": (choice("u", "%x, %y") + choice("v", "%x, %y"), "scf.if", 1),
    "other captures": (choice("u", "%x, %y") + choice("v", "%y, %x"), "scf.if", 2),
    "pure calls": (twice("func.call @pure(%x) : (i32) -> i32"), "func.call", 1),
    "reading calls": (twice(PEEK), "func.call", 1),
    "reading calls around a store": (
        f"%u = {PEEK}{store('x', 'b[%c1]')}%v = {PEEK}",
        "func.call",
        2,
    ),
    "other reads around a store": (
        f"%u = {VECTOR_LOAD}{store('x')}%v = {VECTOR_LOAD}",
        "vector.load",
        2,
    ),
    "a store to another cell": (between_loads(store("x", "a[%c1]")), LOAD, 1),
    "a store to any cell": (between_loads(store("x", "a[%n]")), LOAD, 2),
    "a store to an alias": (between_loads(store("x", "b[%c1]")), LOAD, 2),
    "a store to an allocation": (
        LOCAL + between_loads(f"{LOOP} {{ {store('x', 'm[%i]')} }}"),
        LOAD,
        1,
    ),
    "a call": (between_loads(OPAQUE), LOAD, 2),
    "a call that cannot see it": (LOCAL + between_loads(OPAQUE, "m[%c0]"), LOAD, 1),
    "a store on the other arm": (
        f"{load('u')} scf.if %p {{ {store('x')} }} else {{ {load('v')} }}",
        LOAD,
        1,
    ),
    "a store on the last trip": (f"{load('u')} {LOOP} {{ {load('v')} {store('x')} }}", LOAD, 2),
    "within one trip": (f"{LOOP} {{ {load('u')} {load('v')} {store('x')} }}", LOAD, 1),
    "a side entry to a loop": (
        f"{load('u')} cf.cond_br %p, ^head, ^side\n^head: {load('v')} cf.cond_br %q, ^tail, ^end\n"
        f"^side: {store('x')} cf.br ^tail\n^tail: cf.br ^head\n^end:",
        LOAD,
        2,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_ops_left(case):
    body, name, count = CASES[case]
    assert len(places(after("cse", body), name)) == count


@pytest.mark.parametrize("read", [load, lambda name: f"%{name} = {PEEK}"], ids=["load", "call"])
def test_writes_too_deep_to_list_still_count_at_outer_loops(read, monkeypatch):
    monkeypatch.setattr(writes, "_SPARE_WRITES", 0)
    monkeypatch.setattr(writes, "_LOOPS_A_WRITE", 0)
    inner = f"affine.for %j = 0 to 4 {{ affine.for %k = 0 to 4 {{ {store('x')} }} }}"
    text = after("cse", f"{read('u')} {LOOP} {{ {read('v')} {read('w')} {inner} }}")
    assert places(text, LOAD) + places(text, "func.call") == ["top", "scf.for"]
