"""Rewrites of ops that only give their operand another type."""

from __future__ import annotations

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Operation, OpResult

from ....ir.adapter.nodes import op_name, operands_of
from ....ir.models import integers_of, required
from ....ir.rules.patterns import Rewriter, pattern
from ....ir.rules.shapes import is_dynamic

_CASTS = ("memref.cast", "tensor.cast")
_RESHAPES = ("tosa.reshape", "tensor.collapse_shape", "tensor.expand_shape")


def _is_static(type: Attribute) -> bool:
    return isinstance(type, TensorType) and not is_dynamic(type)


@pattern(*_CASTS, *_RESHAPES)
def undo_retyping(op: Operation, rewriter: Rewriter) -> bool:
    """A cast or a static reshape to its operand's type goes, as does one that undoes another."""
    if rewriter.models.of(op) is None:
        return False
    source, type = operands_of(op)[0], op.results[0].type
    kind = _CASTS if op_name(op) in _CASTS else _RESHAPES
    if kind is _RESHAPES and not _is_static(type):
        return False
    if source.type != type and isinstance(source, OpResult) and op_name(source.op) in kind:
        source = operands_of(source.op)[0] if rewriter.models.of(source.op) else source
    if source.type != type or source is op.results[0]:
        return False
    rewriter.editor.replace(op, [source])
    return True


@pattern("tosa.reshape")
def reshape_once(op: Operation, rewriter: Rewriter) -> bool:
    """A reshape of a reshape takes the first one's operand."""
    inner, models = operands_of(op)[0].owner if operands_of(op) else None, rewriter.models
    if not isinstance(inner, Operation) or op_name(inner) != "tosa.reshape":
        return False
    if not (models.of(op) and models.of(inner)) or operands_of(inner)[0] is operands_of(op)[0]:
        return False
    # With a dynamic extent between them, the two ends need not be seen to agree.
    if not all(map(_is_static, (operands_of(op)[0].type, operands_of(inner)[0].type))):
        return False
    rewriter.editor.modify(op, operands=[operands_of(inner)[0], *operands_of(op)[1:]])
    return True


@pattern("tensor.extract_slice")
def drop_whole_slice(op: Operation, rewriter: Rewriter) -> bool:
    """A static slice of all of a tensor is that tensor."""
    if rewriter.models.of(op) is None or len(operands_of(op)) != 1:
        return False
    (source,), (result,) = operands_of(op), op.results
    offsets, strides = (integers_of(required(op, f"static_{x}")) for x in ("offsets", "strides"))
    is_whole = source.type == result.type and not any(offsets) and set(strides) <= {1}
    if not is_whole or source is result:
        return False
    rewriter.editor.replace(op, [source])
    return True


PATTERNS = [undo_retyping, reshape_once, drop_whole_slice]
