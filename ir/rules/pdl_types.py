"""The types of a PDL pattern. One that it leaves open is every type that its ops allow."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import permutations, product

from xdsl.ir import Attribute

from ..adapter.nodes import dialect_of
from ..attributes import attribute_text
from ..models.literals import element_of
from ..semantics import Unsupported
from .expressions import Node, Op, Type
from .types import Types, common_integers, floats, integers, shaped_like, type_named, widths
from .variants import Lexicon

_I1 = type_named("i1")
_PROBES = Types("i32", "f32", "index", "i8", "f64")
_OTHERS = Types("index") | floats
_DOMAINS = (
    integers | floats,
    integers | floats,
    widths(1, 2, 3, 4, 7, 8, 16, 32, 64) | _OTHERS,
    common_integers | _OTHERS,
    common_integers | _OTHERS,
)
"""By the number of open types, since every combination of them is proved."""


class Cell:
    """A class of types that must be equal."""

    def __init__(self, name: str, type: Attribute | None = None, *, is_whole: bool = True) -> None:
        self.name, self.type = name, type
        self.is_whole = is_whole and type is not None
        """Otherwise only the element type is fixed."""
        self._parent = self

    @property
    def root(self) -> Cell:
        cell = self
        while cell._parent is not cell:
            cell = cell._parent
        return cell

    def unify(self, other: Cell) -> None:
        """Two types that are both given stay as they are."""
        first, second = self.root, other.root
        if second.type is None:
            second._parent = first
        elif first.type is None:
            first._parent = second


def constrain(op: Op, cells: Sequence[Cell], lexicon: Lexicon) -> None:
    """Unify the cells of an op's operands and results, as far as its meaning demands."""
    count = len(op.inputs)

    def fits(types: Sequence[Attribute]) -> bool:
        return bool(lexicon.variants(op, dialect_of(op.label), types[:count], types[count:]))

    if all(cell.root.type is not None for cell in cells) or len(cells) > 6:
        return
    if len(cells) == 2 and any(map(fits, permutations(_PROBES, 2))):
        return
    layouts = sorted(product((False, True), repeat=len(cells)), key=sum)
    for booleans, probe in product(layouts, _PROBES):
        if fits([_I1 if is_boolean else probe for is_boolean in booleans]):
            pairs = list(zip(cells, booleans, strict=True))
            shared = [cell for cell, is_boolean in pairs if not is_boolean]
            for cell, is_boolean in pairs:
                cell.unify(Cell("", _I1, is_whole=False) if is_boolean else shared[0])
            return


def check_shapes(
    cells: dict[Node, Cell], matched: Sequence[Node], replaced: Iterable[tuple[Node, Node]]
) -> None:
    """A proof is about one lane, and so would not notice a target of the wrong shape."""
    types = {node: x.root.type for node, x in cells.items() if x.root.is_whole and x.root.type}
    shapes = {node: shaped_like(type, _I1) for node, type in types.items()}
    for old, new in replaced:
        if old in shapes and new in shapes and shapes[old] != shapes[new]:
            have, want = (attribute_text(types[node]) for node in (new, old))
            raise Unsupported(f"the target has type {have}, and the source {want}")
    known = {shapes[node] for node in matched if node in shapes}
    for node, shape in shapes.items():
        if shape not in (known or {_I1}):
            raise Unsupported(f"nothing in the source is shaped like {attribute_text(types[node])}")


def declare(cells: dict[Node, Cell], matched: Sequence[Node], variables: dict[Cell, Type]) -> None:
    """Give each node its type, making a variable for each class of the source that is open."""
    for node in matched:
        cell = cells[node].root
        if cell.type is None:
            variables.setdefault(cell, Type(cell.name))
        elif cell.is_whole:
            node.whole_type = cell.type
    for node, cell in cells.items():
        type = cell.root.type
        node.type = variables.get(cell.root) if type is None else element_of(type)


def domain_for(count: int) -> Types:
    if count >= len(_DOMAINS):
        raise Unsupported(f"{count} independent types are too many to prove at")
    return _DOMAINS[count]
