"""Names for the values and blocks being written: the user's own where legal, else fresh ones."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from xdsl.dialects.builtin import IndexType, IntegerAttr
from xdsl.ir import Block, Operation, OpResult, SSAValue

from ..adapter.nodes import operands_of, values_in
from ..attributes import attribute_text
from ..attributes.scanner import SUFFIX
from ..attributes.spelling import literal_text
from .positions import source_name

_is_legal = re.compile(SUFFIX).fullmatch
_MAX_SUGGESTION = 32


def _wanted(named: SSAValue | Block) -> str | None:
    """The user's spelling, unless a name hint has been set to something else since."""
    spelling, hint = getattr(named, "_spelling", None), named.name_hint
    if spelling and (hint is None or spelling[1].isdigit() or spelling.startswith(hint, 1)):
        return spelling
    return None


def _hint(named: SSAValue | Block) -> str | None:
    hint = named.name_hint
    return hint if hint and _is_legal(hint) and not hint.isdigit() else None


def _suggestion(value: SSAValue) -> str:
    """A stem for the name of a new value; empty for a plain number."""
    if hint := _hint(value):
        return hint
    if not isinstance(value, OpResult):
        return "arg"
    constant = value.op.properties.get("value")
    if constant is None or operands_of(value.op):
        return ""
    if not isinstance(constant, IntegerAttr):
        return "cst"
    name = literal_text(constant) or ""
    if name not in ("true", "false"):
        suffix = "" if isinstance(constant.type, IndexType) else f"_{attribute_text(constant.type)}"
        name = f"c{name}{suffix}"
    return name if len(name) <= _MAX_SUGGESTION and _is_legal(name) else "cst"


class FreshNames:
    """Makes names that the user has not used anywhere in one op, such as a function."""

    def __init__(self, root: Operation) -> None:
        self._root = root
        self._reserved: set[str] | None = None
        self._counters: dict[str, int] = {}

    def make(self, stem: str, taken: set[str]) -> str:
        if self._reserved is None:
            spellings = map(source_name, values_in(self._root))
            self._reserved = {each.partition("#")[0] for each in spellings if each}
        numbered = stem in ("", "arg")
        while True:
            count = self._counters[stem] = self._counters.get(stem, -1) + 1
            suffix = count if numbered else f"_{count - 1}" if count else ""
            name = f"%{stem}{suffix}"
            if name not in taken and name not in self._reserved:
                return name


class ValueNames(dict[SSAValue, str]):
    """How each value is spelt. A name is held from its first mention to the end of its region."""

    def __init__(self, root: Operation) -> None:
        self.fresh = FreshNames(root)
        self._taken: set[str] = set()

    def __missing__(self, value: SSAValue) -> str:
        if isinstance(value, OpResult) and len(value.op.results) > 1:
            self._name_results(value.op.results)
            return self[value]
        name = self[value] = self._claim(_wanted(value), value)
        return name

    def _claim(self, name: str | None, value: SSAValue) -> str:
        if name is None or name in self._taken or "#" in name:
            name = self.fresh.make(_suggestion(value), self._taken)
        self._taken.add(name)
        return name

    def _name_results(self, results: Sequence[OpResult]) -> None:
        """Keep the user's groups, as in `%r:2`, and make a group of each run of unnamed results."""
        wanted = [_wanted(result) for result in results]
        start = 0
        while start < len(results):
            stem, end = (wanted[start] or "").removesuffix("#0"), start + 1
            if not wanted[start] and not _hint(results[start]):
                while end < len(results) and not wanted[end] and not _hint(results[end]):
                    end += 1
            while end < len(results) and wanted[end] == f"{stem}#{end - start}":
                end += 1
            name = self._claim(stem or None, results[start])
            for index in range(start, end):
                self[results[index]] = f"{name}#{index - start}" if end - start > 1 else name
            start = end

    def definition(self, results: Sequence[SSAValue]) -> str:
        """What stands before an op's `=`."""
        sizes: dict[str, int] = {}
        for result in results:
            stem = self[result].partition("#")[0]
            sizes[stem] = sizes.get(stem, 0) + 1
        return ", ".join(f"{stem}:{size}" if size > 1 else stem for stem, size in sizes.items())

    def release(self, values: Iterable[SSAValue]) -> None:
        """Free the names of values whose region has ended."""
        self._taken.difference_update([self[value].partition("#")[0] for value in values])


def block_names(blocks: Sequence[Block]) -> dict[Block, str]:
    """A label for each block of one region."""
    owners: dict[str, Block] = {}
    for block in blocks:
        if name := _wanted(block) or (_hint(block) and f"^{block.name_hint}"):
            owners.setdefault(name, block)
    names = {block: name for name, block in owners.items()}
    number = 0
    for index, block in enumerate(blocks):
        if block not in names:
            number = max(number, index)
            while f"^bb{number}" in owners:
                number += 1
            names[block] = f"^bb{number}"
            number += 1
    return names
