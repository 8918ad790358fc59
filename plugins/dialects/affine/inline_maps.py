"""Affine maps that are spelt with their operands in them: `%i + 1, symbol(%n)`.

The dimensions and the symbols are each numbered in the order in which they first appear.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice

from xdsl.dialects.builtin import AffineMapAttr
from xdsl.ir import Attribute, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineExpr, AffineMap, AffineSymExpr

from ....ir.text import Operand, Reader, Unwritable, Writer
from ....ir.text.forms import AffineParser, expression_text, require
from ..common.syntax import are_indices

_GROUP = re.compile(r"%[\w$.-]+#")


class Variables:
    """The operands of a map that is being read."""

    def __init__(self) -> None:
        self._dimensions: dict[str, tuple[AffineExpr, Operand]] = {}
        self._symbols: dict[str, tuple[AffineExpr, Operand]] = {}

    def parser(self, reader: Reader) -> AffineParser:
        """For one list of expressions, in which a value stays the kind that it first was."""
        met: dict[str, AffineExpr] = {}

        def variable() -> AffineExpr:
            is_symbol = reader.accept_word("symbol")
            if is_symbol:
                reader.expect("(")
            operand = reader.operand()
            if is_symbol:
                reader.expect(")")
            name = operand.name.removesuffix("#0")
            if name not in met:
                known = self._symbols if is_symbol else self._dimensions
                fresh = (AffineSymExpr if is_symbol else AffineDimExpr)(len(known))
                met[name], _ = known.setdefault(name, (fresh, operand))
            return met[name]

        return AffineParser(reader, variable)

    def applied(self, results: Sequence[AffineExpr]) -> tuple[Attribute, list[Operand]]:
        """The map with these results, and its operands."""
        map = AffineMap(len(self._dimensions), len(self._symbols), tuple(results))
        known = (*self._dimensions.values(), *self._symbols.values())
        return AffineMapAttr(map), [operand for _, operand in known]


def _map_in(attribute: Attribute | None) -> AffineMap:
    if not isinstance(attribute, AffineMapAttr):
        raise Unwritable
    return attribute.data


def count_of(attribute: Attribute | None) -> int:
    """How many operands a map takes."""
    map = _map_in(attribute)
    return map.num_dims + map.num_symbols


def _mentioned(expressions: Sequence[AffineExpr], dimensions: int) -> list[int]:
    """The operands that the expressions use, by number, in order."""
    parts = (part for expression in expressions for part in expression.dfs())
    numbers = (
        part.position + (dimensions if isinstance(part, AffineSymExpr) else 0)
        for part in parts
        if isinstance(part, AffineDimExpr | AffineSymExpr)
    )
    return list(dict.fromkeys(numbers))


def expression_lists(
    writer: Writer,
    attribute: Attribute | None,
    values: Sequence[SSAValue],
    lengths: Sequence[int] | None = None,
) -> list[str]:
    """The results of a map, in lists of these lengths or else in one."""
    map = _map_in(attribute)
    count, lengths = map.num_dims, [len(map.results)] if lengths is None else lengths
    require(len(values) == count_of(attribute) and are_indices(values))
    require(len(set(values[:count])) + len(set(values[count:])) == len(values))
    require(sum(lengths) == len(map.results))
    order = sorted(_mentioned(map.results, count), key=lambda number: number >= count)
    require(order == list(range(len(values))))
    names = [writer.value(value) for value in values]
    symbols = [f"symbol({name})" for name in names[count:]]
    texts, results = [], iter(map.results)
    for length in lengths:
        expressions = list(islice(results, length))
        used = _mentioned(expressions, count)
        require(len({values[number] for number in used}) == len(used))
        texts.append(", ".join(expression_text(each, names, symbols) for each in expressions))
        # MLIR 22 cannot read a second mention of a group of results, as in `[%r#0, %r#1]`.
        groups = _GROUP.findall(texts[-1])
        require(len(set(groups)) == len(groups))
    return texts
