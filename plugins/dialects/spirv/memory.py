"""SPIR-V's variables, pointers and accesses."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from weakref import WeakKeyDictionary

from xdsl.ir import Attribute, Operation, OpResult

from ....ir.adapter.nodes import ancestors, blocks_of, get_property, op_name, operands_of, ops_of
from ....ir.attributes import attribute_text
from ....ir.models import (
    AddressOf,
    Allocate,
    Effect,
    Global,
    Load,
    Store,
    View,
    keywords_of,
    required,
    symbol_of,
)
from ....ir.symbols import symbol_name
from ..common.families import effects_only, total
from .addresses import pointer_chain
from .pieces import VARIABLE

_ops = partial(effects_only, "spirv")
_CHAINS = ("spirv.AccessChain", "spirv.PtrAccessChain", "spirv.InBoundsPtrAccessChain")
_MAX_CHAIN = 64

_volatile_globals: WeakKeyDictionary[Operation, set[str | None]] = WeakKeyDictionary()


def _is_decorated(op: Operation) -> bool:
    return "volatile" in op.attributes or "coherent" in op.attributes


def _says_volatile(attribute: Attribute | None) -> bool:
    text = "" if attribute is None else attribute_text(attribute)
    return "Volatile" in text or "Coherent" in text


def _enclosing(op: Operation, name: str) -> Operation | None:
    return next((outer for outer in ancestors(op) if op_name(outer) == name), None)


def survey_globals(module: Operation) -> None:
    """Note the globals so decorated. Each run of an analysis or a pass does this anew."""
    members = (member for block in blocks_of(module.regions[0]) for member in ops_of(block))
    _volatile_globals[module] = set(map(symbol_name, filter(_is_decorated, members)))


def _volatile_names(user: Operation) -> Collection[str | None]:
    module = _enclosing(user, "spirv.module")
    if module is None:
        return ()
    if module not in _volatile_globals:
        survey_globals(module)
    return _volatile_globals[module]


def _may_be_volatile(access: Operation) -> bool:
    """A variable, a parameter or a struct's member may be decorated so, in place of each access."""
    pointer = operands_of(access)[0]
    for _ in range(_MAX_CHAIN):
        if _says_volatile(pointer.type):
            return True
        if not isinstance(pointer, OpResult):
            break
        source, name = pointer.op, op_name(pointer.op)
        if name == "spirv.mlir.addressof":
            return symbol_of(required(source, "variable"))[0] in _volatile_names(source)
        if _is_decorated(source) or name == "spirv.Variable":
            return _is_decorated(source)
        if name not in _CHAINS or not operands_of(source):
            break
        pointer = operands_of(source)[0]
    else:
        return True
    # The pointer was passed in or chosen, so it may be to any global or parameter.
    function = _enclosing(access, "spirv.func")
    parameters = None if function is None else get_property(function, "arg_attrs")
    return bool(_volatile_names(access)) or _says_volatile(parameters)


def _is_ordinary(op: Operation) -> bool:
    """Whether a load or store is neither volatile nor a way to talk to other invocations."""
    access = keywords_of(get_property(op, "memory_access"))
    return access <= {"Aligned", "Nontemporal"} and not _may_be_volatile(op)


OPS = [
    *_ops(
        "Variable",
        effects=Effect.ALLOCATE,
        edits=VARIABLE,
        action=lambda op: Allocate((), True, next(iter(operands_of(op)), None)),
    ),
    *_ops(
        "Load",
        effects=lambda op: Effect.READ if _is_ordinary(op) else Effect.ANY,
        action=lambda op: Load(operands_of(op)[0]) if _is_ordinary(op) else None,
    ),
    *_ops(
        "Store",
        effects=lambda op: Effect.WRITE if _is_ordinary(op) else Effect.ANY,
        action=lambda op: Store(op.operands[1], op.operands[0]) if _is_ordinary(op) else None,
    ),
    *_ops("AccessChain", action=lambda op: View(operands_of(op)[0], operands_of(op)[1:])),
    *_ops("PtrAccessChain InBoundsPtrAccessChain", action=pointer_chain, varies=True),
    *_ops("GlobalVariable", effects=Effect.ANY, action=lambda op: Global(required(op, "type"))),
    *total(
        "spirv", "mlir.addressof", action=lambda op: AddressOf(symbol_of(required(op, "variable")))
    ),
    *_ops("ControlBarrier MemoryBarrier", effects=Effect.ANY),
]
