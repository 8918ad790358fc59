"""An immutable map whose versions share structure: a hash trie, after Bagwell (2001).

A trie's shape depends only on its keys, and whatever did not change stays the same object. So
merging or comparing two versions costs as much as they differ, not as much as they hold.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from operator import is_
from typing import Any, NamedTuple, TypeAlias, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

_BITS = 4
_WIDTH = 1 << _BITS
_MAX_MEMOS = 1 << 14


class _Leaf(NamedTuple):
    code: int
    entries: dict[Any, Any]
    """More than one only if whole hashes collide."""


_Trie: TypeAlias = "_Leaf | list[_Trie] | None"
_Memo: TypeAlias = "dict[tuple[int, int], tuple[_Trie, _Trie, _Trie]]"
"""By the identities of two tries, what they merge to; and the two, to keep those identities."""


def _code(key: Hashable) -> int:
    # Hashing a tuple stirs the low bits, which are all zero in an object's address.
    return hash((key,))


def _children(trie: _Trie, shift: int) -> list[_Trie]:
    if isinstance(trie, list):
        return trie
    children: list[_Trie] = [None] * _WIDTH
    if trie is not None:
        children[(trie.code >> shift) % _WIDTH] = trie
    return children


def _branch(children: list[_Trie]) -> _Trie:
    if children.count(None) < _WIDTH - 1:
        return children
    only = next(filter(None, children), None)
    return children if isinstance(only, list) else only


def _leaves(trie: _Trie) -> Iterator[_Leaf]:
    pending = [trie]
    while pending:
        trie = pending.pop()
        if isinstance(trie, list):
            pending += filter(None, trie)
        elif trie is not None:
            yield trie


def _put(trie: _Trie, code: int, shift: int, key: Any, value: Any) -> _Trie:
    """`trie` with `key` set, or removed if `value` is None."""
    if trie is None or (isinstance(trie, _Leaf) and trie.code == code):
        entries = {**(trie.entries if trie else {}), key: value}
        if value is None:
            del entries[key]
        return _Leaf(code, entries) if entries else None
    children, slot = list(_children(trie, shift)), (code >> shift) % _WIDTH
    children[slot] = _put(children[slot], code, shift + _BITS, key, value)
    return _branch(children)


def _merge(
    a: _Trie, b: _Trie, shift: int, combine: Callable[[Any, Any], Any], union: bool, memo: _Memo
) -> _Trie:
    if a is b:
        return a
    if a is None or b is None:
        return (a or b) if union else None
    if isinstance(a, _Leaf) and isinstance(b, _Leaf) and a.code == b.code:
        both = {key: combine(x, b.entries[key]) for key, x in a.entries.items() if key in b.entries}
        merged = {**a.entries, **b.entries, **both} if union else both
        entries = {key: value for key, value in merged.items() if value is not None}
        if entries == a.entries or entries == b.entries:
            return a if entries == a.entries else b
        return _Leaf(a.code, entries) if entries else None
    if known := memo.get((id(a), id(b))):
        return known[0]
    left, right = _children(a, shift), _children(b, shift)
    children = [
        x if x is y else _merge(x, y, shift + _BITS, combine, union, memo)
        for x, y in zip(left, right, strict=True)
    ]
    is_a = all(map(is_, children, left))
    trie = a if is_a else b if all(map(is_, children, right)) else _branch(children)
    if isinstance(a, list) and isinstance(b, list):
        if len(memo) > _MAX_MEMOS:
            memo.clear()
        memo[id(a), id(b)] = trie, a, b
    return trie


class FrozenMap(Mapping[Key, Value]):
    """None is never a value. Keys come in no useful order, so sort whatever you print."""

    __slots__ = ("_trie",)

    def __init__(self, entries: Mapping[Key, Value] | None = None) -> None:
        self._trie: _Trie = None
        for key, value in (entries or {}).items():
            self._trie = _put(self._trie, _code(key), 0, key, value)

    def _with(self, trie: _Trie) -> FrozenMap[Key, Value]:
        if trie is self._trie:
            return self
        other: FrozenMap[Key, Value] = object.__new__(FrozenMap)
        other._trie = trie
        return other

    def get(self, key: Key, default: Any = None) -> Any:
        trie, code = self._trie, _code(key)
        while type(trie) is list:
            trie = trie[code % _WIDTH]
            code >>= _BITS
        return trie.entries.get(key, default) if isinstance(trie, _Leaf) else default

    def set(self, key: Key, value: Value | None) -> FrozenMap[Key, Value]:
        """A map in which `key` has `value`, or is absent if that is None."""
        old = self.get(key)
        if old is value or old == value:
            return self
        return self._with(_put(self._trie, _code(key), 0, key, value))

    def without(self, key: Key) -> FrozenMap[Key, Value]:
        return self.set(key, None)

    def merge(
        self,
        other: FrozenMap[Key, Value],
        combine: Callable[[Value, Value], Value | None],
        *,
        union: bool,
        memo: dict[Any, Any] | None = None,
    ) -> FrozenMap[Key, Value]:
        """Combine the values of common keys; None drops one. Other keys stay only in a `union`.

        `combine` must give back a value that it gets twice, as it is not asked about shared parts.
        Merges of one kind may share a `memo`, at first empty. Each then costs only as much as its
        maps differ from those of a recent one, as they do on a second pass through a long loop.
        """
        trie = _merge(self._trie, other._trie, 0, combine, union, {} if memo is None else memo)
        return other if trie is other._trie and trie is not self._trie else self._with(trie)

    def items_not_in(self, other: FrozenMap[Key, Value]) -> Iterator[tuple[Key, Value]]:
        """The keys, with their values, that `other` lacks or gives other values."""
        pending = [(self._trie, other._trie, 0)]
        while pending:
            own, theirs, shift = pending.pop()
            if theirs is None:
                for leaf in _leaves(own):
                    yield from leaf.entries.items()
            elif isinstance(own, list):
                pairs = zip(own, _children(theirs, shift), strict=True)
                pending += [(x, y, shift + _BITS) for x, y in pairs if x and x is not y]
            elif own is not None:
                yield from ((k, v) for k, v in own.entries.items() if other.get(k) != v)

    def __getitem__(self, key: Key) -> Value:
        value = self.get(key)
        if value is None:
            raise KeyError(key)
        return value

    def __contains__(self, key: Any) -> bool:
        return self.get(key) is not None

    def __iter__(self) -> Iterator[Key]:
        return (key for leaf in _leaves(self._trie) for key in leaf.entries)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return self._trie is not None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FrozenMap) and self._trie == other._trie

    def __hash__(self) -> int:
        return hash(frozenset(self.items()))

    def __repr__(self) -> str:
        return f"FrozenMap({dict(self)!r})"
