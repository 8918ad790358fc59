"""The custom forms of the memref dialect."""

from __future__ import annotations

from xdsl.dialects.builtin import MemRefType, TensorType, UnitAttr, i32
from xdsl.ir import Attribute, Operation

from ....ir.attributes import attribute_type
from ....ir.text import Draft, OpSyntax, Reader, Unwritable, Writer
from ....ir.text.forms import (
    INDEX,
    Element,
    Flag,
    Integer,
    Reading,
    String,
    SymbolName,
    Type,
    Writing,
    element_type,
    form,
    literal_text,
    require,
)
from ..common.syntax import (
    CONVERSION,
    SLICE_TYPES,
    declared_arguments,
    mixed,
    read_results,
    shape_forms,
    slice_lists,
    write_results,
)

_LEAVE_SCOPE = "memref.alloca_scope.return"


def _contents_type(type: Attribute | None) -> Attribute | None:
    return TensorType(type.element_type, type.shape) if isinstance(type, MemRefType) else None


class _InitialValue(Element):
    """`= dense<0>`, whose type follows from the global's, or `= uninitialized`, or nothing."""

    properties = ("initial_value",)

    def read(self, reader: Reader, reading: Reading) -> None:
        type = _contents_type(reading.properties["type"]) or reader.fail("a global needs a memref")
        if reader.accept("="):
            is_unset = reader.accept_word("uninitialized")
            reading.properties["initial_value"] = UnitAttr() if is_unset else reader.attribute(type)

    def write(self, writer: Writer, writing: Writing) -> str:
        value = writing.op.properties.get("initial_value")
        type = _contents_type(writing.op.properties.get("type"))
        if type is not None and value is None:
            return ""
        if type is not None and isinstance(value, UnitAttr):
            return "= uninitialized"
        if value is None or attribute_type(value) != type or not literal_text(value):
            raise Unwritable
        return f"= {literal_text(value)}"


def _read_scope(reader: Reader, draft: Draft) -> None:
    read_results(reader, draft)
    draft.regions = [reader.region(terminator=_LEAVE_SCOPE)]
    draft.attributes = reader.attributes()


def _write_scope(writer: Writer, op: Operation) -> str:
    require(not op.operands and not declared_arguments(writer, op.regions[0]))
    body = writer.region(op.regions[0], declared=True, terminator=_LEAVE_SCOPE)
    return f"{write_results(writer, op)} {body}{writer.attributes(op)}"


FORMS = [
    OpSyntax("memref.alloca_scope", _read_scope, _write_scope, regions=1),
    *form(_LEAVE_SCOPE, "attr-dict {%values* : type(values)}"),
    *shape_forms("memref"),
    *form(
        "memref.alloc alloca",
        "(%sizes*){[%symbols*]} attr-dict : type(result)",
        types={"sizes": INDEX, "symbols": INDEX},
        segments=True,
        properties="alignment",
    ),
    *form(
        "memref.realloc",
        "%source{(%size?)}" + CONVERSION,
        types={"size": INDEX},
        properties="alignment",
    ),
    *form("memref.dealloc", "%memref attr-dict : type(memref)"),
    *form(
        "memref.load",
        "%memref[%indices*] attr-dict : type(memref)",
        types={"indices": INDEX, "result": (element_type, "memref")},
        properties="nontemporal alignment",
    ),
    *form(
        "memref.store",
        "%value, %memref[%indices*] attr-dict : type(memref)",
        types={"indices": INDEX, "value": (element_type, "memref")},
        properties="nontemporal alignment",
    ),
    *form("memref.copy", "%source, %target attr-dict : type(source) to type(target)"),
    *form("memref.memory_space_cast", "%source" + CONVERSION),
    *form(
        "memref.global",
        "{$sym_visibility} {$constant} $sym_name : $type ",
        _InitialValue(),
        " attr-dict",
        codecs={
            "sym_visibility": String(),
            "constant": Flag("constant"),
            "sym_name": SymbolName(),
            "type": Type(),
        },
        properties="alignment",
    ),
    *form("memref.get_global", "@name : type(result) attr-dict"),
    *form(
        "memref.assume_alignment",
        "%memref, $alignment attr-dict : type(memref, result)",
        codecs={"alignment": Integer(i32)},
    ),
    *form(
        "memref.extract_aligned_pointer_as_index extract_strided_metadata",
        "%source : type(source) -> type(results*) attr-dict",
    ),
    *form(
        "memref.view",
        "%source[%shift][%sizes*]" + CONVERSION,
        types={"shift": INDEX, "sizes": INDEX},
    ),
    *form(
        "memref.subview", "%source", *slice_lists(), CONVERSION, types=SLICE_TYPES, segments=True
    ),
    *form(
        "memref.reinterpret_cast",
        "%source to offset: ",
        mixed("offsets"),
        ", sizes: ",
        mixed("sizes"),
        ", strides: ",
        mixed("strides"),
        CONVERSION,
        types=SLICE_TYPES,
        segments=True,
    ),
]
