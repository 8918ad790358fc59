"""Ready-made lattices, and the built-in analyses with their facts."""

from ..dataflow import TOP, Lattice
from .analyses.constant import POISON, Constant
from .analyses.known_bits import Bits
from .analyses.range import Range
from .domains.combinators import Flat, Map, Powerset, Product
from .domains.frozen_map import FrozenMap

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
