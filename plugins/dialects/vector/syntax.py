"""The custom forms of the commonest ops of the vector dialect."""

from xdsl.dialects.builtin import i64

from ....ir.text import Reader, Writer
from ....ir.text.forms import (
    INDEX,
    Element,
    IntegerArray,
    MixedIndices,
    Parameters,
    Reading,
    String,
    Writing,
    element_type,
    form,
)
from ..arith.syntax import FASTMATH

_ACCESS = "nontemporal alignment"


class _LateString(Element):
    """The string of a print may also follow its punctuation."""

    def read(self, reader: Reader, reading: Reading) -> None:
        if "stringLiteral" not in reading.properties and reader.accept_word("str"):
            reading.properties["stringLiteral"] = String().read(reader)

    def write(self, writer: Writer, writing: Writing) -> str:
        return ""


FORMS = [
    *form(
        "vector.print",
        "{%value? : type(value)} {str $stringLiteral} {punctuation $punctuation}",
        _LateString(),
        " attr-dict",
        codecs={
            "stringLiteral": String(),
            "punctuation": Parameters("#vector.punctuation", default="newline"),
        },
    ),
    *form(
        "vector.broadcast shape_cast bitcast type_cast",
        "%source attr-dict : type(source) to type(result)",
    ),
    *form(
        "vector.from_elements",
        "%elements* attr-dict : type(result)",
        types={"elements": (element_type, "result")},
    ),
    *form(
        "vector.extract",
        "%source",
        MixedIndices("position", "static_position"),
        " attr-dict : type(result) from type(source)",
        types={"position": INDEX},
    ),
    *form(
        "vector.insert",
        "%value, %dest",
        MixedIndices("position", "static_position"),
        " attr-dict : type(value) into type(dest, result)",
        types={"position": INDEX},
    ),
    *form("vector.step", "attr-dict : type(result)"),
    *form("vector.vscale", "attr-dict", types={"result": INDEX}),
    *form("vector.create_mask", "%sizes* attr-dict : type(result)", types={"sizes": INDEX}),
    *form(
        "vector.constant_mask",
        "$mask_dim_sizes attr-dict : type(result)",
        codecs={"mask_dim_sizes": IntegerArray(i64)},
    ),
    *form(
        "vector.transpose",
        "%source, $permutation attr-dict : type(source) to type(result)",
        codecs={"permutation": IntegerArray(i64)},
    ),
    *form("vector.fma", "%x, %y, %z attr-dict : type(x, y, z, result)"),
    *form(
        "vector.load",
        "%base[%indices*] attr-dict : type(base), type(result)",
        types={"indices": INDEX},
        properties=_ACCESS,
    ),
    *form(
        "vector.store",
        "%value, %base[%indices*] attr-dict : type(base), type(value)",
        types={"indices": INDEX},
        properties=_ACCESS,
    ),
    *form(
        "vector.reduction",
        "$kind, %vector{, %start?} {fastmath$fastmath} attr-dict"
        " : type(vector) into type(result, start)",
        codecs={"kind": Parameters("#vector.kind"), **FASTMATH},
    ),
]
