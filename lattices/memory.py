"""The alias query, and the facts of the `memory` analysis."""

from .analyses.memory.aliases import Aliases, Aliasing, Footprint, FunctionAliases, Overlap
from .analyses.memory.cells import Content
from .analyses.memory.contents import Memory
from .analyses.memory.locations import Location
from .analyses.memory.objects import Kind, UnderlyingObject
from .analyses.memory.origins import Origins
from .analyses.memory.state import cells_of

__all__ = [
    "Aliases",
    "Aliasing",
    "Content",
    "Footprint",
    "FunctionAliases",
    "Kind",
    "Location",
    "Memory",
    "Origins",
    "Overlap",
    "UnderlyingObject",
    "cells_of",
]
