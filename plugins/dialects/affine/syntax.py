"""The irregular custom forms of the affine dialect."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from xdsl.dialects.builtin import AffineMapAttr, AffineSetAttr, IntegerAttr
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.ir.affine import AffineConstantExpr, AffineMap

from ....ir.attributes import integer_attr, parse_attribute
from ....ir.text import Draft, OpSyntax, Reader, Unwritable, Writer
from ....ir.text.forms import (
    INDEX,
    SEGMENTS,
    Integer,
    Keyword,
    MixedIndices,
    form,
    require,
    segment_sizes,
    split_segments,
)
from ..common.syntax import (
    declared_arguments,
    read_arms,
    read_carried,
    read_counter,
    write_arms,
    write_carried,
)
from .access_syntax import ACCESS_FORMS
from .parallel_syntax import PARALLEL_FORM

_YIELD = "affine.yield"
_SYMBOL_MAP = parse_attribute("affine_map<()[s0] -> (s0)>")
_NUMBER = Integer(INDEX)
_LOOP_PROPERTIES = ("lowerBoundMap", "upperBoundMap", "step", SEGMENTS)

_Affine = type[AffineMapAttr] | type[AffineSetAttr]


def _read_applied(
    reader: Reader, kind: _Affine, *, is_loose: bool = False
) -> tuple[Attribute, list[SSAValue]]:
    """A map or a set with its operands: `#map(%i)[%n]`. If loose, only their total matters."""
    start = reader.offset
    applied = reader.attribute()
    if not isinstance(applied, kind):
        reader.fail(f"expected an {kind.name}", start)
    dimensions = reader.enclosed("(", reader.operand)
    symbols = reader.enclosed("[", reader.operand) if reader.at("[") else []
    expected = applied.data.num_dims, applied.data.num_symbols
    if len(dimensions + symbols) != sum(expected) or not (is_loose or len(symbols) == expected[1]):
        reader.fail("this takes {} dimensions and {} symbols".format(*expected), start)
    return applied, reader.resolve(dimensions + symbols, [INDEX] * sum(expected))


def _write_applied(
    writer: Writer, applied: Attribute | None, kind: _Affine, values: Sequence[SSAValue]
) -> str:
    if not isinstance(applied, kind):
        raise Unwritable
    count, values = applied.data.num_dims, tuple(values)
    require([value.type for value in values] == [INDEX] * (count + applied.data.num_symbols))
    symbols = f"[{writer.values(values[count:])}]" if values[count:] else ""
    return f"{writer.attribute(applied)}({writer.values(values[:count])}){symbols}"


def _read_apply(reader: Reader, draft: Draft, *, is_loose: bool = False) -> None:
    draft.properties["map"], draft.operands = _read_applied(
        reader, AffineMapAttr, is_loose=is_loose
    )
    draft.attributes = reader.attributes()
    draft.result_types = [INDEX]


def _write_apply(writer: Writer, op: Operation) -> str:
    require(op.result_types == (INDEX,))
    applied = _write_applied(writer, op.properties.get("map"), AffineMapAttr, op.operands)
    return f" {applied}{writer.attributes(op, ('map',))}"


def _read_if(reader: Reader, draft: Draft) -> None:
    draft.properties["condition"], draft.operands = _read_applied(reader, AffineSetAttr)
    read_arms(reader, draft, _YIELD)


def _write_if(writer: Writer, op: Operation) -> str:
    condition = _write_applied(writer, op.properties.get("condition"), AffineSetAttr, op.operands)
    return f" {condition}{write_arms(writer, op, _YIELD)}{writer.attributes(op, ('condition',))}"


def _read_bound(reader: Reader, combiner: str) -> tuple[Attribute, list[SSAValue]]:
    start = reader.offset
    combined = reader.accept_word(combiner)
    if reader.at("%"):
        return _SYMBOL_MAP, reader.resolve([reader.operand()], [INDEX])
    if _NUMBER.starts(reader):
        number = _NUMBER.read(reader)
        assert isinstance(number, IntegerAttr)
        return AffineMapAttr(AffineMap(0, 0, (AffineConstantExpr(number.value.data),))), []
    bound, values = _read_applied(reader, AffineMapAttr)
    if isinstance(bound, AffineMapAttr) and len(bound.data.results) > 1 and not combined:
        reader.fail(f"a bound with several results needs '{combiner}' before it", start)
    return bound, values


def _write_bound(
    writer: Writer, bound: Attribute | None, values: Sequence[SSAValue], combiner: str
) -> str:
    applied = _write_applied(writer, bound, AffineMapAttr, values)
    assert isinstance(bound, AffineMapAttr)
    results = bound.data.results
    if len(results) != 1:
        return f"{combiner} {applied}"
    if not values and isinstance(results[0], AffineConstantExpr):
        return str(results[0].value)
    return writer.values(values) if bound == _SYMBOL_MAP else applied


def _read_for(reader: Reader, draft: Draft) -> None:
    counter = read_counter(reader)
    reader.expect("=")
    draft.properties["lowerBoundMap"], lower = _read_bound(reader, "max")
    reader.expect_word("to")
    draft.properties["upperBoundMap"], upper = _read_bound(reader, "min")
    has_step = reader.accept_word("step")
    if reader.at("-"):
        reader.fail("the step of an affine loop cannot be negative")
    draft.properties["step"] = _NUMBER.read(reader) if has_step else integer_attr(1, INDEX)
    arguments, initial = read_carried(reader, draft)
    draft.operands = lower + upper + initial
    draft.properties |= segment_sizes(len(lower), len(upper), len(initial))
    draft.regions = [reader.region([counter, *arguments], terminator=_YIELD)]
    draft.attributes = reader.attributes()


def _write_for(writer: Writer, op: Operation) -> str:
    arguments, properties = declared_arguments(writer, op.regions[0]), op.properties
    lower, upper, initial = split_segments(op.operands, properties.get(SEGMENTS), 3)
    require(arguments and arguments[0].type == INDEX and "step" in properties)
    step = _NUMBER.write(writer, properties["step"])
    require(step[0] != "-")
    return (
        f" {writer.value(arguments[0])}"
        f" = {_write_bound(writer, properties.get('lowerBoundMap'), lower, 'max')}"
        f" to {_write_bound(writer, properties.get('upperBoundMap'), upper, 'min')}"
        f"{'' if step == '1' else ' step ' + step}"
        f"{write_carried(writer, op, arguments[1:], initial)}"
        f" {writer.region(op.regions[0], declared=True, terminator=_YIELD)}"
        f"{writer.attributes(op, _LOOP_PROPERTIES)}"
    )


FORMS = [
    OpSyntax("affine.for", _read_for, _write_for, regions=1),
    OpSyntax("affine.if", _read_if, _write_if, regions=2),
    PARALLEL_FORM,
    OpSyntax("affine.apply", _read_apply, _write_apply),
    OpSyntax("affine.min", partial(_read_apply, is_loose=True), _write_apply),
    OpSyntax("affine.max", partial(_read_apply, is_loose=True), _write_apply),
    *ACCESS_FORMS,
    *form(
        "affine.delinearize_index",
        "%index into ",
        MixedIndices("basis", "static_basis", brackets="()"),
        " attr-dict : type(results*)",
        types={"index": INDEX, "basis": INDEX},
    ),
    *form(
        "affine.linearize_index",
        "{$disjoint} [%indices*] by ",
        MixedIndices("basis", "static_basis", brackets="()"),
        " attr-dict : type(result)",
        codecs={"disjoint": Keyword({"disjoint": "unit"}, default="false")},
        types={"indices": INDEX, "basis": INDEX},
        segments=True,
    ),
]
