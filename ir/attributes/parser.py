"""Reading attributes: into xDSL's builtin classes where they are exact, else as opaque text."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from xdsl.dialects import builtin
from xdsl.ir import Attribute

from .affine import parse_map, parse_set
from .dialects import STOCK_ATTRIBUTES
from .literals import NUMBER, array_attribute, dense_attribute, number_attribute, typed_opaque
from .numbers import integer_attr
from .opaque import build, with_notes
from .scanner import STRING, NotUtf8, Source, quote, token, unquote
from .spelling import attribute_text
from .types import TypeParser, array_of

UNIT = builtin.UnitAttr()
_CONSTANTS: dict[str, Attribute] = {
    "unit": UNIT,
    "true": integer_attr(1, builtin.i1),
    "false": integer_attr(0, builtin.i1),
}
_number = token(NUMBER)
_array_body = re.compile(r"(?:[^>/]++|//[^\n]*+)*+").match
_file_location = re.compile(rf"\(({STRING}):([0-9]{{1,9}}):([0-9]{{1,9}})\)").fullmatch


def string_attr(contents: str) -> builtin.StringAttr:
    return build(builtin.StringAttr, data=contents)


@lru_cache(maxsize=4096, typed=True)
def symbol_attr(root: str, *nested: str) -> builtin.SymbolRefAttr:
    """One object for each name, so that the writer can reuse the text of a call."""
    rest = array_of([string_attr(name) for name in nested])
    return build(builtin.SymbolRefAttr, root_reference=string_attr(root), nested_references=rest)


class AttributeParser(TypeParser):
    """A scanner that also reads types and attributes."""

    def attribute(self, type: Attribute | None = None) -> Attribute:
        """An attribute. If `type` is given, a literal has that type and no colon follows it."""
        return self._nested(lambda: self._attribute(type))

    def dictionary(self, value: Callable[[str], Attribute] | None = None) -> dict[str, Attribute]:
        """`{key = value, flag}`. `value` reads the value of a key, if that takes special syntax."""
        entries: dict[str, Attribute] = {}

        def entry() -> None:
            start = self.offset
            key = self.word_or_string("the name of an attribute")
            if not key:
                self.fail("the name of an attribute cannot be empty", start)
            if key in entries:
                self.fail(f"the key {quote(key)} appears twice in this dictionary", start)
            if not self.accept("="):
                entries[key] = UNIT
            else:
                found = entries[key] = value(key) if value else self.attribute()
                if key == "sym_name" and isinstance(found, builtin.BytesAttr):
                    # As in the references to it, and in a custom form.
                    entries[key] = string_attr(unquote(quote(found.data)))

        self.enclosed("{", entry)
        return entries

    def symbol_reference(self) -> Attribute:
        """`@a` or `@a::@b`."""
        path = [self.symbol()]
        while self.accept("::"):
            path.append(self.symbol())
        return symbol_attr(*path)

    def location_from(self, bracketed: str) -> Attribute:
        """The attribute `loc` + `bracketed`."""
        text = f"loc{bracketed}"
        if bracketed == "(unknown)":
            return builtin.UNKNOWN_LOC
        if match := _file_location(bracketed):
            line, column = (build(builtin.IntAttr, data=int(match[i])) for i in (2, 3))
            name = string_attr(unquote(match[1]))
            return build(
                builtin.FileLineColLoc, filename=name, line=line, column=column, _text=text
            )
        if (alias := self.aliases.get(bracketed[1:-1].strip())) is not None:
            return with_notes(alias.value, _alias=None, _written=text, _aliases=(alias,))
        return self.opaque(text)

    def _type_after_colon(self, given: Attribute | None) -> Attribute | None:
        return self.type() if given is None and self.accept(":") else given

    def _attribute(self, type: Attribute | None) -> Attribute:
        start = self.offset
        if (literal := self.take(_number)) is not None:
            default = builtin.f64 if "." in literal else builtin.i64
            return number_attribute(self, literal, self._type_after_colon(type) or default, start)
        match self.text[start : start + 1]:
            case '"':
                return self._string(type)
            case "@":
                return self.symbol_reference()
            case "[":
                return array_of(self.enclosed("[", self.attribute))
            case "{":
                return builtin.DictionaryAttr(self.dictionary())
            case "#":
                return self._dialect_attribute(type)
            case _:
                return self.type() if self.at_type() else self._keyword_attribute(type)

    def _string(self, given: Attribute | None) -> Attribute:
        contents = self.string()
        if given is None and self.accept(":"):
            return typed_opaque(quote(contents), self.type())
        if isinstance(contents, NotUtf8):
            return build(builtin.BytesAttr, data=contents.encode())
        return string_attr(contents)

    def _dialect_attribute(self, given: Attribute | None) -> Attribute:
        aliased, text = self._extended()
        if aliased is not None:
            return aliased
        if given is not None or not self.accept(":"):
            return self.dialect_item(text)
        type = self.type()
        attribute = self.dialect_item(f"{text} : {attribute_text(type)}")
        vars(attribute)["_type"] = type
        return attribute

    def _keyword_attribute(self, given: Attribute | None) -> Attribute:
        start = self.offset
        word = self.word("an attribute")
        if word in _CONSTANTS:
            return _CONSTANTS[word]
        if word in ("dense", "dense_resource", "sparse"):
            body = self._bracketed_by("<")
            type = self._type_after_colon(given) or self.expected("':' and a type")
            if word == "dense":
                return dense_attribute(self, body, type, start)
            return typed_opaque(word + body, type)
        if word == "loc":
            return self.location_from(self._bracketed_by("("))
        if word == "distinct":
            return self.opaque(word + self._bracketed_by("[") + self._bracketed_by("<"))
        if word not in ("affine_map", "affine_set", "strided", "array"):
            self.offset = start
            self.expected("an attribute")
        self.expect("<")
        if word == "affine_map":
            attribute = build(builtin.AffineMapAttr, data=parse_map(self))
        elif word == "affine_set":
            attribute = build(builtin.AffineSetAttr, data=parse_set(self))
        else:
            attribute = self._strided() if word == "strided" else self._dense_array()
        self.expect(">")
        return attribute

    def _bracketed_by(self, opener: str) -> str:
        return self.bracketed(comments=True) if self.at(opener) else self.expected(f"'{opener}'")

    def _strided(self) -> Attribute:
        def stride() -> int | None:
            start = self.offset
            value = None if self.accept("?") else self.integer()
            if value is not None and value.bit_length() > 63:
                self.fail("this number is out of range for i64", start)
            return value

        strides, offset = self.enclosed("[", stride), 0
        if self.accept(","):
            self.expect_word("offset")
            self.expect(":")
            offset = stride()
        return builtin.StridedLayoutAttr(strides, offset)

    def _dense_array(self) -> Attribute:
        type = self.type()
        match = _array_body(self.text, self.offset + 1) if self.at(":") else None
        start = self.offset
        if match:
            self.offset = match.end()
        return array_attribute(self, match[0] if match else "", type, start)


def _parse_all(text: str, parse: Callable[[AttributeParser], Attribute]) -> Attribute:
    parser = AttributeParser(Source(text, "<attribute>"), [STOCK_ATTRIBUTES])
    attribute = parse(parser)
    if parser.offset < len(text):
        parser.expected("nothing more")
    return attribute


@lru_cache(maxsize=4096)
def parse_attribute(text: str) -> Attribute:
    """The attribute or type that `text` spells."""
    return _parse_all(text, AttributeParser.attribute)


@lru_cache(maxsize=4096)
def parse_type(text: str) -> Attribute:
    """The type that `text` spells."""
    return _parse_all(text, AttributeParser.type)
