"""The flags of arith's ops and the types that they take, for rules over primitives."""

from __future__ import annotations

from ....ir.models import FlagProperty, Vocabulary, spellings_of
from ..common.vocabularies import Types, casts_properly, is_index, is_signless, is_uniform
from .ops import DIALECT


def _accepts(name: str, operands: Types, results: Types) -> bool:
    types = (*operands, *results)
    if name != "arith.select" and not all(map(is_signless, types)):
        return False
    if len(operands) > 1 or name == "arith.negf":
        return is_uniform(name, operands, results)
    if name.startswith("arith.index_cast"):
        return sum(map(is_index, types)) == 1
    return not any(map(is_index, types)) and casts_properly(name, operands, results)


VOCABULARY = Vocabulary(
    spellings_of(DIALECT.ops),
    [
        FlagProperty(
            "overflowFlags",
            {
                flags: f"#arith.overflow<{flags.replace(' ', ', ') or 'none'}>"
                for flags in ("", "nsw", "nuw", "nsw nuw")
            },
        ),
        FlagProperty("isExact", {"exact": "unit"}),
    ],
    _accepts,
)
