"""Index spaces: the meaning of an op on tensors, vectors or buffers, as a nest of loops.

    def transpose(at, x):
        rows, columns = x.extents
        return at.generate((columns, rows), lambda i, j: x[j, i])

    OpModel("acme.transpose", 1, 1, meaning=Structured(transpose))

The function runs once for each signature, on terms, and leaves a `Space`. The interpreter, the
folder and the analyses all work from that, and its size does not depend on the tensors'.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..semantics import Structured

if TYPE_CHECKING:
    from .lookup import space_of
    from .scope import SpaceScope
    from .steps import BARRIER, WHOLE, Array, Bounds, Space

__all__ = ["BARRIER", "WHOLE", "Array", "Bounds", "Space", "SpaceScope", "Structured", "space_of"]


def __getattr__(name: str) -> Any:
    """Modules load when first used. So racing threads may come in by any, and cannot deadlock."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"space_of": ".lookup", "SpaceScope": ".scope"}.get(name, ".steps")
    globals()[name] = found = getattr(import_module(module, __name__), name)
    return found
