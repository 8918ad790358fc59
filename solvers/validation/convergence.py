"""Ops that threads may have to reach together, as they do a barrier.

A proof follows one thread, to which an op in each arm of a branch is as good as one op after it.
Any op that may do anything could tell the difference, so each run of one in the source must stand
for one run in the target, whatever the inputs.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from ...ir.algebra import Term, any_of
from ...ir.models import Effect
from .candidate import Candidate
from .encoding import Encoding
from .limits import NoMeaning
from .witnesses import Model


def check_convergence(encoding: Encoding, solve: Callable[[Term], Model | None]) -> None:
    """Raise `NoMeaning` if such an op was split or merged."""
    program = encoding.sides[0].program
    models = program.models
    meetings = [
        (together, ours, theirs)
        for together, ours, theirs in encoding.comparison.meetings
        if program.is_unknown(ours.op)
        or (ours.attributes and models.effects(ours.op, models.of(ours.op)) == Effect.ANY)
    ]
    rivals = Counter(id(event) for _, *events in meetings for event in events)
    pending = [x for x in meetings if max(rivals[id(x[1])], rivals[id(x[2])]) > 1]
    paired: set[int] = set()
    while pending and (model := solve(encoding.is_met(any_of(x[0] for x in pending)))) is not None:
        candidate = Candidate(encoding, model)
        met = [x for x in pending if candidate.bits(x[0])] or pending
        for _, ours, theirs in met:
            if not paired.isdisjoint((id(ours), id(theirs))):
                reason = "it is split or merged across a branch, and may be a barrier"
                raise NoMeaning(theirs.op, reason)
            paired.update((id(ours), id(theirs)))
        done = set(map(id, met))
        pending = [x for x in pending if id(x) not in done]
