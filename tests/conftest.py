import io
import os
import shutil
import sys
from typing import NamedTuple

import pytest

from kildall.cli import main
from support import LLVM

# These want analyses that are not installed. lattices/test_following.py checks them.
collect_ignore_glob = ["cases/activity/*", "cases/secretness/*", "lattices/stored-ranges.mlir"]


class Done(NamedTuple):
    code: int
    output: str
    errors: str


@pytest.fixture(autouse=True)
def _no_stray_mlir_opt(monkeypatch):
    """An mlir-opt on PATH would hide syntax that we fail to read, so tests must name theirs."""
    which = shutil.which

    def hidden(name, *rest, **options):
        found = which(name, *rest, **options)
        is_llvms = found and os.path.realpath(found).startswith(os.path.realpath(LLVM))
        return None if is_llvms and name.startswith("mlir-opt") else found

    monkeypatch.setattr(shutil, "which", hidden)


@pytest.fixture
def kildall(capsys, monkeypatch, tmp_path):
    """Run the command in this process, in a scratch folder. `stdin` is text or bytes."""
    monkeypatch.chdir(tmp_path)

    def run(*words, stdin=""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return Done(main([str(word) for word in words]), *capsys.readouterr())

    return run


def pytest_addoption(parser):
    summary = "fail each test that would be skipped, as for want of LLVM"
    parser.addoption("--no-skips", action="store_true", help=summary)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
        report.longrepr = f"skipped, but --no-skips is set: {report.longrepr}"
    return report
