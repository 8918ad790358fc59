"""What functions with unknown callers leave to each other: in globals, and by way of unknown ops.

The state after the root op gathers it, and every function reads it there. So an analysis that
needs this is not local.
"""

from __future__ import annotations

from xdsl.ir import Operation

from ....dataflow import Site
from ....dataflow.graph import CallGraph, Segment
from ....ir.adapter.nodes import operands_of
from ..memory.aliases import Aliasing, FunctionAliases
from ..memory.objects import Kind
from ..memory.state import EMPTY
from .calls import left_in_globals
from .companion import Following
from .memory import Memory
from .objects import callbacks_of, may_keep_pointers
from .state import Key, State, Totals


class Leftovers:
    def __init__(self, companion: Following, calls: CallGraph) -> None:
        self._companion, self.root = companion, calls.root
        self.callbacks = callbacks_of(calls) if companion.mixes else set[Operation]()
        self._keeps_pointers = companion.has_unknown_globals or may_keep_pointers(calls)

    def so_far(self, site: Site) -> Totals:
        state = self._companion.so_far(site, self.root, after=True)
        found = state.inherited if state else EMPTY
        if site.node.segment.graph.op in self.callbacks:
            # It may run within an unknown op, and so read all that the op can.
            shared = self._companion.join(found.get(Key.SHARED), found.get(Key.UNSEEN))
            return found.set(Key.SHARED, shared)
        return found

    def gathered(self, state: State, site: Site) -> State:
        """The state after the root."""
        companion, aliases, found = self._companion, site.facts(Aliasing), state.inherited
        for graph in aliases.calls.functions.values():
            # What a function does before it stops, no caller learns.
            ends = aliases.of(graph).derived(_dead_ends)
            if aliases.calls.has_unknown_callers(graph):
                ends = [*ends, *(edge.source for edge in graph.exit.incoming)]
            for node in (x.exit or x.nodes[-1] for x in ends if x.exit or x.nodes):
                if last := companion.so_far(site, node.op, after=False):
                    memory = Memory(companion, site, aliases.of(graph), last)
                    found = found.merge(self._left_by(memory, node.op), companion.join, union=True)
        # This step is on a cycle through all those functions, of which the solver knows nothing.
        former = companion.so_far(site, self.root, after=True)
        if former is not None:
            found = former.inherited.merge(found, companion.join, union=True)
            found = former.inherited.merge(found, companion.operations.widen, union=True)
        state = state._replace(inherited=found)
        return former if former is not None and state == former else state

    def _left_by(self, memory: Memory, end: Operation) -> Totals:
        companion, graph, left = self._companion, memory.aliases.graph, left_in_globals(memory)
        if not companion.has_variables:
            left = left.without(Key.SHARED)
        elif self._keeps_pointers:
            kept = companion.join(left.get(Key.SHARED), memory.state.totals.get(Kind.ALLOCATION))
            left = left.set(Key.SHARED, companion.notable(kept))
        if graph.op not in self.callbacks:
            return left
        results = companion.facts_of(memory.site, [*operands_of(end), *graph.conditions_of(end)])
        return left.set(Key.RETURNED, companion.notable(companion.join(results, memory.escaped())))


def _dead_ends(aliases: FunctionAliases) -> list[Segment]:
    return aliases.graph.ends(lambda x: aliases.open[x.number] and aliases.live[x.target.number])
