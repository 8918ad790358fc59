"""The parts of custom forms that several dialects spell alike."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from xdsl.dialects.builtin import i32
from xdsl.ir import Attribute, BlockArgument, Operation, Region, SSAValue

from ....ir.text import Argument, Draft, Operand, Reader, Unwritable, Writer
from ....ir.text.forms import (
    INDEX,
    Element,
    Integer,
    Keyword,
    Reading,
    Writing,
    require,
)

PREFETCH = ", $isWrite, locality<$localityHint>, $isDataCache"
PREFETCH_CODECS = {
    "isWrite": Keyword({"read": "false", "write": "true"}),
    "localityHint": Integer(i32),
    "isDataCache": Keyword({"instr": "false", "data": "true"}),
}


def types_of(values: Sequence[SSAValue]) -> list[Attribute]:
    return [value.type for value in values]


def are_indices(values: Iterable[SSAValue]) -> bool:
    return all(value.type == INDEX for value in values)


def resolve_indices(reader: Reader, operands: Sequence[Operand]) -> list[SSAValue]:
    return reader.resolve(operands, [INDEX] * len(operands))


def read_counter(reader: Reader) -> Argument:
    return reader.with_location(reader.argument(INDEX))


def read_assignments(reader: Reader) -> list[tuple[Argument, Operand]]:
    """`(%a = %x, %b = %y)`. The types come later."""

    def assignment() -> tuple[Argument, Operand]:
        argument = read_counter(reader)
        reader.expect("=")
        return argument, reader.operand()

    return reader.enclosed("(", assignment)


def bind(
    reader: Reader, assignments: Sequence[tuple[Argument, Operand]], types: Sequence[Attribute]
) -> tuple[list[Argument], list[SSAValue]]:
    values = reader.resolve([operand for _, operand in assignments], types)
    pairs = zip(assignments, types, strict=True)
    return [argument._replace(type=type) for (argument, _), type in pairs], values


def write_assignments(
    writer: Writer, arguments: Sequence[SSAValue], values: Sequence[SSAValue]
) -> str:
    require(types_of(arguments) == types_of(values))
    pairs = zip(arguments, values, strict=True)
    return f"({', '.join(f'{writer.value(a)} = {writer.value(v)}' for a, v in pairs)})"


def declared_arguments(writer: Writer, region: Region) -> Sequence[BlockArgument]:
    """The arguments of a region, for a form that declares them and has no place for locations."""
    entry = region.first_block
    if entry is None or any(map(writer.location, entry.args)):
        raise Unwritable
    return entry.args


def read_carried(reader: Reader, draft: Draft) -> tuple[list[Argument], list[SSAValue]]:
    """An optional `iter_args(%a = %x) -> (i32)`, which also gives the op its results."""
    if not reader.accept_word("iter_args"):
        return [], []
    assignments = read_assignments(reader)
    reader.expect("->")
    draft.result_types = reader.result_types()
    return bind(reader, assignments, draft.result_types)


def write_carried(
    writer: Writer, op: Operation, arguments: Sequence[SSAValue], values: Sequence[SSAValue]
) -> str:
    assignments = write_assignments(writer, arguments, values)
    require(types_of(op.results) == types_of(values))
    return f" iter_args{assignments}{write_results(writer, op)}" if values else ""


def read_results(reader: Reader, draft: Draft) -> None:
    if reader.accept("->"):
        draft.result_types = reader.result_types()


def write_results(writer: Writer, op: Operation) -> str:
    return f" -> ({writer.types(op.results)})" if op.results else ""


class Results(Element):
    """An optional `-> i32` or `-> (i32, f32)`."""

    results = ("results*",)

    def read(self, reader: Reader, reading: Reading) -> None:
        reading.types["results"] = reader.result_types() if reader.accept("->") else []

    def write(self, writer: Writer, writing: Writing) -> str:
        return write_results(writer, writing.op).lstrip()


class InferredResults(Element):
    """Any number of results, whose types follow from those of the operands called `name`."""

    results = ("results*",)

    def __init__(
        self, name: str, infer: Callable[[Sequence[Attribute]], Sequence[Attribute] | None]
    ) -> None:
        self._name, self._infer = name, infer

    def read(self, reader: Reader, reading: Reading) -> None:
        types = self._infer(reading.types.get(self._name, ()))
        if types is None:
            uses = reading.uses[self._name]
            reader.fail("this op cannot take such operands", uses[0].offset if uses else None)
        reading.types["results"] = list(types)

    def write(self, writer: Writer, writing: Writing) -> str:
        require(self._infer(types_of(writing.values[self._name])) == types_of(writing.op.results))
        return ""


def read_arms(reader: Reader, draft: Draft, terminator: str) -> None:
    """`-> (i32) {...} else {...} {attributes}`."""
    read_results(reader, draft)
    draft.regions.append(reader.region(terminator=terminator))
    has_else = reader.accept_word("else")
    draft.regions.append(reader.region(terminator=terminator) if has_else else Region())
    draft.attributes = reader.attributes()


def write_arms(writer: Writer, op: Operation, terminator: str) -> str:
    arms = op.regions if op.regions[1].first_block else op.regions[:1]
    require(not any(declared_arguments(writer, arm) for arm in arms))
    texts = [writer.region(arm, declared=True, terminator=terminator) for arm in arms]
    return f"{write_results(writer, op)} {' else '.join(texts)}"
