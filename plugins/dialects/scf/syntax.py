"""The irregular custom forms of the scf dialect."""

from __future__ import annotations

from xdsl.dialects.builtin import UnitAttr, i1, i64
from xdsl.ir import Operation

from ....ir.text import Draft, OpSyntax, Reader, Writer
from ....ir.text.forms import (
    INDEX,
    Flag,
    dense_array,
    form,
    integers_of,
    require,
)
from ..common.syntax import (
    Results,
    bind,
    declared_arguments,
    read_arms,
    read_assignments,
    read_carried,
    types_of,
    write_arms,
    write_assignments,
    write_carried,
)
from .parallel_syntax import PARALLEL_FORMS

_YIELD = "scf.yield"


def _read_if(reader: Reader, draft: Draft) -> None:
    draft.operands = reader.resolve([reader.operand()], [i1])
    read_arms(reader, draft, _YIELD)


def _write_if(writer: Writer, op: Operation) -> str:
    require(types_of(op.operands) == [i1])
    return f" {writer.values(op.operands)}{write_arms(writer, op, _YIELD)}{writer.attributes(op)}"


def _read_for(reader: Reader, draft: Draft) -> None:
    if reader.accept_word("unsigned"):
        draft.properties["unsignedCmp"] = UnitAttr()
    counter = reader.argument(INDEX)
    reader.expect("=")
    bounds = [reader.operand()]
    for word in ("to", "step"):
        reader.expect_word(word)
        bounds.append(reader.operand())
    arguments, initial = read_carried(reader, draft)
    type = reader.type() if reader.accept(":") else INDEX
    draft.operands = reader.resolve(bounds, [type] * 3) + initial
    draft.regions = [reader.region([counter._replace(type=type), *arguments], terminator=_YIELD)]
    draft.attributes = reader.attributes()


def _write_for(writer: Writer, op: Operation) -> str:
    arguments, operands = declared_arguments(writer, op.regions[0]), tuple(op.operands)
    require(arguments and types_of(operands[:3]) == [arguments[0].type] * 3)
    require(op.properties.get("unsignedCmp", UnitAttr()) == UnitAttr())
    counter, lower, upper, step = map(writer.value, (arguments[0], *operands[:3]))
    return (
        f"{' unsigned' if 'unsignedCmp' in op.properties else ''}"
        f" {counter} = {lower} to {upper} step {step}"
        f"{write_carried(writer, op, arguments[1:], operands[3:])}"
        f"{'' if arguments[0].type == INDEX else ' : ' + writer.types(arguments[:1])}"
        f" {writer.region(op.regions[0], declared=True, terminator=_YIELD)}"
        f"{writer.attributes(op, ('unsignedCmp',))}"
    )


def _read_while(reader: Reader, draft: Draft) -> None:
    assignments = read_assignments(reader) if reader.at("(") else []
    reader.expect(":")
    inputs, draft.result_types = reader.signature()
    arguments, draft.operands = bind(reader, assignments, inputs)
    draft.regions.append(reader.region(arguments))
    reader.expect_word("do")
    draft.regions.append(reader.region())
    draft.attributes = reader.attributes(keyword=True)


def _write_while(writer: Writer, op: Operation) -> str:
    before, after = op.regions
    assignments = write_assignments(writer, declared_arguments(writer, before), op.operands)
    require(before.first_block and before.first_block.first_op)
    return (
        f"{' ' + assignments if op.operands else ''}"
        f" : ({writer.types(op.operands)}) -> {writer.result_types(op.results)}"
        f" {writer.region(before, declared=True)} do {writer.region(after)}"
        f"{writer.attributes(op, keyword=True)}"
    )


def _read_index_switch(reader: Reader, draft: Draft) -> None:
    draft.operands = reader.resolve([reader.operand()], [INDEX])
    draft.attributes = reader.attributes()
    if reader.accept("->"):
        draft.result_types = reader.types()
    numbers: list[int] = []
    while reader.accept_word("case"):
        numbers.append(reader.integer())
        draft.regions.append(reader.region(terminator=_YIELD))
    reader.expect_word("default")
    draft.regions.insert(0, reader.region(terminator=_YIELD))
    draft.properties["cases"] = dense_array(numbers, i64)


def _write_index_switch(writer: Writer, op: Operation) -> str:
    labels = [f"case {number}" for number in integers_of(op.properties.get("cases"), i64)]
    require(types_of(op.operands) == [INDEX] and len(op.regions) == len(labels) + 1)
    text = f" {writer.values(op.operands)}{writer.attributes(op, ('cases',))}"
    if op.results:
        text += f" -> {writer.types(op.results)}"
    arms = zip([*labels, "default"], [*op.regions[1:], op.regions[0]], strict=True)
    return text + "".join(
        f"{writer.line_break}{label} {writer.region(arm, terminator=_YIELD, implicit=False)}"
        for label, arm in arms
    )


FORMS = [
    *PARALLEL_FORMS,
    OpSyntax("scf.if", _read_if, _write_if, regions=2),
    OpSyntax("scf.for", _read_for, _write_for, regions=1),
    OpSyntax("scf.while", _read_while, _write_while, regions=2),
    OpSyntax("scf.index_switch", _read_index_switch, _write_index_switch, regions=None),
    *form(
        "scf.execute_region",
        Results(),
        " {$no_inline} region attr-dict",
        codecs={"no_inline": Flag("no_inline")},
    ),
]
