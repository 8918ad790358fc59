"""The flags of index's ops and the types that they take, for rules over primitives."""

from __future__ import annotations

from ....ir.models import Vocabulary, spellings_of
from ..common.vocabularies import Types, is_index
from .ops import DIALECT


def _accepts(name: str, operands: Types, results: Types) -> bool:
    if name.startswith("index.cast"):
        return sum(map(is_index, (*operands, *results))) == 1
    return all(map(is_index, operands)) and is_index(results[0]) != (name == "index.cmp")


VOCABULARY = Vocabulary(spellings_of(DIALECT.ops), accepts=_accepts)
