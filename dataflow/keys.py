"""A transfer function that can never run is an error, which says what to write instead."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Literal, TypeAlias
from weakref import WeakKeyDictionary

from xdsl.ir import Operation

from ..ir.adapter.nodes import UNREGISTERED, dialect_of, op_name, operands_of, walk
from ..ir.errors import KildallError
from ..ir.models import Models, OpModel
from ..ir.models.jumps import may_convert
from ..ir.near_misses import is_slip, nearest
from ..ir.semantics import PRIMITIVES

Kind: TypeAlias = Literal["sparse forward", "sparse backward", "dense"]

_ABSORBED = "the solver follows its control flow itself"
_INSTEAD: dict[str, dict[Kind, str]] = {
    "branch": {
        "sparse forward": "Define `implicit(fact, conditions)` for the conditions that choose a "
        "value, `assume` for what a branch says of the values that it compares, `counter` for a "
        "loop's counter, or `refine(value, fact)` for any one value",
        "sparse backward": "Define `steer` for the values that choose where it goes, or "
        "`refine(value, fact)` for any one value",
        "dense": "Define `assume(state, guard)` for what a branch says, or "
        "`cross(state, passage)` for the values that a jump passes",
    },
    "yield": {
        "sparse forward": "Its operands' facts reach the values that take them. Define "
        "`implicit(fact, conditions)` for the conditions that choose among them, or "
        "`refine(value, fact)` for any one value",
        "sparse backward": "Its operands get the facts of the values that take them. Define "
        "`steer` for one that chooses the way or goes to an unknown op, or "
        "`refine(value, fact)` for any one value",
        "dense": "Define `cross(state, passage)` for the values that a jump passes, or "
        "`assume(state, guard)` for what a branch says",
    },
    "function": {
        "sparse forward": "Define `refine(value, fact)` for an argument or a returned value, or "
        "key the transfer on the call",
        "sparse backward": "Define `exit` for the results of a function that has unknown callers, "
        "or `refine(value, fact)` for any one value",
        "dense": "Define `boundary(function)` for the state in which a function starts or ends, "
        "or `enter` and `leave` for what crosses a call",
    },
}
_NOTHING_TO_GIVE = {
    "sparse forward": "it has no results to give facts for. Use a dense analysis to see each op, "
    "or `through_memory = True` to follow stores to loads",
    "sparse backward": "it has no operands to give facts for. Define `refine(value, fact)` to "
    "change the fact of its result",
}

_excused: WeakKeyDictionary[Operation, set[str]] = WeakKeyDictionary()
"""For each module, the unknown names that have been let pass. So it is searched once, and an
analysis does not begin to fail when a transform erases the last op of a name."""


def check_keys(name: str, keys: Iterable[str], kind: Kind, models: Models, root: Operation) -> None:
    """Raise a `KildallError` if the analysis `name` has a transfer that nothing would call."""
    keys = list(keys)
    for key in keys:
        if "." not in key:
            fault = _of_primitive(key, kind)
        elif any(models.dialects.entry(key)[:2]):
            fault = _of_known_op(key, kind, models, root)
        elif key in _excused.get(root, ()):
            continue
        elif (fault := _of_unknown_op(key, keys, models, root)) is None:
            _excused.setdefault(root, set()).add(key)
        if fault is not None:
            raise KildallError(
                f"the transfer for '{key}' in the analysis '{name}' can never run: {fault}"
            )


def _of_primitive(key: str, kind: Kind) -> str | None:
    if kind == "dense" and (key == "constant" or key in PRIMITIVES):
        return (
            "a dense analysis does not look into what ops compute. Key it on an op's name or on "
            "an action such as `Load`, or give no key to see every op"
        )
    return _NOTHING_TO_GIVE[kind] if (key, kind) == ("constant", "sparse backward") else None


def _may_have(count: int | range) -> bool:
    return bool(count if isinstance(count, int) else count.stop > 1)


def _of_known_op(key: str, kind: Kind, models: Models, root: Operation) -> str | None:
    model, spec, _ = models.dialects.entry(key)
    if model and (role := _absorbed_as(model, kind, models)):
        return f"{_ABSORBED}. {_INSTEAD[role][kind]}"
    if kind == "dense" or (model and model.varies):
        return None
    counts = (model.operands, model.results) if model else spec.counts if spec else ()
    is_forward = kind == "sparse forward"
    if _may_have(counts[is_forward]):
        return None
    # Another version of MLIR may shape it otherwise.
    if any(x.results if is_forward else operands_of(x) for x in walk(root) if op_name(x) == key):
        return None
    if model and _is_branch(model):
        return f"it has no {'results' if is_forward else 'operands'}. {_INSTEAD['branch'][kind]}"
    return _NOTHING_TO_GIVE[kind]


def _is_branch(model: OpModel) -> bool:
    return bool(model.control or model.yields)


def _absorbed_as(model: OpModel, kind: Kind, models: Models) -> str | None:
    """The op's role, if the flow graph always makes edges of it, and never a node to transfer."""
    if model.function:
        return None if kind == "dense" else "function"
    if model.call or (kind == "dense" and model.effects) or may_convert(model, models):
        return None
    if _may_have(model.regions):
        return "branch" if model.control and model.resume else None
    if model.returns or model.yields:
        return "function" if model.returns else "yield"
    # Going backwards, a dense analysis starts with the terminator that has no way on.
    is_dead_end = kind == "dense" and not _may_have(model.successors)
    return "branch" if model.control and not (is_dead_end or _may_have(model.results)) else None


def _of_unknown_op(key: str, keys: Collection[str], models: Models, root: Operation) -> str | None:
    present: set[str] = set()
    for name in map(op_name, walk(root)):
        if name == key:
            return None
        present.add(name)
    dialect, _, rest = key.partition(".")
    known, declared = set(models.dialects.op_names(dialect)), models.dialects.get(dialect)
    if declared is None:
        alike = (f"{other}.{rest}" for other in models.dialects if is_slip(dialect, other))
        known.update(name for name in alike if any(models.dialects.entry(name)[:2]))
    is_complete = declared is not None and declared.specs is not None
    # An analysis that has a transfer for the other name too tells the two apart.
    slips = [name for name in (known | present).difference(keys) if _is_near(key, name)]
    if not (slips or is_complete):
        return None
    # An op that TableGen does not define may still have a custom form or a class.
    if models.dialects.form(key) or models.factory.op_class(key).name != UNREGISTERED:
        return None
    kin = {name for name in known | present if dialect_of(name) == dialect}
    meant = nearest(key, slips or kin)
    fault = f"the dialect '{dialect}' has no such op" if is_complete else "no op has that name"
    return f"{fault}. Did you mean '{meant}'?" if meant else fault


def _is_near(key: str, name: str) -> bool:
    """Whether either the dialect or the rest is mistyped."""
    parts = zip(key.split(".", 1), name.split(".", 1), strict=False)
    return [is_slip(x, y) for x, y in parts if x != y] == [True] and "." in name
