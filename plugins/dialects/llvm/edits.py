"""How LLVM's branches, functions and calls are edited."""

from __future__ import annotations

from collections.abc import Collection

from xdsl.ir import Attribute, Operation

from ....ir.adapter.nodes import get_property, walk
from ....ir.attributes import attribute_text
from ....ir.models import Edits
from ..common.branch_edits import branch_edits, conditional_edits, switch_edits
from ..common.function_attributes import ties_signatures
from ..common.value_edits import DROPS_VALUES, signature_edits, without
from .types import function_parts, function_type

_UNSELECTABLE = ("!llvm.token", "!llvm.label", "!llvm.metadata", "!llvm.target", "!llvm.x86_amx")


def _select(type: Attribute) -> str | None:
    return None if attribute_text(type).startswith(_UNSELECTABLE) else "llvm.select"


def _shorten(type: Attribute, arguments: Collection[int], results: Collection[int]) -> Attribute:
    parts = function_parts(type)
    return function_type(without(parts.arguments, arguments), without(parts.results, results))


BRANCH = branch_edits("llvm.br")
CONDITIONAL = conditional_edits("llvm.br", _select)
SWITCH = switch_edits("llvm.br")
TAG = Edits(pins_blocks=True)
_SIGNATURE = signature_edits(_shorten)


def function(op: Operation) -> Edits:
    return Edits() if any(map(ties_signatures, walk(op))) else _SIGNATURE


def call(op: Operation) -> Edits:
    is_plain = get_property(op, "var_callee_type") is None and not ties_signatures(op)
    return DROPS_VALUES if is_plain else Edits()
