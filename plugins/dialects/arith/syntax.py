"""The custom forms of the arith dialect."""

from xdsl.dialects.builtin import i1

from ....ir.attributes import attribute_type
from ....ir.text import Reader, Writer
from ....ir.text.forms import (
    Element,
    Flag,
    Keyword,
    Parameters,
    Reading,
    Writing,
    boolean_like,
    form,
)

FASTMATH = {"fastmath": Parameters("#arith.fastmath", default="none")}
_OVERFLOW = {"overflowFlags": Parameters("#arith.overflow", default="none")}
_FLOAT_CAST = {"fastmath": Parameters("#arith.fastmath")}
_ROUNDING = {
    "roundingmode": Keyword.numbered(
        "to_nearest_even downward upward toward_zero to_nearest_away", "i32"
    )
}
_INTEGER_PREDICATE = Keyword.numbered("eq ne slt sle sgt sge ult ule ugt uge")
_FLOAT_PREDICATE = Keyword.numbered(
    "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"
)
_SAME = "attr-dict : type(lhs, rhs, result)"
_CAST = "attr-dict : type(in) to type(out)"
_SCALED_CAST = "{fastmath$fastmath} attr-dict : type(in), type(scale) to type(out)"
_COMPARED = {"result": (boolean_like, "lhs")}


class _ConditionType(Element):
    """`vector<4xi1>,` before the type of a select, unless its condition is an `i1`."""

    def read(self, reader: Reader, reading: Reading) -> None:
        start, type = reader.offset, reader.type()
        if not reader.accept(","):
            reader.offset, type = start, i1
        reading.types["condition"] = [type]

    def write(self, writer: Writer, writing: Writing) -> str:
        condition = writing.values["condition"]
        return "" if condition[0].type == i1 else f"{writer.types(condition)},"


FORMS = [
    *form("arith.constant", "attr-dict $value", types={"result": (attribute_type, "$value")}),
    *form(
        "arith.addi subi muli shli",
        "%lhs, %rhs {overflow$overflowFlags} " + _SAME,
        codecs=_OVERFLOW,
    ),
    *form(
        "arith.divsi divui shrsi shrui",
        "%lhs, %rhs {$isExact} " + _SAME,
        codecs={"isExact": Flag("exact")},
    ),
    *form(
        "arith.andi ori xori ceildivsi ceildivui floordivsi remsi remui maxsi maxui minsi minui",
        "%lhs, %rhs " + _SAME,
    ),
    *form("arith.addui_extended", "%lhs, %rhs attr-dict : type(lhs, rhs, sum), type(overflow)"),
    *form(
        "arith.mulsi_extended mului_extended", "%lhs, %rhs attr-dict : type(lhs, rhs, low, high)"
    ),
    *form(
        "arith.addf subf mulf divf remf maximumf minimumf maxnumf minnumf",
        "%lhs, %rhs {fastmath$fastmath} " + _SAME,
        codecs=FASTMATH,
    ),
    *form("arith.negf", "%in {fastmath$fastmath} attr-dict : type(in, out)", codecs=FASTMATH),
    *form(
        "arith.cmpi",
        "$predicate, %lhs, %rhs attr-dict : type(lhs, rhs)",
        codecs={"predicate": _INTEGER_PREDICATE},
        types=_COMPARED,
    ),
    *form(
        "arith.cmpf",
        "$predicate, %lhs, %rhs {fastmath$fastmath} attr-dict : type(lhs, rhs)",
        codecs={"predicate": _FLOAT_PREDICATE, **FASTMATH},
        types=_COMPARED,
    ),
    *form(
        "arith.select",
        "%condition, %lhs, %rhs attr-dict : ",
        _ConditionType(),
        " type(lhs, rhs, result)",
    ),
    *form(
        "arith.bitcast extsi extui fptosi fptoui sitofp uitofp index_cast index_castui",
        "%in " + _CAST,
    ),
    *form("arith.trunci", "%in {overflow$overflowFlags} " + _CAST, codecs=_OVERFLOW),
    *form("arith.extf", "%in {fastmath$fastmath} " + _CAST, codecs=_FLOAT_CAST),
    *form(
        "arith.truncf",
        "%in {$roundingmode} {fastmath$fastmath} " + _CAST,
        codecs=_FLOAT_CAST | _ROUNDING,
    ),
    *form("arith.scaling_extf", "%in, %scale " + _SCALED_CAST, codecs=_FLOAT_CAST),
    *form(
        "arith.scaling_truncf",
        "%in, %scale {$roundingmode} " + _SCALED_CAST,
        codecs=_FLOAT_CAST | _ROUNDING,
    ),
]
