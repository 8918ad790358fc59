"""The canonicalizer's worklist, which hears of each edit and queues what it may have enabled."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence

from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue

from ..adapter.nodes import Nested, blocks_of, operands_of, ops_of, run_nested, successors_of
from ..dominance import reachable_blocks
from ..editor import Listener
from ..models import Models

_MAX_PROMPT_OPERANDS = 8


class Survey:
    """The ops under a root, definitions first, and those that patterns must not look at."""

    def __init__(
        self, root: Operation, models: Models, skips: Callable[[Operation], bool] | None = None
    ) -> None:
        """`skips` is asked of each op with regions, which it may leave out with all in them."""
        self._models, self._skips = models, skips
        self.is_whole = True
        self.ops: list[Operation] = []
        self.unsafe: set[Operation] = set()
        """Those that may depend on themselves, which is valid in graphs and unreachable blocks, and
        those in a body that is fixed."""
        self._suspects: set[int] = set()
        """The `id` of each value of a graph that is not yet known to be free of cycles."""
        run_nested(self._regions(root, is_reachable=True))

    def _regions(self, owner: Operation, is_reachable: bool) -> Nested:
        model = self._models.of(owner)
        named = self._models.by_name(owner)
        is_reachable &= not (named and named.keeps_body)
        for region in owner.regions:
            blocks = blocks_of(region)
            reached = reachable_blocks(region) if blocks[1:] else blocks
            if len(blocks) == 1 and (model is None or model.symbol_table):
                self._suspects.update(id(x) for op in ops_of(blocks[0]) for x in op.results)
            for block in reached:
                yield self._block(block, is_reachable)
            for block in set(blocks).difference(reached) if len(reached) < len(blocks) else ():
                yield self._block(block, is_reachable=False)

    def _block(self, block: Block, is_reachable: bool) -> Nested:
        suspects, unsafe = self._suspects, self.unsafe
        for op in ops_of(block):
            if op.regions and self._skips and self._skips(op):
                self.is_whole = False
                continue
            count = len(unsafe)
            if is_reachable:
                self.ops.append(op)
            if op.regions:
                yield self._regions(op, is_reachable)
            if not is_reachable:
                unsafe.add(op)
            elif suspects:
                holds_suspect = bool(op.results) and len(unsafe) > count
                if holds_suspect or not suspects.isdisjoint(map(id, operands_of(op))):
                    unsafe.add(op)
                    suspects.update(map(id, op.results))
                else:
                    suspects.difference_update(map(id, op.results))


def _is_costly(op: Operation) -> bool:
    return bool(op.regions) or len(operands_of(op)) + len(successors_of(op)) > _MAX_PROMPT_OPERANDS


class Worklist(Listener):
    """Ops come in the order given, but one that an edit touches comes first.

    An op that is costly to look at, being wide or having regions, waits until the rest are done,
    so that many edits cost it one visit. Any other that is queued comes before its users, or a
    chain such as `((x + 1) + 2) + 3` would be simplified anew for each of its links.
    """

    def __init__(self, ops: Sequence[Operation], models: Models) -> None:
        self._models = models
        self._prompt = list(reversed(ops))
        self._deferred: deque[Operation] = deque()
        self._pending = set(map(id, ops))
        self._operands: dict[int, Sequence[SSAValue]] = {id(op): operands_of(op) for op in ops}
        """Those that each op had when it was last visited, or at the start."""
        self._released: list[SSAValue] = []
        """The values that have lost a use since the last visit."""
        self._yielded: set[int] = set()
        """The queued ops that have let their definers go first. In a cycle, that happens once."""

    def pop(self) -> Operation | None:
        while True:
            if self._released:
                self._push_unused()
            if not self._prompt and not self._deferred:
                return None
            op = self._prompt.pop() if self._prompt else self._deferred.popleft()
            if id(op) not in self._pending or self._yields_to_definers(op):
                continue
            self._pending.remove(id(op))
            if op.parent is not None:
                former = self._operands.get(id(op))
                if former is not operands_of(op):
                    self._operands[id(op)] = operands_of(op)
                    self._released += former or ()
                return op

    def _yields_to_definers(self, op: Operation) -> bool:
        if id(op) in self._yielded:
            self._yielded.remove(id(op))
            return False
        definers = [
            value.op
            for value in operands_of(op)
            if type(value) is OpResult
            and id(value.op) in self._pending
            and id(value.op) not in self._yielded
            and not _is_costly(value.op)
        ]
        if definers:
            # They stay where they were queued too, and are passed over there.
            self._yielded.add(id(op))
            self._prompt += (op, *definers)
        return bool(definers)

    def push(self, op: Operation) -> None:
        if id(op) not in self._pending:
            self._pending.add(id(op))
            (self._deferred if _is_costly(op) else self._prompt).append(op)

    def retry(self, op: Operation) -> None:
        """Visit at once an op that a pattern has just changed, unless it is queued already.

        If a function waited, each visit could find one more thing to do, and each costs its size.
        """
        if id(op) not in self._pending:
            self._pending.add(id(op))
            self._prompt.append(op)

    def inserted(self, op: Operation) -> None:
        self.push(op)

    def modified(self, op: Operation) -> None:
        self.push(op)
        if op.next_op is None:
            self._push_owner(op)

    def erased(self, op: Operation) -> None:
        self._released += operands_of(op)
        former = self._operands.pop(id(op), operands_of(op))
        if former is not operands_of(op):
            self._released += former
        self._push_owner(op)
        following = op.next_op
        if op.prev_op is None and following is not None and successors_of(following):
            self.push(following)

    def _push_unused(self) -> None:
        """Queue the op that defines, or passes, each value that has lost its last use."""
        for value in self._released:
            if value.first_use is not None:
                continue
            if type(value) is OpResult:
                self.push(value.op)
            elif type(value) is BlockArgument:
                if value.block.first_use is not None:
                    self.push(value.block.first_use.operation)
                elif value.block.first_op is not None:
                    self._push_owner(value.block.first_op)
        self._released.clear()

    def _push_owner(self, op: Operation) -> None:
        owner = op.parent_op()
        if owner is not None and id(owner) not in self._pending:
            model = self._models.of(owner)
            if model is not None and (model.control or model.terminates):
                self.push(owner)
