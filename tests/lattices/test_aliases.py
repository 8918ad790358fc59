"""The alias query, on what it should know and against the addresses of real runs."""

import itertools

import pytest

from kildall.ir import op_name, walk
from kildall.ir.interpreter import Interpreter
from kildall.ir.models import Effect, Expression, Load, Store
from kildall.lattices.memory import Aliasing, Kind, Overlap
from kildall.plugins import analyze, parse
from support import needs_llvm
from support.generator.differential import shaped_program_of

M, ROW = "memref<4x4xi32>", "memref<4xi32, strided<[1], offset: ?>>"
PAIR = "!llvm.struct<(ptr, i32, i32)>"


def function(body):
    module = parse(f"""
      func.func private @opaque()
      memref.global @far : {M}
      func.func @f(%a: {M}, %b: {M}, %q: !llvm.ptr, %p: i1, %x: i32, %i: index, %k: i64) {{
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %m = memref.alloc() : {M}
        %n = memref.alloc() : {M}
        {body}
        return
      }}""")
    ops = list(walk(module.ops.last))
    values = {x.name_hint: x for op in ops for x in op.results}
    values |= {x.name_hint: x for x in module.ops.last.body.block.args}
    return analyze(module, Aliasing), values, ops


def row(name, index):
    return f"%{name} = memref.subview %a[{index}, 0] [1, 4] [1, 1] : {M} to {ROW}\n"


def member(name, index, field):
    address = f"llvm.getelementptr %q[{index}, {field}]"
    types = "(!llvm.ptr, i64)" if "%" in index else "(!llvm.ptr)"
    return f"""%{name}p = {address} : {types} -> !llvm.ptr, {PAIR}
      %{name} = llvm.load %{name}p : !llvm.ptr -> i32\n"""


NEXT = "%j = arith.addi %i, %c1 : index\n"
BYTE = "%vp = llvm.getelementptr %q[{}] : (!llvm.ptr) -> !llvm.ptr, i8\n"
BYTE += "%v = llvm.load %vp : !llvm.ptr -> i32\n"
FIRST = "%u = llvm.load %q : !llvm.ptr -> i32\n"

CASES = {
    "two rows": (NEXT + row("u", "%i") + row("v", "%j"), Overlap.NO),
    "rows that may be one": (row("u", "%i") + row("v", "%c1"), Overlap.MAY),
    "a row and its matrix": (row("u", "%c1") + f"%v = memref.cast %a : {M} to {M}", Overlap.MUST),
    "two spellings of an element": (
        row("r", "%i") + f"%u = memref.load %r[%c1] : {ROW}\n %v = memref.load %a[%i, %c1] : {M}",
        Overlap.MUST,
    ),
    "two columns": (
        f"%u = memref.load %a[%i, %c0] : {M}\n %v = memref.load %a[%c1, %c1] : {M}",
        Overlap.NO,
    ),
    "two arguments": (
        f"%u = memref.load %a[%c0, %c0] : {M}\n %v = memref.load %b[%c1, %c1] : {M}",
        Overlap.MAY,
    ),
    "members at one index": (member("u", "%k", 1) + member("v", "%k", 2), Overlap.NO),
    "words that share a byte": (FIRST + BYTE.format(3), Overlap.MAY),
    "words side by side": (FIRST + BYTE.format(4), Overlap.NO),
    "an offset that depends on the target": (member("u", "0", 1) + BYTE.format(4), Overlap.MAY),
    "a choice of others": (
        f"%u = arith.select %p, %m, %a : {M}\n %v = arith.select %p, %n, %n : {M}"
        f'\n "acme.use"(%u, %v) : ({M}, {M}) -> ()',
        Overlap.NO,
    ),
    "an allocation and a global defined elsewhere": (
        f"%u = memref.get_global @far : {M}\n %v = memref.alloc() : {M}"
        f'\n "acme.use"(%v) : ({M}) -> ()',
        Overlap.NO,
    ),
    "a choice of the same": (
        f"%u = arith.select %p, %m, %n : {M}\n %v = memref.cast %n : {M} to {M}",
        Overlap.MAY,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_overlap(name):
    body, expected = CASES[name]
    aliases, values, _ = function(body)
    u, v = (x.owner if "load" in op_name(x.owner) else x for x in (values["u"], values["v"]))
    assert aliases.overlap(u, v) == aliases.overlap(v, u) == expected


def test_underlying_objects_are_found_through_loops_and_views():
    aliases, values, _ = function(f"""
      %r = scf.for %t = %c0 to %i step %c1 iter_args(%w = %m) -> {M} {{
        %s = arith.select %p, %w, %a : {M}
        scf.yield %s : {M}
      }}
      %u = memref.subview %r[%i, 0] [1, 4] [1, 1] : {M} to {ROW}
      %made = "acme.make"() : () -> {M}
      %v = arith.select %p, %made, %n : {M}""")
    for name, origins, is_complete in (("u", "am", True), ("v", "n", False), ("b", "b", True)):
        found = aliases.underlying_objects(values[name])
        assert sorted(x.origin.name_hint for x in found.objects) == list(origins)
        assert found.is_complete == is_complete
    assert aliases.underlying_objects(values["m"]).objects[0].kind is Kind.ALLOCATION


def test_what_ops_read_and_write():
    aliases, values, ops = function(f"""
      linalg.copy ins(%a : {M}) outs(%m : {M})
      scf.if %p {{ memref.store %x, %n[%c0, %c0] : {M} }}
      func.call @opaque() : () -> ()
      %v = "acme.make"() : () -> !amx.tile<4x4xi32>
      "amx.tile_store"(%b, %c0, %c0, %v) <{{operandSegmentSizes = array<i32: 1, 2, 1, 0>}}>
        : ({M}, index, index, !amx.tile<4x4xi32>) -> ()""")
    touched = {}
    for op in ops:
        if op_name(op) in ("linalg.copy", "scf.if", "func.call"):
            touched[op_name(op)] = [
                "".join(name for name in "abmn" if ask(op, values[name]))
                for ask in (aliases.may_read, aliases.may_write)
            ]
    assert touched == {"linalg.copy": ["ab", "m"], "scf.if": ["", "n"], "func.call": ["ab", "ab"]}
    found = aliases.footprint(values["v"].owner.next_op)
    assert list(map(str, found.writes)) == ["%b[*]"]
    assert (found.reads, found.escaped) == ([], Effect.NONE)


def test_a_loop_writes_what_any_of_its_trips_does():
    aliases, values, ops = function(f"""
      scf.for %t = %c0 to %i step %c1 {{
        %j = arith.addi %t, %c1 : index
        memref.store %x, %m[%c0, %j] : {M}
        %u = memref.load %m[%c0, %t] : {M}
        %v = memref.load %m[%c1, %t] : {M}
      }}""")
    (loop,) = (op for op in ops if op_name(op) == "scf.for")
    assert [aliases.may_write(loop, values[name].owner) for name in "uv"] == [True, False]


def test_strides_do_not_grow_exponentially_with_the_rank():
    sizes, type = [f"%s{n}" for n in range(30)], f"memref<{'?x' * 30}i32>"
    lines = (
        f'{x}a = "acme.size"() : () -> index {x} = arith.addi {x}a, %c1 : index' for x in sizes
    )
    body = f"{' '.join(lines)} %u = memref.alloc({', '.join(sizes)}) : {type}"
    aliases, values, _ = function(body)
    assert aliases.overlap(values["u"], values["m"]) is Overlap.NO


def compare_with_addresses(text):
    """For each two accesses in one run of a block, whether they met, beside the query's answer."""
    module = parse(text)
    aliases, answers, seen = analyze(module, Aliasing), [], {}
    models = aliases.calls.models

    def observe(op, values):
        if not hasattr(op, "results"):
            seen[op] = []
        elif isinstance(action := models.action(op), Load | Store) and (
            id(op) in aliases.around(op).accesses
        ):
            (location,) = (x for each in aliases.footprint(op)[:2] for x in each)
            pointer = interpreter.value_of(action.buffer)
            if not isinstance(action.indices, Expression) and location.spans and pointer:
                base, offset, *rest = pointer.terms
                indices = map(interpreter.value_of, action.indices)
                offset += sum(x * y for x, y in zip(indices, rest[len(rest) // 2 :], strict=False))
                start = (base + offset * pointer.element.size) % 2**64
                run = range(start, start + (location.spans[0].size or 1))
                for other, allocation, theirs in seen[op.parent][-12:]:
                    met = allocation is pointer.allocation and bool({*run} & {*theirs})
                    answers.append((met, aliases.overlap(op, other)))
                seen[op.parent].append((op, pointer.allocation, run))

    interpreter = Interpreter(models, observer=observe)
    interpreter.call(next(op for op in module.ops if op.properties["sym_name"].data == "main"))
    return answers


@needs_llvm
def test_answers_hold_of_real_addresses():
    programs = (shaped_program_of(seed) for seed in range(24) if seed % 4 < 2)
    answers = set(itertools.chain.from_iterable(map(compare_with_addresses, programs)))
    sure = {(True, Overlap.MUST), (False, Overlap.NO)}
    assert answers - {(True, Overlap.MAY), (False, Overlap.MAY)} == sure
