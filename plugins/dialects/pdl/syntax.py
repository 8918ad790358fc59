"""The custom forms of the pdl dialect that TableGen does not give."""

from __future__ import annotations

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute

from ....ir.attributes import attribute_text, parse_type
from ....ir.text import Reader, Unwritable, Writer
from ....ir.text.forms import (
    Element,
    Integer,
    Reading,
    String,
    Writing,
    form,
    require,
)

_TYPES, _VALUES = parse_type("!pdl.range<type>"), parse_type("!pdl.range<value>")


class _NamedAttributes(Element):
    """`{"name" = %attribute}`."""

    operands = ("attributes*",)
    properties = ("attributeValueNames",)

    def read(self, reader: Reader, reading: Reading) -> None:
        uses = reading.uses["attributes"] = []

        def entry() -> Attribute:
            name = String().read(reader)
            reader.expect("=")
            uses.append(reader.operand())
            return name

        names = reader.enclosed("{", entry) if reader.at("{") else []
        reading.properties["attributeValueNames"] = ArrayAttr(names)

    def write(self, writer: Writer, writing: Writing) -> str:
        op, values = writing.op, writing.values["attributes"]
        names = op.properties.get("attributeValueNames")
        if not isinstance(names, ArrayAttr) or len(names.data) != len(values):
            raise Unwritable
        # The op's own attribute dictionary could be taken for this one.
        require(not writer.attributes(op, op.properties))
        pairs = zip(names.data, values, strict=True)
        entries = ", ".join(f"{String().write(writer, n)} = {writer.value(v)}" for n, v in pairs)
        return entries and f"{{{entries}}}"


class _ResultsType(Element):
    """`-> type` after `pdl.results` with an index. Without one, it gives all the values."""

    results = ("result",)

    def read(self, reader: Reader, reading: Reading) -> None:
        if "index" in reading.properties:
            reader.expect("->")
        reading.types["result"] = [reader.type() if "index" in reading.properties else _VALUES]

    def write(self, writer: Writer, writing: Writing) -> str:
        if "index" in writing.op.properties:
            return f"-> {writer.types(writing.op.results)}"
        require(writing.op.result_types == (_VALUES,))
        return ""


class _RangeType(Element):
    """`: type` after an empty `pdl.range`. Otherwise its arguments give its type."""

    results = ("result",)

    @staticmethod
    def _range_of(type: Attribute) -> Attribute:
        return _TYPES if "type" in attribute_text(type) else _VALUES

    def read(self, reader: Reader, reading: Reading) -> None:
        types = reading.types.get("arguments")
        if not types:
            reader.expect(":")
        reading.types["result"] = [self._range_of(types[0]) if types else reader.type()]

    def write(self, writer: Writer, writing: Writing) -> str:
        arguments = writing.values["arguments"]
        if not arguments:
            return f": {writer.types(writing.op.results)}"
        require(writing.op.result_types == (self._range_of(arguments[0].type),))
        return ""


FORMS = [
    *form(
        "pdl.operation",
        "{$opName} {(%values* : type(values))} ",
        _NamedAttributes(),
        " {-> (%types* : type(types))} attr-dict",
        codecs={"opName": String()},
        types={"attributes": "!pdl.attribute", "result": "!pdl.operation"},
        segments=True,
    ),
    *form(
        "pdl.results",
        "{$index} of %parent ",
        _ResultsType(),
        " attr-dict",
        codecs={"index": Integer("i32")},
        types={"parent": "!pdl.operation"},
    ),
    *form("pdl.range", "{%arguments* : type(arguments)} ", _RangeType(), " attr-dict"),
]
