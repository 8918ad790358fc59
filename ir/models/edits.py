"""The structural edits that an op allows. With none, transforms leave its shape alone.

A conditional branch that `canonicalize` may fold and `dce` may thin out:

    Edits(branch="my.br", regroup=lambda op, counts: {"then_count": integer_attr(counts[0], i32)})
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from xdsl.ir import Attribute, Operation, SSAValue

if TYPE_CHECKING:
    from ..editor import Editor


class Slot(NamedTuple):
    """One value that control flow passes along, and that can be dropped as a whole."""

    parameters: Sequence[SSAValue]
    """The block arguments and results that receive it."""
    feeds: Sequence[tuple[Operation, int]]
    """Each op that supplies it, with the position of the operand."""


class Debug(NamedTuple):
    """An op that only informs a debugger: of a variable, by its one operand, or of a place.

    Built-in passes work as if it were not there, and keep what it says true.
    """

    variable: Hashable = None
    """Equal for the ops that speak of one variable. None for a label."""
    nothing: tuple[str, Attribute] | None = None
    """The op, and its result's type, whose value says that a variable has none to show."""
    reads_memory: bool = False
    """The debugger finds the variable in the memory that the operand points at."""
    assignment: Callable[[range | None], tuple[str, Mapping[str, Attribute]] | None] | None = None
    """For a declaration, which holds wherever it stands: the name and the properties of the op
    that gives a value to these bytes of the variable, or to all. None refuses."""


Build: TypeAlias = Callable[..., SSAValue]
"""`build(name, operands, result_type, **properties)` inserts an op, and gives its result."""


class IntegerOps(NamedTuple):
    """The names of the ops that cut integers up and join them."""

    trunc: str
    zext: str
    shl: str
    lshr: str
    or_: str
    mul: str


class Copied(NamedTuple):
    """A part of what a `CopyBytes` reads or writes."""

    copy: Operation
    buffer: SSAValue
    whole: Attribute | None
    """The type of which it is a member, if `path` does not count bytes from `buffer`."""
    path: tuple[int, ...]
    offsets: frozenset[int]
    """How many bytes after `buffer` it may lie."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Pieces:
    """The ops with which values stand in for the parts of an allocation. Without some of them,
    an allocation that needs those stays in memory."""

    splits: Callable[[Attribute], bool] = lambda type: False
    """Whether `extract` and `insert` serve this type."""
    extract: Callable[[Build, SSAValue, int, Attribute], SSAValue] | None = None
    """Given a composite, and the index and the type of a member."""
    insert: Callable[[Build, SSAValue, int, SSAValue], SSAValue] | None = None
    """Given a composite, an index and the new member."""
    blank: str | None = None
    """The op that gives a composite whose members will all be replaced. Otherwise it is zero."""
    zero: Callable[[Attribute], str | None] = lambda type: None
    """The op that gives the zero of a type that no constant has."""
    cast: Callable[[Attribute, Attribute], str | None] = lambda source, target: None
    """The op that reads the bytes of one type at another of the same size."""
    integers: IntegerOps | None = None
    load: Callable[[Build, Copied, Attribute], SSAValue] | None = None
    store: Callable[[Build, Copied, SSAValue], object] | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Edits:
    branch: str | None = None
    """The op that always jumps to its successor, with its operands. It may stand in for this
    branch, or for the yields of this op when its one region is spliced into the blocks around."""
    regroup: Callable[[Operation, Sequence[int]], Mapping[str, Attribute]] | None = None
    """For a branch whose last operands are the values that it forwards, successor by successor:
    its properties once the successors get so many values each."""
    keep_cases: Callable[[Operation, Sequence[int]], Mapping[str, Attribute] | None] | None = None
    """For a switch: its properties once only these successors are left, the cases of the others
    falling to the first. None refuses."""
    invert: Callable[[Editor, Operation, SSAValue], None] | None = None
    """For an op that goes `either_way`: swaps the ways and takes this condition, or declines."""
    select: Callable[[Attribute], str | None] | None = None
    """For an op that goes `either_way`: the op that takes its condition and two values of this
    type and gives one of them, if there is one."""

    slots: Callable[[Operation], Sequence[Slot]] | None = None
    """For an op with regions, its results and carried values. Each op in them needs `drop`."""
    drop: Callable[[Editor, Operation, Collection[int], Collection[int]], None] | None = None
    """Removes the operands and the results at these positions. A call's operands are its
    arguments. A function removes these arguments and results from its type, and nothing else."""
    carry: Callable[[Editor, Operation, Sequence[SSAValue]], None] | None = None
    """For an op that may gain last results, which its yields give as their last operands, and
    which each region that a yield enters takes as its last arguments. Once those are added, this
    makes the op's own jumps to them pass these values."""
    inlines: bool = False
    """Where the way through its regions is known, the ops on that way may take its place."""
    frees_stack: bool = False
    """It is an allocation scope: what a region allocates on the stack ends with that region."""
    free_blocks: bool = False
    """Its blocks may be merged, bypassed and erased, as those of any function may."""
    pins_blocks: bool = False
    """Its block is named from elsewhere, so the function that it is directly in keeps them all."""
    pins: Sequence[SSAValue] = ()
    """Tensor operands whose own buffer it needs, so that they may be neither constant nor shared;
    and, if it has an index space, arguments of its body that must go on being read."""

    pieces: Pieces | None = None
    """For an allocation: how to promote one that is split by member or read at another type."""
    debug: Debug | None = None


NO_EDITS = Edits()
