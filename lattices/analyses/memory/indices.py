"""Indices as a base and a constant offset, so that `%i` and `%i + 1` are known to differ."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from xdsl.ir import OpResult, SSAValue

from ....dataflow import TOP, ValueFacts
from ....ir.adapter.nodes import operands_of
from ....ir.algebra import FALSE, TRUE, Term, constant, select, substitute, subterms
from ....ir.models import Expression, Models
from ....ir.semantics import Formula, Unknown
from .locations import Base, Derived, Location

_MAX_ADDITIONS = 8
"""How far a chain of additions is followed."""

_Index = tuple[Base, int]


class Indices:
    """A poison index is undefined behaviour, so the `constant` facts hold of any that is used."""

    def __init__(self, constants: ValueFacts[Any]) -> None:
        self._constants = constants
        self._models = constants.graph.models
        self._known: dict[int, _Index] = {}

    def of(self, indices: Sequence[SSAValue] | Expression) -> list[_Index] | None:
        """None if the indices have no meaning."""
        if not isinstance(indices, Expression):
            return [self._of_value(value) for value in indices]
        formula = self._models.formula(indices)
        outputs = formula and self._outputs(formula, indices.inputs)
        if formula is None or outputs is None:
            return None
        found: list[_Index] = []
        for base, offset in outputs:
            if isinstance(base, SSAValue):
                base, more = self._of_value(base)
                offset = _wrap(offset + more, formula.outputs[0].width)
            found.append((base, offset))
        return found

    def _bits(self, value: SSAValue) -> int | None:
        fact = self._constants[value]
        is_known = fact is not None and fact is not TOP and isinstance(fact.value, int)
        return fact.value if fact and is_known else None

    def _of_value(self, value: SSAValue) -> _Index:
        if id(value) not in self._known:
            self._known[id(value)] = self._decompose(value)
        return self._known[id(value)]

    def _decompose(self, value: SSAValue) -> _Index:
        models = self._models
        layout, bits = models.layout(value.type), self._bits(value)
        if layout is None or not layout.is_scalar:
            return value, 0
        if bits is not None:
            # Whether a high bit is a sign depends on the op that reads the index.
            return (None, bits) if layout.sort.signed(bits) == bits else (value, 0)
        total = 0
        for _ in range(_MAX_ADDITIONS):
            if not isinstance(value, OpResult):
                break
            op, model = value.op, models.of(value.op)
            semantics = model and models.semantics(op, model)
            if not (semantics and semantics.formula and semantics.is_scalar):
                break
            outputs = self._outputs(semantics.formula, operands_of(op))
            base, offset = outputs[value.index] if outputs else (None, 0)
            if not isinstance(base, SSAValue) or base.type != value.type:
                break
            value, total = base, total + offset
        return value, _wrap(total, layout.sort.width)

    def _outputs(self, formula: Formula, inputs: Sequence[SSAValue]) -> list[_Index] | None:
        known = list(map(self._bits, inputs))
        outcome = formula.assume(*(Unknown(i) if x is None else x for i, x in enumerate(known)))
        if outcome.vague is TRUE or outcome.unspecified is not FALSE:
            return None
        by_term = {lane.value: value for lane, value in zip(formula.inputs, inputs, strict=True)}
        found: list[_Index] = []
        for lane in outcome.results:
            term, offset = _without_offset(lane.value)
            if term is not None and term not in by_term:
                # Where it is vague it evaluates to no element, and so to no location.
                term = select(outcome.vague, term.sort.sign_bit, term)
            base = None if term is None else by_term.get(term) or _derived(term, by_term)
            found.append((base, _wrap(offset, lane.value.width)))
        return found


def fixed_offsets(
    location: Location, bits_of: Callable[[SSAValue], int | None], models: Models
) -> tuple[int, ...] | None:
    """The indices of a location as numbers, if `bits_of` knows all that they depend on."""
    offsets: list[int] = []
    for base, offset in zip(location.path.bases, location.offsets, strict=True):
        if base is not None:
            term = _evaluated(base, bits_of, models)
            if term is None or term.bits is None:
                return None
            offset = _wrap(term.bits + offset, term.width)
        if offset < 0:
            return None
        offsets.append(offset)
    return tuple(offsets)


def _evaluated(
    base: SSAValue | Derived, bits_of: Callable[[SSAValue], int | None], models: Models
) -> Term | None:
    if isinstance(base, Derived):
        variables = [term for term in subterms([base.term]) if term.operator == "variable"]
        values = [_evaluated(value, bits_of, models) for value in base.inputs]
        known = {x: term for x, term in zip(variables, values, strict=True) if term is not None}
        return substitute([base.term], known)[0]
    bits, layout = bits_of(base), models.layout(base.type)
    return None if bits is None or layout is None else constant(bits, layout.sort)


def _derived(term: Term, inputs: Mapping[Term, SSAValue]) -> Derived:
    return Derived(term, tuple(inputs[each] for each in subterms([term]) if each in inputs))


def _without_offset(term: Term) -> tuple[Term | None, int]:
    offset = 0
    while term.operator in ("add", "sub") and (bits := term.arguments[1].bits) is not None:
        offset += bits if term.operator == "add" else -bits
        term = term.arguments[0]
    return (term, offset) if term.bits is None else (None, offset + term.bits)


def _wrap(offset: int, width: int) -> int:
    half = 1 << (width - 1)
    return (offset + half) % (2 * half) - half
