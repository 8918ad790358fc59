"""The dynamic extents of tensors, as terms over the scalars from which they were made."""

from __future__ import annotations

from xdsl.ir import OpResult, SSAValue

from ..adapter.nodes import operands_of
from ..algebra import Term, constant, substitute, subterms, variable
from ..models import Models
from .dependence import dynamic_extents
from .elements import variables_of
from .lookup import kind_of, space_of
from .steps import Pack

_MAX_SUBTERMS = 32
"""A larger term is forgotten, which keeps a long chain of ops linear."""

_Place = tuple[SSAValue, int]


class Extents:
    """For one state of the IR."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._terms: dict[_Place, Term] = {}
        self._values: dict[Term, SSAValue] = {}

    def value(self, variable: Term) -> SSAValue | None:
        """The scalar that a variable stands for, or None if it is an extent that has no origin."""
        return self._values.get(variable)

    def of(self, tensor: SSAValue, dimension: int) -> Term:
        terms = self._terms
        pending: list[tuple[_Place, tuple[Term, dict[Term, _Place]] | None]] = [
            ((tensor, dimension), None)
        ]
        while pending:
            place, definition = pending.pop()
            if definition is not None:
                term, sources = definition
                (term,) = substitute([term], {x: terms[y] for x, y in sources.items()})
                if len(subterms([term])) <= _MAX_SUBTERMS:
                    terms[place] = term
            elif place not in terms:
                # In a graph region, a tensor may be made from itself.
                terms[place] = variable(("extent", id(place[0]), place[1]), self._models.index_sort)
                if definition := self._definition(*place):
                    pending.append((place, definition))
                    pending += ((source, None) for source in definition[1].values())
        return terms[tensor, dimension]

    def _definition(self, tensor: SSAValue, at: int) -> tuple[Term, dict[Term, _Place]] | None:
        """An extent by the space of the op that gives it, and the extents that this is made of."""
        models = self._models
        shape = kind_of(models, tensor.type).shape
        if shape is not None and shape[at] >= 0:
            return constant(shape[at], models.index_sort), {}
        if not shape or not isinstance(tensor, OpResult):
            return None
        if (space := space_of(tensor.op, models)) is None:
            return None
        whole, operands = space.results[tensor.index], operands_of(tensor.op)
        packs = [step for step in space.steps if type(step) is Pack and step.whole == whole]
        if not packs:
            return None
        term, extents = packs[0].array.extents[at], dynamic_extents(space)
        given = {x.value: y for x, y in zip(space.operands, operands, strict=True)}
        scalars: dict[Term, Term] = {}
        sources: dict[Term, _Place] = {}
        for each in variables_of(term):
            if each in extents:
                sources[each] = operands[extents[each][0]], extents[each][1]
            elif each in given:
                scalars[each] = variable(("scalar", id(given[each])), each.sort)
                self._values[scalars[each]] = given[each]
            else:
                return None
        return substitute([term], scalars)[0], sources
