"""The symbol references nested in an attribute."""

from __future__ import annotations

import re
from collections.abc import Iterable

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Data, ParametrizedAttribute

from .opaque import OpaqueAttribute
from .scanner import STRING, WORD, unquote
from .spelling import attribute_text

_LEAVES = frozenset(
    {
        builtin.AffineMapAttr,
        builtin.AffineSetAttr,
        builtin.BytesAttr,
        builtin.DenseArrayBase,
        builtin.DenseIntOrFPElementsAttr,
        builtin.FloatAttr,
        builtin.IndexType,
        builtin.IntAttr,
        builtin.IntegerAttr,
        builtin.IntegerType,
        builtin.StringAttr,
        builtin.UnitAttr,
    }
)
_NAME = re.compile(f"@({WORD}|{STRING})")
_REFERENCE = re.compile(rf"{STRING}|({_NAME.pattern}(?:\s*::\s*{_NAME.pattern})*)")


def symbol_references(attribute: Attribute) -> Iterable[tuple[str, ...]]:
    """Each `@a::@b` anywhere in `attribute`, opaque text included, as `("a", "b")`."""
    if attribute.__class__ in _LEAVES:
        return ()
    notes = vars(attribute)
    found = notes.get("_symbols")
    if found is None:
        found = notes["_symbols"] = tuple(dict.fromkeys(_search(attribute)))
    return found


def _search(root: Attribute) -> Iterable[tuple[str, ...]]:
    pending, seen = [root], set()
    while pending:
        attribute = pending.pop()
        if attribute.__class__ in _LEAVES or id(attribute) in seen:
            continue
        seen.add(id(attribute))
        if "_symbols" in vars(attribute):
            yield from vars(attribute)["_symbols"]
        elif isinstance(attribute, builtin.SymbolRefAttr):
            path = (attribute.root_reference, *attribute.nested_references.data)
            yield tuple(name.data for name in path)
        elif isinstance(attribute, builtin.ArrayAttr):
            pending += reversed(attribute.data)
        elif isinstance(attribute, builtin.DictionaryAttr):
            pending += reversed(list(attribute.data.values()))
        elif isinstance(attribute, Data | builtin.UnregisteredAttr):
            yield from _in_text(attribute_text(attribute))
            if isinstance(attribute, OpaqueAttribute):
                pending += [alias.value for alias in vars(attribute).get("_aliases", ())]
        elif isinstance(attribute, ParametrizedAttribute):
            pending += reversed(attribute.parameters)


def _in_text(text: str) -> Iterable[tuple[str, ...]]:
    if "@" in text:
        for match in _REFERENCE.finditer(text):
            if match[1]:
                names = _NAME.findall(match[1])
                yield tuple(unquote(name) if name[0] == '"' else name for name in names)
