"""How arith, index, llvm and spirv write the primitives, and the types that their ops take."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import IndexType, IntegerType, Signedness
from xdsl.ir import Attribute

from ....ir.attributes import bit_width
from ....ir.models import FlagProperty, Spelling, Vocabulary
from ....ir.semantics import FLOAT_PREDICATES, INTEGER_PREDICATES
from .families import signedness_of

_Types = Sequence[Attribute]


def _spell(prefix: str, table: str) -> list[Spelling]:
    """Each word is `primitive:op`, or just one name if they share it."""
    words = (word.split(":") for word in table.split())
    return [Spelling(word[0], f"{prefix}.{word[-1]}") for word in words]


def _numbered(name: str, predicates: Sequence[str]) -> list[Spelling]:
    return [Spelling(x, name, {"predicate": f"{n} : i64"}) for n, x in enumerate(predicates)]


def _is_index(type: Attribute) -> bool:
    return isinstance(type, IndexType)


def _is_signless(type: Attribute) -> bool:
    return signedness_of(type) is Signedness.SIGNLESS


def _growth(operands: _Types, results: _Types) -> int:
    return (bit_width(results[0]) or 0) - (bit_width(operands[0]) or 0)


def _is_uniform(name: str, operands: _Types, results: _Types) -> bool:
    """For an op that is no cast: whether the values that it computes with have one type."""
    values = operands[1:] if name.lower().endswith("select") else operands
    return len(set(values)) == 1 and (results[0] == values[0] or bit_width(results[0]) == 1)


def _casts_properly(name: str, operands: _Types, results: _Types) -> bool:
    growth = _growth(operands, results)
    return growth > 0 if "ext" in name else growth < 0 if "trunc" in name else True


def _arith_accepts(name: str, operands: _Types, results: _Types) -> bool:
    types = (*operands, *results)
    if name != "arith.select" and not all(map(_is_signless, types)):
        return False
    if len(operands) > 1 or name == "arith.negf":
        return _is_uniform(name, operands, results)
    if name.startswith("arith.index_cast"):
        return sum(map(_is_index, types)) == 1
    return not any(map(_is_index, types)) and _casts_properly(name, operands, results)


ARITH = Vocabulary(
    [
        *_spell("arith", "add:addi sub:subi mul:muli and:andi or:ori xor:xori select"),
        *_spell("arith", "udiv:divui sdiv:divsi urem:remui srem:remsi floor_sdiv:floordivsi"),
        *_spell("arith", "ceil_udiv:ceildivui ceil_sdiv:ceildivsi shl:shli lshr:shrui ashr:shrsi"),
        *_spell("arith", "smin:minsi smax:maxsi umin:minui umax:maxui"),
        *_spell("arith", "uadd_extended:addui_extended smul_extended:mulsi_extended"),
        *_spell("arith", "umul_extended:mului_extended trunc:trunci zext:extui sext:extsi bitcast"),
        *_spell("arith", "sitofp uitofp fptosi fptoui fconvert:extf fconvert:truncf fneg:negf"),
        *_spell("arith", "fadd:addf fsub:subf fmul:mulf fdiv:divf frem:remf"),
        *_spell("arith", "fminimum:minimumf fmaximum:maximumf fminnum:minnumf fmaxnum:maxnumf"),
        *_numbered("arith.cmpi", INTEGER_PREDICATES),
        *_numbered("arith.cmpf", FLOAT_PREDICATES),
    ],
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
    _arith_accepts,
)


def _index_accepts(name: str, operands: _Types, results: _Types) -> bool:
    if name.startswith("index.cast"):
        return sum(map(_is_index, (*operands, *results))) == 1
    return all(map(_is_index, operands)) and _is_index(results[0]) != (name == "index.cmp")


INDEX = Vocabulary(
    [
        *_spell("index", "add sub mul and or xor sdiv:divs udiv:divu srem:rems urem:remu shl"),
        *_spell("index", "ceil_sdiv:ceildivs ceil_udiv:ceildivu floor_sdiv:floordivs"),
        *_spell("index", "smax:maxs umax:maxu smin:mins umin:minu ashr:shrs lshr:shru"),
        *(
            Spelling(x, "index.cmp", {"pred": f"#index<cmp_predicate {x}>"})
            for x in INTEGER_PREDICATES
        ),
    ],
    accepts=_index_accepts,
)


def _llvm_accepts(name: str, operands: _Types, results: _Types) -> bool:
    if any(_is_index(type) or not _is_signless(type) for type in (*operands, *results)):
        return False
    return (_casts_properly if len(operands) == 1 else _is_uniform)(name, operands, results)


LLVM = Vocabulary(
    [
        *_spell("llvm", "add sub mul and or xor udiv sdiv urem srem shl lshr ashr select"),
        *_spell("llvm", "trunc zext sext bitcast sitofp uitofp fptosi fptoui"),
        *_spell("llvm", "fconvert:fpext fconvert:fptrunc fneg fadd fsub fmul fdiv frem"),
        *_spell("llvm.intr", "smin smax umin umax fminimum:minimum fmaximum:maximum"),
        *_spell("llvm.intr", "fminnum:minnum fmaxnum:maxnum"),
        *_numbered("llvm.icmp", INTEGER_PREDICATES),
        *_numbered("llvm.fcmp", FLOAT_PREDICATES),
    ],
    [
        FlagProperty(
            "overflowFlags",
            {flags: f"{bits} : i32" for bits, flags in enumerate(("", "nsw", "nuw", "nsw nuw"))},
        ),
        FlagProperty("isExact", {"exact": "unit"}),
        FlagProperty("isDisjoint", {"disjoint": "unit"}),
        FlagProperty("nonNeg", {"nneg": "unit"}),
        FlagProperty("fastmathFlags", {"": "#llvm.fastmath<none>"}),
    ],
    _llvm_accepts,
)


def _spirv_accepts(name: str, operands: _Types, results: _Types) -> bool:
    types, name = (*operands, *results), name.removeprefix("spirv.")
    integers = [type for type in types if isinstance(type, IntegerType | IndexType)]
    if any(_is_index(type) or bit_width(type) not in (1, 8, 16, 32, 64) for type in integers):
        return False
    if name != "Select" and any(type.name == "bf16" for type in types) and "Convert" not in name:
        return False
    is_unsigned_op = name.startswith(
        ("UDiv", "UMod", "UConvert", "GL.U", "ConvertU", "ConvertFToU")
    )
    if is_unsigned_op and any(signedness_of(type) is Signedness.SIGNED for type in types):
        return False
    if "Convert" not in name and name != "Bitcast":
        return _is_uniform(name, operands, results)
    if any(bit_width(type) == 1 for type in types) or operands[0] == results[0]:
        return False
    return not name.endswith("Convert") or _growth(operands, results) != 0


_RELATIONS = {
    "lt": "LessThan",
    "le": "LessThanEqual",
    "gt": "GreaterThan",
    "ge": "GreaterThanEqual",
}

SPIRV = Vocabulary(
    [
        *_spell("spirv", "add:IAdd sub:ISub mul:IMul udiv:UDiv sdiv:SDiv urem:UMod srem:SRem"),
        *_spell("spirv", "and:BitwiseAnd or:BitwiseOr xor:BitwiseXor and:LogicalAnd or:LogicalOr"),
        *_spell("spirv", "shl:ShiftLeftLogical lshr:ShiftRightLogical ashr:ShiftRightArithmetic"),
        *_spell("spirv", "eq:IEqual ne:INotEqual eq:LogicalEqual ne:LogicalNotEqual select:Select"),
        *_spell("spirv", "zext:UConvert sext:SConvert trunc:SConvert trunc:UConvert"),
        *_spell("spirv", "bitcast:Bitcast fconvert:FConvert sitofp:ConvertSToF uitofp:ConvertUToF"),
        *_spell("spirv", "fptosi:ConvertFToS fptoui:ConvertFToU ford:Ordered funo:Unordered"),
        *_spell("spirv", "fneg:FNegate fadd:FAdd fsub:FSub fmul:FMul fdiv:FDiv frem:FRem"),
        *_spell("spirv", "smin:GL.SMin smax:GL.SMax umin:GL.UMin umax:GL.UMax"),
        *(
            Spelling(f"{sign}{short}", f"spirv.{sign.upper()}{long}")
            for sign in "su"
            for short, long in _RELATIONS.items()
        ),
        *(
            Spelling(f"f{order[0].lower()}{short}", f"spirv.F{order}{long}")
            for order in ("Ord", "Unord")
            for short, long in (_RELATIONS | {"eq": "Equal", "ne": "NotEqual"}).items()
        ),
    ],
    [
        FlagProperty("no_signed_wrap", {"nsw": "unit"}, is_discardable=True),
        FlagProperty("no_unsigned_wrap", {"nuw": "unit"}, is_discardable=True),
    ],
    _spirv_accepts,
)
