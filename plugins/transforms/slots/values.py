"""Building the ops that lead from a slot's slices to what is loaded, and from what is stored."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Attribute, Operation, SSAValue

from ....ir.adapter.nodes import dialect_of, op_name
from ....ir.editor import Editor
from ....ir.materialize import Materializer
from ....ir.models.literals import attribute_of
from ....ir.models.parts import Path
from .slices import Piece
from .uses import StackSlot


class Builder:
    """Inserts ops ahead of one access."""

    def __init__(
        self, editor: Editor, materializer: Materializer, slot: StackSlot, before: Operation
    ) -> None:
        self._editor, self._materializer, self._before = editor, materializer, before
        self._slot, self._models = slot, slot.models
        self._pieces: Any = slot.pieces
        own = self._models.dialects.get(dialect_of(op_name(slot.op)))
        self._own = [own] if own and own.materialize else []
        self._members: dict[Path, SSAValue] = {}

    def __call__(
        self,
        name: str,
        operands: Sequence[SSAValue],
        type: Attribute | None,
        **properties: Attribute,
    ) -> Any:
        types = () if type is None else (type,)
        op = self._editor.create(name, operands, types, properties, before=self._before)
        return next(iter(op.results), None)

    def has_zero(self, type: Attribute) -> bool:
        return self._has_constant(type) or self._pieces.zero(type) is not None

    def _has_constant(self, type: Attribute) -> bool:
        models, layout = self._models, self._models.layout(type)
        if layout is None or layout.size <= 0 or layout.members:
            return False
        zero = 0 if layout.is_scalar else (0,)
        value = attribute_of(zero, layout, type)
        dialects = self._own or [x for x in models.dialects.eager if x.preferred and not x.distinct]
        if value is not None and any(
            x.materialize and x.materialize(models.factory, value, type) for x in dialects
        ):
            return True
        return not self._own and self._materializer.is_at_hand(zero, type, near=self._before)

    def zero(self, type: Attribute) -> SSAValue:
        if not self._has_constant(type):
            return self(self._pieces.zero(type), (), type)
        layout = self._models.layout(type)
        return self._constant(0 if layout and layout.is_scalar else (0,), type)

    def _constant(self, bits: int | tuple[int], type: Attribute) -> SSAValue:
        dialects = frozenset(each.name for each in self._own)
        value = self._materializer.value(bits, type, dialects, near=self._before)
        assert value is not None, "a dialect with `integers` must have their constants"
        return value

    def _member_type(self, type: Attribute, index: int) -> Attribute | None:
        placement = self._slot.layouts[0].placement(type)
        member = placement and placement.member(index)
        return member and member[1]

    def member(self, whole: SSAValue, path: Path) -> SSAValue:
        """Of the one value that the access stores."""
        if path and path not in self._members:
            outer = self.member(whole, path[:-1])
            type = self._member_type(outer.type, path[-1])
            self._members[path] = self._pieces.extract(self, outer, path[-1], type)
        return self._members[path] if path else whole

    def has_blank(self, type: Attribute) -> bool:
        return self._pieces.blank is not None or self.has_zero(type)

    def assembled(self, type: Any, leaves: Mapping[Path, SSAValue]) -> SSAValue:
        if () in leaves:
            return leaves[()]
        members: dict[int, dict[Path, SSAValue]] = {}
        for (index, *rest), leaf in leaves.items():
            members.setdefault(index, {})[tuple(rest)] = leaf
        whole = self(self._pieces.blank, (), type) if self._pieces.blank else self.zero(type)
        for index in sorted(members):
            member = self.assembled(self._member_type(type, index), members[index])
            whole = self._pieces.insert(self, whole, index, member)
        return whole

    def _cast(self, value: SSAValue, type: Attribute, width: int) -> SSAValue:
        if value.type == type:
            return value
        if name := self._pieces.cast(value.type, type):
            return self(name, (value,), type)
        return self._cast(self._cast(value, IntegerType(width), width), type, width)

    def _with(self, name: str, value: SSAValue, number: int) -> SSAValue:
        return self(name, (value, self._constant(number, value.type)), value.type)

    def _field(self, value: SSAValue, whole: int, shift: int, width: int) -> SSAValue:
        """Some bits of a value that has `whole` of them, as an integer."""
        value, integers = self._cast(value, IntegerType(whole), whole), self._pieces.integers
        value = self._with(integers.lshr, value, shift) if shift else value
        return self(integers.trunc, (value,), IntegerType(width)) if width < whole else value

    def slice_of(self, leaf: SSAValue, piece: Piece, type: Attribute) -> SSAValue:
        if piece.width < piece.leaf_width:
            leaf = self._field(leaf, piece.leaf_width, piece.leaf_shift, piece.width)
        return self._cast(leaf, type, piece.width)

    def leaf_of(self, slices: Sequence[tuple[SSAValue, Piece]], type: Attribute) -> SSAValue:
        integers, width = self._pieces.integers, slices[0][1].leaf_width
        joined: Any = None
        for value, piece in slices:
            if piece.width < max(piece.slice_width, width):
                value = self._field(value, piece.slice_width, piece.slice_shift, piece.width)
            if piece.width < width:
                value = self(integers.zext, (value,), IntegerType(width))
            if piece.leaf_shift:
                value = self._with(integers.shl, value, piece.leaf_shift)
            joined = value if joined is None else self(integers.or_, (joined, value), value.type)
        return self._cast(joined, type, width)

    def filled(self, byte: SSAValue, width: int, type: Attribute) -> SSAValue:
        """A `width` of zero stands for a byte that is."""
        if not width:
            return self.zero(type)
        integer, integers = IntegerType(width), self._pieces.integers
        ones, bits = ((1 << width) - 1) // 255, self._models.constant_bits(byte)
        if isinstance(bits, int):
            byte = self._constant(bits * ones, integer)
        elif width > 8:
            byte = self._with(integers.mul, self(integers.zext, (byte,), integer), ones)
        return self._cast(byte, type, width)
