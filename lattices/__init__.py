"""Ready-made lattices, and the built-in analyses with their facts."""

from ..dataflow import TOP, Lattice
from .domains.bits import Bits
from .domains.combinators import Flat, Map, Powerset, Product
from .domains.constants import POISON, Constant
from .domains.frozen_map import FrozenMap
from .domains.ranges import Range

__all__ = [
    "POISON",
    "TOP",
    "Bits",
    "Constant",
    "Flat",
    "FrozenMap",
    "Lattice",
    "Map",
    "Powerset",
    "Product",
    "Range",
]
