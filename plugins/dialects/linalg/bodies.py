"""What each named op computes from one element of each operand.

A body is a tree of linalg's scalar functions, which are the same for all element types.
`expansion.py` turns it into the ops that MLIR builds for given types.
"""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

Scalar: TypeAlias = "int | Call | Cast | Constant | Index"
"""A number is the position of an operand, whose element it stands for."""


class Call(NamedTuple):
    """One of the functions in `ELEMENTWISE`."""

    function: str
    arguments: tuple[Scalar, ...]


class Cast(NamedTuple):
    """A conversion to the type `to`, or else to the output's element type."""

    value: Scalar
    unsigned: bool | None = False
    """None leaves that to the op's `cast` property."""
    to: str | None = None


class Constant(NamedTuple):
    text: str


class Index(NamedTuple):
    """The position in one dimension of the iteration space."""

    dimension: int


class Body(NamedTuple):
    """The op has `inputs` operands and then one output, whose element becomes `value`."""

    inputs: int
    value: Scalar
    contracts: bool = False
    """Whether MLIR verifies that the body is a sum of products, of values cast by one op each."""


OUTPUT = -1


def _call(function: str, *arguments: Scalar) -> Call:
    return Call(function, arguments)


def _accumulate(lhs: Scalar, rhs: Scalar) -> Call:
    return _call("add", OUTPUT, _call("mul", lhs, rhs))


def _pool(function: str, *, unsigned: bool = False) -> Body:
    """The second input gives only the window's shape."""
    return Body(2, _call(function, OUTPUT, Cast(0, unsigned)))


def _random() -> Body:
    """A linear congruential generator, a step for each dimension, scaled to the given range."""

    def number(text: str, to: str) -> Cast:
        return Cast(Constant(text), to=to)

    low, high, state = 0, 1, 2
    for dimension in range(2):
        state = _call("add", Cast(Index(dimension), to="i32"), state)
        state = _call("mul", state, number("1103515245 : i64", "i32"))
        state = _call("add", state, number("12345 : i64", "i32"))
    offset = _call("add", number("2147483647 : i64", "f64"), Cast(state, to="f64"))
    scale = _call("mul", _call("sub", high, low), number("2.3283063999999999E-10 : f64", "f64"))
    return Body(3, Cast(_call("add", _call("mul", offset, scale), low)))


_UNARY = "abs ceil erf exp floor log negf reciprocal round rsqrt sqrt square tanh"
_BINARY = "add sub mul div div_unsigned powf"
_EXTREMES = "max_signed min_signed max_unsigned min_unsigned"

ELEMENTWISE = {
    function: Body(arity, _call(function, *range(arity)))
    for arity, functions in enumerate((_UNARY, f"{_BINARY} {_EXTREMES}", "select"), 1)
    for function in functions.split()
}
"""The body of `linalg.elementwise` for each `kind`."""

_CONVOLUTION = Body(2, _accumulate(Cast(0), Cast(1)))
_CONTRACTION = _CONVOLUTION._replace(contracts=True)
# The last two inputs are the zero points of the first two.
_QUANTIZED = Body(4, _accumulate(_call("sub", Cast(0), Cast(2)), _call("sub", Cast(1), Cast(3))))

_BY_NAMES = {
    **{name: ELEMENTWISE[name] for name in f"{_UNARY} {_BINARY} select".split()},
    "max": ELEMENTWISE["max_signed"],
    "min": ELEMENTWISE["min_signed"],
    "fill broadcast transpose": Body(1, 0),
    "fill_rng_2d": _random(),
    "copy": Body(1, Cast(0, None)),
    "matmul batch_matmul contract": Body(
        2, _accumulate(Cast(0, None), Cast(1, None)), contracts=True
    ),
    # It has a `cast` property too, which MLIR 22 ignores.
    "batch_reduce_matmul": _CONTRACTION,
    "dot matvec vecmat mmt4d batch_matvec batch_vecmat batch_mmt4d": _CONTRACTION,
    "conv_1d conv_1d_ncw_fcw conv_1d_nwc_wcf": _CONVOLUTION,
    "conv_2d conv_2d_nchw_fchw conv_2d_nhwc_fhwc conv_2d_nhwc_hwcf": _CONVOLUTION,
    "conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw conv_2d_nhwgc_gfhwc": _CONVOLUTION,
    "conv_3d conv_3d_ncdhw_fcdhw conv_3d_ndhwc_dhwcf": _CONVOLUTION,
    "depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wc depthwise_conv_1d_nwc_wcm": _CONVOLUTION,
    "depthwise_conv_2d_nchw_chw depthwise_conv_2d_nhwc_hwc": _CONVOLUTION,
    "depthwise_conv_3d_ncdhw_cdhw depthwise_conv_3d_ndhwc_dhwc": _CONVOLUTION,
    "depthwise_conv_2d_nhwc_hwcm depthwise_conv_3d_ndhwc_dhwcm": _CONVOLUTION,
    "quantized_matmul quantized_batch_matmul": _QUANTIZED,
    "conv_2d_nchw_fchw_q conv_2d_nhwc_fhwc_q conv_2d_nhwc_hwcf_q": _QUANTIZED,
    "conv_2d_ngchw_gfchw_q conv_2d_nhwgc_gfhwc_q conv_3d_ndhwc_dhwcf_q": _QUANTIZED,
    "depthwise_conv_2d_nhwc_hwc_q depthwise_conv_2d_nhwc_hwcm_q": _QUANTIZED,
    "pooling_ncw_sum pooling_nwc_sum pooling_nchw_sum pooling_nhwc_sum": _pool("add"),
    "pooling_ndhwc_sum": _pool("add"),
    "pooling_ncw_max pooling_nwc_max pooling_nchw_max pooling_nhwc_max": _pool("max_signed"),
    "pooling_ndhwc_max": _pool("max_signed"),
    "pooling_nwc_min pooling_nhwc_min pooling_ndhwc_min": _pool("min_signed"),
    "pooling_nwc_max_unsigned pooling_nhwc_max_unsigned": _pool("max_unsigned", unsigned=True),
    "pooling_nwc_min_unsigned pooling_nhwc_min_unsigned": _pool("min_unsigned", unsigned=True),
}

BODIES = {f"linalg.{name}": body for names, body in _BY_NAMES.items() for name in names.split()}
