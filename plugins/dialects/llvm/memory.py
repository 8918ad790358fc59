"""LLVM's memory. Pointers are opaque, so an access names its type through its value."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from xdsl.dialects.builtin import IntegerAttr, TensorType, VectorType
from xdsl.ir import Attribute, Operation, OpResult, Region, SSAValue

from ....ir.adapter.nodes import get_property, op_name, operands_of
from ....ir.attributes import attribute_type, parse_type
from ....ir.memory.views import unchanged
from ....ir.models import (
    Action,
    Allocate,
    CopyBytes,
    Effect,
    Expression,
    FillBytes,
    FromInteger,
    Global,
    Lifetime,
    Load,
    Store,
    ToInteger,
    View,
    integer_of,
    required,
    string_of,
)
from ....ir.symbols import visibility_of
from ..common.families import effects_only, is_set, total
from ..common.hints import assumption, prefetch
from ..common.linkage import has_final_linkage, has_local_linkage
from .addresses import address_space, element_pointer
from .pieces import ALLOCA

_ops = partial(effects_only, "llvm")


def _is_ordinary(op: Operation) -> bool:
    """Whether an access is neither volatile nor atomic."""
    marks = (get_property(op, key) for key in ("volatile_", "isVolatile", "ordering"))
    return all(x is None or (isinstance(x, IntegerAttr) and x.value.data == 0) for x in marks)


def _if_ordinary(effects: Effect) -> Callable[[Operation], Effect]:
    return lambda op: effects if _is_ordinary(op) else Effect.ANY


def _alloca(op: Operation) -> Allocate:
    (count,) = operands_of(op)
    is_constant = isinstance(count, OpResult) and op_name(count.op) == "llvm.mlir.constant"
    value = get_property(count.op, "value") if is_constant and isinstance(count, OpResult) else None
    is_one = isinstance(value, IntegerAttr) and value.value.data == 1
    return Allocate((), True, None, required(op, "elem_type"), None if is_one else count)


def _length(op: Operation) -> SSAValue | int:
    """That of a copy or a fill, which an inline one has as a property."""
    return operands_of(op)[2] if len(operands_of(op)) > 2 else integer_of(required(op, "len"))


def _copy(op: Operation) -> CopyBytes | None:
    target, source, *_ = operands_of(op)
    may_overlap = op_name(op) == "llvm.intr.memmove"
    return CopyBytes(source, target, _length(op), may_overlap) if _is_ordinary(op) else None


def _fill(op: Operation) -> FillBytes | None:
    buffer, byte, *_ = operands_of(op)
    return FillBytes(byte, buffer, _length(op)) if _is_ordinary(op) else None


def _of_pointer(action: Callable[[SSAValue], Action]) -> Callable[[Operation], Action | None]:
    """For an op with one operand, which may also work on vectors of pointers."""

    def action_of(op: Operation) -> Action | None:
        (operand,) = operands_of(op)
        is_scalar = any(address_space(x.type) is not None for x in (operand, *op.results))
        return action(operand) if is_scalar else None

    return action_of


same_place = _of_pointer(lambda pointer: View(pointer, mapping=Expression(unchanged, ())))


def _has_known_contents(op: Operation, is_constant: bool) -> bool:
    if not has_final_linkage(op) or get_property(op, "externally_initialized") is not None:
        return False
    # Only this module is taken to write a private global, which is untrue of one that is exported.
    return is_constant or has_local_linkage(op) or visibility_of(op) == "public"


def _contents(op: Operation, value: Attribute | None) -> bytes | Attribute | Region | None:
    if value is None:
        return op.regions[0] if op.regions and op.regions[0].first_block else None
    if (text := string_of(value)) is not None:
        return text.encode(errors="surrogateescape")
    return value if isinstance(attribute_type(value), TensorType | VectorType) else None


def _global(op: Operation) -> Global:
    element, initial = required(op, "global_type"), get_property(op, "value")
    is_constant = get_property(op, "constant") is not None
    contents = None
    if not _has_known_contents(op, is_constant):
        initial = None
    elif initial is None or attribute_type(initial) != element:
        initial, contents = None, _contents(op, initial)
    space = get_property(op, "addr_space")
    pointer = parse_type(f"!llvm.ptr<{integer_of(space)}>" if is_set(space) else "!llvm.ptr")
    is_local = get_property(op, "thread_local_") is not None
    # The linker's symbols for the ends of a section reach all that is in it.
    is_internal = has_local_linkage(op) and get_property(op, "section") is None
    return Global(pointer, initial, is_constant, element, False, contents, is_local, is_internal)


OPS = [
    *_ops("alloca", effects=Effect.ALLOCATE, action=_alloca, edits=ALLOCA),
    *_ops(
        "load",
        effects=_if_ordinary(Effect.READ),
        action=lambda op: Load(operands_of(op)[0]) if _is_ordinary(op) else None,
    ),
    *_ops(
        "store",
        effects=_if_ordinary(Effect.WRITE),
        action=lambda op: Store(op.operands[0], op.operands[1]) if _is_ordinary(op) else None,
    ),
    *_ops("mlir.global", effects=Effect.ANY, action=_global),
    prefetch("llvm.intr.prefetch"),
    assumption("llvm.intr.assume"),
]

_MOVES = _if_ordinary(Effect.READ | Effect.WRITE)
OPS += [
    replace(model, varies=True)
    for model in (
        *total("llvm", "getelementptr", action=element_pointer),
        *total("llvm", "addrspacecast", action=same_place),
        *total("llvm", "ptrtoint", action=_of_pointer(ToInteger)),
        *_ops("inttoptr", action=_of_pointer(FromInteger)),
        *_ops("intr.memcpy intr.memcpy.inline intr.memmove", effects=_MOVES, action=_copy),
        *_ops("intr.memset intr.memset.inline", effects=_if_ordinary(Effect.WRITE), action=_fill),
        *_ops(
            "intr.lifetime.start intr.lifetime.end",
            effects=Effect.WRITE,
            action=lambda op: Lifetime(operands_of(op)[0], op_name(op).endswith("start")),
        ),
    )
]
