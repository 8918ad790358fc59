"""Where each record stands and what it speaks of, as edits go on."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ..adapter.links import link_before, unlink
from ..adapter.nodes import ancestors, blocks_of, operands_of, ops_of, walk
from ..memory import view_chain
from ..models import AddressOf, Allocate, Copy, CopyBytes, FillBytes, Models, Store, StoreTensor
from .records import Place, Record, Subject, debug_of, is_fixed
from .restating import restate


class DebugRecords:
    """The editor reports its own edits. A transform adds what only it can know."""

    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self.is_holding = False
        self._records: dict[Place, deque[Record]] = {}
        self._subjects: dict[SSAValue, Subject] = {}
        self._readers: dict[SSAValue | Operation | None, list[Record]] = {}
        """The records that read memory, by the base of their buffer and again by function."""
        self._taken: list[tuple[Operation, Sequence[SSAValue], Operation]] = []
        """Each op that was taken out, with its operands and the op that followed it."""
        self._accounted: set[Operation] = set()
        self._assignments: dict[tuple[Record, range | None], Operation | None] = {}

    def take_out(self, root: Operation, models: Models) -> bool:
        """Also takes the constants that only debug ops use. Says whether there are any."""
        self._models = models
        for op in [op for op in walk(root) if not (op.results or op.regions) and op.next_op]:
            if (debug := debug_of(op, models)) is None:
                continue
            value = next(iter(operands_of(op)), None)
            record = Record(op, debug, self._subject(value))
            if value is not None and debug.reads_memory:
                for key in (view_chain(models, value).base, self._function_of(op)):
                    self._readers.setdefault(key, []).append(record)
            self._at(op).append(record)
            self._unlink(op)
        for value in self._subjects:
            if (
                isinstance(value, OpResult)
                and value.first_use is None
                and is_fixed(value.op, models)
            ):
                self._unlink(value.op)
        self.is_holding = bool(self._records)
        return self.is_holding

    def _unlink(self, op: Operation) -> None:
        if op.next_op is not None:
            self._taken.append((op, operands_of(op), op.next_op))
            self._hand_on(op)
            unlink(op)
            op.operands = ()

    def put_back(self, *, is_edited: bool) -> None:
        if is_edited:
            restate(self._records, self._models)
        else:
            for op, operands, following in reversed(self._taken):
                op.operands = operands
                link_before(op, following)
        self._reset()

    def _subject(self, value: SSAValue | None) -> Subject | None:
        return None if value is None else self._subjects.setdefault(value, Subject(value))

    def _function_of(self, op: Operation) -> Operation | None:
        return next((x for x in ancestors(op) if (m := self._models.of(x)) and m.function), None)

    def _at(self, place: Place) -> deque[Record]:
        return self._records.setdefault(place, deque())

    def _prepend(self, records: deque[Record] | None, place: Place) -> None:
        if not records:
            return
        later = self._at(place)
        if len(records) < len(later):
            later.extendleft(reversed(records))
        else:
            records.extend(later)
            self._records[place] = records

    def _hand_on(self, op: Operation) -> None:
        """`op` leaves its place, and its records stay there."""
        if (place := op.next_op or op.parent) is not None:
            self._prepend(self._records.pop(op, None), place)

    def moving(self, op: Operation, before: Operation) -> None:
        self._hand_on(op)
        if before in self._records and not is_fixed(op, self._models):
            self._prepend(self._records.pop(before), op)

    def splicing(self, block: Block, before: Operation, but_last: bool) -> None:
        self._prepend(self._records.pop(before, None), block.first_op or block)
        self._prepend(self._records.pop(block, None), before)
        if but_last and block.last_op is not None:
            self._prepend(self._records.pop(block.last_op, None), before)

    def replacing(self, replacements: Iterable[tuple[SSAValue, SSAValue]]) -> None:
        for old, new in replacements:
            if old is new:
                continue
            if (subject := self._subjects.pop(old, None)) is not None:
                other = self._subjects.setdefault(new, subject)
                subject.value = new if other is subject else other
            if readers := self._readers.pop(old, None):
                self._readers.setdefault(view_chain(self._models, new).base, []).extend(readers)

    def erasing(self, op: Operation) -> None:
        self.account_for(op, is_lost=True)
        self._hand_on(op)

    def account_for(self, op: Operation, *, is_lost: bool) -> None:
        """`op` is about to be erased. Unless what it writes and what its regions assign `is_lost`,
        that has been done in another way."""
        if not self.is_holding or op in self._accounted:
            return
        self._accounted.add(op)
        blocks = [block for region in op.regions for block in blocks_of(region)]
        model = self._models.of(op)
        if not is_lost or (model and model.function):
            self.discard(blocks)
        elif blocks:
            self.collapse(blocks, op)
        elif self._readers and not op.results:
            self._lose_write(op)

    def _lose_write(self, op: Operation) -> None:
        action = self._models.action(op)
        if isinstance(action, Copy | CopyBytes):
            buffer = action.target
        elif isinstance(action, Store | FillBytes | StoreTensor):
            buffer = action.buffer
        else:
            return
        base, origin, _ = view_chain(self._models, buffer)
        for record in self._readers.get(base, ()):
            record.is_stale = True
            self._at(op).extend(self._kills([record]) if record.debug.assignment else ())
        function = self._function_of(op)
        is_argument = isinstance(base.owner, Block) and base.owner.prev_block is None
        is_given = is_argument and base.owner.parent_op() is function
        if not is_given and not isinstance(origin, Allocate | AddressOf):
            # It may point at any of them.
            for record in self._readers.pop(function, ()):
                record.subject = None

    def forget(self, values: Iterable[SSAValue]) -> None:
        """These values stay, but may no longer be what they were."""
        for value in values:
            if (subject := self._subjects.pop(value, None)) is not None:
                subject.value = None

    def _take(self, blocks: Sequence[Block]) -> list[Record]:
        records: list[Record] = []
        for block in blocks if self.is_holding else ():
            ops = [inner for op in ops_of(block) for inner in walk(op)]
            self._accounted.update(ops)
            records += (x for place in (*ops, block) for x in self._records.pop(place, ()))
        return records

    def discard(self, blocks: Sequence[Block]) -> None:
        """The blocks never run."""
        self._take(blocks)

    def collapse(self, blocks: Sequence[Block], op: Operation) -> None:
        """The blocks are about to go, and code at `op` does their work in another way."""
        if records := self._take(blocks):
            self._at(op).extend([*_declarations(records), *self._kills(_assignments(records))])
        self.forget(argument for block in blocks for argument in block.args)

    def bypass(self, block: Block, target: Block) -> None:
        """A jump to `block`, which holds only a branch to `target`, is about to go straight on."""
        self.forget(block.args)
        branch, first = block.first_op, target.first_op
        if branch is None or first is None or branch not in self._records:
            return
        records = self._records.pop(branch)
        if block.args or not target.has_one_use():
            assignments = _assignments(records)
            self._records[branch] = deque(assignments)
            records = deque([*_declarations(records), *self._kills(assignments)])
        self._prepend(records, first)

    def _kills(self, records: Iterable[Record]) -> list[Record]:
        whole = (self._assignment(x, None) if x.debug.assignment else x.op for x in records)
        return [self._record(op, None) for op in dict.fromkeys(filter(None, whole))]

    def _record(self, op: Operation, value: SSAValue | None) -> Record:
        debug = debug_of(op, self._models)
        assert debug is not None, "an assignment must be a debug op"
        return Record(op, debug, self._subject(value))

    def _assignment(self, declaration: Record, part: range | None) -> Operation | None:
        if (declaration, part) not in self._assignments:
            found = declaration.debug.assignment and declaration.debug.assignment(part)
            self._assignments[declaration, part] = found and self._models.factory.create(
                found[0], properties=found[1], location=declaration.op.location
            )
        return self._assignments[declaration, part]

    def declarations(self, buffer: SSAValue) -> list[Record]:
        """Those of the variables that `buffer` holds. The caller will `assign` them instead."""
        readers = self._readers.pop(buffer, ())
        for record in readers:
            record.is_stale = True
        return [x for x in readers if x.debug.assignment and x.value is buffer]

    def assign(
        self,
        declarations: Sequence[Record],
        part: range | None,
        value: SSAValue | None,
        op: Operation,
        *,
        is_first: bool = False,
    ) -> None:
        """Say before `op` that these bytes of the variables, or all, have this value or none."""
        for declaration in declarations:
            if (made := self._assignment(declaration, part)) is None:
                records = self._kills([declaration])
            else:
                records = [self._record(made, value)]
            if is_first:
                self._prepend(deque(records), op)
            else:
                self._at(op).extend(records)


def _declarations(records: Iterable[Record]) -> list[Record]:
    return [record for record in records if record.debug.assignment]


def _assignments(records: Iterable[Record]) -> list[Record]:
    return [x for x in records if x.debug.variable is not None and not x.debug.assignment]
