"""Meanings of one lane that tosa's elementwise ops share with those that have an index space."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from xdsl.dialects.builtin import Signedness, TensorType
from xdsl.ir import Attribute

from ....ir.algebra import Sort, Term, select
from ....ir.models import keywords_of
from ....ir.semantics import Elementwise, Lane, Scope, Unsupported
from ....ir.spaces import WHOLE, SpaceScope
from ..common.families import LaneMeaning, apply_lane, signedness_of
from ..common.scalars import converted, is_negative


def refuse_unsigned(types: Iterable[Attribute]) -> None:
    if any(signedness_of(type) is Signedness.UNSIGNED for type in types):
        raise Unsupported("unsigned elements")


def needs_numbers(at: SpaceScope) -> None:
    """For an op that computes with the elements of its tensors."""
    kinds = (*at.operands, *at.results)
    refuse_unsigned(kind.type for kind in kinds)
    if any(kind.sort is WHOLE and isinstance(kind.type, TensorType) for kind in kinds):
        raise Unsupported("elements that have no meaning")


def kept_where_poison(meaning: LaneMeaning) -> Callable[..., Any]:
    def function(at: Scope, *terms: Term) -> Term:
        result = apply_lane(at, meaning, *terms)
        at.keep_if(at.poison)
        return result

    return function


def requiring(meaning: LaneMeaning) -> Elementwise:
    """A step of an index space whose poison is that of a failed REQUIRE."""
    return Elementwise(kept_where_poison(meaning), poison_only=True)


def by_sort(on_integers: LaneMeaning, on_floats: LaneMeaning) -> Callable[..., Term]:
    return lambda at, x, *rest: apply_lane(
        at, on_floats if x.sort.is_float else on_integers, x, *rest
    )


def without_overflow(name: str) -> Callable[[Scope, Term, Term], Term]:
    def meaning(at: Scope, x: Term, y: Term) -> Term:
        # With the primitive's `nsw`, analyses would rule out the wrapped result.
        result, wide = at.primitive(name, x, y), 2 * x.width if name == "mul" else x.width + 1
        at.poison_if(at.primitive(name, x.sext(wide), y.sext(wide)).ne(result.sext(wide)))
        return result

    return meaning


def ignores_nans(properties: Mapping[str, Attribute]) -> bool:
    return "IGNORE" in keywords_of(properties.get("nan_mode"))


def _float_extremum(name: str) -> LaneMeaning:
    def meaning(at: Scope, x: Term, y: Term) -> Term:
        result = at.primitive(name, x, y)
        # MLIR may expand this to a comparison, which does not order the zeros.
        at.keep_if(x.feq(y) & is_negative(x).ne(is_negative(y)))
        if not ignores_nans(at.properties):
            return result
        return select(x.is_nan(), y, select(y.is_nan(), x, result))

    return meaning


maximum = by_sort("smax", _float_extremum("fmaximum"))
minimum = by_sort("smin", _float_extremum("fminimum"))


def widened(x: Term, sort: Sort) -> Term:
    if x.sort is sort:
        return x
    if x.sort.is_float != sort.is_float or x.width >= sort.width:
        raise Unsupported("an accumulator that is narrower than the elements")
    return converted(x, sort) if sort.is_float else x.sext(sort.width)


def narrowed(at: SpaceScope, total: Lane) -> Lane:
    """An accumulator as an element of the result. It is folded only if that does not round."""

    def convert(at: Scope, x: Term) -> Term:
        result = converted(x, at.sort)
        at.unspecified_if(~widened(result, x.sort).feq(x))
        return result

    sort = at.results[0].sort
    if total.value.sort is sort:
        return total
    if not (sort.is_float and total.value.sort.is_float):
        raise Unsupported("an accumulator of another type than the result")
    return at.apply(convert, total, sort=sort)


def open_if(at: SpaceScope, element: Lane, condition: Callable[..., Term], *others: Lane) -> Lane:
    """`element`, which is one of several that may result where `condition(it, *others)` holds."""

    def meaning(at: Scope, x: Term, *rest: Term) -> Term:
        at.unspecified_if(condition(x, *rest))
        return x

    return at.apply(meaning, element, *others)


def poison_if(at: SpaceScope, failed: Term, element: Callable[[], Lane], sort: Sort) -> Lane:
    """For a REQUIRE on an index, under which `element` could not be read."""
    at.keep_if(failed)
    return at.choose(failed, lambda: Lane.of(None, sort), element)
