"""The custom forms of the linalg ops that have a body, which most of them leave unsaid."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import partial

from xdsl.dialects.builtin import (
    AffineMapAttr,
    ArrayAttr,
    DictionaryAttr,
    MemRefType,
    StringAttr,
    TensorType,
    i64,
)
from xdsl.ir import Attribute, Operation, SSAValue

from ....ir.adapter.nodes import op_name
from ....ir.attributes import parse_attribute
from ....ir.text import Argument, Draft, OpSyntax, Reader, Unwritable, Writer, source_name
from ....ir.text.forms import (
    SEGMENTS,
    IntegerArray,
    form,
    require,
    segment_sizes,
    split_segments,
)
from ..common.syntax import read_results, types_of
from .bodies import BODIES, ELEMENTWISE
from .expansion import YIELD, Step
from .implied import (
    CASTS,
    cases,
    elements_of,
    imply_body,
    imply_steps,
    only_block,
    require_body,
    require_steps,
)

_MAPS = "indexing_maps"
_INTEGERS = IntegerArray(i64)
_DOTTED_NAME = re.compile(r"[A-Za-z_][\w$]*\.[\w$.]*", re.ASCII)


_ITERATORS = cases("iterator_type", ("parallel", "reduction"))
_KINDS = cases("elementwise_kind", tuple(ELEMENTWISE))


# Operands and attributes


def _merge(reader: Reader, draft: Draft, entries: Mapping[str, Attribute], start: int) -> None:
    """Add to the op's dictionary, which these forms give in several pieces."""
    for name in entries:
        if name in draft.attributes or name in draft.properties:
            reader.fail(f"the attribute '{name}' is given twice", start)
    draft.attributes |= entries


def _read_attributes(reader: Reader, draft: Draft) -> None:
    start = reader.offset
    _merge(reader, draft, reader.attributes(), start)


def _read_group(reader: Reader, word: str) -> list[SSAValue]:
    if not reader.accept_word(word):
        return []
    reader.expect("(")
    values = reader.typed_operands() or reader.expected("a value")
    reader.expect(")")
    return values


def _read_operands(reader: Reader, draft: Draft) -> tuple[list[SSAValue], list[SSAValue]]:
    """`<{properties}> {attributes} ins(%a : f32) outs(%b : tensor<f32>)`, all of them optional."""
    start = reader.offset
    if reader.accept("<"):
        properties = reader.dictionary()
        reader.expect(">")
        _merge(reader, draft, properties, start)
        draft.properties |= {name: draft.attributes.pop(name) for name in properties}
    _read_attributes(reader, draft)
    inputs, outputs = _read_group(reader, "ins"), _read_group(reader, "outs")
    draft.operands = inputs + outputs
    return inputs, outputs


def _read_segments(reader: Reader, draft: Draft) -> tuple[int, int]:
    start = reader.offset
    inputs, outputs = map(len, _read_operands(reader, draft))
    _merge(reader, draft, segment_sizes(inputs, outputs), start)
    return inputs, outputs


def _write_operands(writer: Writer, inputs: Sequence[SSAValue], outputs: Sequence[SSAValue]) -> str:
    groups = (("ins", inputs), ("outs", outputs))
    return "".join(f" {word}({writer.typed_values(values)})" for word, values in groups if values)


def _write_results(writer: Writer, op: Operation) -> str:
    return f" -> {writer.result_types(op.results)}" if op.results else ""


# Named ops

_PRODUCT_MAPS = {
    "linalg.matmul": ("m, n, k", "m, k", "k, n", "m, n"),
    "linalg.batch_matmul": ("b, m, n, k", "b, m, k", "b, k, n", "b, m, n"),
    "linalg.batch_reduce_matmul": ("b, m, n, k", "b, m, k", "b, k, n", "m, n"),
}
_MAPPED = (*_PRODUCT_MAPS, "linalg.contract", "linalg.elementwise")
_CASTING = (*_PRODUCT_MAPS, "linalg.contract", "linalg.copy")


def _default_maps(name: str, operands: Sequence[SSAValue]) -> Attribute | None:
    if name == "linalg.elementwise" and isinstance(
        type := operands[-1].type, TensorType | MemRefType
    ):
        dimensions = ", ".join(f"d{each}" for each in range(type.get_num_dims()))
        results = [dimensions] * len(operands)
    elif name in _PRODUCT_MAPS:
        dimensions, *results = _PRODUCT_MAPS[name]
    else:
        return None
    return ArrayAttr(parse_attribute(f"affine_map<({dimensions}) -> ({each})>") for each in results)


def _are_maps(maps: Attribute | None) -> bool:
    items = maps.data if isinstance(maps, ArrayAttr) else ()
    return bool(items) and all(isinstance(each, AffineMapAttr) for each in items)


def _read_maps(name: str, reader: Reader, draft: Draft) -> None:
    if name == "linalg.contract":
        reader.expect_word(_MAPS)
    elif not reader.accept_word(_MAPS):
        return
    reader.expect("=")
    start = reader.offset
    # Only these two take an alias for the whole list.
    if name not in ("linalg.matmul", "linalg.contract") and not reader.at("["):
        reader.expected("'['")
    draft.properties[_MAPS] = reader.attribute()
    if not _are_maps(draft.properties[_MAPS]):
        reader.fail("expected a list of affine maps", start)


def _read_named(name: str, reader: Reader, draft: Draft) -> None:
    start, body = reader.offset, BODIES.get(name)
    if body is None:
        reader.expect_word("kind")
        reader.expect("=")
        offset, kind = reader.offset, reader.attribute()
        if kind not in _KINDS:
            reader.fail("expected a kind such as #linalg.elementwise_kind<add>", offset)
        draft.properties["kind"], body = kind, ELEMENTWISE[_KINDS[kind]]
    if name in _MAPPED:
        _read_maps(name, reader, draft)
    inputs, _ = _read_segments(reader, draft)
    _read_attributes(reader, draft)
    read_results(reader, draft)
    if not _has_known_cast(name, draft.attributes | draft.properties):
        reader.fail("'cast' must be #linalg.type_fn<cast_signed> or <cast_unsigned>", start)
    imply_body(reader, draft, body, inputs, start)
    if name in _MAPPED and _MAPS not in draft.properties:
        maps = _default_maps(name, draft.operands)
        if maps is None:
            reader.fail("this op's output must be a memref or a ranked tensor", start)
        _merge(reader, draft, {_MAPS: maps}, start)


def _has_known_cast(name: str, entries: Mapping[str, Attribute]) -> bool:
    return name not in _CASTING or "cast" not in entries or entries["cast"] in CASTS


def _write_named(name: str, writer: Writer, op: Operation) -> str:
    inputs, outputs = split_segments(op.operands, op.properties.get(SEGMENTS), 2)
    text, body = "", BODIES.get(name)
    if body is None:
        kind = op.properties.get("kind")
        if kind is None or kind not in _KINDS:
            raise Unwritable
        text, body = f" kind = {writer.attribute(kind)}", ELEMENTWISE[_KINDS[kind]]
    require(_has_known_cast(name, op.properties))
    require_body(writer, op, body, len(inputs))
    if name in _MAPPED:
        maps = op.properties.get(_MAPS)
        if not isinstance(maps, ArrayAttr) or not _are_maps(maps):
            raise Unwritable
        if maps != _default_maps(name, op.operands):
            text += f" {_MAPS} = [{', '.join(map(writer.attribute, maps.data))}]"
    text += writer.attributes(op, (SEGMENTS, _MAPS, "kind"))
    return text + _write_operands(writer, inputs, outputs) + _write_results(writer, op)


# Ops whose results follow from their outputs


def _tensor_types(outputs: Sequence[SSAValue]) -> list[Attribute]:
    return [type for type in types_of(outputs) if isinstance(type, TensorType)]


def _read_destined(reader: Reader, draft: Draft, integers: str | None) -> int:
    """`ins(...) outs(...) integers = [0, 1] {attributes}`. Returns the number of inputs."""
    inputs, outputs = _read_operands(reader, draft)
    draft.result_types = _tensor_types(outputs)
    if integers:
        start = reader.offset
        reader.expect_word(integers)
        reader.expect("=")
        _merge(reader, draft, {integers: _INTEGERS.read(reader)}, start)
    _read_attributes(reader, draft)
    return len(inputs)


def _write_destined(writer: Writer, op: Operation, inputs: int, integers: str | None) -> str:
    operands = tuple(op.operands)
    require(operands and types_of(op.results) == _tensor_types(operands[inputs:]))
    text = _write_operands(writer, operands[:inputs], operands[inputs:])
    if integers:
        require(integers in op.properties)
        text += f" {integers} = {_INTEGERS.write(writer, op.properties[integers])}"
    return text + writer.attributes(op, [integers])


def _rearrangement(name: str, integers: str) -> OpSyntax:
    def read(reader: Reader, draft: Draft) -> None:
        start = reader.offset
        imply_body(reader, draft, BODIES[name], _read_destined(reader, draft, integers), start)

    def write(writer: Writer, op: Operation) -> str:
        require_body(writer, op, BODIES[name], 1)
        return _write_destined(writer, op, 1, integers)

    return OpSyntax(name, read, write, regions=1)


def _short_body(
    payload: str, attributes: Mapping[str, Attribute], operands: Sequence[SSAValue], reduces: bool
) -> list[Step]:
    """One op on the inputs, which in a reduction follow the accumulator."""
    *inputs, output = range(len(operands))
    arguments = [output, *inputs] if reduces else inputs
    step = Step(payload, arguments, elements_of(operands[-1:]), attributes)
    return [step, Step(YIELD, [len(operands)])]


def _read_argument(reader: Reader) -> Argument:
    argument = reader.argument()
    reader.attributes()  # MLIR drops them too.
    return reader.with_location(argument)


def _read_applied(reader: Reader, draft: Draft, *, reduces: bool) -> None:
    """`linalg.map` or `reduce`: with `{ op }` first in the short form, or else a region last."""
    start, payload, attributes = reader.offset, None, {}
    if reader.accept("{"):
        offset, payload = reader.offset, reader.word("an op")
        if "." not in payload:
            reader.fail("expected the name of an op, with its dialect", offset)
        attributes = reader.attributes()
        reader.expect("}")
    inputs = _read_destined(reader, draft, "dimensions" if reduces else None)
    if payload is None:
        draft.regions = [reader.region(reader.enclosed("(", lambda: _read_argument(reader)))]
    elif len(draft.operands) != inputs + 1:
        reader.fail("the short form of this op takes 1 in 'outs'", start)
    else:
        imply_steps(reader, draft, _short_body(payload, attributes, draft.operands, reduces), start)


def _write_short(writer: Writer, op: Operation, inputs: int, reduces: bool) -> str:
    block = only_block(op)
    payload = block.first_op
    if payload is None or len(op.operands) != inputs + 1:
        raise Unwritable
    # The long form keeps the names that the user gave.
    require(not any(map(source_name, [*block.args, *payload.results])))
    name, attributes = op_name(payload), writer.implied_attributes(payload)
    require(_DOTTED_NAME.fullmatch(name))
    require_steps(writer, op, _short_body(name, attributes, op.operands, reduces))
    dictionary = f" {writer.attribute(DictionaryAttr(attributes))}" if attributes else ""
    return f" {{ {name}{dictionary} }}"


def _write_applied(writer: Writer, op: Operation, *, reduces: bool) -> str:
    inputs = len(op.operands) // 2 if reduces else len(op.operands) - 1
    text = _write_destined(writer, op, inputs, "dimensions" if reduces else None)
    try:
        return _write_short(writer, op, inputs, reduces) + text
    except Unwritable:
        pass
    entry = op.regions[0].first_block
    if entry is None or not entry.args:
        raise Unwritable
    arguments = ", ".join(
        f"{writer.value(each)}: {writer.attribute(each.type)}{writer.location(each)}"
        for each in entry.args
    )
    return f"{text} ({arguments}) {writer.region(op.regions[0], declared=True)}"


def _applied(name: str, *, reduces: bool) -> OpSyntax:
    read, write = partial(_read_applied, reduces=reduces), partial(_write_applied, reduces=reduces)
    return OpSyntax(name, read, write, regions=1)


# linalg.generic


def _read_generic(reader: Reader, draft: Draft) -> None:
    start = reader.offset
    traits = reader.attribute()
    draft.attributes = dict(traits.data) if isinstance(traits, DictionaryAttr) else {}
    iterators = draft.attributes.get("iterator_types")
    if not isinstance(iterators, ArrayAttr):
        reader.fail("expected a dictionary that holds 'iterator_types'", start)
    kinds = {StringAttr(word): kind for kind, word in _ITERATORS.items()}
    if not all(each in kinds for each in iterators.data):
        reader.fail('each of the \'iterator_types\' must be "parallel" or "reduction"', start)
    draft.attributes["iterator_types"] = ArrayAttr(kinds[each] for each in iterators.data)
    _read_segments(reader, draft)
    if reader.accept_word("attrs"):
        reader.expect("=")
        _read_attributes(reader, draft)
    draft.regions = [reader.region()]
    read_results(reader, draft)


def _write_generic(writer: Writer, op: Operation) -> str:
    inputs, outputs = split_segments(op.operands, op.properties.get(SEGMENTS), 2)
    iterators = op.properties.get("iterator_types")
    # With no operands, the region would be read as a dictionary.
    if not isinstance(iterators, ArrayAttr) or not op.operands:
        raise Unwritable
    require(all(each in _ITERATORS for each in iterators.data))
    traits = {name: writer.attribute(value) for name, value in op.properties.items()}
    traits["iterator_types"] = "[" + ", ".join(f'"{_ITERATORS[k]}"' for k in iterators.data) + "]"
    del traits[SEGMENTS]
    text = " {" + ", ".join(f"{name} = {value}" for name, value in traits.items()) + "}"
    text += _write_operands(writer, inputs, outputs)
    if attributes := writer.attributes(op, op.properties):
        text += f" attrs ={attributes}"
    return f"{text} {writer.region(op.regions[0])}{_write_results(writer, op)}"


_REARRANGEMENTS = {"linalg.transpose": "permutation", "linalg.broadcast": "dimensions"}

FORMS = [
    OpSyntax("linalg.generic", _read_generic, _write_generic, regions=1),
    *form(YIELD, "%values* attr-dict {: type(values)}"),
    _applied("linalg.map", reduces=False),
    _applied("linalg.reduce", reduces=True),
    *(_rearrangement(name, integers) for name, integers in _REARRANGEMENTS.items()),
    *(
        OpSyntax(name, partial(_read_named, name), partial(_write_named, name), regions=1)
        for name in (*BODIES, "linalg.elementwise")
        if name not in _REARRANGEMENTS
    ),
]
