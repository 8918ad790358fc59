"""What is certain of the casts that stand between a type and the one that it is lowered to."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from .models import Models
from .models.parts import Convert, Path, Repeated, members_of

MAX_CHAIN = 8
"""How many casts in a row are seen to cancel at one look."""


def converted(models: Models, op: Operation) -> Sequence[SSAValue]:
    """The values that the results of `op` stand for. There are none unless it is such a cast."""
    model = models.of(op)
    part = model.part(op) if model and model.part else None
    return part.sources if isinstance(part, Convert) else ()


def cancelled(models: Models, op: Operation) -> Sequence[SSAValue]:
    """The values that a cast gives back, if only casts lead from them to it."""
    sources, types = converted(models, op), op.result_types
    for _ in range(MAX_CHAIN):
        if not sources or sources[0].owner is op:
            break
        if tuple(source.type for source in sources) == types:
            return sources
        first = sources[0]
        if not isinstance(first, OpResult) or tuple(first.op.results) != tuple(sources):
            break
        sources = converted(models, first.op)
    return ()


def descriptor_fields(models: Models, buffer: Attribute, struct: Attribute) -> list[Path]:
    """Where `struct` has a memref's offset, sizes and strides, if it is its descriptor.

    Its first two members are then the pointer that was allocated and the aligned one.
    """
    members = members_of(models, struct) if isinstance(buffer, MemRefType) else None
    if not isinstance(buffer, MemRefType) or members is None or isinstance(members, Repeated):
        return []
    rank = buffer.get_num_dims()
    shapes = [None, None, (), (rank,), (rank,)][: 5 if rank else 3]
    layouts = list(map(models.layout, members))
    if [layout and layout.shape for layout in layouts] != shapes or members[0] != members[1]:
        return []
    if any(x.members or x.sort is not models.index_sort for x in filter(None, layouts)):
        return []
    return [(2,), *((array, dimension) for array in (3, 4) for dimension in range(rank))]
