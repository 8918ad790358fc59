"""Building the body that a custom form leaves unsaid, and telling whether an op still has it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import MemRefType, TensorType
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ....ir.adapter.nodes import op_name, operands_of, ops_of
from ....ir.attributes import attribute_text, parse_attribute
from ....ir.text import Draft, Reader, Unwritable, Writer
from ....ir.text.forms import require
from ..common.syntax import types_of
from .bodies import Body
from .expansion import IllTyped, Step, expand


def cases(name: str, words: Sequence[str]) -> dict[Attribute, str]:
    """The attributes of one of linalg's enums, each with its word."""
    return {parse_attribute(f"#linalg.{name}<{word}>"): word for word in words}


CASTS = cases("type_fn", ("cast_signed", "cast_unsigned"))


def elements_of(values: Sequence[SSAValue]) -> list[Attribute]:
    """The types of the body's arguments."""
    types = types_of(values)
    return [t.element_type if isinstance(t, TensorType | MemRefType) else t for t in types]


def _steps(
    body: Body, inputs: int, operands: Sequence[SSAValue], cast: Attribute | None
) -> list[Step]:
    if (inputs, len(operands)) != (body.inputs, body.inputs + 1):
        raise IllTyped(f"this op takes {body.inputs} in 'ins' and 1 in 'outs'")
    unsigned = cast is not None and CASTS.get(cast) == "cast_unsigned"
    return expand(body, elements_of(operands), unsigned=unsigned)


def imply_steps(reader: Reader, draft: Draft, steps: Sequence[Step], start: int) -> None:
    block = reader.implied_block(elements_of(draft.operands), start)
    values: list[SSAValue] = [*block.args]
    for name, operands, types, attributes in steps:
        op = reader.implied_op(name, [values[each] for each in operands], types, start, attributes)
        block.add_op(op)
        values += op.results
    draft.regions = [Region(block)]


def only_block(op: Operation) -> Block:
    block = op.regions[0].first_block
    if block is None or block.next_block is not None:
        raise Unwritable
    return block


def require_steps(writer: Writer, op: Operation, steps: Sequence[Step]) -> None:
    """Give up the form unless `imply_steps` would make the very body that `op` has."""

    def texts(attributes: Mapping[str, Attribute]) -> dict[str, str]:
        # Unlike the attributes themselves, these tell -0.0 from 0.0.
        return {name: attribute_text(value) for name, value in attributes.items()}

    block = only_block(op)
    values: list[SSAValue] = [*block.args]
    ops = ops_of(block)
    require(types_of(values) == elements_of(op.operands) and len(ops) == len(steps))
    require(writer.may_imply(block))
    for inner, (name, operands, types, attributes) in zip(ops, steps, strict=True):
        require(op_name(inner) == name and types_of(inner.results) == list(types))
        require(list(operands_of(inner)) == [values[each] for each in operands])
        require(texts(writer.implied_attributes(inner)) == texts(attributes))
        values += inner.results


def imply_body(reader: Reader, draft: Draft, body: Body, inputs: int, start: int) -> None:
    # MLIR looks for `cast` only in the dictionary, and not in `<{...}>`.
    try:
        steps = _steps(body, inputs, draft.operands, draft.attributes.get("cast"))
    except IllTyped as error:
        reader.fail(str(error), start)
    imply_steps(reader, draft, steps, start)


def require_body(writer: Writer, op: Operation, body: Body, inputs: int) -> None:
    try:
        steps = _steps(body, inputs, op.operands, op.properties.get("cast"))
    except IllTyped:
        raise Unwritable from None
    require_steps(writer, op, steps)
