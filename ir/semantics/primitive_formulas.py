"""The meaning of a primitive by itself, apart from any op."""

from __future__ import annotations

from functools import lru_cache

from ..algebra import Sort, int_sort
from .formula import Formula
from .scope import Signature
from .values import layout_of


@lru_cache(maxsize=1024)
def primitive_formula(
    name: str, operands: tuple[Sort, ...], result: Sort, flags: frozenset[str]
) -> Formula:
    """The meaning of a primitive whose first result has the sort `result`."""
    seconds = {"uadd_extended": int_sort(1), "smul_extended": result, "umul_extended": result}
    results = [result, seconds[name]] if name in seconds else [result]
    layouts = [list(map(layout_of, sorts)) for sorts in (operands, results)]
    signature = Signature((), (), layouts[0], layouts[1], {}, int_sort(64))
    return Formula(lambda at, *terms: at.primitive(name, *terms, flags=flags), signature)
