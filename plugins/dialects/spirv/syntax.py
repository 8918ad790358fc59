"""The custom forms of the spirv dialect that TableGen does not give."""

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
    String,
    SymbolName,
    SymbolReference,
    Type,
    form,
    switch_form,
)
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
        regions=1,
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
    ),
    *form(
        "spirv.SpecConstant",
        "$sym_name ",
        SpecializationId(),
        " = $default_value",
        codecs={"sym_name": SymbolName()},
    ),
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
    *form(
        "spirv.BranchConditional",
        "%condition {[$branch_weights]}",
        ", ^taken{(%taken* : type(taken))}, ^other{(%other* : type(other))}",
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
    # Values
    *form("spirv.Constant", "$value ", ConstantType()),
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
    # Arithmetic and logic
    *form(
        "spirv.GL.FClamp GL.Fma GL.SClamp GL.UClamp",
        "%x, %y, %z attr-dict : type(x, y, z, result)",
    ),
    *form(
        "spirv.IAddCarry ISubBorrow SMulExtended UMulExtended",
        "attr-dict %x, %y : type(result)",
        types={"x": (first_member, "result"), "y": (first_member, "result")},
    ),
]
