"""Integers as sums, so that `%i` and `%i + 1` are known to differ."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from xdsl.ir import OpResult, SSAValue

from ....dataflow import TOP, FunctionValues
from ....ir.adapter.nodes import operands_of
from ....ir.algebra import FALSE, TRUE, Term, constant, substitute, subterms
from ....ir.models import Expression, Models
from ....ir.semantics import Formula, Unknown
from .sums import ZERO, Atom, Sum

NARROWEST = 32
"""The fewest bits in which a target is taken to compute addresses."""
_MAX_DEPTH, _MAX_FACTORS = 12, 24
"""How far the ops that compute an index are followed, and how large its sum may grow."""
_MAX_NESTING = 24


def sum_of(
    term: Term, width: int, leaf: Callable[[Term], Sum | None], depth: int = _MAX_NESTING
) -> Sum | None:
    """A sum that agrees with `term`, read as signed, in its low `width` bits. `leaf` gives that of
    a variable, or of whatever else is no sum."""
    if term.bits is not None:
        return ZERO.plus(Sum(term.sort.signed(term.bits)))
    operator, arguments = term.operator, term.arguments
    if not arguments or not depth:
        return leaf(term)
    if operator == "sext" or (
        operator in ("zext", "trunc") and min(term.width, arguments[0].width) >= width
    ):
        return sum_of(arguments[0], width, leaf, depth - 1)
    if term.width >= width and operator in ("add", "sub", "mul", "shl"):
        x, y = (sum_of(argument, width, leaf, depth - 1) for argument in arguments)
        if x and y and (found := _combined(operator, x, y, term.width)):
            return found
    return leaf(term)


def _combined(operator: str, x: Sum, y: Sum, width: int) -> Sum | None:
    if operator == "shl":
        found = None if y.terms or not 0 <= y.constant < width else ZERO.plus(x, 1 << y.constant)
    else:
        found = x.times(y) if operator == "mul" else x.plus(y, -1 if operator == "sub" else 1)
    return found if found and found.size <= _MAX_FACTORS else None


class Indices:
    """A poison index is undefined behaviour, so the `constant` facts hold of any that is used."""

    def __init__(self, constants: FunctionValues[Any]) -> None:
        self._constants = constants
        self._models = constants.graph.models
        self._known: dict[tuple[int, int], Sum] = {}
        self._atoms: dict[Hashable, Atom] = {}

    def atom(self, key: Hashable, values: Sequence[SSAValue], **fields: Any) -> Sum:
        """The unknown number that `key` names."""
        if key not in self._atoms:
            atom = self._atoms[key] = Atom(len(self._atoms))
            vars(atom).update(fields, values=tuple(values))
        return Sum.of(self._atoms[key])

    def define(self, value: SSAValue, found: Sum) -> None:
        """Note a result that is a field of a descriptor."""
        self._known[id(value), self._bounded_width(value)] = found

    def of(self, indices: Sequence[SSAValue] | Expression) -> tuple[Sum, ...] | None:
        """Indices that must be in bounds. None if they have no meaning."""
        if not isinstance(indices, Expression):
            return tuple(map(self.bounded, indices))
        formula = self._models.formula(indices)
        return formula and self._outputs(formula, indices.inputs)

    def bounded(self, value: SSAValue) -> Sum:
        """An index that must be in bounds, so that it does not matter where its own type wraps."""
        return self._of_value(value, self._bounded_width(value), _MAX_DEPTH)

    def exact(self, value: SSAValue) -> Sum:
        return self._of_value(value, 64, _MAX_DEPTH)

    def _bounded_width(self, value: SSAValue) -> int:
        layout = self._models.layout(value.type)
        return NARROWEST if layout and layout.sort.width == NARROWEST else 64

    def bits(self, value: SSAValue) -> int | None:
        fact = self._constants[value]
        is_known = fact is not None and fact is not TOP and isinstance(fact.value, int)
        return fact.value if fact and is_known else None

    def _of_value(self, value: SSAValue, width: int, depth: int) -> Sum:
        key = (id(value), width)
        if key not in self._known:
            found = self._decomposed(value, width, depth)
            self._known[key] = found or self.atom(id(value), (value,), is_value=True)
        return self._known[key]

    def _decomposed(self, value: SSAValue, width: int, depth: int) -> Sum | None:
        models = self._models
        layout, bits = models.layout(value.type), self.bits(value)
        if layout is None or not layout.is_scalar or layout.sort.is_float:
            return None
        if bits is not None:
            return ZERO.plus(Sum(layout.sort.signed(bits)))
        if not (depth and isinstance(value, OpResult)):
            return None
        model = models.of(value.op)
        semantics = model and models.semantics(value.op, model)
        formula = semantics and semantics.is_scalar and semantics.formula
        if not formula or formula.outcome.unspecified is not FALSE:
            return None
        operands = operands_of(value.op)
        primitive, flags = formula.primitive, formula.flags
        is_addition = primitive == "or" and "disjoint" in flags
        if is_addition or (primitive in ("add", "sub", "mul", "shl") and "nsw" in flags):
            # It does not wrap, however narrow it is.
            x, y = (self._of_value(operand, width, depth - 1) for operand in operands)
            return _combined("add" if is_addition else str(primitive), x, y, layout.sort.width)
        inputs = {lane.value: x for lane, x in zip(formula.inputs, operands, strict=True)}

        def leaf(term: Term) -> Sum | None:
            return self._of_value(inputs[term], width, depth - 1) if term in inputs else None

        return sum_of(formula.sure_outputs[value.index], width, leaf, 3)

    def _outputs(self, formula: Formula, values: Sequence[SSAValue]) -> tuple[Sum, ...] | None:
        known = list(map(self.bits, values))
        outcome = formula.assume(*(Unknown(i) if x is None else x for i, x in enumerate(known)))
        if outcome.vague is TRUE or outcome.unspecified is not FALSE:
            return None
        inputs = {lane.value: value for lane, value in zip(formula.inputs, values, strict=True)}

        def leaf(term: Term) -> Sum:
            if term in inputs:
                return self.bounded(inputs[term])
            terms = (term, outcome.vague)
            used = [inputs[each] for each in subterms(terms) if each in inputs]
            return self.atom((*terms, *used), used, terms=terms)

        width = NARROWEST if self._models.index_sort.width == NARROWEST else 64
        return tuple(sum_of(x.value, width, leaf) or leaf(x.value) for x in outcome.results)


def evaluated(atom: Atom, bits_of: Callable[[SSAValue], int | None], models: Models) -> int | None:
    """The number that an atom is, if `bits_of` knows all that it depends on."""
    if not (atom.is_value or atom.terms):
        return None
    known: list[Term] = []
    for value in atom.values:
        bits, layout = bits_of(value), models.layout(value.type)
        if bits is None or layout is None:
            return None
        known.append(constant(bits, layout.sort))
    if atom.terms:
        variables = [term for term in subterms(atom.terms) if term.operator == "variable"]
        term, vague = substitute(atom.terms, dict(zip(variables, known, strict=False)))
    else:
        term, vague = known[0], FALSE
    return None if term.bits is None or vague is not FALSE else term.sort.signed(term.bits)
