"""Other projects' real programs go through every analysis and pass, and come out valid."""

import pytest

from kildall.plugins import optimize, read, to_text
from support import CORPUS, MLIR_OPT, mlir_opt, needs_corpus, needs_llvm

PROGRAMS = sorted(CORPUS.glob("programs/*/*.mlir"))


@needs_llvm
@needs_corpus
@pytest.mark.parametrize("path", PROGRAMS, ids=[f"{p.parent.name}-{p.stem}" for p in PROGRAMS])
def test_program(path, kildall_registry):
    module = read(path, mlir_opt=str(MLIR_OPT))
    manager = kildall_registry.analysis_manager(module)
    for name in kildall_registry.analyses:
        assert manager.facts(name).is_reachable(module)
    for passes in ("sccp", "default"):
        optimize(module, passes)
        mlir_opt(to_text(module))
    assert not optimize(module, "default")
