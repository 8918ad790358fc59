"""Runs programs on their op models, with poison and undefined behaviour made visible."""

from ..spaces.values import Tensor
from .interpreter import Interpreter
from .machine import Event, Handler, Observer
from .memory import Pointer, Value
from .printing import format_event, format_value
from .stops import AssertionFailed, Exhausted, ReachedUndefined, ReachedUnsupported, Stopped

__all__ = [
    "AssertionFailed",
    "Event",
    "Exhausted",
    "Handler",
    "Interpreter",
    "Observer",
    "Pointer",
    "ReachedUndefined",
    "ReachedUnsupported",
    "Stopped",
    "Tensor",
    "Value",
    "format_event",
    "format_value",
]
