"""The facts of the `memory` analysis."""

from .analyses.memory.contents import Content, Memory
from .analyses.memory.state import cells_of

__all__ = ["Content", "Memory", "cells_of"]
