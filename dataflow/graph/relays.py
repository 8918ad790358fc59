"""Ops that hand values into and out of their regions, though not as copies.

An edge forwards exact copies, so such an op has opaque edges, and that is all that dense analyses,
passes and proofs see. Sparse analyses also follow its *relay*, which ties the values that it reads
to those that it defines. There are two kinds: an op with an index space, and one whose jumps change
the types of values.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple

from xdsl.ir import Block, Operation, Region, SSAValue

from ...ir.adapter.nodes import operands_of
from ...ir.attributes.sameness import may_be_same
from ...ir.models import Computed, Control
from ...ir.models.jumps import Converting
from ...ir.regions import resumptions
from ...ir.semantics import Lane, Structured
from .flow import Edge, EdgeKind, FlowGraph, Node

if TYPE_CHECKING:
    from ...ir.spaces import Space
    from ..analysis import Analysis


class Input(NamedTuple):
    number: int
    reader: Node
    """The op itself, or the terminator that hands the value to it."""


class Output(NamedTuple):
    number: int
    value: SSAValue
    edge: Edge | None = None
    """For the argument of a block, the way in."""


class Links(NamedTuple):
    """What bears on what. An input is named by its position."""

    origins: Sequence[Sequence[tuple[int, bool]]]
    """For each output its inputs, each with whether it, or an element of it, arrives unchanged."""
    steering: frozenset[int]
    """The inputs that choose where the op goes, or which elements it takes."""
    stored: frozenset[int] = frozenset()
    """The inputs that reach memory."""


class Relay:
    def __init__(self, node: Node) -> None:
        self.node = node
        self.inputs = [Input(number, node) for number in node.operands]
        self.outputs: list[Output] = []
        following = node.segment.following if node.op.regions else None
        self.last_step = following.start - 1 if following else node.step
        """That of its regions. It waits for all of them, or each would cost it a visit."""
        self.edges: list[Edge] = []
        """The opaque edges to whose targets it gives every parameter."""

    @property
    def links(self) -> Links | None:
        """None where anything may bear on anything."""
        raise NotImplementedError

    def crossings(self, analysis: Analysis[Any]) -> list[bool]:
        """For each output, whether it shares the facts of the inputs that arrive unchanged."""
        return [True] * len(self.outputs)


class Nest(Relay):
    """Its inputs are those of its space. Its outputs are the op's results, the arguments of its
    regions, and the results of the ops inside that read `ambient` values."""

    def __init__(self, graph: FlowGraph, node: Node, space: Space) -> None:
        from ...ir.spaces.lookup import block_at
        from ...ir.spaces.steps import Fetch, Run

        super().__init__(node)
        self.space = space
        self.outputs += map(Output, node.results, node.op.results)
        self.lanes: list[Lane | None] = [*space.results]
        """That of each output, or None for one of which the space says nothing."""
        self.ambient: dict[int, list[dict[Hashable, Lane]]] = {}
        """By a region's `id`, what each run of it is given."""
        reader = node
        for step in space.all_steps:
            if type(step) is Fetch:
                self.inputs.append(Input(graph.value_numbers[id(step.value)], reader))
            elif type(step) is Run:
                block, terminator = block_at(node.op, step.path, graph.models)
                reader, entry = graph.node_of[id(terminator)], graph.segment_of[id(block)]
                self.inputs += (Input(number, reader) for number in reader.operands)
                self.edges += entry.incoming
                self.outputs += map(Output, entry.parameters, block.args, repeat(entry.incoming[0]))
                self.lanes += step.arguments
                self.ambient.setdefault(id(block.parent), []).append(dict(step.ambient))

    @cached_property
    def links(self) -> Links | None:  # pyright: ignore[reportIncompatibleMethodOverride]
        from ...ir.spaces.dependence import dependence_of

        if (found := dependence_of(self.space)) is None:
            return None
        origins = [sorted(found.origins.get(lane, ())) if lane else () for lane in self.lanes]
        return Links(origins, found.steering, found.stored)

    @cached_property
    def read(self) -> Collection[int]:
        """The operands that are, or whose elements are, passed on to a region or a result."""
        count, links = len(self.node.operands), self.links
        if links is None:
            return range(count)
        return {at for each in links.origins for at, is_same in each if is_same and at < count}


class Conversion(Relay):
    """Each output is one value of one jump."""

    def __init__(self, graph: FlowGraph, node: Node, controls: Sequence[tuple[Node, Control]]):
        super().__init__(node)
        self.inputs = []
        self._models = graph.models
        self._passed: list[SSAValue | None] = []
        """For each output, what the jump passes, or None if it computes that."""
        origins: list[Sequence[tuple[int, bool]]] = []
        steering: set[int] = set()

        def read(value: SSAValue, reader: Node) -> int:
            self.inputs.append(Input(graph.value_numbers[id(value)], reader))
            return len(self.inputs) - 1

        for reader, (jumps, choice) in controls:
            unused: dict[Any, None] = dict.fromkeys(operands_of(reader.op))
            for target, values in jumps:
                block = target.first_block if isinstance(target, Region) else target
                edges = _ways(node, block)
                self.edges += edges
                for value, taker in zip(values, block.args if block else node.op.results):  # noqa: B905
                    self.outputs.append(Output(graph.value_numbers[id(taker)], taker, *edges[:1]))
                    passed = None if isinstance(value, Computed) else value
                    self._passed.append(passed)
                    origins.append([(read(passed, reader), True)] if passed else [])
                    unused.pop(passed, None)
            steering.update(read(x, reader) for x in (*unused, *(choice.inputs if choice else ())))
        self._links = Links(origins, frozenset(steering))

    @property
    def links(self) -> Links:
        return self._links

    def crossings(self, analysis: Analysis[Any]) -> list[bool]:
        layout = self._models.layout
        return [
            passed is not None
            and (
                may_be_same(passed.type, taker.type)
                or analysis.crosses(layout(passed.type), layout(taker.type))
            )
            for passed, (_, taker, _) in zip(self._passed, self.outputs, strict=True)
        ]


def _ways(node: Node, block: Block | None) -> list[Edge]:
    """The edges that stand for a jump to `block`."""
    edges = node.segment.edges if block else ()
    return [x for x in edges if x.kind is EdgeKind.OPAQUE and x.target.block is block]


class Relays:
    """All those of one graph."""

    def __init__(self, graph: FlowGraph) -> None:
        self.by_step: dict[int, Relay] = {}
        self.ambient: list[Node] = []
        """The ops whose results are outputs of a nest around them."""
        self.givers: set[Operation] = set()
        """The ops on which the value of a pure op inside them may depend."""
        self._graph = graph
        for node in graph.relaying:
            if relay := self._relay(node):
                self.by_step[node.step] = relay
        self._regions: dict[tuple[int, Hashable], Region | None] = {}
        for node in graph.nodes() if graph.relaying else ():
            if node.model and node.model.ambient and type(node) is Node and len(node.results) == 1:
                self._give(node, node.model.ambient(node.op))

    def _relay(self, node: Node) -> Relay | None:
        graph, op, model = self._graph, node.op, node.model
        if not isinstance(model, Converting):
            from ...ir.spaces import space_of

            space = space_of(op, graph.models)
            return space and Nest(graph, node, space)
        assert model.declared and model.declared.control
        resumes = resumptions(op, model.declared, graph.models) if op.regions else {}
        if resumes is None:
            return None
        inner = [(graph.node_of[key], control) for key, control in resumes.items()]
        return Conversion(graph, node, [(node, model.declared.control(op)), *inner])

    def _give(self, node: Node, key: Hashable) -> None:
        region = self._giving(node.op.parent_region(), key)
        owner = region and region.parent
        if owner is None:
            return
        if not self._graph.models.effects(node.op, node.model):
            self.givers.add(owner)
        nest = self.by_step.get(self._graph.node_of[id(owner)].step)
        if isinstance(nest, Nest) and (runs := nest.ambient.get(id(region))):
            self.ambient.append(node)
            nest.outputs += [Output(node.results[0], node.op.results[0])] * len(runs)
            nest.lanes += (given.get(key) for given in runs)

    def _giving(self, region: Region | None, key: Hashable) -> Region | None:
        """The nearest region around whose op gives the value of `key`, or may."""
        passed: list[Region] = []
        while region is not None and (id(region), key) not in self._regions:
            passed.append(region)
            if not self._passes_on(region, key):
                break
            region = region.parent and region.parent.parent_region()
        found = self._regions.get((id(region), key), region)
        self._regions.update(((id(each), key), found) for each in passed)
        return found

    def _passes_on(self, region: Region, key: Hashable) -> bool:
        """Whether `key` stands for the same in a region as around its op."""
        node = self._graph.node_of.get(id(region.parent))
        if node is None or node.model is None or node.model.function:
            return False
        nest = self.by_step.get(node.step)
        if isinstance(nest, Nest):
            return not any(key in given for given in nest.ambient.get(id(region), ()))
        return not isinstance(node.model.meaning, Structured) and node.model.steers
