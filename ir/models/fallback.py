"""Models drawn from xDSL's traits and folders, for an op of which nothing else is known.

A user's class is the definition of its op, so it is believed. An op that is pure may still have
undefined behaviour, so nothing here is ever speculatable.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from xdsl.interfaces import HasFolderInterface
from xdsl.ir import Attribute, Block, Operation
from xdsl.irdl import IRDLOperation, VariadicDef
from xdsl.traits import (
    ConstantLike,
    HasAncestor,
    HasParent,
    IsTerminator,
    MemoryEffect,
    MemoryEffectKind,
    NoMemoryEffect,
    SymbolOpInterface,
    get_effects,
)

from ..adapter.stock import is_stock
from ..semantics import Unsupported
from .declarations import OpModel
from .memory import Effect

if TYPE_CHECKING:
    from .table import Models

_EFFECTS = {
    MemoryEffectKind.READ: Effect.READ,
    MemoryEffectKind.WRITE: Effect.WRITE,
    MemoryEffectKind.ALLOC: Effect.ALLOCATE,
    MemoryEffectKind.FREE: Effect.FREE,
}


def _ops(dialect: str, names: str) -> list[str]:
    return [f"{dialect}.{name}" for name in names.split()]


HARMLESS_STOCK_OPS = frozenset(
    [
        *_ops("bigint", "add bitand bitor bitxor constant eq gt gte lt lte mul neq sub"),
        *_ops("hw", "constant"),
        *_ops("mod_arith", "add"),
        *_ops("polynomial", "eval"),
        *_ops("stencil", "access"),
        *_ops("varith", "add mul switch"),
    ]
)
"""Of xDSL's own classes, those known to be functions of their operands that cannot trap.

Others that it calls pure divide by zero, read a register or wait for other processes. Its folders
are not used at all: some round otherwise than their ops do.
"""


def fallback_model(models: Models, op_class: type[IRDLOperation]) -> OpModel | None:
    """The model of a class of ops without control flow, or None if nothing can be trusted."""
    definition = op_class.get_irdl_definition()
    has_control = definition.regions or definition.successors or op_class.has_trait(IsTerminator)
    if has_control:
        return None
    name, properties = op_class.name, (*definition.properties, *definition.attributes)
    if not _is_trusted(op_class):
        return OpModel(name, properties=properties, effects=Effect.ANY)
    if _is_constant(op_class):
        return OpModel(name, 0, 1, properties=properties, constant=_constant)
    if is_stock(op_class) or not issubclass(op_class, HasFolderInterface):
        return OpModel(name, properties=properties, effects=_effects)
    return OpModel(
        name,
        properties=properties,
        effects=_effects,
        fold=lambda op, operands: _fold(models, op, operands),
    )


def _is_trusted(op_class: type[IRDLOperation]) -> bool:
    """Whether the traits of a class say all that keeps its ops from being erased or merged."""
    if is_stock(op_class):
        return op_class.name in HARMLESS_STOCK_OPS
    # An op that takes nothing and needs a certain op around it asks that op for its result.
    is_placed = op_class.has_trait(HasParent) or op_class.has_trait(HasAncestor)
    asks_parent = is_placed and not op_class.get_irdl_definition().operands
    return _is_constant(op_class) or not (asks_parent or op_class.has_trait(SymbolOpInterface))


def _is_constant(op_class: type[IRDLOperation]) -> bool:
    """Some `ConstantLike` ops also do something, such as to write the register of their result."""
    definition = op_class.get_irdl_definition()
    effects = op_class.get_traits_of_type(MemoryEffect)
    return (
        op_class.has_trait(ConstantLike)
        and issubclass(op_class, HasFolderInterface)
        and all(isinstance(trait, NoMemoryEffect) for trait in effects)
        and not definition.operands
        and [isinstance(result, VariadicDef) for _, result in definition.results] == [False]
    )


def _effects(op: Operation) -> Effect:
    try:
        found = get_effects(op)
    except Exception:  # As with folders.
        return Effect.ANY
    if found is None:
        return Effect.ANY
    return Effect(sum({_EFFECTS[effect.kind] for effect in found}))


def _folded(op: Operation) -> Sequence[Attribute] | None:
    try:
        results = op.fold() if isinstance(op, HasFolderInterface) else None
    except Exception:  # Folders assume IR that xDSL has verified, which ours need not be.
        return None
    attributes = [result for result in results or () if isinstance(result, Attribute)]
    return attributes if attributes and len(attributes) == len(op.results) else None


def _constant(op: Operation) -> Attribute:
    values = _folded(op)
    if values is None:
        raise Unsupported("a constant with no value")
    return values[0]


def _fold(
    models: Models, op: Operation, operands: Sequence[Attribute | None]
) -> Sequence[Attribute] | None:
    """xDSL's folders read constants from the IR and may change it, so they get a scratch copy."""
    scratch = Block(arg_types=op.operand_types)
    makers = [d.materialize for d in models.dialects.eager if d.preferred and d.materialize]
    stand_ins = list(scratch.args)
    for index, (value, type) in enumerate(zip(operands, op.operand_types, strict=True)):
        made = makers[0](models.factory, value, type) if makers and value is not None else None
        if made is not None:
            scratch.add_op(made)
            stand_ins[index] = made.results[0]  # pyright: ignore
    copy = op.create(
        operands=stand_ins,
        result_types=op.result_types,
        properties=op.properties,
        attributes=op.attributes,
    )
    scratch.add_op(copy)
    return _folded(copy)
