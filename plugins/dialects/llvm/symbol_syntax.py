"""The custom forms of the llvm dialect's functions, calls and globals."""

from __future__ import annotations

import re

from xdsl.dialects.builtin import ArrayAttr, BytesAttr, StringAttr, i32
from xdsl.ir import Attribute

from ....ir.attributes import attribute_text, parse_attribute, parse_type
from ....ir.text import Reader, Unwritable, Writer
from ....ir.text.forms import (
    Codec,
    Element,
    Flag,
    FunctionBody,
    FunctionHead,
    FunctionSignature,
    Keyword,
    Reading,
    String,
    SymbolName,
    Type,
    Writing,
    dense_array,
    form,
    parameters_of,
    read_signature,
    require,
    split_segments,
    type_or_none,
    write_signature,
)

_NAMED = "0 : i64"
"""What the custom form, but not the generic one, gives to an `unnamed_addr` that goes unsaid."""
_VOID = parse_type("!llvm.void")
_CONVENTIONS = (
    "ccc fastcc coldcc cc_10 cc_11 anyregcc preserve_mostcc preserve_allcc swiftcc cxx_fast_tlscc "
    "tailcc cfguard_checkcc swifttailcc x86_stdcallcc x86_fastcallcc arm_apcscc arm_aapcscc "
    "arm_aapcs_vfpcc msp430_intrcc x86_thiscallcc ptx_kernelcc ptx_devicecc spir_funccc "
    "spir_kernelcc intel_ocl_bicc x86_64_sysvcc win64cc x86_vectorcallcc hhvmcc hhvm_ccc "
    "x86_intrcc avr_intrcc avr_builtincc amdgpu_vscc amdgpu_gscc amdgpu_cscc amdgpu_kernelcc "
    "x86_regcallcc amdgpu_hscc msp430_builtincc amdgpu_lscc amdgpu_escc aarch64_vectorcallcc "
    "aarch64_sve_vectorcallcc wasm_emscripten_invokecc amdgpu_gfxcc m68k_intrcc"
)
_LINKAGES = (
    "external available_externally linkonce linkonce_odr weak weak_odr appending internal private "
    "extern_weak common"
)


def _enumeration(attribute: str, words: str) -> Keyword:
    """Words that stand for `attribute<word>`. The first is the default."""
    cases = {word: f"{attribute}<{word}>" for word in words.split()}
    return Keyword(cases, default=next(iter(cases.values())))


_CONVENTION = {"CConv": _enumeration("#llvm.cconv", _CONVENTIONS)}
_SYMBOL = {
    "sym_name": SymbolName(),
    "linkage": _enumeration("#llvm.linkage", _LINKAGES),
    "visibility_": Keyword.numbered("- hidden protected", default="0 : i64"),
    "unnamed_addr": Keyword(
        {"": _NAMED, "local_unnamed_addr": "1 : i64", "unnamed_addr": "2 : i64"}
    ),
}


def nested_type(text: str) -> Attribute | None:
    """The type that `text` spells inside another llvm type, where it needs no prefix."""
    return type_or_none(text) or type_or_none(f"!llvm.{text}")


class _Head(FunctionHead):
    def to_type(self, reader: Reader, signature: FunctionSignature) -> Attribute:
        if len(signature.outputs) > 1:
            reader.fail("an llvm function has at most one result")
        types = [*(signature.outputs or [_VOID]), *signature.inputs]
        result, *inputs = (attribute_text(type).removeprefix("!llvm.") for type in types)
        inputs += ["..."] * signature.is_variadic
        return reader.dialect_item(f"!llvm.func<{result} ({', '.join(inputs)})>")

    def from_type(self, type: Attribute | None) -> FunctionSignature:
        text = "" if type is None else attribute_text(type)
        match = re.fullmatch(r"!llvm\.func<\s*([!\w.]+)(.*)>", text, re.DOTALL)
        if match is None:
            raise Unwritable
        result, rest = match[1], match[2].strip()
        if rest.startswith("<"):
            result += f"<{', '.join(parameters_of(rest))}>"
            require(match[0].count(result))
            rest = text.partition(result)[2]
        inputs = parameters_of(rest)
        is_variadic = inputs[-1:] == ["..."]
        types = [nested_type(each) for each in (result, *inputs[: len(inputs) - is_variadic])]
        known = [each for each in types if each is not None]
        require(len(known) == len(types))
        return FunctionSignature(known[1:], [] if known[0] == _VOID else known[:1], is_variadic)

    def read(self, reader: Reader, reading: Reading) -> None:
        reading.properties.setdefault("unnamed_addr", parse_attribute(_NAMED))
        super().read(reader, reading)

    def write(self, writer: Writer, writing: Writing) -> str:
        require("unnamed_addr" in writing.op.properties)
        return super().write(writer, writing)


class _VscaleRange(Codec):
    def read(self, reader: Reader) -> Attribute:
        low = reader.integer()
        reader.expect(",")
        limits = f"minRange = {low} : i32, maxRange = {reader.integer()} : i32"
        return reader.dialect_item(f"#llvm.vscale_range<{limits}>")

    def write(self, writer: Writer, value: Attribute) -> str:
        pattern = r"#llvm\.vscale_range<minRange = (\d+) : i32, maxRange = (\d+) : i32>"
        match = re.fullmatch(pattern, attribute_text(value))
        if match is None:
            raise Unwritable
        return f"{match[1]}, {match[2]}"


class _GlobalValue(Element):
    """`(value)` or `()`."""

    properties = ("value",)

    def read(self, reader: Reader, reading: Reading) -> None:
        reading.properties.setdefault("unnamed_addr", parse_attribute(_NAMED))
        reader.expect("(")
        if not reader.at(")"):
            reading.properties["value"] = reader.attribute()
        reader.expect(")")

    def write(self, writer: Writer, writing: Writing) -> str:
        properties = writing.op.properties
        require("unnamed_addr" in properties)
        return f"({writer.attribute(properties['value']) if 'value' in properties else ''})"


class _GlobalType(Element):
    """`: type`, which a string need not have."""

    properties = ("global_type",)

    def read(self, reader: Reader, reading: Reading) -> None:
        value = reading.properties.get("value")
        if isinstance(value, StringAttr | BytesAttr) and not reader.at(":"):
            length = len(value.data.encode() if isinstance(value, StringAttr) else value.data)
            reading.properties["global_type"] = parse_type(f"!llvm.array<{length} x i8>")
        else:
            reader.expect(":")
            reading.properties["global_type"] = reader.type()

    def write(self, writer: Writer, writing: Writing) -> str:
        require("global_type" in writing.op.properties)
        return f": {Type().write(writer, writing.op.properties['global_type'])}"


class _Callee(Element):
    """`@name(%a)`, or `%pointer(%a)`, whose pointer is the first operand."""

    operands = ("arguments*",)
    properties = ("callee",)

    def read(self, reader: Reader, reading: Reading) -> None:
        pointer = [reader.operand()] if reader.at("%") else []
        if not pointer:
            reading.properties["callee"] = reader.symbol_reference()
        reading.uses["arguments"] = pointer + reader.enclosed("(", reader.operand)

    def write(self, writer: Writer, writing: Writing) -> str:
        callee, values = writing.op.properties.get("callee"), writing.values["arguments"]
        if callee is not None:
            require(attribute_text(callee).startswith("@"))
            return f"{attribute_text(callee)}({writer.values(values)})"
        require(values)
        return f"{writer.value(values[0])}({writer.values(values[1:])})"


class _Bundles(Element):
    """`["tag"(%a : i32)]`."""

    operands = ("bundled*",)
    properties = ("op_bundle_sizes", "op_bundle_tags")

    def read(self, reader: Reader, reading: Reading) -> None:
        uses = reading.uses["bundled"] = []
        types = reading.types["bundled"] = []
        tags: list[Attribute] = []

        def bundle() -> int:
            tags.append(String().read(reader))
            reader.expect("(")
            operands = reader.operands()
            if operands:
                reader.expect(":")
                types.extend(reader.types())
            reader.expect(")")
            uses.extend(operands)
            return len(operands)

        sizes = reader.enclosed("[", bundle) if reader.at("[") else []
        reading.properties["op_bundle_sizes"] = dense_array(sizes, i32)
        if tags:
            reading.properties["op_bundle_tags"] = ArrayAttr(tags)

    def write(self, writer: Writer, writing: Writing) -> str:
        properties = writing.op.properties
        tags = properties.get("op_bundle_tags")
        names = tags.data if isinstance(tags, ArrayAttr) else ()
        require(names or tags is None)
        sizes = properties.get("op_bundle_sizes")
        groups = split_segments(writing.values["bundled"], sizes, len(names))
        bundles = ", ".join(
            f"{String().write(writer, name)}({writer.typed_values(values)})"
            for name, values in zip(names, groups, strict=True)
        )
        return bundles and f"[{bundles}]"


class _CallSignature(Element):
    """`(i32 {attrs}) -> i32`, after the type of the pointer if the call is indirect."""

    properties = ("arg_attrs", "res_attrs")
    results = ("results*",)

    def read(self, reader: Reader, reading: Reading) -> None:
        pointer = [] if "callee" in reading.properties else [reader.type()]
        if pointer:
            reader.expect(",")
        signature, _ = read_signature(reader, reading.properties)
        reading.types["arguments"] = [*pointer, *signature.inputs]
        reading.types["results"] = list(signature.outputs)

    def write(self, writer: Writer, writing: Writing) -> str:
        op, values = writing.op, writing.values["arguments"]
        pointer = "" if "callee" in op.properties else f"{writer.types(values[:1])}, "
        inputs = [value.type for value in values[bool(pointer) :]]
        signature = FunctionSignature(inputs, op.result_types)
        return pointer + write_signature(writer, op, signature, always_arrow=True)


SYMBOL_FORMS = [
    *form(
        "llvm.func",
        "{$linkage} {$visibility_} {$unnamed_addr} {$CConv} $sym_name",
        _Head(),
        " {vscale_range($vscale_range)} {comdat(@comdat)} ",
        FunctionBody(),
        codecs={**_SYMBOL, **_CONVENTION, "vscale_range": _VscaleRange()},
        regions=1,
    ),
    *form(
        "llvm.mlir.global",
        "{$linkage} {$visibility_} {$thread_local_} {$unnamed_addr} {$constant} $sym_name",
        _GlobalValue(),
        " {comdat(@comdat)} attr-dict ",
        _GlobalType(),
        " {region}",
        codecs={**_SYMBOL, "thread_local_": Flag("thread_local"), "constant": Flag("constant")},
    ),
    *form(
        "llvm.call",
        "{$CConv} {$TailCallKind} ",
        _Callee(),
        " {vararg($var_callee_type)} ",
        _Bundles(),
        " attr-dict : ",
        _CallSignature(),
        codecs={
            **_CONVENTION,
            "TailCallKind": _enumeration("#llvm.tailcallkind", "none tail musttail notail"),
            "var_callee_type": Type(),
        },
        segments=True,
    ),
]
