"""The codec and the default of a property, from its constraint."""

from __future__ import annotations

import re
from typing import Any

from ...ir.attributes import attribute_text, bit_width, integer_attr, parse_attribute, parse_type
from ...ir.attributes.scanner import WORD
from ...ir.errors import KildallError
from ...ir.text import Unwritable, forms
from . import cpp
from .definitions import NeedsCpp
from .records import Record
from .source import Call

_DENSE_ARRAY = re.compile(r"Dense(Bool|[IF]\d+)ArrayAttr").fullmatch
_NATIVE_INTEGER = re.compile(r"u?int(32|64)_t").fullmatch
_AROUND_VALUE = re.compile(r"((?:`[^`]*`\s*)*)\$\w+\s*((?:`[^`]*`\s*)*)").fullmatch
_BY_CLASS = {"ArrayAttr": "Array", "StringAttr": "String", "TypeAttr": "Type"}
_BY_CLASS |= {"FlatSymbolRefAttr": "SymbolReference", "SymbolRefAttr": "SymbolReference"}
_TYPELESS = ("AffineMapAttr", "DictionaryAttr", "IntegerSetAttr", "UnitAttr")
_LLVM_TYPES = {"LLVM::LLVMPointerType": "!llvm.ptr", "LLVM::LLVMStructType": "!llvm.struct"}
"""Files use these without including their definitions."""
_SELF_DESCRIBING = re.compile(
    r"Attribute|(Typed|Location|Dictionary|Unit|Affine\w+|Integer|IntegerSet|Float|Bool|String"
    r"|Array|Type|\w*SymbolRef|\w*Elements|StridedLayout)Attr|.*Interface"
).fullmatch
"""The classes that have no spelling but the usual one."""


def _base(constraint: Record) -> Record:
    while inner := constraint["baseAttr"] or (
        constraint.is_a("DefaultValuedProp", "ConfinedProp") and constraint["baseProperty"]
    ):
        constraint = inner
    return constraint


def _class_of(base: Record) -> str:
    return cpp.plain(base["storageType"]) or "Attribute"


def _definition(base: Record) -> Record | None:
    if base.is_a("AttrDef"):
        return base if base["mnemonic"] else None
    is_foreign = not _SELF_DESCRIBING(_class_of(base))
    return cpp.definition_of(_class_of(base), base, "AttrDef") if is_foreign else None


def _value_type(base: Record) -> str | None:
    return base["valueType"] and cpp.built_type(base["valueType"]["builderCall"], base)


def is_unit(constraint: Record) -> bool:
    base = _base(constraint)
    return _class_of(base) == "UnitAttr" or base.is_a("_cls_UnitProp")


# Enumerations


def _numbered(info: Record, key: str) -> list[tuple[str, int]]:
    """A negative value is none at all, and the case then follows the one before it, as in C++."""
    pairs: list[tuple[str, int]] = []
    number = -1
    for case in info["enumerants"]:
        number = number + 1 if case["value"] < 0 else case["value"]
        pairs.append((case[key], number))
    return pairs


def _cases(info: Record) -> str | dict[str, int]:
    pairs = _numbered(info, "str")
    if info.is_a("BitEnumBase"):
        groups = [pair for pair in pairs if pair[1].bit_count() > 1]
        flags = [pair for pair in pairs if pair not in groups]
        pairs = groups[::-1] + flags if info["printBitEnumPrimaryGroups"] else flags + groups
    if not all(re.fullmatch(r"[\w.$-]+", word, re.ASCII) for word, _ in pairs):
        return dict(pairs)
    before = [-1, *(number for _, number in pairs)]
    triples = zip(pairs, before, strict=False)
    return " ".join(word if n == last + 1 else f"{word}={n}" for (word, n), last in triples)


def _stored(definition: Record) -> str | None:
    """The text of a dialect's attribute that holds just one value, with `{}` for that."""
    match = _AROUND_VALUE((definition["assemblyFormat"] or "").strip())
    if match is None or definition["hasCustomAssemblyFormat"]:
        return None
    before, after = ("".join(re.findall(r"`([^`]*)`", side)) for side in match.groups())
    name = cpp.name_of(definition)
    if (before, after) == ("<", ">"):
        return f"{name}<{{}}>"
    if (before, after) in (("", ""), ("(", ")"), ("[", "]")):
        return f"{name.replace('.', '<', 1)}{before or ' '}{{}}{after}>"
    return None


def _enumeration(base: Record) -> tuple[Record, Call] | None:
    """The `EnumInfo` that a property holds, and its codec."""
    definition = None if base.is_a("EnumInfo", "Property") else _definition(base)
    info = base if base.is_a("EnumInfo") else (definition or base)["enum"]
    if info is None and definition and len(parameters := definition["parameters"]) == 1:
        held = parameters[0][0]
        cls = "::" + cpp.plain(held if isinstance(held, str) else held["cppType"])
        found = [
            x for x in base.records.all("EnumInfo") if f"::{cpp.plain(x['cppType'])}".endswith(cls)
        ]
        info = found[0] if len(found) == 1 and isinstance(held, str) else None
    if info is None or base["storeInCustomAttribute"]:
        return None
    stored = _stored(definition) if definition else f"i{info['bitwidth']}"
    if stored is None:
        return None
    options: dict[str, Any] = {}
    if info.is_a("BitEnumBase"):
        options["separator"] = info["separator"]
        has_own_parser = definition and definition["enum"] and info.is_a("EnumAttrInfo")
        if base.is_a("EnumInfo") or (info["printBitEnumQuoted"] and not has_own_parser):
            options["quoted"] = True
    return info, Call("Enum", (_cases(info), stored), options, label=info["className"])


def _enumerated(info: Record, codec: Call, code: str) -> str | None:
    numbers = dict(_numbered(info, "symbol")) | {"{}": 0}
    number = 0
    for term in cpp.plain(code).split("|"):
        symbol = term.rpartition("::")[2]
        if symbol not in numbers:
            return None
        number |= numbers[symbol]
    return forms.Enum(*codec.arguments, **codec.options).text_of(number)


# Defaults


def _native_type(base: Record) -> str | None:
    if not base.is_a("IntProp"):
        return None
    match = _NATIVE_INTEGER(base["storageType"])
    return f"i{match[1]}" if match else "i1" if base["storageType"] == "bool" else None


def _default(base: Record, code: str) -> str | None:
    cls, type = _class_of(base), _value_type(base) or _native_type(base)
    if enumeration := _enumeration(base):
        return _enumerated(*enumeration, code)
    if base.is_a("_cls_UnitProp"):
        return {"false": "false", "true": "unit"}.get(code)
    if base.is_a("OptionalProp"):
        return "[]" if code == "std::nullopt" else None
    if type and (cls in ("IntegerAttr", "BoolAttr") or base.is_a("IntProp")):
        number, width = cpp.integer_of(code), bit_width(parse_type(type)) or 0
        if number is None or not -(1 << width) // 2 <= number < 1 << width:
            return None
        return attribute_text(integer_attr(number % (1 << width), parse_type(type)))
    if cls == "FloatAttr" and type and (match := re.fullmatch(r"(-?\d+\.\d+)(f?)", code)):
        # A `float` that is widened has another value than its digits say.
        is_plain = type == "f64" and not match[2]
        return f"{match[1]} : {type}" if is_plain or float(match[1]) * 256 % 1 == 0 else None
    if cls == "StringAttr" or base.is_a("_cls_StringProp"):
        return cpp.string_of(code)
    numbers = cpp.integers_of(code)
    if (match := _DENSE_ARRAY(cls)) and numbers is not None:
        element = "i1" if match[1] == "Bool" else match[1].lower()
        return f"array<{element}{': ' * bool(numbers)}{', '.join(map(str, numbers))}>"
    if cls == "ArrayAttr" and numbers and "getI64ArrayAttr" in base["constBuilderCall"]:
        return str(numbers)
    if code != "{}":
        return None
    if (definition := _definition(base)) and not definition["parameters"]:
        return None if cpp.has_syntax(definition) else cpp.name_of(definition)
    return {"ArrayAttr": "[]", "DictionaryAttr": "{}"}.get(cls)


def default_of(constraint: Record) -> str | None:
    """The text of what MLIR fills in for a property that is absent, if we can tell."""
    code = (constraint["defaultValue"] or "").strip()
    if not code or constraint["isOptional"]:
        return None
    base = _base(constraint)
    built = re.fullmatch(r"([\w:]+)::get\([^,]*\)", cpp.plain(constraint["constBuilderCall"]))
    try:
        text = _default((built and cpp.definition_of(built[1], base, "AttrDef")) or base, code)
        return text and attribute_text(parse_attribute(text))
    except (KildallError, NeedsCpp, Unwritable):
        return None


# Codecs


def _stripped(definition: Record) -> Call | None:
    """The codec for a type or attribute where a format leaves out its name, if it does."""
    if not cpp.has_syntax(definition):
        return None
    name, text = cpp.name_of(definition), (definition["assemblyFormat"] or "").replace("``", "")
    if not re.fullmatch(rf"[#!]{WORD}", name) or (
        text and not re.fullmatch(r"[\s(]*`<`.*`>`[\s)?]*", text, re.DOTALL)
    ):
        raise NeedsCpp(f"{name} is not spelt in angle brackets")
    return Call("Parameters", (name,))


def type_codec(constraint: Record) -> Call | None:
    """The codec for the types that satisfy `constraint`, if a format leaves out their name."""
    cls = cpp.plain(constraint["cppType"])
    if cls in _LLVM_TYPES:
        return Call("Parameters", (_LLVM_TYPES[cls],))
    is_builtin = "::" not in cls and "mlir::" in (constraint["cppType"] or "")
    definition = None if is_builtin else cpp.definition_of(cls, constraint, "TypeDef")
    return definition and _stripped(definition)


def _native_codec(base: Record) -> Call:
    if type := _native_type(base):
        return Call("Integer", (type,))
    if base.is_a("_cls_StringProp"):
        return Call("String")
    if base.is_a("_cls_UnitProp"):
        return Call("Keyword", ({"unit": "unit", "unit_absent": "false"},))
    if base.is_a("OptionalProp") and '"some"' not in base["parser"]:
        match = re.fullmatch(r"std::optional<int(32|64)_t>", base["storageType"])
        if match:
            return Call("Boxed", (Call("Integer", (f"i{match[1]}",)),))
    raise NeedsCpp(f"a property of type {cpp.plain(base['storageType'])} has its own parser")


def keyword_of(constraint: Record) -> str | None:
    """The word before a native enumeration that is spelt as in `overflow<nsw>`."""
    base = _base(constraint)
    return base["mnemonic"] if base.is_a("EnumProp") else None


def codec_of(constraint: Record, *, is_qualified: bool, is_sought: bool) -> Call | None:
    """None for an attribute's usual spelling.

    Where MLIR only looks whether an attribute is there, it `is_sought`, and needs its name.
    """
    base = _base(constraint)
    cls, enumeration = _class_of(base), _enumeration(base)
    if base.is_a("EnumInfo", "EnumProp") and enumeration:
        return enumeration[1]
    if base.is_a("Property"):
        return _native_codec(base)
    if base.name == "SymbolNameAttr":
        return Call("SymbolName")
    if base["valueType"] and base["valueType"]["builderCall"]:
        type = _value_type(base)
        if cls in _TYPELESS:
            return None
        if type == "none" and cls in _BY_CLASS:
            return Call(_BY_CLASS[cls])
        if type and cls in ("IntegerAttr", "BoolAttr", "FloatAttr") and bit_width(parse_type(type)):
            return Call("Float" if cls == "FloatAttr" else "Integer", (type,))
        raise NeedsCpp(f"the type of a {cls} goes unsaid")
    if _SELF_DESCRIBING(cls):
        return None
    if match := _DENSE_ARRAY(cls):
        if is_sought or (match[1][0] == "F" and not is_qualified):
            raise NeedsCpp(f"a {cls} is in a place where it cannot be read")
        element = "i1" if match[1] == "Bool" else match[1].lower()
        return None if is_qualified else Call("IntegerArray", (element,))
    if is_qualified or is_sought:
        return None
    if enumeration:
        return enumeration[1]
    if definition := _definition(base):
        return _stripped(definition)
    raise NeedsCpp(f"the attribute {cls} is written in C++")
