"""The data layout of a replay. Proofs count memory in lanes, so each lane is one byte."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects.builtin import IntegerType, VectorType
from xdsl.ir import Attribute

from ...ir.algebra import Sort
from ...ir.interpreter.representation import Format, number_format
from ...ir.interpreter.store import Initial
from ...ir.memory import DataLayout, Placement
from ...ir.models import Models

_LANE = Placement(1, 1, 1)


class LaneLayout(DataLayout):
    def __init__(self, models: Models) -> None:
        super().__init__(models, {"big": 0, "p0": 8, "align p0": 1})

    def array(self, element: Attribute, length: int, stride: int | None = None) -> Placement | None:
        return super().array(element, length)

    def struct(
        self, types: Sequence[Attribute], *, is_packed: bool = False, offsets: Sequence[int] = ()
    ) -> Placement | None:
        return super().struct(types, is_packed=True)

    def _place(self, type: Attribute) -> Placement | None:
        layout = self.models.layout(type)
        if layout is None or layout.size < 0:
            return super()._place(type)
        if layout.is_scalar:
            return _LANE
        if isinstance(type, VectorType):
            length, *inner = type.get_shape() or (1,)
            element = type.element_type
            return self.array(VectorType(element, inner) if inner else element, length)
        lanes = (IntegerType(layout.sort_at(lane).width) for lane in range(layout.size))
        return super()._place(type) or self.struct(list(lanes))


def lane_format(sort: Sort) -> Format:
    return number_format(1, (False,), sort)


def of_lanes(sort: Sort, lane_at: Callable[[int], Any]) -> Initial:
    """The contents of a block that has these lanes. Those of a struct may be of other sorts."""
    format = lane_format(sort)
    return lambda address: (address, format, lane_at(address))
