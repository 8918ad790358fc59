"""The custom forms of the spirv dialect."""

from __future__ import annotations

from xdsl.dialects.builtin import i1, i32
from xdsl.ir import Block, Region

from ....ir.text import Draft, OpSyntax, Reader
from ....ir.text.forms import (
    Codec,
    FunctionBody,
    FunctionHead,
    Integer,
    List,
    Parameters,
    String,
    SymbolName,
    SymbolReference,
    Type,
    boolean_like,
    element_type,
    form,
    switch_form,
)
from ..cf.syntax import edge
from .syntax_parts import (
    ConstantType,
    Enumeration,
    Pointee,
    Pointer,
    SpecializationId,
    VariableType,
    first_member,
    part_type,
    pointee,
)

_NUMBER = Integer(i32)
_ACCESS = " {[$memory_access{, $alignment}]}"
_ACCESS_CODECS = {"memory_access": Enumeration("memory_access"), "alignment": _NUMBER}
_INDICES = {"indices": List(Codec())}
_BARRIER = {
    "execution_scope": Parameters("#spirv.scope"),
    "memory_scope": Parameters("#spirv.scope"),
    "memory_semantics": Parameters("#spirv.memory_semantics"),
}
_COMPARISONS = " ".join(
    f"{kind}{relation}"
    for kind in ("S", "U", "FOrd", "FUnord")
    for relation in ("LessThan", "LessThanEqual", "GreaterThan", "GreaterThanEqual")
)
_SHARED_MATH = (
    "acos acosh asin asinh atan atanh ceil cos cosh exp floor log round sin sinh sqrt tan tanh"
)
_LIBRARY = " ".join(f"CL.{name} GL.{name.capitalize()}" for name in _SHARED_MATH.split())


def _read_wrapper(reader: Reader, draft: Draft) -> None:
    """`wraps "spirv.IAdd"(...)`, which stands for a region of that op and a yield."""
    start = reader.offset
    reader.expect_word("wraps")
    op = reader.generic_op()
    if len(op.results) != 1:
        reader.fail("the wrapped op needs one result", start)
    draft.result_types = list(op.result_types)
    draft.regions = [
        Region(Block([op, reader.implied_op("spirv.mlir.yield", op.results, (), start)]))
    ]
    draft.attributes = reader.attributes()


FORMS = [
    OpSyntax("spirv.SpecConstantOperation", _read_wrapper, regions=1),
    *form(
        "spirv.module",
        "{$sym_name} $addressing_model $memory_model {requires $vce_triple}",
        " attr-dict-with-keyword single-block",
        codecs={
            "sym_name": SymbolName(),
            "addressing_model": Enumeration("addressing_model", bare=True),
            "memory_model": Enumeration("memory_model", bare=True),
        },
    ),
    *form(
        "spirv.func",
        "$sym_name",
        FunctionHead(),
        " $function_control ",
        FunctionBody(),
        codecs={"sym_name": SymbolName(), "function_control": Enumeration("function_control")},
        properties="linkage_attributes",
        regions=1,
    ),
    *form(
        "spirv.FunctionCall",
        "@callee(%arguments*) attr-dict : signature(arguments -> results*)",
        properties="arg_attrs res_attrs",
    ),
    *form(
        "spirv.GlobalVariable",
        "$sym_name {initializer(@initializer)} {bind($descriptor_set, $binding)}",
        " {built_in($built_in)} attr-dict : $type",
        codecs={
            "sym_name": SymbolName(),
            "descriptor_set": _NUMBER,
            "binding": _NUMBER,
            "built_in": String(),
            "type": Type(),
        },
        properties="location linkage_attributes",
    ),
    *form(
        "spirv.SpecConstant",
        "$sym_name ",
        SpecializationId(),
        " = $default_value",
        codecs={"sym_name": SymbolName()},
    ),
    *form("spirv.mlir.addressof", "@variable attr-dict : type(result)"),
    *form("spirv.mlir.referenceof", "@spec_const attr-dict : type(result)"),
    *form(
        "spirv.EntryPoint",
        "$execution_model @fn{, $interface}",
        codecs={
            "execution_model": Enumeration("execution_model"),
            "interface": List(SymbolReference(), default="[]"),
        },
    ),
    *form(
        "spirv.ExecutionMode",
        "@fn $execution_mode{, $values}",
        codecs={
            "execution_mode": Enumeration("execution_mode"),
            "values": List(_NUMBER, default="[]"),
        },
    ),
    # Control flow
    *form("spirv.Return Unreachable Kill", "attr-dict"),
    *form("spirv.ReturnValue", "%value attr-dict : type(value)"),
    *form("spirv.mlir.merge", "attr-dict {%values* : type(values)}"),
    *form("spirv.Branch", f"{edge('target')} attr-dict"),
    *form(
        "spirv.BranchConditional",
        "%condition {[$branch_weights]}",
        f", {edge('taken')}, {edge('other')}",
        codecs={"branch_weights": List(_NUMBER)},
        types={"condition": i1},
        segments=True,
    ),
    switch_form("spirv.Switch", "literals"),
    *(
        each
        for kind in ("selection", "loop")
        for each in form(
            f"spirv.mlir.{kind}",
            f"{{control(${kind}_control)}} {{-> type(results*)}} region",
            codecs={f"{kind}_control": Enumeration(f"{kind}_control", bare=True, default="None")},
        )
    ),
    *form(
        "spirv.ControlBarrier",
        "$execution_scope, $memory_scope, $memory_semantics attr-dict",
        codecs=_BARRIER,
    ),
    *form("spirv.MemoryBarrier", "$memory_scope, $memory_semantics attr-dict", codecs=_BARRIER),
    # Memory
    *form(
        "spirv.Variable",
        "{init(%initial?)} attr-dict : ",
        VariableType(),
        types={"initial": (pointee, "result")},
    ),
    *form(
        "spirv.Load",
        Pointer(),
        _ACCESS + " attr-dict : ",
        Pointee(is_result=True),
        codecs=_ACCESS_CODECS,
    ),
    *form(
        "spirv.Store",
        Pointer(),
        ", %value" + _ACCESS + " : ",
        Pointee(is_result=False),
        codecs=_ACCESS_CODECS,
    ),
    *form(
        "spirv.AccessChain",
        "%base[%indices*] attr-dict : type(base), type(indices) -> type(result)",
    ),
    # Values
    *form("spirv.Constant", "$value ", ConstantType()),
    *form("spirv.Undef", "attr-dict : type(result)"),
    *form("spirv.CompositeConstruct", "%parts* attr-dict : signature(parts -> result)"),
    *form(
        "spirv.CompositeExtract",
        "%composite[$indices] : type(composite)",
        codecs=_INDICES,
        types={"result": (part_type, "composite", "$indices")},
    ),
    *form(
        "spirv.CompositeInsert",
        "%part, %composite[$indices] : type(part) into type(composite, result)",
        codecs=_INDICES,
    ),
    *form(
        "spirv.VectorExtractDynamic",
        "%vector[%index] attr-dict : type(vector), type(index)",
        types={"result": (element_type, "vector")},
    ),
    *form(
        "spirv.VectorInsertDynamic",
        "%part, %vector[%index] attr-dict : type(vector, result), type(index)",
        types={"part": (element_type, "vector")},
        operands="vector part index",
    ),
    *form(
        "spirv.VectorShuffle",
        "attr-dict [$components] %x, %y : type(x), type(y) -> type(result)",
        codecs={"components": List(Codec())},
    ),
    *form("spirv.VectorTimesScalar", "%x, %y attr-dict : signature(x, y -> result)"),
    *form("spirv.Dot", "%x, %y attr-dict : type(x, y) -> type(result)"),
    # Arithmetic and logic
    *form("spirv.SNegate FNegate", "%x attr-dict : type(x, result)"),
    *form(
        "spirv.Not LogicalNot BitCount BitReverse CL.erf CL.fabs CL.rint CL.rsqrt CL.s_abs GL.Exp2 "
        "GL.FAbs GL.FSign GL.FindILsb GL.FindSMsb GL.FindUMsb GL.Fract GL.InverseSqrt GL.Log2 "
        f"GL.RoundEven GL.SAbs GL.SSign {_LIBRARY}",
        "%x : type(x, result) attr-dict",
    ),
    *form(
        "spirv.IAdd ISub IMul SDiv UDiv SMod SRem UMod FAdd FSub FMul FDiv FMod FRem BitwiseAnd "
        "BitwiseOr BitwiseXor CL.atan2 CL.fmax CL.fmin CL.pow CL.s_max CL.s_min CL.u_max CL.u_min "
        "GL.FMax GL.FMin GL.Pow GL.SMax GL.SMin GL.UMax GL.UMin",
        "%x, %y attr-dict : type(x, y, result)",
    ),
    *form(
        "spirv.CL.fma CL.mix GL.FClamp GL.Fma GL.SClamp GL.UClamp",
        "%x, %y, %z attr-dict : type(x, y, z, result)",
    ),
    *form(
        "spirv.IAddCarry ISubBorrow SMulExtended UMulExtended",
        "attr-dict %x, %y : type(result)",
        types={"x": (first_member, "result"), "y": (first_member, "result")},
    ),
    *form(
        "spirv.ShiftLeftLogical ShiftRightArithmetic ShiftRightLogical",
        "%x, %amount attr-dict : type(x, result), type(amount)",
    ),
    *form(
        "spirv.BitFieldSExtract BitFieldUExtract",
        "%x, %offset, %count attr-dict : type(x, result), type(offset), type(count)",
    ),
    *form(
        "spirv.BitFieldInsert",
        "%x, %y, %offset, %count attr-dict : type(x, y, result), type(offset), type(count)",
    ),
    *form(
        "spirv.IEqual INotEqual FOrdEqual FOrdNotEqual FUnordEqual FUnordNotEqual Ordered "
        f"Unordered LogicalAnd LogicalOr LogicalEqual LogicalNotEqual {_COMPARISONS}",
        "%x, %y : type(x, y) attr-dict",
        types={"result": (boolean_like, "x")},
    ),
    *form(
        "spirv.IsFinite IsInf IsNan",
        "%x : type(x) attr-dict",
        types={"result": (boolean_like, "x")},
    ),
    *form("spirv.Select", "%condition, %x, %y attr-dict : type(condition), type(x, y, result)"),
    *form(
        "spirv.Bitcast ConvertFToS ConvertFToU ConvertSToF ConvertUToF FConvert SConvert UConvert "
        "ConvertPtrToU ConvertUToPtr GenericCastToPtr GenericCastToPtrExplicit PtrCastToGeneric "
        "INTEL.ConvertBF16ToF INTEL.ConvertFToBF16",
        "%in attr-dict : type(in) to type(out)",
    ),
]
