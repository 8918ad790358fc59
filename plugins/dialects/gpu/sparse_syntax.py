"""The custom forms of the gpu ops that stand for calls to a sparse linear algebra library."""

from __future__ import annotations

import re

from xdsl.dialects.builtin import i32
from xdsl.ir import Attribute

from ....ir.attributes import parse_type
from ....ir.text import OpSyntax, Reader, Writer
from ....ir.text.forms import INDEX, Element, Keyword, Reading, Type, Writing, dense_array, require
from .tokens import async_form

_SPARSE, _DENSE, _PLAN = (
    parse_type(f"!gpu.sparse.{name}_handle") for name in ("spmat", "dntensor", "spgemmop")
)
_TYPES = {
    **dict.fromkeys(("rows", "columns", "count", "height", "width", "size", "needed"), INDEX),
    **dict.fromkeys(("sparse", "sparseA", "sparseB", "sparseC"), _SPARSE),
    **dict.fromkeys(("dense", "denseA", "denseB", "denseC"), _DENSE),
    "plan": _PLAN,
}
"""The type that an operand or a result has in every template here, by its name."""


class _Braced(Keyword):
    """`{WORD}`, for `#gpu<name WORD>`."""

    def __init__(self, name: str, words: str, default: str | None = None) -> None:
        cases = {word: f"#gpu<{name} {word}>" for word in words.split()}
        super().__init__(cases, default=default and cases[default])

    def starts(self, reader: Reader) -> bool:
        return reader.at("{")

    def read(self, reader: Reader) -> Attribute:
        reader.expect("{")
        value = super().read(reader)
        reader.expect("}")
        return value

    def write(self, writer: Writer, value: Attribute) -> str:
        return f"{{{super().write(writer, value)}}}"


_MODE = _Braced(
    "mat_transpose_mode", "NON_TRANSPOSE TRANSPOSE CONJUGATE_TRANSPOSE", "NON_TRANSPOSE"
)
_CODECS = {
    "modeA": _MODE,
    "modeB": _MODE,
    "pruneFlag": _Braced(
        "prune_2to4_spmat_flag", "NONE PRUNE_ONLY PRUNE_AND_CHECK", "PRUNE_AND_CHECK"
    ),
    "kind": _Braced("spgemm_work_estimation_or_compute_kind", "WORK_ESTIMATION COMPUTE"),
    "computeType": Type(),
}


class _SizeTypes(Element):
    """The types of any number of results before the token, which a property counts."""

    properties = ("resultSegmentSizes",)

    def read(self, reader: Reader, reading: Reading) -> None:
        sizes = reading.types["sizes"] = reader.types()
        counts = [len(sizes), len(reading.types["token"])]
        reading.properties["resultSegmentSizes"] = dense_array(counts, i32)

    def write(self, writer: Writer, writing: Writing) -> str:
        sizes, token = writing.values["sizes"], writing.values["token"]
        counts = dense_array([len(sizes), len(token)], i32)
        require(sizes and writing.op.properties.get("resultSegmentSizes") == counts)
        return writer.types(sizes)


def _sparse(
    names: str,
    *template: str | Element,
    results: str = "",
    operands: str = "",
    segments: bool = False,
) -> list[OpSyntax]:
    words = re.findall(r"\w+", " ".join(x for x in (results, *template) if isinstance(x, str)))
    return async_form(
        names,
        *template,
        results=results,
        types={word: _TYPES[word] for word in words if word in _TYPES},
        codecs={word: _CODECS[word] for word in words if word in _CODECS},
        operands=operands and f"awaited {operands}",
        segments=segments,
    )


_ARRAYS = "%first, %second, %values attr-dict : type(first), type(second), type(values)"
_SPMV = "%sparseA{$modeA}, %denseB, %denseC"
_SPMM = "%sparseA{$modeA}, %denseB{$modeB}, %denseC"
_SDDMM = "%denseA{$modeA}, %denseB{$modeB}, %sparseC"
_SPGEMM = "%sparseA{$modeA}, %sparseB{$modeB}, %sparseC, %plan"
_INTO = " into $computeType"
_WITH_BUFFER = ", %buffer attr-dict : type(buffer)" + _INTO

SPARSE_FORMS = [
    *_sparse(
        "gpu.create_dn_tensor",
        "%memref, %sizes* attr-dict : type(sizes) into type(memref)",
        results="dense",
        segments=True,
    ),
    *_sparse(
        "gpu.create_coo create_csr create_csc",
        "%rows, %columns, %count, " + _ARRAYS,
        results="sparse",
    ),
    *_sparse(
        "gpu.create_bsr", "%rows, %columns, %count, %height, %width, " + _ARRAYS, results="sparse"
    ),
    *_sparse(
        "gpu.create_coo_aos",
        "%rows, %columns, %count, %indices, %values attr-dict : type(indices), type(values)",
        results="sparse",
    ),
    *_sparse(
        "gpu.create_2to4_spmat",
        "$pruneFlag %rows, %columns, %memref attr-dict : type(memref)",
        results="sparse",
    ),
    *_sparse("gpu.set_csr_pointers", "%sparse, " + _ARRAYS),
    *_sparse("gpu.spmat_get_size", "%sparse attr-dict", results="rows columns count"),
    *_sparse("gpu.destroy_dn_tensor", "%dense attr-dict"),
    *_sparse("gpu.destroy_sp_mat", "%sparse attr-dict"),
    *_sparse("gpu.spmv_buffer_size", f"{_SPMV} attr-dict{_INTO}", results="size"),
    *_sparse("gpu.spmv", _SPMV + _WITH_BUFFER),
    *_sparse(
        "gpu.spmm_buffer_size", _SPMM + " attr-dict : ", _SizeTypes(), _INTO, results="sizes*"
    ),
    *_sparse("gpu.spmm", f"{_SPMM}, %buffers* attr-dict : type(buffers){_INTO}", segments=True),
    *_sparse("gpu.sddmm_buffer_size", f"{_SDDMM} attr-dict{_INTO}", results="size"),
    *_sparse("gpu.sddmm", _SDDMM + _WITH_BUFFER),
    *_sparse("gpu.spgemm_create_descr", "attr-dict", results="plan"),
    *_sparse("gpu.spgemm_destroy_descr", "%plan attr-dict"),
    *_sparse(
        "gpu.spgemm_work_estimation_or_compute",
        f"$kind {_SPGEMM}, %size, %buffer attr-dict : $computeType into type(buffer)",
        results="needed",
        operands="plan sparseA sparseB sparseC size buffer",
    ),
    *_sparse(
        "gpu.spgemm_copy",
        _SPGEMM + " attr-dict : $computeType",
        operands="plan sparseA sparseB sparseC",
    ),
]
