"""The pieces of spirv's forms that templates cannot express, most of them about its types."""

from __future__ import annotations

import re

from xdsl.dialects.builtin import ArrayAttr, IntegerAttr, TensorType, VectorType
from xdsl.ir import Attribute

from ....ir.attributes import attribute_text, attribute_type
from ....ir.text import Reader, Unwritable, Writer
from ....ir.text.forms import (
    Attributes,
    Codec,
    Element,
    Reading,
    Writing,
    parameters_of,
    require,
    type_or_none,
)


class Enumeration(Codec):
    """`#spirv.name<Case>`, spelt as `"Case"`, or as `Case` if `bare`."""

    def __init__(self, name: str, *, bare: bool = False, default: str | None = None) -> None:
        self._prefix = f"#spirv.{name}"
        self._quote = "" if bare else '"'
        self.default = default and f"{self._prefix}<{default}>"

    def read(self, reader: Reader) -> Attribute:
        start = reader.offset
        case = reader.string() if self._quote else reader.word()
        if not re.fullmatch(r"\w+( *\| *\w+)*", case):
            reader.fail(f"this is not a case of {self._prefix}", start)
        return reader.dialect_item(f"{self._prefix}<{case}>")

    def write(self, writer: Writer, value: Attribute) -> str:
        name, _, case = attribute_text(value).removesuffix(">").partition("<")
        require(name == self._prefix and re.fullmatch(r"[\w|]+" if self._quote else r"\w+", case))
        return f"{self._quote}{case}{self._quote}"


def _pointer_parts(pointer: Attribute) -> list[str]:
    """The pointee and the storage class; nothing if this is not a pointer."""
    text = attribute_text(pointer)
    parts = parameters_of(text) if text.startswith("!spirv.ptr<") else []
    return parts if len(parts) == 2 else []


def pointee(pointer: Attribute) -> Attribute | None:
    parts = _pointer_parts(pointer)
    return type_or_none(parts[0]) if parts else None


def _members(composite: Attribute) -> list[str]:
    """The types of a struct's members, without their offsets and decorations."""
    text = attribute_text(composite)
    lists = [each for each in parameters_of(text) if each.startswith("(")]
    if not lists or not text.startswith("!spirv.struct<"):
        return []
    return [re.sub(r"\[[^\[\]]*\]$", "", member) for member in parameters_of(lists[0])]


def part_type(composite: Attribute, indices: Attribute) -> Attribute | None:
    part: Attribute | None = composite
    for index in indices.data if isinstance(indices, ArrayAttr) else [None]:
        if part is None or not isinstance(index, IntegerAttr):
            return None
        text, members = attribute_text(part), _members(part)
        if isinstance(part, VectorType):
            part = part.element_type
        elif 0 <= index.value.data < len(members):
            part = type_or_none(members[index.value.data])
        elif re.match(r"!spirv\.(array|rtarray|matrix|coopmatrix)<.*\w", text):
            part = type_or_none(re.sub(r"^(\d+\s*x\s*)+", "", parameters_of(text)[0]))
        else:
            return None
    return part


def first_member(pair: Attribute) -> Attribute | None:
    members = _members(pair)
    return type_or_none(members[0]) if len(members) == 2 else None


class Pointer(Element):
    """`"Function" %pointer`: the storage class stands in for the pointer's type."""

    operands = ("pointer",)

    def read(self, reader: Reader, reading: Reading) -> None:
        reading.types["storage"] = [_STORAGE.read(reader)]
        reading.uses["pointer"] = [reader.operand()]

    def write(self, writer: Writer, writing: Writing) -> str:
        (pointer,) = writing.values["pointer"]
        parts = _pointer_parts(pointer.type)
        require(parts and parts[1].isidentifier())
        return f'"{parts[1]}" {writer.value(pointer)}'


class Pointee(Element):
    """The type of the value loaded or stored, which completes that of the pointer."""

    def __init__(self, *, is_result: bool) -> None:
        self.results = ("value",) if is_result else ()

    def read(self, reader: Reader, reading: Reading) -> None:
        type = reader.type()
        storage = parameters_of(attribute_text(reading.types.pop("storage")[0]))[0]
        reading.types["value"] = [type]
        pointer = f"!spirv.ptr<{attribute_text(type)}, {storage}>"
        reading.types["pointer"] = [reader.dialect_item(pointer)]

    def write(self, writer: Writer, writing: Writing) -> str:
        (pointer,), (value,) = writing.values["pointer"], writing.values["value"]
        require(pointee(pointer.type) == value.type)
        # MLIR reads an alignment if, and only if, the access says that it has one.
        access = writing.op.properties.get("memory_access")
        is_aligned = access is not None and "Aligned" in attribute_text(access)
        require(is_aligned == ("alignment" in writing.op.properties))
        return writer.attribute(value.type)


class ConstantType(Element):
    """`: type`, unless that is the type of the value."""

    results = ("result",)

    @staticmethod
    def _implied(value: Attribute) -> Attribute | None:
        type = attribute_type(value)
        return None if isinstance(type, TensorType) else type

    def read(self, reader: Reader, reading: Reading) -> None:
        type = self._implied(reading.properties["value"])
        if type is None:
            reader.expect(":")
        reading.types["result"] = [type or reader.type()]

    def write(self, writer: Writer, writing: Writing) -> str:
        value, (type,) = writing.op.properties["value"], writing.op.result_types
        if self._implied(value) is not None:
            require(self._implied(value) == type)
            return ""
        require(isinstance(value, ArrayAttr) or attribute_type(value))
        return f": {writer.attribute(type)}"


class VariableType(Element):
    """The pointer that a variable gives, from which its storage class follows."""

    properties = ("storage_class",)
    results = ("result",)

    def read(self, reader: Reader, reading: Reading) -> None:
        start, type = reader.offset, reader.type()
        parts = _pointer_parts(type) or reader.fail("a variable needs a pointer type", start)
        reading.types["result"] = [type]
        reading.properties["storage_class"] = reader.dialect_item(_storage_class(parts))

    def write(self, writer: Writer, writing: Writing) -> str:
        parts = _pointer_parts(writing.op.results[0].type)
        storage = writing.op.properties.get("storage_class")
        if not parts or storage is None or attribute_text(storage) != _storage_class(parts):
            raise Unwritable
        return writer.types(writing.op.results)


class SpecializationId(Attributes):
    """`spec_id(3)`, the one discardable attribute that a specialization constant can show."""

    def read(self, reader: Reader, reading: Reading) -> None:
        if reader.accept_word("spec_id"):
            reader.expect("(")
            reading.attributes["spec_id"] = reader.attribute()
            reader.expect(")")

    def write(self, writer: Writer, writing: Writing) -> str:
        number = writing.op.attributes.get("spec_id")
        text = "" if number is None else writer.attribute(number)
        require(super().write(writer, writing) == (text and f"{{spec_id = {text}}}"))
        return text and f"spec_id({text})"


def _storage_class(pointer_parts: list[str]) -> str:
    return f"#spirv.storage_class<{pointer_parts[1]}>"


_STORAGE = Enumeration("storage_class")
