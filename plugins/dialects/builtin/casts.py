"""`unrealized_conversion_cast`, which means something only where the two types leave no doubt."""

from __future__ import annotations

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute

from ....ir.adapter.nodes import operands_of
from ....ir.attributes import attribute_text
from ....ir.models import Effect, OpModel
from ....ir.models.parts import Convert
from ....ir.semantics import Aggregate, Elementwise, Semantics, Signature, Unsupported

_LOWERED = ("!llvm.", "!spirv.")


def _is_plain(type: Attribute) -> bool:
    """Of other dialects' types we may know the lanes, but not how they are lowered."""
    text = attribute_text(type)
    return not text.startswith("!") or text.startswith(_LOWERED)


def _keeps_lanes(signature: Signature) -> bool:
    if len(signature.operands) != 1 or len(signature.results) != 1:
        return False
    source, result = *signature.operand_types, *signature.result_types
    if source == result:
        return False  # It may hide a constant from an op, so it must not fold.
    given, made = *signature.operands, *signature.results
    if not (_is_plain(source) and _is_plain(result)):
        return False
    if isinstance(source, TensorType) or isinstance(result, TensorType):
        return type(source) is type(result) and given is made
    # A vector of one element is lowered to a scalar, and one of rank 0 to one of rank 1.
    is_one_lane = given.size == made.size == 1 and not (given.members or made.members)
    return given is made or (is_one_lane and given.sort is made.sort)


class _SameLanes(Elementwise):
    def at(self, signature: Signature) -> Semantics:
        if not _keeps_lanes(signature):
            raise Unsupported("a cast whose meaning depends on how its types are lowered")
        if signature.results[0].members:
            return Aggregate(lambda at, source: source).at(signature)
        return super().at(signature)


CAST = OpModel(
    "builtin.unrealized_conversion_cast",
    meaning=_SameLanes(lambda at, x: x),
    part=lambda op: Convert(operands_of(op)) if op.results else None,
    effects=Effect.NONE,
    speculatable=True,
)
