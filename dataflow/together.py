"""Analyses that require each other, in one frame. They share its context, and go in step."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from .fixpoint.frames import OUTSIDE, Inbox, Phase, Reply, Row
from .fixpoint.worklist import Worklist
from .propagation import Propagation


class Together:
    """Its rows hold a row for each member, or None."""

    def __init__(self, members: Sequence[Propagation]) -> None:
        self._members = members
        self._sharing: dict[Worklist, list[Propagation]] = {}
        for member in members:
            self._sharing.setdefault(member.worklist, []).append(member)
        self._said: dict[int, list[Row | None]] = {}

    def solve(self, phase: Phase, inbox: Inbox) -> Reply:
        for member in self._members:
            member.run.frame = member
        for at, member in enumerate(self._members):
            rows = ((x, () if x == OUTSIDE else row[at], y) for x, (row, y) in inbox.items())
            try:
                member.receive(phase, {x: (row, y) for x, row, y in rows if row is not None})
            except Exception as error:
                member.blame(error)
        while any(self._sharing):
            for worklist, members in self._sharing.items():
                worklist.drain(partial(_visit, members))
        outboxes, waiting, widened = zip(*(member.reply() for member in self._members), strict=True)
        for at, outbox in enumerate(outboxes):
            for port, row in outbox.items():
                self._said.setdefault(port, [None] * len(outboxes))[at] = row
        ports = (port for outbox in outboxes for port in outbox)
        return {port: tuple(self._said[port]) for port in ports}, any(waiting), any(widened)

    def solution(self) -> Sequence[Any]:
        return [member.solution() for member in self._members]


def _visit(members: Sequence[Propagation], ticket: int) -> None:
    step, at = divmod(ticket, len(members))
    member = members[at]
    member.run.visits += 1
    try:
        member.visit(step)
    except Exception as error:
        member.blame(error)
