"""What has been edited in one tree of IR, which is how facts are known to be stale, and where."""

from __future__ import annotations

from typing import NamedTuple
from weakref import WeakKeyDictionary

from xdsl.ir import Block, Operation, Region


class Revision:
    """The number of edits made so far to one tree of IR."""

    __slots__ = ("count",)

    def __init__(self) -> None:
        self.count = 0


_revisions: WeakKeyDictionary[object, Revision] = WeakKeyDictionary()


def revision_of(op: Operation) -> Revision:
    return _revisions.setdefault(op.get_toplevel_object(), Revision())


class Changes(NamedTuple):
    places: set[Block | Region | None]
    """Those in which something has changed. One that has gone left a change around it."""
    ops: set[Operation]
    """The ops without results that are new, changed or gone. Every symbol is one."""

    def update(self, other: Changes) -> None:
        self.places.update(other.places)
        self.ops.update(other.ops)

    def holders(self) -> set[Operation]:
        """Those of `ops`, and every op that has a change inside it."""
        found: set[Operation] = set()
        for place in filter(None, self.places):
            op = place.parent_op()
            while op is not None and op not in found:
                found.add(op)
                op = op.parent_op()
        return found | self.ops


class Journal:
    """Where one editor's edits were."""

    def __init__(self, revision: Revision) -> None:
        self._revision = revision
        self._places, self._ops = Changes(set(), set())
        self._accounted = revision.count
        """What the count is if no other has edited."""

    def touch(self, op: Operation) -> None:
        """Count an edit of `op`, while it is in the block that the edit concerns."""
        self._revision.count += 1
        self._accounted += 1
        self._places.add(op.parent)
        if not op.results:
            self._ops.add(op)

    def touch_place(self, place: Block | Region) -> None:
        """Count an edit of a block's arguments, or of which ops or blocks there are."""
        self._revision.count += 1
        self._accounted += 1
        self._places.add(place)

    def take(self) -> Changes | None:
        """Where the edits since the last call were, or None if some were not made here."""
        is_whole = self._accounted == self._revision.count
        changes = Changes(self._places, self._ops)
        self._places, self._ops, self._accounted = set(), set(), self._revision.count
        return changes if is_whole else None
