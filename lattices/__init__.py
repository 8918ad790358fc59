"""Ready-made lattices, and the built-in analyses with their facts."""

from .combinators import Flat, Map, Powerset, Product
from .constant import POISON, Constant
from .frozen_map import FrozenMap

__all__ = [
    "POISON",
    "Constant",
    "Flat",
    "FrozenMap",
    "Map",
    "Powerset",
    "Product",
]
