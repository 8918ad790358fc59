"""LLVM's debug intrinsics."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute, Operation

from ....ir.adapter.nodes import get_property, op_name
from ....ir.attributes import attribute_text, parse_attribute
from ....ir.models import Debug, Edits
from ..common.families import effects_only
from ..common.type_text import split_list

_NOTHING = ("llvm.mlir.poison", i1)
_MAX_TYPEDEFS = 32


def _fields(text: str) -> dict[str, str]:
    """Those of `#name<key = value, ...>`."""
    items = (item.partition("=") for item in split_list(text[text.find("<") + 1 : -1]))
    return {key.strip(): value.strip() for key, _, value in items}


def _bits_in(variable: Attribute) -> int | None:
    """A typedef or a qualifier has the size of its base."""
    type = _fields(attribute_text(variable)).get("type", "")
    for _ in range(_MAX_TYPEDEFS):
        fields = _fields(type)
        if fields.get("sizeInBits", "").isdecimal() and int(fields["sizeInBits"]):
            return int(fields["sizeInBits"])
        if not type.startswith("#llvm.di_derived_type"):
            break
        type = fields.get("baseType", "")
    return None


def _expression(op: Operation) -> str:
    expression = get_property(op, "locationExpr")
    return "" if expression is None else attribute_text(expression)


def _assignment(op: Operation, part: range | None) -> tuple[str, Mapping[str, Attribute]] | None:
    variable = get_property(op, "varInfo")
    if variable is None or "DW_OP" in _expression(op):
        return None
    properties = {"varInfo": variable}
    if part is not None:
        # LLVM's verifier takes no fragment that is the whole variable, or reaches beyond it.
        start, bits, whole = 8 * part.start, 8 * len(part), _bits_in(variable)
        if whole is None or start + bits > whole:
            return None
        if bits < whole:
            fragment = f"#llvm.di_expression<[DW_OP_LLVM_fragment({start}, {bits})]>"
            properties["locationExpr"] = parse_attribute(fragment)
    return "llvm.intr.dbg.value", properties


def _edits(op: Operation) -> Edits:
    variable, expression = get_property(op, "varInfo"), _expression(op)
    if op_name(op).endswith("declare"):
        return Edits(debug=Debug(variable, _NOTHING, True, partial(_assignment, op)))
    # Without `stack_value`, an expression that does more than pick a fragment finds an address.
    computes = expression.count("DW_OP") > expression.count("DW_OP_LLVM_fragment")
    reads_memory = "deref" in expression or (computes and "stack_value" not in expression)
    return Edits(debug=Debug(variable, _NOTHING, reads_memory))


OPS = effects_only("llvm.intr.dbg", "declare value label", edits=_edits, varies=True)
