"""Dialect attributes as xDSL's classes, so that xDSL's own patterns and printers can use them."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Dialect

from ..adapter.stock import LOADING, STOCK_DIALECTS, is_imitation
from .opaque import OpaqueAttribute, with_notes
from .synonyms import normalised, respelt

if TYPE_CHECKING:
    from xdsl.context import Context

_DIALECT_NAME = re.compile(r"[#!]([\w$-]*)")
_MAX_TEXT = 4096  # Longer ones are data, which xDSL is slow to read and no pattern matches on.


class DialectAttributes:
    """Turns opaque text into the classes of some xDSL dialects, where that loses nothing."""

    def __init__(self, dialects: Mapping[str, Callable[[], Dialect]]) -> None:
        self._dialects = dialects
        # By normalised text, so that two spellings of one type always get the same class.
        self._converted: dict[str, Attribute | None] = {}

    @cached_property
    def context(self) -> Context:
        from xdsl.context import Context

        context = Context(allow_unregistered=True)
        for name, load in self._dialects.items():
            context.register_dialect(name, load)
        return context

    def convert(self, attribute: OpaqueAttribute) -> Attribute:
        """`attribute` as its dialect's class if it has one that reads it faithfully."""
        match = _DIALECT_NAME.match(attribute.data)
        if not match or match[1] not in self._dialects or len(attribute.data) > _MAX_TEXT:
            return attribute
        if attribute.data not in self._converted:
            with LOADING:
                self._converted[attribute.data] = self._parse(attribute)
        converted = self._converted[attribute.data]
        if converted is None:
            return attribute
        notes = {key: note for key, note in vars(attribute).items() if key != "data"}
        return with_notes(converted, **notes)

    def _parse(self, attribute: OpaqueAttribute) -> Attribute | None:
        from xdsl.parser import Parser

        try:
            parser = Parser(self.context, attribute._text)
            converted = parser.parse_attribute()
            if parser.pos < len(attribute._text):
                return None
            if type(converted).__module__ == builtin.__name__:
                return None  # Such as xDSL's own stand-in for an attribute that it does not know.
            if not is_imitation(type(converted)):
                return converted
            return converted if normalised(respelt(str(converted))) == attribute.data else None
        except Exception:  # xDSL's parsers raise errors of every kind.
            return None


STOCK_ATTRIBUTES = DialectAttributes(STOCK_DIALECTS)
