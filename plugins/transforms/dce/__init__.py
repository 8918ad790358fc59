"""Dead code elimination, by reachability, liveness and purity."""

from __future__ import annotations

from ...host.packages import load_packages
from ...host.passes import transform
from ...host.workspace import Workspace


@transform("dce", requires=["constant", "liveness", "purity"])
def dce(work: Workspace) -> None:
    """Erase code that cannot run or does not matter, with the values passed to it."""
    # These bring in the rule language, which most other passes do without.
    load_packages("ir.rules")
    from .needs import erase_unneeded
    from .reachability import erase_unreferenced, take_only_ways

    revision, settled = work.editor.revision, None
    while revision.count != settled:
        erase_unreferenced(work)
        settled = revision.count
        take_only_ways(work)
        if revision.count == settled:
            erase_unneeded(work)
