"""The pieces that a form is made of. Each one both reads and writes its part of an op."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ...adapter.nodes import successors_of
from ...attributes import parse_attribute
from ..reader import Reader
from ..structure import Argument, Operand
from ..syntax import Draft, Unwritable, require
from ..writer import Writer
from .codecs import Codec, String


class Reading(Draft):
    """An op being read: a draft, and the operands and types found so far under each name."""

    __slots__ = ("arguments", "types", "uses")

    def __init__(self) -> None:
        super().__init__()
        self.uses: dict[str, list[Operand]] = {}
        self.types: dict[str, list[Attribute]] = {}
        self.arguments: Sequence[Argument] = ()
        """The arguments that have been declared for a region still to come."""


class Writing:
    """An op being written, with its operands and results under each name."""

    __slots__ = ("op", "shown", "values")

    def __init__(
        self, op: Operation, values: dict[str, Sequence[SSAValue]], shown: frozenset[str]
    ) -> None:
        self.op = op
        self.values = values
        self.shown = shown
        """The properties that have a place in the form, outside its attribute dictionary."""


class Element:
    """A piece of a form. Subclass it for syntax that a template cannot express."""

    space = ""
    """What goes before the element's text, if it has any."""
    operands: Sequence[str] = ()
    """The names of the operands that it reads, each with `*` if variadic or `?` if optional."""
    results: Sequence[str] = ()
    """The results whose types it reads, in the same way."""
    properties: Sequence[str] = ()
    """The properties that it reads."""
    is_greedy = False
    """Whether it starts as an op may, with a value or a string."""

    def starts(self, reader: Reader) -> bool:
        """Whether the element comes next. Asked only if it opens an optional group."""
        raise TypeError(f"a {type(self).__name__} cannot open an optional group")

    def is_present(self, writing: Writing) -> bool | None:
        """Whether the op has something for this element to show; None for mere punctuation."""
        return None

    def read(self, reader: Reader, reading: Reading) -> None:
        raise NotImplementedError

    def write(self, writer: Writer, writing: Writing) -> str:
        raise NotImplementedError


def write_all(elements: Sequence[Element], writer: Writer, writing: Writing) -> str:
    text = ""
    for element in elements:
        if piece := element.write(writer, writing):
            text += element.space + piece
    return text


class Literal(Element):
    def __init__(self, text: str) -> None:
        self._text = text
        self._is_word = text[0].isalpha()

    def starts(self, reader: Reader) -> bool:
        return reader.peek_word() == self._text if self._is_word else reader.at(self._text)

    def read(self, reader: Reader, reading: Reading) -> None:
        if self._is_word:
            reader.expect_word(self._text)
        else:
            reader.expect(self._text)

    def write(self, writer: Writer, writing: Writing) -> str:
        return self._text


class Operands(Element):
    is_greedy = True

    def __init__(self, name: str, multiplicity: str) -> None:
        self._name = name
        self._multiplicity = multiplicity
        self.operands = (name + multiplicity,)

    def starts(self, reader: Reader) -> bool:
        return reader.at("%")

    def is_present(self, writing: Writing) -> bool:
        return bool(writing.values[self._name])

    def read(self, reader: Reader, reading: Reading) -> None:
        if self._multiplicity == "*":
            reading.uses[self._name] = reader.operands()
        else:
            reading.uses[self._name] = [reader.operand()]

    def write(self, writer: Writer, writing: Writing) -> str:
        return writer.values(writing.values[self._name])


class Types(Element):
    """The types of some operands or results. Several names share one type."""

    def __init__(self, names: Sequence[str], *, variadic: bool) -> None:
        self._names = names
        self._variadic = variadic

    def is_present(self, writing: Writing) -> bool:
        return bool(writing.values[self._names[0]])

    def read(self, reader: Reader, reading: Reading) -> None:
        if not self._variadic:
            types = [reader.type()]
        else:
            types = [] if reading.uses.get(self._names[0]) == [] else reader.types()
        for name in self._names:
            reading.types[name] = types

    def write(self, writer: Writer, writing: Writing) -> str:
        values = writing.values
        first = values[self._names[0]]
        if self._variadic:
            return writer.types(first)
        (type,) = [value.type for value in first]
        for name in self._names:
            for value in values[name]:
                if value.type is not type and value.type != type:
                    raise Unwritable
        return writer.attribute(type)


class Signature(Element):
    """The function type from some operands to the results."""

    def __init__(self, inputs: Sequence[str], output: str) -> None:
        self._inputs = inputs
        self._output = output

    def read(self, reader: Reader, reading: Reading) -> None:
        start = reader.offset
        inputs, reading.types[self._output] = reader.signature()
        count = 0
        for name in self._inputs:
            size = len(reading.uses.get(name, ()))
            reading.types[name] = inputs[count : count + size]
            count += size
        if count != len(inputs):
            reader.fail(f"found {count} operands, but types for {len(inputs)}", start)

    def write(self, writer: Writer, writing: Writing) -> str:
        inputs = [value for name in self._inputs for value in writing.values[name]]
        return f"({writer.types(inputs)}) -> {writer.result_types(writing.values[self._output])}"


class Property(Element):
    def __init__(self, name: str, codec: Codec) -> None:
        self._name = name
        self._codec = codec
        self.properties = (name,)
        self.is_greedy = isinstance(codec, String)

    def starts(self, reader: Reader) -> bool:
        return self._codec.starts(reader)

    def is_present(self, writing: Writing) -> bool:
        value = writing.op.properties.get(self._name)
        if value is None or self._codec.default is None:
            return value is not None
        default = parse_attribute(self._codec.default)
        return value is not default and value != default

    def read(self, reader: Reader, reading: Reading) -> None:
        reading.properties[self._name] = self._codec.read(reader)

    def write(self, writer: Writer, writing: Writing) -> str:
        value = writing.op.properties.get(self._name)
        if value is None:
            raise Unwritable
        return self._codec.write(writer, value)


class Attributes(Element):
    def __init__(self, *, keyword: bool = False) -> None:
        self._keyword = keyword

    def read(self, reader: Reader, reading: Reading) -> None:
        reading.attributes |= reader.attributes(keyword=self._keyword)

    def write(self, writer: Writer, writing: Writing) -> str:
        return writer.attributes(writing.op, writing.shown, keyword=self._keyword)[1:]


class Successor(Element):
    def __init__(self, index: int) -> None:
        self._index = index

    def read(self, reader: Reader, reading: Reading) -> None:
        reading.successors.append(reader.successor())

    def write(self, writer: Writer, writing: Writing) -> str:
        return writer.successor(successors_of(writing.op)[self._index])


class Body(Element):
    """An op's only region. If `single`, it has just one block, even where the text shows none."""

    def __init__(self, *, single: bool) -> None:
        self._single = single

    def starts(self, reader: Reader) -> bool:
        return reader.at_brace()

    def is_present(self, writing: Writing) -> bool:
        return writing.op.regions[0].first_block is not None

    def read(self, reader: Reader, reading: Reading) -> None:
        region = reader.region()
        if self._single and region.first_block is None:
            region.add_block(Block())
        reading.regions.append(region)

    def write(self, writer: Writer, writing: Writing) -> str:
        region: Region = writing.op.regions[0]
        entry: Any = region.first_block
        if self._single:
            require(entry and entry is region.last_block)
        return writer.region(region, declared=self._single and not entry.args)


class Group(Element):
    """Elements that are there together or not at all. The first one shows which."""

    def __init__(self, elements: Sequence[Element]) -> None:
        self._elements = elements
        self.is_greedy = elements[0].is_greedy
        self.operands = [name for each in elements for name in each.operands]
        self.properties = [name for each in elements for name in each.properties]

    def is_present(self, writing: Writing) -> bool:
        return any(element.is_present(writing) for element in self._elements)

    def read(self, reader: Reader, reading: Reading) -> None:
        if self._elements[0].starts(reader):
            for element in self._elements:
                element.read(reader, reading)

    def write(self, writer: Writer, writing: Writing) -> str:
        return write_all(self._elements, writer, writing) if self.is_present(writing) else ""
