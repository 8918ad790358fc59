"""LLVM's memory. Pointers are opaque, so an access names its type through its value."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation, OpResult

from ....ir.adapter.nodes import get_property, op_name, operands_of
from ....ir.attributes import attribute_type, parse_type
from ....ir.models import Allocate, Effect, Global, Load, Store, integer_of, required
from ....ir.symbols import visibility_of
from ..common.families import effects_only, is_set, total
from ..common.linkage import has_final_linkage, has_local_linkage

_ops = partial(effects_only, "llvm")


def _is_ordinary(op: Operation) -> bool:
    """Whether an access is neither volatile nor atomic."""
    marks = (get_property(op, key) for key in ("volatile_", "isVolatile", "ordering"))
    return all(x is None or (isinstance(x, IntegerAttr) and x.value.data == 0) for x in marks)


def _if_ordinary(effects: Effect) -> Callable[[Operation], Effect]:
    return lambda op: effects if _is_ordinary(op) else Effect.ANY


def _alloca(op: Operation) -> Allocate | None:
    (count,) = operands_of(op)
    if not isinstance(count, OpResult) or op_name(count.op) != "llvm.mlir.constant":
        return None
    value = get_property(count.op, "value")
    is_one = isinstance(value, IntegerAttr) and value.value.data == 1
    return Allocate(on_stack=True, element_type=required(op, "elem_type")) if is_one else None


def _has_known_contents(op: Operation, is_constant: bool) -> bool:
    if not has_final_linkage(op) or get_property(op, "externally_initialized") is not None:
        return False
    # Only this module is taken to write a private global, which is untrue of one that is exported.
    return is_constant or has_local_linkage(op) or visibility_of(op) == "public"


def _global(op: Operation) -> Global:
    element, initial = required(op, "global_type"), get_property(op, "value")
    is_constant = get_property(op, "constant") is not None
    is_whole = initial is not None and attribute_type(initial) == element
    if not (is_whole and _has_known_contents(op, is_constant)):
        initial = None
    space = get_property(op, "addr_space")
    pointer = parse_type(f"!llvm.ptr<{integer_of(space)}>" if is_set(space) else "!llvm.ptr")
    return Global(pointer, initial, is_constant, element)


OPS = [
    *_ops("alloca", effects=Effect.ALLOCATE, action=_alloca),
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
    *total("llvm", "getelementptr addrspacecast ptrtoint"),
    *_ops("intr.memcpy intr.memmove intr.memset", effects=_if_ordinary(Effect.READ | Effect.WRITE)),
    *_ops("intr.lifetime.start intr.lifetime.end", effects=Effect.WRITE),
]
