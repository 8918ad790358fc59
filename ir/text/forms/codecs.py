"""How one property is spelt inside a custom form."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from xdsl.dialects import builtin
from xdsl.ir import Attribute, TypeAttribute

from ...attributes import attribute_text, attribute_type, parse_attribute, parse_type
from ...attributes.literals import dense_array, literal_bits
from ...attributes.numbers import integer_attr
from ...attributes.parser import UNIT, string_attr
from ...attributes.scanner import word_or_quoted
from ...attributes.spelling import literal_text
from ...attributes.types import array_of
from ..reader import Reader
from ..syntax import Unwritable, require
from ..writer import Writer

_DIALECT_ATTRIBUTE = re.compile(r"#[\w$-]+[.<]").match
_STRINGS = (builtin.StringAttr, builtin.BytesAttr)
_ATTRIBUTE_WORDS = frozenset(
    {"affine_map", "affine_set", "dense", "dense_resource", "sparse"}
    | {"false", "loc", "true", "unit"}
)


def as_type(type: Attribute | str) -> Attribute:
    return parse_type(type) if isinstance(type, str) else type


def _at_attribute(reader: Reader) -> bool:
    is_marked = reader.at(tuple('#@["-0123456789')) and not reader.at("->")
    is_named = reader.peek_word() in _ATTRIBUTE_WORDS
    return is_marked or is_named or reader.at_brace() or reader.at_type()


def _of_kind(reader: Reader, type: Attribute, kind: Any, noun: str) -> Attribute:
    """An attribute of the class `kind`, which may be an alias. A literal has the `type`."""
    start = reader.offset
    if not _at_attribute(reader) or not isinstance(value := reader.attribute(type), kind):
        reader.offset = start
        reader.expected(noun)
    return value


class Codec:
    """Reads and writes a property. This base spells it as the attribute that it is."""

    default: str | None = None
    """The text of the value that MLIR gives the property where a form leaves it out."""
    is_eager = False
    """Whether MLIR, looking for the property, takes any attribute for it and then fails."""

    def __init__(self, *, default: str | None = None) -> None:
        self.default = default

    def starts(self, reader: Reader) -> bool:
        """Whether the property comes next. Asked only if it opens an optional group."""
        return _at_attribute(reader)

    def may_start(self, reader: Reader) -> bool:
        return self.starts(reader) or (self.is_eager and _at_attribute(reader))

    def goes_on(self, value: Attribute, text: str) -> str:
        """The punctuation that would be read as more of `text`, if there is any."""
        is_open = text.startswith('"') or _DIALECT_ATTRIBUTE(text)
        return ":" if is_open and attribute_type(value) is None else ""

    def read(self, reader: Reader) -> Attribute:
        return reader.attribute()

    def write(self, writer: Writer, value: Attribute) -> str:
        """The text of `value`. Raises `Unwritable` if `read` would not give the same value back."""
        return writer.attribute(value)


class Array(Codec):
    def starts(self, reader: Reader) -> bool:
        return reader.at("[")

    def write(self, writer: Writer, value: Attribute) -> str:
        require(isinstance(value, builtin.ArrayAttr))
        return writer.attribute(value)


class Type(Codec):
    def read(self, reader: Reader) -> Attribute:
        return reader.type()

    def write(self, writer: Writer, value: Attribute) -> str:
        require(isinstance(value, TypeAttribute))
        return writer.attribute(value)


class String(Codec):
    def starts(self, reader: Reader) -> bool:
        return reader.at('"')

    def goes_on(self, value: Attribute, text: str) -> str:
        return ""

    def read(self, reader: Reader) -> Attribute:
        return _of_kind(reader, builtin.NoneType(), _STRINGS, "a string")

    def write(self, writer: Writer, value: Attribute) -> str:
        require(isinstance(value, _STRINGS))
        return attribute_text(value)


class SymbolName(Codec):
    """A string spelt as `@name`, where a symbol is defined."""

    def starts(self, reader: Reader) -> bool:
        return reader.at("@")

    def read(self, reader: Reader) -> Attribute:
        return string_attr(reader.symbol())

    def write(self, writer: Writer, value: Attribute) -> str:
        if not isinstance(value, builtin.StringAttr) or not value.data:
            raise Unwritable
        return f"@{word_or_quoted(value.data)}"


class SymbolReference(SymbolName):
    is_eager = True

    def read(self, reader: Reader) -> Attribute:
        return reader.symbol_reference()

    def write(self, writer: Writer, value: Attribute) -> str:
        require(isinstance(value, builtin.SymbolRefAttr))
        return attribute_text(value)


def read_integer(reader: Reader, type: Attribute) -> int:
    """The bits of an integer literal, which must fit `type`."""
    start = reader.offset
    word = next((word for word in ("true", "false") if reader.accept_word(word)), None)
    return literal_bits(reader, word or hex(reader.integer()), type, start)


class Integer(Codec):
    """An integer whose type goes unsaid."""

    is_eager = True
    _class: Any = builtin.IntegerAttr

    def __init__(self, type: Attribute | str, *, default: str | None = None) -> None:
        self._type = as_type(type)
        self.default = default

    def starts(self, reader: Reader) -> bool:
        is_number = reader.at(tuple("-0123456789")) and not reader.at("->")
        return is_number or reader.peek_word() in ("true", "false")

    def read(self, reader: Reader) -> Attribute:
        return integer_attr(read_integer(reader, self._type), self._type)

    def write(self, writer: Writer, value: Attribute) -> str:
        require(isinstance(value, self._class) and attribute_type(value) == self._type)
        return literal_text(value) or ""


class Float(Integer):
    _class = builtin.FloatAttr

    def read(self, reader: Reader) -> Attribute:
        return _of_kind(reader, self._type, self._class, "a float")


class Boxed(Codec):
    """An array of one item, spelt as that item. MLIR holds an `OptionalProp` so."""

    def __init__(self, item: Codec) -> None:
        self._item = item

    def starts(self, reader: Reader) -> bool:
        return self._item.starts(reader) or reader.peek_word() == "none"

    def read(self, reader: Reader) -> Attribute:
        return array_of([] if reader.accept_word("none") else [self._item.read(reader)])

    def write(self, writer: Writer, value: Attribute) -> str:
        if not isinstance(value, builtin.ArrayAttr) or len(value.data) > 1:
            raise Unwritable
        return self._item.write(writer, value.data[0]) if value.data else "none"


class List(Codec):
    """An array's items with commas between them, and no brackets."""

    def __init__(
        self, item: Codec, *, may_be_empty: bool = False, default: str | None = None
    ) -> None:
        self._item = item
        self._may_be_empty = may_be_empty
        self.default = default

    def read(self, reader: Reader) -> Attribute:
        if self._may_be_empty and reader.at("]"):
            return array_of(())
        return array_of(reader.separated(lambda: self._item.read(reader)))

    def write(self, writer: Writer, value: Attribute) -> str:
        if not isinstance(value, builtin.ArrayAttr) or not (value.data or self._may_be_empty):
            raise Unwritable
        return ", ".join(self._item.write(writer, item) for item in value.data)


def integers_of(value: Attribute | None, type: Attribute) -> Sequence[int]:
    """The numbers in an `array<type: ...>`. Raises `Unwritable` for anything else."""
    if not isinstance(value, builtin.DenseArrayBase) or value.elt_type != type:
        raise Unwritable
    return value.get_values()


class IntegerArray(Codec):
    """`array<type: 1, 2>` spelt as `[1, 2]`."""

    def __init__(self, type: Attribute | str) -> None:
        self._type = as_type(type)

    def starts(self, reader: Reader) -> bool:
        return reader.at("[")

    def read(self, reader: Reader) -> Attribute:
        if reader.at("#"):
            return _of_kind(reader, self._type, builtin.DenseArrayBase, "'['")
        return dense_array(
            reader.enclosed("[", lambda: read_integer(reader, self._type)), self._type
        )

    def write(self, writer: Writer, value: Attribute) -> str:
        numbers = integers_of(value, self._type)
        if self._type == builtin.i1:
            return f"[{', '.join('true' if each else 'false' for each in numbers)}]"
        return f"[{', '.join(map(str, numbers))}]"


class Keyword(Codec):
    """One of some words, each of which stands for the attribute whose text it maps to."""

    def __init__(
        self, cases: Mapping[str, str], *, quoted: bool = False, default: str | None = None
    ) -> None:
        self._cases = cases
        self._words = {text: f'"{word}"' if quoted else word for word, text in cases.items()}
        self.default = default

    @classmethod
    def numbered(
        cls, words: str, type: str = "i64", *, quoted: bool = False, default: str | None = None
    ) -> Keyword:
        """Words that stand for 0, 1, 2 and so on. A `-` skips a number."""
        cases = {word: f"{i} : {type}" for i, word in enumerate(words.split()) if word != "-"}
        return cls(cases, quoted=quoted, default=default)

    def starts(self, reader: Reader) -> bool:
        return reader.peek_word() in self._cases

    def goes_on(self, value: Attribute, text: str) -> str:
        return ""

    def read(self, reader: Reader) -> Attribute:
        start = reader.offset
        word = reader.word_or_string("a keyword")
        if word not in self._cases:
            reader.fail(f"expected one of {', '.join(self._cases)}; found {word!r}", start)
        return parse_attribute(self._cases[word])

    def write(self, writer: Writer, value: Attribute) -> str:
        word = self._words.get(attribute_text(value))
        if word is None:
            raise Unwritable
        return word


class Flag(Keyword):
    """A unit attribute, spelt as a word. With no word, the group around it stands for it."""

    def __init__(self, word: str = "") -> None:
        super().__init__({word: "unit"})

    def read(self, reader: Reader) -> Attribute:
        return UNIT if "" in self._cases else super().read(reader)


class Parameters(Codec):
    """A dialect's attribute or type without its name: `<3>` for `!llvm.ptr<3>`."""

    def __init__(self, name: str, *, default: str | None = None) -> None:
        self._name = name
        self.default = default and f"{name}<{default}>"

    def starts(self, reader: Reader) -> bool:
        return reader.at(("<", self._name[0]))

    def read(self, reader: Reader) -> Attribute:
        if reader.at(self._name[0]):
            return reader.attribute()
        if not reader.at("<"):
            reader.expected("'<'")
        return reader.dialect_item(self._name + reader.bracketed())

    def write(self, writer: Writer, value: Attribute) -> str:
        opening, text = f"{self._name}<", writer.attribute(value)
        require(f"{attribute_text(value)}<".startswith(opening))
        is_whole = attribute_type(value) or not text.startswith(opening)
        return text if is_whole else text.removeprefix(self._name)
