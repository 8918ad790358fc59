"""Raises one input of a transfer function or a hook at a time, and sees that no output falls."""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from random import Random
from typing import Any, NamedTuple, TypeAlias

from xdsl.ir import Attribute, Operation, SSAValue

from ...dataflow import Facts, PointFacts, Site, SparseForward
from ...dataflow.analysis import EVERY_OP
from ...dataflow.dense.propagation import CLOSED
from ...dataflow.graph import Edge, FlowGraph, Node
from ...dataflow.graph.pi_nodes import PiNode
from ...dataflow.reopening import Reopened
from ...ir.adapter.nodes import op_name
from ...ir.semantics import Structured
from ...ir.text import position_of

_MAX_SAMPLES = 14
_TRIALS_OF_EACH_KIND = 300
_Type: TypeAlias = Attribute | FlowGraph | None


def distinct(facts: Iterable[Any]) -> list[Any]:
    """Some of `facts`, spread evenly. They need not be hashable."""
    found: list[Any] = []
    for fact in facts:
        if fact is not None and len(found) < 16 * _MAX_SAMPLES and fact not in found:
            found.append(fact)
    return found[:: -(-len(found) // _MAX_SAMPLES) or 1]


class Samples:
    """Facts of one analysis. A state may name a function's values, so its type is that graph."""

    def __init__(self, facts: Facts[Any], given: Sequence[Any]) -> None:
        self.reopened, self.is_dense = Reopened(facts), isinstance(facts, PointFacts)
        self.join = self.reopened.run.join
        given = [*given, *facts.analysis.lattice.samples(), facts.analysis.lattice.bottom]
        seen: dict[_Type, list[Any]] = {}
        for part in dict.fromkeys((*facts.parts.values(), *(x.facts for x in facts.all_contexts))):
            for number, fact in enumerate(part.facts):
                if (type := self.type_at(part.graph, number)) is not None:
                    unknown = self.reopened.run.unknown(None if self.is_dense else type)
                    seen.setdefault(type, [unknown]).append(fact)
        self.by_type = {type: distinct([*found, *given]) for type, found in seen.items()}

    def type_at(self, graph: FlowGraph, number: int) -> _Type:
        if self.is_dense:
            return graph.plain
        return (value := graph.origins[number]) and value.type

    def for_laws(self) -> list[list[Any]]:
        """Groups of facts that may be joined."""
        groups = list(self.by_type.values())
        return [distinct(x for group in groups for x in group)] if self.is_dense else groups

    def pair(self, type: _Type, random: Random) -> tuple[Any, Any]:
        """A fact, and one that covers it."""
        if not (samples := self.by_type.get(type)):
            return None, None
        low = random.choice(samples)
        return low, self.join(low, random.choice(samples))


class _Function(NamedTuple):
    """One that must be monotone, at one place."""

    names: Sequence[str]
    """Of what gives each output. The last stands for the rest."""
    place: Operation | SSAValue
    graph: FlowGraph
    inputs: Sequence[tuple[object, _Type]]
    """What each is about, and its type. Two that are about one value get one fact."""
    apply: Callable[[Any, list[Any]], Sequence[Any]]
    """Takes a frame and the inputs."""


class _Row:
    """A function's facts, made up as they are read."""

    def __init__(self, make: Callable[[int], Any]) -> None:
        self._make = make

    def __getitem__(self, number: int) -> Any:
        return self._make(number)


class Monotonicity:
    def __init__(self, facts: Facts[Any], group: Mapping[Facts[Any], Samples]) -> None:
        """`group` has the analyses that are solved together."""
        self.facts, self.analysis, self.group = facts, facts.analysis, group
        self.samples, self.random = group[facts], Random(0)
        self.run = self.samples.reopened.run

    def check(self) -> None:
        __tracebackhide__ = True
        kinds: dict[Hashable, list[_Function]] = {}
        for part in self.facts.parts.values():
            find = self._dense if self.samples.is_dense else self._sparse
            for kind, function in find(part.graph):
                kinds.setdefault(kind, []).append(function)
        partners = [each for each in self.group if each is not self.facts]
        for functions in kinds.values():
            for _ in range(_TRIALS_OF_EACH_KIND):
                self._try(self.random.choice(functions), None)
                if partners:
                    self._try(self.random.choice(functions), self.random.choice(partners))

    def _transfer(self, node: Node, inputs: Sequence[Any]) -> tuple[Hashable, _Function]:
        name, graph = f"the transfer for '{op_name(node.op)}'", node.segment.graph
        kind = name, node.semantics(graph.models)
        if isinstance(node, PiNode):
            name, kind = f"`assume` for '{node.predicate}'", node.predicate
        return kind, _Function([name], node.op, graph, inputs, lambda x, y: x.transfer(node, y))

    def _sparse(self, graph: FlowGraph) -> Iterator[tuple[Hashable, _Function]]:
        analysis: Any = self.analysis
        refined = self.facts.parts[graph.plain].refined
        for node in graph.nodes():
            numbers = node.operands if self.run.direction > 0 else node.results
            if self._has_transfer(node):
                yield self._transfer(node, [(x, self.samples.type_at(graph, x)) for x in numbers])
        for value in filter(None, graph.values) if analysis.overrides("refine") else ():
            refine = partial(lambda value, _, facts: [analysis.refine(value, *facts)], value)
            function = _Function(["`refine`"], value, graph, [(0, value.type)], refine)
            # A value that it has refined is worth as many trials as all the others.
            yield ("refine", graph.value_numbers[id(value)] in refined), function
        if self.run.direction > 0 and analysis.overrides("implicit"):
            types = list(self.samples.by_type)
            for value in filter(None, graph.values):
                inputs = list(enumerate([value.type, *self.random.choices(types, k=2)]))
                inputs = inputs[: self.random.choice((2, 3))]
                yield "implicit", _Function(["`implicit`"], value, graph, inputs, self._implicit)

    def _implicit(self, frame: Any, facts: list[Any]) -> list[Any]:
        return [self.run.analysis.chosen(facts[0], facts[1:])]

    def _has_transfer(self, node: Node) -> bool:
        """What we derive need not be monotone, and is not the author's fault: it gives up on long
        reductions, and weighs the two widths of `index` against each other."""
        if type(node) is not Node:
            return isinstance(node, PiNode) and self.run.pi_nodes
        is_own = self.analysis.own_key(Site(self.run, node)) is not None
        if node.segment.exit is node and not (is_own and node.segment.call):
            return False
        is_structured = node.model and isinstance(node.model.meaning, Structured)
        is_derived = is_structured and not is_own and EVERY_OP not in self.analysis.transfers
        if not is_own and isinstance(self.analysis, SparseForward) and not self.analysis.mixes:
            semantics = node.semantics(self.run.models)
            is_derived = is_derived or (semantics and semantics.narrow)
        outputs = node.results if self.run.direction > 0 else node.operands
        return bool(outputs and not is_derived)

    def _dense(self, graph: FlowGraph) -> Iterator[tuple[Hashable, _Function]]:
        state = [(0, graph.plain)]
        hooks = [f"`{x}`" for x in ("assume", "cross") if self.analysis.overrides(x)]
        for segment in graph.plain.segments:
            yield from (self._transfer(node, state) for node in segment.nodes)
            for edge in segment.edges if hooks or segment.call else ():
                op, names = graph.plain.op_at(segment.end), [" or ".join(hooks)]
                if segment.call:
                    leave = "`leave`" if self.analysis.overrides("leave") else "the transfer"
                    names = ["`enter`", f"{leave} at '{op_name(op)}'"]
                inputs = (
                    [*state, (1, self.facts.calls.callee(segment.call))] if segment.call else state
                )
                yield op_name(op), _Function(names, op, graph, inputs, partial(self._cross, edge))

    def _cross(self, edge: Edge, frame: Any, states: list[Any]) -> list[Any]:
        call, frame.outbox = edge.source.call, {}
        frame.returned = {call.number: (states[1],)} if call else {}
        crossed = self.run.cross(states[0], edge)
        passed = [next(iter(frame.outbox.get(call.number, ())), None)] if call else []
        return [*passed, None if crossed is CLOSED else crossed]

    def _try(self, function: _Function, partner: Facts[Any] | None) -> None:
        """Raise one of the inputs, or else all that it reads of `partner`."""
        __tracebackhide__ = True
        pairs = {key: self.samples.pair(type, self.random) for key, type in function.inputs}
        if not (pairs or partner) or any(low is None for low, _ in pairs.values()):
            return
        raised = None if partner else self.random.choice(list(pairs))
        read: dict[int, tuple[Any, Any]] = {}
        inputs, outputs = list[list[Any]](), list[Sequence[Any]]()
        for side in (0, 1):
            others = (
                {partner: self._made_up(partner, function.graph, read, side)} if partner else {}
            )
            frame = self.samples.reopened.at(self.facts.of(function.graph), others)
            inputs.append([pairs[key][side and key == raised] for key, _ in function.inputs])
            outputs.append(function.apply(frame, list(inputs[-1])))
        for at, (x, y) in enumerate(zip(*outputs, strict=True)):
            if x is not None and (y is None or self.run.operations.grow(y, x) is not y):
                show, texts = self.analysis.show, list[str]()
                for side, facts in enumerate(inputs):
                    texts.append(f"({', '.join(map(show, facts))})")
                    if partner:
                        theirs = ", ".join(partner.analysis.show(z[side]) for z in read.values())
                        texts[-1] += f" with {theirs} from '{partner.analysis.name}'"
                name = function.names[min(at, len(function.names) - 1)]
                raise AssertionError(
                    f"{position_of(function.place)}: {name} is not monotone: {texts[0]} gives "
                    f"{show(x)}, but the larger {texts[1]} gives "
                    f"{'no fact' if y is None else show(y)}"
                )

    def _made_up(
        self, partner: Facts[Any], graph: FlowGraph, read: dict[int, Any], side: int
    ) -> Any:
        part, samples = copy.copy(partner.parts[graph.plain]), self.group[partner]

        def fact_at(number: int) -> Any:
            if number not in read:
                read[number] = samples.pair(samples.type_at(part.graph, number), self.random)
            return read[number][side]

        part.facts = _Row(fact_at)
        return part
