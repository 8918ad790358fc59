"""How a dialect writes the primitives and their flags, so that one rule can serve many dialects.

Nothing here is trusted: a rule is proved with the meanings of the ops that are named.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from xdsl.ir import Attribute

from ..semantics import Elementwise
from .declarations import OpModel


class Spelling(NamedTuple):
    """The op `name`, with these properties as text, is one way to write `primitive`."""

    primitive: str
    name: str
    properties: Mapping[str, str] = MappingProxyType({})


def spellings_of(ops: Iterable[OpModel]) -> list[Spelling]:
    """Of the ops whose meanings say which primitives they are, as `primitive(name)` does."""
    return [
        Spelling(primitive, op.name, properties)
        for op in ops
        if isinstance(op.meaning, Elementwise)
        for primitive, properties in op.meaning.primitives.items()
    ]


class FlagProperty(NamedTuple):
    """A property that holds flags, on each op of the dialect whose model lists it."""

    key: str
    values: Mapping[str, str]
    """For flags such as "nsw nuw", the property's text. It may always be left out."""
    is_discardable: bool = False
    """It is kept in the attribute dictionary."""


class Vocabulary(NamedTuple):
    """The ops that it spells must not broadcast along an extent that their types leave dynamic."""

    spellings: Sequence[Spelling]
    flags: Sequence[FlagProperty] = ()
    accepts: Callable[[str, Sequence[Attribute], Sequence[Attribute]], bool] = lambda *_: True
    """Whether the named op is valid with these element types of operands and of results."""
