"""The custom forms of the commonest ops of the linalg dialect."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from xdsl.dialects.builtin import AnyFloat, ArrayAttr, DictionaryAttr, IntegerType, StringAttr, i64
from xdsl.ir import Block, Operation, Region, SSAValue

from ....ir.attributes import attribute_text, parse_attribute
from ....ir.text import Draft, OpSyntax, Reader, Unwritable, Writer
from ....ir.text.forms import (
    SEGMENTS,
    Integer,
    IntegerArray,
    element_type,
    form,
    parameters_of,
    require,
    segment_sizes,
    split_segments,
)
from ..common.syntax import read_results

_ITERATOR = "#linalg.iterator_type"
_GENERIC_PROPERTIES = ("indexing_maps", "iterator_types", "doc", "library_call", SEGMENTS)


def _read_group(reader: Reader, word: str) -> list[SSAValue]:
    """An optional `ins(%a : f32)` or `outs(...)`."""
    if not reader.accept_word(word):
        return []
    reader.expect("(")
    values = reader.typed_operands()
    reader.expect(")")
    return values


def _read_operands(reader: Reader, draft: Draft) -> None:
    inputs, outputs = _read_group(reader, "ins"), _read_group(reader, "outs")
    draft.operands = inputs + outputs
    draft.properties |= segment_sizes(len(inputs), len(outputs))


def _read_generic(reader: Reader, draft: Draft) -> None:
    start = reader.offset
    traits = reader.attribute()
    draft.attributes = dict(traits.data) if isinstance(traits, DictionaryAttr) else {}
    iterators = draft.attributes.get("iterator_types")
    if not isinstance(iterators, ArrayAttr):
        reader.fail("expected a dictionary that holds 'iterator_types'", start)
    draft.attributes["iterator_types"] = ArrayAttr(
        reader.dialect_item(f"{_ITERATOR}<{each.data}>")
        if isinstance(each, StringAttr) and each.data.isalpha()
        else each
        for each in iterators.data
    )
    _read_operands(reader, draft)
    if reader.accept_word("attrs"):
        reader.expect("=")
        draft.attributes |= reader.dictionary()
    draft.regions = [reader.region()]
    read_results(reader, draft)


def _write_generic(writer: Writer, op: Operation) -> str:
    groups = split_segments(op.operands, op.properties.get(SEGMENTS), 2)
    iterators = op.properties.get("iterator_types")
    if not isinstance(iterators, ArrayAttr):
        raise Unwritable
    kinds = [attribute_text(each) for each in iterators.data]
    require(all(kind.startswith(f"{_ITERATOR}<") for kind in kinds))
    traits = {name: writer.attribute(value) for name, value in op.properties.items()}
    traits["iterator_types"] = "[" + ", ".join(f'"{parameters_of(k)[0]}"' for k in kinds) + "]"
    del traits[SEGMENTS]
    text = " {" + ", ".join(f"{name} = {value}" for name, value in traits.items()) + "}"
    for word, values in zip(("ins", "outs"), groups, strict=True):
        if values:
            text += f" {word}({writer.typed_values(values)})"
    if attributes := writer.attributes(op, _GENERIC_PROPERTIES):
        text += f" attrs ={attributes}"
    text += f" {writer.region(op.regions[0])}"
    return f"{text} -> {writer.result_types(op.results)}" if op.results else text


def _read_reduce(reader: Reader, draft: Draft) -> None:
    inputs, outputs = _read_group(reader, "ins"), _read_group(reader, "outs")
    draft.operands = inputs + outputs
    draft.result_types = [v.type for v in outputs if attribute_text(v.type).startswith("tensor")]
    reader.expect_word("dimensions")
    reader.expect("=")
    draft.properties["dimensions"] = IntegerArray(i64).read(reader)
    draft.attributes = reader.attributes()
    arguments = reader.enclosed("(", lambda: reader.with_location(reader.argument()))
    draft.regions = [reader.region(arguments)]


def _read_named(reader: Reader, draft: Draft, *, maps: Sequence[str] = ()) -> None:
    """An op whose body goes unsaid: a matrix product if it has `maps`, else a fill or a copy."""
    start = reader.offset
    if maps and reader.accept_word("indexing_maps"):
        reader.expect("=")
        draft.properties["indexing_maps"] = reader.attribute()
    draft.attributes = reader.attributes()
    if maps and "indexing_maps" not in draft.properties | draft.attributes:
        draft.properties["indexing_maps"] = ArrayAttr(map(parse_attribute, maps))
    _read_operands(reader, draft)
    draft.attributes |= reader.attributes()
    read_results(reader, draft)
    types = [element_type(value.type) or value.type for value in draft.operands]
    is_float = bool(types) and isinstance(types[0], AnyFloat)
    is_integer = bool(types) and isinstance(types[0], IntegerType) and types[0].bitwidth > 1
    if types != types[:1] * (3 if maps else 2) or (maps and not is_float and not is_integer):
        reader.fail("without mlir-opt, this op needs operands of one numeric element type", start)
    body = Block(arg_types=types)

    def add(name: str, *operands: SSAValue) -> Operation:
        op = reader.implied_op(name, operands, [] if name == "linalg.yield" else types[:1], start)
        body.add_op(op)
        return op

    value: SSAValue = body.args[0]
    if maps:
        suffix = "f" if is_float else "i"
        product = add(f"arith.mul{suffix}", *body.args[:2])
        (value,) = add(f"arith.add{suffix}", body.args[2], *product.results).results
    add("linalg.yield", value)
    draft.regions = [Region(body)]


def _product(name: str, dimensions: str, *results: str) -> OpSyntax:
    maps = [f"affine_map<({dimensions}) -> ({each})>" for each in results]
    read = partial(_read_named, maps=maps)
    return OpSyntax(f"linalg.{name}", read, properties=["indexing_maps", "cast", SEGMENTS])


FORMS = [
    OpSyntax(
        "linalg.generic", _read_generic, _write_generic, properties=_GENERIC_PROPERTIES, regions=1
    ),
    *form("linalg.yield", "%values* attr-dict {: type(values)}"),
    *form("linalg.index", "$dim attr-dict : type(result)", codecs={"dim": Integer(i64)}),
    # These are written in generic form, which shows the body that a pass may have changed.
    OpSyntax("linalg.reduce", _read_reduce, properties=["dimensions"]),
    OpSyntax("linalg.fill", _read_named, properties=[SEGMENTS]),
    OpSyntax("linalg.copy", _read_named, properties=["cast", SEGMENTS]),
    _product("matmul", "m, n, k", "m, k", "k, n", "m, n"),
    _product("batch_matmul", "b, m, n, k", "b, m, k", "b, k, n", "b, m, n"),
]
