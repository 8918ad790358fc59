"""What functions with unknown callers leave to each other: in globals, and by way of unknown ops.

The state after the root op gathers it, and every function reads it there. So an analysis that
needs this is not local.
"""

from __future__ import annotations

from xdsl.ir import Operation

from ....dataflow import Site
from ....dataflow.graph import CallGraph
from ....ir.adapter.nodes import operands_of
from ..memory.aliases import Aliasing
from ..memory.state import EMPTY
from .calls import left_in_globals
from .companion import Following
from .memory import Memory
from .objects import callbacks_of
from .state import Key, State, Totals


class Leftovers:
    def __init__(self, companion: Following, calls: CallGraph) -> None:
        self._companion, self.root = companion, calls.root
        self.callbacks = callbacks_of(calls) if companion.mixes else set[Operation]()

    def so_far(self, site: Site) -> Totals:
        state = self._companion.so_far(site, self.root, after=True)
        return state.inherited if state else EMPTY

    def gathered(self, state: State, site: Site) -> State:
        """The state after the root."""
        companion, aliases, found = self._companion, site.facts(Aliasing), state.inherited
        for graph in filter(aliases.calls.has_unknown_callers, aliases.calls.functions.values()):
            ends = (*(edge.source for edge in graph.exit.incoming), *graph.ends())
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
        if graph.op not in self.callbacks:
            return left
        results = companion.facts_of(memory.site, [*operands_of(end), *graph.conditions_of(end)])
        return left.set(Key.RETURNED, companion.notable(companion.join(results, memory.escaped())))
