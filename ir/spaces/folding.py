"""Folding a structured op that has no region: small constants by running it, and any splat."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from xdsl.ir import Attribute, Operation, SSAValue

from ..algebra import Sort, Term, constant, substitute
from ..models import Models
from ..models.literals import Literal
from ..semantics import Formula, UndefinedBehaviour, Unknown, Unsupported
from .elements import summarize
from .execution import compiled, finish
from .lookup import space_of
from .steps import WHOLE, Dimension, Kind, Space
from .values import Tensor

MAX_FOLDED_ELEMENTS = 1024
"""The most elements of a constant that a structured op makes, unless it is a splat."""
MAX_FOLDED_POINTS = 50_000

_VARIES: Any = object()


def fold_space(
    op: Operation, operands: Sequence[Literal | Unknown], models: Models
) -> Sequence[Literal] | None:
    """The op's results, or None if it must stay. A splat may be of a dynamic shape."""
    space = None if op.regions or not op.results else space_of(op, models)
    if space is None:
        return None
    kinds = (*space.operand_kinds, *space.result_kinds)
    if any(kind.is_buffer for kind in kinds) or not all(x.layout for x in space.result_kinds):
        return None
    return _splats(space, operands) or _run(space, operands)


def _run(space: Space, operands: Sequence[Literal | Unknown]) -> Sequence[Literal] | None:
    pairs = zip(operands, space.operand_kinds, strict=True)
    if any(
        isinstance(x, Unknown) or (isinstance(x, Attribute) and not y.is_shaped) for x, y in pairs
    ):
        return None
    try:
        results = finish(compiled(space, folding=True)(_Limits(), *operands))
    except (Unsupported, UndefinedBehaviour):
        return None
    return None if Tensor in map(type, results) else results


class _Limits:
    def __init__(self) -> None:
        self._left = MAX_FOLDED_POINTS

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise Unsupported("too many points to fold")

    def hold(self, elements: int) -> None:
        if elements > MAX_FOLDED_ELEMENTS:
            raise Unsupported("too many elements to fold")

    def buffer(self, value: Any, kind: Kind) -> Any:
        raise Unsupported("a buffer")

    def fetch(self, value: SSAValue) -> Any:
        raise Unsupported("a region")


def _splats(space: Space, operands: Sequence[Literal | Unknown]) -> Sequence[Literal] | None:
    facts = [x if type(x) in (int, tuple) else _VARIES for x in operands]
    summary = summarize(space, Splats(), facts)
    if summary is None or any(x is None or x is _VARIES for x in summary.results):
        return None
    return summary.results


class Splats:
    """A fact is a constant's `Data`, or `varies`. That for an array's elements is their bits."""

    varies = _VARIES

    def unknown(self, sort: Sort) -> Any:
        return _VARIES

    def join(self, a: Any, b: Any) -> Any:
        return a if a == b else _VARIES

    def term(self, term: Term, facts: Mapping[Term, Any]) -> Any:
        known = {
            variable: constant(bits, variable.sort)
            for variable, bits in facts.items()
            if type(bits) is int and variable.sort is not WHOLE
        }
        bits = substitute([term], known)[0].bits
        return _VARIES if bits is None else bits

    def truth(self, condition: Term, facts: Mapping[Term, Any]) -> bool | None:
        bits = self.term(condition, facts)
        return None if bits is _VARIES else bool(bits)

    def compute(self, formula: Formula, arguments: Sequence[Any]) -> Sequence[Any]:
        results = None if _VARIES in arguments else formula.fold(*arguments)
        return [_VARIES if x is None else x for x in results or [None] * len(formula.outputs)]

    def counter(self, dimension: Dimension, lower: Any, upper: Any, step: Any) -> Any:
        return lower if dimension.trips == 1 else _VARIES

    def element(self, fact: Any, kind: Kind) -> Any:
        is_splat = type(fact) is tuple and len(fact) == 1 and kind.sort is not WHOLE
        return fact[0] if is_splat and fact[0] is not None else _VARIES

    def whole(self, fact: Any, kind: Kind) -> Any:
        is_splat = type(fact) is int and kind.layout is not None and kind.layout.size > 0
        return (fact,) if is_splat and 0 not in (kind.shape or ()) else _VARIES
