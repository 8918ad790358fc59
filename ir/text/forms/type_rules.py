"""Functions that give the types a form leaves unsaid. Each returns None where it cannot."""

from __future__ import annotations

import re

from xdsl.dialects import builtin
from xdsl.ir import Attribute

from ...attributes import attribute_text, parse_type
from ...attributes.opaque import build
from ...attributes.scanner import STRING
from ...errors import KildallError

INDEX = parse_type("index")

_STRUCTURE = re.compile(rf"{STRING}|->|[<>()\[\]{{}},]")


def element_type(type: Attribute) -> Attribute | None:
    return getattr(type, "element_type", None)


def same_type(type: Attribute | list[Attribute]) -> Attribute | list[Attribute]:
    return type


def element_type_or_self(type: Attribute) -> Attribute | None:
    return type if isinstance(type, builtin.ComplexType) else element_type(type) or type


def first_parameter(type: Attribute) -> Attribute | None:
    """`f32`, for a dialect's type such as `!async.value<f32>`."""
    return type_or_none(next(iter(parameters_of(attribute_text(type))), ""))


def input_types(type: Attribute) -> list[Attribute] | None:
    return [*type.inputs.data] if isinstance(type, builtin.FunctionType) else None


def result_types(type: Attribute) -> list[Attribute] | None:
    return [*type.outputs.data] if isinstance(type, builtin.FunctionType) else None


def boolean_like(type: Attribute) -> Attribute:
    """`i1`, in the shape of `type` if that is a vector or a tensor."""
    if isinstance(type, builtin.VectorType | builtin.TensorType | builtin.UnrankedTensorType):
        fields = {name: getattr(type, name) for name, _ in type.get_irdl_definition().parameters}
        return build(type.__class__, **{**fields, "element_type": builtin.i1})
    return builtin.i1


def parameters_of(text: str) -> list[str]:
    """The items between the first bracket in `text` and its match: `a<b, c<d, e>>` has two."""
    items: list[str] = []
    depth = start = 0
    for match in _STRUCTURE.finditer(text):
        if match[0] in "<([{":
            depth += 1
            start = match.end() if depth == 1 else start
        elif match[0] in ">)]}," and depth:
            if depth == 1:
                items.append(text[start : match.start()].strip())
                start = match.end()
            depth -= match[0] != ","
            if not depth:
                break
    return [] if items == [""] else items


def type_or_none(text: str) -> Attribute | None:
    try:
        return parse_type(text)
    except KildallError:
        return None
