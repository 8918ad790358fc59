"""What a value of a sparse forward analysis blames for its fact."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from xdsl.dialects.builtin import IndexType
from xdsl.ir import Operation

from ...ir.adapter.nodes import op_name
from ...ir.models import Effect
from ...ir.symbols import is_hidden_function
from ..analysis import EVERY_OP
from ..fixpoint.lattice import TOP
from ..graph.flow import CallSite, Edge, EdgeKind, Node, Segment
from ..graph.pi_nodes import Counter, PiNode
from ..graph.relays import Nest, Relay
from ..site import Site
from ..sparse.analyses import SparseForward
from .reason import line_words, listed, op_words
from .values import Blame, Causes, Lead


class _Arrival(NamedTuple):
    """One way in which a parameter gets a value."""

    causes: Causes
    number: int
    sender: Operation
    is_returned: bool = False


class ForwardCauses(Causes):
    def blame(self, number: int) -> Blame:
        step = self.graph.definers[number]
        if step < 0 or self.facts[number] is None:
            return Blame("it is defined outside what was analysed, or never")
        found = self.graph.steps[step]
        if number in self.part.refined:
            return self.by_hook("refine")
        if number in self.part.chosen and (blame := self._of_choice(number)):
            return blame
        if isinstance(found, Node) and (blame := self._of_read(number, found)):
            return blame
        if number in self._relayed:
            return self._of_relay(number, *self._relayed[number])
        if isinstance(found, Node):
            return self._of_result(number, found)
        if step == found.end:
            return self._computed(number, found.inputs, "the loop")
        return self._of_parameter(number, found)

    def _of_read(self, number: int, node: Node) -> Blame | None:
        stores, models = self.whole.stores, self.graph.models
        if stores is None or type(node) is not Node or number in self._relayed:
            return None
        is_read = models.effects(node.op, node.model) & Effect.READ and not (
            node.model is None or node.model.call
        )
        return stores.blame(self, number, node.op) if is_read else None

    def _of_choice(self, number: int) -> Blame | None:
        graph, control, bottom = self.graph, self.graph.control, self.analysis.lattice.bottom
        numbers = dict.fromkeys(control.choices[number])
        governed = [x for x in graph.segments if control.whether(x) in numbers]
        forks = dict.fromkeys(y for x in governed for y in (x, *control.forks_above(x)))
        numbers |= dict.fromkeys(y for x in forks for y in control.conditions(x))
        conditions = [x for x in numbers if x < graph.value_count]
        telling = [x for x in conditions if self.facts[x] == self.facts[number]]
        telling = telling or [x for x in conditions if self.facts[x] not in (None, bottom)]
        if suspects := [Lead((self, x), f"a branch on {self.name(x)} chooses it") for x in telling]:
            return Blame("branches choose it", suspects)
        reader = next((x.nodes[-1].op for x in forks if control.reads_memory(x)), None)
        return reader and Blame(f"'{op_name(reader)}' chooses it, by what it reads from memory")

    @cached_property
    def _relayed(self) -> dict[int, tuple[Relay, list[int]]]:
        """For each output of a relay, the values that bear on it."""
        found: dict[int, tuple[Relay, list[int]]] = {}
        for relay in self.graph.relays.by_step.values():
            links = relay.links
            for output, origins in zip(relay.outputs, links.origins if links else (), strict=False):
                _, sources = found.setdefault(output.number, (relay, []))
                sources += (relay.inputs[position].number for position, _ in origins)
        return found

    def _of_relay(self, number: int, relay: Relay, sources: Sequence[int]) -> Blame:
        op, links = relay.node.op, relay.links
        assert links is not None
        words = f"'{op_name(op)}'"
        is_same = any(self.facts[source] == self.facts[number] for source in sources)
        if sources and not is_same and not isinstance(relay, Nest):
            return Blame(f"it comes through {words}, whose jumps change the types of values")
        has_buffers = any(self.graph.models.buffer(x) for x in op.operand_types)
        if has_buffers and not is_same and self.whole.stores:
            return self.whole.stores.blame(self, number, op)
        if has_buffers and not sources:
            value = self.graph.values[number]
            if value is not None and not isinstance(value.type, IndexType):
                return Blame(f"{words} reads it from memory")
        bounds = [relay.inputs[position].number for position in sorted(links.steering)]
        return self._computed(number, sources if is_same else [*sources, *bounds], words)

    def _of_result(self, number: int, node: Node) -> Blame:
        op, model, transfers = node.op, node.model, self.analysis.transfers
        if isinstance(node, PiNode):
            (source, *_) = node.operands
            if self.facts[source] != self.facts[number]:
                return Blame(f"this branch narrows it from {self.show(source)}")
            return Blame("it passes this branch", [Lead((self, source), "it passes this branch")])
        if isinstance(node, Counter):
            if not node.is_regular and self.facts[number] == self.facts[node.operands[-1]]:
                return Blame("the loop's step is not known to be positive and never to wrap it")
            return self._computed(number, node.operands, "the loop's bounds")
        words = f"'{op_name(op)}'"
        if model and model.constant:
            return Blame(f"it is the value of {words}")
        is_own = self.analysis.own_key(Site(self.whole.reopened.run, node))
        has_transfer = is_own or (EVERY_OP in transfers and not op.regions)
        has_meaning = node.semantics(self.graph.models) or self._has_space(node)
        if has_transfer or (model and model.fold) or has_meaning:
            return self._computed(number, node.operands, words)
        if model is None:
            listed = self.graph.models.by_name(op)
            extra = sorted(set(op.properties).difference(listed.properties)) if listed else ()
            lack = (
                f"has the property '{extra[0]}', which its model lacks" if extra else "has no model"
            )
            return Blame(f"{words} {lack}, so it may give anything")
        if model.call:
            return Blame(f"{words} calls a function whose body is not known")
        if self.graph.models.effects(op, model):
            return Blame(f"{words} depends on memory")
        obstacle = self.graph.models.obstacle(op, model)
        detail = f" ({obstacle})" if obstacle else ""
        return Blame(f"what {words} computes here is not modelled{detail}")

    def _has_space(self, node: Node) -> bool:
        from ...ir.spaces import space_of

        models = self.graph.models
        return not models.effects(node.op, node.model) and space_of(node.op, models) is not None

    def _computed(self, number: int, operands: Sequence[int], maker: str) -> Blame:
        facts, analysis = self.facts, self.analysis
        assert isinstance(analysis, SparseForward)
        operands = [operand for operand in dict.fromkeys(operands) if facts[operand] is not None]
        suspects = [operand for operand in operands if facts[operand] == facts[number]]
        if not suspects and analysis.overrides("as_constant"):
            vague = [
                x for x in operands if facts[x] is TOP or analysis.as_constant(facts[x]) is None
            ]
            is_exact = facts[number] is not TOP and analysis.as_constant(facts[number]) is not None
            suspects = [] if is_exact else vague
        given = listed([f"{self.name(operand)} = {self.show(operand)}" for operand in operands])
        cause = f"{maker} gives that for {given}" if given else f"{maker} gives that"
        onward = [Lead((self, x), f"{maker} computes it from {self.name(x)}") for x in suspects]
        return Blame(cause, onward)

    def _of_parameter(self, number: int, segment: Segment) -> Blame:
        fact, position = self.facts[number], self._positions[number]
        if segment is self.graph.entry and self.context.has_unknown_callers:
            blame = self._from_outside(number)
            if blame is not None:
                return blame
        for edge in segment.incoming:
            if self.part.open[edge.number] and edge.kind is EdgeKind.OPAQUE:
                sender = self._sender(edge)
                return Blame(f"it comes from {op_words(sender)}, whose control flow is not known")
        arrivals = self._arrivals(segment, position)
        alike = [x for x in arrivals if x.causes.facts[x.number] == fact]
        call = segment.preceding and segment.preceding.call
        if call and not alike and op_name(call.node.op) in self.analysis.transfers:
            return self._computed(number, call.node.operands, op_words(call.node.op))
        # If the chain ends here, the suspects that it did not follow lead back round to it.
        cyclic = set(alike)
        joined = listed(
            [
                f"{'a value that depends on it' if x in cyclic else x.causes.show(x.number)} "
                f"from {line_words(x.sender)}"
                for x in arrivals
            ]
        )
        verb = "is widened from" if number in self.part.widened else "joins"
        suspects = [Lead((x.causes, x.number), _words(x)) for x in alike]
        return Blame(f"it {verb} {joined}", suspects, len(suspects) < len(arrivals))

    def _from_outside(self, number: int) -> Blame | None:
        """None if it is a known call that makes an argument what it is."""
        function, value, analysis = self.graph.op, self.graph.values[number], self.analysis
        assert isinstance(analysis, SparseForward) and value is not None
        if analysis.overrides("entry"):
            given = analysis.entry(value, self.whole.reopened.run.unknown(value.type))
            if given == self.facts[number]:
                return self.by_hook("entry")
            if self.context.callers:
                return None
        return Blame(f"{op_words(function)} {self._exposure()}, so its callers are not all known")

    def _arrivals(self, segment: Segment, position: int) -> list[_Arrival]:
        within, graph = self.whole.within, self.graph
        if segment is graph.entry:
            sites = ((within[x], call.number) for x, call in self.context.callers)
            calls: list[tuple[Causes, CallSite]] = [(x, x.graph.calls[at]) for x, at in sites]
            return [_Arrival(x, call.arguments[position], call.node.op) for x, call in calls]
        if call := segment.preceding and segment.preceding.call:
            callee = within.get(self.context.callees.get(call.number))  # pyright: ignore
            if callee is None:
                return []
            return [_Arrival(callee, callee.graph.exit.parameters[position], callee.graph.op, True)]
        edges = (edge for edge in segment.incoming if self.part.open[edge.number] and edge.values)
        return [_Arrival(self, edge.values[position], self._sender(edge)) for edge in edges]

    def _exposure(self) -> str:
        declaration, root = self.graph.declaration, self.whole.results.calls.root
        if declaration.visibility == "public":
            return "is public"
        if is_hidden_function(self.graph.op, root, self.graph.models):
            return "has its address taken"
        return "may be seen from outside what was analysed"

    @cached_property
    def _positions(self) -> dict[int, int]:
        return {number: i for s in self.graph.segments for i, number in enumerate(s.parameters)}

    def _sender(self, edge: Edge) -> Operation:
        source = edge.source
        if source.exit is None and source.nodes:
            return source.nodes[-1].op
        return self.graph.op_at(source.end)


def _words(arrival: _Arrival) -> str:
    name = arrival.causes.name(arrival.number)
    if arrival.is_returned:
        return f"it is {name}"
    return f"it receives {name} from {line_words(arrival.sender)}"
