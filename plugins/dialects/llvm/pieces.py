"""The ops that stand in for the parts of an `alloca`."""

from __future__ import annotations

from math import gcd

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, IntegerType, VectorType, i8, i32, i64
from xdsl.ir import Attribute, SSAValue

from ....ir.adapter.nodes import get_property, operands_of
from ....ir.attributes import attribute_text, bit_width, integer_attr
from ....ir.attributes.literals import dense_array
from ....ir.models import Edits, Pieces, integer_of
from ....ir.models.edits import Build, Copied, IntegerOps
from ....ir.models.literals import element_of
from .addresses import DYNAMIC, MAX_CONSTANT_INDEX, address_space
from .types import members


def _splits(type: Attribute) -> bool:
    return type.get_num_dims() == 1 if isinstance(type, VectorType) else members(type) is not None


def _number(build: Build, number: int, type: Attribute) -> SSAValue:
    return build("llvm.mlir.constant", (), type, value=integer_attr(number, type))


def _extract(build: Build, whole: SSAValue, index: int, type: Attribute) -> SSAValue:
    if isinstance(whole.type, VectorType):
        return build("llvm.extractelement", (whole, _number(build, index, i32)), type)
    return build("llvm.extractvalue", (whole,), type, position=dense_array([index], i64))


def _insert(build: Build, whole: SSAValue, index: int, member: SSAValue) -> SSAValue:
    if isinstance(whole.type, VectorType):
        return build("llvm.insertelement", (whole, member, _number(build, index, i32)), whole.type)
    return build(
        "llvm.insertvalue", (whole, member), whole.type, position=dense_array([index], i64)
    )


def _zero(type: Attribute) -> str | None:
    return None if "target<" in attribute_text(type) else "llvm.mlir.zero"


def _cast(source: Attribute, target: Attribute) -> str | None:
    """Outside the default address space, a pointer may have no stable integer."""
    if address_space(source) == 0 and isinstance(target, IntegerType):
        return "llvm.ptrtoint"
    if address_space(target) == 0 and isinstance(source, IntegerType):
        return "llvm.inttoptr"
    return "llvm.bitcast" if all(bit_width(element_of(x)) for x in (source, target)) else None


def _address(build: Build, part: Copied) -> SSAValue:
    buffer, path = part.buffer, part.path
    if part.offsets == {0}:
        return buffer
    if part.whole is None and path[0] > MAX_CONSTANT_INDEX:
        operands, indices = (buffer, _number(build, path[0], i64)), [DYNAMIC]
    else:
        operands, indices = (buffer,), path if part.whole is None else [0, *path]
    properties = {"rawConstantIndices": dense_array(indices, i32), "elem_type": part.whole or i8}
    return build("llvm.getelementptr", operands, buffer.type, **properties)


def _alignment(part: Copied) -> Attribute:
    """What the copy promises of its pointer, as far as that holds at the offset."""
    listed, position = (
        get_property(part.copy, "arg_attrs"),
        operands_of(part.copy).index(part.buffer),
    )
    own = listed.data[position : position + 1] if isinstance(listed, ArrayAttr) else ()
    stated = own[0].data.get("llvm.align") if own and isinstance(own[0], DictionaryAttr) else None
    return integer_attr(gcd((stated and integer_of(stated)) or 1, *part.offsets), i64)


def _load(build: Build, part: Copied, type: Attribute) -> SSAValue:
    return build("llvm.load", (_address(build, part),), type, alignment=_alignment(part))


def _store(build: Build, part: Copied, value: SSAValue) -> None:
    build("llvm.store", (value, _address(build, part)), None, alignment=_alignment(part))


ALLOCA = Edits(
    pieces=Pieces(
        splits=_splits,
        extract=_extract,
        insert=_insert,
        blank="llvm.mlir.poison",
        zero=_zero,
        cast=_cast,
        integers=IntegerOps(*(f"llvm.{x}" for x in ("trunc", "zext", "shl", "lshr", "or", "mul"))),
        load=_load,
        store=_store,
    )
)
