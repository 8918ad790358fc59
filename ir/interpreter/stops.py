"""The ways in which a run ends without results."""

from __future__ import annotations

from xdsl.ir import Operation


class Stopped(Exception):
    """The run ended at `op`, for `reason`."""

    def __init__(self, reason: str, op: Operation | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.op = op


class ReachedUndefined(Stopped):
    """The program has undefined behaviour."""


class ReachedUnsupported(Stopped):
    """The op has no meaning, so nothing is known of what the program does next."""


class Exhausted(Stopped):
    """The step budget or the memory limit ran out."""


class AssertionFailed(Stopped):
    """The program stopped itself. The reason is the assertion's message."""
