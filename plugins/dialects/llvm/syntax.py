"""The custom forms of the llvm dialect."""

from __future__ import annotations

import re

from xdsl.dialects.builtin import DenseArrayBase, IntegerAttr, VectorType, i32, i64
from xdsl.ir import Attribute

from ....ir.attributes import attribute_text, integer_attr
from ....ir.text import Reader, Unwritable, Writer
from ....ir.text.forms import (
    Attributes,
    Codec,
    Flag,
    IntegerArray,
    Keyword,
    List,
    MixedIndices,
    Parameters,
    Reading,
    String,
    Type,
    Writing,
    boolean_like,
    element_type,
    form,
    parameters_of,
    require,
    switch_form,
    type_or_none,
)
from ..cf.syntax import branch_forms
from .symbol_syntax import ALIASING, NO_FASTMATH, SYMBOL_FORMS, nested_type


class _Bits(Codec):
    """An i32 of flags, spelt as the words for them with `separator` between."""

    default = "0 : i32"

    def __init__(self, separator: str, **words: int) -> None:
        self._separator = separator
        self._words = {**words, "none": 0}

    def starts(self, reader: Reader) -> bool:
        return reader.peek_word() in self._words

    def read(self, reader: Reader) -> Attribute:
        bits = 0
        while True:
            if not self.starts(reader):
                reader.expected(f"one of {', '.join(self._words)}")
            bits |= self._words[reader.word()]
            if not reader.accept(self._separator.strip()):
                return integer_attr(bits, i32)

    def write(self, writer: Writer, value: Attribute) -> str:
        if not isinstance(value, IntegerAttr) or value.type != i32:
            raise Unwritable
        left, words = value.value.data, []
        for word, bits in self._words.items():
            if bits and left & bits == bits:
                words.append(word)
                left &= ~bits
        require(not left)
        return self._separator.join(words)


class _AllocaAttributes(Attributes):
    """MLIR reads an alignment of zero as none."""

    @staticmethod
    def _is_zero(alignment: Attribute | None) -> bool:
        return isinstance(alignment, IntegerAttr) and not alignment.value.data

    def read(self, reader: Reader, reading: Reading) -> None:
        super().read(reader, reading)
        if self._is_zero(reading.attributes.get("alignment")):
            del reading.attributes["alignment"]

    def write(self, writer: Writer, writing: Writing) -> str:
        require(not self._is_zero(writing.op.properties.get("alignment")))
        return super().write(writer, writing)


def _member_type(aggregate: Attribute, position: Attribute) -> Attribute | None:
    if not isinstance(position, DenseArrayBase) or position.elt_type != i64:
        return None
    text = attribute_text(aggregate)
    for index in position.get_values():
        text = text.removeprefix("!llvm.")
        parameters = parameters_of(text)
        if parameters and text.startswith("array"):
            text = re.sub(r"^\d+\s*x\s*", "", parameters[0])
        elif parameters and text.startswith("struct"):
            members = parameters_of(parameters[-1])
            text = members[index] if 0 <= index < len(members) else ""
        else:
            return None
    return nested_type(text)


def _shuffled_type(vector: Attribute, mask: Attribute) -> Attribute | None:
    if not isinstance(vector, VectorType) or not isinstance(mask, DenseArrayBase):
        return None
    extent = f"[{len(mask)}]" if any(vector.get_scalable_dims()) else len(mask)
    return type_or_none(f"vector<{extent}x{attribute_text(vector.element_type)}>")


_SAME = " attr-dict : type(lhs, rhs, result)"
_CAST = " attr-dict : type(in) to type(out)"
_OVERFLOW = {"overflowFlags": _Bits(", ", nsw=1, nuw=2)}
_COMPARISON = "$predicate %lhs, %rhs attr-dict : type(lhs, rhs)"
_COMPARED = {"result": (boolean_like, "lhs")}
_POSITION = {"position": IntegerArray(i64)}
_DEREFERENCEABLE = {"dereferenceable": Parameters("#llvm.dereferenceable")}
_ATOMIC = "{atomic {syncscope($syncscope)} $ordering}"
_ACCESS = {
    "volatile_": Flag("volatile"),
    "invariantGroup": Flag("invariant_group"),
    "syncscope": String(),
    "ordering": Keyword.numbered(
        "not_atomic unordered monotonic - acquire release acq_rel seq_cst", default="0 : i64"
    ),
}

_INTRINSIC = "(%arguments*) attr-dict : signature(arguments -> result)"
_FLOAT_INTRINSICS = (
    "acos asin atan atan2 ceil copysign cos cosh exp exp10 exp2 fabs floor fma fmuladd ldexp log "
    "log10 log2 maximum maxnum minimum minnum nearbyint pow powi rint round roundeven sin sinh "
    "sqrt tan tanh trunc vector.reduce.fmax vector.reduce.fmaximum vector.reduce.fmin "
    "vector.reduce.fminimum"
)
_INTEGER_INTRINSICS = (
    "bitreverse bswap ctpop fshl fshr sadd.sat scmp smax smin ssub.sat uadd.sat ucmp umax umin "
    "usub.sat"
)


def _intrinsics(names: str) -> str:
    return "llvm." + " ".join(f"intr.{name}" for name in names.split())


FORMS = [
    *form(_intrinsics(_FLOAT_INTRINSICS), _INTRINSIC, defaults=NO_FASTMATH),
    *form(_intrinsics(_INTEGER_INTRINSICS), _INTRINSIC),
    *form("llvm.intr.expect", "%value, %expected attr-dict : type(value, expected, result)"),
    *form(_intrinsics("lifetime.start lifetime.end"), "%address attr-dict : type(address)"),
    *form(
        "llvm.shufflevector",
        "%first, %second $mask attr-dict : type(first, second)",
        codecs={"mask": IntegerArray(i32)},
        types={"result": (_shuffled_type, "first", "$mask")},
    ),
    *SYMBOL_FORMS,
    *branch_forms("llvm", "loop_annotation"),
    switch_form("llvm.switch", "case_values", default_first=True, properties="branch_weights"),
    *form("llvm.return", "attr-dict {%value? : type(value)}"),
    *form("llvm.unreachable", "attr-dict"),
    *form(
        "llvm.module_flags",
        "[$flags] attr-dict",
        codecs={"flags": List(Codec(), may_be_empty=True)},
    ),
    *form("llvm.mlir.constant", "($value) attr-dict : type(result)"),
    *form("llvm.mlir.undef mlir.poison mlir.zero mlir.none", "attr-dict : type(result)"),
    *form("llvm.mlir.addressof", "@global_name attr-dict : type(result)"),
    *form("llvm.freeze", "%value attr-dict : type(value, result)"),
    *form(
        "llvm.add sub mul shl", "%lhs, %rhs {overflow<$overflowFlags>}" + _SAME, codecs=_OVERFLOW
    ),
    *form(
        "llvm.sdiv udiv ashr lshr",
        "{$isExact} %lhs, %rhs" + _SAME,
        codecs={"isExact": Flag("exact")},
    ),
    *form("llvm.or", "{$isDisjoint} %lhs, %rhs" + _SAME, codecs={"isDisjoint": Flag("disjoint")}),
    *form("llvm.and xor srem urem", "%lhs, %rhs" + _SAME),
    *form("llvm.fadd fsub fmul fdiv frem", "%lhs, %rhs" + _SAME, defaults=NO_FASTMATH),
    *form("llvm.fneg", "%in attr-dict : type(in, out)", defaults=NO_FASTMATH),
    *form(
        "llvm.icmp",
        _COMPARISON,
        codecs={
            "predicate": Keyword.numbered("eq ne slt sle sgt sge ult ule ugt uge", quoted=True)
        },
        types=_COMPARED,
    ),
    *form(
        "llvm.fcmp",
        _COMPARISON,
        codecs={
            "predicate": Keyword.numbered(
                "_false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno _true", quoted=True
            )
        },
        types=_COMPARED,
        defaults=NO_FASTMATH,
    ),
    *form(
        "llvm.select",
        "%condition, %lhs, %rhs attr-dict : type(condition), type(lhs, rhs, result)",
        defaults=NO_FASTMATH,
    ),
    *form(
        "llvm.sext fpext fptrunc fptosi fptoui sitofp bitcast ptrtoint addrspacecast", "%in" + _CAST
    ),
    *form("llvm.zext uitofp", "{$nonNeg} %in" + _CAST, codecs={"nonNeg": Flag("nneg")}),
    *form("llvm.trunc", "%in {overflow<$overflowFlags>}" + _CAST, codecs=_OVERFLOW),
    *form(
        "llvm.inttoptr", "%in {dereferenceable$dereferenceable}" + _CAST, codecs=_DEREFERENCEABLE
    ),
    *form(
        "llvm.alloca",
        "{$inalloca} %count x $elem_type ",
        _AllocaAttributes(),
        " : signature(count -> result)",
        codecs={"inalloca": Flag("inalloca"), "elem_type": Type()},
        properties="alignment",
    ),
    *form(
        "llvm.getelementptr",
        "{$noWrapFlags} %base",
        MixedIndices("indices", "rawConstantIndices", i32),
        " attr-dict : signature(base, indices -> result), $elem_type",
        codecs={"noWrapFlags": _Bits("|", inbounds=3, nusw=2, nuw=4), "elem_type": Type()},
    ),
    *form(
        "llvm.load",
        "{$volatile_} %address " + _ATOMIC + " {$invariant} {$invariantGroup}",
        " {dereferenceable$dereferenceable} attr-dict : type(address) -> type(result)",
        codecs={**_ACCESS, **_DEREFERENCEABLE, "invariant": Flag("invariant")},
        properties=f"alignment nontemporal {ALIASING}",
    ),
    *form(
        "llvm.store",
        "{$volatile_} %value, %address " + _ATOMIC + " {$invariantGroup}",
        " attr-dict : type(value), type(address)",
        codecs=_ACCESS,
        properties=f"alignment nontemporal {ALIASING}",
    ),
    *form(
        "llvm.extractvalue",
        "%aggregate$position attr-dict : type(aggregate)",
        codecs=_POSITION,
        types={"result": (_member_type, "aggregate", "$position")},
    ),
    *form(
        "llvm.insertvalue",
        "%value, %aggregate$position attr-dict : type(aggregate, result)",
        codecs=_POSITION,
        types={"value": (_member_type, "aggregate", "$position")},
        operands="aggregate value",
    ),
    *form(
        "llvm.extractelement",
        "%vector[%index : type(index)] attr-dict : type(vector)",
        types={"result": (element_type, "vector")},
    ),
    *form(
        "llvm.insertelement",
        "%value, %vector[%index : type(index)] attr-dict : type(vector, result)",
        types={"value": (element_type, "vector")},
        operands="vector value index",
    ),
]
