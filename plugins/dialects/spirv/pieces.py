"""The ops that stand in for the members of a variable."""

from __future__ import annotations

from xdsl.dialects.builtin import ArrayAttr, i32
from xdsl.ir import Attribute, SSAValue

from ....ir.attributes import integer_attr
from ....ir.models import Edits, Pieces
from ....ir.models.edits import Build


def _path(index: int) -> Attribute:
    return ArrayAttr([integer_attr(index, i32)])


def _extract(build: Build, whole: SSAValue, index: int, type: Attribute) -> SSAValue:
    return build("spirv.CompositeExtract", (whole,), type, indices=_path(index))


def _insert(build: Build, whole: SSAValue, index: int, member: SSAValue) -> SSAValue:
    return build("spirv.CompositeInsert", (member, whole), whole.type, indices=_path(index))


VARIABLE = Edits(
    pieces=Pieces(splits=lambda type: True, extract=_extract, insert=_insert, blank="spirv.Undef")
)
