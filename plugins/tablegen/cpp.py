"""What can be told from the C++ in a record: a class, a type that it builds, a constant."""

from __future__ import annotations

import re

from ...ir.attributes.scanner import quote
from .records import Record

_NOISE = re.compile(r"/\*.*?\*/|\s+|;\s*$")
_NAMESPACE = re.compile(r"(?<![\w>])(?:::)?(?:mlir|llvm)::")
_CONTEXT = r"(?:\$_builder\.getContext\(\)|\$_ctxt)"
_BUILTIN = re.compile(r"(I\d+|F\d+|BF16|TF32|Index|None)Type").fullmatch
_FLOAT = re.compile(r"(B?)Float(\d+(?:E\dM\d\w*)?)Type").fullmatch
_NUMBER = re.compile(r"(?:static_cast<\w+>\()?(-?(?:0x[\da-fA-F]+|0|[1-9]\d*))[uUlL]*\)?").fullmatch
_HANDWRITTEN = {
    "LLVM::LLVMTokenType": "!llvm.token",
    "gpu::AsyncTokenType": "!gpu.async.token",
    "gpu::SparseDnTensorHandleType": "!gpu.sparse.dntensor_handle",
    "gpu::SparseSpGEMMOpHandleType": "!gpu.sparse.spgemmop_handle",
    "gpu::SparseSpMatHandleType": "!gpu.sparse.spmat_handle",
}


def plain(code: str | None) -> str:
    """`code` without blanks, comments, and the namespaces `mlir` and `llvm`."""
    return _NAMESPACE.sub("", _NOISE.sub("", code or "")).removeprefix("::")


def definition_of(cls: str, near: Record, kind: str) -> Record | None:
    """The one `TypeDef` or `AttrDef` of a dialect whose C++ class may be called `cls`."""
    found = [
        each
        for each in near.records.all(kind)
        if each["mnemonic"] and f"::{plain(each['cppType'])}".endswith(f"::{cls}")
    ]
    return found[0] if len(found) == 1 else None


def name_of(definition: Record) -> str:
    """Such as `!llvm.ptr` or `#arith.fastmath`."""
    sigil = "!" if definition.is_a("TypeDef") else "#"
    return f"{sigil}{definition['dialect']['name']}.{definition['mnemonic']}"


def _instance(cls: str, arguments: str, near: Record) -> str | None:
    if cls == "IntegerType" and (match := re.fullmatch(r"(\d+)(?:,(true|false))?", arguments)):
        return {None: "i", "true": "si", "false": "ui"}[match[2]] + match[1]
    if cls == "LLVM::LLVMPointerType" and re.fullmatch(r"\d*", arguments):
        return f"!llvm.ptr<{arguments}>" if arguments.strip("0") else "!llvm.ptr"
    if arguments:
        return None
    if match := _BUILTIN(cls):
        return match[1].lower()
    if match := _FLOAT(cls):
        return f"{match[1].lower()}f{match[2]}"
    definition = definition_of(cls, near, "TypeDef")
    if definition is None:
        return _HANDWRITTEN.get(cls)
    is_bare = not (definition["parameters"] or has_syntax(definition))
    return name_of(definition) if is_bare else None


def has_syntax(definition: Record) -> bool:
    """Whether anything may follow the name of this type or attribute."""
    return bool(definition["assemblyFormat"] or definition["hasCustomAssemblyFormat"])


def _built(code: str, near: Record) -> str | None:
    if match := re.fullmatch(r"(VectorType|RankedTensorType)::get\(\{([\d,]+)\},(.*)\)", code):
        keyword = "vector" if match[1] == "VectorType" else "tensor"
        element = _built(match[3], near)
        return element and f"{keyword}<{match[2].replace(',', 'x')}x{element}>"
    if match := re.fullmatch(r"pdl::RangeType::get\((.+)\)", code):
        element = _built(match[1], near)
        return element and f"!pdl.range<{element.removeprefix('!pdl.')}>"
    match = (
        re.fullmatch(r"\$_builder\.getType<([\w:]+)>\((.*)\)", code)
        or re.fullmatch(r"\$_builder\.get(\w+Type)\((.*)\)", code)
        or re.fullmatch(rf"([\w:]+)::get\({_CONTEXT},?(.*)\)", code)
    )
    return match and _instance(match[1].removeprefix("::"), match[2], near)


def built_type(code: str | None, near: Record) -> str | None:
    """The text of the type that `code` builds."""
    return _built(plain(code), near)


def integer_of(code: str) -> int | None:
    code = plain(code)
    match = _NUMBER(code)
    return int(match[1], 0) if match else {"{}": 0, "false": 0, "true": 1}.get(code)


def integers_of(code: str) -> list[int] | None:
    """The items of a list such as `{1, 2}`."""
    match = re.fullmatch(r"(?:[\w:]+<\w+>)?\{(.*)\}", plain(code))
    items = [integer_of(each) for each in match[1].split(",") if each] if match else [None]
    return None if None in items else [each for each in items if each is not None]


def string_of(code: str) -> str | None:
    """The MLIR spelling of a string literal without escapes."""
    match = re.fullmatch(r'\s*"([^"\\]*)"\s*', code)
    return match and quote(match[1])
