"""The purity of every op, region and function, across the call graph.

A recursion may not end. Code that cannot run counts all the same, so that a fact stays true of an
op wherever the op is moved.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from xdsl.ir import Operation, SSAValue

from ...dataflow import Analysis, AnalysisManager, FunctionFacts, FunctionOps, Lattice, OpFacts
from ...dataflow.graph import CallGraph, CallSite, EdgeKind, FlowGraph, Node, Segment
from ...ir.adapter.nodes import get_property, successors_of
from ...ir.memory import view_chain
from ...ir.models import (
    Allocate,
    Copy,
    CopyBytes,
    Effect,
    FillBytes,
    Free,
    Lifetime,
    Load,
    OpModel,
    Store,
)
from ...ir.purity import IMPURE, PURE, Purity, is_safe_on_constants, own_purity
from ...ir.regions import unbounded_jumps

_MAY_UB = Purity(may_ub=True)
_MAY_NOT_TERMINATE = Purity(may_not_terminate=True)
_LEAVES_EARLY = Purity(Effect.OBSERVABLE)


class PurityLattice(Lattice[Purity]):
    top = IMPURE
    bottom = PURE

    def join(self, a: Purity, b: Purity) -> Purity:
        return a | b


class Purities(Analysis[Purity]):
    """The effects of ops, regions and functions, and whether they may hit UB or never end.

    The fact of a function's op is that of calling it, which leaves out what it does to buffers
    that it allocated itself.
    """

    name = "purity"
    lattice = PurityLattice()

    def solve(self, manager: AnalysisManager) -> OpFacts[Purity]:
        calls, kept = manager.calls, manager.kept(self)
        bodies: dict[FlowGraph, _Body] = {
            graph: kept.get(graph) or kept.setdefault(graph, _Body(graph)) for graph in calls.graphs
        }
        summaries = _summaries(calls, bodies)
        parts: dict[FlowGraph, FunctionOps[Purity]] = {}
        for graph, body in bodies.items():
            called = [_of_call(calls, call, summaries) for call in graph.calls]
            inner = {op: summaries[x] for op in graph.functions if (x := calls.functions.get(op))}
            parts[graph] = body.given(manager.reachability().of(graph), called, inner)
        return OpFacts(self, manager, parts)


def _of_call(calls: CallGraph, call: CallSite, summaries: Mapping[FlowGraph, Purity]) -> Purity:
    purity = summaries[calls.callee(call)]
    return purity | _MAY_NOT_TERMINATE if calls.is_recursive(call) else purity


def _summaries(calls: CallGraph, bodies: Mapping[FlowGraph, _Body]) -> dict[FlowGraph, Purity]:
    """The purity of calling each function."""
    summaries = {graph: body.summary for graph, body in bodies.items()}
    # Callees come off the end first.
    pending = dict.fromkeys(calls.order)
    while pending:
        for call in calls.callers(pending.popitem()[0]):
            caller = call.node.segment.graph
            purity = summaries[caller] | _of_call(calls, call, summaries)
            if purity != summaries[caller]:
                summaries[caller], pending[caller] = purity, None
    return summaries


def _promises(op: Operation) -> bool:
    """An attribute of an argument or a result may make some of its values UB."""
    return any(get_property(op, key) is not None for key in ("arg_attrs", "res_attrs"))


class _Body:
    """The purities in one function, leaving out what its callees do."""

    def __init__(self, graph: FlowGraph) -> None:
        self.graph, self.models = graph, graph.models
        self.summary = PURE if graph.declaration.is_final else IMPURE
        self.facts: dict[int, Purity] = {}
        self._given: tuple[object, FunctionOps[Purity]] | None = None
        if graph.is_function:
            self.facts.update(dict.fromkeys(map(id, graph.op.regions), PURE))
        owners: list[tuple[Operation, OpModel | None]] = []
        for node in graph.nodes():
            self.facts[id(node.op)] = PURE
            if node.op.regions:
                self.facts.update(dict.fromkeys(map(id, node.op.regions), PURE))
                owners += [] if self.has_graph(node) else [(node.op, node.model)]
        if graph.is_function:
            owners.append((graph.op, self.models.of(graph.op)))
        for op, model in owners:
            for jump in unbounded_jumps(op, model, self.models):
                if jump is not op and id(jump) in self.facts:
                    self.add(graph.node_of[id(jump)], _MAY_NOT_TERMINATE)
        for segment in graph.segments:
            for node in segment.nodes:
                self.add(node, self.of_node(node))
            if segment.exit is not None:
                self.add(segment.exit, self.of_exit(segment, segment.exit))

    def has_graph(self, node: Node) -> bool:
        """Whether the op is a function with a body."""
        is_function = node.model and node.model.function and node.op.regions
        return bool(is_function and node.op.regions[0].first_block)

    def given(
        self, reached: FunctionFacts, called: Sequence[Purity], inner: Mapping[Operation, Purity]
    ) -> FunctionOps[Purity]:
        """With the purities of its calls, and of the functions inside it."""
        basis = reached.live, reached.open, called, inner
        if self._given is None or self._given[0] != basis:
            facts = dict(self.facts) if called or inner else self.facts
            for call, purity in zip(self.graph.calls, called, strict=True):
                _spread(facts, call.node.op, purity)
            for op, purity in inner.items():
                facts[id(op)] = purity
            self._given = basis, FunctionOps(reached, facts)
        return self._given[1]

    def add(self, node: Node, purity: Purity) -> None:
        if purity is not PURE:
            seen = self.seen_by_callers(node, purity.effects)
            self.summary |= Purity(seen, purity.may_ub, purity.may_not_terminate)
            _spread(self.facts, node.op, purity)

    def seen_by_callers(self, node: Node, effects: Effect) -> Effect:
        op, model = node.op, node.model
        if not effects or model is None or effects == Effect.ANY:
            return effects
        if model.returns:
            return self.models.effects(op, model)
        match None if effects & Effect.OBSERVABLE else self.models.action(op):
            case Allocate(on_stack=True):
                return effects & ~Effect.ALLOCATE
            case Load(buffer=buffer) | Store(buffer=buffer) | Free(buffer=buffer):
                return Effect.NONE if self.is_own(buffer) else effects
            case FillBytes(buffer=buffer) | Lifetime(buffer=buffer):
                return Effect.NONE if self.is_own(buffer) else effects
            case Copy(source, target) | CopyBytes(source, target) if self.is_own(target):
                return Effect.NONE if self.is_own(source) else Effect.READ
            case _:
                return effects

    def is_own(self, buffer: SSAValue) -> bool:
        """Whether the running function allocated `buffer`, or what it is a view of, and no other
        thread can see it."""
        base, action, _ = view_chain(self.models, buffer)
        return isinstance(action, Allocate) and not self.models.is_shared(base.type)

    def of_node(self, node: Node) -> Purity:
        op, model = node.op, node.model
        if model is None or model.call or successors_of(op):
            return IMPURE
        if model.function:
            return PURE if self.has_graph(node) else IMPURE
        if op.regions and not model.terminates:
            return IMPURE
        return own_purity(op, model, self.models)

    def of_exit(self, segment: Segment, node: Node) -> Purity:
        op, model, edges = node.op, node.model, segment.edges
        assert model is not None, "only a modelled op has edges of its own"
        purity = Purity(self.models.effects(op, model))
        if segment.call:
            return purity | _MAY_UB if _promises(op) or _promises(segment.call.callee) else purity
        owner = op.parent_op()
        if model.returns and not (self.graph.is_function and owner is self.graph.op):
            # The op around it cannot be erased or moved, as the function would then go on.
            return purity | _LEAVES_EARLY
        if any(edge.kind is EdgeKind.OPAQUE for edge in edges):
            return purity
        around = owner and model.yields and self.models.of(owner)
        loop = owner if around and around.loop else None
        return purity | _MAY_UB if self.may_steer_badly(segment, loop) else purity

    def may_steer_badly(self, segment: Segment, loop: Operation | None) -> bool:
        """Whether the exit may branch on poison, or step a counter past its type's end."""
        if not segment.inputs and segment.edges:
            return False
        if loop is not None:
            return not self.counter_fits(loop)
        values = [self.graph.values[number] for number in segment.inputs]
        inputs = [value for value in values if value is not None]
        formula = segment.formula
        if formula is None or any(self.models.constant_bits(value) is None for value in inputs):
            return True
        return not is_safe_on_constants(formula, inputs, self.models)

    def counter_fits(self, op: Operation) -> bool:
        model = self.models.of(op)
        assert model is not None and model.loop is not None
        loop = model.loop(op)
        formula = self.models.formula(loop.bounds)
        inputs = [self.models.constant_bits(value) for value in loop.bounds.inputs]
        bounds = formula.fold(*inputs) if formula and None not in inputs else None
        if formula is None or bounds is None or None in bounds:
            return False
        sort = formula.outputs[0].sort
        _, upper, step = (bits or 0 if loop.unsigned else sort.signed(bits or 0) for bits in bounds)
        return upper - 1 + step <= (sort.mask if loop.unsigned else sort.mask >> 1)


def _spread(facts: dict[int, Purity], start: Operation, purity: Purity) -> None:
    """Count `purity` against an op and all that is around it, up to its function."""
    op: Operation | None = start
    while op is not None and id(op) in facts and facts[id(op)] | purity != facts[id(op)]:
        facts[id(op)] |= purity
        region = op.parent_region()
        if region is None or id(region) not in facts:
            return
        facts[id(region)] |= purity
        op = region.parent
