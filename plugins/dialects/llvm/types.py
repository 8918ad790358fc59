"""LLVM's own types: the lanes of its arrays and structs, and the parts of a function type."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from xdsl.ir import Attribute

from ....ir.attributes import attribute_text, parse_type
from ....ir.models import Malformed, Models
from ....ir.models.parts import Repeated
from ....ir.semantics import Layout
from ..common.composites import composite_layout
from ..common.type_text import body_of, parameters_of, repeated, split_list, top_level, type_from

_is_own_keyword = re.compile(
    r"(?:ptr|array|struct|func|void|token|label|metadata|target|ppc_fp128|x86_amx)\b(?!\.)"
).match


def _nested_type(text: str) -> Attribute | None:
    """Inside one of LLVM's types the others may go without their prefix."""
    return type_from(f"!llvm.{text}" if _is_own_keyword(text) else text)


def members(type: Attribute) -> Sequence[Attribute] | None:
    if parameters := parameters_of(type, "!llvm.array"):
        array = repeated(parameters[0], _nested_type)
        return None if array is None else Repeated(*array)
    parameters = parameters_of(type, "!llvm.struct")
    listed = parameters[-1].removeprefix("packed").strip() if parameters else ""
    if not listed.startswith("("):
        return None
    found = list(map(_nested_type, split_list(listed[1:-1])))
    known = [member for member in found if member is not None]
    return known if len(known) == len(found) else None


def lay_out(models: Models, type: Attribute) -> Layout | None:
    return composite_layout(models, members(type))


class FunctionParts(NamedTuple):
    arguments: list[Attribute]
    results: list[Attribute]
    is_variadic: bool


def function_parts(type: Attribute) -> FunctionParts:
    body = body_of(type, "!llvm.func") or ""
    start = max(top_level(body, "("), default=0)
    result, arguments = body[:start].strip(), split_list(body[start + 1 : -1])
    is_variadic = arguments[-1:] == ["..."]
    results = [] if result in ("void", "!llvm.void") else [result]
    fixed = arguments[:-1] if is_variadic else arguments
    return FunctionParts(_all_types(fixed), _all_types(results), is_variadic)


def function_type(
    arguments: Sequence[Attribute], results: Sequence[Attribute], *, is_variadic: bool = False
) -> Attribute:
    if len(results) > 1:
        raise ValueError("an LLVM function has one result at most")
    inputs = ", ".join([*map(attribute_text, arguments), *(["..."] if is_variadic else [])])
    return parse_type(f"!llvm.func<{attribute_text(results[0]) if results else 'void'} ({inputs})>")


def _all_types(texts: list[str]) -> list[Attribute]:
    types = [type for type in map(_nested_type, texts) if type is not None]
    if len(types) != len(texts):
        raise Malformed("needs an LLVM function type")
    return types
