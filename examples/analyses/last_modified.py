"""For each buffer, the ops that may have been the last to write some part of it."""

from kildall.dataflow import CallString, Site, transfer
from kildall.ir.models import Allocate, Effect
from kildall.lattices import FrozenMap, Powerset
from kildall.lattices.per_buffer import BuffersForward, PerBuffer
from kildall.plugins import hookimpl


class LastModified(BuffersForward):
    """The ops whose writes each buffer may still hold."""

    name = "last-modified"
    lattice = PerBuffer(Powerset(limit=16))
    context = CallString(1)
    outside = frozenset({"outside"})

    @transfer(Allocate)
    def allocate(self, writers: FrozenMap, *, site: Site) -> FrozenMap:
        return writers.set(site.op.results[0], frozenset({site.op}))

    @transfer()
    def write(self, writers: FrozenMap, *, site: Site) -> FrozenMap:
        return self.record(writers, frozenset({site.op}), Effect.WRITE, site=site)


@hookimpl
def kildall_analyses():
    return [LastModified()]
