"""Building the flow graph from verified IR. Whatever no model describes becomes opaque edges."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from xdsl.ir import Block, Operation, OpResult, Region, SSAValue

from ...ir.adapter.nodes import Nested, blocks_of, operands_of, ops_of, run_nested, successors_of
from ...ir.dominance import reachable_blocks
from ...ir.models import Computed, Control, Effect, Models, OpModel
from ...ir.models.jumps import Converting
from ...ir.regions import resumptions
from ...ir.semantics import Structured
from ...ir.symbols import Symbols, is_hidden_function, references_of
from ...ir.verify import types_match
from .flow import Edge, EdgeKind, FlowGraph, FunctionGraph, Node, Segment


class _Continuations(NamedTuple):
    """Where the blocks of a region lead when they end."""

    function: FunctionGraph | None
    after: Segment | None = None
    """The segment that follows the region's op."""
    resumes: dict[int, Control] | None = None
    """What each yield does, by its `id`, when the op's control flow is known."""
    unknown_exits: Sequence[Segment] = ()
    """Where any other ending may lead."""
    may_be_graph: bool = False
    is_fixed: bool = False


def index(root: Operation, models: Models) -> FlowGraph:
    return _Indexer(root, models).finish()


class _Indexer:
    def __init__(self, root: Operation, models: Models) -> None:
        self.graph = FlowGraph(root, models)
        self.models = models
        self.symbols = Symbols(models)
        self.new_number = count().__next__
        self.new_segment_number = count().__next__
        self.numbers = defaultdict(self.new_number)
        self.block_segments: dict[int, Segment] = {}
        self.function_ops: list[Operation] = []
        self.functions: dict[int, FunctionGraph | None] = {}
        self.direct_callees: dict[int, tuple[str, ...]] = {}

    def finish(self) -> FlowGraph:
        graph = self.graph
        top = self.segment(None, ())
        graph.entries.append(top)
        run_nested(self.run_of_ops(top, [graph.root], _Continuations(None)))
        run_nested(self.function_bodies())
        self.find_unknown_callers()
        graph.entries += [r.entry for r in graph.functions if r.has_unknown_callers]
        self.numbers.default_factory = None
        graph.value_numbers, graph.value_count = self.numbers, self.new_number()
        graph.number_steps()
        return graph

    def numbers_of(self, values: Sequence[SSAValue]) -> tuple[int, ...]:
        if len(values) == 1:
            (value,) = values
            return (self.numbers[id(value)],)
        return tuple(map(self.numbers.__getitem__, map(id, values))) if values else ()

    def segment(self, block: Block | None, values: Sequence[SSAValue]) -> Segment:
        return Segment(self.new_segment_number(), block, values, self.numbers_of(values))

    def start_of(self, block: Block) -> Segment:
        found = self.block_segments.get(id(block))
        if found is None:
            found = self.block_segments[id(block)] = self.segment(block, block.args)
        return found

    def following(self, segment: Segment, values: Sequence[SSAValue]) -> Segment:
        after = segment.following = self.segment(segment.block, values)
        after.preceding, after.is_fixed = segment, segment.is_fixed
        return after

    def place(self, segment: Segment, function: FunctionGraph | None) -> None:
        segment.function = function
        self.graph.segments.append(segment)

    def connect(
        self, kind: EdgeKind, source: Segment, target: Segment, values: Sequence[int] = ()
    ) -> None:
        Edge(self.graph.edge_count, kind, source, target, values)
        self.graph.edge_count += 1

    def regions(self, op: Operation, around: _Continuations) -> Nested:
        for region in op.regions:
            blocks = blocks_of(region)
            if len(blocks) > 1:
                blocks = dict.fromkeys(reachable_blocks(region) + blocks)
            for block in blocks:
                yield self.run_of_ops(self.start_of(block), ops_of(block), around)

    def run_of_ops(self, segment: Segment, ops: list[Operation], around: _Continuations) -> Nested:
        model_of, numbers = self.models.of, self.numbers
        self.place(segment, around.function)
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
                    self.function_ops.append(op)
                elif op is ops[-1] and model is not None and self.terminator(node, model, around):
                    return
                segment.nodes.append(node)
                continue
            segment = node.segment.following or segment
            self.place(segment, around.function)
            if around.may_be_graph:
                self.graph.unordered.append(segment)
        successors = successors_of(ops[-1]) if ops else ()
        if successors and segment.nodes and type(segment.nodes[-1].model) is Converting:
            self.graph.relaying.append(segment.nodes[-1])
        for target in map(self.start_of, successors) if successors else around.unknown_exits:
            self.connect(EdgeKind.OPAQUE, segment, target)

    def terminator(self, node: Node, model: OpModel, around: _Continuations) -> bool:
        """Draw the edges of a modelled terminator, if that is what `node` is."""
        op, segment, function = node.op, node.segment, around.function
        if model.control and not op.results:
            self.jumps(node, model.control(op), None)
        elif around.resumes and id(op) in around.resumes:
            self.jumps(node, around.resumes[id(op)], around.after)
        elif (
            model.returns
            and function
            and types_match(operands_of(op), function.declaration.result_types)
        ):
            segment.exit = node
            self.connect(EdgeKind.JUMP, segment, function.exit, node.operands)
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
            return self.regions(
                op, _Continuations(around.function, after, resumes, is_fixed=around.is_fixed)
            )
        # The op sits alone in a dispatch, from which its regions run in any order, and repeatedly.
        dispatch = node.segment = self.following(before, ())
        dispatch.nodes.append(node)
        if model and (type(model.meaning) is Structured or type(model) is Converting):
            self.graph.relaying.append(node)
        self.place(dispatch, around.function)
        self.connect(EdgeKind.JUMP, before, dispatch)
        self.connect(EdgeKind.JUMP, dispatch, self.following(dispatch, ()))
        for region in op.regions:
            if region.first_block is not None:
                self.connect(EdgeKind.OPAQUE, dispatch, self.start_of(region.first_block))
        if model and model.symbol_table:
            return self.regions(op, _Continuations(None, may_be_graph=True))
        # A terminator that spoilt a modelled op is a stranger there, and may even return.
        function = around.function
        exits = [dispatch, function.exit] if model and model.control and function else [dispatch]
        is_fixed = around.is_fixed or bool(model and model.keeps_body)
        inside = _Continuations(function, None, None, exits, model is None, is_fixed)
        return self.regions(op, inside)

    def function(self, op: Operation) -> FunctionGraph | None:
        if id(op) not in self.functions:
            model = self.models.of(op)
            body = op.regions[0].first_block if op.regions else None
            found = None
            if model and model.function and body and self.graph.root.is_ancestor(op):
                declaration, exit = model.function(op), self.segment(None, ())
                exit.parameters = tuple(self.new_number() for _ in declaration.result_types)
                found = FunctionGraph(op, declaration, self.start_of(body), exit)
            self.functions[id(op)] = found
        return self.functions[id(op)]

    def function_bodies(self) -> Nested:
        # The list grows as bodies turn out to hold more functions.
        for op in self.function_ops:
            if function := self.function(op):
                self.graph.functions.append(function)
                yield self.regions(op, _Continuations(function, unknown_exits=[function.exit]))
                self.place(function.exit, function)

    def call(self, node: Node, model: OpModel) -> bool:
        """Draw the edges of a call whose callee's body is all that it runs. Any other is an op."""
        assert model.call is not None
        op, segment = node.op, node.segment
        callee, arguments = model.call(op)
        user, path = op, callee
        if isinstance(callee, OpResult):
            user, path = callee.op, self.constant_function(callee.op)
        target = self.symbols.resolve(user, path) if isinstance(path, tuple) else None
        function = target and self.function(target)
        if (
            function is None
            or not function.declaration.is_final
            or self.models.effects(op, model) == Effect.ANY
            or not types_match(arguments, [value.type for value in function.entry.values])
            or not types_match(op.results, function.declaration.result_types)
        ):
            return False
        if isinstance(callee, tuple):
            self.direct_callees[id(op)] = callee
        else:
            segment.inputs = (self.numbers[id(callee)],)
        segment.exit = node
        after = self.following(segment, op.results)
        self.connect(EdgeKind.CALL, segment, function.entry, self.numbers_of(arguments))
        self.connect(EdgeKind.OVER_CALL, segment, after)
        self.connect(EdgeKind.RETURN, function.exit, after, function.exit.parameters)
        return True

    def constant_function(self, op: Operation) -> tuple[str, ...] | None:
        model = self.models.of(op)
        paths = references_of(op) if model and model.constant else ()
        return paths[0] if len(paths) == 1 else None

    def find_unknown_callers(self) -> None:
        candidates: dict[int, FunctionGraph] = {}
        for function in self.graph.functions:
            if is_hidden_function(function.op, self.graph.root, self.models):
                function.has_unknown_callers = False
                candidates[id(function.op)] = function
        if not candidates:
            return
        for node in self.graph.nodes():
            op = node.op
            if not op.attributes and (not op.properties or (node.model and node.model.meaning)):
                continue
            paths = references_of(op)
            if paths and id(op) in self.direct_callees:
                paths.remove(self.direct_callees[id(op)])
            for path in paths:
                for symbol in self.symbols.candidates(op, path):
                    if id(symbol) in candidates:
                        candidates[id(symbol)].has_unknown_callers = True
