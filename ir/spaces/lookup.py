"""The space of an op, traced once for each signature."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from xdsl.dialects.builtin import (
    ArrayAttr,
    MemRefType,
    NoneAttr,
    TensorType,
    UnrankedMemRefType,
    UnrankedTensorType,
    VectorType,
)
from xdsl.ir import Attribute, Block, Operation

from ..adapter.nodes import blocks_of, get_property, operands_of, successors_of, type_of
from ..algebra import Sort, SortError, select
from ..attributes import attribute_text
from ..errors import KildallError, describe_exception
from ..models import Malformed, Models, OpModel
from ..semantics import Elementwise, Lane, Layout, Structured, Unsupported
from ..text import position_of
from .scope import Body, SpaceScope, Surroundings
from .steps import WHOLE, Array, Kind, Space

_PARTICULAR: Any = object()


def space_of(op: Operation, models: Models, ranks: tuple[int, ...] = ()) -> Space | None:
    """What a structured op does, or None if it has no meaning at its types and properties.

    An elementwise op on tensors has a space too. `ranks` are those of any unranked operands.
    """
    model = models.of(op)
    return model and space_by(op, model, models, ranks)


def space_by(
    op: Operation, model: OpModel, models: Models, ranks: tuple[int, ...] = ()
) -> Space | None:
    if not isinstance(model.meaning, Structured | Elementwise):
        return None
    stated = [get_property(op, name) for name in model.properties]
    named: list[Any] = [*map(type_of, (*operands_of(op), *op.results)), *stated]
    outline: list[Any] = [len(op.results), ranks]
    for position in range(len(op.regions)):
        if (found := _block_at(op, (position,), models)) is None:
            outline.append(None)
            continue
        block, terminator = found
        named += map(type_of, (*block.args, *operands_of(terminator)))
        outline += (tuple(x.first_use is None for x in block.args), len(operands_of(terminator)))
    traced: list[Space | None] = []

    def shared() -> Any:
        space, is_particular = _trace(op, model, models, ranks)
        traced.append(space)
        return _PARTICULAR if is_particular else space

    def by_text() -> Any:
        """Each op has lists of its own, such as that of its indexing maps."""
        texts = (attribute_text(x) if isinstance(x, ArrayAttr) else id(x) for x in named)
        return models.remembered((Space, str, model, *outline, *texts), shared, named)

    space = models.remembered((Space, model, *outline, *map(id, named)), by_text, named)
    if space is _PARTICULAR:
        return traced[0] if traced else _trace(op, model, models, ranks)[0]
    return space


def _trace(
    op: Operation, model: OpModel, models: Models, ranks: tuple[int, ...]
) -> tuple[Space | None, bool]:
    given, kind = iter(ranks), partial(kind_of, models)
    operands = [
        x._replace(shape=(-1,) * next(given)) if ranks and x.is_shaped and x.shape is None else x
        for x in map(kind, op.operand_types)
    ]
    named = ((name, get_property(op, name)) for name in model.properties)
    properties = {name: value for name, value in named if value is not None}
    results, body_at = list(map(kind, op.result_types)), partial(_body, op, models)
    scope = SpaceScope(
        Surroundings(operands, results, properties, models.index_sort, op, body_at, kind)
    )
    meaning: Any = model.meaning
    function = meaning.function if isinstance(meaning, Structured) else partial(_lifted, meaning)
    try:
        return scope.trace(function), scope.is_particular
    except (Unsupported, SortError, Malformed):
        return None, scope.is_particular
    except (KildallError, MemoryError):
        raise
    except Exception as error:
        message = f"the meaning of '{model.name}' failed: {describe_exception(error)}"
        raise KildallError(message, position_of(op)) from error


def _sort(layout: Layout | None) -> Sort:
    return layout.sort if layout and layout.is_scalar else WHOLE


def kind_of(models: Models, type: Attribute) -> Kind:
    layout = models.layout(type)
    if isinstance(type, UnrankedTensorType | UnrankedMemRefType):
        sort, is_buffer = (
            _sort(models.layout(type.element_type)),
            isinstance(type, UnrankedMemRefType),
        )
        return Kind(type, None, sort, None, is_shaped=True, is_buffer=is_buffer)
    is_dense = isinstance(type, TensorType) and isinstance(type.encoding, NoneAttr)
    is_fixed = isinstance(type, VectorType) and not any(type.get_scalable_dims())
    if isinstance(type, MemRefType | TensorType | VectorType):
        if not (is_dense or is_fixed or isinstance(type, MemRefType)):
            return Kind(type, None, WHOLE, None, is_shaped=True)
        shape = tuple(max(extent, -1) for extent in type.get_shape())
        sort, is_buffer = _sort(models.layout(type.element_type)), isinstance(type, MemRefType)
        return Kind(type, layout, sort, shape, is_shaped=True, is_buffer=is_buffer)
    return kind_by_layout(type, layout)


def kind_by_layout(type: Attribute, layout: Layout | None) -> Kind:
    if layout is None or layout.is_scalar or layout.members:
        return Kind(type, layout, _sort(layout))
    return Kind(type, layout, layout.sort, layout.shape, is_shaped=True)


def _block_at(op: Operation, path: Sequence[int], models: Models) -> tuple[Block, Operation] | None:
    """The entry of the region at `path`, and the yield that ends it."""
    found = None
    for position in path:
        blocks = blocks_of(op.regions[position]) if position < len(op.regions) else []
        ends = [x.last_op for x in blocks if not (x.last_op and successors_of(x.last_op))]
        yields = [end for end in ends if end and (model := models.of(end)) and model.yields]
        if not ends or len(yields) != len(ends):
            return None
        if len(blocks) > 1 and any(operands_of(end) or end.regions for end in yields):
            return None
        found, op = (blocks[0], yields[0]), yields[0]
    return found


def block_at(op: Operation, path: Sequence[int], models: Models) -> tuple[Block, Operation]:
    """The block that a step runs, and its terminator."""
    found = _block_at(op, path, models)
    if found is None:
        raise Unsupported("a region that does not end in one yield")
    return found


def _body(op: Operation, models: Models, path: tuple[int, ...]) -> Body:
    block, terminator = block_at(op, path, models)
    arguments, yields = (
        [kind_of(models, value.type) for value in values]
        for values in (block.args, operands_of(terminator))
    )
    return Body(arguments, [x.first_use is not None for x in block.args], yields)


def _lifted(meaning: Elementwise, at: SpaceScope, *operands: Array | Lane) -> list[Array]:
    """An elementwise op, whose operands' extents of one are broadcast."""
    arrays = [x for x in operands if isinstance(x, Array)]
    rank = max((array.rank for array in arrays), default=0)
    # A lower rank is that of a parameter with one element.
    full = [array for array in arrays if array.rank == rank]
    if not full or any(x.bits != 1 for y in arrays if y not in full for x in y.extents):
        raise Unsupported("operands of different ranks")
    extents = []
    for column in zip(*(array.extents for array in full), strict=True):
        extent = column[0]
        for other in column[1:]:
            at.ub_if(extent.ne(other) & extent.ne(1) & other.ne(1), "the operands differ in shape")
            extent = select(extent.eq(1), other, extent)
        extents.append(extent)
    results = [at.empty(extents, kind.sort) for kind in at.results]
    with at.over(extents) as index:

        def element(x: Array | Lane) -> Lane:
            if not isinstance(x, Array):
                return x
            return x[[select(n.eq(1), 0, i) for i, n in zip(index, x.extents, strict=False)]]

        lanes = at.apply(meaning, *map(element, operands), sort=[x.sort for x in results])
        for result, lane in zip(results, lanes, strict=True):
            result[index] = lane
    return results
