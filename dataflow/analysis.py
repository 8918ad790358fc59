"""What every kind of analysis declares, and how its transfer functions are found."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

from xdsl.ir import Operation, SSAValue

from ..ir.adapter.nodes import op_name
from ..ir.algebra import Sort, Term
from ..ir.errors import unknown_name
from ..ir.models import Effect, Models, OpModel
from ..ir.semantics import PRIMITIVES, Layout
from .fixpoint.lattice import TOP, Fact, Lattice

if TYPE_CHECKING:
    from .fixpoint.worklist import Propagation
    from .graph.flow import Node
    from .manager import AnalysisManager
    from .results import Facts

_Method = TypeVar("_Method", bound=Callable[..., Any])
AnalysisRef: TypeAlias = "Analysis[Any] | type[Analysis[Any]] | str"
EVERY_OP = "*"


def transfer(*ops: str | type[Operation]) -> Callable[[_Method], _Method]:
    """Mark a method as the transfer function of some ops, or with no key of all the rest.

    A key is an op's name or class, a primitive such as "add", or "constant". The method takes
    facts and returns one, or a list of them. If it has a keyword argument `site`, that is a `Site`.
    """
    keys = tuple(op.name if isinstance(op, type) else op for op in ops)
    for key in keys:
        if not isinstance(key, str):
            raise TypeError("write @transfer(key, ...) with its parentheses, and no list")
        if "." not in key and key != "constant" and key not in PRIMITIVES:
            choices = unknown_name("primitive", key, [*PRIMITIVES, "constant"]).message
            raise ValueError(f"'{key}' is neither an op's name nor a primitive: {choices}")

    def mark(method: _Method) -> _Method:
        method.transfer_keys = keys or (EVERY_OP,)  # pyright: ignore[reportFunctionMemberAccess]
        return method

    return mark


def name_of(analysis: AnalysisRef) -> str:
    return analysis if isinstance(analysis, str) else analysis.name


def hides_top(analysis: Analysis[Any]) -> bool:
    """Whether the lattice has no top of its own, so that its functions must not see `TOP`."""
    return analysis.lattice.top is None and not analysis.overrides("unknown")


class Analysis(Generic[Fact]):
    """Subclass one of the four kinds, or override `solve` for facts that need no fixpoint."""

    name: str
    lattice: Lattice[Fact]
    requires: Sequence[AnalysisRef] = ()
    """The analyses that this one reads. Those that require each other are solved together."""
    budget = 200
    """How often the average fact may change before the analysis is deemed not to converge."""

    def contains(self, fact: Fact, x: Term) -> Term:
        """Whether the value `x` is one that `fact` allows. This is what makes facts checkable."""
        raise NotImplementedError

    def unknown(self, sort: Sort | None) -> Fact:
        """The fact that always holds, for a value whose lanes have `sort` if they have one."""
        return TOP if self.lattice.top is None else self.lattice.top

    def show(self, fact: Fact) -> str:
        return "?" if fact is TOP else self.lattice.show(fact)

    def to_json(self, fact: Fact) -> Any:
        """A form of `fact` for programs to read, which JSON reports give beside its text."""
        return None

    def overrides(self, method: str) -> bool:
        """Whether the analysis defines an optional method itself."""
        return not getattr(type(self), method).__module__.startswith(f"{__package__}.")

    @cached_property
    def is_about_bits(self) -> bool:
        """Whether a fact says which values there may be, and not where they come from or go."""
        named = (name for name in ("contains", "as_constant") if hasattr(self, name))
        return any(map(self.overrides, named))

    def crosses(self, source: Layout | None, target: Layout | None) -> bool:
        """Whether a fact holds past a jump that changes its value's type, given both layouts."""
        computes = not PRIMITIVES.keys().isdisjoint(self.transfers)
        return not (self.is_about_bits or (computes and source and target and source is not target))

    def propagation(self, manager: AnalysisManager) -> Propagation | None:
        """The run of the engine that computes the facts, for the four kinds."""
        return None

    def solve(self, manager: AnalysisManager) -> Facts:
        """The facts of an analysis that has no propagation. `manager` has what it requires."""
        raise NotImplementedError("an analysis subclasses one of the four kinds, or defines solve")

    @cached_property
    def transfers(self) -> dict[str, tuple[Callable[..., Any], bool]]:
        """Each key's method, and whether it takes a `site`."""
        found: dict[str, tuple[Callable[..., Any], bool]] = {}
        for owner in reversed(type(self).__mro__):
            for name, member in vars(owner).items():
                for key in getattr(member, "transfer_keys", ()):
                    method = getattr(self, name)
                    found[key] = method, "site" in inspect.signature(method).parameters
        return found

    def bind(self, key: str, site: Site) -> Callable[..., Any] | None:
        """The transfer function for `key` as a function of facts alone, if there is one."""
        method, takes_site = self.transfers.get(key, (None, False))
        return partial(method, site=site) if method and takes_site else method


class Site:
    """Where a transfer function is being applied."""

    __slots__ = ("_node", "_run", "_step", "flags", "operand_sorts", "sort")

    def __init__(
        self,
        run: Propagation,
        node: Node,
        step: int,
        operand_sorts: Sequence[Sort] = (),
        sort: Sort | None = None,
        flags: frozenset[str] = frozenset(),
    ) -> None:
        self._run, self._node, self._step = run, node, step
        self.operand_sorts = operand_sorts
        self.sort = sort
        """For a primitive or a constant, the sort of the first result's lanes."""
        self.flags = flags
        """For a primitive, its flags, such as "nsw"."""

    @property
    def width(self) -> int:
        """The width of `sort`, which is what a cast casts to."""
        assert self.sort is not None, "only a primitive or a constant has a width"
        return self.sort.width

    @property
    def op(self) -> Operation:
        return self._node.op

    @property
    def name(self) -> str:
        return op_name(self._node.op)

    @property
    def model(self) -> OpModel | None:
        return self._node.model

    @property
    def models(self) -> Models:
        return self._run.graph.models

    @property
    def effects(self) -> Effect:
        """The op's own effects. A call counts as having any."""
        is_call = self.model is not None and self.model.call is not None
        return Effect.ANY if is_call else self.models.effects(self.op, self.model)

    def fact(self, analysis: AnalysisRef, value: SSAValue) -> Any:
        """What a sparse analysis, this one or one that it requires, says of `value`.

        The transfer function runs again if that changes. None means "no value yet": return None.
        """
        return self._run.read(analysis, value, self._step)

    def facts(self, analysis: AnalysisRef) -> Any:
        """All the results of a required analysis that does not in turn require this one."""
        return self._run.finished(analysis)

    def summary(self) -> Any:
        """In a dense analysis, at a call: the state in which the callee ends, going forwards, or
        starts, going backwards. None means "no state yet": return None. A callee whose body is
        unknown gives the unknown state."""
        return self._run.summary(self._node, self._step)

    def narrowed(
        self, operand_sorts: Sequence[Sort], sort: Sort, flags: frozenset[str] = frozenset()
    ) -> Site:
        return Site(self._run, self._node, self._step, operand_sorts, sort, flags)
