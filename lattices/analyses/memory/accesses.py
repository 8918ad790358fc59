"""What one op does to memory, where that is known exactly."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from xdsl.ir import BlockArgument, Operation, SSAValue

from ....ir.adapter.nodes import operands_of
from ....ir.models import Action, Models
from .locations import Location
from .places import Place, Places

if TYPE_CHECKING:
    from ....ir.spaces import Space
    from ....ir.spaces.steps import Write


class Access(NamedTuple):
    op: Operation
    action: Action | None
    """None for an op with an index space."""
    reads: Sequence[Location] = ()
    writes: Sequence[Location] = ()
    """What it may write, or free."""
    overwrites: Location | None = None
    """One of `writes` that it surely writes whole, with nothing inside it to see that."""
    stored: SSAValue | None = None
    """What `overwrites` then holds: its value, or that of each of its elements or bytes."""


def space_access(
    op: Operation,
    space: Space,
    models: Models,
    places: Places,
    place_of: Callable[[SSAValue], Place],
    *,
    has_pure_regions: bool,
) -> Access | None:
    """None if the op does more with a buffer than to read and write its elements."""
    from ....ir.spaces.steps import Check, Over, Read, Unpack, Write, terms_of

    operands = dict(zip(space.operands, operands_of(op), strict=True))
    steps = space.all_steps
    buffers = {x.array: x.whole for x in steps if type(x) is Unpack and x.array.is_buffer}
    used = {term for x in steps if type(x) is not Unpack for term in terms_of(x)}
    used.update(lane.value for lane in space.results)
    if any(lane not in operands or lane.value in used for lane in buffers.values()):
        return None
    # Where the space gives up, lowered code may run on past the extents.
    may_stray = any(type(x) is Check and x.outcome == "unsupported" for x in steps)
    locations = {
        array: places.anywhere(place.underlying) if may_stray else places.elements(place)
        for array, lane in buffers.items()
        for place in [place_of(operands[lane])]
    }
    reads, writes = (
        [
            *dict.fromkeys(
                locations[x.array] for x in steps if type(x) is kind and x.array in buffers
            )
        ]
        for kind in (Read, Write)
    )
    stores = [x for x in steps if type(x) is Write and x.array in buffers]
    if len(stores) != 1 or writes[0].is_anywhere or not has_pure_regions:
        return Access(op, None, reads, writes)
    (store,) = stores
    loops = (x for x in space.steps if type(x) is Over and any(y is store for y in x.steps))
    if not any(space.repeats(loop, store.array, store.indices) == () for loop in loops):
        return Access(op, None, reads, writes)
    return Access(op, None, reads, writes, writes[0], _stored(op, space, store, models))


def _stored(op: Operation, space: Space, store: Write, models: Models) -> SSAValue | None:
    """The value from outside the op that `store` puts in each element, if there is one."""
    from ....ir.spaces.lookup import block_at

    lane = store.element
    for run in (run for run in space.runs if lane in run.yields):
        block, terminator = block_at(op, run.path, models)
        value = operands_of(terminator)[run.yields.index(lane)]
        if not (isinstance(value, BlockArgument) and value.block is block):
            return None if op.is_ancestor(value.owner) else value
        lane = run.arguments[value.index]
    return operands_of(op)[space.operands.index(lane)] if lane in space.operands else None
