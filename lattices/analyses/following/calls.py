"""What a callee is told of its caller's memory, and what the caller learns from the callee.

The callee is told in its own terms, and no more than it can use, so that calls which differ in
nothing else share a context.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from xdsl.ir import Operation, SSAValue

from ..memory.aliases import FunctionAliases
from ..memory.locations import Location, Span, across
from ..memory.objects import Kind, UnderlyingObject
from ..memory.state import EMPTY, entries_of
from ..memory.sums import ZERO, Sum
from .memory import Memory
from .objects import may_point
from .state import Bytes, Cell, Key, State, Totals

Arguments = list[tuple[SSAValue, SSAValue]]
"""Each buffer that a call passes, with the parameter that receives it."""


def left_in_globals(memory: Memory) -> Totals:
    """What a function has added to globals so far, in the form of `State.inherited`."""
    totals, found = memory.state.totals, memory.state.left
    facts = {Key.UNSEEN: totals.get(Key.UNSEEN), Key.EXPOSED: memory.by_pointers()}
    facts[Key.SHARED] = memory.join(*facts.values(), *map(totals.get, (Kind.GLOBAL, Key.SEALED)))
    for key, fact in facts.items():
        found = found.set(key, memory.companion.notable(fact))
    return found


def tell(caller: Memory, callee: Memory, arguments: Arguments, escaped: Any) -> State:
    """`callee` begins with nothing."""
    companion, state = caller.companion, caller.state
    given = EMPTY.set(Key.SHARED, companion.notable(escaped))
    for argument, parameter in arguments:
        whole = caller.elements(argument)
        fact = caller.at(whole) if companion.gathers else None
        given = given.set(callee.objects.parameters[parameter], companion.notable(fact))
        for location, cell in _cells(caller, argument, callee, parameter):
            if not companion.gathers or _says_more(caller, cell, fact):
                callee.know(location, Cell(cell.fact, cell.type, None, True, False))
    for location, cell in _cells_of_globals(caller, callee, callee):
        callee.know(location, Cell(cell.fact, cell.type, None, True, False))
    if not companion.gathers:
        return callee.state
    inherited = state.inherited
    if companion.has_variables:
        inherited = inherited.merge(left_in_globals(caller), companion.join, union=True)
    objects = [caller.aliases.place(argument).underlying for argument, _ in arguments]
    are_apart = len(set(objects)) == len(objects) and all(
        x.kind is Kind.ALLOCATION
        or x.is_constant
        or caller.is_fresh(x)
        or (x.origin in caller.objects.parameters and not state.may_alias)
        for x in objects
    )
    return callee.state._replace(given=given, inherited=inherited, may_alias=not are_apart)


def _says_more(memory: Memory, cell: Cell, fact: Any) -> bool:
    notable = memory.companion.notable
    return notable(memory.join(cell.fact, fact)) != notable(cell.fact)


def learn(
    caller: Memory, callee: Memory, arguments: Arguments, adjusted: Callable[[Any], Any]
) -> None:
    """`adjusted` gives a fact of the callee's as the caller takes it."""
    state, places = callee.state, caller.aliases.places
    caller.add_to_escaped(Key.UNSEEN, adjusted(state.totals.get(Key.UNSEEN)))
    caller.add_to_escaped(Kind.OTHER, adjusted(state.totals.get(Kind.OTHER)))
    caller.add_total(Kind.ALLOCATION, adjusted(state.totals.get(Kind.ALLOCATION)))
    for op in state.globals:
        assert isinstance(op, Operation)
        named = caller.objects.globals.get(op)
        for part, fact in callee.pieces(op):
            if named is None:
                caller.add_to_global(op, part, adjusted(fact))
            else:
                run = part and places.run(named, (Span(Sum(part[0]), part[1] - part[0]),))
                caller.add(run or places.anywhere(named), adjusted(fact))
    settled = list(_cells_of_globals(callee, caller, callee))
    for argument, parameter in arguments:
        for part, fact in callee.pieces(parameter):
            caller.add(_part(callee.aliases, parameter, part, caller, argument), adjusted(fact))
        settled += _cells(callee, parameter, caller, argument)
    for location, cell in settled:
        if cell.is_changed and caller.companion.may_settle(location, caller.site):
            fact = adjusted(cell.fact)
            caller.overwrite(location, Cell(fact, cell.type, None, cell.is_given), fact)


def learn_of_allocations(
    caller: Memory, callee: Memory, results: Sequence[tuple[SSAValue, SSAValue]]
) -> None:
    """Find the results that are buffers of the callee's making, each by one name."""
    made: dict[SSAValue, set[UnderlyingObject]] = {}
    others: set[SSAValue] = set()
    for result, returned in results:
        if may_point(caller.aliases.models, result):
            underlying = callee.aliases.place(returned).underlying
            objects, is_complete = callee.aliases.underlying_objects(returned)
            if callee.is_fresh(underlying):
                objects = [underlying]
            elif not is_complete or any(x.kind is not Kind.ALLOCATION for x in objects):
                others.add(result)
            made.setdefault(result, set()).update(objects)
    for result, objects in made.items():
        is_alone = all(x is result or objects.isdisjoint(y) for x, y in made.items())
        if result not in others and is_alone:
            held = (callee.gathered(callee.anywhere(y)) for x, y in results if x is result)
            caller.set_fresh(caller.aliases.place(result).underlying, caller.join(*held))


def _shift(
    source: FunctionAliases, old: SSAValue, target: FunctionAliases, new: SSAValue
) -> tuple[Sum, ...] | None:
    """From offsets in the object of one buffer to those in that of another, which is the same."""
    before, after = source.place(old).fields, target.place(new).fields
    if not (before and after):
        return None
    return across(lambda x, y: y.address().minus(x.address()), before, after)


def _part(
    source: FunctionAliases, old: SSAValue, part: Bytes, target: Memory, new: SSAValue
) -> Location:
    shift, whole = part and _shift(source, old, target.aliases, new), target.elements(new)
    if not (part and shift):
        # A callee may cast a memref to reach past its extents.
        is_inside = source.derived(_keeps_within)
        return whole if is_inside else target.aliases.places.anywhere(whole.underlying)
    spans = across(lambda x: Span(x.plus(Sum(part[0])), part[1] - part[0]), shift)
    return target.aliases.places.run(whole.underlying, spans)


def _keeps_within(aliases: FunctionAliases) -> bool:
    """Whether a function surely touches no more of a memref that it is given than its elements."""
    given = (aliases.place(x) for x in aliases.graph.entry.values if aliases.models.buffer(x.type))
    windows = {x.underlying: x.window for x in given}
    named = (x for each in aliases.accesses.values() for x in (*each.reads, *each.writes))
    return all(x.is_contained for x in windows) and all(
        x.window is windows.get(x.underlying, x.window) for x in named
    )


def _cells(
    source: Memory, old: SSAValue, target: Memory, new: SSAValue
) -> Iterator[tuple[Location, Cell]]:
    """Those that lie at constant distances from a buffer, as another function names them."""
    place, whole = source.aliases.place(old), target.elements(new)
    shift = _shift(source.aliases, old, target.aliases, new)
    own = source.elements(old)
    buffer = source.aliases.models.buffer(old.type)
    cell, _ = (None, False) if own.is_anywhere else source.cell(own, buffer and buffer.element_type)
    if cell and own.window and whole.window:
        yield whole, cell
    for location, cell in entries_of(source.state.cells, place.underlying, own.path) or ():
        if location.spans and place.fields and shift:
            distances = across(
                lambda x, y: x.start.minus(y.address()), location.spans, place.fields
            )
            if not any(x.terms for x in distances):
                yield _moved(location, target, whole, shift), cell


def _moved(location: Location, target: Memory, whole: Location, shift: tuple[Sum, ...]) -> Location:
    starts = across(lambda span, by: span.start.plus(by), location.spans or (), shift)
    return target.aliases.places.moved(location, whole.underlying, starts)


def _cells_of_globals(
    source: Memory, target: Memory, callee: Memory
) -> Iterator[tuple[Location, Cell]]:
    """Those of the globals that both functions name."""
    for op in callee.objects.globals:
        old, new = source.objects.globals.get(op), target.objects.globals.get(op)
        for location, cell in (old and new and entries_of(source.state.cells, old)) or ():
            if new and location.is_fixed:
                yield _moved(location, target, target.aliases.places.anywhere(new), (ZERO,)), cell
