"""Loading plugins: whatever is wrong with one is an error that names it."""

import pytest

from kildall.ir import KildallError
from kildall.ir.algebra import BOOL, constant
from kildall.ir.models import Dialect, LazyDialect, OpModel
from kildall.plugins import Registry, hookimpl, optimize, parse, to_text, validate
from support.transforms import returned

HEAD = "from kildall.plugins import hookimpl, transform\nfrom kildall.ir.models import *\n"
PASS = """@transform('{name}')
def run(work):
    {body}
@hookimpl
def kildall_transforms(): return [run]
"""


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("raise RuntimeError('boom')", "RuntimeError: boom (raised at"),
        ("def broken(:", "SyntaxError"),
        ("import sys; sys.exit(0)", "SystemExit"),
        ("x = 1", "it implements none of the hooks"),
        ("def kildall_analyses(): return []", "'kildall_analyses' is not marked with @hookimpl"),
        ("@hookimpl\ndef kildall_analysis(): ...", "did you mean 'kildall_analyses'"),
        ("@hookimpl\ndef kildall_analyses(extra): ...", "extra"),
        ("@hookimpl\ndef kildall_analyses(): return 1 / 0", "ZeroDivisionError"),
        ("@hookimpl\ndef kildall_analyses(): return ['x']", "expected Analysis objects"),
        ("@hookimpl\ndef kildall_dialects(): return Dialect('d')", "must return a list"),
        (
            "@hookimpl\ndef kildall_dialects(): return [Dialect('d', [OpModel('e.x')])]",
            "not of the",
        ),
        (PASS.format(name="sccp", body="pass"), "the pass 'sccp' is taken by plugin 'builtin'"),
    ],
)
def test_a_broken_plugin_is_named(kildall, tmp_path, source, message):
    (tmp_path / "mine.py").write_text(HEAD + source)
    done = kildall("plugins", "--plugin", "mine.py")
    assert done.code == 2
    assert done.errors.startswith("kildall: error: plugin 'mine.py': ")
    assert message in done.errors


@pytest.mark.parametrize("name", ["absent.py", "absent_module"])
def test_a_missing_plugin_is_named(kildall, name):
    done = kildall("plugins", "--plugin", name)
    assert (done.code, f"plugin '{name}'" in done.errors) == (2, True)


def test_plugins_are_listed_with_what_they_give(kildall, tmp_path):
    (tmp_path / "mine.py").write_text(HEAD + PASS.format(name="tidy", body="'Tidy up.'"))
    done = kildall("plugins", "--plugin", "mine.py", "--plugin", "mine.py")
    assert done.output.startswith("builtin\n")
    assert done.output.split("\nmine.py\n")[1].split() == ["pass", "tidy", "Tidy", "up."]


@pytest.mark.parametrize(
    ("body", "message"),
    [("1 / 0", "ZeroDivisionError"), ("work.facts('constant')", "not in its `requires`")],
)
def test_a_failing_pass_is_named(kildall, tmp_path, body, message):
    (tmp_path / "mine.py").write_text(HEAD + PASS.format(name="tidy", body=body))
    done = kildall("opt", "-", "-p", "tidy", "--plugin", "mine.py")
    assert (done.code, done.output) == (2, "")
    assert "pass 'tidy' of plugin 'mine.py' failed" in done.errors
    assert message in done.errors


@pytest.mark.parametrize(
    ("load", "message"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: Dialect("other"), "must load one of that name"),
        (lambda: Dialect("toy", preferred=True), "which is not `preferred`"),
    ],
)
@pytest.mark.parametrize("use", ['"toy.op"() : () -> ()', "%x = ub.poison : !toy.type"])
def test_a_lazy_dialect_is_loaded_and_checked_when_it_is_met(load, message, use):
    class Toy:
        @hookimpl
        def kildall_dialects(self):
            return [LazyDialect("toy", load)]

    registry = Registry([Toy()])
    assert optimize(parse("%x = arith.constant 1 : i8", registry=registry), registry=registry)
    with pytest.raises(KildallError, match=f"plugin 'Toy': .*{message}"):
        optimize(parse(use, registry=registry), registry=registry)


def test_a_module_remembers_the_registry_that_read_it():
    text = """func.func @f() -> i64 {
      %big = arith.constant 4294967297 : i64
      %index = arith.index_cast %big : i64 to index
      %back = arith.index_cast %index : index to i64
      return %back : i64
    }"""
    module = parse(text, registry=Registry(index_width=32))
    copy, other = module.clone(), module.clone()
    optimize(copy.body.block.first_op, "sccp")
    assert returned(to_text(copy)) == "1"
    assert validate(module, copy).verdict == "proved"
    optimize(other, "sccp", registry=Registry())
    assert returned(to_text(other)) == "4294967297"


def _branches_in_python(*_):
    return 1 if constant(0, BOOL) else 0


@pytest.mark.parametrize(
    ("fields", "syntax", "message"),
    [
        ({"check": _branches_in_python}, None, r"1:1: .* model of 'toy.op' .*test_registry.py"),
        ({"constant": lambda op: 3}, None, "`constant` must give an attribute"),
        ({"meaning": lambda at: None}, None, "the `meaning` of 'toy.op' must be"),
        ({"properties": "value"}, None, "must be a list of names"),
        ({}, _branches_in_python, r"`syntax` of the dialect 'toy' failed: .*test_registry.py"),
    ],
)
def test_a_faulty_model_is_named(fields, syntax, message):
    class Toy:
        @hookimpl
        def kildall_dialects(self):
            return [Dialect("toy", [OpModel("toy.op", **fields)], syntax=syntax)]

    with pytest.raises(KildallError, match=message):
        parse('%x = "toy.op"() : () -> i8', registry=Registry([Toy()]))
