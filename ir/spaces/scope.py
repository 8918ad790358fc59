"""What the function of a `Structured` meaning is given, to say its loops with."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any, Literal, NamedTuple, cast

from xdsl.ir import Attribute, Operation, SSAValue

from ..adapter.nodes import blocks_of, operands_of, ops_of
from ..algebra import BOOL, FALSE, TRUE, Sort, SortError, Term, constant, subterms
from ..semantics import Elementwise, Formula, Lane, Signature, Unsupported, layout_of, primitive
from ..semantics.formula import unknown_lane
from .steps import (
    WHOLE,
    Arm,
    Array,
    Bounds,
    Check,
    Choose,
    Compute,
    Dimension,
    Fetch,
    If,
    Index,
    Kind,
    New,
    Over,
    Pack,
    Read,
    Run,
    Scratch,
    Space,
    Step,
    Unpack,
    Write,
    terms_of,
)


class Body(NamedTuple):
    """A region, as the op around it sees it. If it yields values, it has one block."""

    arguments: Sequence[Kind]
    is_used: Sequence[bool]
    """For each argument."""
    yields: Sequence[Kind]


class Surroundings(NamedTuple):
    """All that a space may depend on."""

    operands: Sequence[Kind]
    results: Sequence[Kind]
    properties: Mapping[str, Attribute]
    index_sort: Sort
    op: Operation | None = None
    body_at: Callable[[tuple[int, ...]], Body] | None = None
    kind_of: Callable[[Attribute], Kind] | None = None


def _lane(element: Lane | Term) -> Lane:
    return Lane(element) if isinstance(element, Term) else element


def _is_given_a_scalar(function: Callable[..., Any], arguments: Sequence[object]) -> bool:
    """For a parameter that is declared an `Array`. Then the op is at fault, and not its meaning."""
    signature = inspect.signature(function)
    try:
        given = signature.bind(*arguments).arguments
    except TypeError:
        return False
    return any(
        Lane in map(type, value if type(value) is tuple else [value])
        for name, value in given.items()
        if signature.parameters[name].annotation in (Array, "Array")
    )


class SpaceScope:
    """Records steps. An index or an extent is a term of `index_sort`, or a Python integer."""

    def __init__(self, surroundings: Surroundings) -> None:
        self.operands, self.results, self.properties, self.index_sort, *_ = surroundings
        self.is_particular = False
        """Whether the space is one op's, and not that of every op with its signature."""
        self._surroundings = surroundings
        self._steps: list[Step] = []
        self._names = count()
        self._wholes: dict[Array, Lane] = {}
        self._own: set[Array] = set()
        self._same: dict[Term, Term] = {}
        self._depth = 0

    def _variable(self, sort: Sort) -> Lane:
        return unknown_lane(("space", next(self._names)), sort)

    @contextmanager
    def _nested(self) -> Iterator[list[Step]]:
        outer, self._steps = self._steps, []
        self._depth += 1
        yield self._steps
        self._depth -= 1
        self._steps = outer

    # Indices and conditions

    def index(self, value: Index) -> Term:
        """An integer as an index, extended by its sign. It is UB for it to be poison."""
        if isinstance(value, int):
            if self.index_sort.signed(value & self.index_sort.mask) != value:
                raise Unsupported(f"the number {value}, which does not fit an index")
            return constant(value, self.index_sort)
        if not isinstance(value, Lane | Term) or _lane(value).value.sort is WHOLE:
            raise Unsupported("an index that is not an integer")
        term, poison = _lane(value)
        self.ub_if(poison, "an index is poison")
        return term.resize(self.index_sort.width, signed=True)

    def indices(self, values: Iterable[Index]) -> tuple[Term, ...]:
        return tuple(map(self.index, values))

    def _check(
        self, condition: Term, outcome: Literal["undefined", "unsupported", "kept"], reason: str
    ) -> None:
        if condition is not FALSE:
            self._steps.append(Check(condition, outcome, reason))

    def ub_if(self, condition: Term, reason: str) -> None:
        self._check(condition, "undefined", reason)

    def unsupported_if(self, condition: Term, reason: str) -> None:
        """Here the results may be wrong, so the op is not folded or run, and gives no facts."""
        self._check(condition, "unsupported", reason)

    def keep_if(self, condition: Term) -> None:
        """Here the results are one of several, so the op is not folded, and gives no facts."""
        self._check(condition, "kept", "a result that may not be folded")

    def agree(self, *extents: Index) -> Term:
        """One of `extents`, a constant if any is. It is UB for them to differ."""
        terms = [self._same.get(term, term) for term in self.indices(extents)]
        chosen = next((term for term in terms if term.bits is not None), terms[0])
        for term in dict.fromkeys(terms):
            self.ub_if(term.ne(chosen), "extents that must agree differ")
        if not self._depth:
            merged = [term for term in terms if term.bits is None]
            merged += [term for term, leader in self._same.items() if leader in merged]
            self._same.update(dict.fromkeys(merged, chosen))
        return chosen

    # Arrays

    def _new(
        self,
        extents: Iterable[Index],
        sort: Sort,
        source: Lane | Array | Literal["arbitrary", "pending"],
    ) -> Array:
        array = Array(self, self.indices(extents), sort)
        for extent in array.extents:
            self.ub_if(extent.slt(0), "an extent is negative")
        self._steps.append(New(array, source))
        self._own.add(array)
        return array

    def empty(self, extents: Iterable[Index], sort: Sort) -> Array:
        """A new array, each of whose elements is some value."""
        return self._new(extents, sort, "arbitrary")

    def assembled(self, extents: Iterable[Index], sort: Sort) -> Array:
        """A new array, all of whose elements the op goes on to write before it reads any."""
        return self._new(extents, sort, "pending")

    def filled(self, extents: Iterable[Index], element: Lane | Term) -> Array:
        """A new array. With no extents, it is a variable that a loop may accumulate in."""
        return self._new(extents, _lane(element).value.sort, _lane(element))

    def reshaped(self, array: Array, extents: Iterable[Index]) -> Array:
        """A new array with the same elements in row-major order. Another count of them is UB."""
        if array.is_buffer:
            raise Unsupported("a buffer where a tensor or a vector is needed")
        return self._new(extents, array.sort, array)

    def destination(self, array: Array) -> Array:
        """What to write to for an operand that the op updates: a buffer itself, or else a copy."""
        return array if array.is_buffer else self.reshaped(array, array.extents)

    def generate(self, extents: Iterable[Index], element: Callable[..., Any]) -> Array:
        """A new array that has `element(*index)` at each index."""
        array = self.assembled(extents, WHOLE)
        with self.over(array.extents) as index:
            lane = _lane(element(*index))
            array.sort = lane.value.sort
            array[index] = lane
        return array

    def _position(self, array: Array, indices: Index | Sequence[Index]) -> tuple[Term, ...]:
        is_one = isinstance(indices, Term | int | Lane)
        position = self.indices([indices] if is_one else indices)  # pyright: ignore
        if len(position) != array.rank:
            raise Unsupported(f"{len(position)} indices for {array.rank} dimensions")
        return position

    def read(self, array: Array, indices: Index | Sequence[Index]) -> Lane:
        """`array[indices]`."""
        step = Read(array, self._position(array, indices), self._variable(array.sort))
        self._steps.append(step)
        return step.element

    def write(self, array: Array, indices: Index | Sequence[Index], element: Lane | Term) -> None:
        """`array[indices] = element`."""
        if not array.is_buffer and array not in self._own:
            raise TypeError("a tensor or a vector cannot change: write to `at.destination` of it")
        if _lane(element).value.sort is not array.sort:
            raise SortError(f"an element of {_lane(element).value.sort} for one of {array.sort}")
        position = self._position(array, indices)
        self._steps.append(Write(array, position, _lane(element)))

    def unpack(self, whole: Lane, kind: Kind) -> Array | Lane:
        """A value of this kind as a meaning takes it: as an array, if it is shaped."""
        if not kind.is_shaped:
            return whole
        if kind.shape is None:
            raise Unsupported("a rank that is not static")
        extents = [self._variable(self.index_sort).value if x < 0 else x for x in kind.shape]
        array = Array(self, self.indices(extents), kind.sort, is_buffer=kind.is_buffer)
        self._steps.append(Unpack(whole, kind, array))
        self._wholes[array] = whole
        return array

    def whole(self, value: Array | Lane | Term, kind: Kind | None = None) -> Lane:
        """A value as one element. An array that is no operand needs the `kind` to give it."""
        if not isinstance(value, Array):
            if kind and _lane(value).value.sort is not kind.own_sort:
                raise SortError(f"a value of {_lane(value).value.sort} for the type {kind.type}")
            return _lane(value)
        if kind is None or value.is_buffer:
            return self._wholes[value]
        shape = kind.shape if kind.shape is not None else (-1,) * value.rank
        if not kind.is_shaped or (value.sort, value.rank) != (kind.sort, len(shape)):
            raise SortError(f"a result that does not have the type {kind.type}")
        for extent, stated in zip(value.extents, shape, strict=True):
            if stated >= 0:
                self.ub_if(extent.ne(self.index(stated)), "an extent is not that of the type")
        self._steps.append(step := Pack(value, kind, self._variable(WHOLE)))
        return step.whole

    # Control

    @contextmanager
    def over(
        self, parallel: Iterable[Index | Bounds], reductions: Iterable[Index | Bounds] = ()
    ) -> Iterator[tuple[Term, ...]]:
        """A loop nest with these extents or `Bounds`. It gives a counter for each, in order."""
        sides = ((False, parallel), (True, reductions))
        with self.nest([(x, reduces) for reduces, each in sides for x in each]) as counters:
            yield counters

    @contextmanager
    def nest(self, dimensions: Iterable[tuple[Index | Bounds, bool]]) -> Iterator[tuple[Term, ...]]:
        """`over`, for dimensions in any order, each with whether it is a reduction."""
        made: list[Dimension] = []
        for given, reduces in dimensions:
            lower, upper, step = self.indices(given if isinstance(given, Bounds) else (0, given, 1))
            self.ub_if(step.sle(0), "the loop's step is not positive")
            counter = self._variable(self.index_sort).value
            made.append(Dimension(counter, lower, upper, step, reduces))
        with self._nested() as steps:
            yield tuple(dimension.counter for dimension in made)
        self._steps.append(Over(made, steps))

    @contextmanager
    def threads(self, extents: Iterable[Index]) -> Iterator[tuple[Term, ...]]:
        """`over`, for threads that meet at barriers. Its last step must be to run a region."""
        with self.over(extents) as counters:
            yield counters
        self._steps[-1] = cast(Over, self._steps[-1])._replace(are_threads=True)

    @contextmanager
    def when(self, condition: Term) -> Iterator[None]:
        """What is done inside is done only where `condition` holds."""
        if condition is TRUE:
            yield
            return
        with self._nested() as steps:
            yield
        if condition is not FALSE:
            self._steps.append(If(condition, (Arm(steps), Arm(()))))

    def choose(
        self, condition: Term, if_true: Callable[[], Any], if_false: Callable[[], Any]
    ) -> Lane:
        """The element that one of two functions gives. Only that one's reads are made."""
        if condition.bits is not None:
            return _lane(if_true() if condition.bits else if_false())
        arms: list[Arm] = []
        for function in (if_true, if_false):
            with self._nested() as steps:
                arms.append(Arm(steps, [_lane(function())]))
        first, second = arms
        if first.lanes[0].value.sort is not second.lanes[0].value.sort:
            raise SortError("a choice between elements of different sorts")
        result = self._variable(first.lanes[0].value.sort)
        self._steps.append(If(condition, (first, second), [result]))
        return result

    def either(self, usual: Lane, other: Lane) -> Lane:
        """One of two elements, as an implementation sees fit. The interpreter takes the first."""
        self._steps.append(step := Choose(self._variable(BOOL).value))
        return self.choose(step.condition, lambda: usual, lambda: other)

    # Scalar meanings and regions

    def apply(
        self,
        meaning: str | Elementwise | Callable[..., Any],
        *arguments: Lane | Term,
        sort: Sort | Sequence[Sort] | None = None,
    ) -> Any:
        """A scalar meaning, with its poison and UB: a primitive's name, or `function(at, *terms)`.

        The result has the first argument's sort unless `sort` says. Several sorts give a list.
        """
        lanes = list(map(_lane, arguments))
        given = [lane.value.sort for lane in lanes]
        sorts = given[:1] if sort is None else [sort] if isinstance(sort, Sort) else sort
        if WHOLE in (*given, *sorts):
            raise Unsupported("arithmetic on a type that has no meaning")
        if not isinstance(meaning, Elementwise):
            meaning = primitive(meaning) if isinstance(meaning, str) else Elementwise(meaning)
        types = ([kind.type for kind in kinds] for kinds in (self.operands, self.results))
        layouts = (list(map(layout_of, each)) for each in (given, sorts))
        signature = Signature(*types, *layouts, self.properties, self.index_sort)  # pyright: ignore
        formula = Formula(meaning.function, signature, poison_only=meaning.poison_only)
        results = list(map(self._variable, sorts))
        self._steps.append(Compute(formula, lanes, results))
        return results[0] if sort is None or isinstance(sort, Sort) else results

    def body(self, *path: int) -> Body:
        """The op's region at a position; with a second, a region of that one's terminator."""
        if self._surroundings.body_at is None:
            raise Unsupported("a region")
        self.is_particular |= len(path) > 1
        return self._surroundings.body_at(path or (0,))

    def run(
        self,
        arguments: Sequence[Lane | Term | None],
        path: tuple[int, ...] = (0,),
        ambient: Mapping[Hashable, Lane | Term] | None = None,
    ) -> list[Lane]:
        """Run the region `body(*path)`, and give what it yields. None is for an unused argument."""
        body = self.body(*path)
        if len(arguments) != len(body.arguments):
            raise Unsupported(f"a region that does not take {len(arguments)} arguments")
        lanes = [x if x is None else self.whole(x, k) for x, k in zip(arguments, body.arguments)]  # noqa: B905
        given = {key: _lane(value) for key, value in (ambient or {}).items()}
        step = Run(path, lanes, [self._variable(kind.own_sort) for kind in body.yields], given)
        self._steps.append(step)
        return list(step.yields)

    def allocate(self, kind: Kind) -> Lane:
        """A new buffer of a static shape, to pass to a region."""
        if not kind.is_buffer or kind.shape is None or min(kind.shape, default=0) < 0:
            raise Unsupported("a buffer whose shape is not static")
        self._steps.append(step := Scratch(kind, self._variable(WHOLE)))
        return step.lane

    def ops(self, *path: int) -> list[Operation]:
        """The ops in a region, for an op that reads them rather than runs them."""
        owner = self._surroundings.op
        if owner is None:
            raise Unsupported("a region")
        self.is_particular = True
        ops = [owner]
        for position in path:
            ops = [x for block in blocks_of(ops[-1].regions[position]) for x in ops_of(block)]
        return ops

    def inline(self, op: Operation, function: Callable[..., Any], **keywords: Any) -> Any:
        """What `function` gives as the meaning of `op`, one of `ops`."""
        kind_of = self._surroundings.kind_of
        assert kind_of is not None
        outer = self.operands, self.results, self.properties
        self.operands, self.results = (
            list(map(kind_of, x)) for x in (op.operand_types, op.result_types)
        )
        self.properties = {**op.attributes, **op.properties}
        returned = function(self, *map(self.fetch, operands_of(op)), **keywords)
        self.operands, self.results, self.properties = outer
        return returned

    def fetch(self, value: SSAValue) -> Any:
        """A value that one of `ops` uses. If it is defined in a region, that must have run."""
        assert self._surroundings.kind_of is not None
        kind = self._surroundings.kind_of(value.type)
        self._steps.append(step := Fetch(value, self._variable(kind.own_sort)))
        return self.unpack(step.lane, kind)

    def trace(self, function: Callable[..., Any]) -> Space:
        """Call a meaning. Raises `Unsupported` or `SortError` where it has none."""
        inputs = [self._variable(kind.own_sort) for kind in self.operands]
        operands = list(map(self.unpack, inputs, self.operands))
        try:
            returned = function(self, *operands)
        except (IndexError, ValueError) as error:
            raise Unsupported(f"operands that do not fit the op: {error}") from error
        except (AttributeError, TypeError) as error:
            if _is_given_a_scalar(function, [self, *operands]):
                raise Unsupported("a scalar where the op takes an array") from error
            raise
        is_one = isinstance(returned, Array | Lane | Term)
        values = [returned] if is_one else list(returned or ())
        if len(values) != len(self.results):
            raise Unsupported(f"{len(self.results)} results, where it gives {len(values)}")
        results = list(map(self.whole, values, self.results))
        space = Space(inputs, self._steps, results, self.operands, self.results, self._same)
        used = [term for step in space.all_steps for term in terms_of(step)]
        for term in subterms([*used, *(lane.value for lane in results)]):
            if term.operator != "select" and any(x.sort is WHOLE for x in term.arguments):
                raise Unsupported("arithmetic on a type that has no meaning")
        return space
