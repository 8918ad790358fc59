"""Folding an op whose operands may be only partly known."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Attribute, Operation

from .adapter.nodes import operands_of
from .algebra import FALSE, TRUE
from .algebra.identities import notable_values
from .models import Models, OpModel
from .models.literals import Literal, attribute_of, literal_of
from .semantics import Data, Lanes, Semantics, Structured, Unknown, Unsupported
from .semantics.formula import Outcome

VARIES = Unknown(-1)
"""For an operand that is not a constant. None is poison."""


def fold_op(
    op: Operation,
    model: OpModel,
    semantics: Semantics | None,
    operands: Sequence[Literal | Unknown],
    models: Models,
) -> Sequence[Literal] | None:
    """The op's results: by its `semantics` if it has any, and else by its model's folder."""
    if type(model.meaning) is Structured:
        from .spaces.folding import fold_space

        if (results := fold_space(op, operands, models)) is not None:
            return results
    if semantics is not None and (semantics.formula or _is_partly_known(model, operands)):
        return fold(semantics, known_data(op, operands))
    if model.fold is None:
        return None
    attributes = [
        None if isinstance(x, Unknown) else attribute_of(x, models.layout(type), type)
        for x, type in zip(operands, op.operand_types, strict=True)
    ]
    results = model.fold(op, attributes)
    if results is None:
        return None
    try:
        return [literal_of(models, *x) for x in zip(results, op.result_types, strict=True)]
    except Unsupported:
        return None


def _is_partly_known(model: OpModel, operands: Sequence[Literal | Unknown]) -> bool:
    """Whether lanes may tell more than a space did."""
    return type(model.meaning) is not Structured or Unknown in map(type, operands)


def known_data(op: Operation, operands: Sequence[Literal | Unknown]) -> list[Data | Unknown]:
    """The operands that we can compute with. Any other is numbered by its first position."""
    first: dict[int, int] = {}
    return [
        Unknown(first.setdefault(id(value), position)) if isinstance(x, Unknown | Attribute) else x
        for position, (value, x) in enumerate(zip(operands_of(op), operands, strict=True))
    ]


def fold(semantics: Semantics, operands: Sequence[Data | Unknown]) -> Sequence[Data] | None:
    """The results, which hold unless the op has UB or gives poison, or None if it must stay."""
    results = _fold(semantics, operands)
    narrow = semantics.narrow
    if narrow is None or results is None:
        return results
    truncated = [
        _truncated(operand, layout.sort.mask)
        for operand, layout in zip(operands, narrow.signature.operands, strict=True)
    ]
    expected = [
        _truncated(result, layout.sort.mask)
        for result, layout in zip(results, narrow.signature.results, strict=True)
    ]
    narrowed = _fold(narrow, truncated)
    return results if narrowed is not None and list(narrowed) == expected else None


def _truncated(data: Data | Unknown, mask: int) -> Data | Unknown:
    if isinstance(data, int):
        return data & mask
    if data is None or isinstance(data, Unknown):
        return data
    return tuple(None if bits is None else bits & mask for bits in data)


def _fold(semantics: Semantics, operands: Sequence[Data | Unknown]) -> Sequence[Data] | None:
    if Unknown not in map(type, operands):
        return semantics.fold(operands)  # pyright: ignore[reportArgumentType]
    formula, layouts = semantics.formula, semantics.signature.results
    if formula is None:
        outcome = semantics.assume(operands)
        return outcome and _known_results(outcome)
    lanes = [x[0] if type(x) is tuple and len(x) == 1 else x for x in operands]
    if tuple in map(type, lanes) or any(layout.size <= 0 for layout in layouts):
        return None
    if not (formula.ignores_an_input or _may_be_decided(semantics, lanes)):
        return None
    outcome = formula.assume(*lanes)
    if outcome.ub is not FALSE:
        return None
    results = [Lanes(layout, [x]) for layout, x in zip(layouts, outcome.results, strict=True)]
    return _known_results(outcome._replace(results=results))


def _known_results(outcome: Outcome) -> Sequence[Data] | None:
    """The results of an outcome, if no unknown is left in them and the op may be folded."""
    if not outcome.results or outcome.ub is TRUE or outcome.unfoldable is not FALSE:
        return None
    folded: list[Data] = []
    for lanes in outcome.results:
        known = []
        for index in range(len(lanes.stored)):
            known.append(lane := lanes[index])
            if lane.value.bits is None and lane.poison is not TRUE:
                return None
        folded.append(
            lanes.layout.normalize([None if x.poison is TRUE else x.value.bits for x in known])
        )
    return folded


def _may_be_decided(semantics: Semantics, lanes: Sequence[Data | Unknown]) -> bool:
    """A quick test that spares most ops the cost of simplifying their terms."""
    unknown = [lane for lane in lanes if type(lane) is Unknown]
    return len(set(unknown)) < len(unknown) or any(
        lane is None or lane in notable_values(layout.sort)
        for lane, layout in zip(lanes, semantics.signature.operands, strict=True)
    )
