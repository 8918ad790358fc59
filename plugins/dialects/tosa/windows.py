"""tosa's products of matrices, convolutions and pools. Channels are the last dimension."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf, prod
from typing import NamedTuple

from xdsl.dialects.builtin import IntegerType

from ....ir.algebra import Sort, Term, all_of, apply, constant, int_sort
from ....ir.algebra.sorts import FLOAT_SORTS
from ....ir.models import integers_of
from ....ir.semantics import Lane, Scope, Unsupported
from ....ir.spaces import Array, SpaceScope
from ..common.accumulators import exact_product
from ..common.scalars import saturate
from ..common.slices import as_stated
from .lanes import by_sort, maximum, narrowed, needs_numbers, requiring, widened, without_overflow
from .quantization import I32, scaled
from .reductions import combined, extreme, summation, widen


class _Axis(NamedTuple):
    """How a window slides along one dimension of the input."""

    extent: Term
    size: Term
    stride: int
    dilation: int
    low: int
    high: int

    def positions(self, at: SpaceScope) -> Term:
        room = self.extent + (self.low + self.high - 1) - (self.size - 1) * self.dilation
        at.ub_if(room.slt(0), "the window is larger than the input")
        # The specification forbids a remainder, and the lowering drops it.
        at.keep_if(room.urem(self.stride).ne(0))
        return room.udiv(self.stride) + 1

    def source(self, position: Term, offset: Term | int) -> Term:
        return position * self.stride + offset * self.dilation - self.low


def _axes(at: SpaceScope, tensor: Array, sizes: Sequence[Term], key: str = "pad") -> list[_Axis]:
    strides, padding = (integers_of(at.properties.get(name)) for name in ("stride", key))
    dilation = at.properties.get("dilation")
    dilations = [1] * len(sizes) if dilation is None else integers_of(dilation)
    if min([*strides, *dilations]) < 1 or (key == "pad" and min(padding) < 0):
        raise Unsupported("a step below one, or padding below zero")
    at.indices([*strides, *dilations, *padding])
    columns = (tensor.extents[1:-1], sizes, strides, dilations, padding[::2], padding[1::2])
    return [_Axis(*column) for column in zip(*columns, strict=True)]


def _accumulator_sort(at: SpaceScope) -> Sort:
    type = at.properties.get("acc_type")
    if isinstance(type, IntegerType) and 0 < type.width.data <= 64:
        return int_sort(type.width.data)
    if type is None or type.name not in FLOAT_SORTS:
        raise Unsupported("an accumulator whose type has no meaning")
    return FLOAT_SORTS[type.name]


def _centred(at: Scope, x: Term, zero: Term) -> Term:
    """An element less its zero point, as the accumulator holds it."""
    if x.width != 8:
        is_zero = zero.feq(0) if zero.sort.is_float else zero.eq(0)
        at.unsupported_if(~is_zero, "a zero point that the type may not have")
        return widened(x, at.sort)
    return without_overflow("sub")(at, widened(x, at.sort), widened(zero, at.sort))


@requiring
def _product(at: Scope, x: Term, x_zero: Term, y: Term, y_zero: Term) -> Term:
    multiply = by_sort(without_overflow("mul"), exact_product)
    return multiply(at, _centred(at, x, x_zero), _centred(at, y, y_zero))


def matmul(at: SpaceScope, a: Array, b: Array, a_zero: Array, b_zero: Array) -> Array:
    needs_numbers(at)
    (batches, rows, length), (b_batches, b_length, columns) = a.extents, b.extents
    length, sort, zeros = at.agree(length, b_length), at.results[0].sort, (a_zero[0], b_zero[0])

    def element(batch: Term, row: Term, column: Term) -> Lane:
        result = summation(at, constant(0, sort))
        with at.over((), [length]) as (k,):
            x, y = a[batch, row, k], b[batch, k, column]
            result.add(at.apply(_product, x, zeros[0], y, zeros[1], sort=sort))
        return result.total

    return at.generate(as_stated(at, [at.agree(batches, b_batches), rows, columns]), element)


class _Convolution:
    """What the convolutions share: padding with the zero point, the sum and the bias."""

    def __init__(self, at: SpaceScope, tensor: Array, bias: Array, zeros: Sequence[Array]) -> None:
        needs_numbers(at)
        self._at, self._tensor, self._bias = at, tensor, bias
        self._input_zero, self._weight_zero = (zero[0] for zero in zeros)
        self._sort = _accumulator_sort(at)

    def result(self, places: Sequence[Term], channels: Term, element: Callable[..., Lane]) -> Array:
        at, (biases,) = self._at, self._bias.extents
        at.ub_if(biases.ne(1) & biases.ne(channels), "the bias does not fit the channels")
        return at.generate(as_stated(at, [self._tensor.extents[0], *places, channels]), element)

    def product(self, index: Sequence[Term], weight: Lane, *conditions: Term) -> Lane:
        """Of `weight` and the input at `index`, which is padding unless all `conditions` hold."""
        at, tensor = self._at, self._tensor
        is_inside = all_of([*map(Term.ult, index[1:-1], tensor.extents[1:-1]), *conditions])
        x = at.choose(is_inside, lambda: tensor[index], lambda: self._input_zero)
        return at.apply(_product, x, self._input_zero, weight, self._weight_zero, sort=self._sort)

    def sum(
        self, channel: Term, window: Sequence[Term], term: Callable[..., Lane], *, bias_first: bool
    ) -> Lane:
        """Floats may be added in any order, and `bias_first` gives the lowering's."""
        at, sort = self._at, self._at.results[0].sort
        bias = widen(at, self._bias[channel.umin(self._bias.extents[0] - 1)], sort)
        bias_first &= sort.is_float
        total = summation(
            at, widen(at, bias, self._sort) if bias_first else constant(0, self._sort)
        )
        with at.over((), window) as offsets:
            total.add(term(*offsets))
        if bias_first:
            return narrowed(at, total.total)
        total = summation(at, narrowed(at, total.total))
        total.add(bias)
        return total.total


def convolve(at: SpaceScope, tensor: Array, weights: Array, bias: Array, *zeros: Array) -> Array:
    """In two dimensions or in three."""
    convolution = _Convolution(at, tensor, bias, zeros)
    channels, *sizes, depth = weights.extents
    axes, window = _axes(at, tensor, sizes), [*sizes, at.agree(depth, tensor.extents[-1])]

    def element(batch: Term, *index: Term) -> Lane:
        def term(*offsets: Term) -> Lane:
            source = [batch, *map(_Axis.source, axes, index, offsets), offsets[-1]]
            return convolution.product(source, weights[index[-1], *offsets])

        return convolution.sum(index[-1], window, term, bias_first=True)

    return convolution.result([axis.positions(at) for axis in axes], channels, element)


def depthwise_conv2d(
    at: SpaceScope, tensor: Array, weights: Array, bias: Array, *zeros: Array
) -> Array:
    convolution = _Convolution(at, tensor, bias, zeros)
    *sizes, depth, multiplier = weights.extents
    axes, channels = _axes(at, tensor, sizes), at.agree(depth, tensor.extents[-1]) * multiplier

    def element(batch: Term, *index: Term) -> Lane:
        channel, copy = index[-1].udiv(multiplier), index[-1].urem(multiplier)

        def term(*offsets: Term) -> Lane:
            source = [batch, *map(_Axis.source, axes, index, offsets), channel]
            return convolution.product(source, weights[*offsets, channel, copy])

        return convolution.sum(index[-1], sizes, term, bias_first=False)

    return convolution.result([axis.positions(at) for axis in axes], channels, element)


def transpose_conv2d(
    at: SpaceScope, tensor: Array, weights: Array, bias: Array, *zeros: Array
) -> Array:
    """Each element of the input is spread over a window of the result."""
    convolution = _Convolution(at, tensor, bias, zeros)
    channels, *sizes, depth = weights.extents
    axes = _axes(at, tensor, sizes, "out_pad")
    window = [*sizes, at.agree(depth, tensor.extents[-1])]

    def element(batch: Term, *index: Term) -> Lane:
        def term(*offsets: Term) -> Lane:
            starts = [(i - k - x.low, x.stride) for x, i, k in zip(axes, index, offsets)]  # noqa: B905
            source = [batch, *(start.sdiv(stride) for start, stride in starts), offsets[-1]]
            is_reached = (start.srem(stride).eq(0) for start, stride in starts)
            return convolution.product(source, weights[index[-1], *offsets], *is_reached)

        return convolution.sum(index[-1], window, term, bias_first=False)

    places = [(x.extent - 1) * x.stride + x.size + (x.low + x.high) for x in axes]
    return convolution.result(places, channels, element)


def _pool(at: SpaceScope, tensor: Array, reduce: Callable[..., Lane]) -> Array:
    """`reduce(read, extents)` gets the part of each window that is not padding."""
    needs_numbers(at)
    kernel = integers_of(at.properties.get("kernel"))
    axes = _axes(at, tensor, at.indices(kernel))
    if any(max(x.low, x.high) >= size for x, size in zip(axes, kernel, strict=True)):
        raise Unsupported("a window that may hold only padding")
    for axis in axes:
        at.unsupported_if(axis.extent.eq(0), "a pool of no elements")

    def element(batch: Term, *index: Term) -> Lane:
        corners = [axis.source(position, 0) for axis, position in zip(axes, index, strict=False)]
        starts = [corner.smax(0) for corner in corners]
        ends = [(corner + x.size).smin(x.extent) for corner, x in zip(corners, axes, strict=True)]

        def read(*offsets: Term) -> Lane:
            return tensor[batch, *map(Term.__add__, starts, offsets), index[-1]]

        return reduce(read, list(map(Term.__sub__, ends, starts)))

    extents = [tensor.extents[0], *(axis.positions(at) for axis in axes), tensor.extents[-1]]
    return at.generate(as_stated(at, extents), element)


def max_pool2d(at: SpaceScope, tensor: Array) -> Array:
    def greatest(read: Callable[..., Lane], extents: Sequence[Term]) -> Lane:
        return extreme(at, combined(at, maximum, read, *extents), -inf)

    return _pool(at, tensor, greatest)


def _float_mean(at: Scope, total: Term, count: Term, zero: Term) -> Term:
    """Folded only where it is exact, since a reciprocal may stand in for the division."""
    at.unsupported_if(~zero.feq(0), "a zero point that the type may not have")
    divisor = apply("sitofp", total.sort, count)
    mean = total.fdiv(divisor)
    is_counted = count.ule(min(1 << total.sort.precision, count.sort.sign_bit))
    at.unspecified_if(~is_counted | ~mean.fma(divisor, -total).feq(0))
    return mean


def _integer_mean(at: Scope, total: Term, count: Term, zero: Term) -> Term:
    """The specification divides by way of a multiplier and a shift."""
    if zero.width != 8:
        at.unsupported_if(zero.ne(0), "a zero point that the type may not have")
    bits = (count.like(32) - (count - 1).clz()).zext(64)
    multiplier = bits.like((1 << 30) + 1).shl(bits).udiv(count.zext(64)).trunc(32)
    mean = without_overflow("add")(at, scaled(at, total, multiplier, bits + 30), zero.sext(32))
    return saturate(mean, at.sort.width)


def avg_pool2d(at: SpaceScope, tensor: Array, input_zero: Array, output_zero: Array) -> Array:
    sort, zeros = _accumulator_sort(at), (input_zero[0], output_zero[0])
    if not sort.is_float and sort is not I32:
        raise Unsupported("an accumulator that has not 32 bits")

    def mean(read: Callable[..., Lane], extents: Sequence[Term]) -> Lane:
        result = summation(at, constant(0, sort))
        with at.over((), extents) as offsets:
            result.add(at.apply(requiring(_centred), read(*offsets), zeros[0], sort=sort))
        given = result.total, prod(extents, start=at.index(1)).resize(32, signed=True), zeros[1]
        if sort.is_float:
            return narrowed(at, at.apply(_float_mean, *given))
        return at.apply(requiring(_integer_mean), *given, sort=at.results[0].sort)

    return _pool(at, tensor, mean)
