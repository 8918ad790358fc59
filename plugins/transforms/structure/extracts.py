"""An extract takes its member from where that was put, or from as early a composite as has it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Operation, OpResult, SSAValue

from ....ir.adapter.nodes import op_name, operands_of
from ....ir.materialize import origin_of
from ....ir.models.parts import Extract, Insert, Path, Split, Zero
from ....ir.rules.patterns import Rewriter
from .kinds import on_parts
from .places import MAX_STEPS, Place, history, insertion, known_path, part_of, prefixes


def take_from(op: Operation, old: SSAValue, new: SSAValue, rewriter: Rewriter) -> None:
    rewriter.editor.modify(op, operands=[new if x is old else x for x in operands_of(op)])


def _value_among(places: Sequence[Place], result: SSAValue) -> SSAValue | None:
    return next((x for x, path in places if not path and x.type == result.type), None)


@on_parts
def forward_member(op: Operation, rewriter: Rewriter) -> None:
    """An extract gives the member that was put there, and looks past inserts at other positions."""
    models, part = rewriter.models, part_of(rewriter.models, op.results[0]) if op.results else None
    if isinstance(part, Split) and part_of(models, part.whole):
        used = (result for result in op.results if result.first_use is not None)
        found = [(x, _value_among(history(models, Place(x))[1:], x)) for x in used]
        rewriter.editor.replace_uses([(old, new) for old, new in found if new is not None])
    if not isinstance(part, Extract) or (last := part_of(models, part.whole)) is None:
        return
    (result,) = op.results
    if isinstance(last, Insert) and last.path == part.path and last.member.type == result.type:
        rewriter.editor.replace(op, [last.member])
    elif path := known_path(models, part, result.type):
        places = history(models, Place(part.whole, path))
        if (member := _value_among(places, result)) is not None:
            rewriter.editor.replace(op, [member])
        elif (zero := _zero(op, places[-1], rewriter)) is not None:
            rewriter.editor.replace(op, [zero])
        elif isinstance(part.whole.type, TensorType):
            return  # To read a tensor after it has been written would cost bufferization a copy.
        elif len(places) == MAX_STEPS and places[1].path == path:
            rewriter.postpone(_pass_long_chains, op)
        else:
            _move_back(op, part, places, rewriter)


def _zero(op: Operation, place: Place, rewriter: Rewriter) -> SSAValue | None:
    """A constant for the result of `op`, if it comes from a composite of zeros."""
    models, type = rewriter.models, op.results[0].type
    model, layout = models.of(op), models.layout(type)
    if model is None or layout is None or not isinstance(part_of(models, place.whole), Zero):
        return None
    dialects, _ = origin_of(model, models)
    return rewriter.materializer.value(layout.normalize([0]), type, dialects, near=op)


def _move_back(op: Operation, part: Extract, places: Sequence[Place], rewriter: Rewriter) -> None:
    best = first = places[0]
    for (whole, path), place in pairwise(places):
        # Another op may reach into composites that this one cannot.
        is_alike = isinstance(whole, OpResult) and op_name(whole.op) == op_name(op)
        if not place.path or (len(place.path) > len(path) and not is_alike):
            break
        if part.properties_at or (
            place.path == first.path and place.whole.type == first.whole.type
        ):
            best = place
    if best.path != first.path and part.properties_at:
        rewriter.editor.modify(op, operands=[best.whole], properties=part.properties_at(best.path))
    elif best is not first:
        take_from(op, first.whole, best.whole, rewriter)


def _pass_long_chains(ops: list[Operation], rewriter: Rewriter) -> None:
    """Give each extract the nearest insert that overlaps its member, or else what the first insert
    was given. One walk down each tree of inserts serves all its extracts."""
    models = rewriter.models
    readers: dict[SSAValue, list[tuple[Operation, Path]]] = defaultdict(list)
    for op in ops:
        part = part_of(models, op.results[0]) if op.parent else None
        if isinstance(part, Extract) and (path := known_path(models, part, op.results[0].type)):
            readers[part.whole].append((op, path))
    written: dict[SSAValue, Path] = {}
    children: dict[SSAValue, list[SSAValue]] = defaultdict(list)
    for value in readers:
        while value not in written and (found := insertion(models, value)):
            written[value] = found[1]
            children[found[0].whole].append(value)
            value = found[0].whole
    # The inserts on the way down, each with its depth: those at a path, and those at it or below.
    at: dict[Path, list[tuple[int, SSAValue]]] = defaultdict(list)
    within: dict[Path, list[tuple[int, SSAValue]]] = defaultdict(list)
    for root in [value for value in children if value not in written]:
        pending = [(1, child) for child in children[root]]
        while pending:
            depth, value = pending.pop()
            for stack in (at[written[value]], *(within[x] for x in prefixes(written[value]))):
                stack.append((depth, value)) if depth else stack.pop()
            if not depth:
                continue
            pending += [(0, value), *((depth + 1, child) for child in children.get(value, ()))]
            for op, path in readers.get(value, ()):
                stacks = filter(None, (within[path], *(at[x] for x in prefixes(path))))
                _, nearest = max((x[-1] for x in stacks), key=lambda x: x[0], default=(0, root))
                if nearest is not value:
                    take_from(op, value, nearest, rewriter)
