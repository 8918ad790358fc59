"""Parallel loops, whose iterations write apart and reduce by ops that commute, and index ops."""

from math import prod

from ..builder import declared, names, typed, types_of
from ..kinds import INDEX
from .builder import COMMUTATIVE, has_integers, listed, statement
from .tensors import Tensor, some_tensor
from .views import around, load, some_view, store, view_of


def _some_range(b):
    lower, step = b.random.randint(0, 2), b.choose(1, 1, 2, 3)
    return lower, b.choose(lower, *range(lower + 1, lower + 6)), step


def _header(counters, ranges):
    lower, upper, step = map(names, zip(*ranges, strict=True))
    return f"({names(counters)}) = ({lower}) to ({upper}) step ({step})"


@statement("vectors", 5)
def scf_parallel(b):
    ranges = [tuple(map(b.number, _some_range(b))) for _ in range(b.choose(1, 1, 2))]
    counters = [b.fresh(INDEX) for _ in ranges]
    initial = [
        b.choose(b.pick, b.constant)(b.program.integer_type()) for _ in range(b.choose(1, 2))
    ]
    reduced = f"init ({names(initial)}) -> ({types_of(initial)})"
    text = f"scf.parallel {_header(counters, ranges)} {reduced} {{"
    results = b.define_many([x.type for x in initial], text)
    with b.region("}", counters):
        parts = [b.formula(x.type, counters * b.chance(0.7)) for x in initial]
        b.emit(f"scf.reduce({typed(parts)}) {{")
        for index, part in enumerate(parts):
            pair = [b.fresh(part.type), b.fresh(part.type)]
            with b.region("}, {" if parts[index + 1 :] else "}"):
                b.emit(f"^bb0({declared(pair)}):")
                b.emit(f"scf.reduce.return {typed([b.binary(b.choose(*COMMUTATIVE), *pair)])}")
    b.scope += results
    for result in results:
        b.observe(result)


@statement("vectors", 3)
def affine_parallel(b):
    ranges = [_some_range(b) for _ in range(b.choose(1, 2))]
    if not b.regions and b.chance(0.5):
        # Only a value at the top level of a function is a valid symbol.
        ranges = [(lower, f"symbol({b.number(upper)})", step) for lower, upper, step in ranges]
    counters, type = [b.fresh(INDEX) for _ in ranges], b.program.integer_types[0]
    kind = b.choose("addi", "muli", "andi", "ori")
    text = f'affine.parallel {_header(counters, ranges)} reduce ("{kind}") -> ({type}) {{'
    (result,) = b.define_many([type], text)
    with b.region("}", counters):
        b.emit(f"affine.yield {typed([b.formula(type, counters * b.chance(0.7))])}")
    b.scope.append(result)
    b.observe(result)


@statement("vectors", 3)
def linearize(b):
    basis = [b.choose(1, 2, 3, 4) for _ in range(b.choose(2, 3))]
    # The outermost extent may be left out.
    spelt = names(map(b.mixed, basis[b.choose(0, 1) :]))
    if b.chance(0.5):
        text = f"{b.choose('', 'disjoint ')}{b.position(basis)} by ({spelt}) : index"
        results = [b.define(INDEX, f"affine.linearize_index {text}")]
    else:
        types = [INDEX] * len(basis)
        text = f"{b.below(prod(basis))} into ({spelt}) : {names(types)}"
        results = b.define_many(types, f"affine.delinearize_index {text}")
        b.scope += results
    for result in results:
        b.observe(b.formula(INDEX, [result]))


def _range_within(b, size):
    lower = b.choose(0, 0, 1)
    return lower, b.choose(size, size, b.random.randint(lower, size)), b.choose(1, 1, 2)


@statement("views", 3)
def parallel_stores(b):
    x = view_of(b, b.choose((3,), (4,), (2, 3)))
    ranges = [_range_within(b, size) for size in x.type.shape]
    op = b.choose("scf.parallel", "scf.forall", "affine.parallel")
    if op != "affine.parallel":
        ranges = [
            tuple(map(b.number if op == "scf.parallel" else b.mixed, each)) for each in ranges
        ]

    def write():
        counters = [b.fresh(INDEX) for _ in ranges]
        b.emit(f"{op} {_header(counters, ranges)} {{")
        with b.region("}", counters):
            place = listed(counters)
            inputs = [load(b, x, place)] if b.chance(0.5) else counters * b.chance(0.7)
            store(b, x, place, b.formula(x.type.element, inputs))

    around(b, b.choose(x, some_view(b)), write)


@statement("tensors", 3)
def forall(b):
    """Each iteration replaces one element or one row of a shared output."""
    x = some_tensor(b, all)
    element, (rows, *rest) = x.type.element, x.type.shape
    counter, shared = b.fresh(INDEX), b.fresh(x.type)
    header = _header([counter], [tuple(map(b.mixed, _range_within(b, rows)))])
    (result,) = b.define_many(
        [x.type], f"scf.forall {header} shared_outs({shared} = {x}) -> ({x.type}) {{"
    )
    part = Tensor(element, (1, *rest), (1, *rest))
    window = f"{listed([counter, *[0] * len(rest)])} {listed(part.shape)} {[1] * len(part.shape)}"
    with b.region("}", [counter]):
        value = b.formula(element, [counter] * (has_integers(b) and b.chance(0.7)))
        new = b.once(part, f"tensor.splat {value} : {part}")
        if has_integers(b) and b.chance(0.4):
            old = b.once(part, f"tensor.extract_slice {shared}{window} : {x.type} to {part}")
            new = b.binary("addi", old, new)
        b.emit("scf.forall.in_parallel {")
        with b.region():
            b.emit(
                f"tensor.parallel_insert_slice {new} into {shared}{window} : {part} into {x.type}"
            )
    b.scope.append(result)
    b.observe(result)
