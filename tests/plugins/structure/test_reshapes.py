"""Casts, reshapes and slices that `canonicalize` removes, and those that it must keep."""

import pytest

from support import mlir_opt, needs_llvm
from support.behaviour import settled
from support.rewritings import outline


def chain(step, *types):
    """A function that takes its argument through `types`, by the op that `step` writes."""
    lines = [step(n, types[n], types[n + 1]) for n in range(len(types) - 1)]
    body = "\n".join([*lines, f"return %v{len(lines)} : {types[-1]}"])
    return f"func.func @f(%v0: {types[0]}) -> {types[-1]} {{ {body} }}"


def casts(*shapes):
    def step(n, source, target):
        return f"%v{n + 1} = memref.cast %v{n} : {source} to {target}"

    return chain(step, *(f"memref<{shape}xi8>" for shape in shapes))


def reshapes(*shapes):
    def step(n, source, target):
        extents = shapes[n + 1].replace("?", "-1").split("x")
        shape, values = f"!tosa.shape<{len(extents)}>", ", ".join(extents)
        constant = f"values = dense<[{values}]> : tensor<{len(extents)}xindex>"
        return f"""%s{n} = tosa.const_shape {{{constant}}} : () -> {shape}
            %v{n + 1} = tosa.reshape %v{n}, %s{n} : ({source}, {shape}) -> {target}"""

    return chain(step, *(f"tensor<{shape}xi8>" for shape in shapes))


def sliced(numbers, shape):
    def step(n, source, target):
        return f"%v1 = tensor.extract_slice %v0{numbers} : {source} to {target}"

    return chain(step, "tensor<4xi8>", f"tensor<{shape}xi8>")


CASES = {
    "a cast and back": (casts("4", "?", "4"), 0),
    "casts to a new type": (casts("4x?", "?x?", "?x4"), 2),
    "a reshape and back": (reshapes("2x3", "6", "2x3"), 0),
    "three reshapes": (reshapes("2x3", "6", "1x6", "3x2"), 1),
    "a dynamic reshape to the same type": (reshapes("?x2", "?x2"), 1),
    "a whole slice": (sliced("[0] [4] [1]", "4"), 0),
    "a part": (sliced("[0] [2] [1]", "2"), 1),
    "a slice that repeats an element": (sliced("[0] [4] [0]", "4"), 1),
}


@pytest.mark.parametrize("name", CASES)
def test_ops_left(name):
    text, expected = CASES[name]
    left = outline(settled(text, "canonicalize"))
    assert sum(any(x in word for x in ("cast", "reshape", "slice")) for word in left) == expected


@needs_llvm
def test_results_verify():
    texts = [settled(text, "canonicalize") for text, _ in CASES.values()]
    mlir_opt("\n// -----\n".join(texts), "--split-input-file")
