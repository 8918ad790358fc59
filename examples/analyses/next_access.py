"""For each buffer, the ops that may be the next to read, write or free some part of it."""

from kildall.dataflow import CallString, Site, transfer
from kildall.ir.models import Effect
from kildall.lattices import FrozenMap, Powerset
from kildall.lattices.per_buffer import BuffersBackward, PerBuffer
from kildall.plugins import hookimpl


class NextAccess(BuffersBackward):
    """The ops that may touch each buffer next."""

    name = "next-access"
    lattice = PerBuffer(Powerset(limit=16))
    context = CallString(1)
    outside = frozenset({"outside"})

    @transfer()
    def access(self, later: FrozenMap, *, site: Site) -> FrozenMap:
        return self.record(later, frozenset({site.op}), Effect.READ | Effect.WRITE, site=site)


@hookimpl
def kildall_analyses():
    return [NextAccess()]
