"""The call graph: the flow graph of each function, and which calls which."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from xdsl.ir import Block, Operation, SSAValue

from ...ir.adapter.nodes import ancestors
from ...ir.dominance import reverse_postorder
from ...ir.models import Models
from ...ir.revision import Changes
from ...ir.symbols import hides, symbol_name
from ...ir.verify import types_match
from .flow import CallSite, FlowGraph
from .indexing import Indexer


class CallGraph:
    """That of one state of the IR. The next state shares the graphs of unchanged functions."""

    def __init__(
        self, root: Operation, models: Models, kept: Mapping[Operation | None, FlowGraph] = {}
    ) -> None:
        """`kept` has graphs that are still true, by their functions."""
        indexer = Indexer(root, models)
        self.root, self.models, self.symbols = root, models, indexer.symbols
        self.top = kept.get(None) or indexer.top()
        """The graph of what lies outside functions."""
        self.graphs = [self.top]
        """That one, and then those of the functions in the order of the text."""
        self.functions: dict[Operation, FlowGraph] = {}
        """Those that have a body."""
        for graph in self.graphs:
            for op in graph.functions:
                found = kept.get(op) or (indexer.declaration(op) and indexer.function(op))
                if found:
                    self.functions[op] = found
                    self.graphs.append(found)
        self._by_function = {id(graph.op): graph for graph in self.graphs}
        self._recent = self.top

    def callee(self, call: CallSite) -> FlowGraph:
        return self._by_function[id(call.callee)]

    def callers(self, graph: FlowGraph) -> Sequence[CallSite]:
        return self._callers.get(graph.plain, ())

    def has_unknown_callers(self, graph: FlowGraph) -> bool:
        """Whether it is public, or its address is taken. What lies outside functions has."""
        return graph.plain not in self._hidden

    def is_address_taken(self, graph: FlowGraph) -> bool:
        """Whether an op names it other than as one of `callers`, so that any op may call it."""
        return graph.op in self.users

    @cached_property
    def users(self) -> Mapping[Operation, Sequence[Operation]]:
        """The ops that may name each symbol, other than as the callee of one of `callers`."""
        found: dict[Operation, list[Operation]] = {}
        for user, path in (x for graph in self.graphs for x in graph.references):
            for symbol in self.symbols.candidates(user, path):
                found.setdefault(symbol, []).append(user)
        return found

    @cached_property
    def order(self) -> dict[FlowGraph, int]:
        """The rank of each graph, in an order in which callers come first but for recursion."""
        ordered = reverse_postorder(self.graphs, lambda x: [*map(self.callee, x.calls)])
        return {graph: rank for rank, graph in enumerate(ordered)}

    def is_recursive(self, call: CallSite) -> bool:
        """Whether it goes back in `order`. Every recursion has such a call."""
        return self.order[self.callee(call)] <= self.order[call.node.segment.graph.plain]

    def graph_of(self, place: Operation | Block | SSAValue) -> FlowGraph:
        """The graph that has an op, a block or a value. A function's op is in the one around it."""
        key, recent = id(place), self._recent
        if isinstance(place, SSAValue):
            found = recent if key in recent.value_numbers else self._by_value[key]
        elif isinstance(place, Block):
            found = recent if key in recent.segment_of else self._by_block[key]
        else:
            found = recent if key in recent.node_of else self._by_op[key]
        self._recent = found
        return found

    def __contains__(self, place: Operation | Block | SSAValue) -> bool:
        try:
            return self.graph_of(place) is not None
        except KeyError:
            return False

    @cached_property
    def _by_value(self) -> dict[int, FlowGraph]:
        return self._by_key("value_numbers")

    @cached_property
    def _by_block(self) -> dict[int, FlowGraph]:
        return self._by_key("segment_of")

    @cached_property
    def _by_op(self) -> dict[int, FlowGraph]:
        return self._by_key("node_of")

    def _by_key(self, table: str) -> dict[int, FlowGraph]:
        found: dict[int, FlowGraph] = {}
        for graph in self.graphs:
            found.update(dict.fromkeys(getattr(graph, table), graph))
        return found

    @cached_property
    def _callers(self) -> dict[FlowGraph, list[CallSite]]:
        found: dict[FlowGraph, list[CallSite]] = {}
        for graph in self.graphs:
            for call in graph.calls:
                found.setdefault(self.callee(call), []).append(call)
        return found

    @cached_property
    def _hidden(self) -> set[FlowGraph]:
        root, models = self.root, self.models
        return {
            graph
            for op, graph in self.functions.items()
            if (visibility := graph.declaration.visibility) != "public" and op is not root
            if (table := op.parent_op()) and hides(table, visibility, root, models)
            if op not in self.users
        }

    def after(self, changes: Changes | None, models: Models) -> CallGraph:
        """The call graph once the IR has been edited, in these places or else anywhere."""
        is_alike = models.index_sort is self.models.index_sort and self.root.parent is None
        if changes is None or not is_alike or not self._holders().isdisjoint(changes.ops):
            return CallGraph(self.root, models)
        kept: dict[Operation | None, FlowGraph] = {None: self.top, **self.functions}
        redefined = set(changes.ops)
        for op in self._edited(changes):
            graph = self.functions.get(op)
            if graph is None or not self._has_same_parameters(graph):
                redefined.add(op)
            if graph or op is self.root:
                kept.pop(op if graph else None, None)
        names = {symbol_name(op) for op in redefined}
        names.discard(None)
        for op, graph in list(kept.items()):
            if op in redefined or (names and _names_any(graph, names, redefined)):
                del kept[op]
        return CallGraph(self.root, models, kept)

    def _holders(self) -> set[Operation]:
        """The ops around functions, which may change what all in them means."""
        parents = {op.parent_op() for op in self.functions}
        return {self.root, *(x for op in parents if op for x in (op, *ancestors(op)))}

    def _edited(self, changes: Changes) -> Iterator[Operation]:
        """The ops around each change, as far as its function or the root."""
        seen: set[Operation] = set()
        for place in filter(None, changes.places):
            op = place.parent_op()
            while op is not None and op not in seen:
                seen.add(op)
                yield op
                op = None if op in self.functions else op.parent_op()

    def _has_same_parameters(self, graph: FlowGraph) -> bool:
        body = graph.op.regions[0].first_block if graph.op.regions else None
        is_same = body is not None and list(body.args) == list(graph.entry.values)
        return is_same and types_match(graph.entry.values, graph.declaration.argument_types)


def _names_any(graph: FlowGraph, names: set[str | None], symbols: set[Operation]) -> bool:
    """Whether a graph refers to one of `symbols`, or to any other of their `names`."""
    if any(call.callee in symbols or symbol_name(call.callee) in names for call in graph.calls):
        return True
    return not all(names.isdisjoint(path) for _, path in graph.references)
