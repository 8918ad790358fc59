"""The memref dialect."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from xdsl.dialects.builtin import MemRefType, NoneAttr, StridedLayoutAttr, UnitAttr
from xdsl.ir import Operation

from ....ir.adapter.nodes import get_property, operands_of
from ....ir.memory.views import unchanged
from ....ir.models import (
    AddressOf,
    Allocate,
    Copy,
    Dialect,
    Edits,
    Effect,
    Extent,
    Free,
    Global,
    Load,
    OpModel,
    Rank,
    Reallocate,
    Reshape,
    Store,
    ToInteger,
    View,
    operand_groups,
    required,
    symbol_of,
)
from ..common.control_flow import enter_first_region, leave_by, single_blocks
from ..common.families import effects_only, total, total_if_static
from ..common.hints import prefetch
from ..common.indices import rejects_negative
from ..common.shaped import (
    forgets_extents,
    index_count_error,
    is_static_slice,
    names_a_dimension,
    stack_for_ranks,
    static_extent,
    static_rank,
)
from . import views
from .pieces import ALLOCATION
from .views import numbers, view

_ops = partial(effects_only, "memref")
_total = partial(total, "memref")
_total_if_static = partial(total_if_static, "memref")


def _allocation(name: str, *, on_stack: bool) -> OpModel:
    def action(op: Operation) -> Allocate | None:
        sizes, layout_symbols = operand_groups(op, 2)
        return None if layout_symbols else Allocate(sizes, on_stack)

    def check(op: Operation) -> str | None:
        type, given = op.results[0].type, len(operand_groups(op, 2)[0])
        if not isinstance(type, MemRefType):
            return "needs a result that is a ranked memref"
        dynamic = sum(extent < 0 for extent in type.get_shape())
        return None if dynamic == given else f"needs {dynamic} dynamic sizes, not {given}"

    return OpModel(name, check=check, effects=Effect.ALLOCATE, action=action, edits=ALLOCATION)


def _global(op: Operation) -> Global:
    initial = get_property(op, "initial_value")
    is_constant = get_property(op, "constant") is not None
    if isinstance(initial, UnitAttr):
        return Global(required(op, "type"), None, is_constant, is_unwritten=True)
    return Global(required(op, "type"), initial, is_constant)


def _cast_claims_nothing(op: Operation) -> bool:
    """A cast asserts whatever its result type makes static."""
    source, target = operands_of(op)[0].type, op.results[0].type
    if not forgets_extents(source, target):
        return False
    if not isinstance(source, MemRefType) or not isinstance(target, MemRefType):
        return True
    if source.layout == target.layout:
        return True
    if not isinstance(target.layout, StridedLayoutAttr):
        return False
    if not isinstance(source.layout, StridedLayoutAttr | NoneAttr):
        return False
    known, claimed = ((x.get_offset(), *(x.get_strides() or ())) for x in (source, target))
    return all(claim in (None, fact) for fact, claim in zip(known, claimed, strict=False))


_SLICE = [numbers(f"static_{key}") for key in ("offsets", "sizes", "strides")]

_OPS = [
    _allocation("memref.alloc", on_stack=False),
    _allocation("memref.alloca", on_stack=True),
    *_ops("dealloc", effects=Effect.FREE, action=lambda op: Free(*operands_of(op))),
    OpModel(
        "memref.load",
        check=lambda op: index_count_error(operands_of(op)[0], len(operands_of(op)) - 1),
        effects=Effect.READ,
        action=lambda op: Load(operands_of(op)[0], operands_of(op)[1:]),
    ),
    OpModel(
        "memref.store",
        check=lambda op: index_count_error(operands_of(op)[1], len(operands_of(op)) - 2),
        effects=Effect.WRITE,
        action=lambda op: Store(operands_of(op)[0], operands_of(op)[1], operands_of(op)[2:]),
    ),
    *_ops("copy", effects=Effect.READ | Effect.WRITE, action=lambda op: Copy(*operands_of(op))),
    *_ops(
        "cast",
        effects=stack_for_ranks,
        speculatable_if=_cast_claims_nothing,
        action=lambda op: View(operands_of(op)[0]),
    ),
    *_total("rank", fold=static_rank, action=lambda op: Rank(operands_of(op)[0]), varies=True),
    *_ops(
        "dim",
        speculatable_if=names_a_dimension,
        fold=static_extent,
        action=lambda op: Extent(*operands_of(op)),
    ),
    *_ops("global", effects=Effect.ANY, action=_global),
    *_total("get_global", action=lambda op: AddressOf(symbol_of(required(op, "name")))),
    OpModel(
        "memref.alloca_scope",
        check=single_blocks,
        effects=Effect.FREE,
        edits=Edits(frees_stack=True),
        control=enter_first_region,
        resume=leave_by("memref.alloca_scope.return"),
    ),
    OpModel("memref.alloca_scope.return", yields=True),
    prefetch("memref.prefetch"),
    *_ops("atomic_rmw", effects=Effect.ANY),
]

_VIEWS = [
    *_ops(
        "subview",
        rejects=rejects_negative,
        speculatable_if=is_static_slice,
        action=view(views.subview, *_SLICE),
    ),
    *_total("reinterpret_cast", rejects=rejects_negative, action=view(views.reinterpret, *_SLICE)),
    *_ops("view", action=view(views.typed_bytes)),
    *_total("transpose", action=view(views.transpose, views.permutation_of)),
    *_total_if_static(
        "expand_shape", action=view(views.expand, views.groups_of, numbers("static_output_shape"))
    ),
    *_ops("collapse_shape", action=view(views.collapse, views.groups_of)),
    *_total("extract_strided_metadata", action=view(views.metadata)),
    *_ops("assume_alignment", action=view(unchanged)),
    *_ops("memory_space_cast", effects=stack_for_ranks, action=view(unchanged)),
    *_total("extract_aligned_pointer_as_index", action=lambda op: ToInteger(*operands_of(op))),
    *_ops(
        "reshape",
        effects=lambda op: Effect.READ | stack_for_ranks(op),
        action=lambda op: Reshape(*operands_of(op)),
    ),
    *_ops(
        "realloc",
        effects=Effect.ANY & ~Effect.OBSERVABLE,
        action=lambda op: Reallocate(operands_of(op)[0], operands_of(op)[1:]),
    ),
]

DIALECT = Dialect(
    "memref",
    [*_OPS, *(replace(model, varies=True) for model in _VIEWS)],
    is_promise=lambda name, _: name == "alignment",
    hints=("nontemporal",),
    is_settled=True,
)
