from contextlib import nullcontext

from kildall.dataflow.graph.indexing import Indexer
from kildall.ir.symbols import symbol_name
from kildall.plugins import Workspace, parse, to_text
from kildall.plugins.transforms import pipelines
from support import CASES

COUNT = len(list((CASES / "traps").iterdir()))


def trap_modules():
    """Each trap in a module of its own."""
    paths = sorted((CASES / "traps").iterdir())
    return "\n".join(f"module @m{n} {{\n{path.read_text()}\n}}" for n, path in enumerate(paths))


def test_watching_the_passes_does_not_change_their_result(kildall_registry):
    watched, plain = parse(trap_modules()), parse(trap_modules())
    work = Workspace(watched, kildall_registry)
    work.watch = lambda name: nullcontext()
    work.run("default")
    assert Workspace(plain, kildall_registry).run("default")
    assert not Workspace(plain, kildall_registry).run("default")
    assert to_text(plain) == to_text(watched)


def test_a_function_that_no_pass_changes_is_indexed_once(kildall_registry, monkeypatch):
    indexed, index = [], Indexer.function
    monkeypatch.setattr(Indexer, "function", lambda self, op: indexed.append(op) or index(self, op))
    module = parse(f"{trap_modules()}\nfunc.func @still(%x: i32) -> i32 {{ return %x : i32 }}")
    assert Workspace(module, kildall_registry).run("default")
    assert list(map(symbol_name, indexed)).count("still") == 1


def test_a_pipeline_that_does_not_settle_stops_and_says_so(kildall, monkeypatch):
    monkeypatch.setattr(pipelines, "MAX_ROUNDS", 1)
    done = kildall("opt", stdin=trap_modules())
    assert (done.code, done.output.count("module @m")) == (0, COUNT)
    assert "stopped after 1 rounds, with sccp and" in done.errors
