from contextlib import nullcontext

from kildall.ir.symbols import symbol_name
from kildall.plugins import Workspace, parse, to_text
from kildall.plugins.transforms import pipelines
from support import CASES


def trap_modules():
    """Each trap in a module of its own, so that they settle in different rounds."""
    paths = sorted((CASES / "traps").iterdir())
    return "\n".join(f"module @m{n} {{\n{path.read_text()}\n}}" for n, path in enumerate(paths))


def test_setting_settled_parts_aside_changes_the_work_and_not_the_result(
    kildall_registry, monkeypatch
):
    sizes, solver = [], kildall_registry.solver

    def counting(module):
        sizes.append(len(module.body.ops))
        return solver(module)

    monkeypatch.setattr(kildall_registry, "solver", counting)
    whole, settling = parse(trap_modules()), parse(trap_modules())
    work = Workspace(whole, kildall_registry)
    work.watch = lambda name: nullcontext()
    work.run("default")
    assert set(sizes) == {40}
    Workspace(settling, kildall_registry).run("default")
    assert min(sizes) < 40
    assert to_text(settling) == to_text(whole)
    assert [symbol_name(op) for op in settling.body.ops] == [f"m{n}" for n in range(40)]


def test_a_pipeline_that_does_not_settle_stops_and_says_so(kildall, monkeypatch):
    monkeypatch.setattr(pipelines, "MAX_ROUNDS", 1)
    done = kildall("opt", stdin=trap_modules())
    assert (done.code, done.output.count("module @m")) == (0, 40)
    assert "stopped after 1 rounds, with sccp and" in done.errors
