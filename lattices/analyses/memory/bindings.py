"""A callee's values and locations in the terms of its caller, for one call."""

from __future__ import annotations

from functools import partial

from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from ....dataflow.graph import CallSite, Node
from ....ir.adapter.nodes import operands_of
from ....ir.folding import VARIES, fold_op
from ....ir.materialize import origin_of
from ...domains.constants import Constant
from .aliases import FunctionAliases
from .cells import Content, constant_of
from .indices import evaluated
from .locations import Location, Span, across
from .places import Fields
from .side_effects import in_caller, is_outer, is_own
from .state import State, paths_of
from .sums import Atom, Sum

_MAX_DEPTH = 32
"""How far the ops that compute a stored value are followed."""


class Binding:
    """Where calls are nested, its answers are in the terms of the outermost caller."""

    def __init__(
        self,
        call: CallSite,
        caller: FunctionAliases,
        callee: FunctionAliases,
        outer: Binding | None = None,
    ) -> None:
        self._call, self._caller, self.callee, self._outer = call, caller, callee, outer
        self.outermost: FunctionAliases = outer.outermost if outer else caller
        passed = (caller.graph.values[number] for number in call.arguments)
        self._passed = {x: y for x, y in zip(callee.graph.entry.values, passed, strict=True) if y}
        self.known: dict[SSAValue, Content | None] = {
            parameter: outer.content(x) if outer else Content(x, constant_of(caller, x))
            for parameter, x in self._passed.items()
        }
        """What the callee's values are in this call."""

    def content(self, value: SSAValue, depth: int = _MAX_DEPTH) -> Content | None:
        if value not in self.known and depth and isinstance(value, OpResult):
            self._compute(self.callee.node(value.op), depth - 1)
        found = self.known.get(value)
        if (found is None or found.constant is None) and (fact := constant_of(self.callee, value)):
            return Content(found and found.value, fact)
        return found

    def bits(self, value: SSAValue) -> int | None:
        constant = (found := self.content(value)) and found.constant
        return constant.value if constant and isinstance(constant.value, int) else None

    def _compute(self, node: Node, depth: int) -> None:
        """Give an op's results the constants that they are, if it only computes with scalars."""
        op, model, models = node.op, node.model, self.callee.models
        self.known.update(dict.fromkeys(op.results))
        semantics = node.semantics(models) if model and model.meaning and not op.regions else None
        if not (model and semantics and semantics.is_scalar and semantics.formula):
            return
        contents = [self.content(operand, depth) for operand in operands_of(op)]
        operands = [x.constant.value if x and x.constant else VARIES for x in contents]
        if semantics.formula.primitive == "select" and operands[0] in (0, 1):
            self.known[op.results[0]] = contents[1 if operands[0] else 2]
        elif any(x is not VARIES for x in operands):
            results = fold_op(op, model, semantics, operands, models) or ()
            for value, bits in zip(op.results, results, strict=False):
                fact = Constant(bits, models.layout(value.type), *origin_of(model, models))
                self.known[value] = None if bits is None else Content(None, fact)

    def stored(self, content: Content) -> Content | None:
        """What the callee's memory holds. Its own values mean nothing once it has returned."""
        found = (content.value and self.content(content.value)) or Content(None, None)
        constant = content.constant or found.constant
        if not (found.value or constant):
            return None
        return Content(found.value, constant, content.repeated, may_be_poison=True)

    def is_in(self, state: State, location: Location) -> bool:
        """Whether the caller knows anything of a location's object."""
        binding, underlying = self, location.underlying
        while binding and is_outer(underlying):
            binding, underlying = (
                binding._outer,
                in_caller(underlying, binding._call, binding._caller),
            )
        return binding is None and bool(paths_of(state, underlying))

    def location(self, location: Location) -> Location | bool:
        """The same bytes, or else any part of their object. Where the caller has no name for that,
        whether they may yet be memory that it knows."""
        if not is_outer(location.underlying):
            return not is_own(location.underlying)
        underlying = in_caller(location.underlying, self._call, self._caller)
        found = self._exactly(location) or self._caller.places.anywhere(underlying)
        return self._outer.location(found) if self._outer else found

    def _exactly(self, location: Location) -> Location | None:
        origin, places = location.underlying.origin, self._caller.places
        if isinstance(origin, Operation):
            if location.spans is None:
                return None
            starts = across(lambda span: span.start.substituted(self._number), location.spans)
        else:
            ours, theirs = self.callee.place(origin), self._caller.place(self._passed[origin])
            if location.window is not None and location.window is ours.window and theirs.window:
                if location.indices is None:
                    return places.elements(theirs)
                indices = [index.substituted(self._number) for index in location.indices]
                if location.type and None not in indices:
                    return places.cell(theirs, tuple(filter(None, indices)), location.type)
            if not (location.spans and ours.fields and theirs.fields):
                return None
            starts = across(self._start, location.spans, ours.fields, theirs.fields)
        if None in starts:
            return None
        underlying = in_caller(location.underlying, self._call, self._caller)
        return places.moved(location, underlying, tuple(filter(None, starts)))

    def _start(self, span: Span, ours: Fields, theirs: Fields) -> Sum | None:
        """Where a span of an argument begins, given the descriptor on both sides of the call."""
        is_alike = len(ours.terms) == len(theirs.terms) and ours.element_size == theirs.element_size
        fields = dict(zip(ours.terms, theirs.terms, strict=True)) if is_alike else {}
        distance = span.start.minus(ours.address()).substituted(partial(self._field, fields))
        return distance and theirs.address().plus(distance)

    def _field(self, fields: dict[Sum, Sum], atom: Atom) -> Sum | None:
        return fields.get(Sum.of(atom)) or self._number(atom)

    def _number(self, atom: Atom) -> Sum | None:
        if (number := evaluated(atom, self.bits, self.callee.models)) is not None:
            return Sum(0).plus(Sum(number))
        value = atom.values[0] if atom.is_value else None
        is_passed = isinstance(value, BlockArgument) and value in self._passed
        return self._caller.indices.exact(self._passed[value]) if value and is_passed else None
