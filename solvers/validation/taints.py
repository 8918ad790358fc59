"""Following, through an encoding, the values that have more to them than their terms say.

An encoding takes an `undef` for one value, though each use may see another, and it computes an op
as if its unknown attributes were not there. That is enough for a proof only if the target depends
on such values where the source does. So a second encoding wraps each in a choice on a *marker*, a
variable that is in truth false, and looks at where the markers end up.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from ...ir.algebra import BOOL, FALSE, TRUE, Term, any_of, select, substitute, subterms, variable
from ...ir.semantics import Lane, Lanes
from .attributes import Unread
from .limits import Budget, check_lanes

UNDEF = "undef"
REPEATED = "repeated"
"""The kind of a float that an op with no meaning gives once more. It may be another NaN now."""


class Joined(NamedTuple):
    """The kind of a result of two values that depend on `undef`, as `u + u`, which may be odd."""

    op: Hashable


Kind: TypeAlias = str | Joined | Unread


def reason_for(kind: Kind) -> str:
    if isinstance(kind, Unread):
        return f"'{kind.name}' has no meaning, and is not on the same op on the two sides"
    if kind == REPEATED:
        return "it depends on an op with no meaning that may give another NaN when it is repeated"
    return "it depends on undef otherwise than the source does, and each use may see another value"


def _lanes_of(value: Lanes) -> list[Lane]:
    """A splat's twice, which is enough to tell that it is repeated."""
    return [value[i] for i in range(min(len(value), max(len(value.stored), 2)))]


class Taints:
    def __init__(self, budget: Budget, attributes: Collection[Unread]) -> None:
        self._budget = budget
        self.attributes = attributes
        """The unknown attributes that are followed."""
        self._kinds: dict[Term, Kind] = {}
        self._origins: set[Term] = set()
        """The markers of the source's `undef`s, one for each lane."""
        self._found: dict[Term, Mapping[Term, Term]] = {}
        self._is_reread = False

    def mark(self, lane: Lane, kind: Kind, where: Term = TRUE, *, is_origin: bool = False) -> Lane:
        if where is FALSE:
            return lane
        marker = variable(("marker", len(self._kinds)), BOOL)
        other = variable(("marked", len(self._kinds)), lane.value.sort)
        self._kinds[marker] = kind
        if is_origin:
            self._origins.add(marker)
        return Lane(select(where, select(marker, other, lane.value), lane.value), lane.poison)

    def mark_all(self, value: Lanes, kind: Kind, *, is_origin: bool = False) -> Lanes:
        check_lanes(len(value))
        return Lanes(value.layout, [self.mark(x, kind, is_origin=is_origin) for x in value])

    def erased(self, terms: Sequence[Term]) -> list[Term]:
        return substitute(terms, dict.fromkeys(self._kinds, FALSE))

    def frozen(self, value: Lanes) -> Lanes:
        markers = {
            x: FALSE for x, kind in self._kinds.items() if kind == UNDEF or type(kind) is Joined
        }
        return Lanes(value.layout, [Lane(*substitute(list(lane), markers)) for lane in value])

    def _markers(self, root: Term) -> Mapping[Term, Term]:
        """The markers that bear on a term, each with where it does."""
        found = self._found
        for term in subterms([root], found):
            parts = [found[x] for x in term.arguments]
            matters = self._matters(term, parts) if any(parts) else ()
            merged = {term: TRUE} if term in self._kinds else {}
            for part, where in zip(parts, matters, strict=False):
                self._budget.spend(len(part) // 16)
                for marker, condition in part.items():
                    merged[marker] = merged.get(marker, FALSE) | (where & condition)
            found[term] = merged
        return found[root]

    def _matters(self, term: Term, parts: Sequence[Mapping[Term, Term]]) -> Sequence[Term]:
        """For each argument, where it may decide the term."""
        if term.operator == "select":
            condition, is_open = term.arguments[0], any_of(parts[0].values())
            return TRUE, condition | is_open, ~condition | is_open
        if term.sort is BOOL and term.operator in ("and", "or"):
            yields = (x if term.operator == "and" else ~x for x in term.arguments)
            return [x | any_of(y.values()) for x, y in zip(yields, parts, strict=True)][::-1]
        return [TRUE] * len(parts)

    def kinds(self, lanes: Iterable[Lane]) -> dict[Kind, Term]:
        """What some of the lanes depend on, and where."""
        found: dict[Kind, Term] = {}
        for lane in lanes:
            for marker, where in self._markers(lane.value).items():
                kind = self._kinds[marker]
                found[kind] = found.get(kind, FALSE) | where
        return found

    def kinds_in(self, values: Iterable[object]) -> dict[Kind, Term]:
        return self.kinds(y for x in values if isinstance(x, Lanes) for y in _lanes_of(x))

    def joined(
        self, op: Hashable, operands: Sequence[Lanes], result: Lanes, *, by_lane: bool
    ) -> Lanes:
        """`result`, marked where two lanes that depend on `undef` meet in it."""
        if UNDEF not in self.kinds_in(operands):
            return result
        check_lanes(len(result))
        given = [lane for x in operands for lane in _lanes_of(x)]
        moved, lanes = {lane.value for lane in given}, []
        by_lane = by_lane and all(len(x) in (1, len(result)) for x in operands)
        for index, lane in enumerate(result):
            read = [x[index % len(x)] for x in operands] if by_lane else given
            once = twice = FALSE
            if by_lane or not (lane.value in moved or lane.value.operator == "select"):
                self._is_reread |= self._repeats(read)
                for where in (self.kinds([x]).get(UNDEF, FALSE) for x in read):
                    once, twice = once | where, twice | (once & where)
            # The term may have lost its markers, as that of `u - u` has.
            lanes.append(self.mark(self.mark(lane, UNDEF, twice), Joined(op), twice))
        return Lanes(result.layout, lanes)

    def contrast(self, source: Lane, target: Lane) -> Iterator[tuple[Term, str]]:
        """Where the target's lane may be more than its term, and the source's not."""
        ours, theirs = self.kinds([source]), self.kinds([target])
        for kind in ours | theirs:
            x, y = ours.get(kind, FALSE), theirs.get(kind, FALSE)
            yield (
                ~source.poison & (x.ne(y) if isinstance(kind, Unread) else y & ~x),
                reason_for(kind),
            )

    def _repeats(self, lanes: Iterable[Lane]) -> bool:
        uses = Counter(x for lane in lanes for x in self._markers(lane.value) if x in self._origins)
        return max(uses.values(), default=0) > 1

    def note_decisive(self, values: Iterable[object]) -> None:
        """These must not be `undef`, as a branch's condition must not."""
        lanes = [y for x in values if isinstance(x, Lanes) for y in _lanes_of(x)]
        self._is_reread |= self._repeats(lanes * 2)

    def rereads(self, shown: Iterable[object], stored: Iterable[Lane]) -> bool:
        """Whether the source may do more with its `undef`s than one value of each allows."""
        lanes = [y for x in shown if isinstance(x, Lanes) for y in _lanes_of(x)]
        return self._is_reread or self._repeats([*lanes, *stored])
