"""One analysis on its way to a fixpoint: what its frames share, and what it reads of others."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

from xdsl.ir import Attribute, Operation, SSAValue

from .analysis import ACTIONS, EVERY_OP, Analysis, AnalysisRef, hides_top, name_of, takes_site
from .declarations import check_declarations
from .fixpoint.lattice import Operations
from .fixpoint.unknowns import Effort
from .fixpoint.worklist import Worklist
from .graph.flow import FlowGraph, Node
from .graph.pi_nodes import refined
from .keys import Kind, check_keys
from .results import Facts, FunctionFacts
from .site import NotYet, Site

if TYPE_CHECKING:
    from .manager import AnalysisManager
    from .propagation import Propagation

_LEAST_BUDGET = 10_000


class Run(ABC):
    kind: Kind
    direction = 1
    """Steps run in this order: -1 runs the last first."""
    follows_calls = True
    """Otherwise each function begins by itself, and not where it is called."""
    sees_callees = False
    """The hooks at a call are shown the values of its callee."""
    heeds_addresses = False
    """A function's equations depend on whether its address is taken."""
    pi_nodes = counters = False
    """What it wants added to each flow graph."""
    frame: Propagation
    """The one that is being solved."""

    def __init__(self, analysis: Analysis[Any], manager: AnalysisManager) -> None:
        self.analysis, self.manager, self.models = analysis, manager, manager.models
        check_declarations(analysis, manager)
        keys = [key for key in analysis.transfers if key != EVERY_OP and key not in ACTIONS]
        check_keys(analysis.name, keys, self.kind, self.models, manager.root)
        self.lattice, self.hides_top = analysis.lattice, hides_top(analysis)
        self.operations = Operations(self.lattice, hides_top=self.hides_top)
        self.join = self.operations.join
        self.effort = Effort(self.operations, analysis.widening_delay, _LEAST_BUDGET)
        self.visits = 0
        self.reached = manager.reached(analysis)
        """For each function the code to which it keeps, unless it is the one that finds that."""
        self.partners: dict[int, Run] = {id(analysis): self}
        """By the `id` of their analyses, the runs that are going on together."""
        self.frames: dict[FlowGraph, list[Propagation]] | None = None
        """All so far, unless the analysis is local and so never reads another than its own."""
        self.watchers: dict[FlowGraph, dict[tuple[Propagation, int], None]] = {}
        """The steps elsewhere that read a function, in all its contexts."""
        self._bound: dict[Node, Callable[..., Any]] = {}
        """The transfer function of each op so far."""
        self._unknowns: dict[int, tuple[Attribute | None, Any]] = {}

    @abstractmethod
    def propagation(self, graph: FlowGraph, worklist: Worklist, member: int) -> Propagation: ...

    @abstractmethod
    def results(self, parts: Mapping[FlowGraph, Any]) -> Facts[Any]: ...

    @abstractmethod
    def nothing(self, graph: FlowGraph) -> FunctionFacts:
        """The facts of a function that never runs."""

    def joined(self, parts: Sequence[Any]) -> FunctionFacts:
        """The facts of a function, from those of its contexts."""
        return parts[0].joined(parts[1:], self.join)

    def preferred(self, graph: FlowGraph) -> FlowGraph:
        """The copy of a graph on which it is solved, when it is solved alone."""
        return refined(graph, pi_nodes=self.pi_nodes, counters=self.counters)

    def reopen(self, part: Any) -> Propagation:
        """A frame that holds a finished solution, at which to try transfer functions."""
        self.partners.clear()
        self.frame = self.propagation(part.graph, part.graph.worklist(self.direction), 0)
        self.frame.restore(part)
        return self.frame

    def release(self) -> None:
        """Drop what leads back to the run once it is over, so that its memory is free at once."""
        self._bound.clear()

    def unknown(self, type: Attribute | None) -> Any:
        if id(type) not in self._unknowns:
            layout = None if type is None else self.models.layout(type)
            sort = layout.sort if layout and not layout.members else None
            self._unknowns[id(type)] = type, self.analysis.unknown(sort)
        return self._unknowns[id(type)][1]

    def hook(self, name: str) -> Callable[..., Any] | None:
        """An optional method that may take a `site`, as a function of a node and the rest."""
        if not self.analysis.overrides(name):
            return None
        method = getattr(self.analysis, name)
        if takes_site(getattr(type(self.analysis), name)):
            return lambda node, *arguments: method(*arguments, site=Site(self, node))
        return lambda _, *arguments: method(*arguments)

    def _partner(self, analysis: AnalysisRef) -> Run | None:
        return self.partners.get(id(self.manager.link(analysis, self.analysis)))

    def read(self, other: Run, graph: FlowGraph, number: Callable[[FlowGraph], int]) -> Any:
        """A fact of a run that is going on, in this frame or else joined over those of `graph`."""
        frame = self.frame
        if graph is frame.graph.plain:
            return other.frame.read(number(other.frame.graph), frame)
        if other.frames is None:
            raise LookupError("it reads the facts of another function, and so is not `is_local`")
        other.watchers.setdefault(graph, {})[frame, frame.step] = None
        facts = (x.read(number(x.graph), frame) for x in other.frames.get(graph, ()))
        known = [fact for fact in facts if fact is not None]
        return reduce(other.join, known) if known else None

    def fact(self, analysis: AnalysisRef, value: SSAValue) -> Any:
        graph, key = self.frame.graph.plain, id(value)
        if key not in graph.value_numbers:
            if not isinstance(value, SSAValue):
                raise TypeError("`site.fact` takes an SSA value; for a state use `site.state`")
            graph = self.manager.calls.graph_of(value)
        other = self._partner(analysis)
        if other is None:
            return self.facts(analysis).of(graph)[value]
        return self.read(other, graph, lambda _: other.number_of(graph, value))

    def number_of(self, graph: FlowGraph, value: SSAValue) -> int:
        return graph.value_numbers[id(value)]

    def state(self, analysis: AnalysisRef, op: Operation) -> Any:
        states = self.facts(analysis)
        if not hasattr(states, "meeting"):
            raise TypeError(f"'{name_of(analysis)}' is not dense; for its facts use `site.fact`")
        if (state := states.meeting(op)) is None:
            raise NotYet
        return state

    def implicit(self, analysis: AnalysisRef, node: Node, fact: Any) -> Any:
        linked: Any = self.manager.link(analysis, self.analysis)
        other = self.partners.get(id(linked))
        if not linked.overrides("implicit"):
            return fact
        segment = self.frame.graph.plain.node_of[id(node.op)].segment
        if other is None:
            whether = self.local(analysis).governing[segment.number]
        else:
            whether = other.frame.read(other.frame.graph.control.whether(segment), self.frame)
        return fact if whether is None else linked.chosen(fact, [whether])

    def facts(self, analysis: AnalysisRef) -> Any:
        other = self._partner(analysis)
        if other is not None:
            return other.view(self)
        return self.manager.required(analysis, self.analysis)

    def local(self, analysis: AnalysisRef) -> Any:
        return self.manager.required(analysis, self.analysis).of(self.frame.graph)

    def view(self, reader: Run) -> Any:
        """Its facts so far, for the transfer functions of another run."""
        return _Values(self, reader)


class _Values:
    def __init__(self, run: Run, reader: Run) -> None:
        self._run, self._reader = run, reader

    def __getitem__(self, value: SSAValue) -> Any:
        if (fact := self._reader.fact(self._run.analysis, value)) is None:
            raise NotYet
        return fact
