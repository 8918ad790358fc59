"""The custom forms of the llvm dialect that TableGen does not give."""

from __future__ import annotations

import re

from xdsl.dialects.builtin import DenseArrayBase, IntegerAttr, VectorType, i32, i64
from xdsl.ir import Attribute

from ....ir.attributes import attribute_text
from ....ir.text import Reader, Writer
from ....ir.text.forms import (
    Attributes,
    Enum,
    Flag,
    IntegerArray,
    Keyword,
    MixedIndices,
    Reading,
    Type,
    Writing,
    boolean_like,
    form,
    parameters_of,
    require,
    switch_form,
    type_or_none,
)
from .symbol_syntax import SYMBOL_FORMS, nested_type


class _AllocaAttributes(Attributes):
    """MLIR reads an alignment of zero as none."""

    @staticmethod
    def _is_zero(alignment: Attribute | None) -> bool:
        return isinstance(alignment, IntegerAttr) and not alignment.value.data

    def read(self, reader: Reader, reading: Reading) -> None:
        super().read(reader, reading)
        if self._is_zero(reading.attributes.get("alignment")):
            del reading.attributes["alignment"]

    def write(self, writer: Writer, writing: Writing) -> str:
        require(not self._is_zero(writing.op.properties.get("alignment")))
        return super().write(writer, writing)


def _member_type(aggregate: Attribute, position: Attribute) -> Attribute | None:
    if not isinstance(position, DenseArrayBase) or position.elt_type != i64:
        return None
    text = attribute_text(aggregate)
    for index in position.get_values():
        text = text.removeprefix("!llvm.")
        parameters = parameters_of(text)
        if parameters and text.startswith("array"):
            text = re.sub(r"^\d+\s*x\s*", "", parameters[0])
        elif parameters and text.startswith("struct"):
            members = parameters_of(parameters[-1])
            text = members[index] if 0 <= index < len(members) else ""
        else:
            return None
    return nested_type(text)


def _shuffled_type(vector: Attribute, mask: Attribute) -> Attribute | None:
    if not isinstance(vector, VectorType) or not isinstance(mask, DenseArrayBase):
        return None
    extent = f"[{len(mask)}]" if any(vector.get_scalable_dims()) else len(mask)
    return type_or_none(f"vector<{extent}x{attribute_text(vector.element_type)}>")


_COMPARISON = "$predicate %lhs, %rhs attr-dict : type(lhs, rhs)"
_COMPARED = {"result": (boolean_like, "lhs")}
_NO_WRAP = Enum("inbounds=3 none=0 nusw=2 nuw=4", "i32", separator="|", default="0 : i32")
_POSITION = {"position": IntegerArray(i64)}


FORMS = [
    *form(
        "llvm.shufflevector",
        "%first, %second $mask attr-dict : type(first, second)",
        codecs={"mask": IntegerArray(i32)},
        types={"result": (_shuffled_type, "first", "$mask")},
    ),
    *SYMBOL_FORMS,
    switch_form("llvm.switch", "case_values", default_first=True),
    *form(
        "llvm.icmp",
        _COMPARISON,
        codecs={
            "predicate": Keyword.numbered("eq ne slt sle sgt sge ult ule ugt uge", quoted=True)
        },
        types=_COMPARED,
    ),
    *form(
        "llvm.fcmp",
        _COMPARISON,
        codecs={
            "predicate": Keyword.numbered(
                "_false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno _true", quoted=True
            )
        },
        types=_COMPARED,
    ),
    *form(
        "llvm.alloca",
        "{$inalloca} %count x $elem_type ",
        _AllocaAttributes(),
        " : signature(count -> result)",
        codecs={"inalloca": Flag("inalloca"), "elem_type": Type()},
    ),
    *form(
        "llvm.getelementptr",
        "{$noWrapFlags} %base",
        MixedIndices("indices", "rawConstantIndices", i32),
        " attr-dict : signature(base, indices -> result), $elem_type",
        codecs={"noWrapFlags": _NO_WRAP, "elem_type": Type()},
    ),
    *form(
        "llvm.extractvalue",
        "%aggregate$position attr-dict : type(aggregate)",
        codecs=_POSITION,
        types={"result": (_member_type, "aggregate", "$position")},
    ),
    *form(
        "llvm.insertvalue",
        "%value, %aggregate$position attr-dict : type(aggregate, result)",
        codecs=_POSITION,
        types={"value": (_member_type, "aggregate", "$position")},
        operands="aggregate value",
    ),
]
