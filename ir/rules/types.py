"""The sets of types at which a rule is proved, and so the only ones at which it fires.

They hold scalar types. A rule also fires on vectors and tensors of them.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby

from xdsl.dialects.builtin import TensorType, VectorType
from xdsl.ir import Attribute

from ..attributes import attribute_text, parse_type
from ..models.literals import element_of

type_named = cache(parse_type)


class Types:
    """Such as `Types("i8", "i32") | floats`."""

    def __init__(self, *names: str) -> None:
        self.names = dict.fromkeys(names)

    def __or__(self, other: Types) -> Types:
        return Types(*self.names, *other.names)

    def __sub__(self, other: Types) -> Types:
        return Types(*(name for name in self.names if name not in other.names))

    def __iter__(self) -> Iterator[Attribute]:
        return map(type_named, self.names)

    def __contains__(self, type: Attribute) -> bool:
        return attribute_text(type) in self.names

    def __str__(self) -> str:
        """Such as "i1 to i64, index"."""
        widths = sorted(int(name[1:]) for name in self.names if re.fullmatch(r"i\d+", name))
        parts: list[str] = []
        for _, pairs in groupby(enumerate(widths), lambda pair: pair[1] - pair[0]):
            run = [f"i{width}" for _, width in pairs]
            parts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
        return ", ".join(parts + [name for name in self.names if not re.fullmatch(r"i\d+", name)])


def widths(*bits: int | Iterable[int]) -> Types:
    """The signless integers of these widths, as in `widths(8, 16)` or `widths(range(2, 65))`."""
    groups = ([each] if isinstance(each, int) else each for each in bits)
    return Types(*(f"i{width}" for group in groups for width in group))


_WITH_SIGNS = Types(*(f"{sign}i{width}" for sign in "su" for width in (8, 16, 32, 64)))

booleans = widths(1)
integers = widths(range(1, 65)) | Types("index") | _WITH_SIGNS
common_integers = widths(1, 8, 16, 32, 64)
"""For rules with several types, where every combination of widths would be too many."""
floats = Types("f16", "bf16", "f32", "f64")


def shaped_like(model: Attribute, element: Attribute) -> Attribute:
    """`element`, in the vector or tensor that `model` is, if it is one."""
    if element_of(model) == element:
        return model
    if isinstance(model, VectorType):
        return VectorType(element, model.shape, model.scalable_dims)
    return TensorType(element, model.shape) if isinstance(model, TensorType) else element
