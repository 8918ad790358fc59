"""Reading one op with the parser of its xDSL class.

Attributes, types, values and regions still go through our reader, so xDSL's faults with those
cannot creep in, and the two kinds of form nest freely.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from io import StringIO
from typing import TYPE_CHECKING, Any, TypeVar

from xdsl.dialects.builtin import NoneType
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Input, Span
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRToken, MLIRTokenKind

from ..attributes import attribute_text
from ..attributes.opaque import OpaqueAttribute
from ..attributes.scanner import STRING, token
from ..errors import KildallError
from .stock import is_imitation

if TYPE_CHECKING:
    from ..text.reader import Reader

T = TypeVar("T")

MISNAMED = {
    "irdl.attributes": {"attribute_value_names": "attributeValueNames"},
    "irdl.region": {
        "constrained_arguments": "constrainedArguments",
        "number_of_blocks": "numberOfBlocks",
    },
    "ml_program.global_load_const": {"global_attr": "global"},
}
"""For each op, the properties that its xDSL class names otherwise than MLIR does."""

_PUNCTUATION = ("attributes", "var", "varPtr")
"""Keywords that only introduce what follows them."""

_string = token(STRING)
_KEYWORD = re.compile(r"//[^\n]*|[%^][\w$.-]+|\d\w*|([A-Za-z_][\w$.]*)")
_ATTRIBUTE_WORD = re.compile(
    "unit|true|false|dense|dense_resource|sparse|loc|distinct|affine_map|affine_set|strided|array"
)
_ATTRIBUTE_STARTS = tuple("-0123456789@[{")


class _Lexer(MLIRLexer):
    def _lex_string_literal(self, start_pos: int) -> MLIRToken:
        # xDSL's own pattern takes exponential time to reject a string that is not closed.
        if not _string(self.input.content, start_pos):
            message = "this string is not closed on its line, or holds an unknown escape"
            raise ParseError(Span(start_pos, start_pos + 1, self.input), message)
        return super()._lex_string_literal(start_pos)


class _Bridge(Parser):
    """xDSL's parser, started where our reader stands."""

    def __init__(self, reader: Reader) -> None:
        super().__init__(reader._dialects[0].context, "")
        self._parser_state.lexer = _Lexer(Input(reader.text, reader.source.filename))
        self._reader = reader
        self._resume_from(reader.offset)
        self._unclaimed = reader.offset
        self._own_text: list[str] = []

    def _through_reader(self, read: Callable[[], T]) -> T:
        start = self._reader.offset = self.pos
        found = read()
        self._own_text.append(self._reader.text[self._unclaimed : start])
        self._unclaimed = self._reader.offset
        self._resume_from(self._unclaimed)
        return found

    def keywords(self) -> set[str]:
        """The words that xDSL's parser has consumed itself."""
        text = " ".join([*self._own_text, self._reader.text[self._unclaimed : self.pos]])
        return set(_KEYWORD.findall(text)) - {""}

    def parse_optional_type(self) -> Any:
        self._reader.offset = self.pos
        return self._through_reader(self._reader.type) if self._reader.at_type() else None

    def parse_optional_attribute(self) -> Attribute | None:
        reader = self._reader
        reader.offset = self.pos
        starts = reader.at(_ATTRIBUTE_STARTS) and not reader.at("->")
        if reader.at(('"', "#")):
            return self._through_reader(self._untyped_attribute)
        if starts or reader.at_type() or _ATTRIBUTE_WORD.fullmatch(reader.peek_word() or ""):
            return self._through_reader(reader.attribute)
        return None

    def _untyped_attribute(self) -> Attribute:
        """To xDSL a `: type` after an attribute is the op's, unless its class takes it."""
        reader, start = self._reader, self.pos
        untyped = reader.attribute(NoneType())
        end = reader.offset
        if isinstance(untyped, OpaqueAttribute) and reader.accept(":") and reader.at_type():
            reader.offset = start
            if not isinstance(typed := reader.attribute(), OpaqueAttribute):
                return typed
        reader.offset = end
        return untyped

    def parse_optional_dictionary_attr_dict(self) -> dict[str, Attribute]:
        if self._current_token.kind is not MLIRTokenKind.L_BRACE:
            return {}
        return self._through_reader(self._reader.dictionary)

    def parse_dense_int_or_fp_elements_attr(self, type: Any) -> Any:
        return self._through_reader(lambda: self._reader.attribute(type))

    def resolve_operand(self, operand: UnresolvedOperand, type: Any) -> SSAValue[Any]:
        name = f"{operand.span.text}#{operand.index}"
        return self._reader._scopes.use(name, type, operand.span.start)

    def parse_optional_operand(self, type: Any = None) -> Any:
        if type is None:
            return self._parse_optional_operand_without_type()
        operand = self.parse_optional_unresolved_operand()
        return operand and self.resolve_operand(operand, type)

    def _parse_optional_operand_without_type(self) -> SSAValue | None:
        operand = self.parse_optional_unresolved_operand()
        if operand is None:
            return None
        name = f"{operand.span.text}#{operand.index}".removesuffix("#0")
        value = self._reader._scopes.values.get(name)
        return value or self.raise_error(f"the value {name} is not defined yet", operand.span)

    def parse_optional_successor(self) -> Block | None:
        if self._current_token.kind is not MLIRTokenKind.CARET_IDENT:
            return None
        return self._through_reader(self._reader.successor)

    def parse_optional_region(
        self, arguments: Sequence[Parser.Argument] | None = None
    ) -> Region | None:
        if self._current_token.kind is not MLIRTokenKind.L_BRACE:
            return None
        declared = []
        for each in arguments or ():
            self._reader.offset = each.name.start
            declared.append(self._reader.argument(each.type))
        region = self._through_reader(lambda: self._reader.region(declared))
        if arguments is not None and region.first_block is None:
            region.add_block(Block())
        for index, each in enumerate(arguments or ()):
            if each.location is not None:
                region.blocks[0].args[index].location = each.location
        return region


class _HeadPrinter(Printer):
    def print_region(self, *arguments: Any, **options: Any) -> None:
        """Our reader read the regions, so they need no check."""


def read_with_xdsl(reader: Reader, cls: type[Operation]) -> Operation | KildallError:
    """The op whose name the reader has just passed, or else why xDSL cannot read it."""
    try:
        bridge = _Bridge(reader)
        op = cls.parse(bridge)
        reader.offset = bridge.pos
        if not is_imitation(cls):
            return op
        printed = StringIO()
        op.print(_HeadPrinter(printed))
        # A keyword that xDSL does not print again may be the default of a property.
        values = " ".join(map(attribute_text, op.properties.values()))
        words = _KEYWORD.findall(f"{printed.getvalue()}\n{values}")
        kept = {*words, *op.properties, *op.attributes, *_PUNCTUATION}
        if lost := sorted(bridge.keywords() - kept):
            return KildallError(f"xDSL would drop '{lost[0]}'")
        for entries in (op.properties, op.attributes):
            for theirs, mlirs in MISNAMED.get(op.name, {}).items():
                if theirs in entries:
                    op.properties[mlirs] = entries.pop(theirs)
        return op
    except KildallError:
        raise
    except ParseError as error:
        return KildallError(
            error.msg, reader.source.position(min(error.span.start, len(reader.text)))
        )
    except Exception as error:  # xDSL's parsers raise errors of every kind.
        return KildallError(str(error).strip().partition("\n")[0] or type(error).__name__)
