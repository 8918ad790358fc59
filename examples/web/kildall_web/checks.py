from kildall.ir import op_name, walk
from kildall.plugins import Workspace, transform

from .taint import CLEAN, Taint


@transform("drop-checks", requires=[Taint])
def drop_checks(work: Workspace) -> None:
    """Remove each check of a value that cannot have come from outside."""
    taint = work.facts(Taint)
    checks = [op for op in walk(work.module) if op_name(op) == "web.check"]
    # Decide first and edit after, since facts refuse to answer once the IR has changed.
    for op in [op for op in checks if taint[op.operands[0]] == CLEAN]:
        work.editor.replace(op, [op.operands[0]])
