"""The example that finds runs along each dimension, against real runs of random programs."""

import math
import random

from kildall.ir import op_name, walk
from kildall.lattices import Axes, Axis
from kildall.plugins import Registry, analyze, parse
from kildall.plugins.testing import check_laws, check_wants
from support import ROOT, needs_llvm, run_mlir

REGISTRY = Registry([ROOT / "examples/analyses/axis_info.py"])


def test_the_offsets_of_a_tile():
    check_wants(
        """
func.func @f(%base: index {tt.divisibility = 16}, %stride: index {tt.divisibility = 96}, %x: i8) {
  %step = vector.step : vector<8xindex>
  %b = vector.broadcast %base : index to vector<8xindex>
  // want axis-info: [contiguity 8 divisibility 16]
  %row = arith.addi %b, %step : vector<8xindex>
  %s = vector.broadcast %stride : index to vector<8xindex>
  %starts = arith.muli %step, %s : vector<8xindex>  // want axis-info: [divisibility 32]
  %column = vector.shape_cast %starts : vector<8xindex> to vector<8x1xindex>
  %down = vector.broadcast %column : vector<8x1xindex> to vector<8x8xindex>
  %across = vector.broadcast %row : vector<8xindex> to vector<8x8xindex>
  %tile = arith.addi %down, %across : vector<8x8xindex>
  // want axis-info: [contiguity 8 divisibility 16, ?]
  %turned = vector.transpose %tile, [1, 0] : vector<8x8xindex> to vector<8x8xindex>
  %t = tensor.splat %x : tensor<6xi8>
  %two = arith.constant dense<2> : tensor<6xi8>
  %u = arith.shli %t, %two : tensor<6xi8>  // want axis-info: [constancy 6 divisibility 4]
  %v = tensor.splat %x[%base] : tensor<?xi8>  // want axis-info: [?]
  %w = vector.step : vector<[4]xindex>  // want axis-info: [?]
  affine.for %i = 0 to 8 {
    %twice = arith.muli %i, %base : index  // want axis-info: [divisibility 16]
  }
  return
}""",
        registry=REGISTRY,
    )


def test_sums_and_products_are_monotone():
    lattice = Axes()
    samples = list(lattice.samples())
    for a, b, c in ((a, b, c) for a in samples for b in samples for c in samples):
        for combine in (Axis.plus, Axis.times, Axis.shifted):
            assert lattice.leq(combine(a, c), combine(lattice.join(a, b), c))
            assert lattice.leq(combine(c, a), combine(c, lattice.join(a, b)))


def test_the_laws_hold_at_each_rank():
    program = random_function(random.Random(2), "f", "index")
    check_laws(REGISTRY.analysis("axis-info"), program)


def vector(shape, element):
    return f"vector<{'x'.join(map(str, shape))}x{element}>"


def random_function(choose, name, element):
    """Each value is printed. The flag keeps the values from being constants."""
    lines, values = [], []

    def emit(shape, text):
        values.append((f"%v{len(values)}", shape))
        lines.append(f"{values[-1][0]} = {text}")
        lines.append(f"vector.print {values[-1][0]} : {vector(shape, element)}")
        return values[-1][0]

    def leaf(shape):
        type, last, kind = vector(shape, element), shape[-1], choose.randrange(4)
        if kind == 0:
            return emit(shape, f"vector.broadcast %{choose.choice('xy')} : {element} to {type}")
        line = vector([last], element)
        if kind == 1 and element == "index":
            row = emit((last,), f"vector.step : {line}")
        else:
            run, slope = choose.choice([1, 2, 3, last]), choose.choice([0, 1, 1])
            starts = [choose.choice([0, 4, -2, 120, 7, -64]) for _ in range(last)]
            numbers = [starts[at // run] + slope * (at % run) for at in range(last)]
            row = emit((last,), f"arith.constant dense<{numbers}> : {line}")
        return emit(shape, f"vector.broadcast {row} : {line} to {type}")

    leaf((4, 6))
    for _ in range(14):
        x, shape = choose.choice(values[-4:])
        type, kind = vector(shape, element), choose.randrange(8)
        if kind < 4:
            op, y = choose.choice(["addi", "addi", "addi", "muli"]), leaf(shape)
            emit(shape, f"arith.{op} {x}, {y} : {type}")
        elif kind == 4:
            y = emit(shape, f"arith.constant dense<{choose.randrange(7)}> : {type}")
            emit(shape, f"arith.shli {x}, {y} : {type}")
        elif kind == 5:
            y = leaf(shape)
            choice = f"scf.yield {x} : {type} }} else {{ scf.yield {y} : {type}"
            emit(shape, f"scf.if %c -> {type} {{ {choice} }}")
        elif kind == 6 and len(shape) == 2:
            turned = vector(shape[::-1], element)
            emit(shape[::-1], f"vector.transpose {x}, [1, 0] : {type} to {turned}")
        else:
            size = math.prod(shape)
            new = choose.choice([(size, 1), (1, size), (size,), shape[::-1]][2 * (size > 8) :])
            emit(new, f"vector.shape_cast {x} : {type} to {vector(new, element)}")
    head = f"func.func @{name}(%x: {element} {{tt.divisibility = 8}}, %y: {element}, %c: i1) {{"
    return "\n".join([head, *lines, "return\n}"])


@needs_llvm
def test_facts_hold_in_runs_that_wrap():
    choose, elements = random.Random(1), ["i8", "index"] * 5
    runs = [(120, 125, 0), (-8, -3, 1)]
    calls = [
        f"""%x{at}_{c} = arith.constant {x} : {element}
        %y{at}_{c} = arith.constant {y} : {element}
        %c{at}_{c} = arith.constant {c} : i1
        call @f{at}(%x{at}_{c}, %y{at}_{c}, %c{at}_{c}) : ({element}, {element}, i1) -> ()"""
        for at, element in enumerate(elements)
        for x, y, c in runs
    ]
    functions = [random_function(choose, f"f{at}", element) for at, element in enumerate(elements)]
    text = "\n".join([*functions, "func.func @main() {", *calls, "return\n}"])
    printed = (int(word) for x in run_mlir(text) if (word := x.strip("(),")))
    module = parse(text, registry=REGISTRY)
    facts, long_runs = analyze(module, "axis-info"), 0
    for function, element in zip(module.ops, elements, strict=False):
        modulus = 256 if element == "i8" else 1 << 64
        shown = [op.operands[0] for op in walk(function) if op_name(op) == "vector.print"]
        for value in shown * len(runs):
            shape = value.type.get_shape()
            numbers = [next(printed) % modulus for _ in range(math.prod(shape))]
            for dimension, axis in enumerate(facts[value]):
                stride, extent = math.prod(shape[dimension + 1 :]), shape[dimension]
                assert extent % axis.contiguity == extent % axis.constancy == 0
                long_runs += axis.contiguity > 1
                for at, number in enumerate(numbers):
                    index = at // stride % extent
                    first = numbers[at - index % axis.contiguity * stride]
                    assert number == (first + index % axis.contiguity) % modulus
                    assert first % axis.divisibility == 0
                    assert number == numbers[at - index % axis.constancy * stride]
    assert long_runs > 50
    assert next(printed, None) is None
