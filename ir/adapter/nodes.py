"""xDSL's ops: naming, walking and building them, without recursion and without its overheads."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any, TypeAlias

from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr, StringAttr, UnregisteredOp
from xdsl.ir import (
    Attribute,
    Block,
    Dialect,
    Operation,
    OpResult,
    Region,
    SSAValue,
    SSAValues,
    Use,
)

from .stock import LOADING, STOCK_DIALECTS

UNREGISTERED = UnregisteredOp.name
NAME_KEY = "op_name__"
"""The attribute in which xDSL keeps the name of an op that has no class."""

_new = object.__new__
_NO_VALUES: SSAValues[Any] = SSAValues()
_NATIVE_PROPERTIES = {
    "affine.linearize_index": "disjoint",
    "llvm.getelementptr": "noWrapFlags",
    **{f"llvm.{name}": "overflowFlags" for name in ("add", "sub", "mul", "shl", "trunc")},
}


operands_of: Callable[[Operation], SSAValues[SSAValue]] = attrgetter("_operands")
"""The operands as they are now. `op.operands` is a view that follows edits, and is slow to make."""
successors_of: Callable[[Operation], Sequence[Block]] = attrgetter("_successors")
operand_uses: Callable[[Operation], Sequence[Use]] = attrgetter("_operand_uses")
next_use: Callable[[Use], Use | None] = attrgetter("_next_use")
type_of: Callable[[SSAValue], Attribute] = attrgetter("_type")
"""`value.type` with no call into Python, for `map`."""
op_fields = attrgetter(
    "_next_op", "_operands", "results", "_successors", "regions", "properties", "attributes"
)
block_fields = attrgetter("_first_op", "_next_block", "_args")
region_fields = attrgetter("_first_block", "parent")
"""These three give all that leads from an object to the rest of the IR."""


def op_name(op: Operation) -> str:
    """The op's MLIR name, whether or not it has a Python class."""
    name = op.name
    return op.attributes[NAME_KEY].data if name == UNREGISTERED else name  # pyright: ignore


def is_of_other_version(op: Operation) -> bool:
    """Whether `op` was read in a shape that its dialect has only in another version."""
    return hasattr(op, "of_other_version")


def dialect_of(name: str) -> str:
    return name.partition(".")[0]


def get_property(op: Operation, name: str) -> Attribute | None:
    """An inherent attribute, which older IR keeps in the attribute dictionary."""
    found = op.properties.get(name)
    if found is None and name in op.attributes and not is_native(op_name(op), name):
        return op.attributes[name]
    return found


def is_native(op: str, name: str) -> bool:
    """Whether MLIR holds a property as plain data, and never takes it from the dictionary."""
    return _NATIVE_PROPERTIES.get(op) == name


def blocks_of(region: Region) -> list[Block]:
    blocks: list[Block] = []
    block = region._first_block
    while block is not None:
        blocks.append(block)
        block = block._next_block
    return blocks


def ops_of(block: Block) -> list[Operation]:
    ops: list[Operation] = []
    op = block._first_op
    while op is not None:
        ops.append(op)
        op = op._next_op
    return ops


def children_of(op: Operation) -> Iterator[Operation]:
    """The ops that are directly in its regions."""
    return (x for region in op.regions for block in blocks_of(region) for x in ops_of(block))


def walk(root: Operation) -> Iterator[Operation]:
    """`root` and every op inside it, in the order of the text."""
    pending = [root]
    while pending:
        op = pending.pop()
        yield op
        if not op.regions:
            continue
        for region in reversed(op.regions):
            block = region._last_block
            while block is not None:
                inner = block._last_op
                while inner is not None:
                    pending.append(inner)
                    inner = inner._prev_op
                block = block._prev_block


def region_owners(root: Operation) -> list[Operation]:
    """Those ops of `walk(root)` that have regions, at a third of its cost."""
    found, pending = [], [root] if root.regions else []
    while pending:
        found.append(op := pending.pop())
        for region in reversed(op.regions):
            block = region._last_block
            while block is not None:
                inner = block._last_op
                while inner is not None:
                    if inner.regions:
                        pending.append(inner)
                    inner = inner._prev_op
                block = block._prev_block
    return found


def values_in(root: Operation) -> Iterator[SSAValue]:
    """The results and block arguments of `root` and of every op inside it."""
    for op in walk(root):
        yield from op.results
        for region in op.regions:
            for block in blocks_of(region):
                yield from block._args


Nested: TypeAlias = "Iterator[Nested]"
"""A generator that yields its recursive calls instead of making them, so depth costs no stack."""


def run_nested(task: Nested) -> None:
    running = [task]
    while running:
        inner = next(running[-1], None)
        if inner is None:
            running.pop()
        else:
            running.append(inner)


def ancestors(op: Operation) -> Iterator[Operation]:
    """The ops around `op`, innermost first."""
    parent = op.parent_op()
    while parent is not None:
        yield parent
        parent = parent.parent_op()


def uses_of(used: SSAValue | Block) -> list[Use]:
    uses: list[Use] = []
    use = used.first_use
    while use is not None:
        uses.append(use)
        use = use._next_use
    return uses


class OpFactory:
    """Builds ops by name: of xDSL's class where one exists, else unregistered.

    One of xDSL's dialects is imported when an op of it is first asked for.
    """

    def __init__(self, dialects: Iterable[Dialect] = ()) -> None:
        self.dialects = tuple(dialects)
        """The plugins' own xDSL dialects, whose classes come before xDSL's."""
        self._classes = {op.name: op for dialect in self.dialects for op in dialect.operations}
        self._loaded: set[str] = set()
        self._apart: dict[str, type[Operation]] = {}
        self._names: dict[str, StringAttr] = {}

    def op_class(self, name: str) -> type[Operation]:
        if name not in self._classes:
            with LOADING:
                self._load(dialect_of(name))
                if name not in self._classes:
                    self._classes[name] = self._stand_in(name)
        return self._classes[name]

    def _load(self, dialect: str) -> None:
        if dialect in STOCK_DIALECTS and dialect not in self._loaded:
            for registered in STOCK_DIALECTS[dialect]().operations:
                if registered is not UnregisteredOp:
                    self._classes.setdefault(registered.name, registered)
            self._loaded.add(dialect)

    def _stand_in(self, name: str) -> type[Operation]:
        self._names[name] = StringAttr(name)
        return UnregisteredOp.with_name(name)

    def set_apart(self, op: Operation) -> None:
        """Make a new op one `is_of_other_version`. Its clones will be so too."""
        name = op_name(op)
        if name not in self._apart:
            base = UnregisteredOp.with_name(name)
            self._apart.setdefault(name, type(base.__name__, (base,), {"of_other_version": True}))
        op.__class__ = self._apart[name]
        op.attributes[NAME_KEY] = StringAttr(name)

    def create(
        self,
        name: str,
        operands: Sequence[SSAValue] = (),
        result_types: Sequence[Attribute] = (),
        properties: Mapping[str, Attribute] | None = None,
        attributes: Mapping[str, Attribute] | None = None,
        successors: Sequence[Block] = (),
        regions: Sequence[Region] = (),
        location: LocationAttr = UNKNOWN_LOC,
    ) -> Operation:
        """What `Operation.create` builds, at a third of its cost."""
        op = _new(self._classes.get(name) or self.op_class(name))
        uses: list[Use] = []
        for index, operand in enumerate(operands):
            following = operand.first_use
            operand.first_use = use = _new(Use)
            use._operation, use._index, use._prev_use, use._next_use = op, index, None, following
            if following is not None:
                following._prev_use = use
            uses.append(use)
        op._operands = SSAValues(operands) if operands else _NO_VALUES
        op._operand_uses = tuple(uses)
        results: list[OpResult] = []
        for index, result_type in enumerate(result_types):
            result = _new(OpResult)
            result._type, result.op, result.index = result_type, op, index
            # Fields added later would each cost the value a dictionary of its own.
            result.first_use = result._name = None
            results.append(result)
        op.results = SSAValues(results) if results else _NO_VALUES
        op.properties = dict(properties) if properties else {}
        op.attributes = dict(attributes) if attributes else {}
        op.location = location
        op.regions = tuple(regions)
        op.parent = op._next_op = op._prev_op = None
        if name in self._names:
            op.attributes[NAME_KEY] = self._names[name]
        if successors:
            op.successors = successors
        for region in regions:
            region.parent = op
        return op
