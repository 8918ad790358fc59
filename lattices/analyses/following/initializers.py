"""The sources that the initializer of a global leads to, as when it takes a marked one's address.

The fact of a buffer stands for what was in it at first, so the global's address gets theirs.
"""

from __future__ import annotations

from typing import Any

from xdsl.ir import Operation

from ....dataflow.graph import CallGraph
from ....ir.adapter.nodes import walk
from ....ir.function_like import looks_like_function
from ....ir.symbols import references_of, symbol_name
from .companion import Following


def initial_facts(companion: Following, calls: CallGraph) -> dict[Operation, Any]:
    """For each op that names such a global, what `refine` gives the values of its initializer."""
    owner: Any = companion.owner
    if not (companion.mixes and owner.overrides("refine")) or owner.lattice.bottom is None:
        return {}
    pending: list[tuple[Operation, Any]] = []
    holders: dict[Operation, Operation] = {}
    for node in calls.top.nodes():
        op, is_table = node.op, node.model and node.model.symbol_table
        if op.regions and symbol_name(op) and not (is_table or looks_like_function(op)):
            inner = [x for x in walk(op) if x is not op]
            holders.update((x, op) for x in inner if references_of(x))
            seeds = (owner.refine(y, owner.lattice.bottom) for x in inner for y in x.results)
            if (fact := companion.notable(companion.join(*seeds))) is not None:
                pending.append((op, fact))
    found: dict[Operation, Any] = {}
    for symbol, fact in pending:
        for user in calls.users.get(symbol, ()):
            if (joined := companion.join(found.get(user), fact)) != found.get(user):
                found[user] = joined
                pending += [(holders[user], joined)] if user in holders else []
    return found
