"""Why an encoding stops short: it is too large, or it meets something with no meaning."""

from __future__ import annotations

import time

from xdsl.ir import Operation

from ...ir.adapter.nodes import op_name
from ...ir.text import position_of
from ..resources import Exhausted, checkpoint

MAX_WORK = 100_000
"""Ops run in one encoding, counting each lane of an aggregate."""
MAX_SYMBOLIC_LANES = 4096
MAX_FREE_TRIPS = 4096
"""Trips of a loop, or levels of recursion, that do not depend on the inputs."""


class TooLarge(Exception):
    """The verdict is *unknown*."""


class NoMeaning(Exception):
    """The verdict is *unsupported*."""

    def __init__(self, op: Operation, reason: object) -> None:
        super().__init__(f"{describe(op)}: {reason}")


def describe(op: Operation) -> str:
    position = position_of(op)
    return f"{op_name(op)} at {position}" if position else op_name(op)


class Budget:
    def __init__(self, deadline: float) -> None:
        self._deadline = deadline
        self._work = 0

    def spend(self, work: int = 0) -> None:
        self._work += work
        if self._work > MAX_WORK:
            raise TooLarge(f"the functions unroll to more than {MAX_WORK} operations")
        if time.monotonic() > self._deadline:
            raise TooLarge("time ran out while the functions were being encoded")
        try:
            checkpoint()
        except Exhausted as error:
            message = f"{error.resource} ran out while the functions were being encoded"
            raise TooLarge(message) from None


def check_lanes(count: int) -> None:
    if count > MAX_SYMBOLIC_LANES:
        raise TooLarge(f"a value has more than {MAX_SYMBOLIC_LANES} elements that vary")
