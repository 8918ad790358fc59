"""Shape inference over tensors, and a transform that writes the shapes into their types."""

from kildall.dataflow import Site, SparseForward, transfer
from kildall.ir.spaces import Structured
from kildall.lattices.shapes import ShapeLattice, result_shapes, within_type
from kildall.plugins import Workspace, hookimpl, transform
from kildall.plugins.retyping import set_shapes

FLEXIBLE = r"(scf|cf|func|tosa)\..*|linalg\.(?!pack|unpack).*|tensor\.(cast|dim|extract|insert)"


class Shapes(SparseForward):
    """The extents of each tensor."""

    name = "shapes"
    lattice = ShapeLattice()
    per_element = False

    def refine(self, value, shape):
        return within_type(value, shape)

    @transfer()
    @transfer(Structured)  # Such ops may have regions, which a catch-all is not shown.
    def infer(self, *shapes, site: Site):
        return result_shapes(shapes, site)


@transform("refine-shapes", requires=[Shapes])
def refine_shapes(work: Workspace) -> None:
    """Make the types of tensors as static as they are known to be."""
    shapes, uniform = work.facts(Shapes), r"(arith|math)\..*"
    set_shapes(work.editor, shapes, cast="tensor.cast", flexible=FLEXIBLE, uniform=uniform)


@hookimpl
def kildall_analyses():
    return [Shapes()]


@hookimpl
def kildall_transforms():
    return [refine_shapes]
