"""The irregular custom forms of the memref dialect."""

from __future__ import annotations

from xdsl.dialects.builtin import AffineMapAttr, MemRefType, TensorType, UnitAttr
from xdsl.ir import Attribute, Operation

from ....ir.attributes import attribute_text, attribute_type
from ....ir.text import Draft, Operand, OpSyntax, Reader, Unwritable, Writer
from ....ir.text.forms import (
    INDEX,
    Codec,
    Element,
    Flag,
    Reading,
    String,
    SymbolName,
    Type,
    Writing,
    element_type,
    form,
    literal_text,
    parse_map,
    require,
)
from ..common.syntax import (
    PREFETCH,
    PREFETCH_CODECS,
    InferredResults,
    Results,
    are_indices,
    resolve_indices,
)


def _contents_type(type: Attribute | None) -> Attribute | None:
    return TensorType(type.element_type, type.shape) if isinstance(type, MemRefType) else None


class _InitialValue(Element):
    """`= dense<0>`, whose type follows from the global's, or `= uninitialized`, or nothing."""

    properties = ("initial_value",)

    def read(self, reader: Reader, reading: Reading) -> None:
        type = _contents_type(reading.properties["type"]) or reader.fail("a global needs a memref")
        if reader.accept("="):
            is_unset = reader.accept_word("uninitialized")
            reading.properties["initial_value"] = UnitAttr() if is_unset else reader.attribute(type)

    def write(self, writer: Writer, writing: Writing) -> str:
        value = writing.op.properties.get("initial_value")
        type = _contents_type(writing.op.properties.get("type"))
        if type is not None and value is None:
            return ""
        if type is not None and isinstance(value, UnitAttr):
            return "= uninitialized"
        if value is None or attribute_type(value) != type or not literal_text(value):
            raise Unwritable
        return f"= {literal_text(value)}"


class _BareMap(Codec):
    """`(i, j) -> (j, i)`."""

    def read(self, reader: Reader) -> Attribute:
        return AffineMapAttr(parse_map(reader))

    def write(self, writer: Writer, value: Attribute) -> str:
        require(isinstance(value, AffineMapAttr))
        return attribute_text(value).removeprefix("affine_map<")[:-1]


def _read_dma_start(reader: Reader, draft: Draft) -> None:
    """`%source[%i], %target[%j], %count, %tag[%k]`, perhaps two strides, and the buffers' types."""
    buffers: list[Operand] = []

    def access() -> list[Operand]:
        buffers.append(reader.operand())
        return reader.enclosed("[", reader.operand)

    source = access()
    reader.expect(",")
    target = access()
    reader.expect(",")
    target.append(reader.operand())
    reader.expect(",")
    tag = access()
    if reader.accept(","):
        tag.append(reader.operand())
        reader.expect(",")
        tag.append(reader.operand())
    reader.expect(":")
    values = reader.resolve(buffers, reader.types())
    for buffer, indices in zip(values, (source, target, tag), strict=True):
        draft.operands += [buffer, *resolve_indices(reader, indices)]


def _write_dma_start(writer: Writer, op: Operation) -> str:
    rest, buffers, pieces = tuple(op.operands), [], []
    # Only the ranks say which operand is which.
    for counts in ((0,), (1,), (2, 0)):
        if not rest or not isinstance(rest[0].type, MemRefType):
            raise Unwritable
        end = 1 + len(rest[0].type.shape)
        count = counts[0] if len(rest) > end else counts[-1]
        require(len(rest) >= end + count and are_indices(rest[1 : end + count]))
        pieces.append(f"{writer.value(rest[0])}[{writer.values(rest[1:end])}]")
        pieces += map(writer.value, rest[end : end + count])
        buffers, rest = [*buffers, rest[0]], rest[end + count :]
    require(not (rest or op.results or writer.attributes(op)))
    return f" {', '.join(pieces)} : {writer.types(buffers)}"


FORMS = [
    *form("memref.alloca_scope", Results(), " single-block(memref.alloca_scope.return) attr-dict"),
    OpSyntax("memref.dma_start", _read_dma_start, _write_dma_start),
    *form(
        "memref.distinct_objects",
        "%buffers* attr-dict : type(buffers)",
        InferredResults("buffers", lambda types: types or None),
    ),
    *form(
        "memref.generic_atomic_rmw",
        "%memref[%indices*] : type(memref) region attr-dict",
        types={"indices": INDEX, "result": (element_type, "memref")},
    ),
    *form(
        "memref.prefetch",
        f"%memref[%indices*]{PREFETCH} : type(memref)",
        codecs=PREFETCH_CODECS,
        types={"indices": INDEX},
    ),
    *form(
        "memref.transpose",
        "%source $permutation attr-dict : type(source) to type(result)",
        codecs={"permutation": _BareMap()},
    ),
    *form(
        "memref.global",
        "{$sym_visibility} {$constant} $sym_name : $type ",
        _InitialValue(),
        " attr-dict",
        codecs={
            "sym_visibility": String(),
            "constant": Flag("constant"),
            "sym_name": SymbolName(),
            "type": Type(),
        },
    ),
]
