"""Building flow graphs from verified IR. Whatever no model describes becomes opaque edges."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from xdsl.ir import Block, Operation, OpResult, Region, SSAValue

from ...ir.adapter.nodes import Nested, blocks_of, operands_of, ops_of, run_nested, successors_of
from ...ir.dominance import block_successors, reachable_blocks
from ...ir.loops import Loops
from ...ir.models import Computed, Control, Effect, Function, Models, OpModel
from ...ir.models.jumps import Converting
from ...ir.regions import resumptions
from ...ir.semantics import Structured
from ...ir.symbols import Symbols, references_of
from ...ir.verify import types_match
from .flow import CallSite, Edge, EdgeKind, FlowGraph, Node, Segment


class _Continuations(NamedTuple):
    """Where the blocks of a region lead when they end."""

    after: Segment | None = None
    """The segment that follows the region's op."""
    resumes: dict[int, Control] | None = None
    """What each yield does, by its `id`, when the op's control flow is known."""
    unknown_exits: Sequence[Segment] = ()
    """Where any other ending may lead."""
    may_be_graph: bool = False
    is_fixed: bool = False
    may_return: bool = True


def _ordered_blocks(region: Region) -> list[Block]:
    """Those that the entry leads to in a weak topological order, and then the rest."""
    order = reachable_blocks(region)
    sources: dict[Block, list[Block]] = {block: [] for block in order}
    seen: set[Block] = set()
    has_loops = False
    for block in order:
        seen.add(block)
        for successor in block_successors(block):
            sources[successor].append(block)
            has_loops = has_loops or successor in seen
    if has_loops:
        order = Loops(order, sources.__getitem__).weak_topological_order()
    return order + [block for block in blocks_of(region) if block not in seen]


class Indexer:
    """Builds the graphs of one state of the IR under `root`."""

    graph: FlowGraph

    def __init__(self, root: Operation, models: Models) -> None:
        self.root, self.models = root, models
        self.symbols = Symbols(models)
        self._declarations: dict[int, Function | None] = {}

    def declaration(self, op: Operation) -> Function | None:
        """That of a function which has a body, and is under the root."""
        if id(op) not in self._declarations:
            model = self.models.of(op)
            has_body = op.regions and op.regions[0].first_block
            describe = model.function if model and has_body else None
            is_ours = describe and (self.root.parent is None or self.root.is_ancestor(op))
            self._declarations[id(op)] = describe(op) if describe and is_ours else None
        return self._declarations[id(op)]

    def top(self) -> FlowGraph:
        """The graph of what lies outside functions."""
        graph = self.begin(self.root, None)
        graph.entry = self.segment(None, ())
        return self.finish(self.run_of_ops(graph.entry, [self.root], _Continuations()))

    def function(self, op: Operation) -> FlowGraph:
        graph = self.begin(op, self.declaration(op))
        body = op.regions[0].first_block
        assert body is not None
        graph.entry = self.start_of(body)
        around = _Continuations(None, None, [graph.exit])
        if len(op.regions) == 1 and body.next_block is None:
            return self.finish(self.run_of_ops(graph.entry, ops_of(body), around))
        return self.finish(self.regions(op, around))

    def begin(self, op: Operation, declaration: Function | None) -> FlowGraph:
        graph = self.graph = FlowGraph(op, declaration, self.models)
        self.new_number = count().__next__
        self.new_segment_number = count().__next__
        self.numbers = graph.value_numbers = defaultdict(self.new_number)
        self.block_segments: dict[int, Segment] = {}
        graph.exit = self.segment(None, ())
        graph.exit.parameters = tuple([self.new_number() for _ in graph.declaration.result_types])
        return graph

    def finish(self, body: Nested) -> FlowGraph:
        graph = self.graph
        run_nested(body)
        graph.segments.append(graph.exit)
        self.numbers.default_factory = None
        graph.value_count = self.new_number()
        graph.number_steps()
        return graph

    def numbers_of(self, values: Sequence[SSAValue]) -> tuple[int, ...]:
        if len(values) == 1:
            (value,) = values
            return (self.numbers[id(value)],)
        return tuple(map(self.numbers.__getitem__, map(id, values))) if values else ()

    def segment(self, block: Block | None, values: Sequence[SSAValue]) -> Segment:
        number = self.new_segment_number()
        return Segment(self.graph, number, block, values, self.numbers_of(values))

    def start_of(self, block: Block) -> Segment:
        found = self.block_segments.get(id(block))
        if found is None:
            found = self.block_segments[id(block)] = self.segment(block, block.args)
        return found

    def following(self, segment: Segment, values: Sequence[SSAValue]) -> Segment:
        after = segment.following = self.segment(segment.block, values)
        after.preceding, after.is_fixed = segment, segment.is_fixed
        return after

    def connect(
        self, kind: EdgeKind, source: Segment, target: Segment, values: Sequence[int] = ()
    ) -> None:
        Edge(self.graph.edge_count, kind, source, target, values)
        self.graph.edge_count += 1

    def regions(self, op: Operation, around: _Continuations) -> Nested:
        for region in op.regions:
            is_single = region.first_block is region.last_block
            for block in blocks_of(region) if is_single else _ordered_blocks(region):
                yield self.run_of_ops(self.start_of(block), ops_of(block), around)

    def run_of_ops(self, segment: Segment, ops: list[Operation], around: _Continuations) -> Nested:
        model_of, numbers = self.models.of, self.numbers
        self.graph.segments.append(segment)
        segment.is_fixed = around.is_fixed
        for op in ops:
            model = model_of(op)
            operands, results = operands_of(op), op.results
            if len(operands) == 2 and len(results) == 1:
                # The commonest op by far, and this is a third of its cost.
                (x, y), (z,) = operands, results
                node = Node(op, model, (numbers[id(x)], numbers[id(y)]), (numbers[id(z)],), segment)
            else:
                used = self.numbers_of(operands) if operands else ()
                node = Node(op, model, used, self.numbers_of(results) if results else (), segment)
            if op.regions and not (model and model.function):
                yield self.op_with_regions(node, around)
            elif model is None or not (model.call and self.call(node, model)):
                if op.regions:
                    self.graph.functions.append(op)
                elif op is ops[-1] and model is not None and self.terminator(node, model, around):
                    return
                segment.nodes.append(node)
                continue
            segment = node.segment.following or segment
            self.graph.segments.append(segment)
            if around.may_be_graph:
                self.graph.unordered.append(segment)
        successors = successors_of(ops[-1]) if ops else ()
        if successors and segment.nodes and type(segment.nodes[-1].model) is Converting:
            self.graph.relaying.append(segment.nodes[-1])
        for target in map(self.start_of, successors) if successors else around.unknown_exits:
            self.connect(EdgeKind.OPAQUE, segment, target)

    def terminator(self, node: Node, model: OpModel, around: _Continuations) -> bool:
        """Draw the edges of a modelled terminator, if that is what `node` is."""
        op, segment, graph = node.op, node.segment, self.graph
        if model.control and not op.results:
            self.jumps(node, model.control(op), None)
        elif around.resumes and id(op) in around.resumes:
            self.jumps(node, around.resumes[id(op)], around.after)
        elif (
            model.returns
            and graph.is_function
            and around.may_return
            and types_match(operands_of(op), graph.declaration.result_types)
        ):
            segment.exit = node
            self.connect(EdgeKind.JUMP, segment, graph.exit, node.operands)
        elif model.yields or model.returns:
            segment.exit, segment.inputs = node, node.operands
            for target in around.unknown_exits:
                self.connect(EdgeKind.OPAQUE, segment, target)
        return segment.exit is node

    def jumps(self, node: Node, control: Control, after: Segment | None) -> None:
        segment, numbers = node.segment, self.numbers
        segment.exit = node
        if control.choice is not None:
            segment.inputs = self.numbers_of(control.choice.inputs)
            segment.formula = self.models.formula(control.choice)
        elif len(control.jumps) > 1:
            segment.inputs = node.operands
        self.graph.has_guards |= bool(segment.formula or (node.model and node.model.loop))
        for target, values in control.jumps:
            forwarded: list[int] = []
            for value in values:
                is_computed = type(value) is Computed
                forwarded.append(
                    self.computed(segment, value) if is_computed else numbers[id(value)]
                )
            block = target.first_block if isinstance(target, Region) else target
            destination = after if block is None else self.start_of(block)
            assert destination is not None, "a branch has no op to leave"
            self.connect(EdgeKind.JUMP, segment, destination, forwarded)

    def computed(self, segment: Segment, value: Computed) -> int:
        while len(segment.computed) <= value.position:
            segment.computed += (self.new_number(),)
        return segment.computed[value.position]

    def op_with_regions(self, node: Node, around: _Continuations) -> Nested:
        op, model, before = node.op, node.model, node.segment
        resumes = resumptions(op, model, self.models)
        if model and model.control and resumes is not None:
            after = self.following(before, op.results)
            self.jumps(node, model.control(op), after)
            inside = _Continuations(after, resumes, (), False, around.is_fixed, around.may_return)
            return self.regions(op, inside)
        # The op sits alone in a dispatch, from which its regions run in any order, and repeatedly.
        dispatch = node.segment = self.following(before, ())
        dispatch.nodes.append(node)
        if model and (type(model.meaning) is Structured or type(model) is Converting):
            self.graph.relaying.append(node)
        self.graph.segments.append(dispatch)
        self.connect(EdgeKind.JUMP, before, dispatch)
        self.connect(EdgeKind.JUMP, dispatch, self.following(dispatch, ()))
        for region in op.regions:
            if region.first_block is not None:
                self.connect(EdgeKind.OPAQUE, dispatch, self.start_of(region.first_block))
        if model and model.symbol_table:
            return self.regions(op, _Continuations(may_be_graph=True, may_return=False))
        # A terminator that spoilt a modelled op is a stranger there, and may even return.
        may_return = model and model.control and around.may_return and self.graph.is_function
        exits = [dispatch, self.graph.exit] if may_return else [dispatch]
        is_fixed = around.is_fixed or bool(model and model.keeps_body)
        inside = _Continuations(None, None, exits, model is None, is_fixed, around.may_return)
        return self.regions(op, inside)

    def call(self, node: Node, model: OpModel) -> bool:
        """Draw the edge of a call whose callee's body is all that it runs. Any other is an op."""
        assert model.call is not None
        op, segment = node.op, node.segment
        callee, arguments = model.call(op)
        user, path = op, callee
        if isinstance(callee, OpResult):
            user, path = callee.op, self.constant_function(callee.op)
        target = self.symbols.resolve(user, path) if isinstance(path, tuple) else None
        function = target and self.declaration(target)
        body = target and function and target.regions[0].first_block
        if (
            not (target and function and body and function.is_final)
            or self.models.effects(op, model) == Effect.ANY
            or not types_match(arguments, [value.type for value in body.args])
            or not types_match(op.results, function.result_types)
        ):
            return False
        if not isinstance(callee, tuple):
            segment.inputs = (self.numbers[id(callee)],)
        segment.exit = node
        segment.call = CallSite(len(self.graph.calls), node, target, self.numbers_of(arguments))
        self.graph.calls.append(segment.call)
        self.connect(EdgeKind.CALL, segment, self.following(segment, op.results))
        return True

    def constant_function(self, op: Operation) -> tuple[str, ...] | None:
        model = self.models.of(op)
        paths = references_of(op) if model and model.constant else ()
        return paths[0] if len(paths) == 1 else None


def flow_graph(function: Operation, models: Models) -> FlowGraph:
    """The graph of one function that has a body, in which calls to others are ops like the rest."""
    return Indexer(function, models).function(function)
