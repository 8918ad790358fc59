from contextlib import nullcontext

from kildall.ir.symbols import symbol_name
from kildall.plugins import Workspace, parse, to_text
from kildall.plugins.transforms import parts, pipelines
from support import CASES, cases
from support.transforms import transformed

COUNT = len(list((CASES / "traps").iterdir()))


def trap_modules():
    """Each trap in a module of its own."""
    paths = sorted((CASES / "traps").iterdir())
    return "\n".join(f"module @m{n} {{\n{path.read_text()}\n}}" for n, path in enumerate(paths))


def test_going_part_by_part_changes_the_work_and_not_the_result(kildall_registry, monkeypatch):
    sizes, manager = [], kildall_registry.analysis_manager

    def counting(module, models):
        sizes.append(len(module.body.ops))
        return manager(module, models)

    monkeypatch.setattr(kildall_registry, "analysis_manager", counting)
    whole, in_parts = parse(trap_modules()), parse(trap_modules())
    work = Workspace(whole, kildall_registry)
    work.watch = lambda name: nullcontext()
    work.run("default")
    assert set(sizes) == {COUNT}
    sizes.clear()
    monkeypatch.setattr(parts, "LEAST_OPS_IN_A_PART", 1)
    assert Workspace(in_parts, kildall_registry).run("default")
    assert set(sizes) == {1}
    assert not Workspace(in_parts, kildall_registry).run("default")
    assert to_text(in_parts) == to_text(whole)
    assert [symbol_name(op) for op in in_parts.body.ops] == [f"m{n}" for n in range(COUNT)]


def test_a_pipeline_that_does_not_settle_stops_and_says_so(kildall, monkeypatch):
    monkeypatch.setattr(pipelines, "MAX_ROUNDS", 1)
    done = kildall("opt", stdin=trap_modules())
    assert (done.code, done.output.count("module @m")) == (0, COUNT)
    assert "stopped after 1 rounds, with sccp and" in done.errors


@cases("traps")
def test_functions_that_refer_to_each_other_stay_in_one_part(path, monkeypatch):
    text = f"{path.read_text()}\nfunc.func private @unused() {{ return }}"
    whole = transformed(text, "default")
    monkeypatch.setattr(parts, "LEAST_OPS_IN_A_PART", 1)
    assert transformed(text, "default") == whole
