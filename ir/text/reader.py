"""The reader of ops, blocks and regions. Custom forms call its public methods for their parts."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from xdsl.dialects.builtin import UNKNOWN_LOC, ModuleOp
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation

from ..attributes.opaque import with_notes
from ..attributes.parser import AttributeParser
from ..attributes.scanner import BLANK, STRING, SUFFIX, Source, token
from ..errors import KildallError
from ..nodes import dialect_of, empty_block, region_of
from .positions import located, note
from .scopes import Scopes
from .syntax import Draft, OpSyntax, Syntax
from .xdsl_forms import has_xdsl_form, is_stock, read_with_xdsl

T = TypeVar("T")

MAX_NESTING = 256
"""How deeply regions may nest. xDSL's own `walk` and `clone` overflow the stack soon after."""

_TOO_DEEP = f"regions may nest at most {MAX_NESTING} deep"
_USE = f"%{SUFFIX}(?:#[0-9]{{1,9}}+)?+"
_use = token(_USE)
_value_name = token(f"%{SUFFIX}")
_block_name = token(rf"\^{SUFFIX}")
# The start of an op as tools print it. Other layouts are read a token at a time.
_one_result = re.compile(f"(%{SUFFIX}) = {BLANK}").match
_generic_head = re.compile(rf'"([\w$.]++)"\(((?:{_USE}(?:, {_USE})*+)?)\){BLANK}').match
# Guesses at the extent of text that is often repeated; see `_remembered`.
_rest_of_line = token(r"[^\n]{1,1000}+(?=\n)")
_properties_text = token(r"<\{(?:[^{}\n]|\{[^{}\n]{0,200}+\}){0,1000}+\}>")
_attributes_text = token(r"\{[^{}\n]{0,1000}+\}")
_signature_text = token(r": \((?:[^\n ]{1,200}+| (?!loc\()){0,100}+(?=\n| loc\()")
_LOCATION_ALIAS = re.compile(rf"{STRING}|(#{SUFFIX})(?!<)")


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


class UnknownSyntax(KildallError):
    """An op's custom form is one that we cannot read, or cannot be sure to read rightly."""


class Reader(AttributeParser):
    """Reads one file. With `stock_forms`, xDSL may read the ops of its own dialects."""

    def __init__(self, source: Source, syntax: Syntax, *, stock_forms: bool = True) -> None:
        super().__init__(source, syntax._attribute_classes)
        self._factory = syntax.factory
        self._syntax = syntax
        self._stock_forms = stock_forms
        self._scopes = Scopes(self)
        self._nesting = 0
        self._at_limit = 0  # The offset of the first region that is as deep as any may be.
        self._open_ops: list[str] = []
        self._repeated: dict[str, Any] = {}
        self._tails: dict[str, tuple[Any, Any, list[Attribute], list[Attribute]]] = {}
        self._locations: list[tuple[Operation | BlockArgument, str, int]] = []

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
        name = self.take(_value_name) or self.expected("the name of an argument")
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
        start = self.offset
        self.expect("{")
        self._nesting += 1
        if self._nesting >= MAX_NESTING:
            self._at_limit = self._at_limit or start
            if self._nesting > MAX_NESTING:
                self.refuse(_TOO_DEEP, start)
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
        if terminator and not isinstance(blocks[-1].last_op, self._factory.op_class(terminator)):
            blocks[-1].add_op(self.implied_op(terminator, (), (), start))
        return region_of(blocks)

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
        block._args = tuple(values)
        text, previous = self.text, None
        while not text.startswith(("}", "^"), self.offset):
            op = self._operation()
            op.parent, op._prev_op = block, previous
            if previous is None:
                block._first_op = op
            else:
                previous._next_op = op
            previous = op
        block._last_op = previous
        return block

    # Ops

    def implied_op(
        self, name: str, operands: Sequence[SSAValue], types: Sequence[Attribute], offset: int
    ) -> Operation:
        """An op that the text at `offset` implies without showing it."""
        form = self._syntax.form(name)
        location = located(self.source, offset)
        return self._factory.create(
            name, operands, types, form and form.defaults, location=location
        )

    def _operation(self) -> Operation:
        text, start = self.text, self.offset
        if match := _one_result(text, start):
            names, self.offset = [(match[1], 1, start)], match.end()
        else:
            names = self._result_names()
        op = self._generic(start) if text.startswith('"', self.offset) else self._custom(start)
        if text.startswith("loc", self.offset) and (location := self._location()):
            self._locations.append((op, *location))
        results, define = op.results, self._scopes.define
        if match and len(results) == 1:
            define(match[1], *results, start)
        elif names:
            named = sum(count for _, count, _ in names)
            if named != len(results):
                self.fail(f"this op has {len(results)} results, but {named} are named", start)
            unnamed = iter(results)
            for name, count, offset in names:
                for index in range(count):
                    define(f"{name}#{index}" if count > 1 else name, next(unnamed), offset)
        return op

    def _result_names(self) -> list[tuple[str, int, int]]:
        def group() -> tuple[str, int, int]:
            start = self.offset
            name = self.take(_value_name) or self.expected("the name of a result")
            count = self.integer() if self.accept(":") else 1
            if not 0 < count < 2**32:
                self.fail("this is not a possible number of results", start)
            return name, count, start

        if not self.at("%"):
            return []
        names = self.separated(group)
        self.expect("=")
        return names

    def _generic(self, start: int) -> Operation:
        text, head = self.text, self.offset
        if match := _generic_head(text, head):
            name, names, self.offset = (
                match[1],
                match[2].split(", ") if match[2] else (),
                match.end(),
            )
        else:
            name = self.string()
            if not name or "\0" in name:
                self.fail("this is not a possible name for an op", head)
            names = [operand.name for operand in self.enclosed("(", self.operand)]
        successors = self.enclosed("[", self.successor) if text.startswith("[", self.offset) else ()
        regions = ()
        match = _rest_of_line(text, self.offset)
        if match and match[1] in self._tails:
            properties, attributes, inputs, outputs = self._tails[match[1]]
            self.offset = match.end()
        else:
            properties = (
                self._remembered(_properties_text, self._properties) if self.at("<") else None
            )
            if self.at("("):
                self._open_ops.append(name)
                regions = self.enclosed("(", self.region)
                self._open_ops.pop()
            attributes = (
                self._remembered(_attributes_text, self.dictionary) if self.at("{") else None
            )
            inputs, outputs = self._remembered(_signature_text, self._op_signature)
            if match and match.end() == self.offset and not regions:
                self._tails[match[1]] = properties, attributes, inputs, outputs

        operands: list[Any] = list(map(self._scopes.values.get, names))
        if inputs != [value and value._type for value in operands]:
            operands = self._resolve_again(head, inputs)
        if attributes:
            properties, attributes = dict(properties or ()), dict(attributes)
            self._move_inherent(name, attributes, properties, start)
        if (form := self._syntax.form(name)) and form.defaults:
            properties = {**form.defaults, **(properties or {})}
        return self._factory.create(
            name,
            operands,
            outputs,
            properties,
            attributes,
            successors,
            regions,
            located(self.source, start),
        )

    def _resolve_again(self, head: int, types: Sequence[Attribute]) -> list[SSAValue]:
        """Reread a generic op's operands with their offsets, as one is early or at fault."""
        end, self.offset = self.offset, head
        self.string()
        operands = self.enclosed("(", self.operand)
        self.offset = head
        values = self.resolve(operands, types)
        self.offset = end
        return values

    def _remembered(self, guess: Callable[[str, int], Any], parse: Callable[[], T]) -> T:
        """What `parse` reads next. If that is just the text guessed, it is never read again."""
        match = guess(self.text, self.offset)
        if match is None:
            return parse()
        found = self._repeated.get(match[1])
        if found is not None:
            self.offset = match.end()
            return found
        found = parse()
        if self.offset == match.end():
            self._repeated[match[1]] = found
        return found

    def _properties(self) -> dict[str, Attribute]:
        self.expect("<")
        properties = self.dictionary()
        self.expect(">")
        return properties

    def _op_signature(self) -> tuple[list[Attribute], list[Attribute]]:
        self.expect(":")
        return self.signature()

    def _move_inherent(
        self,
        name: str,
        attributes: dict[str, Attribute],
        properties: dict[str, Attribute],
        start: int,
    ) -> None:
        """Make properties of the inherent attributes in an op's dictionary, as MLIR does."""
        if form := self._syntax.form(name):
            inherent = form.properties
        else:
            cls = self._factory.op_class(name)
            if is_stock(cls) or not issubclass(cls, IRDLOperation):
                return
            inherent = cls.get_irdl_definition().properties
        for key in [key for key in attributes if key in inherent]:
            if key in properties:
                self.fail(f"'{key}' is given twice to this op", start)
            properties[key] = attributes.pop(key)

    def _full_name(self, word: str) -> str:
        if "." not in word:
            for outer in (*reversed(self._open_ops), ModuleOp.name):
                name = f"{dialect_of(outer)}.{word}"
                if self._syntax.form(name) or has_xdsl_form(self._factory.op_class(name)):
                    return name
        return word

    def _custom(self, start: int) -> Operation:
        head = self.offset
        name = self._full_name(self.word("an op"))
        form = self._syntax.form(name)
        self._open_ops.append(name)
        op = self._by_form(form, start) if form else self._by_xdsl(name, head)
        self._open_ops.pop()
        op.location = located(self.source, start)
        return op

    def _by_form(self, form: OpSyntax, start: int) -> Operation:
        if form.read is None:
            self.fail(f"'{form.name}' has no custom form, so its name needs quotes", start)
        draft = Draft()
        form.read(self, draft)
        if draft.attributes:
            self._move_inherent(form.name, draft.attributes, draft.properties, start)
        return self._factory.create(
            form.name,
            draft.operands,
            draft.result_types,
            form.defaults | draft.properties,
            draft.attributes,
            draft.successors,
            draft.regions,
        )

    def _by_xdsl(self, name: str, head: int) -> Operation:
        cls = self._factory.op_class(name)
        position = self.source.position
        # Where a plugin has given a dialect its forms, xDSL's imitations of the rest are not trusted.
        trusts_stock = self._stock_forms and not self._syntax._has_forms(dialect_of(name))
        if not has_xdsl_form(cls) or (is_stock(cls) and not trusts_stock):
            raise UnknownSyntax(f"cannot read the custom form of '{name}'", position(head))
        op = read_with_xdsl(self, cls)
        if isinstance(op, Operation):
            return op
        kind = UnknownSyntax if is_stock(cls) else KildallError
        raise kind(f"cannot read this '{name}': {op.message}", op.position or position(head))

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
        for name in _LOCATION_ALIAS.findall(text):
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
