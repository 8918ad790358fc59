"""The custom forms of the spirv dialect."""

from __future__ import annotations

import re

from xdsl.dialects.builtin import ArrayAttr, IntegerAttr, TensorType, VectorType, i1, i32
from xdsl.ir import Attribute

from ...ir.attributes import attribute_text, attribute_type
from ...ir.text import Reader, Unwritable, Writer
from ...ir.text.forms import (
    Attributes,
    Codec,
    Element,
    FunctionBody,
    FunctionHead,
    Integer,
    List,
    Parameters,
    Reading,
    String,
    SymbolName,
    SymbolReference,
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
from .cf import edge


class _Enumeration(Codec):
    """`#spirv.name<Case>`, spelt as `"Case"`, or as `Case` if `bare`."""

    def __init__(self, name: str, *, bare: bool = False, default: str | None = None) -> None:
        self._prefix = f"#spirv.{name}"
        self._quote = "" if bare else '"'
        self.default = default and f"{self._prefix}<{default}>"

    def read(self, reader: Reader) -> Attribute:
        start = reader.offset
        case = reader.string() if self._quote else reader.word()
        if not re.fullmatch(r"\w+( *\| *\w+)*", case):
            reader.fail(f"this is not a case of {self._prefix}", start)
        return reader.dialect_item(f"{self._prefix}<{case}>")

    def write(self, writer: Writer, value: Attribute) -> str:
        name, _, case = attribute_text(value).removesuffix(">").partition("<")
        require(name == self._prefix and re.fullmatch(r"[\w|]+" if self._quote else r"\w+", case))
        return f"{self._quote}{case}{self._quote}"


def _pointer_parts(pointer: Attribute) -> list[str]:
    """The pointee and the storage class; nothing if this is not a pointer."""
    text = attribute_text(pointer)
    parts = parameters_of(text) if text.startswith("!spirv.ptr<") else []
    return parts if len(parts) == 2 else []


def _pointee(pointer: Attribute) -> Attribute | None:
    parts = _pointer_parts(pointer)
    return type_or_none(parts[0]) if parts else None


def _members(composite: Attribute) -> list[str]:
    """The types of a struct's members, without their offsets and decorations."""
    text = attribute_text(composite)
    lists = [each for each in parameters_of(text) if each.startswith("(")]
    if not lists or not text.startswith("!spirv.struct<"):
        return []
    return [re.sub(r"\[[^\[\]]*\]$", "", member) for member in parameters_of(lists[0])]


def _part_type(composite: Attribute, indices: Attribute) -> Attribute | None:
    part: Attribute | None = composite
    for index in indices.data if isinstance(indices, ArrayAttr) else [None]:
        if part is None or not isinstance(index, IntegerAttr):
            return None
        text, members = attribute_text(part), _members(part)
        if isinstance(part, VectorType):
            part = part.element_type
        elif 0 <= index.value.data < len(members):
            part = type_or_none(members[index.value.data])
        elif re.match(r"!spirv\.(array|rtarray|matrix|coopmatrix)<.*\w", text):
            part = type_or_none(re.sub(r"^(\d+\s*x\s*)+", "", parameters_of(text)[0]))
        else:
            return None
    return part


def _first_member(pair: Attribute) -> Attribute | None:
    members = _members(pair)
    return type_or_none(members[0]) if len(members) == 2 else None


class _Pointer(Element):
    """`"Function" %pointer`: the storage class stands in for the pointer's type."""

    operands = ("pointer",)

    def read(self, reader: Reader, reading: Reading) -> None:
        reading.types["storage"] = [_STORAGE.read(reader)]
        reading.uses["pointer"] = [reader.operand()]

    def write(self, writer: Writer, writing: Writing) -> str:
        (pointer,) = writing.values["pointer"]
        parts = _pointer_parts(pointer.type)
        require(parts and parts[1].isidentifier())
        return f'"{parts[1]}" {writer.value(pointer)}'


class _Pointee(Element):
    """The type of the value loaded or stored, which completes that of the pointer."""

    def __init__(self, *, is_result: bool) -> None:
        self.results = ("value",) if is_result else ()

    def read(self, reader: Reader, reading: Reading) -> None:
        type = reader.type()
        storage = parameters_of(attribute_text(reading.types.pop("storage")[0]))[0]
        reading.types["value"] = [type]
        pointer = f"!spirv.ptr<{attribute_text(type)}, {storage}>"
        reading.types["pointer"] = [reader.dialect_item(pointer)]

    def write(self, writer: Writer, writing: Writing) -> str:
        (pointer,), (value,) = writing.values["pointer"], writing.values["value"]
        require(_pointee(pointer.type) == value.type)
        # MLIR reads an alignment if, and only if, the access says that it has one.
        access = writing.op.properties.get("memory_access")
        is_aligned = access is not None and "Aligned" in attribute_text(access)
        require(is_aligned == ("alignment" in writing.op.properties))
        return writer.attribute(value.type)


class _ConstantType(Element):
    """`: type`, unless that is the type of the value."""

    results = ("result",)

    @staticmethod
    def _implied(value: Attribute) -> Attribute | None:
        type = attribute_type(value)
        return None if isinstance(type, TensorType) else type

    def read(self, reader: Reader, reading: Reading) -> None:
        type = self._implied(reading.properties["value"])
        if type is None:
            reader.expect(":")
        reading.types["result"] = [type or reader.type()]

    def write(self, writer: Writer, writing: Writing) -> str:
        value, (type,) = writing.op.properties["value"], writing.op.result_types
        if self._implied(value) is not None:
            require(self._implied(value) == type)
            return ""
        require(isinstance(value, ArrayAttr) or attribute_type(value))
        return f": {writer.attribute(type)}"


class _VariableType(Element):
    """The pointer that a variable gives, from which its storage class follows."""

    properties = ("storage_class",)
    results = ("result",)

    def read(self, reader: Reader, reading: Reading) -> None:
        start, type = reader.offset, reader.type()
        parts = _pointer_parts(type) or reader.fail("a variable needs a pointer type", start)
        reading.types["result"] = [type]
        reading.properties["storage_class"] = reader.dialect_item(_storage_class(parts))

    def write(self, writer: Writer, writing: Writing) -> str:
        parts = _pointer_parts(writing.op.results[0].type)
        storage = writing.op.properties.get("storage_class")
        if not parts or storage is None or attribute_text(storage) != _storage_class(parts):
            raise Unwritable
        return writer.types(writing.op.results)


class _SpecializationId(Attributes):
    """`spec_id(3)`, the one discardable attribute that a specialization constant can show."""

    def read(self, reader: Reader, reading: Reading) -> None:
        if reader.accept_word("spec_id"):
            reader.expect("(")
            reading.attributes["spec_id"] = reader.attribute()
            reader.expect(")")

    def write(self, writer: Writer, writing: Writing) -> str:
        number = writing.op.attributes.get("spec_id")
        text = "" if number is None else writer.attribute(number)
        require(super().write(writer, writing) == (text and f"{{spec_id = {text}}}"))
        return text and f"spec_id({text})"


def _storage_class(pointer_parts: list[str]) -> str:
    return f"#spirv.storage_class<{pointer_parts[1]}>"


_STORAGE = _Enumeration("storage_class")
_NUMBER = Integer(i32)
_ACCESS = " {[$memory_access{, $alignment}]}"
_ACCESS_CODECS = {"memory_access": _Enumeration("memory_access"), "alignment": _NUMBER}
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

FORMS = [
    *form(
        "spirv.module",
        "{$sym_name} $addressing_model $memory_model {requires $vce_triple}",
        " attr-dict-with-keyword single-block",
        codecs={
            "sym_name": SymbolName(),
            "addressing_model": _Enumeration("addressing_model", bare=True),
            "memory_model": _Enumeration("memory_model", bare=True),
        },
    ),
    *form(
        "spirv.func",
        "$sym_name",
        FunctionHead(),
        " $function_control ",
        FunctionBody(),
        codecs={"sym_name": SymbolName(), "function_control": _Enumeration("function_control")},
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
        _SpecializationId(),
        " = $default_value",
        codecs={"sym_name": SymbolName()},
    ),
    *form("spirv.mlir.addressof", "@variable attr-dict : type(result)"),
    *form("spirv.mlir.referenceof", "@spec_const attr-dict : type(result)"),
    *form(
        "spirv.EntryPoint",
        "$execution_model @fn{, $interface}",
        codecs={
            "execution_model": _Enumeration("execution_model"),
            "interface": List(SymbolReference(), default="[]"),
        },
    ),
    *form(
        "spirv.ExecutionMode",
        "@fn $execution_mode{, $values}",
        codecs={
            "execution_mode": _Enumeration("execution_mode"),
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
            codecs={f"{kind}_control": _Enumeration(f"{kind}_control", bare=True, default="None")},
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
        _VariableType(),
        types={"initial": (_pointee, "result")},
    ),
    *form(
        "spirv.Load",
        _Pointer(),
        _ACCESS + " attr-dict : ",
        _Pointee(is_result=True),
        codecs=_ACCESS_CODECS,
    ),
    *form(
        "spirv.Store",
        _Pointer(),
        ", %value" + _ACCESS + " : ",
        _Pointee(is_result=False),
        codecs=_ACCESS_CODECS,
    ),
    *form(
        "spirv.AccessChain",
        "%base[%indices*] attr-dict : type(base), type(indices) -> type(result)",
    ),
    # Values
    *form("spirv.Constant", "$value ", _ConstantType()),
    *form("spirv.Undef", "attr-dict : type(result)"),
    *form("spirv.CompositeConstruct", "%parts* attr-dict : signature(parts -> result)"),
    *form(
        "spirv.CompositeExtract",
        "%composite[$indices] : type(composite)",
        codecs=_INDICES,
        types={"result": (_part_type, "composite", "$indices")},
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
        types={"x": (_first_member, "result"), "y": (_first_member, "result")},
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
        "spirv.IEqual INotEqual FOrdEqual FOrdNotEqual FUnordEqual FUnordNotEqual Ordered Unordered "
        f"LogicalAnd LogicalOr LogicalEqual LogicalNotEqual {_COMPARISONS}",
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
