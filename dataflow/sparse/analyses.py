"""The two kinds of sparse analysis, which have a fact for each value."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from xdsl.ir import SSAValue

from ...ir.algebra import TRUE, Term
from ...ir.semantics import PRIMITIVES
from ..analysis import EVERY_OP, Analysis, hides_top
from ..fixpoint.lattice import TOP, Fact
from ..results import ValueFacts
from ..site import Site
from .backward import BackwardRun
from .forward import ForwardRun
from .terms import holds
from .transfers import Evaluator, Reader

if TYPE_CHECKING:
    from ..manager import AnalysisManager
    from ..run import Run


class Sparse(Analysis[Fact]):
    through_memory = False
    """Whether facts follow stores to the loads that may read them, or backwards loads to stores.
    The transfer function for every op is then not asked about such a load, or store."""

    def stored(self, site: Site) -> Fact | None:
        """With `through_memory`, the fact for what the op reads from memory, or going backwards for
        what it writes. A transfer function for the op's name or action has the last word, so memory
        counts there only if it asks this. None says that there is nothing, or nothing yet."""
        from .following import stored_at

        return stored_at(self, site)

    @property
    def mixes(self) -> bool:
        """Whether a fact is about what a value depends on, as taint is, and not what it is."""
        computes = not PRIMITIVES.keys().isdisjoint(self.transfers)
        return not (self.is_about_bits or (computes and EVERY_OP not in self.transfers))

    def solve(self, manager: AnalysisManager) -> ValueFacts[Fact]:
        return manager.facts(self)


class SparseForward(Sparse[Fact]):
    """Transfer functions take the operands' facts and give the results'.

    One is looked for by the op's name, its action, its primitive, and then for every op. Failing
    those, a meaning made of several primitives, or an index space, is followed through them, and
    any other result is unknown. An op with regions is followed through its space whatever else
    there is.

    A fact about a vector or a tensor is about each of its elements, and holds unless it is poison.
    """

    per_element: bool | None = None
    """Whether a fact about a vector or a tensor is about each element. If it is False, neither
    index spaces nor constants are followed element by element. If it is left unsaid, a constant
    with different elements is followed only by an analysis that knows of bits or primitives."""

    def entry(self, argument: SSAValue, unknown: Fact) -> Fact:
        """The fact for an argument of a function that has callers we cannot see."""
        return unknown

    def refine(self, value: SSAValue, fact: Fact) -> Fact:
        """The fact that `value` gets, where it would have got `fact`. Any value may be seeded or
        refined here, by its attributes or its type. `fact` may be `TOP`."""
        return fact

    def implicit(self, fact: Fact, conditions: Sequence[Fact]) -> Fact:
        """The fact for a value that branches chose, given those of their conditions: at a join,
        after a loop, or as it is stored. Several conditions may come joined as one."""
        return fact

    def as_constant(self, fact: Fact) -> int | None:
        """The bits of the one value that `fact` allows. With this, facts decide branches."""
        return None

    def implies(self, facts: Mapping[Term, Fact], condition: Term) -> bool:
        """Whether `condition` is surely true, given facts about its variables. Rules ask this."""
        if self.overrides("as_constant"):
            return holds(self, condition, facts)
        return self.overrides("contains") and any(
            fact is not TOP and self.contains(fact, x).implies(condition) is TRUE
            for x, fact in facts.items()
        )

    def assume(self, predicate: str, x: Fact, y: Fact, *, site: Site) -> Fact | None:
        """The fact for `x` past a branch that is taken only if `x predicate y`, such as "slt".

        None says that this cannot be. Define it, and a transfer for "constant", to refine facts.
        """
        return x

    def counter(self, lower: Fact, upper: Fact, step: Fact, *, site: Site) -> Fact | None:
        """The fact for a loop's counter, if the bounds give a better one than iterating does.

        `site.flags` holds "unsigned" if the loop compares them so.
        """
        raise NotImplementedError

    def evaluator(self, reader: Reader) -> Evaluator | None:
        """What takes the place of transfer functions, for an analysis that does without them."""
        return None

    def conclude(self, facts: list[Any]) -> list[Any]:
        """A function's facts as results show them, if the lattice holds more while solving."""
        return facts

    @property
    def reads_sites(self) -> bool:
        """Whether ops with one meaning may get different answers, and so cannot share work."""
        return self.overrides("assume") or self.overrides("counter") or self.transfers_take_sites

    def chosen(self, fact: Fact, conditions: Sequence[Fact]) -> Fact:
        """`implicit`, kept from a `TOP` that it does not expect."""
        is_hidden = any(each is TOP for each in (fact, *conditions)) and hides_top(self)
        return TOP if is_hidden else self.implicit(fact, conditions)

    def begin(self, manager: AnalysisManager) -> Run:
        if not self.through_memory:
            return ForwardRun(self, manager)
        from .following import FollowingForward

        return FollowingForward(self, manager)


class SparseBackward(Sparse[Fact]):
    """Transfer functions take the results' facts and give the operands'.

    One is looked for by the op's name, its action, its primitive, and then for every op; with none,
    the operands are unknown. Through the regions of an op with an index space, demands go to the
    values whose elements it moves. The lattice needs a `bottom`, which is the fact of an unused
    value.
    """

    def exit(self, unknown: Fact) -> Fact:
        """The fact for a result of a function that has callers we cannot see."""
        return unknown

    def refine(self, value: SSAValue, fact: Fact) -> Fact:
        """The fact that `value` gets, where it would have got `fact`, which may be the bottom."""
        return fact

    def steer(self, unknown: Fact, *, site: Site) -> Fact | None:
        """The fact for values that choose where `site.op` jumps."""
        return unknown

    def escape(self, unknown: Fact, *, site: Site) -> Fact | None:
        """The fact for values that `site.op` hands into or out of regions, or to successors, in a
        way that is not known."""
        return unknown

    def needs_call(self, *, site: Site) -> bool:
        """Whether what a callee demands of its arguments counts at this call."""
        return True

    def demanded(self, fact: Fact) -> int:
        """The bits of a value that may matter, as a mask. The test kit changes the others."""
        return 0 if fact == self.lattice.bottom else -1

    @property
    def mixes(self) -> bool:
        return PRIMITIVES.keys().isdisjoint(self.transfers) and not self.overrides("demanded")

    def begin(self, manager: AnalysisManager) -> Run:
        if not self.through_memory:
            return BackwardRun(self, manager)
        from .following import FollowingBackward

        return FollowingBackward(self, manager)
