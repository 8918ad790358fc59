"""The mistakes that an author makes in declaring an analysis, and what is said of each."""

import textwrap

import pytest

from kildall.dataflow import (
    CallString,
    DenseBackward,
    DenseForward,
    SparseBackward,
    SparseForward,
    transfer,
)
from kildall.ir import KildallError, walk
from kildall.lattices import Powerset
from kildall.plugins import analyze, parse

PROGRAM = """func.func private @g(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}
func.func @f(%x: i32) -> i32 {
  %y = call @g(%x) : (i32) -> i32
  return %y : i32
}"""

MISTAKES = {
    "SparseForward": [
        ("context = CallString", "with parentheses"),
        ("context = CallString(-1)", "cannot have -1 calls"),
        ("context = ByArguments(limit=0)", "must be at least 1"),
        ("contexts = CallString(1)", "did you mean `context`?"),
        ("requires = 'range'", "with its comma"),
        ("def refine(self, fact): return fact", "write `def refine(self, value, fact)`"),
        ("def refine(self, fact, value): return fact", "in the order (self, value, fact)"),
        ("def refine(self, value, fact): return 3", "gave 3, but a fact of Powerset is a frozen"),
        ("def implict(self, fact, conditions): return fact", "did you mean `implicit`?"),
        ("def assume(self, predicate, x, y): return x", "x, y, *, site)`"),
        ("def boundary(self, function): return TOP", "is a hook of Dense analyses"),
        ("def widen(self, old, new): return new", "a method of the lattice"),
        ("def transfer(self, *facts): return TOP", "write `@transfer()`"),
        ("@transfer()\ndef each(self, *facts): return {1}", "gave {1}"),
    ],
    "SparseBackward": [
        ("def needs_call(self, *, site): pass", "may end without a `return`"),
        ("def exit(self, unknown): return None", "gave None"),
        ("lattice = Flat()", "needs a `bottom`"),
    ],
    "DenseForward": [
        ("def boundary(self, function): return None", "`boundary` must return a state"),
        ("def assume(self, state, guard):\n    if guard.y: return state", "without a `return`"),
        ("def leave(self, state, call): return state", "(self, state, returned, call)`"),
        ("@transfer()\ndef each(self, site, state): return state", "(self, state, *, site)`"),
        ("@transfer()\ndef each(self, state): state | {1}", "has no `return`"),
    ],
}


@pytest.mark.parametrize(
    ("kind", "body", "message"), [(x, *y) for x, each in MISTAKES.items() for y in each]
)
def test_a_mistake_is_an_error_that_says_what_to_write(kildall, tmp_path, kind, body, message):
    (tmp_path / "mine.py").write_text(f"""from kildall.dataflow import *
from kildall.lattices import *
from kildall.plugins import hookimpl
class Mine({kind}):
    name, lattice = "mine", Powerset([1, 2])
{textwrap.indent(body, "    ")}
@hookimpl
def kildall_analyses(): return [Mine()]""")
    done = kildall("analyze", "-", "-a", "mine", "--plugin", tmp_path / "mine.py", stdin=PROGRAM)
    assert done.code == 2
    assert message in done.errors
    assert "mine.py" in done.errors


def test_analyses_that_are_solved_together_have_one_context():
    class First(SparseForward):
        name, lattice, requires, context = "first", Powerset(), ("second",), CallString(1)

    class Second(DenseForward):
        name, lattice, requires, context = "second", Powerset(), (First,), CallString(2)

    First.requires = (Second,)
    with pytest.raises(KildallError, match="`context` differs from that of 'second'"):
        analyze(parse(PROGRAM), First)
    Second.context = None
    analyze(parse(PROGRAM), First)


def test_a_helper_may_have_a_name_like_a_hook():
    class Mine(SparseForward):
        name, lattice = "mine", Powerset()

        def exit(self, number):
            return frozenset({number})

        @transfer("arith.muli")
        @transfer("arith.addi")
        def each(self, *_):
            return self.exit(1)

    module = parse(PROGRAM)
    assert analyze(module, Mine)[list(walk(module))[2].results[0]] == {1}
    assert Mine().transfers.keys() == {"arith.muli", "arith.addi"}


def test_a_callee_runs_even_if_enter_never_gives_a_state():
    class Mine(DenseForward):
        name, lattice = "mine", Powerset([1])

        def enter(self, state, call):
            return None

    module = parse(PROGRAM)
    assert analyze(module, Mine).before(list(walk(module))[2]) == {1}


@pytest.mark.parametrize("kind", [SparseForward, SparseBackward, DenseForward, DenseBackward])
def test_a_transfer_may_have_the_name_of_a_hook(kind):
    def facts(name):
        def marked(self, *_):
            return frozenset()

        def overriding(self, *_):
            return frozenset({self.number})

        def calling(self, *_):
            return getattr(self, name)()

        mixin = type("Mixin", (), {name: transfer("arith.addi")(marked)})
        fields = {"name": "mine", "lattice": Powerset([1, 2]), "call": transfer()(calling)}
        analysis = type("Mine", (mixin, kind), {**fields, name: overriding})()
        analysis.number = 1
        found = analyze(module := parse(PROGRAM), analysis)
        places = (x for op in list(walk(module))[1:] for x in (op, op.parent))
        return [fact for place in places for _, fact in found.labels(place)]

    expected = facts("plain")
    assert {1} in expected
    for name in dir(kind):
        if not name.startswith("_") and callable(getattr(kind, name)):
            assert facts(name) == expected, name
