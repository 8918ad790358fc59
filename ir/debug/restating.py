"""Putting records back into edited IR, as ops whose operands are in scope."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from functools import cache

from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue

from ..adapter.links import link_before, unlink
from ..adapter.nodes import op_name, ops_of
from ..dominance import Dominators, block_successors
from ..models import Models
from .records import Place, Record, is_fixed


def restate(records: Mapping[Place, Iterable[Record]], models: Models) -> None:
    scope = _Scope(models)
    stated: list[tuple[Operation, Record, SSAValue | None]] = []
    lost: set[Hashable] = set()
    for place, standing in records.items():
        op = place.last_op if isinstance(place, Block) else place
        if op is None or op.parent is None or op.parent.parent is None:
            # It went without the editor, so there is no place for a kill.
            lost.update(record.debug.variable for record in standing)
        else:
            stated += ((op, record, scope.shown(record, op)) for record in _last_of_each(standing))
    kept = {record.debug.variable for _, record, value in stated if value is not None} - lost
    made: list[tuple[Operation, Operation, list[SSAValue]]] = []
    for op, record, value in stated:
        debug = record.debug
        if debug.variable is None:
            made.append((op, record.op, []))
        elif debug.variable in kept and value is not None:
            made.append((op, record.op, [scope.usable(value, op)]))
        elif debug.variable in kept and debug.nothing and not debug.assignment:
            made.append((op, record.op, [scope.nothing(*debug.nothing, op)]))
    for op, template, operands in made:
        new = template if template.parent is None else _copy(template, models)
        new.operands = operands
        link_before(new, op)
    scope.place_constants()


def _last_of_each(records: Iterable[Record]) -> list[Record]:
    """With no op between them, a record hides an earlier one for the same bytes."""
    last: dict[Hashable, Record] = {}
    for record in records:
        key = (op_name(record.op), record.op.location, *record.op.properties.items())
        last.pop(key, None)
        last[key] = record
    return list(last.values())


def _copy(op: Operation, models: Models) -> Operation:
    named = dict(op.properties), dict(op.attributes)
    return models.factory.create(op_name(op), (), op.result_types, *named, location=op.location)


def _key(constant: Operation) -> Hashable:
    return op_name(constant), *constant.result_types, *constant.properties.items()


def _entry_around(op: Operation) -> Block:
    region = op.parent_region()
    assert region is not None and region.first_block is not None
    return region.first_block


class _Scope:
    """Which values can be used where. A constant that cannot is made at the region's start."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._positions = cache(lambda block: {op: i for i, op in enumerate(ops_of(block))})
        self._dominators = cache(lambda region: Dominators(region.first_block, block_successors))
        self._constants = cache(self._constants_of)
        self._firsts: dict[Operation, Block] = {}

    def shown(self, record: Record, op: Operation) -> SSAValue | None:
        """The value that a record before `op` can show."""
        value = None if record.is_stale else record.value
        if isinstance(value, OpResult) and is_fixed(value.op, self._models):
            nothing = record.debug.nothing
            return None if nothing and op_name(value.op) == nothing[0] else value
        return value if value is not None and self._sees(op, value) else None

    def _sees(self, op: Operation, value: SSAValue) -> bool:
        owner = value.owner
        home = owner if isinstance(owner, Block) else owner.parent
        siblings = owner.args if isinstance(owner, Block) else owner.results
        index = getattr(value, "index", 0)
        if home is None or home.parent is None or value not in siblings[index : index + 1]:
            return False
        user: Operation | None = op
        while user is not None and user.parent_region() is not home.parent:
            user = user.parent_op()
        if user is None or user.parent is None:
            return False
        if user.parent is not home:
            return self._dominators(home.parent).dominates(home, user.parent)
        positions = self._positions(home)
        return isinstance(owner, Block) or positions[owner] < positions[user]

    def _constants_of(self, entry: Block) -> dict[Hashable, Operation]:
        """Each by its key, and one of each name by that."""
        fixed = (op for op in ops_of(entry) if is_fixed(op, self._models))
        return {key: op for op in fixed for key in (_key(op), op_name(op))}

    def nothing(self, name: str, type: Attribute, op: Operation) -> SSAValue:
        """Any type will do, so one that the code has already costs no op."""
        constants = self._constants(_entry_around(op))
        if name not in constants:
            constants[name] = self._models.factory.create(name, (), (type,), location=op.location)
        return self.usable(constants[name].results[0], op)

    def usable(self, value: SSAValue, op: Operation) -> SSAValue:
        if not isinstance(value, OpResult) or self._sees(op, value):
            return value
        constants, key = self._constants(_entry_around(op)), _key(value.op)
        if key not in constants:
            constants[key] = _copy(value.op, self._models)
        (result,) = constants[key].results
        if not self._sees(op, result):
            self._firsts[constants[key]] = _entry_around(op)
        return result

    def place_constants(self) -> None:
        for constant, entry in self._firsts.items():
            if constant.parent is not None:
                unlink(constant)
            assert entry.first_op is not None
            link_before(constant, entry.first_op)
