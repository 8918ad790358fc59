"""The custom forms of the tosa dialect. MLIR itself writes `tosa.const` in generic form."""

from __future__ import annotations

from xdsl.ir import Attribute

from ....ir.adapter.nodes import op_name
from ....ir.text import OpSyntax, Reader, Writer
from ....ir.text.forms import Attributes, Reading, Writing, form, require

_PROPAGATE = {"nan_mode": "#tosa.nan_mode<PROPAGATE>"}
_READ_BY_HAND = frozenset(
    {"apply_scale", "argmax", "clamp", "max_pool2d", "maximum", "minimum"}
    | {"reduce_max", "reduce_min", "rescale", "resize"}
)
_ENUMERATIONS = {
    "nan_mode": "#tosa.nan_mode",
    "rounding_mode": "#tosa.rounding_mode",
    "mode": "#tosa.resize_mode",
}


class _Dictionary(Attributes):
    """An attribute dictionary in which an enumeration may be a bare word."""

    def read(self, reader: Reader, reading: Reading) -> None:
        def value(key: str) -> Attribute:
            if key in _ENUMERATIONS and (reader.peek_word() or "").isupper():
                return reader.dialect_item(f"{_ENUMERATIONS[key]}<{reader.word()}>")
            return reader.attribute()

        if reader.at("{"):
            reading.attributes |= reader.dictionary(value)

    def write(self, writer: Writer, writing: Writing) -> str:
        # MLIR reads such a dictionary by hand, and not all that a plain one may hold.
        op = writing.op
        if op_name(op).removeprefix("tosa.") in _READ_BY_HAND:
            require(not writer.attributes(op, op.properties))
        return super().write(writer, writing)


def _ops(
    names: str, properties: str = "", defaults: dict[str, str] | None = None
) -> list[OpSyntax]:
    return form(
        f"tosa.{names}",
        "%inputs* ",
        _Dictionary(),
        " : signature(inputs -> results*)",
        properties=properties,
        defaults=defaults,
    )


FORMS = [
    *_ops(
        "abs add bitwise_and bitwise_not bitwise_or bitwise_xor cast ceil clz cos equal erf exp "
        "floor gather greater greater_equal identity intdiv log logical_and logical_left_shift "
        "logical_not logical_or logical_right_shift logical_xor matmul mul negate pad pow "
        "reciprocal reshape rsqrt scatter select sigmoid sin slice sub table tanh tile"
    ),
    *_ops("maximum minimum", defaults=_PROPAGATE),
    *_ops("clamp", "min_val max_val", _PROPAGATE),
    *_ops("arithmetic_right_shift", "round"),
    *_ops("const_shape", "values"),
    *_ops("concat reduce_all reduce_any reduce_product reduce_sum reverse", "axis"),
    *_ops("argmax reduce_max reduce_min", "axis", _PROPAGATE),
    *_ops("transpose", "perms"),
    *_ops("apply_scale", "rounding_mode"),
    *_ops("rescale", "scale32 rounding_mode per_channel input_unsigned output_unsigned"),
    *_ops("resize", "mode"),
    *_ops("avg_pool2d", "kernel stride pad acc_type"),
    *_ops("max_pool2d", "kernel stride pad", _PROPAGATE),
    *_ops("conv2d conv3d depthwise_conv2d", "pad stride dilation acc_type local_bound"),
    *_ops("transpose_conv2d", "out_pad stride acc_type local_bound"),
    OpSyntax("tosa.const", properties=["values"]),
]
