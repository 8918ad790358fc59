"""The custom form of `affine.parallel`."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import TensorType, i32, i64
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.ir.affine import AffineExpr

from ....ir.attributes import attribute_type, dense_attr, dense_bits, integer_attr
from ....ir.text import Draft, OpSyntax, Reader, Unwritable, Writer
from ....ir.text.forms import Integer, Keyword, List, array_of, require
from ..common.syntax import (
    are_indices,
    declared_arguments,
    read_counter,
    read_results,
    resolve_indices,
    write_results,
)
from .inline_maps import Variables, count_of, expression_lists

_YIELD = "affine.yield"
_COMBINERS = {"lower": "max", "upper": "min"}
_SHOWN = ("steps", "reductions", *(f"{x}Bounds{y}" for x in _COMBINERS for y in ("Map", "Groups")))
_STEP = Integer(i64)
_REDUCTION = Keyword.numbered(
    "addf addi andi assign maximumf maxnumf maxs maxu "
    "minimumf minnumf mins minu mulf muli ori xori",
    quoted=True,
)


def _read_bounds(reader: Reader, draft: Draft, side: str) -> None:
    """`(0, max(%a, %b))`: one map for all the counters, and how many of its results each has."""
    variables = Variables()

    def bound() -> list[AffineExpr]:
        expression = variables.parser(reader).expression
        is_combined = reader.accept_word(_COMBINERS[side])
        return reader.enclosed("(", expression) if is_combined else [expression()]

    groups = reader.enclosed("(", bound)
    map, operands = variables.applied([each for group in groups for each in group])
    lengths = dense_attr(TensorType(i32, [len(groups)]), [len(group) for group in groups])
    draft.properties |= {f"{side}BoundsMap": map, f"{side}BoundsGroups": lengths}
    draft.operands += resolve_indices(reader, operands)


def _write_bounds(
    writer: Writer, op: Operation, side: str, values: Sequence[SSAValue], rank: int
) -> str:
    groups = op.properties.get(f"{side}BoundsGroups")
    bits = None if groups is None else dense_bits(groups)
    if groups is None or bits is None or attribute_type(groups) != TensorType(i32, [rank]):
        raise Unwritable
    lengths = list(bits) * (rank if len(bits) == 1 else 1)
    texts = expression_lists(writer, op.properties.get(f"{side}BoundsMap"), values, lengths)
    pairs = zip(texts, lengths, strict=True)
    return ", ".join(text if n == 1 else f"{_COMBINERS[side]}({text})" for text, n in pairs)


def _read(reader: Reader, draft: Draft) -> None:
    counters = reader.enclosed("(", lambda: read_counter(reader))
    reader.expect("=")
    _read_bounds(reader, draft, "lower")
    reader.expect_word("to")
    _read_bounds(reader, draft, "upper")
    steps: list[Attribute] = [integer_attr(1, i64)] * len(counters)
    if reader.accept_word("step"):
        steps = reader.enclosed("(", lambda: _STEP.read(reader))
    reduces = reader.accept_word("reduce")
    reductions = reader.enclosed("(", lambda: _REDUCTION.read(reader)) if reduces else []
    draft.properties |= {"steps": array_of(steps), "reductions": array_of(reductions)}
    read_results(reader, draft)
    draft.regions = [reader.region(counters, terminator=_YIELD)]
    draft.attributes = reader.attributes()


def _write(writer: Writer, op: Operation) -> str:
    counters, operands = declared_arguments(writer, op.regions[0]), tuple(op.operands)
    require(are_indices(counters) and all(name in op.properties for name in _SHOWN))
    split = count_of(op.properties["lowerBoundsMap"])
    lower = _write_bounds(writer, op, "lower", operands[:split], len(counters))
    upper = _write_bounds(writer, op, "upper", operands[split:], len(counters))
    text = f" ({writer.values(counters)}) = ({lower}) to ({upper})"
    steps = List(_STEP, may_be_empty=True).write(writer, op.properties["steps"])
    if steps != ", ".join(["1"] * len(counters)):
        text += f" step ({steps})"
    if reductions := List(_REDUCTION, may_be_empty=True).write(writer, op.properties["reductions"]):
        text += f" reduce ({reductions})"
    body = writer.region(op.regions[0], declared=True, terminator=_YIELD)
    return f"{text}{write_results(writer, op)} {body}{writer.attributes(op, _SHOWN)}"


PARALLEL_FORM = OpSyntax("affine.parallel", _read, _write, regions=1)
