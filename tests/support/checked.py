"""Right analyses of each kind, with what they claim of runs. Tests of the kit break them."""

from kildall.dataflow import (
    TOP,
    ByArguments,
    CallString,
    DenseBackward,
    DenseForward,
    Lattice,
    SparseBackward,
    SparseForward,
    transfer,
)
from kildall.ir import has_attribute
from kildall.ir.adapter.nodes import op_name
from kildall.ir.interpreter import Pointer
from kildall.ir.models import Allocate, Effect, Free, Load, Store
from kildall.lattices import Powerset
from kildall.lattices.analyses.liveness import LiveValues
from kildall.lattices.analyses.memory.contents import Memory
from kildall.lattices.analyses.memory.state import cells_of
from kildall.lattices.domains.combinators import show_item

NONE, SECRET = frozenset(), frozenset({"secret"})


class CheckedLiveValues(LiveValues):
    def holds(self, live, run):
        return all(value in live for value in run.used_later)


class CheckedMemory(Memory):
    def holds(self, state, run):
        return all(self.is_there(*cell, run) for cell in cells_of(state))

    def is_there(self, location, content, run):
        def number(atom):
            held = run[atom.values[0]] if atom.is_value else None
            return held if isinstance(held, int) and held < 64 else None

        start = location.spans and location.spans[0].start.given(number).number
        if start is None or location.type is None:
            return True
        origin = location.underlying.origin
        if not isinstance(buffer := run[origin], Pointer):
            return True
        held = run.load(origin, location.type, start - buffer.address + buffer.terms[0])
        wanted = run[content.value] if content.value else content.constant.value
        return not (isinstance(held, int) and isinstance(wanted, int)) or held == wanted


class Freed(DenseForward):
    """The names of the buffers that have surely been freed."""

    name, context = "freed", CallString(1)

    class Surely(Powerset):
        bottom = None

        def join(self, a, b):
            return a & b

    lattice = Surely(NONE)

    @transfer(Free)
    def free(self, freed, *, site):
        return freed | {site.action.buffer}

    @transfer()
    def other(self, freed, *, site):
        return freed - set(site.op.results)

    def cross(self, state, passage):
        return state - set(passage.defines)

    def enter(self, state, call):
        return frozenset(inner for outer, inner in call.arguments if outer in state)

    def leave(self, state, returned, call):
        return state | {outer for outer, inner in call.arguments if inner in returned}

    def about(self, state, value):
        return f"{show_item(value)} is {'freed' if value in state else 'not surely freed'}"

    def holds(self, freed, run):
        return all(map(run.is_freed, freed))


class Nearest:
    """The ops that may be the nearest to touch memory, in the callers and callees too."""

    lattice, context = Powerset(), ByArguments(limit=4)

    def boundary(self, function):
        return NONE

    def show(self, fact):
        return "?" if fact is TOP else self.lattice.show(set(map(op_name, fact)))


class LastWrite(Nearest, DenseForward):
    name = "last-write"

    @transfer(Store)
    def store(self, writers, *, site):
        return frozenset({site.op})

    @transfer()
    def other(self, writers, *, site):
        may_write = site.effects & Effect.WRITE or isinstance(site.action, Allocate)
        return writers | {site.op} if may_write else writers

    def enter(self, state, call):
        return state

    def holds(self, writers, run):
        last = next((step for step in run.past if step.writes), None)
        return last is None or last.is_in(writers)


class NextRead(Nearest, DenseBackward):
    name = "next-read"

    @transfer(Load)
    def load(self, readers, *, site):
        return frozenset({site.op})

    @transfer()
    def other(self, readers, *, site):
        return readers | {site.op} if site.effects & Effect.READ else readers

    def holds(self, readers, run):
        first = next((step for step in run.future if step.reads), None)
        return first is None or first.is_in(readers)


class Masks(Lattice):
    top, bottom = -1, 0

    def join(self, a, b):
        return a | b

    def show(self, fact):
        return "all" if fact == -1 else bin(fact)


class DemandedBits(SparseBackward):
    name, lattice = "demanded-bits", Masks()

    def demanded(self, fact):
        return fact

    @transfer("trunc")
    def truncate(self, mask, *, site):
        return mask & site.sort.mask

    @transfer("and", "or", "xor")
    def bitwise(self, mask):
        return mask

    @transfer("add", "sub", "mul")
    def carrying(self, mask):
        return -1 if mask < 0 else (1 << mask.bit_length()) - 1


class Taint(SparseForward):
    """It follows data only, and takes all memory for secret."""

    name, lattice, context = "taint", Powerset(SECRET), ByArguments()

    def entry(self, argument, unknown):
        return SECRET if has_attribute(argument, "secret.secret") else NONE

    @transfer()
    def mix(self, *operands, site):
        return SECRET if site.effects else NONE.union(*operands)

    def show(self, fact):
        return "secret" if fact else "public"


class Secret(Taint):
    name = "secret"

    def implicit(self, fact, conditions):
        return fact.union(*conditions)
