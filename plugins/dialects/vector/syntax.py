"""The irregular custom forms of the vector dialect."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseArrayBase,
    DictionaryAttr,
    StringAttr,
    VectorType,
    i64,
)
from xdsl.ir import Attribute, Block, Operation

from ....ir.adapter.nodes import op_name
from ....ir.attributes import parse_attribute
from ....ir.text import Draft, OpSyntax, Reader, Writer
from ....ir.text.forms import (
    Element,
    IntegerArray,
    Keyword,
    List,
    Reading,
    Writing,
    array_of,
    element_type,
    form,
    require,
)
from ..common.syntax import InferredResults, read_results, types_of, write_results
from .shapes import dimensions_of, vector_of
from .transfer_syntax import TRANSFER_FORMS

_YIELD = "vector.yield"
_ITERATORS = {word: f"#vector.iterator_type<{word}>" for word in ("parallel", "reduction")}
_MAX_ELEMENTS = 65_536  # A few characters could otherwise ask for any number of results.


class _Traits(Element):
    """The dictionary that opens a contraction, in which the iterator types are strings."""

    properties = ("indexing_maps", "iterator_types", "kind")

    def read(self, reader: Reader, reading: Reading) -> None:
        start, traits = reader.offset, reader.attribute()
        reading.attributes |= traits.data if isinstance(traits, DictionaryAttr) else {}
        iterators = reading.attributes.get("iterator_types")
        if not isinstance(iterators, ArrayAttr):
            reader.fail("expected a dictionary with an array of iterator_types", start)
        words = [each.data if isinstance(each, StringAttr) else "" for each in iterators.data]
        if not _ITERATORS.keys() >= set(words):
            reader.fail('an iterator type is "parallel" or "reduction"', start)
        types = [parse_attribute(_ITERATORS[word]) for word in words]
        reading.attributes["iterator_types"] = array_of(types)

    def write(self, writer: Writer, writing: Writing) -> str:
        given = writing.op.properties
        require("iterator_types" in given)
        texts = {key: writer.attribute(given[key]) for key in self.properties if key in given}
        iterators = List(Keyword(_ITERATORS, quoted=True), may_be_empty=True)
        texts["iterator_types"] = f"[{iterators.write(writer, given['iterator_types'])}]"
        return f"{{{', '.join(f'{key} = {text}' for key, text in texts.items())}}}"


def _read_mask(reader: Reader, draft: Draft) -> None:
    operands = [reader.operand()]
    if reader.accept(","):
        operands.append(reader.operand())
    start, body = reader.offset, reader.region()
    if body.first_block is None:
        body.add_block(Block())
    ops = list(body.blocks[0].ops)
    if not ops or op_name(ops[-1]) != _YIELD:
        yielded = ops[0].results if len(ops) == 1 else ()
        body.blocks[0].add_op(reader.implied_op(_YIELD, yielded, (), start))
    draft.regions, draft.attributes = [body], reader.attributes()
    reader.expect(":")
    mask = reader.type()
    read_results(reader, draft)
    draft.operands = reader.resolve(operands, [mask, *draft.result_types][: len(operands)])


def _write_mask(writer: Writer, op: Operation) -> str:
    operands, block = tuple(op.operands), op.regions[0].first_block
    require(operands and types_of(operands[1:]) in ([], types_of(op.results[:1])))
    # Reading would have an unsaid terminator yield the results of the masked op.
    is_implicit = not (block and block.first_op and block.first_op.results)
    body = writer.region(op.regions[0], terminator=_YIELD, implicit=is_implicit)
    types = f"{writer.types(operands[:1])}{write_results(writer, op)}"
    return f" {writer.values(operands)} {body}{writer.attributes(op)} : {types}"


def _outer_product(lhs: Attribute, rhs: Attribute) -> Attribute | None:
    if not isinstance(lhs, VectorType) or not lhs.shape.data:
        return None
    return vector_of(lhs.element_type, dimensions_of(lhs)[:1] + dimensions_of(rhs)[:1])


def _shuffled(first: Attribute, mask: Attribute) -> Attribute | None:
    if not isinstance(first, VectorType) or not isinstance(mask, DenseArrayBase) or not len(mask):
        return None
    return VectorType(first.element_type, [len(mask), *first.get_shape()[1:]])


def _elements(types: Sequence[Attribute]) -> list[Attribute] | None:
    (vector,) = types
    if not isinstance(vector, VectorType) or (count := prod(vector.get_shape())) > _MAX_ELEMENTS:
        return None
    return [vector.element_type] * count


FORMS = [
    *TRANSFER_FORMS,
    OpSyntax("vector.mask", _read_mask, _write_mask, regions=1),
    *form(
        "vector.contract",
        _Traits(),
        " %lhs, %rhs, %acc attr-dict : type(lhs), type(rhs) into type(result, acc)",
    ),
    *form(
        "vector.outerproduct",
        "%lhs, %rhs{, %acc?} attr-dict : type(lhs), type(rhs)",
        types=dict.fromkeys(("acc", "result"), (_outer_product, "lhs", "rhs")),
    ),
    *form(
        "vector.shuffle",
        "%first, %second $mask attr-dict : type(first), type(second)",
        codecs={"mask": IntegerArray(i64)},
        types={"result": (_shuffled, "first", "$mask")},
    ),
    *form(
        "vector.to_elements",
        "%source attr-dict : type(source)",
        InferredResults("source", _elements),
    ),
    *form(
        "vector.from_elements",
        "%elements* attr-dict : type(result)",
        types={"elements": (element_type, "result")},
    ),
]
