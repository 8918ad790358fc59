"""Memory: which accesses may overlap, what each cell holds, and which writes matter where.

All of it is read from the op models' actions and effects, so it serves every dialect alike.
"""

from .contents import Content, Memory
from .state import cells_of

__all__ = ["Content", "Memory", "cells_of"]
