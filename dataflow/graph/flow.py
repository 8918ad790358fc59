"""The flow graph: the IR indexed once, with all its control flow in one form.

A block is cut into *segments*, straight runs of ops, after each call and each op with regions. A
segment has parameters: its block's arguments, or the results of the op before it. An *edge*
forwards values to them, and that one kind of edge covers branches, regions and calls. Values are
numbered, so that facts live in lists. A *value number* names one definition: it does not say that
two values are equal.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, Any

from xdsl.ir import Block, Operation, SSAValue

from ...ir.models import Function, Models, OpModel
from ...ir.semantics import Formula, Semantics

if TYPE_CHECKING:
    from .relays import Relays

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


class EdgeKind(Enum):
    JUMP = "jump"
    """Within a function: to a block, into or out of a region, or to the function's exit."""
    OPAQUE = "opaque"
    """Likewise, but by an op whose control flow is unknown. It forwards unknown values."""
    CALL = "call"
    """From a call to the callee's entry."""
    RETURN = "return"
    """From the callee's exit to the segment after a call."""
    OVER_CALL = "over call"
    """From a call to the segment after it, for whatever treats functions one at a time."""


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
        """One value number for each parameter of the target; none on OPAQUE and OVER_CALL edges."""
        source.edges.append(self)
        target.incoming.append(self)

    @property
    def is_local(self) -> bool:
        return self.kind is not EdgeKind.CALL and self.kind is not EdgeKind.RETURN


class Segment:
    __slots__ = (
        "block",
        "computed",
        "edges",
        "end",
        "exit",
        "following",
        "formula",
        "function",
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
        number: int,
        block: Block | None,
        values: Sequence[SSAValue],
        parameters: tuple[int, ...],
    ) -> None:
        self.number = number
        self.block = block
        """None for a function's exit."""
        self.values = values
        """The SSA values of the parameters; none for a function's exit."""
        self.parameters = parameters
        self.function: FunctionGraph | None = None
        self.is_fixed = False
        """It is in an op that `keeps_body`."""
        self.nodes: list[Node] = []
        self.exit: Node | None = None
        """The branch, region op, yield, return or call that the edges leave from."""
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


class FunctionGraph:
    """A function that has a body."""

    def __init__(self, op: Operation, declaration: Function, entry: Segment, exit: Segment) -> None:
        self.op = op
        self.declaration = declaration
        self.entry = entry
        self.exit = exit
        """Every return jumps here, so its parameters are the function's results."""
        self.has_unknown_callers = True


class FlowGraph:
    """Built by `index`, and not changed once an analysis has seen it."""

    def __init__(self, root: Operation, models: Models) -> None:
        self.root = root
        self.models = models
        self.segments: list[Segment] = []
        """In the order of solving: that of the text, but with blocks in reverse postorder."""
        self.functions: list[FunctionGraph] = []
        self.entries: list[Segment] = []
        """Where execution may arrive from outside, with unknown parameters."""
        self.unordered: list[Segment] = []
        """Segments of what may be graph regions, which run whether or not the one before ends."""
        self.relaying: list[Node] = []
        """The ops that may have a relay."""
        self.value_numbers: dict[int, int] = {}
        """The number of each SSA value, by the value's `id`."""
        self.value_count = self.edge_count = 0
        self.second_halves: dict[int, int] = {}
        """For an edge that pi nodes have split, the number of its second half."""
        self.steps: list[Node | Segment] = []
        """Each segment's start, nodes and end. A step's position is its priority."""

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
        owner = found.function.op if found.block is None and found.function else None
        return owner or (found.block and found.block.parent_op()) or self.root

    @cached_property
    def relays(self) -> Relays:
        from .relays import Relays

        return Relays(self)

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
    def users(self) -> list[list[int]]:
        """The steps that read each value, going forwards."""
        users: list[list[int]] = [[] for _ in range(self.value_count)]
        for segment in self.segments:
            for node in segment.nodes:
                for number in node.operands:
                    users[number].append(node.step)
            end = segment.end
            for number in segment.inputs:
                users[number].append(end)
            for edge in segment.edges:
                for number in edge.values:
                    readers = users[number]
                    if not readers or readers[-1] != end:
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
