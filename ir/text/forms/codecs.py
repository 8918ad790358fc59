"""How one property is spelt inside a custom form."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from xdsl.dialects import builtin
from xdsl.ir import Attribute, TypeAttribute

from ...attributes import attribute_text, attribute_type, parse_attribute
from ...attributes.literals import dense_array, literal_bits
from ...attributes.numbers import integer_attr
from ...attributes.parser import UNIT, string_attr
from ...attributes.scanner import word_or_quoted
from ...attributes.spelling import literal_text
from ...attributes.types import array_of
from ..reader import Reader
from ..syntax import Unwritable, require
from ..writer import Writer


class Codec:
    """Reads and writes a property. This base spells it as the attribute that it is."""

    default: str | None = None
    """The text of the value that MLIR gives the property where a form leaves it out."""

    def __init__(self, *, default: str | None = None) -> None:
        self.default = default

    def starts(self, reader: Reader) -> bool:
        """Whether the property comes next. Asked only if it opens an optional group."""
        return reader.at("#")

    def read(self, reader: Reader) -> Attribute:
        return reader.attribute()

    def write(self, writer: Writer, value: Attribute) -> str:
        """The text of `value`. Raises `Unwritable` if `read` would not give the same value back."""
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

    def read(self, reader: Reader) -> Attribute:
        return (
            reader.attribute(builtin.NoneType()) if reader.at('"') else reader.expected("a string")
        )

    def write(self, writer: Writer, value: Attribute) -> str:
        require(isinstance(value, builtin.StringAttr | builtin.BytesAttr))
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

    def __init__(self, type: Attribute, *, default: str | None = None) -> None:
        self.default = default
        self._type = type

    def starts(self, reader: Reader) -> bool:
        return reader.at(tuple("-0123456789"))

    def read(self, reader: Reader) -> Attribute:
        return integer_attr(read_integer(reader, self._type), self._type)

    def write(self, writer: Writer, value: Attribute) -> str:
        require(isinstance(value, builtin.IntegerAttr) and attribute_type(value) == self._type)
        return literal_text(value) or ""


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

    def __init__(self, type: Attribute) -> None:
        self._type = type

    def read(self, reader: Reader) -> Attribute:
        return dense_array(
            reader.enclosed("[", lambda: read_integer(reader, self._type)), self._type
        )

    def write(self, writer: Writer, value: Attribute) -> str:
        return f"[{', '.join(map(str, integers_of(value, self._type)))}]"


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
    """A unit attribute, spelt as a word."""

    def __init__(self, word: str) -> None:
        super().__init__({word: attribute_text(UNIT)})


class Parameters(Codec):
    """A dialect's attribute without its name: `<nsw>` for `#arith.overflow<nsw>`.

    If its parameters are a set of flags, `flags` lists the possible ones in their usual order.
    """

    def __init__(self, name: str, *, flags: str = "", default: str | None = None) -> None:
        self._name = name
        self._flags = flags.split()
        self._flag = Keyword(dict.fromkeys(self._flags, "unit"))
        self.default = default and f"{name}<{default}>"

    def read(self, reader: Reader) -> Attribute:
        if reader.at("#"):
            return reader.attribute(builtin.NoneType())
        if not reader.at("<"):
            reader.expected("'<'")
        if not self._flags:
            return reader.dialect_item(self._name + reader.bracketed())

        def flag() -> str:
            word = reader.peek_word() or reader.expected("a flag")
            self._flag.read(reader)
            return word

        reader.expect("<")
        given = reader.separated(flag)
        reader.expect(">")
        return parse_attribute(f"{self._name}<{', '.join(f for f in self._flags if f in given)}>")

    def write(self, writer: Writer, value: Attribute) -> str:
        text = attribute_text(value)
        require(text.startswith(f"{self._name}<") and text.endswith(">"))
        text = text.removeprefix(self._name)
        require(not self._flags or all(f.strip() in self._flags for f in text[1:-1].split(",")))
        return text
