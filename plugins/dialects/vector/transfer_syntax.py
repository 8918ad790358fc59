"""The custom forms of vector's transfers, which leave unsaid what follows from their types."""

from __future__ import annotations

from xdsl.dialects.builtin import AffineMapAttr, MemRefType, TensorType, VectorType, i1
from xdsl.ir import Attribute
from xdsl.ir.affine import AffineConstantExpr, AffineDimExpr, AffineMap

from ....ir.attributes import integer_attr
from ....ir.text import Reader, Unwritable, Writer
from ....ir.text.forms import (
    INDEX,
    Attributes,
    Reading,
    Writing,
    array_of,
    element_type,
    form,
    require,
)
from ..common.syntax import types_of
from .shapes import dimensions_of, vector_of

_MAP, _IN_BOUNDS = "permutation_map", "in_bounds"


def _minor_identity(base: Attribute, vector: Attribute) -> Attribute | None:
    """The map that lays the vector along the last dimensions, if there are enough of them."""
    if not isinstance(base, MemRefType | TensorType) or not isinstance(vector, VectorType):
        return None
    rank, moved = len(base.shape), len(vector.shape) - len(dimensions_of(base.element_type))
    if not 0 <= moved <= rank:
        return None
    return AffineMapAttr(AffineMap(rank, 0, tuple(map(AffineDimExpr, range(rank - moved, rank)))))


def _none_in_bounds(permutation: AffineMap) -> Attribute:
    return array_of([integer_attr(0, i1)] * len(permutation.results))


def _mask_type(base: Attribute, vector: Attribute, permutation: AffineMap) -> Attribute | None:
    """A mask has the vector's dimensions in the order of the base's, without the broadcast ones."""
    dimensions, results = dimensions_of(vector), permutation.results
    is_simple = all(isinstance(each, AffineDimExpr | AffineConstantExpr) for each in results)
    if isinstance(element_type(base), VectorType) or len(dimensions) != len(results):
        return None
    pairs = reversed(list(zip(results, dimensions, strict=True)))
    placed = {each.position: size for each, size in pairs if isinstance(each, AffineDimExpr)}
    sizes = [placed[position] for position in sorted(placed)] or [(1, False)]
    return vector_of(i1, sizes) if is_simple else None


def _is_transfer(base: Attribute, vector: Attribute) -> bool:
    return isinstance(base, MemRefType | TensorType) and isinstance(vector, VectorType)


class _Tail(Attributes):
    """`{in_bounds = [true]} : memref<?xf32>, vector<4xf32>`, with the types in a given order."""

    def __init__(self, *order: str, results: str) -> None:
        super().__init__()
        self._order, self.results = order, (results,)

    def read(self, reader: Reader, reading: Reading) -> None:
        super().read(reader, reading)
        reader.expect(":")
        start, types = reader.offset, reading.types
        types[self._order[0]] = [reader.type()]
        reader.expect(",")
        types[self._order[1]] = [reader.type()]
        (base,), (vector,) = types["base"], types["vector"]
        if not _is_transfer(base, vector):
            reader.fail("a transfer is between a vector and a ranked memref or tensor", start)
        permutation = reading.attributes.get(_MAP, _minor_identity(base, vector))
        if not isinstance(permutation, AffineMapAttr):
            reader.fail(f"a transfer between these types needs an affine map as its {_MAP}", start)
        reading.properties |= {_MAP: permutation, _IN_BOUNDS: _none_in_bounds(permutation.data)}
        types["updated"] = [base] if isinstance(base, TensorType) else []
        if "mask" in reading.uses:
            mask = _mask_type(base, vector, permutation.data)
            types["mask"] = [mask or reader.fail("this transfer cannot have a mask", start)]

    def write(self, writer: Writer, writing: Writing) -> str:
        values, properties = writing.values, writing.op.properties
        base, vector, permutation = (
            values["base"][0].type,
            values["vector"][0].type,
            properties.get(_MAP),
        )
        if not isinstance(permutation, AffineMapAttr) or _IN_BOUNDS not in properties:
            raise Unwritable
        require(_is_transfer(base, vector))
        if "updated" in values:
            require(types_of(values["updated"]) == [base] * isinstance(base, TensorType))
        require(all(x.type == _mask_type(base, vector, permutation.data) for x in values["mask"]))
        implied = {
            _MAP: _minor_identity(base, vector),
            _IN_BOUNDS: _none_in_bounds(permutation.data),
        }
        shown = writing.shown.union(key for key in implied if properties[key] == implied[key])
        types = writer.types(values[name][0] for name in self._order)
        return f"{writer.attributes(writing.op, shown)} : {types}".lstrip()


TRANSFER_FORMS = [
    *form(
        "vector.transfer_read",
        "%base[%indices*], %padding{, %mask?} ",
        _Tail("base", "vector", results="vector"),
        types={"indices": INDEX, "padding": (element_type, "base")},
        segments=True,
    ),
    *form(
        "vector.transfer_write",
        "%vector, %base[%indices*]{, %mask?} ",
        _Tail("vector", "base", results="updated?"),
        types={"indices": INDEX},
        segments=True,
    ),
]
