"""The editor: the one way in which transforms change IR.

It tells listeners apart what is *modified in place*, *replaced* and *erased*, and it keeps a
journal, from which analyses know which functions to solve again.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from xdsl.ir import (
    Attribute,
    Block,
    BlockArgument,
    Operation,
    OpResult,
    Region,
    SSAValue,
    SSAValues,
)

from .adapter.links import (
    drop_uses,
    link_before,
    move_uses,
    set_arguments,
    set_type,
    swap_operands,
    unlink,
)
from .adapter.nodes import ancestors, op_name, operands_of, ops_of, uses_of, walk
from .cloning import SymbolNames, copy_of
from .debug import DebugRecords
from .models import Edits, Models
from .models.jumps import may_convert
from .models.situated import are_plain
from .operands import mend_operands
from .revision import Changes, Journal, revision_of
from .signatures import TYPE, following, signature_of, type_of_function
from .text.positions import inherit_position, was_read


class Listener:
    """Override what you want to hear."""

    def inserted(self, op: Operation) -> None:
        """`op` is new, or has moved."""

    def modified(self, op: Operation) -> None:
        """`op` stays, with other operands, successors, properties or types."""

    def replacing(self, op: Operation, values: Sequence[SSAValue]) -> None:
        """`op` is about to give its users to `values` and be erased. It still has them."""

    def erased(self, op: Operation) -> None:
        """`op` is about to go. It still has its operands, and this is said of nested ops too."""


def until_settled(editor: Editor, sweep: Callable[[], None]) -> None:
    """Call `sweep` until it makes no edit. Its stale facts are free to go when it returns."""
    count = None
    while editor.revision.count != count:
        count = editor.revision.count
        sweep()


class Editor:
    """An op that has been erased, or was inside one, has no `parent`."""

    def __init__(self, root: Operation, models: Models) -> None:
        self.root = root
        self._models = models
        self.listeners: list[Listener] = []
        self.revision = revision_of(root)
        self.journal = Journal(self.revision)
        self.debug = DebugRecords()
        self._symbols = SymbolNames()
        # New ops are made like the others, so that equal ops have equal properties.
        is_ours = any(map(was_read, (root, *ancestors(root))))
        self._complete = models.syntax.as_read if is_ours else models.syntax.for_class

    @cached_property
    def models(self) -> Models:
        return self._models.within(self.root)

    @cached_property
    def pinned(self) -> set[Operation]:
        """The ops around one that `pins_blocks`."""
        return {x for op in walk(self.root) if self._pins(op) for x in ancestors(op)}

    def _pins(self, op: Operation) -> bool:
        if self.models.of(op) is not None:
            return not op.regions and self.models.edits(op).pins_blocks
        # An attribute that takes its model from an op does not loosen its block.
        known = self.models.by_name(op)
        return known is not None and isinstance(known.edits, Edits) and known.edits.pins_blocks

    def resurvey(self, changes: Changes | None = None) -> None:
        """Read `models`, `pinned` and symbols anew, after edits that may have bypassed the editor.

        `changes` names the functions that they were in, if that is known.
        """
        vars(self).pop("pinned", None)
        self._symbols = SymbolNames()
        functions = [] if changes is None else [x.parent_op() for x in changes.places if x]
        is_plain = changes is not None and vars(self).get("models") is self._models
        if not (is_plain and are_plain(self._models, filter(None, functions))):
            vars(self).pop("models", None)

    def create(
        self,
        name: str,
        operands: Sequence[SSAValue] = (),
        result_types: Sequence[Attribute] = (),
        properties: Mapping[str, Attribute] | None = None,
        *,
        before: Operation,
        attributes: Mapping[str, Attribute] | None = None,
        successors: Sequence[Block] = (),
        regions: Sequence[Region] = (),
    ) -> Operation:
        """Insert a new op ahead of `before`, whose source position it takes."""
        given = self._complete(name, properties or {})
        op = self.models.factory.create(
            name, operands, result_types, given, attributes, successors, regions
        )
        inherit_position(op, before)
        self.insert(op, before=before)
        mend_operands(self, op)
        return op

    def clone(
        self, op: Operation, *, before: Operation, mapping: dict[Any, Any] | None = None
    ) -> Operation:
        """Insert a deep copy of `op` ahead of `before`. A symbol whose name is taken gets another.

        The copy uses what `mapping` gives for a value or a block from outside `op`, and `mapping`
        gains the copy of each op, block and value. Listeners hear of the nested ops too.
        """
        if before.parent is None:
            raise ValueError("the op to insert before is in no block")
        originals = list(walk(op))
        copy = copy_of(op, {} if mapping is None else mapping)
        copies = list(walk(copy))
        self._symbols.set_apart(copy, before.parent)
        if "pinned" in vars(self) and any(map(self._pins, originals)):
            del self.pinned
        self.insert(copy, before=before)
        for inner in copies[1:]:
            self.journal.touch(inner)
            for listener in self.listeners:
                listener.inserted(inner)
        for new, old in zip(copies, originals, strict=True):
            mend_operands(self, new, operands_of(old))
        return copy

    def insert(self, op: Operation, *, before: Operation) -> None:
        """Put a new op ahead of `before`, or move an op there."""
        if op is before:
            return
        if self.debug.is_holding:
            self.debug.moving(op, before)
        self._link(op, before)

    def splice(self, block: Block, *, before: Operation, but_last: bool = False) -> None:
        """Move the ops of `block` ahead of `before`, where they run just as they did."""
        if self.debug.is_holding:
            self.debug.splicing(block, before, but_last)
        for op in ops_of(block)[: -1 if but_last else None]:
            self._link(op, before)

    def _link(self, op: Operation, before: Operation) -> None:
        pinned = vars(self).get("pinned")
        if pinned is not None and (op in pinned or self._pins(op)):
            del self.pinned
        if op.parent is not None:
            self.journal.touch(op)
            unlink(op)
        link_before(op, before)
        self._symbols.notice(op)
        self.journal.touch(op)
        for listener in self.listeners:
            listener.inserted(op)

    def modify(
        self,
        op: Operation,
        *,
        operands: Sequence[SSAValue] | None = None,
        successors: Sequence[Block] | None = None,
        properties: Mapping[str, Attribute | None] | None = None,
    ) -> None:
        """Change `op` in place; None removes a property. Alone, report a change made to it."""
        former = operands_of(op)
        if operands is not None:
            op.operands = operands
        if successors is not None:
            op.successors = successors
        for name, value in (properties or {}).items():
            holder = op.attributes if name in op.attributes else op.properties
            if value is None:
                holder.pop(name, None)
            else:
                holder[name] = value
        if properties:
            op.properties = self._complete(op_name(op), op.properties)
        self._symbols.notice(op)
        if operands is not None:
            mend_operands(self, op, former)
        self.journal.touch(op)
        for listener in self.listeners:
            listener.modified(op)

    def set_type(self, value: SSAValue, type: Attribute) -> None:
        """Give `value` another type. Its owner and its users are modified.

        The type of a function that takes or returns it follows. The caller retypes whatever else
        must agree with it, such as the results of calls and the arguments that jumps give it to.
        """
        if not isinstance(type, Attribute):
            raise TypeError(f"expected a type, such as parse_type gives, but got {type!r}")
        if type == value.type:
            return
        functions = following(value, type, self._models)
        self.debug.forget((value,))
        set_type(value, type)
        owner = value.owner
        if isinstance(owner, Block):
            self.journal.touch_place(owner)
            owner = owner.parent_op()
        users = [use.operation for use in uses_of(value)]
        changed = dict.fromkeys(filter(None, (owner, *users, *functions)))
        # Whether a plugin's jump makes a copy depends on its types.
        near = filter(None, (*changed, *(op.parent_op() for op in changed)))
        if any((x := self._models.of(op)) and may_convert(x, self._models) for op in near):
            self.resurvey()
        for op in changed:
            self.modify(op, properties={TYPE: functions[op]} if op in functions else None)

    def set_signature(
        self,
        function: Operation,
        argument_types: Sequence[Attribute] | None = None,
        result_types: Sequence[Attribute] | None = None,
    ) -> None:
        """Change a function's type and nothing else, as for one with no body. None keeps a part."""
        if (old := signature_of(function, self._models)) is None:
            raise ValueError(f"'{op_name(function)}' is not a function")
        new = old._replace(
            argument_types=old.argument_types if argument_types is None else argument_types,
            result_types=old.result_types if result_types is None else result_types,
        )
        self.modify(function, properties={TYPE: type_of_function(function, new)})

    def replace_uses(self, replacements: Iterable[tuple[SSAValue, SSAValue]]) -> None:
        """For each pair, give the users of the first value the second. They are modified."""
        if self.debug.is_holding:
            replacements = list(replacements)
            self.debug.replacing(replacements)
        users = move_uses(replacements)
        for op, operands in users:
            mend_operands(self, op, swap_operands(op, operands))
            self.journal.touch(op)
        for listener in self.listeners:
            for op, _ in users:
                listener.modified(op)

    def replace(self, op: Operation, values: Sequence[SSAValue]) -> None:
        """Give the users of `op` one value for each of its results, and erase it."""
        for listener in self.listeners:
            listener.replacing(op, values)
        self.replace_uses(zip(op.results, values, strict=True))
        self.erase(op)

    def erase(self, op: Operation) -> None:
        """Erase an op whose results are unused."""
        for result in op.results:
            if result.first_use is not None:
                raise ValueError("an op whose result is still used cannot be erased")
        self.erase_all((op,))

    def erase_all(self, ops: Iterable[Operation]) -> None:
        """Erase ops whose users will be erased or given other values, as in a dead cycle."""
        for op in ops:
            if op.parent is None:
                continue
            if self.debug.is_holding:
                self.debug.erasing(op)
            doomed = list(walk(op)) if op.regions else (op,)
            for listener in self.listeners:
                for inner in doomed:
                    listener.erased(inner)
            self.journal.touch(op)
            unlink(op)
            for inner in doomed:
                drop_uses(inner)
                inner.parent = None

    def erase_blocks(self, blocks: Sequence[Block]) -> None:
        """Erase blocks that only each other branch to and use."""
        self.debug.discard(blocks)
        self.erase_all([op for block in blocks for op in ops_of(block)])
        for block in blocks:
            assert block.parent is not None, "the block has been erased"
            self.journal.touch_place(block.parent)
            block.parent.detach_block(block)

    def erase_arguments(self, block: Block, positions: Collection[int]) -> None:
        """Erase unused arguments. The caller stops the block's predecessors passing them."""
        set_arguments(block, [arg for arg in block.args if arg.index not in positions])
        for index, argument in enumerate(block.args):
            argument.index = index
        self.journal.touch_place(block)

    def add_values(self, owner: Operation | Block, types: Sequence[Attribute]) -> list[SSAValue]:
        """Append results to an op or arguments to a block. The caller has them given values."""
        if isinstance(owner, Block):
            self.journal.touch_place(owner)
            arguments = [BlockArgument(x, owner, i) for i, x in enumerate(types, len(owner.args))]
            set_arguments(owner, [*owner.args, *arguments])
            return [*arguments]
        self.journal.touch(owner)
        results = [OpResult(x, owner, i) for i, x in enumerate(types, len(owner.results))]
        owner.results = SSAValues([*owner.results, *results])
        return [*results]

    def erase_results(self, op: Operation, positions: Collection[int]) -> None:
        """Erase unused results. The caller stops the op's regions or callee giving them."""
        op.results = SSAValues([result for result in op.results if result.index not in positions])
        for index, result in enumerate(op.results):
            result.index = index
        self.journal.touch(op)

    def split_block(self, op: Operation, argument_types: Sequence[Attribute]) -> Block:
        """Move the ops after `op` to a new block. The caller ends the old one with a branch."""
        head, tail = op.parent, Block(arg_types=argument_types)
        assert head is not None and head.parent is not None, "the op has been erased"
        head.parent.insert_block_after(tail, head)
        while op.next_op is not None:
            tail.add_op(head.detach_op(op.next_op))
        self.journal.touch_place(head)
        return tail

    def move_blocks(
        self, blocks: Sequence[Block], region: Region, *, before: Block | None = None
    ) -> None:
        """Move blocks into `region`, ahead of `before` or else to its end."""
        for block in blocks:
            if block.parent is not None:
                self.journal.touch_place(block.parent)
                block.parent.detach_block(block)
            if before is None:
                region.add_block(block)
            else:
                region.insert_block_before(block, before)
            self.journal.touch_place(region)

    def inline(self, block: Block, arguments: Sequence[SSAValue], *, before: Operation) -> None:
        """Move all of a block's ops ahead of `before`, and erase the block."""
        self.replace_uses(zip(block.args, arguments, strict=True))
        self.splice(block, before=before)
        self.erase_blocks([block])
