"""Ops that are functions to their dialects, as kernels are, though no model says so."""

from __future__ import annotations

from xdsl.ir import Operation

from .adapter.nodes import get_property
from .symbols import symbol_name


def looks_like_function(op: Operation) -> bool:
    """Whether an op is a symbol with a signature."""
    return symbol_name(op) is not None and get_property(op, "function_type") is not None
