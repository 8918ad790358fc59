"""The regions and successors of a form. Each has its `index` in the op, and may be all the rest."""

from __future__ import annotations

from typing import Any

from xdsl.ir import Block, Region

from ...adapter.nodes import successors_of
from ..reader import Reader
from ..syntax import require
from ..writer import Writer
from .elements import Element, Reading, Writing


class Successor(Element):
    def __init__(self, index: int, *, variadic: bool) -> None:
        self._index, self._variadic = index, variadic

    def starts(self, reader: Reader) -> bool:
        return reader.at("^")

    def is_present(self, writing: Writing) -> bool:
        return len(successors_of(writing.op)) > self._index

    def read(self, reader: Reader, reading: Reading) -> None:
        if not self._variadic:
            reading.successors.append(reader.successor())
        elif reader.at("^"):
            reading.successors += reader.separated(reader.successor)

    def write(self, writer: Writer, writing: Writing) -> str:
        blocks = successors_of(writing.op)[self._index :]
        if not self._variadic:
            require(blocks)
            return writer.successor(blocks[0])
        writing.forbid("," if blocks else "^")
        return ", ".join(map(writer.successor, blocks))


class Body(Element):
    """If `single`, a region has just one block, even where the text shows none.

    That block ends in the op `terminator`, if one is named, which the text may leave out. Neither
    is added to the `{}` of an `optional` region, which is one that opens a group.
    """

    def __init__(
        self, index: int, *, single: bool, terminator: str, variadic: bool, optional: bool
    ) -> None:
        self._index, self._single, self._terminator = index, single, terminator
        self._variadic, self._optional = variadic, optional and not variadic

    def _regions(self, writing: Writing) -> tuple[Region, ...]:
        regions = writing.op.regions[self._index : None if self._variadic else self._index + 1]
        require(regions or self._variadic)
        return regions

    def starts(self, reader: Reader) -> bool:
        return reader.at_brace()

    def is_present(self, writing: Writing) -> bool:
        return any(self._variadic or each.first_block for each in self._regions(writing))

    def _read_one(self, reader: Reader) -> Region:
        start = reader.offset
        if self._optional and reader.accept("{") and reader.accept("}"):
            return Region()
        reader.offset = start
        region = reader.region(terminator=self._terminator)
        if self._single and region.first_block is None:
            region.add_block(Block())
        return region

    def read(self, reader: Reader, reading: Reading) -> None:
        reading.regions += [Region() for _ in range(len(reading.regions), self._index)]
        if not self._variadic:
            reading.regions.append(self._read_one(reader))
        elif reader.at_brace():
            reading.regions += reader.separated(lambda: self._read_one(reader))

    def _write_one(self, writer: Writer, region: Region) -> str:
        if not self._single:
            return writer.region(region)
        entry: Any = region.first_block
        require(entry and entry is region.last_block)
        is_spelt_out = self._optional and entry.first_op is entry.last_op
        return writer.region(
            region,
            declared=not (entry.args or is_spelt_out),
            terminator=self._terminator,
            implicit=not is_spelt_out,
        )

    def write(self, writer: Writer, writing: Writing) -> str:
        regions = self._regions(writing)
        if self._variadic:
            writing.forbid("," if regions else "{")
        return ", ".join([self._write_one(writer, region) for region in regions])
