"""The pieces that a form is made of. Each one both reads and writes its part of an op."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import accumulate
from typing import Any

from xdsl.dialects.builtin import i32
from xdsl.ir import Attribute, Operation, SSAValue

from ...attributes import parse_attribute
from ...attributes.literals import dense_array
from ...attributes.spelling import entries_text
from ..reader import Reader
from ..structure import Argument, Operand
from ..syntax import Draft, Unwritable, require
from ..writer import Writer, as_it_starts, ends_in_value
from .codecs import Codec, integers_of

Lookahead = Callable[[Reader], bool]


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

    __slots__ = ("hazards", "op", "properties", "shown", "values")

    def __init__(
        self, op: Operation, values: dict[str, Sequence[SSAValue]], shown: frozenset[str]
    ) -> None:
        self.op = op
        self.values = values
        self.properties: Mapping[str, Attribute] = op.properties
        """The op's inherent attributes, wherever its dialect keeps them."""
        self.shown = shown
        """The properties that have a place in the form, outside its attribute dictionary."""
        self.hazards: list[Lookahead] = []
        """Tests for text that must not come next, as it would be read as more of what is there."""

    def forbid(self, punctuation: str) -> None:
        self.hazards.append(_at(punctuation))


@cache
def _at(punctuation: str) -> Lookahead:
    return lambda reader: reader.at(punctuation)


class _Ahead(Reader):
    """A view of the text that is to come next, good only for looking."""

    def __init__(self, text: str) -> None:
        self.text, self.offset = text, 0


@lru_cache(maxsize=4096)
def any_meets(hazards: tuple[Lookahead, ...], *texts: str) -> bool:
    """Whether one of the tests holds for one of the texts, each given `as_it_starts`."""
    return any(hazard(_Ahead(text)) for text in texts for hazard in hazards)


@lru_cache(maxsize=1024)
def share(count: int, *kinds: Any) -> list[slice] | None:
    """Where groups of these multiplicities or sizes lie in `count` items. Lists share equally."""
    sizes = [None if kind in ("*", "?") else 1 if kind == "" else kind for kind in kinds]
    spare, varying = count - sum(filter(None, sizes)), sizes.count(None)
    each, left = divmod(spare, varying) if varying else (0, spare)
    if left or each < 0 or (each > 1 and "?" in kinds):
        return None
    ends = [*accumulate(each if size is None else size for size in sizes)]
    return [*map(slice, [0, *ends], ends)]


def split_segments(
    values: Sequence[SSAValue], sizes: Attribute | None, count: int | None = None
) -> list[Sequence[SSAValue]]:
    """`values` in the `count` groups that `sizes` describes. Raises `Unwritable` if it does not."""
    lengths = integers_of(sizes, i32)
    parts = share(len(values), *lengths)
    if parts is None or count not in (len(parts), None) or min(lengths, default=0) < 0:
        raise Unwritable
    return [values[part] for part in parts]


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


def _starts_op(reader: Reader) -> bool:
    return reader.at(("%", '"'))


def write_all(elements: Sequence[Element], writer: Writer, writing: Writing) -> str:
    text = ""
    for element in elements:
        if earlier := writing.hazards or None:
            writing.hazards = []
        if piece := element.write(writer, writing):
            if earlier and any_meets(tuple(earlier), as_it_starts(piece)):
                raise Unwritable
            # MLIR would take the `#` for the start of a result's number.
            if piece[0] == "#" and ends_in_value(text):
                raise Unwritable
            text += element.space + piece
            continue
        if earlier:
            writing.hazards += earlier
        if element.is_greedy:
            writing.hazards.append(_starts_op)
    return text


class Literal(Element):
    def __init__(self, text: str) -> None:
        self._text = text
        self._is_word = text[0].isalpha() or text[0] == "_"

    def starts(self, reader: Reader) -> bool:
        if self._is_word:
            return reader.peek_word() == self._text
        return reader.at(self._text) and (self._text == "->" or not reader.at(("->", "{-#")))

    def read(self, reader: Reader, reading: Reading) -> None:
        if self._is_word:
            reader.expect_word(self._text)
        else:
            reader.expect(self._text)

    def write(self, writer: Writer, writing: Writing) -> str:
        return self._text


class Operands(Element):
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
        elif not self._multiplicity or reader.at("%"):
            reading.uses[self._name] = [reader.operand()]

    def write(self, writer: Writer, writing: Writing) -> str:
        values = writing.values[self._name]
        if not values:
            writing.hazards.append(self.starts)
        elif self._multiplicity == "*":
            writing.forbid(",")
        return writer.values(values)


class OperandGroups(Element):
    """`(%a, %b), (%c)`, or with `as_types` their types. The property `sizes` has the lengths."""

    def __init__(self, name: str, sizes: str, *, as_types: bool = False) -> None:
        self._name, self._sizes, self._as_types = name, sizes, as_types
        self.operands, self.properties = (f"{name}*",), (sizes,)

    def starts(self, reader: Reader) -> bool:
        return reader.at("(")

    def is_present(self, writing: Writing) -> bool:
        return bool(integers_of(writing.properties.get(self._sizes), i32))

    def read(self, reader: Reader, reading: Reading) -> None:
        item: Any = reader.type if self._as_types else reader.operand
        groups = reader.separated(lambda: reader.enclosed("(", item)) if reader.at("(") else []
        found: Any = reading.types if self._as_types else reading.uses
        found[self._name] = [each for group in groups for each in group]
        if not self._as_types:
            reading.properties[self._sizes] = dense_array([*map(len, groups)], i32)

    def write(self, writer: Writer, writing: Writing) -> str:
        groups = split_segments(writing.values[self._name], writing.properties.get(self._sizes))
        writing.forbid("," if groups else "(")
        spell = writer.types if self._as_types else writer.values
        return ", ".join(f"({spell(group)})" for group in groups)


class Types(Element):
    """The types of some operands or results. Several names share one type."""

    def __init__(self, names: Sequence[str], multiplicity: str, codec: Codec | None) -> None:
        self._names, self._multiplicity, self._codec = names, multiplicity, codec

    def starts(self, reader: Reader) -> bool:
        return self._codec.starts(reader) if self._codec else reader.at_type()

    def is_present(self, writing: Writing) -> bool:
        return bool(writing.values[self._names[0]])

    def read(self, reader: Reader, reading: Reading) -> None:
        if self._multiplicity == "*":
            types = [] if reading.uses.get(self._names[0]) == [] else reader.types()
        elif self._multiplicity and not self.starts(reader):
            types = []
        else:
            types = [self._codec.read(reader) if self._codec else reader.type()]
        for name in self._names:
            reading.types[name] = types

    def write(self, writer: Writer, writing: Writing) -> str:
        values = writing.values
        first = values[self._names[0]]
        if self._multiplicity == "*":
            require(first)  # MLIR reads no empty list of types.
            writing.forbid(",")
            return writer.types(first)
        if not first:
            writing.hazards.append(self.starts)
            return ""
        type = first[0].type
        for name in self._names:
            for value in values[name]:
                if value.type is not type and value.type != type:
                    raise Unwritable
        return self._codec.write(writer, type) if self._codec else writer.attribute(type)


class TypeList(Element):
    """A type for each value of several groups, which come with their multiplicities.

    In place of that, an operand that has been read before has None.
    """

    def __init__(self, kinds: Mapping[str, str | None]) -> None:
        self._kinds = kinds

    def values(self, writing: Writing) -> list[SSAValue]:
        return [value for name in self._kinds for value in writing.values[name]]

    def assign(self, reader: Reader, reading: Reading, types: list[Attribute], start: int) -> None:
        sizes: list[Any] = [
            len(reading.uses.get(name, ())) if kind is None else kind
            for name, kind in self._kinds.items()
        ]
        parts = share(len(types), *sizes)
        if parts is None:
            if not any(isinstance(size, str) for size in sizes):
                reader.fail(f"found {sum(sizes)} operands, but types for {len(types)}", start)
            if sizes == [""]:
                reader.fail("this op has exactly one result", start)
            reader.fail("this is the wrong number of types for this op", start)
        for name, part in zip(self._kinds, parts, strict=True):
            reading.types[name] = types[part]

    def is_present(self, writing: Writing) -> bool:
        return bool(self.values(writing))

    def read(self, reader: Reader, reading: Reading) -> None:
        start = reader.offset
        self.assign(reader, reading, reader.types(), start)

    def write(self, writer: Writer, writing: Writing) -> str:
        require(self.is_present(writing))
        writing.forbid(",")
        return writer.types(self.values(writing))


class Signature(Element):
    """The function type from some values to others."""

    def __init__(self, inputs: TypeList, outputs: TypeList) -> None:
        self._inputs, self._outputs = inputs, outputs

    def is_present(self, writing: Writing) -> bool:
        return self._inputs.is_present(writing) or self._outputs.is_present(writing)

    def read(self, reader: Reader, reading: Reading) -> None:
        start = reader.offset
        inputs, outputs = reader.signature()
        self._inputs.assign(reader, reading, inputs, start)
        self._outputs.assign(reader, reading, outputs, start)

    def write(self, writer: Writer, writing: Writing) -> str:
        inputs, outputs = self._inputs.values(writing), self._outputs.values(writing)
        return f"({writer.types(inputs)}) -> {writer.result_types(outputs)}"


class TypeOrSignature(Element):
    """One type where the values share it, and else a function type."""

    def __init__(self, names: Sequence[str], signature: Element) -> None:
        self._type, self._signature = Types(names, "", None), signature

    def read(self, reader: Reader, reading: Reading) -> None:
        (self._signature if reader.at("(") else self._type).read(reader, reading)

    def write(self, writer: Writer, writing: Writing) -> str:
        with suppress(Unwritable):
            if (text := self._type.write(writer, writing)) and not text.startswith("("):
                return text
        return self._signature.write(writer, writing)


class Property(Element):
    def __init__(self, name: str, codec: Codec, default: str | None = None) -> None:
        self._name = name
        self.codec = codec
        self._default = parse_attribute(default) if default else None
        self.properties = (name,)

    def starts(self, reader: Reader) -> bool:
        return self.codec.starts(reader)

    def is_present(self, writing: Writing) -> bool:
        value = writing.properties.get(self._name)
        return value is not None and value is not self._default and value != self._default

    def read(self, reader: Reader, reading: Reading) -> None:
        reading.properties[self._name] = self.codec.read(reader)

    def write(self, writer: Writer, writing: Writing) -> str:
        value = writing.properties.get(self._name, self._default)
        if value is None:
            raise Unwritable
        text = self.codec.write(writer, value)
        if punctuation := self.codec.goes_on(value, text):
            writing.forbid(punctuation)
        return text


class Attributes(Element):
    def __init__(self, *, keyword: bool = False) -> None:
        self._keyword = keyword

    def starts(self, reader: Reader) -> bool:
        return reader.peek_word() == "attributes" if self._keyword else reader.at_brace()

    def read(self, reader: Reader, reading: Reading) -> None:
        reading.attributes |= reader.attributes(keyword=self._keyword)

    def write(self, writer: Writer, writing: Writing) -> str:
        op, shown = writing.op, writing.shown
        hidden = shown if writing.properties is op.attributes else ()
        text = writer.attributes(op, shown, keyword=self._keyword, without=hidden)
        if not text:
            writing.hazards.append(self.starts)
        return text[1:]


class Properties(Element):
    """`<{...}>` with the properties that have no other place, and are not their defaults."""

    shown: frozenset[str] = frozenset()

    def __init__(self, defaults: Mapping[str, str]) -> None:
        self._defaults = {name: parse_attribute(text) for name, text in defaults.items()}

    def read(self, reader: Reader, reading: Reading) -> None:
        if reader.accept("<"):
            start, given = reader.offset, reader.dictionary()
            if not self.shown.isdisjoint(given):
                reader.fail(f"'{min(self.shown & set(given))}' has another place in this op", start)
            reading.properties |= given
            reader.expect(">")

    def write(self, writer: Writer, writing: Writing) -> str:
        entries = [
            (name, value)
            for name, value in writing.op.properties.items()
            if name not in self.shown and self._defaults.get(name) != value
        ]
        if not entries:
            writing.forbid("<")
        return f"<{{{entries_text(entries, writer.attribute)}}}>" if entries else ""
