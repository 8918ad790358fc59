"""The irregular custom forms of the gpu dialect."""

from __future__ import annotations

import re

from xdsl.dialects.builtin import i32, i64
from xdsl.ir import Attribute

from ....ir.attributes import attribute_text, parse_attribute
from ....ir.text import Reader, Writer
from ....ir.text.forms import (
    INDEX,
    Array,
    Element,
    Enum,
    Flag,
    Integer,
    Reading,
    SymbolName,
    Writing,
    form,
    require,
    type_or_none,
)
from ..common.syntax import Results
from .kernel_syntax import KERNEL_FORMS

_HANDLER = "offloadingHandler"
_MATRIX = re.compile(r"!gpu\.mma_matrix<(?:\s*\d+\s*x)+([^,]+),").match
_SELECT = parse_attribute("#gpu.select_object")
_OPERATIONS = "add mul minui minsi minnumf maxui maxsi maxnumf and or xor minimumf maximumf"
_REDUCTION = {"op": Enum(_OPERATIONS, "#gpu<all_reduce_op {}>"), "uniform": Flag("uniform")}


class _Handler(Element):
    """`<#my.handler>`. Only the custom form has a default for it."""

    properties = (_HANDLER,)

    def read(self, reader: Reader, reading: Reading) -> None:
        reading.properties[_HANDLER] = _SELECT
        if reader.accept("<"):
            reading.properties[_HANDLER] = reader.attribute()
            reader.expect(">")

    def write(self, writer: Writer, writing: Writing) -> str:
        require(_HANDLER in writing.op.properties)
        handler = writing.op.properties[_HANDLER]
        return "" if handler == _SELECT else f"<{writer.attribute(handler)}>"


class _Lane(Element):
    """An operand that MLIR 22 cannot read as one of a group, such as `%r#0`."""

    operands = ("lane",)

    def read(self, reader: Reader, reading: Reading) -> None:
        reading.uses["lane"] = [reader.operand()]

    def write(self, writer: Writer, writing: Writing) -> str:
        text = writer.values(writing.values["lane"])
        require("#" not in text)
        return text


def _matrix_element(matrix: Attribute) -> Attribute | None:
    match = _MATRIX(attribute_text(matrix))
    return match and type_or_none(match[1])


FORMS = [
    *KERNEL_FORMS,
    *form(
        "gpu.all_reduce",
        "{$op} %value {$uniform} region attr-dict : signature(value -> result)",
        codecs=_REDUCTION,
    ),
    *form(
        "gpu.subgroup_reduce",
        "{$op} %value {$uniform} {cluster(size = $cluster_size{, stride = $cluster_stride})}"
        " attr-dict : signature(value -> result)",
        codecs={
            **_REDUCTION,
            "cluster_size": Integer(i32),
            "cluster_stride": Integer(i32, default="1 : i32"),
        },
    ),
    *form(
        "gpu.warp_execute_on_lane_0",
        "(",
        _Lane(),
        ")[$warp_size] {args(%arguments* : type(arguments))} ",
        Results(),
        " single-block(gpu.yield) attr-dict",
        codecs={"warp_size": Integer(i64)},
        types={"lane": INDEX},
    ),
    *form(
        "gpu.subgroup_mma_constant_matrix",
        "%value attr-dict : type(result)",
        types={"value": (_matrix_element, "result")},
    ),
    *form(
        "gpu.binary",
        "$sym_name ",
        _Handler(),
        " attr-dict $objects",
        codecs={"sym_name": SymbolName(), "objects": Array()},
    ),
]
