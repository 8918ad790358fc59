"""What `forward-stores` leaves. Each case gives a body, and the loads and stores that are left."""

import pytest

from kildall.plugins.transforms import forward_stores
from support import mlir_opt, needs_llvm
from support.snippets import LOCAL, LOOP, OPAQUE, M, after, load, places, show, store
from support.transforms import returned, transformed

READ, READ_LOCAL = load("u") + show("u"), load("u", "m[%c0]") + show("u")
FILLED = LOCAL + store("x", "m[%c0]")
BUMP = load("v", "m[%c0]") + "%w = arith.addi %v, %y : i32\n" + store("w", "m[%c0]")


def count_sweeps(monkeypatch):
    sweeps, sweep = [], forward_stores._sweep
    monkeypatch.setattr(forward_stores, "_sweep", lambda work: sweeps.append(1) or sweep(work))
    return sweeps


def of_global(name, index="%c1"):
    return f"%g = memref.get_global @{name} : {M}\n" + load("u", f"g[{index}]") + show("u")


def seven(name):
    return f"%{name} = arith.constant 7 : i32\n" + store(name)


CASES = {
    "a stored value": (store("x") + READ, 0, 1),
    "across an alias": (store("x") + store("y", "b[%c1]") + READ, 1, 2),
    "equal constants": (f"scf.if %p {{ {seven('s')} }} else {{ {seven('t')} }}" + READ, 0, 2),
    "a value that is not visible": (
        f"scf.execute_region {{ %t = arith.addi %x, %y : i32\n {store('t')} scf.yield }}" + READ,
        1,
        1,
    ),
    "a constant global": (of_global("table"), 0, 0),
    "any element of a constant global": (of_global("table", "%n"), 1, 0),
    "a private global": (of_global("hidden", "%n"), 0, 0),
    "a written private global": (of_global("hidden") + store("x", "g[%n]"), 1, 1),
    "an escaped private global": (of_global("hidden") + f'"acme.op"(%g) : ({M}) -> ()', 1, 0),
    "a named private global": (of_global("hidden") + '"acme.op"() {to = @hidden} : () -> ()', 1, 0),
    "a public global": (of_global("open"), 1, 0),
    "overwritten": (store("x") + store("y"), 0, 1),
    "overwritten on both arms": (
        store("x") + f"scf.if %p {{ {store('y')} }} else {{ {seven('s')} }}",
        0,
        2,
    ),
    "overwritten on one arm": (store("x") + f"scf.if %p {{ {store('y')} }}", 0, 2),
    "read through an alias": (store("x") + load("u", "b[%c1]") + store("y"), 1, 2),
    "read by a call": (store("x") + OPAQUE + store("y"), 0, 2),
    "the same twice": (store("x") + store("x"), 0, 1),
    "written back": (load("u") + store("u"), 1, 0),
    "written back over another": (load("u") + store("x", "b[%c1]") + store("u"), 1, 2),
    "before a free": (store("x") + f"memref.dealloc %a : {M}", 0, 0),
    "the next trip's index": (
        f"cf.br ^a(%n : index)\n^a(%i: index): {store('x', 'a[%i]')} cf.cond_br %p, ^b, ^c\n"
        f"^b: {store('y', 'a[%i]')} cf.br ^a(%c0 : index)\n^c:",
        0,
        2,
    ),
    "never read again": (FILLED + load("u", "m[%n]") + show("u") + store("y", "m[%c1]"), 1, 1),
    "promoted over an if": (FILLED + f"scf.if %p {{ {BUMP} }}" + READ_LOCAL, 0, 0),
    "promoted over a for": (FILLED + f"{LOOP} {{ {BUMP} }}" + READ_LOCAL, 0, 0),
    "promoted over affine ops": (
        f"{FILLED} affine.for %i = 0 to %n {{"
        f"affine.if affine_set<(d) : (d - 2 >= 0)>(%i) {{ {BUMP} }} }}" + READ_LOCAL,
        0,
        0,
    ),
    "promoted over a while": (
        f"{FILLED} scf.while : () -> () {{ {BUMP} scf.condition(%p) }} do {{ {BUMP} scf.yield }}"
        + READ_LOCAL,
        0,
        0,
    ),
    "promoted over blocks": (
        f"{FILLED} cf.switch %x : i32, [default: ^a, 1: ^b, 2: ^a]\n"
        f"^a: {BUMP} cf.cond_br %p, ^a, ^b\n^dead: cf.br ^b\n^b: {READ_LOCAL}",
        0,
        0,
    ),
    "promoted though unwritten": (
        LOCAL + f"scf.if %p {{ {store('x', 'm[%c0]')} }}" + READ_LOCAL,
        0,
        0,
    ),
    "not over a parallel loop": (
        f"{FILLED} scf.parallel (%i) = (%c0) to (%n) step (%c1) {{ {BUMP} scf.reduce }}"
        + READ_LOCAL,
        2,
        2,
    ),
    "not over an unknown branch": (
        f'{FILLED} "acme.br"()[^a, ^b] : () -> ()\n^a: {store("y", "m[%c0]")}'
        f"cf.br ^b\n^b: {READ_LOCAL}",
        1,
        2,
    ),
    "not in what may be a graph": (
        f'"acme.op"() ({{ {store("x")} {READ} {store("y")} }}) : () -> ()',
        1,
        2,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_accesses_left(case):
    body, *expected = CASES[case]
    text = after("forward-stores", body)
    assert [len(places(text, name)) for name in ("memref.load", "memref.store")] == expected


def test_an_element_of_a_constant_global_has_its_value():
    assert "arith.constant 3 : i32" in after(
        "forward-stores", "%c2 = arith.constant 2 : index\n" + of_global("table", "%c2")
    )


@pytest.mark.parametrize("access", ["memref.load %t[{}]", "affine.load %t[(symbol({}) * 3) mod 8]"])
def test_a_chain_of_look_ups_takes_one_round(access, monkeypatch):
    table, index, lines = [5, 0, 7, 1, 6, 3, 2, 4], 0, []
    for n in range(20):
        lines.append(f"%v{n} = {access.format(f'%i{n}')} : memref<8xindex>")
        lines.append(f"%i{n + 1} = arith.xori %v{n}, %one : index")
        index = table[index * 3 % 8 if "affine" in access else index] ^ 1
    text = f"""memref.global constant @t : memref<8xindex> = dense<{table}>
        func.func @f() -> index {{
          %i0 = arith.constant 0 : index
          %one = arith.constant 1 : index
          %t = memref.get_global @t : memref<8xindex>
          {" ".join(lines)}
          return %i20 : index
        }}"""
    sweeps = count_sweeps(monkeypatch)
    assert returned(transformed(text, "forward-stores,sccp")) == str(index)
    assert len(sweeps) == 2


def test_an_index_that_changes_in_a_loop_is_not_its_first_value():
    text = """memref.global constant @t : memref<2xindex> = dense<[1, 0]>
        func.func @f(%n: index) -> index {
          %zero = arith.constant 0 : index
          %one = arith.constant 1 : index
          %t = memref.get_global @t : memref<2xindex>
          %first = memref.load %t[%zero] : memref<2xindex>
          %r = scf.for %i = %zero to %n step %one iter_args(%at = %first) -> index {
            %next = memref.load %t[%at] : memref<2xindex>
            scf.yield %next : index
          }
          return %r : index
        }"""
    assert transformed(text, "forward-stores").count("memref.load") == 1
    assert "memref.load" not in transformed(text.replace("[1, 0]", "[1, 1]"), "forward-stores")


def test_an_unread_buffer_goes_with_its_casts_copies_and_free():
    body = f"""%m = memref.alloc() : {M}
        %w = memref.cast %m : {M} to memref<?xi32>
        memref.store %x, %w[%n] : memref<?xi32>
        memref.copy %a, %m : {M} to {M}
        memref.dealloc %w : memref<?xi32>"""
    assert after("forward-stores", body) == after("forward-stores", "")


def overwritten_later(shape, read, later):
    """A store to a flat buffer; then a read and a guarded store through a matrix over it."""
    matrix, columns = f"memref<{shape}xi32>", "4" if shape == "4x4" else "%k"
    return f"""%k = arith.index_cast %y : i32 to index
        %m = memref.alloc() : memref<16xi32>
        %w = memref.reinterpret_cast %m to offset: [0], sizes: [4, {columns}],
          strides: [{columns}, 1] : memref<16xi32> to {matrix}
        memref.store %x, %m[{"%n" if shape == "4x4" else "%c4"}] : memref<16xi32>
        %u = memref.load %w[{read}] : {matrix}
        {show("u")} cf.assert %p, "in bounds"
        memref.store %y, %w[{later}] : {matrix}
        %v = memref.load %m[%k] : memref<16xi32>
        {show("v")}"""


@pytest.mark.parametrize(("shape", "later"), [("4x4", "%c0, %n"), ("4x?", "%c0, %c4")])
def test_a_store_that_may_not_run_is_not_taken_to_be_in_bounds(shape, later):
    body = overwritten_later(shape, "%c1, %c0", later)
    assert len(places(after("forward-stores", body), "memref.store")) == 2


def test_a_store_is_overwritten_across_a_read_of_another_row():
    body = overwritten_later("4x4", "%c1, %c0", "%c0, %n")
    body = body.replace("%m[%n] : memref<16xi32>", "%w[%c0, %n] : memref<4x4xi32>")
    assert len(places(after("forward-stores", body), "memref.store")) == 1


@pytest.mark.parametrize(("element", "left"), [("i24", 1), ("f32", 0)])
def test_a_fill_leaves_the_padding_of_its_elements(element, left):
    filled = f"memref<4x{element}>"
    body = f"""%m = memref.alloc() : memref<16xi8>
        %w = memref.view %m[%c0][] : memref<16xi8> to {M}
        %t = memref.view %m[%c0][] : memref<16xi8> to {filled}
        %z = "acme.make"() : () -> {element}
        {store("x", "w[%c1]")} linalg.fill ins(%z : {element}) outs(%t : {filled})
        {load("u", "w[%n]")} {show("u")}"""
    assert len(places(after("forward-stores", body), "memref.store")) == left


def test_a_chain_of_unread_copies_takes_one_round(monkeypatch):
    lines = [f"%m{n} = memref.alloc() : {M}" for n in range(21)]
    lines += (f"memref.copy %m{n + 1}, %m{n} : {M} to {M}" for n in reversed(range(20)))
    sweeps = count_sweeps(monkeypatch)
    text = transformed(f"func.func @f() {{ {' '.join(lines)} return }}", "forward-stores")
    assert "memref" not in text
    assert len(sweeps) == 2


@needs_llvm
def test_results_verify():
    texts = [after("forward-stores", body) for body, _, _ in CASES.values()]
    mlir_opt("\n// -----\n".join(texts), "--split-input-file")
