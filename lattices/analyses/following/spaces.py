"""How an op with an index space uses each of its buffers."""

from __future__ import annotations

from xdsl.ir import Attribute, SSAValue

from ....dataflow.graph import Nest, Node
from ....ir.spaces import space_of
from ....ir.spaces.elements import buffers_of
from ....ir.spaces.steps import Over, Read, Write
from ..memory.aliases import FunctionAliases
from ..memory.locations import Location


class Buffers:
    """Each is named by its position among the inputs of the space."""

    def __init__(self, aliases: FunctionAliases, node: Node) -> None:
        op, graph, models = node.op, aliases.graph, aliases.models
        access, space = aliases.accesses[id(op)], space_of(op, models)
        assert space is not None
        self.space = space
        relay = graph.relays.by_step.get(aliases.node(op).step)
        self.nest = relay if isinstance(relay, Nest) else None
        numbers = [x.number for x in self.nest.inputs] if self.nest else aliases.node(op).operands
        self.inputs: list[SSAValue] = [value for x in numbers if (value := graph.values[x])]
        self.has_pure_regions = not any(aliases.purities[x].effects for x in op.regions)
        self.reads: dict[int, Location] = {}
        self.writes: dict[int, Location] = {}
        self.types: dict[int, Attribute | None] = {}
        """That of its elements, if the space takes them whole, one at a time."""
        positions, named = buffers_of(space), {*access.reads, *access.writes}
        steps: dict[int, list[Read | Write]] = {}
        for step in space.all_steps:
            if isinstance(step, Read | Write) and (at := positions.get(step.array)) is not None:
                place, buffer = aliases.place(self.inputs[at]), models.buffer(self.inputs[at].type)
                whole = aliases.places.elements(place)
                location = whole if whole in named else aliases.places.anywhere(place.underlying)
                (self.reads if type(step) is Read else self.writes)[at] = location
                layout = buffer and models.layout(buffer.element_type)
                is_plain = layout and layout.is_scalar and layout.sort is step.array.sort
                self.types[at] = buffer.element_type if buffer and is_plain else None
                steps.setdefault(at, []).append(step)
        self.overwritten = {at for at in self.writes if self._is_filled(aliases, at, steps[at])}
        self.feedback = [
            (written, read)
            for written, target in self.writes.items()
            for read, source in self.reads.items()
            if not aliases.are_apart(source, target)
            and not (
                source is target
                and written in self.overwritten
                and len({x.indices for x in (*steps[read], *steps[written])}) == 1
            )
        ]
        """The pairs for which the op may read from the second what it has written to the first."""

    def _is_filled(self, aliases: FunctionAliases, at: int, steps: list[Read | Write]) -> bool:
        """Whether each element is written once, and by no other name."""
        location, space = self.writes[at], self.space
        store, *others = (x for x in steps if type(x) is Write)
        if others or not (location.window and location.window.is_injective):
            return False
        rivals = (x for other, x in self.writes.items() if other != at)
        if not self.has_pure_regions or not all(aliases.are_apart(x, location) for x in rivals):
            return False
        loops = (x for x in space.steps if type(x) is Over and any(y is store for y in x.steps))
        return any(space.repeats(loop, store.array, store.indices) == () for loop in loops)
