"""Whether two pieces of IR say the same thing, as far as their structure shows."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from itertools import zip_longest

from xdsl.ir import Operation

from ...ir.adapter.nodes import blocks_of, op_name, operands_of, ops_of, successors_of, walk
from ...ir.attributes import attribute_text
from ...ir.models import Models


def header_of(op: Operation, *, without: Collection[str] = ()) -> tuple[Hashable, ...]:
    """All of an op but its regions, which values it uses, and the attributes named."""
    items = (x for x in (*op.properties.items(), *op.attributes.items()) if x[0] not in without)
    named = sorted(items, key=lambda item: item[0])
    types = (
        tuple(attribute_text(x.type) for x in values) for values in (operands_of(op), op.results)
    )
    return op_name(op), *((name, attribute_text(value)) for name, value in named), *types


def is_same(one: Iterable[Operation], other: Iterable[Operation]) -> bool:
    """Whether two lists of ops differ at most in locations and the names of values and blocks."""
    return all(x == y for x, y in zip_longest(_structure(one), _structure(other), fillvalue=...))


def _structure(roots: Iterable[Operation]) -> Iterator[object]:
    numbers: dict[int, int] = {}
    number: Callable[[object], int] = lambda x: numbers.setdefault(id(x), len(numbers))  # noqa: E731

    def numbered(items: Sequence[object]) -> tuple[int, ...]:
        return tuple(map(number, items))

    for root, op in ((x, inner) for x in roots for inner in walk(x)):
        owner = None if op is root else number(op.parent)
        yield header_of(op), owner, *map(numbered, (operands_of(op), op.results, successors_of(op)))
        for region in op.regions:
            yield numbered(blocks_of(region))
            for block in blocks_of(region):
                yield [(number(x), attribute_text(x.type)) for x in block.args]


def initialise_alike(ours: tuple[Operation, Models], theirs: tuple[Operation, Models]) -> bool:
    """Whether two globals differ at most in how their regions order, share or leave unused the
    constants and members of their initial value."""
    if header_of(ours[0]) != header_of(theirs[0]):
        return False
    numbers: dict[Hashable, int] = {}
    found = _computed(*ours, numbers)
    return found is not None and found == _computed(*theirs, numbers)


def _computed(symbol: Operation, models: Models, numbers: dict[Hashable, int]) -> set[int] | None:
    """The value numbers of the terminator, and of each op that could go wrong even if unused."""
    blocks = [block for region in symbol.regions for block in blocks_of(region)]
    if len(blocks) != 1 or blocks[0].args:
        return None
    values: dict[int, tuple[int, int]] = {}
    found: set[int] = set()
    for op in ops_of(blocks[0]):
        model, operands = models.of(op), tuple(values.get(id(x)) for x in operands_of(op))
        if model is None or op.regions or None in operands or models.effects(op, model):
            return None
        if model.freezes and operands:
            return None
        number = numbers.setdefault((header_of(op), operands), len(numbers))
        values.update((id(x), (number, position)) for position, x in enumerate(op.results))
        if op.next_op is None or (operands and not model.part):
            found.add(number)
    return found
