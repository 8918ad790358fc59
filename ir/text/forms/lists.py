"""Lists that several dialects spell alike: indices of which some are values, and switch cases."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from xdsl.dialects.builtin import IntegerType, VectorType, i32, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...adapter.nodes import successors_of
from ...attributes import attribute_type, dense_attr, dense_bits
from ...attributes.literals import dense_array
from ...attributes.numbers import integer_value
from ..reader import Reader
from ..syntax import Draft, OpSyntax, Unwritable, require
from ..writer import Writer
from .codecs import integers_of, read_integer
from .elements import Element, Reading, Writing, split_segments

SEGMENTS = "operandSegmentSizes"
_CASE_SEGMENTS = "case_operand_segments"


@lru_cache(maxsize=1024)
def sizes_attr(*sizes: int) -> Attribute:
    """One object for equal sizes, so that the writer can reuse the text of an op that has them."""
    return dense_array(sizes, i32)


def segment_sizes(*sizes: int) -> dict[str, Attribute]:
    """The property that says how an op's operands are grouped."""
    return {SEGMENTS: sizes_attr(*sizes)}


class MixedIndices(Element):
    """`[%a, 4]`. A property holds the numbers, with the lowest of its type for each value."""

    def __init__(
        self, values: str, numbers: str, type: IntegerType = i64, *, brackets: str = "[]"
    ) -> None:
        self._values, self._numbers, self._type = values, numbers, type
        self._opener, self._closer = brackets
        self._dynamic = -(1 << type.bitwidth - 1)
        self.operands = (f"{values}*",)
        self.properties = (numbers,)

    def starts(self, reader: Reader) -> bool:
        return reader.at(self._opener)

    def is_present(self, writing: Writing) -> bool:
        return bool(writing.values[self._values]) or self._numbers in writing.properties

    def read(self, reader: Reader, reading: Reading) -> None:
        uses = reading.uses[self._values] = []

        def index() -> int:
            if not reader.at("%"):
                return read_integer(reader, self._type)
            uses.append(reader.operand())
            return self._dynamic

        numbers = reader.enclosed(self._opener, index)
        reading.properties[self._numbers] = dense_array(numbers, self._type)

    def write(self, writer: Writer, writing: Writing) -> str:
        numbers = integers_of(writing.properties.get(self._numbers), self._type)
        require(numbers.count(self._dynamic) == len(writing.values[self._values]))
        names = map(writer.value, writing.values[self._values])
        items = ", ".join([next(names) if n == self._dynamic else str(n) for n in numbers])
        return self._opener + items + self._closer


def _write_edge(writer: Writer, block: Block, values: Sequence[SSAValue]) -> str:
    return writer.successor(block) + (f"({writer.typed_values(values)})" if values else "")


def switch_form(
    name: str, cases: str, *, default_first: bool = False, properties: str = ""
) -> OpSyntax:
    """`%x : i32, [default: ^a, 1: ^b(%y : f32)]`, with the numbers in the property `cases`.

    With `default_first`, the default stands before the bracket and has no keyword.
    """

    def read(reader: Reader, draft: Draft) -> None:
        start = reader.offset
        selector = reader.operand()
        reader.expect(":")
        type = reader.type()
        if not isinstance(type, IntegerType):
            reader.fail("a switch needs an integer", start)
        draft.operands += reader.resolve([selector], [type])
        sizes: list[int] = []

        def edge() -> None:
            draft.successors.append(reader.successor())
            values = []
            if reader.accept("("):
                values = reader.typed_operands()
                reader.expect(")")
            draft.operands += values
            sizes.append(len(values))

        def case() -> int:
            number = reader.integer() & (1 << type.bitwidth) - 1
            reader.expect(":")
            edge()
            return number

        reader.expect(",")
        if default_first:
            edge()
            numbers = reader.enclosed("[", case)
        else:
            reader.expect("[")
            reader.expect_word("default")
            reader.expect(":")
            edge()
            numbers = reader.separated(case) if reader.accept(",") else []
            reader.expect("]")
        if numbers:
            draft.properties[cases] = dense_attr(VectorType(type, [len(numbers)]), numbers)
        draft.properties[_CASE_SEGMENTS] = dense_array(sizes[1:], i32)
        draft.properties |= segment_sizes(1, sizes[0], sum(sizes[1:]))
        draft.attributes = reader.attributes()

    def write(writer: Writer, op: Operation) -> str:
        selector, passed, others = split_segments(op.operands, op.properties.get(SEGMENTS), 3)
        require(len(selector) == 1 and successors_of(op) and not op.results)
        # MLIR 22 cannot read `%r#0` on some edges: cf's default, and the cases of llvm.
        require("#" not in writer.values([*passed, *others]))
        default, *blocks = successors_of(op)
        groups = split_segments(others, op.properties.get(_CASE_SEGMENTS), len(blocks))
        numbers = _case_numbers(op.properties.get(cases), selector[0].type, len(blocks))
        rows = [
            f"{number}: {_write_edge(writer, block, values)}"
            for number, block, values in zip(numbers, blocks, groups, strict=True)
        ]
        text, edge = f" {writer.typed_values(selector)}, ", _write_edge(writer, default, passed)
        if default_first:
            text += f"{edge} "
        else:
            rows.insert(0, f"default: {edge}")
        body = ",".join(f"{writer.line_break}  {row}" for row in rows)
        return f"{text}[{body}{writer.line_break}]{writer.attributes(op, shown)}"

    shown = (cases, _CASE_SEGMENTS, SEGMENTS)
    return OpSyntax(name, read, write, properties=(*shown, *properties.split()), successors=None)


def _case_numbers(cases: Attribute | None, type: Attribute, count: int) -> list[int]:
    # MLIR reads the numbers as 64 bits.
    require(isinstance(type, IntegerType) and type.bitwidth <= 64)
    if cases is None and not count:
        return []
    bits = None if cases is None else dense_bits(cases)
    if cases is None or not bits or attribute_type(cases) != VectorType(type, [count]):
        raise Unwritable
    numbers = [integer_value(integer_value(each, type), i64) for each in bits]
    return numbers * (count // len(numbers))
