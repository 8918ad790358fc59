"""Where a buffer's elements lie: descriptors, data layouts, and the views that map one to another.

The interpreter, the analyses and the prover share this arithmetic. Each keeps its own objects.
"""

from .chains import ViewChain, view_chain
from .data_layout import DataLayout, Placement, agreed, data_layouts
from .descriptor import ADDRESS, Descriptor, as_address, locator
from .pointers import pointer_comparison
from .types import Strided, fresh_descriptor, strided_of, unknown_descriptor
from .views import Mapped, TracedView, Viewing, trace_view

__all__ = [
    "ADDRESS",
    "DataLayout",
    "Descriptor",
    "Mapped",
    "Placement",
    "Strided",
    "TracedView",
    "ViewChain",
    "Viewing",
    "agreed",
    "as_address",
    "data_layouts",
    "fresh_descriptor",
    "locator",
    "pointer_comparison",
    "strided_of",
    "trace_view",
    "unknown_descriptor",
    "view_chain",
]
