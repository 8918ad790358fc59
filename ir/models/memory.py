"""What an op does to memory: its effects, and for the common ops their exact part.

A buffer is a value that names memory: a memref or a pointer.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntFlag
from typing import NamedTuple, TypeAlias

from xdsl.ir import Attribute, Region, SSAValue

from .control import Expression


class Effect(IntFlag):
    NONE = 0
    READ = 1
    WRITE = 2
    ALLOCATE = 4
    FREE = 8
    OBSERVABLE = 16
    """Input and output, a volatile access, a barrier, or stopping the program."""
    ANY = 31


class Allocate(NamedTuple):
    """The result is a new buffer, whose cells hold some value unless there is an `initial` one."""

    sizes: Sequence[SSAValue] = ()
    """The extents that the type leaves dynamic."""
    on_stack: bool = False
    initial: SSAValue | None = None
    element_type: Attribute | None = None
    """What the one cell holds, if the pointer's type does not say. Such a pointer may be loaded
    or stored at another type, and then the access is not to that cell alone or whole."""
    count: SSAValue | None = None  # pyright: ignore[reportIncompatibleMethodOverride]
    """How many cells of `element_type` there are, as an unsigned number, if not surely one."""


class Reallocate(NamedTuple):
    """Frees `buffer`. The result is a new one that begins with as many of its elements as fit."""

    buffer: SSAValue
    sizes: Sequence[SSAValue] = ()


class Free(NamedTuple):
    buffer: SSAValue


class Lifetime(NamedTuple):
    """The object of `buffer`, if it is on the stack, comes to life or dies. Either way it forgets
    what it held."""

    buffer: SSAValue
    begins: bool


class Load(NamedTuple):
    """The result is what lies at `indices`, read at the result's type."""

    buffer: SSAValue
    indices: Sequence[SSAValue] | Expression = ()


class Store(NamedTuple):
    value: SSAValue
    buffer: SSAValue
    indices: Sequence[SSAValue] | Expression = ()


class Copy(NamedTuple):
    """Element by element, between buffers of one shape."""

    source: SSAValue
    target: SSAValue


class CopyBytes(NamedTuple):
    source: SSAValue
    target: SSAValue
    length: SSAValue | int
    """Unsigned. If it is zero, nothing is touched."""
    may_overlap: bool = False
    """Otherwise it is UB if the two ranges overlap without being the same."""


class FillBytes(NamedTuple):
    byte: SSAValue
    buffer: SSAValue
    length: SSAValue | int


class View(NamedTuple):
    """The first result names memory in the underlying object of `buffer`.

    It is the part at `indices`, which run through the buffer's dimensions and on into the members
    of an element. With none it is a cast of the whole.
    """

    buffer: SSAValue
    indices: Sequence[SSAValue] = ()
    mapping: Expression | None = None
    """For any other view. `function(at, viewing, *arguments, *terms)` gives the result's
    `Descriptor`, or that and a term for each further result."""

    @property
    def is_cast(self) -> bool:
        return not self.indices and self.mapping is None


class Reshape(NamedTuple):
    """The result has the elements of `buffer`, in row-major order at the sizes that it reads from
    the buffer `shape`."""

    buffer: SSAValue
    shape: SSAValue


class Rank(NamedTuple):
    """The result is the number of dimensions of `buffer`."""

    buffer: SSAValue


class ToInteger(NamedTuple):
    """The result is the address of a pointer, or of a memref's aligned pointer. Its object has
    then escaped."""

    buffer: SSAValue


class FromInteger(NamedTuple):
    """The result is a pointer to `address`, in any object that has escaped."""

    address: SSAValue


class ToTensor(NamedTuple):
    """The result is a tensor of what `buffer` holds.

    Bufferization may put the tensor in that very buffer, so the buffer escapes, and a pass may
    assume the tensor's elements only if nothing can ever write to the buffer.
    """

    buffer: SSAValue


class ToBuffer(NamedTuple):
    """The result is a buffer that holds the elements of `source`, a tensor or a buffer.

    It may be a copy, or the memory in which `source` lies. So a pass may assume neither that it
    is a new object nor that it is the same one, and a source that is a buffer escapes.
    """

    source: SSAValue
    is_read_only: bool = False


class StoreTensor(NamedTuple):
    """Writes every element of `buffer`. As after `ToTensor`, the tensor may lie in the buffer."""

    tensor: SSAValue
    buffer: SSAValue


class Extent(NamedTuple):
    """The result is the extent of one dimension of `buffer`."""

    buffer: SSAValue
    dimension: SSAValue


class Global(NamedTuple):
    """The op defines a symbol that is a buffer of `type`."""

    type: Attribute
    initial: Attribute | None = None
    """None if it is defined elsewhere or left unwritten."""
    is_constant: bool = False
    element_type: Attribute | None = None
    """As for `Allocate`."""
    is_unwritten: bool = False
    """It is defined here, with no `initial` value, and so begins with some value."""
    contents: bytes | Attribute | Region | None = None
    """What it begins with, where no `initial` has its type: its bytes, dense elements for the
    scalars of its nested arrays in order, or a region that returns its value."""
    is_thread_local: bool = False
    is_internal: bool = False
    """Its linkage keeps other modules from naming it, whatever the visibility of its symbol."""


class AddressOf(NamedTuple):
    symbol: tuple[str, ...]


class Print(NamedTuple):
    values: Sequence[SSAValue]
    ending: str = "\n"
    """The text that follows the values."""


class Assert(NamedTuple):
    """Stops the program, observably, unless `condition` holds."""

    condition: SSAValue
    message: str


Action: TypeAlias = (
    Allocate
    | Reallocate
    | Free
    | Lifetime
    | Load
    | Store
    | Copy
    | CopyBytes
    | FillBytes
    | View
    | Reshape
    | Rank
    | Extent
    | ToInteger
    | FromInteger
    | ToTensor
    | ToBuffer
    | StoreTensor
    | Global
    | AddressOf
    | Print
    | Assert
)


class Buffer(NamedTuple):
    """What a buffer type points at: elements of one type, each loaded or stored whole."""

    element_type: Attribute
    shape: tuple[int, ...] | None = ()
    """A dynamic extent is negative, and an unknown rank is None."""
    is_plain: bool = True
    """Whether different indices surely name different cells, as they do in row-major order."""
    is_shared: bool = False
    """Whether other threads may use it. `Models.is_shared` says so of a memref."""
    is_read_only: bool = False
    """Whether it is given to the program, which cannot change it."""
    pointee: Attribute | None = None
    """For a bare pointer: the one type that it points at. Its descriptor then has no sizes, and
    indices go into this type by the data layout."""
