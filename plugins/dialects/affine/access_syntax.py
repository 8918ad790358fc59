"""The custom forms of the affine ops that access memory."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Attribute, Operation, SSAValue

from ....ir.text import Draft, Operand, OpSyntax, Reader, Writer
from ....ir.text.forms import INDEX, Element, Reading, Writing, element_type, form, require
from ....ir.text.forms.templates import TypeRule
from ..common.syntax import PREFETCH, PREFETCH_CODECS, are_indices, resolve_indices
from .inline_maps import Variables, count_of, expression_lists


def _read_subscripts(reader: Reader) -> tuple[Attribute, list[Operand]]:
    variables = Variables()
    return variables.applied(reader.enclosed("[", variables.parser(reader).expression))


def _write_subscripts(writer: Writer, map: Attribute | None, values: Sequence[SSAValue]) -> str:
    (text,) = expression_lists(writer, map, values)
    return f"[{text}]"


class _Subscripts(Element):
    operands = ("indices*",)
    properties = ("map",)

    def read(self, reader: Reader, reading: Reading) -> None:
        reading.properties["map"], reading.uses["indices"] = _read_subscripts(reader)

    def write(self, writer: Writer, writing: Writing) -> str:
        map = writing.op.properties.get("map")
        return _write_subscripts(writer, map, writing.values["indices"])


def _access_form(name: str, before: str, after: str, **types: TypeRule) -> list[OpSyntax]:
    template = before + "%memref", _Subscripts(), after
    return form(name, *template, codecs=PREFETCH_CODECS, types={"indices": INDEX, **types})


def _dma_form(name: str, maps: Sequence[str], counts: Sequence[int]) -> OpSyntax:
    """A buffer with subscripts for each of `maps`, and then any of `counts` indices."""

    def read(reader: Reader, draft: Draft) -> None:
        accesses: list[tuple[Operand, list[Operand]]] = []
        for key in maps:
            buffer = reader.operand()
            draft.attributes[key], indices = _read_subscripts(reader)
            accesses.append((buffer, indices))
            reader.expect(",")
        start, sizes = reader.offset, reader.operands()
        if len(sizes) not in counts:
            reader.fail(f"expected {' or '.join(map(str, counts))} values here", start)
        reader.expect(":")
        buffers = reader.resolve([buffer for buffer, _ in accesses], reader.types())
        for buffer, (_, indices) in zip(buffers, accesses, strict=True):
            draft.operands += [buffer, *resolve_indices(reader, indices)]
        draft.operands += resolve_indices(reader, sizes)

    def write(writer: Writer, op: Operation) -> str:
        rest, buffers, text = tuple(op.operands), [], ""
        for key in maps:
            map = op.attributes.get(key)
            end = 1 + count_of(map)
            subscripts = _write_subscripts(writer, map, rest[1:end])
            require(rest)
            text += f" {writer.value(rest[0])}{subscripts},"
            buffers, rest = [*buffers, rest[0]], rest[end:]
        require(len(rest) in counts and are_indices(rest))
        require(not op.results and not writer.attributes(op, without=maps))
        return f"{text} {writer.values(rest)} : {writer.types(buffers)}"

    return OpSyntax(name, read, write)


_ELEMENT = (element_type, "memref")
_TYPE = " attr-dict : type(memref)"

ACCESS_FORMS = [
    *_access_form("affine.load", "", _TYPE, result=_ELEMENT),
    *_access_form("affine.store", "%value, ", _TYPE, value=_ELEMENT),
    *_access_form("affine.vector_load", "", _TYPE + ", type(result)"),
    *_access_form("affine.vector_store", "%value, ", _TYPE + ", type(value)"),
    *_access_form("affine.prefetch", "", PREFETCH + _TYPE),
    _dma_form("affine.dma_start", ("src_map", "dst_map", "tag_map"), (1, 3)),
    _dma_form("affine.dma_wait", ("tag_map",), (1,)),
]
