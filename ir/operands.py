"""Constants that an op can be given at run time, but not as an operand that MLIR can see.

A pass asks `is_rejected`, and leaves the value. What it has not asked about, the editor mends.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import TYPE_CHECKING

from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from .adapter.nodes import dialect_of, next_use, operands_of
from .models import Malformed, Models, OpModel
from .models.literals import Literal, attribute_of
from .semantics import Unsupported
from .text.positions import inherit_position

if TYPE_CHECKING:
    from .editor import Editor

_IDENTITY = "builtin.unrealized_conversion_cast"
_MAX_COPIED_ELEMENTS = 1024
"""A constant that an op updates is lowered to a global, splat or not, and a copy of that."""


def is_rejected(value: SSAValue, constant: Literal, models: Models) -> bool:
    """Whether a user of `value` could not take this constant in its place, or should not."""
    use, layout = value.first_use, models.layout(value.type)
    is_large = layout is not None and layout.size > _MAX_COPIED_ELEMENTS
    while use is not None:
        op = use.operation
        model = models.of(op) or models.by_name(op)
        if model and model.rejects:
            attribute = attribute_of(constant, models.layout(value.type), value.type)
            if _rejects(model, op, use.index, attribute):
                return True
        if is_large and model and _updates(op, use.index, models):
            return True
        use = next_use(use)
    return False


def _updates(op: Operation, position: int, models: Models) -> bool:
    from .spaces import space_of
    from .spaces.dependence import destinations

    space = space_of(op, models)
    return space is not None and position in destinations(space)


def _rejects(model: OpModel, op: Operation, position: int, value: Attribute | None) -> bool:
    with suppress(Malformed):
        return value is not None and bool(model.rejects and model.rejects(op, position, value))
    return False


def mend_operands(editor: Editor, op: Operation, former: Sequence[SSAValue] = ()) -> None:
    """Keep from `op` the constants that it cannot take, of those that `former` did not hold."""
    model = editor.models.of(op) or editor.models.by_name(op)
    if model is None or op.parent is None:
        return
    if model.rejects:
        _hide_rejected(editor, op, model, former)
    if model.settles and editor.models.of(op):
        _settle(editor, op, model, former)


def _constant(value: SSAValue | None, models: Models) -> Attribute | None:
    if not isinstance(value, OpResult):
        return None
    model = models.by_name(value.op)
    with suppress(Unsupported, Malformed):
        return model.constant(value.op) if model and model.constant else None
    return None


def _hide_rejected(
    editor: Editor, op: Operation, model: OpModel, former: Sequence[SSAValue]
) -> None:
    for position, (value, old) in enumerate(zip_longest(operands_of(op), former)):
        new, was = (_constant(each, editor.models) for each in (value, old))
        if _rejects(model, op, position, new) and new != was:
            cast = editor.create(_IDENTITY, (value,), (value.type,), before=op)
            op.operands[position] = cast.results[0]


def _settle(editor: Editor, op: Operation, model: OpModel, former: Sequence[SSAValue]) -> None:
    """Choose a result for `op` if a new constant leaves it arbitrary, as a shift by 40 does."""
    assert model.settles is not None
    models = editor.models
    given = list(map(models.constant_bits, operands_of(op)))
    materialize = models.dialects[dialect_of(model.name)].materialize
    if materialize is None or given == list(map(models.constant_bits, former)):
        return
    for position, bits in enumerate(model.settles(op, given)):
        type = operands_of(op)[position].type
        value = None if bits == given[position] else attribute_of(bits, models.layout(type), type)
        if value is not None and (made := materialize(models.factory, value, type)) is not None:
            inherit_position(made, op)
            editor.insert(made, before=op)
            op.operands[position] = made.results[0]
