"""The ops that stand in for the parts of a buffer that is viewed at another type."""

from __future__ import annotations

from xdsl.dialects.builtin import IntegerType, Signedness, VectorType, i64
from xdsl.ir import Attribute, SSAValue

from ....ir.attributes import bit_width
from ....ir.attributes.literals import dense_array
from ....ir.models import Edits, Pieces
from ....ir.models.edits import Build, IntegerOps


def _splits(type: Attribute) -> bool:
    return isinstance(type, VectorType) and type.get_num_dims() > 0


def _extract(build: Build, whole: SSAValue, index: int, type: Attribute) -> SSAValue:
    return build("vector.extract", (whole,), type, static_position=dense_array([index], i64))


def _insert(build: Build, whole: SSAValue, index: int, member: SSAValue) -> SSAValue:
    position = dense_array([index], i64)
    return build("vector.insert", (member, whole), whole.type, static_position=position)


def _is_number(type: Attribute) -> bool:
    if isinstance(type, IntegerType):
        return type.signedness.data is Signedness.SIGNLESS
    return type.name != "index" and bool(bit_width(type))


def _cast(source: Attribute, target: Attribute) -> str | None:
    return "arith.bitcast" if _is_number(source) and _is_number(target) else None


_INTEGERS = IntegerOps(*(f"arith.{x}i" for x in ("trunc", "extu", "shl", "shru", "or", "mul")))
ALLOCATION = Edits(
    pieces=Pieces(splits=_splits, extract=_extract, insert=_insert, cast=_cast, integers=_INTEGERS)
)
