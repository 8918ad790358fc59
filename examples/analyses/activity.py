"""Activity, as automatic differentiation needs it: a value is active if it is varied and useful."""

from xdsl.ir import SSAValue

from kildall.dataflow import ByArguments, Site, SparseBackward, SparseForward, transfer
from kildall.ir import has_attribute
from kildall.lattices import Powerset
from kildall.plugins import hookimpl

NO, YES = frozenset(), frozenset({"yes"})


class Activity:
    lattice = Powerset(YES)
    context = ByArguments()
    through_memory = True
    is_local = True

    @transfer()
    def mix(self, *facts: frozenset) -> frozenset:
        return NO.union(*facts)

    def show(self, fact: frozenset) -> str:
        return self.name if fact else f"not {self.name}"


class Varied(Activity, SparseForward):
    """Whether a value may be computed from an argument that is marked `enzyme.active`."""

    name = "varied"

    def entry(self, argument: SSAValue, unknown: frozenset) -> frozenset:
        return YES if has_attribute(argument, "enzyme.active") else NO


class Useful(Activity, SparseBackward):
    """Whether a result, or memory that callers can see, may be computed from a value."""

    name = "useful"

    def steer(self, unknown: frozenset, *, site: Site) -> frozenset:
        return NO  # A branch has no derivative.


@hookimpl
def kildall_analyses():
    return [Varied(), Useful()]
