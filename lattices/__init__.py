"""Ready-made lattices, and the built-in analyses with their facts."""

from ..dataflow import TOP, Lattice
from .domains.axes import Axes, Axis
from .domains.bits import Bits
from .domains.combinators import Flat, Map, PerDimension, Powerset, Product
from .domains.constants import POISON, Constant
from .domains.frozen_map import FrozenMap
from .domains.ranges import Range

__all__ = [
    "POISON",
    "TOP",
    "Axes",
    "Axis",
    "Bits",
    "Constant",
    "Flat",
    "FrozenMap",
    "Lattice",
    "Map",
    "PerDimension",
    "Powerset",
    "Product",
    "Range",
]
