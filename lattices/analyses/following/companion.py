"""What the companions of both directions share."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from xdsl.ir import Operation

from ....dataflow import Companion, Invocation, Site
from ....dataflow.graph import CallGraph, Nest
from ....ir.algebra import Sort
from ....ir.models import Effect, Global, Reallocate, ToBuffer
from ....ir.spaces.steps import BARRIER
from ..memory.aliases import Aliasing, FunctionAliases
from ..memory.locations import Location
from ..memory.state import EMPTY
from .calls import Arguments
from .memory import Memory
from .objects import has_unknown_globals, may_point, sealed_globals, variables_of
from .spaces import Buffers
from .state import State, States, Totals


class Following(Companion):
    sees_ahead = False
    """Whether states tell of the future, so that a new buffer has a part in what callers do."""
    gathers = True
    """Whether the join of all that was added says anything. It does not where values are cut up
    and put together, if facts are about values."""

    def __init__(self, owner: Any, calls: CallGraph) -> None:
        super().__init__(owner)
        self.requires = (owner, Aliasing)
        self.has_unknown_globals = has_unknown_globals(calls)
        self.has_variables = bool(variables_of(calls)) or self.has_unknown_globals
        self.is_local = True
        self._sealed: Collection[Operation] | None = None

    @property
    def lattice(self) -> States:  # pyright: ignore[reportIncompatibleVariableOverride]
        return States(self)

    def unknown(self, sort: Sort | None) -> State:
        """For code in a graph region, which may begin at any time. What the rest of the region
        adds still comes round to it."""
        return State(may_alias=True)

    def notable(self, fact: Any) -> Any:
        """None for a fact that adds nothing to any other."""
        return None if fact == self.owner.lattice.bottom else fact

    def sealed(self, site: Site) -> Collection[Operation]:
        """It takes all functions to tell, so a local companion knows of none."""
        if self._sealed is None:
            self._sealed = () if self.is_local else sealed_globals(site.facts(Aliasing))
        return self._sealed

    def left_over(self, site: Site) -> Totals:
        """What earlier calls from outside have left in globals."""
        return EMPTY

    def may_settle(self, location: Location, site: Site) -> bool:
        """Whether a store here may replace what is known of a location. In what may be a graph
        region, the order of the text means nothing."""
        return not location.is_anywhere and self.is_ordered(site)

    def is_ordered(self, site: Site) -> bool:
        parent = site.op.parent_op()
        return parent is None or site.models.of(parent) is not None

    def memory(self, site: Site, state: State | None = None) -> Memory:
        return Memory(self, site, site.local(Aliasing), state or site.state(self))

    def in_callee(self, site: Site, call: Invocation, state: State) -> tuple[Memory, Arguments]:
        aliases = site.facts(Aliasing)
        callee = Memory(self, site, aliases.of(aliases.calls.functions[call.callee]), state)
        return callee, [x for x in call.arguments if x[1] in callee.objects.parameters]

    def buffers(self, site: Site) -> Buffers:
        aliases: FunctionAliases = site.local(Aliasing)
        known = aliases.derived(_no_buffers)
        if id(site.op) not in known:
            known[id(site.op)] = Buffers(aliases, site.node)
        return known[id(site.op)]

    def unseen_effects(self, site: Site) -> Effect:
        """How an op whose accesses are not known may touch the memory that has escaped."""
        model, aliases = site.model, site.local(Aliasing)
        if not site.effects or (model and (model.function or model.symbol_table)):
            return Effect.NONE
        if isinstance(site.action, Global | Reallocate | ToBuffer):
            return Effect.NONE
        effects = aliases.shared_effects(aliases.node(site.op))
        return (
            effects if site.effects & (Effect.WRITE | Effect.OBSERVABLE) else effects & Effect.READ
        )

    def hides_regions(self, site: Site) -> bool:
        """Whether the op runs regions in a way that is not known, and so may touch any memory that
        has escaped, or may run them at a later time."""
        node, model = site.node, site.model
        if model and (model.function or model.symbol_table or isinstance(site.action, Global)):
            return False
        if model and model.terminates and not site.effects:
            return False
        is_followed = node.segment.exit is node or node.step in node.segment.graph.relays.by_step
        return bool(site.op.regions) and not is_followed

    def only_waits(self, site: Site) -> bool:
        """Whether it moves no data itself, as a barrier or the launch of a kernel does not."""
        if site.model and site.model.ambient and site.model.ambient(site.op) == BARRIER:
            return True
        relay = site.node.segment.graph.relays.by_step.get(site.node.step)
        operands = site.op.operands
        return isinstance(relay, Nest) and not any(site.models.buffer(x.type) for x in operands)

    def gives_buffers(self, site: Site) -> bool:
        return any(may_point(site.models, x) for x in site.op.results)


def _no_buffers(aliases: FunctionAliases) -> dict[int, Buffers]:
    return {}
