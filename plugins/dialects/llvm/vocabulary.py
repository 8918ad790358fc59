"""The flags of llvm's ops and the types that they take, for rules over primitives."""

from __future__ import annotations

from ....ir.models import FlagProperty, Vocabulary, spellings_of
from ..common.vocabularies import Types, casts_properly, is_index, is_signless, is_uniform
from .ops import DIALECT


def _accepts(name: str, operands: Types, results: Types) -> bool:
    if any(is_index(type) or not is_signless(type) for type in (*operands, *results)):
        return False
    return (casts_properly if len(operands) == 1 else is_uniform)(name, operands, results)


VOCABULARY = Vocabulary(
    spellings_of(DIALECT.ops),
    [
        FlagProperty(
            "overflowFlags",
            {flags: f"{bits} : i32" for bits, flags in enumerate(("", "nsw", "nuw", "nsw nuw"))},
        ),
        FlagProperty("isExact", {"exact": "unit"}),
        FlagProperty("isDisjoint", {"disjoint": "unit"}),
        FlagProperty("nonNeg", {"nneg": "unit"}),
        FlagProperty("fastmathFlags", {"": "#llvm.fastmath<none>"}),
    ],
    _accepts,
)
