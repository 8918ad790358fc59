"""The flags of spirv's ops and the types that they take, for rules over primitives."""

from __future__ import annotations

from xdsl.dialects.builtin import IndexType, IntegerType, Signedness

from ....ir.attributes import bit_width
from ....ir.models import FlagProperty, Vocabulary, spellings_of
from ..common.families import signedness_of
from ..common.vocabularies import Types, growth, is_index, is_uniform
from .ops import DIALECT


def _accepts(name: str, operands: Types, results: Types) -> bool:
    types, name = (*operands, *results), name.removeprefix("spirv.")
    integers = [type for type in types if isinstance(type, IntegerType | IndexType)]
    if any(is_index(type) or bit_width(type) not in (1, 8, 16, 32, 64) for type in integers):
        return False
    if name != "Select" and any(type.name == "bf16" for type in types) and "Convert" not in name:
        return False
    is_unsigned_op = name.startswith(
        ("UDiv", "UMod", "UConvert", "GL.U", "ConvertU", "ConvertFToU")
    )
    if is_unsigned_op and any(signedness_of(type) is Signedness.SIGNED for type in types):
        return False
    if "Convert" not in name and name != "Bitcast":
        return is_uniform(name, operands, results)
    if any(bit_width(type) == 1 for type in types) or operands[0] == results[0]:
        return False
    return not name.endswith("Convert") or growth(operands, results) != 0


VOCABULARY = Vocabulary(
    # A rule must not put an op of GLSL's in the place of one of OpenCL's.
    spellings_of(op for op in DIALECT.ops if not op.name.startswith("spirv.CL.")),
    [
        FlagProperty("no_signed_wrap", {"nsw": "unit"}, is_discardable=True),
        FlagProperty("no_unsigned_wrap", {"nuw": "unit"}, is_discardable=True),
    ],
    _accepts,
)
