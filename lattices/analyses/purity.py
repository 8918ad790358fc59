"""The purity of every op, region and function, across the call graph.

A recursion may not end. Code that cannot run counts all the same, so that a fact stays true of an
op wherever the op is moved.
"""

from __future__ import annotations

from xdsl.ir import Operation, SSAValue

from ...dataflow import Analysis, AnalysisManager, Lattice, OpFacts
from ...dataflow.graph.flow import EdgeKind, FlowGraph, FunctionGraph, Node, Segment
from ...ir.adapter.nodes import get_property, successors_of
from ...ir.dominance import reverse_postorder
from ...ir.memory import view_chain
from ...ir.models import Allocate, Copy, CopyBytes, Effect, FillBytes, Free, Lifetime, Load, Store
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
        return OpFacts(self, manager, _Summaries(manager.graph).facts)


def _promises(op: Operation) -> bool:
    """An attribute of an argument or a result may make some of its values UB."""
    return any(get_property(op, key) is not None for key in ("arg_attrs", "res_attrs"))


class _Summaries:
    def __init__(self, graph: FlowGraph) -> None:
        self.graph, self.models = graph, graph.models
        self.facts: dict[int, Purity] = {}
        self.function_ops = {id(function.op) for function in graph.functions}
        self.calls: dict[FunctionGraph, list[Segment]] = {
            function: [] for function in graph.functions
        }
        owners: list[Node] = []
        for node in graph.nodes():
            self.facts[id(node.op)] = PURE
            if node.op.regions:
                self.facts.update(dict.fromkeys(map(id, node.op.regions), PURE))
                owners.append(node)
        for node in owners:
            for jump in unbounded_jumps(node.op, node.model, self.models):
                if jump is not node.op and id(jump) in self.facts:
                    self.add(graph.node_of[id(jump)], _MAY_NOT_TERMINATE)
        for segment in graph.segments:
            for node in segment.nodes:
                self.add(node, self.of_node(node))
            if segment.exit is not None:
                self.add(segment.exit, self.of_exit(segment, segment.exit))
        self.follow_calls()

    def add(self, node: Node, purity: Purity) -> None:
        """Count `purity` against an op and all that is around it, up to its function."""
        if purity is PURE:
            return
        facts, function = self.facts, node.segment.function
        if function is not None:
            seen = self.seen_by_callers(node, purity.effects)
            facts[id(function.op)] |= Purity(seen, purity.may_ub, purity.may_not_terminate)
        op: Operation | None = node.op
        while op is not None and id(op) in facts and facts[id(op)] | purity != facts[id(op)]:
            facts[id(op)] |= purity
            region = op.parent_region()
            if id(op) in self.function_ops or region is None or id(region) not in facts:
                return
            facts[id(region)] |= purity
            op = None if id(region.parent) in self.function_ops else region.parent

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
            return PURE if id(op) in self.function_ops and model.function(op).is_final else IMPURE
        if op.regions and not model.terminates:
            return IMPURE
        return own_purity(op, model, self.models)

    def of_exit(self, segment: Segment, node: Node) -> Purity:
        op, model, edges = node.op, node.model, segment.edges
        assert model is not None, "only a modelled op has edges of its own"
        purity = Purity(self.models.effects(op, model))
        if model.call:
            assert edges[0].target.function is not None
            callee = edges[0].target.function
            self.calls[callee].append(segment)
            return purity | _MAY_UB if _promises(op) or _promises(callee.op) else purity
        owner = op.parent_op()
        if model.returns and id(owner) not in self.function_ops:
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

    def follow_calls(self) -> None:
        def callers(function: FunctionGraph) -> list[FunctionGraph]:
            return [call.function for call in self.calls[function] if call.function]

        # Callees come first, so a call from no later function is part of a recursion.
        order = reverse_postorder(self.graph.functions, callers)
        rank = {function: position for position, function in enumerate(order)}
        pending = dict.fromkeys(reversed(order))
        while pending:
            callee, _ = pending.popitem()
            for call in self.calls[callee]:
                assert call.exit is not None
                caller, purity = call.function, self.facts[id(callee.op)]
                if caller is not None and rank[caller] <= rank[callee]:
                    purity |= _MAY_NOT_TERMINATE
                before = caller and self.facts[id(caller.op)]
                self.add(call.exit, purity)
                if caller is not None and self.facts[id(caller.op)] != before:
                    pending[caller] = None
