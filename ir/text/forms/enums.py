"""Enumerations and sets of flags, as TableGen declares them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Attribute

from ...attributes import attribute_text, bit_width, integer_attr, parse_attribute, parse_type
from ...attributes.scanner import WORD, Scanner, Source, quote, word_or_quoted
from ...errors import KildallError
from ..reader import Reader
from ..syntax import Unwritable, require
from ..writer import Writer
from .codecs import Codec

_DIALECT_FORM = re.compile(rf"#[\w$-]+(?:\.{WORD}(.*)|<{WORD} ?(.*)>)").fullmatch
_NAME = re.compile(rf"#([\w$-]+)[.<]({WORD})").match


class Enum(Codec):
    """One of some `cases`, such as `"a b c=8"`, or with a `separator` any set of them.

    The property is an integer of the type `stored`, or else the dialect's attribute whose text is
    `stored` with the case for its `{}`, as in `"#arith.overflow<{}>"`. Of that, a form shows what
    follows the name. A case that stands for several flags is written where it is listed before
    them. With `quoted`, several flags are one string.
    """

    def __init__(
        self,
        cases: str | Mapping[str, int],
        stored: str = "i64",
        *,
        separator: str = "",
        quoted: bool = False,
        default: str | None = None,
    ) -> None:
        self._given, self._stored, self.default = cases, stored, default
        self._separator, self._quoted = separator, quoted
        self._read: dict[int, Attribute] = {}
        self._written: dict[str, str] = {}
        self._is_integer = not stored.startswith("#")

    @cached_property
    def _cases(self) -> Mapping[str, int]:
        if not isinstance(self._given, str):
            return self._given
        cases: dict[str, int] = {}
        number = -1
        for word, _, given in (each.partition("=") for each in self._given.split()):
            cases[word] = number = int(given) if given else number + 1
        return cases

    @cached_property
    def _around(self) -> list[str]:
        """The brackets before the case and after it, if it has any."""
        match = _DIALECT_FORM(self._stored)
        return (match[1] or match[2]).split("{}", 1) if match else ["", ""]

    def _spelt(self, number: int) -> str:
        if not (self._separator and number):
            word = next((word for word, each in self._cases.items() if each == number), None)
            if word is None:
                raise Unwritable
            return word_or_quoted(word)
        words: list[str] = []
        for word, bits in self._cases.items():
            if bits and number & bits == bits:
                words.append(word)
                number &= ~bits
        require(not number)
        if self._quoted and len(words) > 1:
            return quote(self._separator.join(words))
        return self._separator.join(map(word_or_quoted, words))

    def text_of(self, number: int) -> str:
        """The property that holds `number`, in generic form."""
        if self._is_integer:
            return attribute_text(integer_attr(number, parse_type(self._stored)))
        return self._stored.replace("{}", self._spelt(number), 1)

    def _read_number(self, scanner: Scanner) -> int:
        before, after = self._around
        mark, number = self._separator.strip(), 0
        if before:
            scanner.expect(before)
        while True:
            start, given = scanner.offset, scanner.word_or_string("a keyword")
            for word in map(str.strip, given.split(mark)) if mark else [given]:
                if word not in self._cases:
                    scanner.fail(f"expected one of {', '.join(self._cases)}; found {word!r}", start)
                number |= self._cases[word]
            if not mark or self._quoted or not scanner.accept(mark):
                break
        if after:
            scanner.expect(after)
        return number

    def _number_of(self, value: Attribute) -> int:
        if self._is_integer:
            if not isinstance(value, IntegerAttr) or value.type != parse_type(self._stored):
                raise Unwritable
            return value.value.data % (1 << (bit_width(value.type) or 0))
        text = attribute_text(value)
        match = _DIALECT_FORM(text)
        if match is None or _name_in(text) != _name_in(self._stored):
            raise Unwritable
        scanner = Scanner(Source(match[1] or match[2] or ""))
        try:
            number = self._read_number(scanner)
        except KildallError:
            raise Unwritable from None
        require(scanner.offset == len(scanner.text))
        return number

    def starts(self, reader: Reader) -> bool:
        if opener := self._around[0]:
            return reader.at(("#", opener))
        return reader.at('"' if self._is_integer else ('"', "#")) or (
            reader.peek_word() in self._cases
        )

    def goes_on(self, value: Attribute, text: str) -> str:
        return "" if self._quoted or self._around[1] else self._separator.strip()

    def read(self, reader: Reader) -> Attribute:
        if reader.at("#") and not self._is_integer:
            return reader.attribute()
        start, number = reader.offset, self._read_number(reader)
        if number not in self._read:
            try:
                self._read[number] = parse_attribute(self.text_of(number))
            except Unwritable:
                reader.fail("these flags do not go together", start)
        return self._read[number]

    def write(self, writer: Writer, value: Attribute) -> str:
        key = attribute_text(value)
        if key not in self._written:
            self._written[key] = self._spelt(self._number_of(value)).join(self._around)
        return self._written[key]


def _name_in(text: str) -> tuple[str, ...] | None:
    match = _NAME(text)
    return match and match.groups()
