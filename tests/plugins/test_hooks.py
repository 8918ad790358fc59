"""pluggy's options on hooks work, and every declaration and error keeps its plugin."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from kildall.ir import KildallError
from kildall.ir.rules import pattern
from kildall.plugins import Registry, hookimpl, transform


def plugin(name, function, hook="transforms", **marks):
    return SimpleNamespace(
        __name__=name, hook=hookimpl(specname=f"kildall_{hook}", **marks)(function)
    )


def idle(name):
    return transform(name)(lambda work: None)


def test_one_plugin_may_have_several_functions_for_a_hook_and_optional_hooks():
    class Several:
        @hookimpl(specname="kildall_transforms")
        def kildall_transforms_more(self):
            yield idle("one")

        @hookimpl(specname="kildall_transforms")
        def other(self):
            return [idle("two")]

        @hookimpl(optionalhook=True)
        def kildall_of_a_later_version(self, argument):
            raise AssertionError

    providers = Registry([Several()]).providers("pass")
    assert providers["one"] == providers["two"] == "Several"


def swapped(results):
    return [[idle("dce") if x.name == "dce" else x for x in each] for each in results]


def new_style():
    return [*swapped((yield)), [idle("added")]]


def old_style():
    outcome = yield
    outcome.force_result([*swapped(outcome.get_result()), [idle("added")]])


@pytest.mark.parametrize(("wrap", "mark"), [(new_style, "wrapper"), (old_style, "hookwrapper")])
def test_what_a_wrapper_adds_or_replaces_is_its_own(wrap, mark):
    registry = Registry([plugin("outer", wrap, **{mark: True}), plugin("p", lambda: [idle("x")])])
    providers = [registry.providers("pass")[x] for x in ("dce", "added", "x", "sccp")]
    assert providers == ["outer", "outer", "p", "builtin"]
    trusted = [registry.is_built_in(registry.transform(x)) for x in ("dce", "default", "sccp")]
    assert trusted == [False, False, True]


def passing():
    return (yield)


def raising():
    yield
    raise ValueError("late")


def forgetting():
    yield


def flattening():
    return [x for each in (yield) for x in each]


def repeating():
    yield
    yield


def silent():
    yield from ()


def doubling():
    return (yield) * 2


@pytest.mark.parametrize(
    ("wrap", "message"),
    [
        (raising, "ValueError: late"),
        (forgetting, "must return a list of lists"),
        (flattening, "must return a list of lists"),
        (repeating, "yields twice"),
        (silent, "does not yield"),
        (doubling, "is taken by plugin 'builtin'"),
        (lambda: [[]], "generator"),
    ],
)
def test_a_wrapper_s_mistake_names_it(wrap, message):
    wrappers = [plugin("bad", wrap, wrapper=True), plugin("good", passing, wrapper=True)]
    with pytest.raises(KildallError, match=f"(?s)^error: plugin 'bad': .*{message}"):
        Registry(wrappers)


def test_an_error_passes_through_wrappers_which_may_catch_it():
    def catching():
        try:
            return (yield)
        except ZeroDivisionError:
            return [[idle("rescued")]]

    broken = plugin("broken", lambda: 1 / 0)
    around = [plugin("new", passing, wrapper=True), plugin("old", forgetting, hookwrapper=True)]
    with pytest.raises(KildallError, match=r"^error: plugin 'broken': ZeroDivisionError"):
        Registry([broken, *around])
    assert [*Registry([broken, plugin("c", catching, wrapper=True)]).transforms] == ["rescued"]


def test_rules_are_tried_in_the_order_of_the_calls():
    def giving(name, **marks):
        def rule(op, rewriter): ...

        rule.__name__ = name
        return plugin(name, lambda: [pattern()(rule)], "rules", **marks)

    plugins = [giving("first", tryfirst=True), giving("plain"), giving("last", trylast=True)]
    names = [*Registry(plugins).rules]
    assert (names[:2], names[-1]) == (["first", "plain"], "last")


def test_a_replaced_dialect_loses_the_built_in_rules():
    def replacing():
        lists = yield
        return [[replace_arith(x) for x in each] for each in lists]

    def replace_arith(declared):
        if declared.name != "arith":
            return declared
        return declared._replace() if isinstance(declared, tuple) else replace(declared)

    def named(registry):
        return {x.partition(".")[0] for rule in registry.rules.values() for x in rule.named_ops}

    registry = Registry([plugin("mine", replacing, "dialects", wrapper=True)])
    assert {x.plugin for x in registry.declarations if x.declared.name == "arith"} == {"mine"}
    assert "arith" in named(Registry()) - named(registry)
