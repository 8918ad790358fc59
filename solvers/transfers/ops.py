"""Obligations for transfer functions that are keyed by an op's name, or cover every op.

They are given real ops: each way in which a dialect spells one, at each signature over one integer
width and `i1` for which it has an elementwise meaning.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from xdsl.dialects.builtin import IndexType, IntegerType
from xdsl.ir import Attribute, Block

from ...dataflow import Site, SparseForward
from ...dataflow.analysis import EVERY_OP
from ...dataflow.graph import FlowGraph, Node, Segment
from ...dataflow.sparse.transfers import departs_from_primitive
from ...ir.models import Models, OpModel
from ...ir.rules.expressions import Op
from ...ir.rules.variants import lexicon_of
from ...ir.semantics import Elementwise, Unsupported
from .obligations import Obligation, of_formula, written

_MAX_OPERANDS = 3
_MAX_RESULTS = 2


class _Alone:
    """Stands in for the solver, around an op that is in no program."""

    def __init__(self, models: Models) -> None:
        self.models = models

    def fact(self, *_: object) -> Any:
        raise Unsupported("it reads facts other than its operands'")

    facts = local = state = implicit = fact


def _counts(allowed: int | range, most: int) -> Sequence[int]:
    return [allowed] if isinstance(allowed, int) else [n for n in range(most + 1) if n in allowed]


def _signatures(
    model: OpModel, width: int, models: Models
) -> Iterator[tuple[Sequence[Attribute], Sequence[Attribute]]]:
    types: list[Attribute] = [IntegerType(each) for each in dict.fromkeys((width, 1))]
    if width == models.index_sort.width:
        types.append(IndexType())
    counts = product(_counts(model.operands, _MAX_OPERANDS), _counts(model.results, _MAX_RESULTS))
    for operands, results in counts:
        for chosen in product(types, repeat=operands + results) if results else ():
            if width == 1 or set(chosen) != {types[1]}:
                yield chosen[:operands], chosen[operands:]


def op_obligations(
    analysis: SparseForward[Any], key: str, width: int, models: Models
) -> Iterator[Obligation]:
    lexicon, run = lexicon_of(models), _Alone(models)
    names = [key] if key != EVERY_OP else [x for x in models.ops if x not in analysis.transfers]
    for name in names:
        model = models.ops.get(name)
        if model is None or not isinstance(model.meaning, Elementwise):
            continue
        for operands, results in _signatures(model, width, models):
            for variant in lexicon.variants(Op(name, None, (), {}, {}), "", operands, results):
                formula = variant.formula
                is_covered = formula.primitive in analysis.transfers
                if formula.is_opaque or (
                    key == EVERY_OP and is_covered and not departs_from_primitive(formula)
                ):
                    continue
                arguments = Block(arg_types=operands).args
                op = models.factory.create(name, arguments, results, variant.properties)
                node = Node(
                    op, model, (), (), Segment(FlowGraph(op, None, models), 0, None, (), ())
                )
                site = Site(run, node)  # pyright: ignore[reportArgumentType]
                words = (name, *filter(None, [formula.primitive]), *sorted(variant.flags))
                types = [", ".join(map(str, each)) for each in (operands, results)]
                label = f"{' '.join(words)} at ({types[0]}) -> {types[1]}"
                yield from of_formula(label, formula, written(analysis, key, site))
