"""What the dialects of memrefs, tensors and vectors share: extents, slices and indices."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.dialects.builtin import (
    IndexType,
    IntegerAttr,
    MemRefType,
    TensorType,
    UnrankedMemRefType,
    UnrankedTensorType,
)
from xdsl.ir import Attribute, Operation, SSAValue

from ....ir.adapter.nodes import get_property, op_name, operands_of
from ....ir.attributes import integer_attr
from ....ir.models import Effect
from .families import has_static_types

_UNRANKED = (UnrankedMemRefType, UnrankedTensorType)


def on_memrefs(effects: Effect) -> Callable[[Operation], Effect]:
    """The effects of an op that works on memrefs or else, with none, on tensors."""

    def effects_of(op: Operation) -> Effect:
        in_memory = any(
            isinstance(x.type, MemRefType | UnrankedMemRefType) for x in operands_of(op)
        )
        return effects if in_memory else Effect.NONE

    return effects_of


def stack_for_ranks(op: Operation) -> Effect:
    """An unranked result is lowered to a descriptor on the stack, which piles up in a loop."""
    is_unranked = any(isinstance(x.type, _UNRANKED) for x in op.results)
    return Effect.ALLOCATE if is_unranked else Effect.NONE


def forgets_extents(source: Attribute, target: Attribute) -> bool:
    """Whether a cast between shaped types claims no rank or extent that its source lacks."""
    if not isinstance(target, TensorType | MemRefType):
        return True
    if not isinstance(source, TensorType | MemRefType):
        return False
    pairs = zip(source.get_shape(), target.get_shape(), strict=False)
    return all(claimed < 0 or claimed == known for known, claimed in pairs)


def static_extent(op: Operation, operands: Sequence[Attribute | None]) -> list[Attribute] | None:
    """Folds `dim`, whose operands are a shaped value and the number of a dimension."""
    type, dimension = operands_of(op)[0].type, operands[1]
    if not isinstance(type, TensorType | MemRefType) or not isinstance(dimension, IntegerAttr):
        return None
    extent = dict(enumerate(type.get_shape())).get(dimension.value.data, -1)
    result = op.results[0].type
    return [integer_attr(extent, result)] if extent >= 0 and isinstance(result, IndexType) else None


def names_a_dimension(op: Operation) -> bool:
    """Whether the second operand of `dim` is a constant below the rank of the first."""
    type, source = operands_of(op)[0].type, operands_of(op)[1].owner
    if not isinstance(type, TensorType | MemRefType) or not isinstance(source, Operation):
        return False
    is_constant = op_name(source) in ("arith.constant", "index.constant")
    number = get_property(source, "value") if is_constant else None
    return isinstance(number, IntegerAttr) and 0 <= number.value.data < type.get_num_dims()


def is_static_slice(op: Operation) -> bool:
    """MLIR's verifier checks the bounds of a slice with no dynamic part."""
    return len(operands_of(op)) == 1 and has_static_types(op)


def static_rank(op: Operation, operands: Sequence[Attribute | None]) -> list[Attribute] | None:
    """Folds `rank`."""
    type, result = operands_of(op)[0].type, op.results[0].type
    if not isinstance(type, TensorType | MemRefType) or not isinstance(result, IndexType):
        return None
    return [integer_attr(type.get_num_dims(), result)]


def index_count_error(shaped: SSAValue, count: int) -> str | None:
    """What is wrong with indexing a memref or tensor by `count` indices."""
    type = shaped.type
    if not isinstance(type, TensorType | MemRefType):
        return "needs a ranked operand to index"
    rank = type.get_num_dims()
    return None if rank == count else f"needs {rank} indices, not {count}"
