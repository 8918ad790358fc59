"""The irregular custom forms of the bufferization dialect."""

from xdsl.dialects.builtin import i1

from ....ir.text.forms import INDEX, form
from ..common.syntax import InferredResults

FORMS = [
    *form(
        "bufferization.alloc_tensor",
        "(%sizes*) {copy(%copy?)} {size_hint = %hint?} attr-dict : type(result, copy)",
        types={"sizes": INDEX, "hint": INDEX},
        segments=True,
    ),
    *form(
        "bufferization.dealloc",
        "{ (%buffers* : type(buffers)) if (%conditions*)} {retain (%kept* : type(kept))} attr-dict",
        InferredResults("kept", lambda types: [i1] * len(types)),
        types={"conditions": i1},
        segments=True,
    ),
]
