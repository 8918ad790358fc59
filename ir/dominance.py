"""Orders and dominators of any directed graph, without recursion.

Dominators follow Lengauer and Tarjan, "A fast algorithm for finding dominators in a flowgraph"
(1979), in its simple form, so that no shape of graph makes them quadratic.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

from xdsl.ir import Block, Region

from .adapter.nodes import blocks_of, successors_of

Vertex = TypeVar("Vertex", bound=Hashable)


def block_successors(block: Block) -> Sequence[Block]:
    last = block.last_op
    return () if last is None else successors_of(last)


def reverse_postorder(
    roots: Iterable[Vertex], successors: Callable[[Vertex], Sequence[Vertex]]
) -> list[Vertex]:
    """The vertices that `roots` reach, each before its successors except along back edges."""
    order: list[Vertex] = []
    seen: set[Vertex] = set()
    for root in roots:
        if root in seen:
            continue
        seen.add(root)
        # The last successor is explored first, which leaves the first one earliest in the order.
        path = [(root, reversed(successors(root)))]
        while path:
            for vertex in path[-1][1]:
                if vertex not in seen:
                    seen.add(vertex)
                    path.append((vertex, reversed(successors(vertex))))
                    break
            else:
                order.append(path.pop()[0])
    return order[::-1]


def reachable_blocks(region: Region) -> list[Block]:
    """Those that the entry leads to, in reverse postorder."""
    blocks = blocks_of(region)
    return reverse_postorder(blocks[:1], block_successors) if len(blocks) > 1 else blocks


class Dominators(Generic[Vertex]):
    """The dominator tree of the vertices that `root` reaches."""

    def __init__(self, root: Vertex, successors: Callable[[Vertex], Sequence[Vertex]]) -> None:
        vertices, parents, predecessors = _depth_first(root, successors)
        immediate = _immediate_dominators(parents, predecessors)
        self.parent: dict[Vertex, Vertex] = {}
        """The immediate dominator of each vertex but the root."""
        self.children: dict[Vertex, list[Vertex]] = {vertex: [] for vertex in vertices}
        sizes = [1] * len(vertices)
        for number in range(len(vertices) - 1, 0, -1):
            sizes[immediate[number]] += sizes[number]
        # A subtree is an interval of the tree's preorder, which makes `dominates` constant time.
        self._intervals = {root: range(len(vertices))}
        free = [1] * len(vertices)
        for number in range(1, len(vertices)):
            vertex, above = vertices[number], immediate[number]
            self.parent[vertex] = vertices[above]
            self.children[vertices[above]].append(vertex)
            self._intervals[vertex] = range(free[above], free[above] + sizes[number])
            free[number] = free[above] + 1
            free[above] += sizes[number]

    def reaches(self, vertex: Vertex) -> bool:
        return vertex in self._intervals

    def dominates(self, above: Vertex, below: Vertex) -> bool:
        """Whether every path to `below` meets `above`, as it does when there is no such path."""
        interval = self._intervals.get(below)
        return interval is None or interval.start in self._intervals.get(above, ())


def _depth_first(
    root: Vertex, successors: Callable[[Vertex], Sequence[Vertex]]
) -> tuple[list[Vertex], list[int], list[list[int]]]:
    numbers: dict[Vertex, int] = {}
    parents: list[int] = []
    predecessors: list[list[int]] = []
    pending = [(root, 0)]
    while pending:
        vertex, source = pending.pop()
        if vertex not in numbers:
            numbers[vertex] = len(parents)
            pending.extend((target, len(parents)) for target in reversed(successors(vertex)))
            parents.append(source)
            predecessors.append([])
        predecessors[numbers[vertex]].append(source)
    return list(numbers), parents, predecessors


def _immediate_dominators(parents: list[int], predecessors: list[list[int]]) -> list[int]:
    count = len(parents)
    semi, best, immediate = list(range(count)), list(range(count)), [0] * count
    ancestor = [-1] * count
    waiting: list[list[int]] = [[] for _ in parents]

    def lowest(vertex: int) -> int:
        """The vertex of least semidominator on the forest path above `vertex`."""
        path: list[int] = []
        step = vertex
        while ancestor[step] >= 0 and ancestor[ancestor[step]] >= 0:
            path.append(step)
            step = ancestor[step]
        for step in reversed(path):
            above = ancestor[step]
            if semi[best[above]] < semi[best[step]]:
                best[step] = best[above]
            ancestor[step] = ancestor[above]
        return best[vertex]

    for vertex in range(count - 1, 0, -1):
        semi[vertex] = min(semi[lowest(source)] for source in predecessors[vertex])
        waiting[semi[vertex]].append(vertex)
        parent = ancestor[vertex] = parents[vertex]
        for other in waiting[parent]:
            candidate = lowest(other)
            immediate[other] = candidate if semi[candidate] < semi[other] else parent
        waiting[parent].clear()
    for vertex in range(1, count):
        if immediate[vertex] != semi[vertex]:
            immediate[vertex] = immediate[immediate[vertex]]
    return immediate
