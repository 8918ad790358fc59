"""The examples `last-modified` and `next-access`."""

import itertools
import random

import pytest

from kildall.dataflow import TOP
from kildall.ir import position_of, source_name, walk
from kildall.lattices.memory import Aliasing
from kildall.plugins import Registry, parse
from kildall.plugins.testing import check_wants
from support import ROOT

REGISTRY = Registry([ROOT / f"examples/analyses/{x}.py" for x in ("last_modified", "next_access")])


def test_each_dialect_and_part():
    text = """func.func @f(%x: i32, %i: index) {
  %m = memref.alloca() : memref<2xi32>
  affine.store %x, %m[0] : memref<2xi32>
  // want last-modified: {%m: {affine.store:3, memref.alloca:2}}
  %all = memref.cast %m : memref<2xi32> to memref<?xi32>
  linalg.fill ins(%x : i32) outs(%all : memref<?xi32>)
  return  // want last-modified: {%m: {linalg.fill:6}}
}
llvm.func @g(%x: i32, %byte: i8) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %p = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.store %x, %p : i32, !llvm.ptr  // want last-modified: {%p: {llvm.store:12}}
  llvm.store %byte, %p : i8, !llvm.ptr  // want next-access: {%p: {llvm.load:14, llvm.store:13}}
  %y = llvm.load %p : !llvm.ptr -> i32  // want last-modified: {%p: {llvm.store:12, llvm.store:13}}
  llvm.return
}
spirv.func @h(%x: i32) "None" {
  %v = spirv.Variable : !spirv.ptr<i32, Function>
  spirv.Store "Function" %v, %x : i32  // want next-access: {%v: {spirv.Store:19}}
  spirv.Return  // want last-modified: {%v: {spirv.Store:19}}
}"""
    check_wants(text, registry=REGISTRY)


def test_unknown_ops_reach_only_what_escapes():
    text = """func.func @f(%p: memref<i32>) {
  %own = memref.alloca() : memref<i32>
  "some.op"() : () -> ()
  // want last-modified: {%own: {memref.alloca:2}, %p: {outside, some.op:3}}
  %x = memref.load %own[] : memref<i32>
  "some.closure"() ({
    %y = memref.load %p[] : memref<i32>  // want last-modified: {%own: {memref.alloca:2}, %p: ?}
    "some.end"() : () -> ()
  }) : () -> ()
  return
}"""
    check_wants(text, registry=REGISTRY)


def test_calls_are_told_apart():
    text = """func.func private @read(%m: memref<i32>) {
  %x = memref.load %m[] : memref<i32>  // want last-modified: {%m: {memref.store:7, memref.store:9}}
  return
}
func.func @f(%x: i32) {
  %a = memref.alloca() : memref<i32>
  memref.store %x, %a[] : memref<i32>
  call @read(%a) : (memref<i32>) -> ()  // want last-modified: {%a: {memref.store:7}}
  memref.store %x, %a[] : memref<i32>
  call @read(%a) : (memref<i32>) -> ()  // want next-access: {%a: {memref.load:2}}
  return  // want last-modified: {%a: {memref.store:9}}
}"""
    check_wants(text, registry=REGISTRY)


ONE, TWO = "memref<1xi32, strided<[1], offset: ?>>", "memref<2xi32>"
SIGNATURE = f"({ONE}, {ONE}, i1, i32) -> {ONE}"


class Program:
    """Random functions, each as text and as steps that log the cells which they touch."""

    def __init__(self, seed):
        self.choose, self.names, self.bodies = random.Random(seed), itertools.count(), {}
        self.lines = ['memref.global "private" @g : memref<1xi32> = dense<0>']
        for level in range(3):
            head = f"@f{level}(%p: {ONE}, %q: {ONE}, %c: i1, %x: i32) -> {ONE} {{"
            self.emit(f"func.func {'private' * (level < 2)} {head}")
            for n in range(3):
                self.emit(f"%c{n} = arith.constant {n} : index")
            self.bodies[level] = self.block(["%p", "%q"], level, 0, "return")

    def emit(self, line):
        self.lines.append(line)
        return len(self.lines)

    def block(self, visible, level, depth, ending):
        visible = list(visible)
        steps = [self.step(visible, level, depth) for _ in range(3 if depth else 7)]
        result = self.choose.choice(visible)
        self.emit(f"{ending} {result} : {ONE} }}")

        def run(names):
            for step in steps:
                step(names)
            return names[result]

        return run

    def step(self, visible, level, depth):
        a, b = self.choose.choices(visible, k=2)
        new, seen = f"%v{next(self.names)}", list(visible)
        kinds = ["store", "store", "load", "load", "copy", "new", "half", "global", "select"]
        kind = self.choose.choice(kinds + ["call"] * 3 * level + ["if", "for"] * (depth < 2))
        if kind in ("store", "load", "copy"):
            texts = {
                "store": f"memref.store %x, {a}[%c0] : {ONE}",
                "load": f"{new} = memref.load {a}[%c0] : {ONE}",
                "copy": f"memref.copy {b}, {a} : {ONE} to {ONE}",
            }
            line = self.emit(texts[kind])

            def access(names):
                written = {names[a]} if kind != "load" else set()
                touched = {names[a], names[b if kind == "copy" else a]}
                self.log.append((line, {x: names[x] for x in seen}, written, touched))

            return access
        value = getattr(self, f"_{kind}")(new, a, b, seen, level, depth)
        visible.append(new)
        return lambda names: names.update({new: value(names)})

    def _new(self, new, *_):
        line = self.emit(f"{new}_ = memref.alloc() : memref<1xi32>")
        self.emit(f"{new} = memref.cast {new}_ : memref<1xi32> to {ONE}")

        def allocate(_):
            self.log.append((line, {}, {cell := object()}, set()))
            return cell

        return allocate

    def _half(self, new, a, *_):
        line = self.emit(f"{new}_ = memref.alloc() : {TWO}")
        self.emit(f"{new}_1 = memref.subview {new}_[%c1] [1] [1] : {TWO} to {ONE}")
        store = self.emit(f"memref.store %x, {new}_[%c0] : {TWO}")
        self.emit(f"{new} = memref.cast {new}_1 : {ONE} to {ONE}")

        def allocate(_):
            other, cell = object(), object()
            self.log += [(line, {}, {other, cell}, set()), (store, {}, {other}, {other})]
            return cell

        return allocate

    def _global(self, new, *_):
        self.emit(f"{new}_ = memref.get_global @g : memref<1xi32>")
        self.emit(f"{new} = memref.cast {new}_ : memref<1xi32> to {ONE}")
        return lambda _: "g"

    def _select(self, new, a, b, *_):
        self.emit(f"{new} = arith.select %c, {a}, {b} : {ONE}")
        return lambda names: names[self.choose.choice([a, b])]

    def _call(self, new, a, b, _, level, depth):
        callee = self.choose.randrange(level)
        self.emit(f"{new} = func.call @f{callee}({a}, {b}, %c, %x) : {SIGNATURE}")
        return lambda names: self.bodies[callee]({"%p": names[a], "%q": names[b]})

    def _if(self, new, a, b, visible, level, depth):
        self.emit(f"{new} = scf.if %c -> {ONE} {{")
        arms = [self.block(visible, level, depth + 1, "scf.yield")]
        self.emit("else {")
        arms.append(self.block(visible, level, depth + 1, "scf.yield"))
        return lambda names: self.choose.choice(arms)(names)

    def _for(self, new, a, b, visible, level, depth):
        carried = f"iter_args({new}_ = {a}) -> {ONE}"
        self.emit(f"{new} = scf.for {new}_i = %c0 to %c2 step %c1 {carried} {{")
        body = self.block([*visible, f"{new}_"], level, depth + 1, "scf.yield")
        return lambda names: body(names | {f"{new}_": body(names | {f"{new}_": names[a]})})

    def run(self):
        self.log = []
        self.bodies[2]({name: self.choose.choice("abg") for name in ("%p", "%q")})
        return self.log


def check_random_program(seed):
    """Returns how many facts were not the top."""
    program, known = Program(seed), 0
    module = parse("\n".join(program.lines), registry=REGISTRY)
    manager = REGISTRY.analysis_manager(module)
    ops, aliases = {position_of(op).line: op for op in walk(module)}, manager.facts(Aliasing)
    values = {(x, source_name(y)): y for x in aliases.calls.graphs for y in x.values if y}
    for _, is_forward in itertools.product(range(4), (True, False)):
        facts, nearest = manager.facts("last-modified" if is_forward else "next-access"), {}
        for line, cells, written, touched in program.run()[:: 1 if is_forward else -1]:
            op = ops[line]
            for name, cell in cells.items():
                buffer = values[aliases.calls.graph_of(op), name]
                fact = facts.analysis.fact_of(facts.meeting(op), buffer, aliases)
                expected = nearest.get(cell, "outside" if isinstance(cell, str) else None)
                known += fact is not TOP
                assert fact is TOP or expected is None or expected in fact, (seed, line, name)
            nearest |= dict.fromkeys(written if is_forward else touched, op)
    return known


@pytest.mark.parametrize("seed", range(0, 12, 4))
def test_facts_cover_each_path_of_random_programs(seed):
    assert sum(map(check_random_program, range(seed, seed + 4))) > 100
