"""Index spaces as a plugin declares them: what stops a run, and how far folding goes."""

import pytest

from kildall.ir.algebra import constant
from kildall.ir.interpreter import (
    Exhausted,
    Interpreter,
    ReachedUndefined,
    ReachedUnsupported,
    Tensor,
)
from kildall.ir.models import Dialect, Effect, OpModel
from kildall.ir.semantics import MAX_LANES
from kildall.ir.spaces import Structured, space_of
from kildall.ir.spaces.folding import MAX_FOLDED_ELEMENTS
from kildall.plugins import Registry, hookimpl, optimize, parse, to_text
from support.transforms import returned


def shifted(at, x, by):
    return at.generate(x.extents, lambda i: x[i + at.index(by)])


def cleared(at, x):
    target = at.destination(x)
    with at.over(x.extents) as index:
        target[index] = constant(0, x.sort)
    return [] if x.is_buffer else [target]


def halved(at, x):
    return at.generate(x.extents, lambda i: x[i].value.lshr(1))


class Acme:
    @hookimpl
    def kildall_dialects(self):
        ops = [
            OpModel(f"acme.{f.__name__}", meaning=Structured(f)) for f in (shifted, cleared, halved)
        ]
        return [Dialect("acme", ops)]


REGISTRY = Registry([Acme()], installed=False)


def function(arguments, body, result):
    text = f"func.func @f({arguments}) -> {result} {{ {body}\n return %r : {result} }}"
    return parse(text, registry=REGISTRY)


def run(arguments, body, result, *values, **limits):
    module = function(arguments, body, result)
    return Interpreter(REGISTRY.models, **limits).call(module.ops.first, values)[0]


def folded(body, result):
    module = function("%n: index", body, result)
    optimize(module, "sccp", registry=REGISTRY)
    return returned(to_text(module, registry=REGISTRY))


ANY = "tensor<?xi8>"
THREE = Tensor([3], (1, None, 3))


def test_poison_moves_with_its_element():
    body = f'%r = "acme.shifted"(%x, %n) : ({ANY}, index) -> {ANY}'
    assert run(f"%x: {ANY}, %n: index", body, ANY, THREE, 0) == THREE


@pytest.mark.parametrize(
    ("body", "result", "n", "reason"),
    [
        (f'%r = "acme.shifted"(%x, %n) : ({ANY}, index) -> {ANY}', ANY, 1, "out of bounds"),
        (f"%r = tensor.extract %x[%n] : {ANY}", "i8", 2**64 - 1, "out of bounds"),
        (f"%r = tensor.extract %x[%n] : {ANY}", "i8", None, "poison"),
        (f"%r = tensor.dim %x, %n : {ANY}", "index", 1, "dimension"),
        (f"%r = tensor.cast %x : {ANY} to tensor<4xi8>", "tensor<4xi8>", 0, "extent"),
        (f"%r = tensor.empty(%n) : {ANY}", ANY, 2**64 - 1, "negative"),
        (f"%r = tensor.extract_slice %x[1] [%n] [1] : {ANY} to {ANY}", ANY, 3, "out of bounds"),
        (f"%r = tensor.insert_slice %x into %x[0] [%n] [1] : {ANY} into {ANY}", ANY, 2, "differ"),
        (f"%e = tensor.empty(%n) : {ANY}\n %r = arith.addi %x, %e : {ANY}", ANY, 2, "differ"),
        (
            f"%e = tensor.empty(%n) : {ANY}\n"
            f"%r = linalg.copy ins(%x : {ANY}) outs(%e : {ANY}) -> {ANY}",
            ANY,
            4,
            "differ",
        ),
        (
            f"%r = tensor.expand_shape %x [[0, 1]] output_shape [2, %n]"
            f" : {ANY} into tensor<2x?xi8>",
            "tensor<2x?xi8>",
            1,
            "differ",
        ),
    ],
)
def test_undefined_behaviour_stops_a_run(body, result, n, reason):
    with pytest.raises(ReachedUndefined, match=reason):
        run(f"%x: {ANY}, %n: index", body, result, THREE, n)


def test_a_splat_of_any_size_costs_nothing_until_it_is_written():
    splat = f"%s = tensor.splat %x[%n] : {ANY}\n"
    arguments = "%x: i8, %n: index, %i: index"
    assert run(arguments, f"{splat}%r = tensor.extract %s[%i] : {ANY}", "i8", 7, 2**60, 5) == 7
    with pytest.raises(Exhausted):
        run(arguments, f"{splat}%r = tensor.insert %x into %s[%i] : {ANY}", ANY, 7, 2**60, 5)


def test_a_space_is_refused_before_it_takes_too_many_steps():
    body = "scf.forall (%i, %j) in (%r, %r) {}"
    with pytest.raises(Exhausted):
        run("%r: index", body, "index", 2**40)


def test_elements_with_no_sort_are_moved_but_not_computed_with():
    type, pairs = "tensor<2xcomplex<f32>>", Tensor([2], ((1, 2), (3, 4)))
    body = f"%r = tensor.extract_slice %x[1] [2] [-1] : {type} to {type}"
    assert run(f"%x: {type}", body, type, pairs) == Tensor([2], ((3, 4), (1, 2)))
    with pytest.raises(ReachedUnsupported):
        run(f"%x: {type}", f'%r = "acme.halved"(%x) : ({type}) -> {type}', type, pairs)


def test_an_op_on_a_buffer_has_effects_though_its_model_states_none():
    body = '"acme.cleared"(%r) : (memref<?xi8>) -> ()'
    op = function("%r: memref<?xi8>", body, "memref<?xi8>").ops.first.body.block.first_op
    assert REGISTRY.models.effects(op, REGISTRY.models.of(op)) & Effect.WRITE
    assert space_of(op, REGISTRY.models) is not None


def test_a_result_that_no_operand_affects_is_a_constant():
    body = f"""%e = tensor.empty(%n) : {ANY}
      %z = "acme.cleared"(%e) : ({ANY}) -> {ANY}
      %r = tensor.extract %z[%n] : {ANY}"""
    assert folded(body, "i8") == "0"


@pytest.mark.parametrize("size", [MAX_FOLDED_ELEMENTS, MAX_FOLDED_ELEMENTS + 2])
def test_only_a_small_constant_is_copied(size):
    type, result = f"tensor<{size}xi16>", f"tensor<2x{size // 2}xi16>"
    body = f"""%x = arith.constant dense<{list(range(size))}> : {type}
      %r = tensor.expand_shape %x [[0, 1]] output_shape [2, {size // 2}] : {type} into {result}"""
    assert (folded(body, result) == "?") == (size > MAX_FOLDED_ELEMENTS)


def test_a_splat_is_not_expanded():
    type = f"tensor<{10**12}xi8>"
    body = f"""%x = arith.constant dense<3> : {type}
      %y = arith.constant dense<4> : {type}
      %a = tensor.concat dim(0) %x, %x : ({type}, {type}) -> tensor<{2 * 10**12}xi8>
      %b = tensor.concat dim(0) %x, %y : ({type}, {type}) -> tensor<{2 * 10**12}xi8>"""
    for name, expected in (("a", "dense<3>"), ("b", "?")):
        assert folded(body.replace(f"%{name} =", "%r ="), f"tensor<{2 * 10**12}xi8>") == expected


def test_no_constant_rests_on_what_was_never_written():
    body = """%e = tensor.empty() : tensor<2xi8>
      %c0 = arith.constant 0 : index
      %x = arith.constant 5 : i8
      %r = tensor.insert %x into %e[%c0] : tensor<2xi8>"""
    assert folded(body, "tensor<2xi8>") == "?"


@pytest.mark.parametrize(
    ("kind", "lanes", "expected"),
    [
        ("add", [1.5, 2.0, -0.25], 3.25),
        ("add", [1e8, -1e8, 1.0], None),
        ("add", [0.1, 0.2, 0.3], None),
        ("mul", [3.0, -5.0, 7.0], -105),
        ("mul", [4097.0, 4097.0, 0.0], None),
    ],
)
def test_floats_in_an_open_order_fold_only_where_none_rounds(kind, lanes, expected):
    body = f"""%v = arith.constant dense<{lanes}> : vector<3xf32>
      %r = vector.reduction <{kind}>, %v : vector<3xf32> into f32"""
    found = folded(body, "f32")
    assert (None if found == "?" else float(found)) == expected


def test_pack_and_unpack_follow_the_tiles():
    plain, packed = "tensor<3x2xi8>", "tensor<2x2x2xi8>"
    tiles = "outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [2]"
    body = f"""%e = tensor.empty() : {packed}
      %p = linalg.pack %x padding_value(%z : i8) {tiles} into %e : {plain} -> {packed}
      %u = linalg.unpack %p {tiles} into %x : {packed} -> {plain}"""
    arguments, given = f"%x: {plain}, %z: i8", (1, 2, 3, 4, 5, 6)
    assert run(arguments, body.replace("%p", "%r"), packed, given, 9) == (1, 3, 5, 9, 2, 4, 6, 9)
    assert run(arguments, body.replace("%u", "%r"), plain, given, 9) == given


LAUNCH = """
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %three = arith.constant 3 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %two, %gy = %one, %gz = %one)
      threads(%tx, %ty, %tz) in (%sx = %three, %sy = %one, %sz = %one)
      workgroup(%shared : memref<3xindex, #gpu.address_space<workgroup>>) {{
    %id = func.call @place() : () -> index
    memref.store %id, %shared[%tx] : memref<3xindex, #gpu.address_space<workgroup>>
    {barrier}
    %other = arith.subi %two, %tx : index
    %x = memref.load %shared[%other] : memref<3xindex, #gpu.address_space<workgroup>>
    memref.store %x, %out[%id] : memref<6xindex>
    gpu.terminator
  }}"""


def launched(barrier):
    module = parse(f"""
      func.func @place() -> index {{
        %id = gpu.global_id x
        return %id : index
      }}
      func.func @wait() {{
        %slot = memref.alloca() : memref<index>
        %id = gpu.thread_id x
        memref.store %id, %slot[] : memref<index>
        gpu.barrier
        %same = memref.load %slot[] : memref<index>
        %holds = arith.cmpi eq, %id, %same : index
        cf.assert %holds, "each thread has its own stack"
        return
      }}
      func.func @f() -> memref<6xindex> {{
        %out = memref.alloc() : memref<6xindex>
        {LAUNCH.format(barrier=barrier)}
        return %out : memref<6xindex>
      }}""")
    (out,) = Interpreter(REGISTRY.models).call(module.ops.last)
    return [out.read(position) for position in range(6)]


@pytest.mark.parametrize(
    "barrier",
    [
        "gpu.barrier",
        "func.call @wait() : () -> ()\n gpu.barrier",
        "scf.forall (%i) in (2) { gpu.barrier }",
    ],
)
def test_the_threads_of_a_block_wait_for_each_other(barrier):
    assert launched(barrier) == [2, 1, 0, 5, 4, 3]


def test_a_barrier_that_some_threads_miss_is_undefined():
    with pytest.raises(ReachedUndefined, match="barrier"):
        launched("%p = arith.cmpi eq, %tx, %one : index\n scf.if %p { gpu.barrier }")


def test_blocks_with_no_threads_take_no_stack():
    module = parse("""func.func @f(%blocks: index, %none: index) {
      gpu.launch blocks(%a, %b, %c) in (%d = %blocks, %e = %blocks, %f = %blocks)
          threads(%g, %h, %i) in (%j = %none, %k = %none, %l = %none) { gpu.terminator }
      return
    }""")
    assert Interpreter(REGISTRY.models).call(module.ops.last, [20, 0]) == []


@pytest.mark.parametrize("count", [2, MAX_LANES + 1])
def test_a_dense_constant_of_indices_has_their_width(count):
    registry, type = Registry(index_width=32), f"tensor<{count}xindex>"
    text = f"""func.func @f() -> index {{
      %one = arith.constant 1 : index
      %all = arith.constant dense<{[-each for each in range(count)]}> : {type}
      %x = tensor.extract %all[%one] : {type}
      %half = arith.shrui %x, %one : index
      return %half : index
    }}"""
    module = parse(text, registry=registry)
    assert Interpreter(registry.models).call(module.ops.last) == [2**31 - 1]
    optimize(module, "default", registry=registry)
    assert ("2147483647" if count == 2 else "tensor.extract") in to_text(module)
