"""The reader of ops. Custom forms call its public methods for their parts."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import IRDLOperation

from ..adapter.nodes import NAME_KEY, dialect_of, type_of
from ..adapter.stock import is_stock
from ..attributes.opaque import with_notes
from ..attributes.scanner import BLANK, SUFFIX, Source, token
from ..errors import KildallError, Position
from .positions import located
from .structure import VALUE_USE, StructureReader, value_name
from .syntax import Draft, OpSyntax, Syntax

if TYPE_CHECKING:
    from ..models.versions import Shape

T = TypeVar("T")
_Entries = dict[str, Attribute]
_Counts = tuple[int, ...]

# The start of an op as tools print it. Other layouts are read a token at a time.
_one_result = re.compile(f"(%{SUFFIX}) = {BLANK}").match
_generic_head = re.compile(rf'"([\w$.]++)"\(((?:{VALUE_USE}(?:, {VALUE_USE})*+)?)\){BLANK}').match
# Guesses at the extent of text that is often repeated; see `_remembered`.
_rest_of_line = token(r"[^\n]{1,1000}+(?=\n)")
_properties_text = token(r"<\{(?:[^{}\n]|\{[^{}\n]{0,200}+\}){0,1000}+\}>")
_attributes_text = token(r"\{[^{}\n]{0,1000}+\}")
_signature_text = token(r": \((?:[^\n ]{1,200}+| (?!loc\()){0,100}+(?=\n| loc\()")


def _has_xdsl_form(cls: type[Operation]) -> bool:
    return getattr(cls.parse, "__func__", None) is not vars(Operation)["parse"].__func__


class UnknownSyntax(KildallError):
    """An op's custom form is one that we cannot read, or cannot be sure to read rightly."""

    dialect = ""
    """That of the op, if no plugin declares it."""


class Reader(StructureReader):
    """Reads one file. With `stock_forms`, xDSL may read the ops of its own dialects."""

    def __init__(self, source: Source, syntax: Syntax, *, stock_forms: bool = True) -> None:
        super().__init__(source, syntax)
        self._stock_forms = stock_forms
        self.notes: dict[str, tuple[str, Position]] = {}
        self._shapes: dict[str, Shape | None] = {}
        self._open_ops: list[str] = []
        self._repeated: dict[str, Any] = {}
        self._tails: dict[object, Any] = {}
        """By a generic op's name and the text after its operands: all that those say."""

    def _next_operation(self) -> Operation:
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
            (result,) = results
            define(match[1], result, start)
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
            name = self.take(value_name) or self.expected("the name of a result")
            count = self.integer() if self.accept(":") else 1
            if not 0 < count < 2**32:
                self.fail("this is not a possible number of results", start)
            return name, count, start

        if not self.at("%"):
            return []
        names = self.separated(group)
        self.expect("=")
        return names

    def generic_op(self) -> Operation:
        """An op in generic form, with no names for its results, that a custom form wraps."""
        return self._generic(self.offset)

    def _generic(self, start: int) -> Operation:
        text, head = self.text, self.offset
        if match := _generic_head(text, head):
            name, self.offset = match[1], match.end()
            names = match[2].split(", ") if match[2] else ()
        else:
            name = self.string()
            if not name or "\0" in name:
                self.fail("this is not a possible name for an op", head)
            names = [operand.name for operand in self.enclosed("(", self.operand)]
        successors = self.enclosed("[", self.successor) if text.startswith("[", self.offset) else ()
        regions = ()
        match = _rest_of_line(text, self.offset)
        key = match and (name, len(successors), match[1])
        if match and key in self._tails:
            tail, self.offset = self._tails[key], match.end()
        else:
            properties = (
                self._remembered(_properties_text, self._properties) if self.at("<") else {}
            )
            if self.at("("):
                self._open_ops.append(name)
                regions = self.enclosed("(", self.region)
                self._open_ops.pop()
            attributes = self._remembered(_attributes_text, self.dictionary) if self.at("{") else {}
            types = self._remembered(_signature_text, self._op_signature)
            counts = (*map(len, types), len(regions), len(successors))
            tail = *self._sorted_out(name, properties, attributes, counts, start), *types
            if match and match.end() == self.offset and not regions:
                self._tails[key] = tail

        properties, attributes, is_of_other_version, inputs, outputs = tail
        operands: list[Any] = list(map(self._scopes.values.get, names))
        if not all(operands) or inputs != [*map(type_of, operands)]:
            operands = self._resolve_again(head, inputs)
        location = located(self.source, start)
        op = self._factory.create(
            name, operands, outputs, properties, attributes, successors, regions, location
        )
        if is_of_other_version and name != ModuleOp.name:
            self._factory.set_apart(op)
        return op

    def _sorted_out(
        self, name: str, properties: _Entries, attributes: _Entries, counts: _Counts, start: int
    ) -> tuple[_Entries, _Entries, bool]:
        """A generic op's properties and attributes, and whether it is of another version."""
        if attributes:
            attributes = dict(attributes)
            inherent = self._take_inherent(name, attributes, start).items()
            properties = {key: with_notes(x, _listed_as=key) for key, x in inherent} | properties
        if name not in self._shapes:
            self._shapes[name] = self._syntax.dialects.shape(name)
        shape, form = self._shapes[name], self._syntax.form(name)
        departure = shape and shape.departure(counts, properties)
        if not departure:
            return form.defaults | properties if form else properties, attributes, False
        if name not in self.notes:
            message = f"'{name}' {departure}, as in another version of MLIR, and is kept as it is"
            self.notes[name] = message, self.source.position(start)
        return properties, attributes, True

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

    def _take_inherent(
        self, name: str, attributes: dict[str, Attribute], start: int
    ) -> dict[str, Attribute]:
        """Take from an op's dictionary the entries of which MLIR makes properties.

        They override what a custom form says, but not what a generic one does.
        """
        if NAME_KEY in attributes:
            self.refuse(f"an attribute cannot be called '{NAME_KEY}', as xDSL uses that", start)
        if form := self._syntax.form(name):
            inherent = form.properties - form.native
        else:
            cls = self._factory.op_class(name)
            if is_stock(cls) or not issubclass(cls, IRDLOperation):
                return {}
            inherent = cls.get_irdl_definition().properties
        if "operandSegmentSizes" in inherent and "operand_segment_sizes" in attributes:
            attributes["operandSegmentSizes"] = attributes.pop("operand_segment_sizes")
        keys = [key for key in attributes if key in inherent]
        return {key: attributes.pop(key) for key in keys}

    def _full_name(self, word: str) -> str:
        """The name of an op, which may leave out the dialect of an op around it."""
        if "." not in word:
            for outer in (*reversed(self._open_ops), ModuleOp.name):
                name = f"{dialect_of(outer)}.{word}"
                if self._syntax.form(name) or _has_xdsl_form(self._factory.op_class(name)):
                    return name
        return word

    def _custom(self, start: int) -> Operation:
        head = self.offset
        name = self._full_name(self.word("an op"))
        form = self._syntax.form(name)
        self._open_ops.append(name)
        op = self._by_form(form, start) if form and form.read else self._by_xdsl(name, head)
        self._open_ops.pop()
        op.location = located(self.source, start)
        return op

    def _by_form(self, form: OpSyntax, start: int) -> Operation:
        assert form.read is not None
        draft = Draft()
        form.read(self, draft)
        if draft.attributes:
            draft.properties |= self._take_inherent(form.name, draft.attributes, start)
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
        # Once a dialect has forms of its own, xDSL's imitations of the rest are not trusted.
        trusts_stock = self._stock_forms and not self._syntax.dialects.has_written_forms(
            dialect_of(name)
        )
        if not _has_xdsl_form(cls) or (is_stock(cls) and not trusts_stock):
            fault = UnknownSyntax(f"cannot read the custom form of '{name}'", position(head))
            if "." in name and dialect_of(name) not in self._syntax.dialects:
                fault.dialect = dialect_of(name)
            raise fault
        from ..adapter.parser import read_with_xdsl

        op = read_with_xdsl(self, cls)
        if isinstance(op, Operation):
            return op
        kind = UnknownSyntax if is_stock(cls) else KildallError
        raise kind(f"cannot read this '{name}': {op.message}", op.position or position(head))
