"""What `through_memory` asks of the dense analysis that it adds, and what that may ask back.

The companion is solved together with its owner, so they share contexts and go in step. It lives
with the alias query, which the engine does not know.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from xdsl.ir import Operation, SSAValue

from ..analysis import EVERY_OP, hides_top
from ..dense.analyses import Dense
from ..fixpoint.lattice import TOP, Operations
from ..site import NotYet, Site

if TYPE_CHECKING:
    from ...ir.spaces import Space
    from ..results import ValueFacts
    from .analyses import Sparse


Writer: TypeAlias = "tuple[Operation, SSAValue | None]"
"""An op that writes memory, and the value that it stores if there is just one."""


class Companion(Dense[Any]):
    """None stands for no fact at all, in what it is given and in what it gives."""

    def __init__(self, owner: Sparse[Any]) -> None:
        self.owner, self.name, self.requires = owner, f"{owner.name}-memory", (owner,)
        self.widening_delay, self.budget = owner.widening_delay, owner.budget
        self.operations = Operations(owner.lattice, hides_top=hides_top(owner))
        self.anything = owner.unknown(None)
        self.mixes = owner.mixes

    def stored(self, site: Site) -> Any:
        """The owner's fact for all that the op reads, or going backwards writes."""
        raise NotImplementedError

    def adjust(self, site: Site) -> Literal["replace", "join", "space"] | None:
        """How `stored` bears on what the owner's transfer gives: "replace", "join", "space" for an
        op whose buffers have `contents`, or not at all."""
        raise NotImplementedError

    def contents(self, site: Site) -> Sequence[Any]:
        """A fact for each operand, or input of a space. Going forwards, a buffer has that of all
        read from it. Going backwards, each has the demand that memory puts on it."""
        raise NotImplementedError

    def passed(self, site: Site, function: Operation) -> Any:
        """Going forwards, the fact for what an unknown op may pass to a function that it calls."""
        return None

    def writers(self, facts: ValueFacts[Any], op: Operation) -> list[Writer]:
        """Going forwards, the ops of its function whose writes `op` may read, the last first."""
        return []

    def join(self, *facts: Any) -> Any:
        known = [fact for fact in facts if fact is not None]
        return reduce(self.operations.join, known) if known else None

    def facts_of(self, site: Site, values: Sequence[SSAValue]) -> Any:
        return self.join(*(site.fact(self.owner, value) for value in values))

    def so_far(self, site: Site, op: Operation, *, after: bool) -> Any:
        """The state at any op, without waiting for one to arrive."""
        states = site.facts(self)
        with suppress(NotYet):
            return states.after(op) if after else states.before(op)
        return None

    def written(self, site: Site, space: Space, inputs: Sequence[Any]) -> Mapping[int, Any] | None:
        """Going forwards, what a space puts in each buffer, by position, if that is known."""
        run: Any = site._run.partners.get(id(self.owner), site._run)
        summary = run.transfers.of_space(site.node, space, inputs, has_contents=True)
        return summary and summary.stored

    def computed(self, site: Site, values: Sequence[SSAValue]) -> Any:
        """The join of what the owner's transfer function makes of the facts of `values`."""
        owner, facts = self.owner, [site.fact(self.owner, value) for value in values]
        if any(fact is None for fact in facts):
            return None
        site = Site(site._run.partners.get(id(owner), site._run), site.node)
        transfer = owner.bind_own(site) or owner.bind(EVERY_OP, site)
        if transfer and not (hides_top(owner) and any(fact is TOP for fact in facts)):
            # It may count on the op to have something to give facts for.
            with suppress(IndexError, ValueError, NotYet):
                found = transfer(*facts)
                return self.join(*found, *facts) if type(found) is list else found
        return self.anything
