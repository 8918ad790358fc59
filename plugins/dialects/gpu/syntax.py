"""The custom forms of the gpu dialect."""

from __future__ import annotations

from xdsl.dialects.builtin import ArrayAttr, i32, i64
from xdsl.ir import Attribute

from ....ir.attributes import parse_attribute
from ....ir.text import Reader, Writer
from ....ir.text.forms import (
    INDEX,
    Codec,
    Element,
    Flag,
    Integer,
    Keyword,
    Reading,
    SymbolName,
    Writing,
    form,
    require,
)
from ..common.syntax import BlockEndingIn, Results
from .kernel_syntax import KERNEL_FORMS
from .sparse_syntax import SPARSE_FORMS
from .tokens import async_form

_HANDLER = "offloadingHandler"
_SELECT = parse_attribute("#gpu.select_object")
_OPERATIONS = "add mul minui minsi minnumf maxui maxsi maxnumf and or xor minimumf maximumf"
_REDUCTION = {
    "op": Keyword({word: f"#gpu<all_reduce_op {word}>" for word in _OPERATIONS.split()}),
    "uniform": Flag("uniform"),
}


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


class _Array(Codec):
    def write(self, writer: Writer, value: Attribute) -> str:
        require(isinstance(value, ArrayAttr))
        return super().write(writer, value)


FORMS = [
    *KERNEL_FORMS,
    *SPARSE_FORMS,
    *form("gpu.return yield", "attr-dict {%values* : type(values)}"),
    *form("gpu.terminator", "attr-dict"),
    *form(
        "gpu.module",
        "$sym_name attr-dict-with-keyword single-block",
        codecs={"sym_name": SymbolName()},
    ),
    *async_form("gpu.wait", "attr-dict"),
    *async_form(
        "gpu.alloc",
        "{$hostShared} (%sizes*){[%symbols*]} attr-dict : type(memref)",
        results="memref",
        codecs={"hostShared": Flag("host_shared")},
        types={"sizes": INDEX, "symbols": INDEX},
        segments=True,
    ),
    *async_form("gpu.dealloc", "%memref attr-dict : type(memref)"),
    *async_form("gpu.memcpy memset", "%target, %source : type(target), type(source) attr-dict"),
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
        " ",
        BlockEndingIn("gpu.yield"),
        " attr-dict",
        codecs={"warp_size": Integer(i64)},
        types={"lane": INDEX},
        regions=1,
    ),
    *form(
        "gpu.binary",
        "$sym_name ",
        _Handler(),
        " attr-dict $objects",
        codecs={"sym_name": SymbolName(), "objects": _Array()},
    ),
]
