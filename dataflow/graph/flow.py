"""The flow graph of one function: its body indexed once, with all its control flow in one form.

A block is cut into *segments*, straight runs of ops, after each call and each op with regions. A
segment has parameters: its block's arguments, or the results of the op before it. An *edge*
forwards values to them, and that one kind of edge covers branches and regions. Values are
numbered, so that facts live in lists. A *value number* names one definition: it does not say that
two values are equal. What lies outside every function has a graph too.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, Any

from xdsl.ir import Block, Operation, SSAValue

from ...ir.loops import Loops
from ...ir.models import Function, Models, OpModel
from ...ir.semantics import Formula, Semantics
from ...ir.symbols import references_of
from ..fixpoint.order import WeakOrder
from ..fixpoint.worklist import Worklist

if TYPE_CHECKING:
    from .control import ControlDependence
    from .relays import Relays
    from .scopes import Scopes

_UNRESOLVED: Any = object()


class Node:
    """One op."""

    __slots__ = ("_semantics", "model", "op", "operands", "results", "segment", "step")

    def __init__(
        self,
        op: Operation,
        model: OpModel | None,
        operands: tuple[int, ...],
        results: tuple[int, ...],
        segment: Segment,
    ) -> None:
        self.op = op
        self.model = model
        self.operands = operands
        self.results = results
        self.segment = segment
        self.step = -1
        self._semantics: Semantics | None = _UNRESOLVED

    def semantics(self, models: Models) -> Semantics | None:
        if self._semantics is _UNRESOLVED:
            self._semantics = self.model and models.semantics(self.op, self.model)
        return self._semantics

    def copy(self, segment: Segment) -> Node:
        node = Node(self.op, self.model, self.operands, self.results, segment)
        node._semantics = self._semantics
        return node


class EdgeKind(Enum):
    JUMP = "jump"
    """To a block, into or out of a region, or to the function's exit."""
    OPAQUE = "opaque"
    """Likewise, but by an op whose control flow is unknown. It forwards unknown values."""
    CALL = "call"
    """From a call to the segment after it, whose parameters are what the callee returns."""


class Edge:
    __slots__ = ("kind", "number", "source", "target", "values")

    def __init__(
        self, number: int, kind: EdgeKind, source: Segment, target: Segment, values: Sequence[int]
    ) -> None:
        self.number = number
        self.kind = kind
        self.source = source
        self.target = target
        self.values = values
        """On a JUMP, one value number for each parameter of the target."""
        source.edges.append(self)
        target.incoming.append(self)


class CallSite:
    """A call whose callee's body is all that it runs. Any other is an op like the rest."""

    __slots__ = ("arguments", "callee", "node", "number")

    def __init__(
        self, number: int, node: Node, callee: Operation, arguments: tuple[int, ...]
    ) -> None:
        self.number = number
        """Its position in the `calls` of its graph."""
        self.node = node
        self.callee = callee
        self.arguments = arguments


class Segment:
    __slots__ = (
        "block",
        "call",
        "computed",
        "edges",
        "end",
        "exit",
        "following",
        "formula",
        "graph",
        "incoming",
        "inputs",
        "is_fixed",
        "nodes",
        "number",
        "parameters",
        "preceding",
        "start",
        "values",
    )

    def __init__(
        self,
        graph: FlowGraph,
        number: int,
        block: Block | None,
        values: Sequence[SSAValue],
        parameters: tuple[int, ...],
    ) -> None:
        self.graph = graph
        self.number = number
        self.block = block
        """None for a function's exit."""
        self.values = values
        """The SSA values of the parameters; none for a function's exit."""
        self.parameters = parameters
        self.is_fixed = False
        """It is in an op that `keeps_body`."""
        self.nodes: list[Node] = []
        self.exit: Node | None = None
        """The branch, region op, yield, return or call that the edges leave from."""
        self.call: CallSite | None = None
        self.inputs: tuple[int, ...] = ()
        """The values that steer the exit."""
        self.formula: Formula | None = None
        """From the inputs to one guard for each edge, and then to the computed values."""
        self.computed: tuple[int, ...] = ()
        self.edges: list[Edge] = []
        """In the order of the model's jumps, so that a branch's go by successor index."""
        self.incoming: list[Edge] = []
        self.preceding: Segment | None = None
        self.following: Segment | None = None
        """The neighbours in the same block."""
        self.start = self.end = -1
        """The steps that enter and leave it."""


class FlowGraph:
    """It does not change once it is built. An edit to its function makes a new one."""

    entry: Segment
    exit: Segment
    """Every return jumps here, so its parameters are the function's results."""
    steps: list[Node | Segment]
    """Each segment's start, nodes and end, in a weak topological order."""
    value_count = edge_count = 0

    def __init__(self, op: Operation, declaration: Function | None, models: Models) -> None:
        self.op = op
        """The function, or for what lies outside functions the root."""
        self.is_function = declaration is not None
        self.declaration = declaration or Function((), ())
        self.models = models
        self.segments: list[Segment] = []
        """In the order of the text, but with blocks in a weak topological order."""
        self.value_numbers: dict[int, int] = {}
        """The number of each SSA value, by the value's `id`."""
        self.calls: list[CallSite] = []
        self.functions: list[Operation] = []
        """The functions directly inside, whose bodies have graphs of their own."""
        self.unordered: list[Segment] = []
        """Segments of what may be graph regions, which run whether or not the one before ends."""
        self.relaying: list[Node] = []
        """The ops that may have a relay."""
        self.has_guards = False
        """Whether there is any guard or counted loop to learn from."""
        self.second_halves: dict[int, int] = {}
        """For an edge that pi nodes have split, the number of its second half."""
        self.plain = self
        """The graph without pi nodes and their segments."""

    def number_steps(self) -> None:
        steps = self.steps = []
        for segment in self.segments:
            segment.start = step = len(steps)
            for step, node in enumerate(segment.nodes, segment.start + 1):
                node.step = step
            segment.end = step + 1
            steps += (segment, *segment.nodes, segment)

    def nodes(self) -> list[Node]:
        """The node of every op."""
        found: list[Node] = []
        for segment in self.segments:
            found += segment.nodes
            if segment.exit is not None:
                found.append(segment.exit)
        return found

    def op_at(self, step: int) -> Operation:
        """The op that a step is about, to name in a message."""
        found = self.steps[step]
        if isinstance(found, Node):
            return found.op
        if found.exit is not None:
            return found.exit.op
        return (found.block and found.block.parent_op()) or self.op

    def segment_at(self, step: int) -> Segment:
        found = self.steps[step]
        return found.segment if isinstance(found, Node) else found

    def conditions_of(self, op: Operation) -> list[SSAValue]:
        """The values that decide whether `op` runs once its function does, the nearest first."""
        segment, control = self.node_of[id(op)].segment, self.control
        if op.regions and segment.exit is None and segment.preceding and segment.following:
            segment = segment.preceding
        numbers = (x for fork in control.forks_above(segment) for x in control.conditions(fork))
        return [value for number in dict.fromkeys(numbers) if (value := self.values[number])]

    def ends(self, is_open: Callable[[Edge], object] = bool) -> list[Segment]:
        """The segments that no open edge leaves, and one of each loop that never ends."""
        found = [segment for segment in self.segments if not any(map(is_open, segment.edges))]
        if all(edge.target.start > x.start for x in self.segments for edge in x.edges):
            return found
        pending, seen = list(found), set(found)
        latest_first = reversed(self.segments)
        while len(seen) < len(self.segments):
            if not pending:
                found.append(next(segment for segment in latest_first if segment not in seen))
                pending.append(found[-1])
                seen.add(found[-1])
            for edge in filter(is_open, pending.pop().incoming):
                if edge.source not in seen:
                    seen.add(edge.source)
                    pending.append(edge.source)
        return found

    def worklist(self, direction: int, members: int = 1) -> Worklist:
        return Worklist(len(self.steps), lambda: self.order, direction, members)

    @cached_property
    def order(self) -> WeakOrder:
        edges = (edge for segment in self.segments for edge in segment.edges)
        back = ((x.target.start, x.source.end) for x in edges if x.target.start < x.source.end)
        return WeakOrder(len(self.steps), back)

    @cached_property
    def scopes(self) -> Scopes:
        from .scopes import Scopes

        return Scopes(self)

    @cached_property
    def loops(self) -> Loops[Segment]:
        """Whether regions or branches make them. Each is named by its header."""
        segments = [segment for segment in self.segments if self.scopes.root[segment.number]]
        return Loops(segments, lambda segment: [edge.source for edge in segment.incoming])

    @cached_property
    def control(self) -> ControlDependence:
        from .control import ControlDependence

        return ControlDependence(self)

    @cached_property
    def relays(self) -> Relays:
        from .relays import Relays

        return Relays(self)

    @cached_property
    def copies(self) -> dict[object, FlowGraph]:
        """Those that analyses have asked for, such as one with pi nodes."""
        return {}

    @cached_property
    def references(self) -> list[tuple[Operation, tuple[str, ...]]]:
        """Each symbol that an op names, other than as the callee of one of `calls`."""
        found: list[tuple[Operation, tuple[str, ...]]] = []
        for node in self.nodes():
            op, model, segment = node.op, node.model, node.segment
            if not op.attributes and (not op.properties or (model and model.meaning)):
                continue
            is_direct = segment.call and segment.exit is node and not segment.inputs
            if (paths := references_of(op)) and is_direct and model and model.call:
                callee = paths[0] if len(paths) == 1 else model.call(op).callee
                paths.remove(callee)  # pyright: ignore[reportArgumentType]
            if paths:
                found += [(op, path) for path in paths]
        return found

    @cached_property
    def node_of(self) -> dict[int, Node]:
        """By the op's `id`."""
        return {id(node.op): node for node in self.nodes() if type(node) is Node}

    @cached_property
    def segment_of(self) -> dict[int, Segment]:
        """The first segment of each block, by the block's `id`."""
        return {id(s.block): s for s in self.segments if s.block and s.preceding is None}

    @cached_property
    def values(self) -> list[SSAValue | None]:
        """The SSA value of each number, where it has one."""
        values: list[SSAValue | None] = [None] * self.value_count
        defined = [value for segment in self.segments for value in segment.values]
        defined += [value for node in self.nodes() for value in node.op.results]
        for value in defined:
            values[self.value_numbers[id(value)]] = value
        return values

    @cached_property
    def origins(self) -> list[SSAValue | None]:
        """As `values`, but a pi node has the value of which it is a copy."""
        found = list(self.values)
        for segment in self.segments:
            for node in segment.nodes if segment.block is None else ():
                for number in node.results:
                    found[number] = found[node.operands[0]]
        return found

    @cached_property
    def users(self) -> list[list[int]]:
        """The steps that read each value, in order."""
        users: list[list[int]] = [[] for _ in range(self.value_count)]
        for segment in self.segments:
            for node in segment.nodes:
                for number in node.operands:
                    users[number].append(node.step)
            end = segment.end
            for number in segment.call.arguments if segment.call else ():
                users[number].append(end)
            for number in segment.inputs:
                users[number].append(end)
            for edge in segment.edges:
                for number in edge.values:
                    readers = users[number]
                    if (not readers or readers[-1] != end) and number not in segment.computed:
                        readers.append(end)
        return users

    @cached_property
    def definers(self) -> list[int]:
        """The step that defines each value, or -1 for a value from outside the root."""
        definers = [-1] * self.value_count
        for segment in self.segments:
            for number in segment.parameters:
                definers[number] = segment.start
            for node in segment.nodes:
                for number in node.results:
                    definers[number] = node.step
            for number in segment.computed:
                definers[number] = segment.end
        return definers
