"""What a location holds, and what a write leaves of that."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from xdsl.ir import Attribute, SSAValue

from ....dataflow import TOP
from ...domains.combinators import show_item
from ...domains.constants import Constant, ConstantLattice
from .aliases import FunctionAliases
from .locations import Location, Span, across, offsets_in
from .places import Places
from .state import Entry, State, forget_others, record
from .sums import Sum

_join_constants = ConstantLattice().join


class Content(NamedTuple):
    """What a location holds. At least one of the first two is known."""

    value: SSAValue | None
    """The value that was stored. It has been computed, but may not be visible here."""
    constant: Constant | None
    repeated: Attribute | None = None
    """If the location is filled with copies of the value: its type."""
    may_be_poison: bool = False
    """Even where `value` is not, as when a callee chose it by a condition that may be poison."""

    def __str__(self) -> str:
        shown = str(self.constant) if self.constant else show_item(self.value)
        return f"each {shown}" if self.repeated else shown


def common(a: Content, b: Content) -> Content | None:
    constant = _join_constants(a.constant, b.constant) if a.constant and b.constant else TOP
    value = a.value if a.value is b.value else None
    may_be_poison = a.may_be_poison or b.may_be_poison
    both = Content(value, None if constant is TOP else constant, a.repeated, may_be_poison)
    return both if (both.value or both.constant) and a.repeated == b.repeated else None


def constant_of(aliases: FunctionAliases, value: SSAValue) -> Constant | None:
    fact = aliases.constants[value]
    return fact if fact is not None and fact is not TOP and fact.value is not None else None


def overwrite(places: Places, state: State, written: Location, content: Content | None) -> State:
    """The state once all of a location is written."""
    state, lost = forget_others(state, written)
    state = record(state, written, content)
    for entry in lost:
        for part in _remains(places, entry, written):
            state = record(state, *part)
    return state


def _remains(places: Places, entry: Entry, written: Location) -> Iterator[Entry]:
    """What is left of a fill on either side of a write within it."""
    filled, content = entry
    offsets = offsets_in(filled.spans, written.spans) if content.repeated else None
    if offsets is None or filled.spans is None or written.spans is None:
        return
    sizes = places.sizes_of(content.repeated)
    is_whole = across(
        lambda x, y, n: n and not (x % n[1] or y.size % n[1]), offsets, written.spans, sizes
    )
    if is_whole != (True,):
        return
    before = across(lambda whole, at: Span(whole.start, at), filled.spans, offsets)
    after = across(
        lambda whole, part, at: Span(part.start.plus(Sum(part.size)), whole.size - at - part.size),
        filled.spans,
        written.spans,
        offsets,
    )
    for spans in (before, after):
        if all(span.size for span in spans):
            yield Entry(places.run(filled.underlying, spans), content)
