"""Each built-in transform as a pass of plain `xdsl-opt`, named `kildall-` and its own name.

Every run of `xdsl-opt` imports this module, so nothing else of Kildall loads until a pass is used.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.universe import Universe
from xdsl.utils.exceptions import PassFailedException

_TRANSFORMS = (
    "sccp",
    "canonicalize",
    "cse",
    "dce",
    "hoist",
    "forward-stores",
    "simplify-ranges",
    "evaluate",
    "default",
)


def _module_pass(transform: str) -> type[ModulePass]:
    @dataclass(frozen=True)
    class KildallPass(ModulePass):
        name = f"kildall-{transform}"

        def apply(self, ctx: Context, op: ModuleOp) -> None:
            from ...ir import KildallError
            from .api import optimize

            try:
                optimize(op, transform)
            except KildallError as error:
                raise PassFailedException(str(error)) from error

    return KildallPass


UNIVERSE = Universe(
    all_passes={f"kildall-{name}": partial(_module_pass, name) for name in _TRANSFORMS}
)
