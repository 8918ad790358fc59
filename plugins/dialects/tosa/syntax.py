"""The custom forms of the tosa dialect that TableGen does not give."""

from __future__ import annotations

from xdsl.ir import Attribute

from ....ir.text import Reader, Writer
from ....ir.text.forms import Attributes, Reading, Writing, form, require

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
        require(not writer.attributes(writing.op, writing.op.properties))
        return super().write(writer, writing)


FORMS = form(
    "tosa.apply_scale argmax clamp max_pool2d maximum minimum reduce_max reduce_min rescale resize",
    "%inputs* ",
    _Dictionary(),
    " : signature(inputs -> results*)",
)
