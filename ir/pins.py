"""The values that must stay as they are, for the sake of the buffers that tensors will be given.

Bufferization turns a constant into a read-only global, and copies a tensor that is constant or
shared before an op updates it. That fails where an op needs the very buffer, which its `Edits.pins`
says, and where a caller updates what a function returns: each result of a call is taken to be a
buffer of its own that may be written.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from xdsl.dialects.builtin import TensorType, UnrankedTensorType
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue

from .adapter.nodes import ancestors, blocks_of, operands_of, ops_of, walk
from .models import Models, OpModel
from .semantics import Elementwise, Structured
from .symbols import symbol_name

_TENSORS = (TensorType, UnrankedTensorType)


def _tensors(values: Iterable[SSAValue]) -> list[SSAValue]:
    return [value for value in values if type(value.type) in _TENSORS]


def has_tensors(types: Iterable[Attribute]) -> bool:
    return any(type(each) in _TENSORS for each in types)


class Pins:
    """Use one for one run of a transform. It reads the module when first asked about a tensor."""

    def __init__(self, root: Operation, models: Models) -> None:
        self._root, self._models = root, models
        self._links: dict[Block | None, Collection[SSAValue]] = {None: ()}

    def is_kept(self, value: SSAValue) -> bool:
        """Whether no constant may replace `value`, nor an operand that is simpler."""
        if type(value.type) in _TENSORS and value in self._buffers.own:
            return True
        block = value.op.parent if type(value) is OpResult else value.owner
        if block not in self._links:
            self._links[block] = self._linked(block)  # pyright: ignore[reportArgumentType]
        return value in self._links[block]  # pyright: ignore[reportArgumentType]

    def is_exclusive(self, op: Operation) -> bool:
        """Whether `op` must give a tensor that has no more users than now."""
        return any(value in self._buffers.own for value in _tensors(op.results))

    @cached_property
    def _buffers(self) -> _Buffers:
        return _Buffers([self._root, *ancestors(self._root)][-1], self._models)

    def _linked(self, block: Block) -> Collection[SSAValue]:
        """The pinned arguments of `block`, and what it computes from them."""
        owner = block.parent_op()
        model = owner and self._models.of(owner)
        if owner is None or model is None or model.meaning is None:
            return ()
        found = {x for x in self._models.edits(owner).pins if x.owner is block}
        for op in ops_of(block) if found else ():
            if any(not found.isdisjoint(operands_of(inner)) for inner in walk(op)):
                found.update(op.results)
        return found


class _Buffers:
    """Goes back from the uses that need a buffer, through all that may be a view of it."""

    def __init__(self, top: Operation, models: Models) -> None:
        self._models = models
        self._functions: dict[str | None, list[Operation]] = defaultdict(list)
        users: list[tuple[Operation, OpModel | None]] = []
        has_calls = False
        for op in walk(top):
            model = models.of(op)
            if model and model.function:
                self._functions[symbol_name(op)].append(op)
            if _tensors((*operands_of(op), *op.results)):
                users.append((op, model))
            has_calls |= bool(model and model.call and _tensors(op.results))
        pinned = [x for op, _ in users for x in models.edits(op).pins]
        updated = [x for user in users if has_calls for x in self._updated(*user)]
        returned = [x for y in self._sources(updated, through_calls=False) for x in self._given(y)]
        self.own = self._sources(pinned + returned, through_calls=True)
        """The tensors whose buffer an op needs for itself, or a caller may update in place."""

    def _updated(self, op: Operation, model: OpModel | None) -> Sequence[SSAValue]:
        """The operands whose buffers `op` may write to."""
        operands = operands_of(op)
        if model and type(model.meaning) is Structured and (found := self._destinations(op)):
            return [operands[position] for position in found]
        only_reads = model and (model.returns or type(model.meaning) is Structured)
        return () if only_reads else operands

    def _destinations(self, op: Operation) -> Collection[int]:
        from .spaces import space_of
        from .spaces.dependence import destinations

        space = space_of(op, self._models)
        return range(len(operands_of(op))) if space is None else destinations(space)

    def _given(self, value: SSAValue) -> Iterator[SSAValue]:
        """For the result of a call, what its callee returns there."""
        model = self._models.of(value.op) if type(value) is OpResult else None
        if model and model.call and type(value) is OpResult:
            callee = model.call(value.op).callee
            for function in self._functions[callee[-1]] if isinstance(callee, tuple) else ():
                for end in _terminators(function):
                    yield from operands_of(end)[value.index : value.index + 1]

    def _sources(self, values: Iterable[SSAValue], *, through_calls: bool) -> set[SSAValue]:
        found: set[SSAValue] = set()
        passed: set[Operation | None] = {None}
        pending = _tensors(values)
        while pending:
            if (value := pending.pop()) in found:
                continue
            found.add(value)
            pending += _tensors(self._given(value) if through_calls else ())
            is_result = type(value) is OpResult
            owner = value.op if is_result else value.owner.parent_op()
            if owner not in passed and owner is not None:
                passed.add(owner)
                pending += _tensors(self._viewed(owner))
        return found

    def _viewed(self, op: Operation) -> Sequence[SSAValue]:
        """What the results of `op` and the arguments of its blocks may share a buffer with."""
        model, ends = self._models.of(op), _terminators(op)
        if model and model.function:
            return [x for end in ends if end.successors for x in operands_of(end)]
        if model and isinstance(model.meaning, Elementwise):
            return operands_of(op) if "select" in model.meaning.primitives else ()
        if model and model.meaning and not self._only_moves(op):
            return ()
        return [x for each in (op, *ends) for x in operands_of(each)]

    def _only_moves(self, op: Operation) -> bool:
        """An op that updates a tensor gives a copy, if that tensor must not change."""
        from .spaces import space_of
        from .spaces.steps import Compute

        space = space_of(op, self._models)
        if space is None:
            return True
        computes = space.runs or Compute in map(type, space.all_steps)
        return not (computes or self._destinations(op))


def _terminators(op: Operation) -> list[Operation]:
    return [x.last_op for region in op.regions for x in blocks_of(region) if x.last_op]
