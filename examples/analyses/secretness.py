"""Which values depend on an argument that is marked `secret.secret`."""

from xdsl.ir import SSAValue

from kildall.dataflow import ByArguments, SparseForward, transfer
from kildall.ir import has_attribute
from kildall.lattices import Powerset
from kildall.plugins import hookimpl

PUBLIC, SECRET = frozenset(), frozenset({"secret"})


class Secretness(SparseForward):
    """Whether a value may depend on a secret, by data, by a branch or through memory."""

    name = "secretness"
    lattice = Powerset(SECRET)
    context = ByArguments()
    through_memory = True
    is_local = True

    def entry(self, argument: SSAValue, unknown: frozenset) -> frozenset:
        return PUBLIC

    def refine(self, value: SSAValue, fact: frozenset) -> frozenset:
        return SECRET if has_attribute(value, "secret.secret") else fact

    def implicit(self, fact: frozenset, conditions: list) -> frozenset:
        return fact.union(*conditions)

    @transfer()
    def mix(self, *operands: frozenset) -> frozenset:
        return PUBLIC.union(*operands)

    def show(self, fact: frozenset) -> str:
        return "secret" if fact else "public"


@hookimpl
def kildall_analyses():
    return [Secretness()]
