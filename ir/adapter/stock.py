"""The dialects that come with xDSL, whose classes ops and attributes get where they exist.

Importing one takes longer than optimizing a small file. Nothing of ours looks at the class of an
op that we model, so a process in which no other code sees the IR can do without them.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from typing import Any

from xdsl.dialects import get_all_dialects

STOCK_DIALECTS = get_all_dialects()
"""For each name, a function that imports the dialect."""

_XDSLS_OWN = re.compile(
    r"(accfg|arm|arm_func|asm|bigint|cmath|csl\w*|dmp|ematch|eqsat_pdl_interp|equivalence|hls"
    r"|memref_stream|printf|py|riscv\w*|rv32|rv64|snitch\w*|snrt|stencil|symref|varith|wasm|x86\w*"
    r"|\w+_xdsl)\."
).match

LOADING = threading.RLock()
"""Held while xDSL loads a dialect: they import each other in cycles, and contexts take no locks."""


def is_stock(cls: type) -> bool:
    """Whether `cls` comes with xDSL."""
    return cls.__module__.startswith("xdsl.dialects.")


def is_imitation(cls: Any) -> bool:
    """Whether `cls` only approximates what another tool defines. Any other is the definition."""
    return is_stock(cls) and not _XDSLS_OWN(cls.name)


def forgo_stock_classes(is_modelled: Callable[[str], bool], text: bytes) -> None:
    """Do without all but the builtin classes in this process, which reads only `text`.

    This does nothing if the text may hold one of xDSL's dialects that is not modelled, since its
    parsers and folders expect the classes. It must come before anything is read.
    """
    mentioned = (name for name in STOCK_DIALECTS if f"{name}.".encode() in text)
    is_bytecode = b"\0" in text
    if not is_bytecode and all(map(is_modelled, mentioned)):
        for name in STOCK_DIALECTS.keys() - {"builtin"}:
            del STOCK_DIALECTS[name]


def are_classes_forgone() -> bool:
    return len(STOCK_DIALECTS) == 1
