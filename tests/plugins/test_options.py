"""Options of transforms and analyses, as they are written, converted, refused and listed."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import pytest

from kildall.dataflow import SparseForward, transfer
from kildall.ir import KildallError, walk
from kildall.lattices import Flat
from kildall.plugins import Registry, analyze, hookimpl, optimize, parse, transform
from kildall.plugins.testing import assert_refines

SOURCE = "func.func @f() -> i32 {\n  %x = arith.constant 1 : i32\n  return %x : i32\n}"
SEEN = []


class Mode(enum.Enum):
    VERY_FAST = 1
    SLOW = 2


@transform("note")
def note(
    work,
    *,
    max_depth: int = 0,
    ratio=0.5,
    loud=False,
    label: str = "",
    way: Literal["up", "none", 3] | None = "up",
    mode: Mode = Mode.SLOW,
    sizes: Sequence[int] = (),
    names: list[str] | None = None,
    pairs: tuple[tuple[str, int], ...] = (),
    limit: int | None = 1,
    widths=(8,),
    free=None,
    hidden: Unimported = 1,  # noqa: F821
):
    """Note the options."""
    SEEN.append(locals())


@transform("need", requires=["offset", "exact{value=4}"])
def need(work, *, count: int):
    SEEN.append([fact(work.module, work.facts(x)) for x in (f"offset{{by={count}}}", "exact")])
    work.run(f"note{{max-depth={count}}},sccp")


class Offset(SparseForward):
    name, lattice = "offset", Flat()

    def __init__(self, by: int = 0, times=1):
        if by < 0:
            raise ValueError("`by` is negative")
        self.by, self.times = by, times

    @transfer("constant")
    def constant(self, bits):
        return bits * self.times + self.by


@dataclass
class Exact(SparseForward):
    name, lattice = "exact", Flat()
    value: int

    @transfer("constant")
    def constant(self, bits):
        return self.value


@hookimpl
def kildall_transforms():
    return [note, need]


@hookimpl
def kildall_analyses():
    return [Offset, Exact]


@pytest.fixture(scope="module")
def registry():
    return Registry([__file__])


def fact(module, facts):
    return facts[next(op for op in walk(module) if op.results).results[0]]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("", {}),
        ("max-depth=0x10 ratio=2 loud", {"max_depth": 16, "ratio": 2.0, "loud": True}),
        ("max_depth=-010,loud=0, ratio=1e3", {"max_depth": -10, "loud": False, "ratio": 1e3}),
        ("label='a, {b} c=d' loud=True", {"label": "a, {b} c=d", "loud": True}),
        ('label="it\'s"', {"label": "it's"}),
        ("label={a b}", {"label": "a b"}),
        ("label=a,b", {"label": "a,b"}),
        ("label=a,loud", {"label": "a", "loud": True}),
        ("label= sizes=", {"label": "", "sizes": ()}),
        ("way=3 mode=very-fast", {"way": 3, "mode": Mode.VERY_FAST}),
        ("way=none limit=none mode=SLOW", {"way": "none", "limit": None, "mode": Mode.SLOW}),
        ("sizes=1,2, 3,loud,limit=2", {"sizes": (1, 2, 3), "loud": True, "limit": 2}),
        ("sizes={1, 2} widths=4", {"sizes": (1, 2), "widths": (4,)}),
        ("names=a,'loud',\"b,c\" loud", {"names": ["a", "loud", "b,c"], "loud": True}),
        ("names=none", {"names": None}),
        ("names=none,a", {"names": ["none", "a"]}),
        ("pairs={a,1},{b,2}", {"pairs": (("a", 1), ("b", 2))}),
        ("free=3 hidden=2", {"free": 3, "hidden": 2}),
        ("free='3'", {"free": "3"}),
    ],
)
def test_values_are_converted(registry, text, values):
    assert repr(registry.transform(f"note{{{text}}}").options) == repr(values)


@pytest.mark.parametrize(
    ("passes", "message"),
    [
        ("note{max-dept=1}", r"option 'max-dept' \(did you mean 'max-depth'\?\); it takes max-"),
        ("note{max-depth=x}", r"'max-depth' cannot be 'x'; it takes max-depth=<int> \(default: 0"),
        ("note{mode=fast}", r"mode=<very-fast\|slow> \(default: slow\)"),
        ("note{sizes=1,x}", "cannot be '1,x'"),
        ("note{pairs={a},{b,2}}", "cannot be"),
        ("note{sizes=1 2}", "unknown option '2'"),
        ("note{max-depth}", "needs a value"),
        ("note{loud loud}", "given twice"),
        ("note{names=a,loud}", "may be an option or an element"),
        ("note{loud", "never closed"),
        ("note{label='a}", "never closed"),
        ("note}", "closes nothing"),
        ("note{loud}dce", "expected a comma before 'dce'"),
        ("need", r"'count' is missing; it takes count=<int> \(required\)"),
        ("dce{x=1}", "pass 'dce': unknown option 'x'; it takes no options"),
        ("not{loud}", "unknown pass 'not'"),
    ],
)
def test_a_mistake_says_what_there_is(registry, passes, message):
    with pytest.raises(KildallError, match=message):
        optimize(parse(SOURCE), passes, registry=registry)


def test_the_same_strings_work_from_python(registry):
    module = parse(SOURCE, registry=registry)
    SEEN.clear()
    optimize(module, ["note{sizes=1,2},dce", "need{count=2}"])
    assert (SEEN[0]["sizes"], SEEN[1], SEEN[2]["max_depth"]) == ((1, 2), [3, 4], 2)
    assert fact(module, analyze(module, "offset{by=2 times=5}")) == 7
    assert fact(module, analyze(module, "offset")) == 1
    with pytest.raises(KildallError, match="'value' is missing"):
        analyze(module, "exact")
    with pytest.raises(KildallError, match=r"test_options\.py': ValueError: `by` is negative"):
        analyze(module, "offset{by=-1}")
    with pytest.raises(AssertionError, match="changed no function"):
        assert_refines("note{loud}", module)


def test_equal_options_give_one_object(registry):
    assert registry.analysis("offset{by=1 times=2}") is registry.analysis("offset{times=2,by=0x1}")
    assert registry.analysis("offset{}") is registry.analyses["offset"]


def test_what_no_option_gives_stays_as_the_plugin_made_it():
    class Plugin:
        @hookimpl
        def kildall_analyses(self):
            made = Offset(1, times=3)
            made.made_with = (1,), {"times": 3}
            return [made]

    made = Registry([Plugin()]).analysis("offset{by=2}")
    assert (made.by, made.times) == (2, 3)


def test_options_leave_a_transform_built_in(registry):
    assert registry.is_built_in(replace(registry.transform("sccp"), options={"contexts": 1}))
    assert not registry.is_built_in(replace(note, name="sccp"))


def test_the_command_line(kildall):
    def run(*words):
        return kildall(*words, "--plugin", __file__, stdin=SOURCE)

    assert run("opt", "-p", "note{sizes=1,2 loud},dce").code == 0
    assert run("opt", "-p", "note{loud", "-p", "}").code == 2
    assert "offset: 3" in run("analyze", "-", "-a", "constant,offset{by=1,times=2}").output
    assert " 9" in run("explain", "-", "%x", "-a", "exact{value=9}").output
    twice = run("analyze", "-", "-a", "offset{by=1},offset{by=2}")
    assert twice.code == 2 and "given twice" in twice.errors
    listed = run("plugins").output
    assert "sizes=<int,...> (default: {})" in listed and "value=<int> (required)" in listed


def test_odd_types_are_refused_with_a_message():
    kinds = enum.Flag("Kinds", "A B")

    @transform("odd")
    def odd(work, *, kind=kinds(0), groups: set[list[int]] = frozenset()):  # noqa: B008
        pass

    class Plugin:
        @hookimpl
        def kildall_transforms(self):
            return [odd]

    with pytest.raises(KildallError, match=r"unknown option 'groups'; it takes kind=<a\|b>"):
        optimize(parse(SOURCE), "odd{groups=1}", registry=Registry([Plugin()]))


def test_a_negative_number_of_contexts_is_refused():
    with pytest.raises(KildallError, match="pass 'sccp': the option 'contexts' cannot be negative"):
        optimize(parse(SOURCE), "sccp{contexts=-1}")
