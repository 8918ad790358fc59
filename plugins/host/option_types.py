"""The types that an option may have, and how a value of each is read from text and written."""

from __future__ import annotations

import re
from collections import abc
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from pathlib import Path, PurePath
from types import GenericAlias, NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from .spelling import split_list, unbraced, unquoted


class OptionType(NamedTuple):
    description: str
    read: Callable[[str], Any]
    """Raises `ValueError`."""
    is_list: bool = False


def written(value: Any) -> str:
    """`value` as it would be given."""
    if isinstance(value, Enum) and value.name is not None:
        return value.name.lower().replace("_", "-")
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple | set | frozenset):
        items = [*map(written, value)]
        return f"{{{','.join(items if isinstance(value, Sequence) else sorted(items))}}}"
    text = str(value)
    return text if re.fullmatch(r"[^\s,{}=\"']+", text) else repr(text)


def _choice(named: Mapping[str, Any], others: Mapping[str, Any] | None = None) -> OptionType:
    """`others` are further spellings."""
    spellings = {**(others or {}), **named}

    def read(text: str) -> Any:
        if unquoted(text) not in spellings:
            raise ValueError(text)
        return spellings[unquoted(text)]

    return OptionType("|".join(named), read)


def _integer(text: str) -> int:
    text = unquoted(text)
    return int(text, 10 if text.lstrip("+-").isdigit() else 0)


def _none(text: str) -> None:
    if text.lower() != "none":
        raise ValueError(text)


_TRUTHS = {"1": True, "True": True, "TRUE": True, "0": False, "False": False, "FALSE": False}
_SCALARS: dict[Any, OptionType] = {
    NoneType: OptionType("none", _none),
    int: OptionType("int", _integer),
    float: OptionType("float", lambda text: float(unquoted(text))),
    bool: _choice({"true": True, "false": False}, _TRUTHS),
    Path: OptionType("path", lambda text: Path(unquoted(text))),
    str: OptionType("string", unquoted),
}
"""In the order in which a union tries them."""
_COLLECTIONS: dict[Any, type] = {
    list: list,
    set: set,
    **dict.fromkeys((tuple, abc.Sequence, abc.Collection, abc.Iterable), tuple),
    **dict.fromkeys((frozenset, abc.Set), frozenset),
}


def _guess(text: str) -> Any:
    """With no type to go by, a number or a truth is one, unless it is quoted."""
    if re.match(r"[-+]?\.?\d", text):
        for number in (_integer, float):
            with suppress(ValueError):
                return number(text)
    return {"true": True, "false": False}.get(text, unquoted(text))


_ANY = OptionType("value", _guess)


def _union(members: Sequence[Any]) -> OptionType | None:
    types = [type for type in map(option_type, members) if type is not None]
    if types in ([], [_SCALARS[NoneType]]):
        return None
    ranks = {type: rank for rank, type in enumerate((*_SCALARS.values(), _ANY), 1)}
    # A choice may be called "none", and a list of strings would take any word.
    tried = sorted(types, key=lambda x: len(ranks) if x.is_list else ranks.get(x, 0))

    def read(text: str) -> Any:
        is_several = len(split_list(text)) > 1
        for type in [x for x in tried if x.is_list and is_several] or tried:
            with suppress(ValueError):
                return type.read(text)
        raise ValueError(text)

    return OptionType("|".join(x.description for x in types), read, any(x.is_list for x in types))


def _list(make: type, members: Sequence[Any], *, is_fixed: bool) -> OptionType | None:
    types = [type for type in map(option_type, members) if type is not None]
    if len(types) < len(members):
        return None
    if make in (set, frozenset) and (get_origin(members[0]) or members[0]) in (list, set):
        return None

    def read(text: str) -> Any:
        items = split_list(unbraced(text)) if unbraced(text) else []
        each = types if is_fixed else types * len(items)
        return make(type.read(item) for type, item in zip(each, items, strict=True))

    described = [f"{{{x.description}}}" if x.is_list else x.description for x in types]
    return OptionType(",".join(described if is_fixed else [*described, "..."]), read, is_list=True)


def option_type(annotation: Any) -> OptionType | None:
    """None if text cannot give a value of this type."""
    origin, members = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Any or origin is object:
        return _ANY
    if origin is Annotated:
        return option_type(members[0])
    if origin is Literal:
        return _choice({unquoted(written(value)): value for value in members})
    if origin is Union or origin is UnionType:
        return _union(members)
    if not isinstance(origin, type):
        return None
    if issubclass(origin, Enum):
        others = {y: x for name, x in origin.__members__.items() for y in (name, str(x.value))}
        return _choice({written(member): member for member in origin}, others)
    if origin in _COLLECTIONS:
        is_fixed = origin is tuple and bool(members) and members[-1] is not ...
        elements = members if is_fixed else members[:1] or [Any]
        return _list(_COLLECTIONS[origin], elements, is_fixed=is_fixed)
    return _SCALARS.get(Path if issubclass(origin, PurePath) else origin)


def annotation_for(default: Any) -> Any:
    """What a default says of its option's type."""
    kind: Any = type(default)
    if kind not in _COLLECTIONS:
        return Any if default is None else kind
    kinds = set(map(type, default))
    element = kinds.pop() if len(kinds) == 1 else Any
    return GenericAlias(kind, (element, ...) if kind is tuple else element)
