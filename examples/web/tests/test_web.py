from pathlib import Path

from kildall.plugins import optimize, read, to_text
from kildall.plugins.testing import check_laws

HERE = Path(__file__).parent


def test_taint_is_lawful():
    check_laws("taint", HERE / "taint.mlir")


def test_locks_are_lawful():
    check_laws("locks", HERE / "locks.mlir")


def test_constants_join_with_arith_and_only_the_needed_check_stays():
    module = read(HERE.parent / "handler.mlir")
    optimize(module, "drop-checks,sccp")
    text = to_text(module)
    assert "web.constant 42" in text
    assert text.count("web.check") == 1
