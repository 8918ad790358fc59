"""Inserts that change nothing or are overwritten, and composites made again from their members."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from ....ir.adapter.nodes import next_use, op_name
from ....ir.models import Models
from ....ir.models.parts import (
    Construct,
    Extract,
    Insert,
    Path,
    Split,
    member_at,
    members_of,
    paths_in,
)
from ....ir.rules.patterns import Rewriter
from ....ir.semantics import Unsupported
from .extracts import take_from
from .kinds import on_parts
from .places import Place, earlier, history, insertion, known_path, part_of, prefixes


@on_parts
def simplify_composite(op: Operation, rewriter: Rewriter) -> None:
    """An insert of what is there already goes, as does one that is overwritten. A composite that
    is made of the members of another is that one."""
    models, part = rewriter.models, part_of(rewriter.models, op.results[0]) if op.results else None
    if isinstance(part, Construct):
        result, members = op.results[0], part.members
        if isinstance(result.type, TensorType):
            return  # Which buffer a tensor lies in matters to bufferization.
        paths = paths_in(models, result.type, part.depth, [member.type for member in members])
        _rebuilds(op, dict(zip(paths, members, strict=False)), rewriter)
    elif isinstance(part, Insert) and part.whole.type == op.results[0].type:
        if _changes_nothing(models, part):
            rewriter.editor.replace(op, [part.whole])
        elif not _only_feeds_insert(models, op.results[0]):
            rewriter.postpone(_shorten_chains, op)


def _changes_nothing(models: Models, insert: Insert) -> bool:
    taken = part_of(models, insert.member)
    if isinstance(taken, Extract) and taken.whole is insert.whole and taken.path == insert.path:
        return True
    if not isinstance(taken, Extract | Split):
        return False
    path = known_path(models, insert, insert.member.type)
    there = history(models, Place(insert.whole, path)) if path else ()
    return bool(there) and not set(there).isdisjoint(history(models, Place(insert.member)))


def _only_feeds_insert(models: Models, value: SSAValue) -> bool:
    use = value.first_use
    if use is None or next_use(use) is not None or not use.operation.results:
        return False
    found = insertion(models, use.operation.results[0])
    return found is not None and found[0].whole is value


def _shorten_chains(ends: list[Operation], rewriter: Rewriter) -> None:
    for end in ends:
        if end.parent is not None and not _only_feeds_insert(rewriter.models, end.results[0]):
            _shorten(end, rewriter)


def _shorten(end: Operation, rewriter: Rewriter) -> None:
    """Goes up the inserts of which nothing sees the result but through `end`."""
    models, base = rewriter.models, end.results[0]
    members: dict[Path, SSAValue] = {}
    first = end
    passed: list[SSAValue] = []  # An edit further up changes these, which a debugger may show.
    while isinstance(base, OpResult) and (found := insertion(models, base)):
        (insert, path), use = found, base.first_use
        if members and (base.op is end or (use and next_use(use))):
            break
        passed += [base] if members else []
        if any(prefix in members for prefix in prefixes(path)):
            rewriter.editor.debug.forget(passed)
            passed.clear()
            rewriter.editor.replace(base.op, [insert.whole])
        else:
            members[path], first = insert.member, base.op
        base = insert.whole
    if not members or isinstance(base.type, TensorType):
        return
    is_whole = _cover(models, base.type, members.keys())
    if is_whole and _rebuilds(end, members, rewriter):
        return
    # Starting from the composite that the first member came from leaves its insert idle.
    path, member = members.popitem()
    origin = _origin(models, member, path) if is_whole or _is_poison(models, base) else None
    if origin and not origin.path and origin.whole.type == base.type and origin.whole is not base:
        rewriter.editor.debug.forget(passed)
        take_from(first, base, origin.whole, rewriter)


def _is_poison(models: Models, value: SSAValue) -> bool:
    model = models.of(value.op) if isinstance(value, OpResult) else None
    if not isinstance(value, OpResult) or model is None or model.constant is None:
        return False
    try:
        return model.constant(value.op) is None
    except Unsupported:
        return False


def _cover(models: Models, type: Attribute, paths: Collection[Path]) -> bool:
    """Whether the members at `paths` are all that a composite has."""
    complete = set(paths)
    for length in range(max(map(len, paths)), 0, -1):
        for parent, count in Counter(x[:-1] for x in complete if len(x) == length).items():
            inner = member_at(models, type, parent)
            if inner is not None and count == len(members_of(models, inner) or ()):
                complete.add(parent)
    return () in complete


def _origin(models: Models, member: SSAValue, path: Path) -> Place | None:
    """The composite out of which `member` was taken, if it lay at `path` there."""
    place = earlier(models, Place(member))
    if place is None or place.path[-len(path) :] != path:
        return None
    return Place(place.whole, place.path[: -len(path)])


def _rebuilds(op: Operation, members: Mapping[Path, SSAValue], rewriter: Rewriter) -> bool:
    """Replace `op`, whose result has just these members, if they are all those of one composite."""
    models, type = rewriter.models, op.results[0].type
    origins = {_origin(models, member, path) for path, member in members.items()}
    origin = origins.pop() if len(origins) == 1 else None
    if origin is None or member_at(models, origin.whole.type, origin.path) != type:
        return False
    whole = origin.whole
    if origin.path:
        sample = next(iter(members.values()))
        taken = part_of(models, sample)
        if not (isinstance(sample.owner, Operation) and isinstance(taken, Extract)):
            return False
        if taken.properties_at is None:
            return False
        properties = taken.properties_at(origin.path)
        made = rewriter.editor.create(op_name(sample.owner), [whole], [type], properties, before=op)
        whole = made.results[0]
    rewriter.editor.replace(op, [whole])
    return True
