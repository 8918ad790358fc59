"""Contiguity, constancy and divisibility along each dimension of integer vectors and tensors."""

from kildall.dataflow import TOP, SparseForward, transfer
from kildall.ir import get_attribute, get_property
from kildall.lattices import Axes, Axis, PerDimension
from kildall.lattices.shapes import shape_of
from kildall.plugins import hookimpl


class AxisInfo(SparseForward):
    name = "axis-info"
    lattice = PerDimension(Axes())
    per_element = False

    def refine(self, value, axes):
        stated = get_attribute(value, "tt.divisibility")
        return (
            Axis.of_multiples(stated, shape_of(value))
            if stated is not None or axes is TOP
            else axes
        )

    @transfer()  # Such as `vector.step`.
    def constant(self, *_, site):
        return [Axis.of_constant(site.fact("constant", x), shape_of(x)) for x in site.op.results]

    @transfer("add")
    def add(self, a, b):
        return tuple(map(Axis.plus, a, b))

    @transfer("mul")
    def multiply(self, a, b):
        return tuple(map(Axis.times, a, b))

    @transfer("shl")
    def shift(self, a, b):
        return tuple(map(Axis.shifted, a, b))

    @transfer("vector.broadcast", "tensor.splat", "vector.shape_cast", "tensor.expand_shape")
    def spread(self, axes, *_, site):
        move = Axis.reshaped if "shape" in site.name else Axis.broadcast
        return move(axes, shape_of(site.op.operands[0]), shape_of(site.op.results[0]))

    @transfer("vector.transpose")
    def transpose(self, axes, *, site):
        return tuple(axes[at] for at in get_property(site.op, "permutation").get_values()) or axes


@hookimpl
def kildall_analyses():
    return [AxisInfo()]
