"""The dialects that come with xDSL, whose classes ops and attributes get where they exist."""

from __future__ import annotations

import re
import threading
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
