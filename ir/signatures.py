"""A function's type, and the places in it that a value's type must agree with.

A function with no model, such as a GPU kernel, is known by its builtin `function_type`.
"""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import FunctionType
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from .adapter.nodes import ancestors, get_property, operands_of, successors_of, uses_of
from .attributes.sameness import may_be_same
from .models import Function, Models

TYPE = "function_type"


def signature_of(op: Operation, models: Models) -> Function | None:
    # An op that an attribute has cost its model still has to keep its type true.
    model, type = models.by_name(op), get_property(op, TYPE)
    if type is not None and model and model.function:
        return model.function(op)
    return Function(type.inputs.data, type.outputs.data) if isinstance(type, FunctionType) else None


def type_of_function(op: Operation, signature: Function) -> Attribute:
    arguments, results = signature.argument_types, signature.result_types
    if signature.retyped is not None:
        return signature.retyped(op, arguments, results)
    if not isinstance(get_property(op, TYPE), FunctionType):
        raise ValueError("a function whose type is its dialect's own needs `Function.retyped`")
    return FunctionType.from_lists(arguments, results)


def following(value: SSAValue, type: Attribute, models: Models) -> dict[Operation, Attribute]:
    """The new type of each function that takes or returns `value`, once that has `type`."""
    places: dict[Operation, tuple[list[int], list[int]]] = {}
    if isinstance(value, BlockArgument):
        owner = value.block.parent_op()
        if owner is not None and value.block is owner.regions[0].first_block:
            places[owner] = [value.index], []
    for use in uses_of(value):
        if (function := _returns_from(use.operation, models)) is not None:
            places.setdefault(function, ([], []))[1].append(use.index)

    def changed(types: Sequence[Attribute], at: Sequence[int]) -> list[Attribute]:
        found = list(types)
        for index in at:
            if index < len(types) and may_be_same(types[index], value.type):
                found[index] = type
        return found

    types: dict[Operation, Attribute] = {}
    for function, (arguments, results) in places.items():
        if (old := signature_of(function, models)) is not None:
            new = old._replace(
                argument_types=changed(old.argument_types, arguments),
                result_types=changed(old.result_types, results),
            )
            types[function] = type_of_function(function, new)
    return types


def _returns_from(op: Operation, models: Models) -> Operation | None:
    if op.next_op is not None or op.results or successors_of(op):
        return None
    model, parent = models.by_name(op), op.parent_op()
    if model and model.returns:
        return next((x for x in ancestors(op) if get_property(x, TYPE) is not None), None)
    signature = parent and signature_of(parent, models)
    return parent if signature and len(signature.result_types) == len(operands_of(op)) else None
