"""Damaged text gives a located error or a module that can be written, and never anything else."""

import random
import re

import pytest

from kildall.ir.errors import KildallError
from support.text import SAMPLES, read, write

ATTRIBUTES = r"""
#loc = loc("a.c":1:2)
#both = loc(fused<"tag">[#loc, callsite("f" at #loc)])
!t = tuple<complex<f32>, none, si8>
"my.op"() ({
^bb0(%a: !t loc(#late), %b: memref<*xf32, 2>):
  %r:2, %s = "my.three"(%a, %s)[^bb0] <{a = dense<"0x0102"> : tensor<2xi8>, b = array<f32: 1.0>}> {
    c = dense<[[1, 2], [3, 4]]> : vector<2x2xi128>, d = sparse<[[0]], [1]> : tensor<4xi32>,
    "e f" = [@a::@"b", {x = unit}, #my.a<"s", (1) -> !t> : i32, distinct[0]<#loc>, "\FF" : i8],
    g = dense_resource<blob> : tensor<1xi8>, h = strided<[?, -1], offset: 2>,
    i = dense<(1.0, 2.0)> : tensor<complex<f32>>
  } : (!t, i0) -> (tensor<2x?xui4, "e">, (i1) -> (), i0) loc(#both)
}) : () -> ()
#late = loc(unknown)
{-# dialect_resources: {builtin: {blob: "0x0100000001"}} #-}
"""

XDSL_FORMS = """
func.func @f(%x: f32, %z: complex<f32>, %r: !riscv.reg) {
  %0 = complex.create %x, %x : complex<f32>
  %1 = riscv.addi %r, 1 : (!riscv.reg) -> !riscv.reg
  riscv_func.func @g(%a: !riscv.reg) {
    printf.print_format "{}", %x : f32
    riscv_func.return
  }
  return
}
"""

_TOKEN = re.compile(r'\s+|"[^"\n]*"|[%^#!@]?[\w.$]+|.')
_PLAIN_OP = re.compile(r"^ +(?:arith|math|index|tosa|spirv\.(?![RKUBSm]))[^{}\n]*\n", re.MULTILINE)
ODD_TOKENS = [
    *'()[]{}<>,:=-?*x"\\#!%^@\x00é²\n',
    *("::", "->", "...", "//", "{-#", "#-}"),
    *("0", "-1", "0x", "1.", "1e9", "9" * 30, "9" * 5000, "%a#9", "%0:0", "i0", "i99999999"),
    *("loc(", "loc(#none)", "dense<", "array<", "unit", "tensor<0xi1>", "() -> ()", '""', '@""'),
]


def mutate(text, chance):
    tokens = _TOKEN.findall(text)
    for _ in range(chance.choice((1, 1, 2, 4))):
        at = chance.randrange(len(tokens))
        kind = chance.randrange(12)
        if kind < 3:
            tokens[at : at + chance.choice((1, 1, 2, 7))] = [""]
        elif kind < 6:
            tokens[at] = chance.choice(tokens)
        elif kind < 9:
            tokens[at] = chance.choice(ODD_TOKENS)
        elif kind < 11:
            tokens.insert(at, chance.choice(ODD_TOKENS))
        else:
            del tokens[at + 1 :]
    return "".join(tokens)


def mutants(text, seeds):
    """Damage a few lines of `text` at a time, without most of the plain ops around them."""
    lines = text.splitlines(keepends=True)
    for seed in seeds:
        chance = random.Random(seed)
        at = chance.randrange(len(lines))
        before, after = (_PLAIN_OP.sub("", "".join(part)) for part in (lines[:at], lines[at + 2 :]))
        yield before + mutate("".join(lines[at : at + 2]), chance) + after


def check(text):
    try:
        module = read(text)
    except KildallError as error:
        assert error.position is not None
        assert 1 <= error.position.line <= text.count("\n") + 1
        assert str(error).encode()
        return False
    for generic in (False, True):
        read(write(module, generic=generic))
    return True


SEEDS = {**SAMPLES, "attributes": ATTRIBUTES, "xdsl": XDSL_FORMS}


@pytest.mark.parametrize("sample", SEEDS)
@pytest.mark.parametrize("generic", [False, True])
def test_damaged_text(sample, generic):
    text = write(read(SEEDS[sample]), generic=True) if generic else SEEDS[sample]
    outcomes = {check(each) for each in mutants(text, range(40))}
    assert False in outcomes
    # Few changes leave a terse sample valid.
    assert True in outcomes or any(map(check, mutants(text, range(40, 400))))


def test_an_open_string_is_refused_before_xdsls_lexer_meets_it():
    with pytest.raises(KildallError, match=r"1:21: .* string is not closed"):
        read('printf.print_format "' + "never closed " * 20)


def test_every_truncation():
    assert {check(ATTRIBUTES[:end]) for end in range(len(ATTRIBUTES))} == {False, True}
