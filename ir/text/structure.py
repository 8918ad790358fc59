"""Reading what ops are made of: values, blocks, regions and locations."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from xdsl.dialects.builtin import UNKNOWN_LOC
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue

from ..adapter.links import empty_block, fill_block, region_of, set_arguments
from ..adapter.nodes import op_name
from ..attributes.opaque import with_notes
from ..attributes.parser import AttributeParser
from ..attributes.scanner import SUFFIX, Source, token
from ..attributes.types import ALIAS_USE
from ..recursion import with_room
from .positions import located, note
from .scopes import Scopes
from .syntax import Syntax

MAX_NESTING = 256
"""How deeply regions may nest. xDSL's own `walk` and `clone` overflow the stack soon after."""

_TOO_DEEP = f"regions may nest at most {MAX_NESTING} deep"
VALUE_USE = f"%{SUFFIX}(?:#[0-9]{{1,9}}+)?+"
_use = token(VALUE_USE)
value_name = token(f"%{SUFFIX}")
_block_name = token(rf"\^{SUFFIX}")


class Operand(NamedTuple):
    """The use of a value whose type is not known yet."""

    name: str
    offset: int


class Argument(NamedTuple):
    """An argument of an entry block, which a custom form declares ahead of its region."""

    name: str
    offset: int
    type: Attribute
    location: tuple[str, int] | None = None


class StructureReader(AttributeParser):
    """A reader of everything inside a file but the ops themselves."""

    def __init__(self, source: Source, syntax: Syntax) -> None:
        super().__init__(source, syntax._attribute_classes)
        self._syntax = syntax
        self._factory = syntax.factory
        self._scopes = Scopes(self)
        self._nesting = 0
        self._at_limit = 0  # The offset of the first region that is as deep as any may be.
        self._locations: list[tuple[Operation | BlockArgument, str, int]] = []

    @abstractmethod
    def _next_operation(self) -> Operation: ...

    @abstractmethod
    def _take_inherent(
        self, name: str, attributes: dict[str, Attribute], start: int
    ) -> dict[str, Attribute]: ...

    # Values and blocks

    def operand(self) -> Operand:
        start = self.offset
        return Operand(self.take(_use) or self.expected("a value"), start)

    def operands(self) -> list[Operand]:
        """Any number of operands, with commas between them. A trailing comma is left unread."""
        operands: list[Operand] = []
        end = self.offset
        while (not operands or self.accept(",")) and self.at("%"):
            operands.append(self.operand())
            end = self.offset
        self.offset = end
        return operands

    def resolve(self, operands: Sequence[Operand], types: Sequence[Attribute]) -> list[SSAValue]:
        """The values of `operands`, which must have these types."""
        if len(operands) != len(types):
            message = f"found {len(operands)} operands, but types for {len(types)}"
            self.fail(message, operands[0].offset if operands else None)
        use = self._scopes.use
        return [use(name, type, at) for (name, at), type in zip(operands, types, strict=True)]

    def typed_operands(self) -> list[SSAValue]:
        """`%a, %b : i32, f32`, or nothing."""
        operands = self.operands()
        if not operands:
            return []
        self.expect(":")
        return self.resolve(operands, self.types())

    def successor(self) -> Block:
        start = self.offset
        return self._scopes.use_block(self.take(_block_name) or self.expected("a block"), start)

    def argument(self, type: Attribute | None = None) -> Argument:
        """`%name`, and then `: type` unless the type is given."""
        start = self.offset
        name = self.take(value_name) or self.expected("the name of an argument")
        if type is None:
            self.expect(":")
            type = self.type()
        return Argument(name, start, type)

    def with_location(self, argument: Argument) -> Argument:
        """`argument` with the `loc(...)` that comes next, if one does."""
        return argument._replace(location=self._location())

    def attributes(self, *, keyword: bool = False) -> dict[str, Attribute]:
        """An optional attribute dictionary, which follows `attributes` if `keyword` is set."""
        present = self.accept_word("attributes") if keyword else self.at_brace()
        return self.dictionary() if present else {}

    def at_brace(self) -> bool:
        """Whether a dictionary or a region comes next, as opposed to the file's resources."""
        return self.at("{") and not self.at("{-#")

    # Regions

    def region(self, arguments: Sequence[Argument] = (), *, terminator: str = "") -> Region:
        """`{ ... }`. The op called `terminator` is added if the last block does not end in it."""
        return with_room(lambda: self._region(arguments, terminator))

    def _region(self, arguments: Sequence[Argument], terminator: str) -> Region:
        start = self.offset
        self.expect("{")
        self._nesting += 1
        self._check_depth(self._nesting, start)
        self._scopes.enter(min([start, *(argument.offset for argument in arguments)]))
        blocks: list[Block] = []
        if arguments or not self.at(("^", "}")) or (terminator and self.at("}")):
            if self.at("^"):
                self.fail("the entry block has its arguments already, so it cannot have a label")
            blocks.append(self._block(empty_block(), arguments, start))
        while self.at("^"):
            blocks.append(self._labelled_block())
        self.expect("}")
        self._scopes.leave()
        self._nesting -= 1
        if terminator and not ((last := blocks[-1].last_op) and op_name(last) == terminator):
            blocks[-1].add_op(self.implied_op(terminator, (), (), start))
        return region_of(blocks)

    def _check_depth(self, depth: int, start: int) -> None:
        if depth >= MAX_NESTING:
            self._at_limit = self._at_limit or start
            if depth > MAX_NESTING:
                self.refuse(_TOO_DEEP, start)

    def _labelled_block(self) -> Block:
        start = self.offset
        block = self._scopes.define_block(self.take(_block_name) or self.expected("a block"), start)
        arguments = []
        if self.at("("):
            arguments = self.enclosed("(", lambda: self.with_location(self.argument()))
        self.expect(":")
        return self._block(block, arguments, start)

    def _block(self, block: Block, arguments: Sequence[Argument], start: int) -> Block:
        note(block, "_location", located(self.source, start))
        values: list[BlockArgument] = []
        for index, (name, offset, type, location) in enumerate(arguments):
            value = BlockArgument(type, block, index, located(self.source, offset))
            self._scopes.define(name, value, offset)
            if location:
                self._locations.append((value, *location))
            values.append(value)
        set_arguments(block, values)
        text, ops = self.text, []
        while not text.startswith(("}", "^"), self.offset):
            ops.append(self._next_operation())
        fill_block(block, ops)
        return block

    def implied_block(self, types: Sequence[Attribute], offset: int) -> Block:
        """An empty block, with arguments of `types`, that the text at `offset` implies."""
        self._check_depth(self._nesting + 1, offset)
        block, location = empty_block(), located(self.source, offset)
        set_arguments(block, [BlockArgument(t, block, i, location) for i, t in enumerate(types)])
        return block

    def implied_op(
        self,
        name: str,
        operands: Sequence[SSAValue],
        types: Sequence[Attribute],
        offset: int,
        attributes: Mapping[str, Attribute] | None = None,
    ) -> Operation:
        """An op that the text at `offset` implies. Its inherent `attributes` become properties."""
        form, attributes = self._syntax.form(name), dict(attributes or {})
        inherent = self._take_inherent(name, attributes, offset) if attributes else {}
        properties = (form.defaults if form else {}) | inherent
        location = located(self.source, offset)
        return self._factory.create(
            name, operands, types, properties, attributes, location=location
        )

    # Locations

    def _location(self) -> tuple[str, int] | None:
        """The text of an optional `loc(...)`. If that is just an alias, it may be defined later."""
        start = self.offset
        if not self.accept_word("loc"):
            return None
        text = self._bracketed_by("(")
        if not text[1:].lstrip().startswith("#"):
            self._check_aliases(text, start)
        return text, start

    def _check_aliases(self, text: str, offset: int) -> None:
        for name in ALIAS_USE.findall(text):
            if name and "." not in name and name not in self.aliases:
                self.fail(f"the alias {name} is not defined", offset)

    def _finish(self, *, wrapped: bool) -> None:
        """Resolve what had to wait for the end of the file, which may be `wrapped` in a module."""
        if wrapped and self._at_limit:
            self.refuse(_TOO_DEEP, self._at_limit)
        self._scopes.finish()
        parsed: dict[str, Attribute] = {
            "(unknown)": with_notes(UNKNOWN_LOC, _written="loc(unknown)", _aliases=())
        }
        for node, text, offset in self._locations:
            if text not in parsed:
                self._check_aliases(text, offset)
                parsed[text] = self.location_from(text)
            location: Any = with_notes(parsed[text], **vars(node.location))
            node.location = location
