"""Which writes a read may have seen, for explanations."""

from __future__ import annotations

from xdsl.ir import Operation, SSAValue

from ....ir.models import Effect, Free, Lifetime
from ..memory.aliases import Aliases, FunctionAliases
from ..memory.state import lookup
from .state import State


def writers_of(
    aliases: Aliases, state: State | None, op: Operation
) -> list[tuple[Operation, SSAValue | None]]:
    """Those in the function of `op`, each with the value that it stores if there is just one.
    The nearest comes first, and those that only a loop brings round come last."""
    own: FunctionAliases = aliases.around(op)
    access, reader = own.accesses.get(id(op)), own.node(op)
    cell = lookup(state.cells, access.reads[0]) if state and access and access.reads else None
    if cell and cell.store:
        return [(cell.store, own.accesses[id(cell.store)].stored)]
    steps = {x: x.segment.end if x.segment.exit is x else x.step for x in own.graph.nodes()}
    is_repeated = own.graph.loops.innermost.get(reader.segment) is not None
    found: list[tuple[Operation, SSAValue | None]] = []
    for node in sorted(steps, key=lambda x: (steps[x] >= steps[reader], -steps[x])):
        if not own.is_reachable(node.op) or (steps[node] >= steps[reader] and not is_repeated):
            continue
        if (other := own.accesses.get(id(node.op))) is None:
            is_shared = access is None or any(x.underlying.is_shared for x in access.reads)
            found += [(node.op, None)] * bool(is_shared and own.shared_effects(node) & Effect.WRITE)
        elif not isinstance(other.action, Free | Lifetime):
            is_read = any(aliases.may_read(op, location) for location in other.writes)
            found += [(node.op, other.stored)] * is_read
    return found
