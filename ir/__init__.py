"""Programs: their text, their ops' models and meanings, and the editor that changes them.

Each subject has its own subpackage, such as `kildall.ir.models`.
"""

from .adapter.nodes import OpFactory, get_property, op_name, walk
from .annotations import get_attribute, has_attribute
from .editor import Editor, Listener
from .errors import KildallError, Position
from .materialize import Materializer
from .purity import Purity
from .text import position_of, source_name

__all__ = [
    "Editor",
    "KildallError",
    "Listener",
    "Materializer",
    "OpFactory",
    "Position",
    "Purity",
    "get_attribute",
    "get_property",
    "has_attribute",
    "op_name",
    "position_of",
    "source_name",
    "walk",
]
