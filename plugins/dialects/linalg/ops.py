"""The linalg dialect: effects only. Its ops are pure on tensors, and read and write memrefs."""

from __future__ import annotations

from functools import partial

from xdsl.dialects.builtin import ShapedType
from xdsl.ir import Attribute, Operation

from ....ir.adapter.nodes import op_name, operands_of
from ....ir.models import Dialect, Effect, OpModel, integer_of, integers_of, required
from ..common.families import ANY_NUMBER, effects_only
from ..common.shaped import on_memrefs

_ops = partial(
    effects_only, "linalg", results=ANY_NUMBER, effects=on_memrefs(Effect.READ | Effect.WRITE)
)


def _structured(names: str, properties: str) -> list[OpModel]:
    return _ops(names, ANY_NUMBER, properties, regions=1, terminates=True)


def _variants(stem: str, suffixes: str) -> str:
    return " ".join(f"{stem}_{suffix}" for suffix in suffixes.split())


def _rejects_tile(op: Operation, position: int, value: Attribute) -> bool:
    """A constant tile is not empty, and divides what is packed without padding."""
    dimensions = integers_of(required(op, "inner_dims_pos"))
    sizes = integers_of(required(op, "static_inner_tiles"))
    tiled = [dimension for dimension, size in zip(dimensions, sizes, strict=False) if size < 0]
    first = len(operands_of(op)) - len(tiled)
    if position < first:
        return False
    size, source = integer_of(value), operands_of(op)[0].type
    if size < 1 or first > 2 or op_name(op) != "linalg.pack" or not isinstance(source, ShapedType):
        return size < 1
    shape, dimension = source.get_shape(), tiled[position - first]
    return dimension not in range(len(shape)) or max(shape[dimension], 0) % size != 0


_PLAIN = (
    "abs add ceil div div_unsigned erf exp floor log max min mul negf powf reciprocal round rsqrt "
    "select sqrt square sub tanh fill fill_rng_2d dot matvec vecmat mmt4d batch_matvec "
    "batch_vecmat batch_mmt4d quantized_matmul quantized_batch_matmul conv_1d conv_2d conv_3d"
)
_WINDOWED = [
    _variants("conv_1d", "ncw_fcw nwc_wcf"),
    _variants("conv_2d", "nchw_fchw nchw_fchw_q ngchw_fgchw ngchw_gfchw ngchw_gfchw_q"),
    _variants("conv_2d", "nhwc_fhwc nhwc_fhwc_q nhwc_hwcf nhwc_hwcf_q nhwgc_gfhwc nhwgc_gfhwc_q"),
    _variants("conv_3d", "ncdhw_fcdhw ndhwc_dhwcf ndhwc_dhwcf_q"),
    _variants("depthwise_conv_1d", "ncw_cw nwc_wc nwc_wcm"),
    _variants("depthwise_conv_2d", "nchw_chw nhwc_hwc nhwc_hwc_q nhwc_hwcm nhwc_hwcm_q"),
    _variants("depthwise_conv_3d", "ncdhw_cdhw ndhwc_dhwc ndhwc_dhwcm"),
    _variants("pooling", "nchw_max nchw_sum ncw_max ncw_sum ndhwc_max ndhwc_min ndhwc_sum"),
    _variants("pooling_nhwc", "max max_unsigned min min_unsigned sum"),
    _variants("pooling_nwc", "max max_unsigned min min_unsigned sum"),
]

_OPS = [
    *_structured("generic", "doc indexing_maps iterator_types library_call operandSegmentSizes"),
    *_structured(_PLAIN, "operandSegmentSizes"),
    *_structured(" ".join(_WINDOWED), "dilations strides operandSegmentSizes"),
    *_structured(
        "matmul batch_matmul batch_reduce_matmul contract", "cast indexing_maps operandSegmentSizes"
    ),
    *_structured("copy", "cast operandSegmentSizes"),
    *_structured("elementwise", "indexing_maps kind operandSegmentSizes"),
    *_structured("broadcast reduce", "dimensions"),
    *_structured("transpose", "permutation"),
    *_structured("map", ""),
    *_ops("softmax", 2, "dimension"),
    *_ops(
        "pack",
        ANY_NUMBER,
        "inner_dims_pos outer_dims_perm static_inner_tiles operandSegmentSizes",
        rejects=_rejects_tile,
    ),
    *_ops(
        "unpack",
        ANY_NUMBER,
        "inner_dims_pos outer_dims_perm static_inner_tiles",
        rejects=_rejects_tile,
    ),
    OpModel("linalg.yield", results=0, yields=True),
    # Its value depends on the op around it. Like an allocation it may go when unused, but it is
    # never moved or merged.
    *effects_only("linalg", "index", 0, "dim", effects=Effect.ALLOCATE),
]

DIALECT = Dialect("linalg", _OPS)
