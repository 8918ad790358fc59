"""Turning a known value into a constant op, in the right dialect and only once.

The choice among the dialects that a constant carries ignores the order in which they joined:

1. those that the function already uses, a preferred one first and then by name;
2. failing that, if one of the others accepts: any dialect that the function uses, then that one.

A constant that carries no dialect comes from one that the function uses, else from a preferred one.
If all refuse, the value stays.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cached_property

from xdsl.ir import Attribute, Block, Operation, SSAValue

from .adapter.nodes import (
    NAME_KEY,
    ancestors,
    dialect_of,
    is_of_other_version,
    op_name,
    ops_of,
    walk,
)
from .attributes.numbering import Numbering
from .editor import Editor
from .models import Effect, Models, OpModel
from .models.literals import Literal, attribute_of
from .operands import is_rejected
from .pins import Pins
from .text import inherit_position, notes_on


def origin_of(model: OpModel, models: Models) -> tuple[frozenset[str], bool]:
    """The dialects of what an op of this model folds to, and whether they are distinct."""
    dialect = models.dialects.get(dialect_of(model.name))
    if dialect is None or dialect.materialize is None or model.foreign_constants:
        return frozenset(), bool(dialect and dialect.distinct)
    return frozenset((dialect.name,)), dialect.distinct


class Materializer:
    """Shares constants at the start of each function, and of each region that may be isolated.

    Use one for one run of a transform: it remembers which region each block was in.
    """

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._models = editor.models
        self._pools: dict[int, tuple[Block, _Pool]] = {}
        self._used: dict[int, frozenset[str]] = {}
        self._number = Numbering().number
        self.pins = Pins(editor.root, editor.models)

    def stand_in(
        self, value: SSAValue, literal: Literal, dialects: frozenset[str], *, near: Operation
    ) -> SSAValue | None:
        """The constant to replace `value` by, or None if its users need it as it is."""
        if is_rejected(value, literal, self._models) or self.pins.is_kept(value):
            return None
        return self.value(literal, value.type, dialects, near=near)

    def value(
        self, literal: Literal, type: Attribute, dialects: frozenset[str], *, near: Operation
    ) -> SSAValue | None:
        """A constant that `near` and the ops around it can use, or None if the value must stay."""
        pool = self._pool(near)
        if not pool.has_room:
            return None
        request = (dialects, literal, self._number(type))
        op = pool.answers.get(request)
        if op is None or op.parent is None:
            op = self._choose(pool, literal, type, dialects, near)
            if op is None:
                return None
            pool.answers[request] = op
        (result,) = op.results
        return result

    def adopt(self, op: Operation, literal: Literal) -> bool:
        """Offer an existing constant op for reuse. Says whether an equal one was there first."""
        if literal is None or (op.attributes and op.attributes.keys() != {NAME_KEY}):
            return False
        if not self._pool(op).has_room:
            return False
        (result,), constants = op.results, self._pool(op).constants
        key = (dialect_of(op_name(op)), literal, self._number(result.type))
        twin = constants.get(key)
        if twin is None or twin.parent is None:
            twin = constants[key] = op
        return twin is not op

    def deduplicate(self, op: Operation, literal: Literal) -> None:
        """Replace a constant op by an equal one that was adopted or made, if there is one."""
        if op.attributes.keys() <= {NAME_KEY}:
            pool, (result,) = self._pool(op), op.results
            twin = pool.constants.get((dialect_of(op_name(op)), literal, self._number(result.type)))
            if twin is not None and twin is not op and twin.parent is not None:
                self._editor.replace(op, self._lift(pool, twin).results)

    def share(self, op: Operation, literal: Literal) -> None:
        """Put a constant op among those that start its function, unless an equal one is there."""
        self.deduplicate(op, literal)
        if op.parent is None:
            return
        self.adopt(op, literal)
        pool, previous = self._pool(op), op.prev_op
        owner = pool.entry.parent_op()
        if op.parent is pool.entry and (previous is None or id(previous) in pool.lifted):
            pool.lifted[id(op)] = op
        elif owner is not None and self._models.of(owner) is not None:
            self._lift(pool, op)

    def is_at_hand(self, literal: Literal, type: Attribute, *, near: Operation) -> bool:
        """Whether `value`, given no dialects, finds one that the function already uses."""
        pool = self._pool(near)
        used = self._dialects_used(pool.entry) if pool.has_room else ()
        return any(self._build(name, literal, type) for name in self._ordinary(used))

    def _pool(self, op: Operation) -> _Pool:
        block = op.parent
        known = self._pools.get(id(block))
        if known is not None and known[1].entry.parent is not None:
            return known[1]
        crossed: list[Block] = []
        while id(block) not in self._pools:
            assert block is not None and block.parent is not None, "the op is in no region"
            crossed.append(block)
            entry, owner = block.parent.first_block, block.parent.parent
            if entry is not block:
                block = entry
            elif owner and owner is not self._editor.root and _is_open(owner, self._models):
                block = owner.parent
            else:
                self._pools[id(block)] = block, _Pool(block, self._has_room(block))
        pool = self._pools[id(block)][1]
        if pool.entry.parent is None:
            # Some pattern has dissolved the region.
            self._pools.clear()
            return self._pool(op)
        for inner in crossed:
            self._pools[id(inner)] = inner, pool
        return pool

    def _has_room(self, entry: Block) -> bool:
        """False in a body that is fixed, and where an op with no model holds only its like."""
        owner = entry.parent_op()
        if owner is not None and (named := self._models.by_name(owner)) and named.keeps_body:
            return False
        if owner is None or self._models.of(owner) is not None or entry.next_block is not None:
            return True
        own = dialect_of(op_name(owner))
        return any(self._models.of(x) or dialect_of(op_name(x)) != own for x in ops_of(entry))

    def _choose(
        self,
        pool: _Pool,
        literal: Literal,
        type: Attribute,
        dialects: frozenset[str],
        near: Operation,
    ) -> Operation | None:
        def provide(names: Iterable[str]) -> Operation | None:
            offers = (self._provide(pool, n, literal, type, near) for n in self._ranked(names))
            return next(filter(None, offers), None)

        # Mostly an op has folded in its own dialect, and the function need not be looked through.
        own = dialect_of(op_name(near))
        if len(dialects) == 1 and own in dialects:
            return self._provide(pool, own, literal, type, near)
        used = self._dialects_used(pool.entry)
        if found := provide(name for name in dialects if name in used):
            return found
        plugins = self._models.dialects
        preferred = [each.name for each in plugins.eager if each.preferred and not each.distinct]
        newcomers = [name for name in dialects or preferred if name not in used]
        if dialects and not any(self._build(name, literal, type) for name in newcomers):
            return None
        is_distinct = any(name in plugins and plugins[name].distinct for name in dialects)
        return provide(() if is_distinct else self._ordinary(used)) or provide(newcomers)

    def _ordinary(self, names: Iterable[str]) -> list[str]:
        """Those dialects whose constants may stand in for another's."""
        plugins = self._models.dialects
        return [name for name in names if name in plugins and not plugins[name].distinct]

    def _provide(
        self, pool: _Pool, dialect: str, literal: Literal, type: Attribute, near: Operation
    ) -> Operation | None:
        key = (dialect, literal, self._number(type))
        op = pool.constants.get(key)
        if op is None or op.parent is None:
            op = self._build(dialect, literal, type)
            if op is None:
                return None
            inherit_position(op, near)
            pool.constants[key] = op
        return self._lift(pool, op)

    def _ranked(self, names: Iterable[str]) -> list[str]:
        plugins = self._models.dialects
        return sorted(
            names, key=lambda name: (not (name in plugins and plugins[name].preferred), name)
        )

    def _dialects_used(self, entry: Block) -> frozenset[str]:
        """The dialects of the function around `entry`, when it was first asked about."""
        scope = entry.parent_op()
        while scope is not None and scope is not self._editor.root:
            model = self._models.of(scope)
            if model and (model.function or model.symbol_table):
                break
            scope = scope.parent_op()
        assert scope is not None, "the block is outside the editor's root"
        if id(scope) not in self._used:
            self._used[id(scope)] = frozenset(map(dialect_of, set(map(op_name, walk(scope)))))
        return self._used[id(scope)]

    def _build(self, name: str, literal: Literal, type: Attribute) -> Operation | None:
        value = attribute_of(literal, self._models.layout(type), type)
        plugin = self._models.dialects.get(name)
        if value is None or plugin is None or plugin.materialize is None:
            return None
        op = plugin.materialize(self._models.factory, value, type)
        return (
            None
            if op is None or (not plugin.preferred and op_name(op) in self._of_other_version)
            else op
        )

    @cached_property
    def _of_other_version(self) -> set[str]:
        """The ops that the file has in another shape, so that its MLIR would refuse ours."""
        module = [self._editor.root, *ancestors(self._editor.root)][-1]
        ops = walk(module) if notes_on(module) else ()
        return {op_name(op) for op in ops if is_of_other_version(op)}

    def _lift(self, pool: _Pool, op: Operation) -> Operation:
        """Put `op` where it dominates the whole region."""
        if id(op) not in pool.lifted:
            pool.lifted[id(op)] = op
            first = pool.entry.first_op
            assert first is not None
            self._editor.insert(op, before=first)
        return op


def _is_open(op: Operation, models: Models) -> bool:
    """Whether an op's regions surely see the values around it, and run where the op does."""
    model = models.of(op)
    if model is None or model.keeps_body:
        return False
    return bool(model.control or (model.meaning and models.effects(op, model) != Effect.ANY))


class _Pool:
    def __init__(self, entry: Block, has_room: bool) -> None:
        self.entry = entry
        self.has_room = has_room
        self.constants: dict[Hashable, Operation] = {}
        self.answers: dict[Hashable, Operation] = {}
        self.lifted: dict[int, Operation] = {}
