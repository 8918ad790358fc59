"""Constants, with the dialects that can materialize them.

The lattice rises from poison, which any value refines, through one constant to `TOP`. Only the
value and its type decide whether two constants agree, floats by their bits.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from xdsl.ir import Attribute

from ...dataflow.fixpoint.lattice import TOP, Lattice
from ...ir.attributes import attribute_text
from ...ir.semantics import Data, Layout


class Constant(NamedTuple):
    value: Data | Attribute
    """Bits, a tuple of them, or the attribute itself for a type that we cannot compute with."""
    layout: Layout | None
    dialects: frozenset[str] = frozenset()
    """Empty if any dialect may materialize it."""
    is_distinct: bool = False

    def __str__(self) -> str:
        if isinstance(self.value, Attribute):
            return attribute_text(self.value)
        return self.layout.show(self.value) if self.layout else "poison"


POISON = Constant(None, None)


class ConstantLattice(Lattice[Any]):
    top = TOP
    bottom = POISON

    def join(self, a: Any, b: Any) -> Any:
        if a is TOP or b is POISON:
            return a
        if b is TOP or a is POISON:
            return b
        if a.layout is not b.layout or a.value != b.value:
            return TOP
        if a.is_distinct or b.is_distinct:
            return a if a == b else TOP
        return a if a.dialects >= b.dialects else a._replace(dialects=a.dialects | b.dialects)
