"""The arguments of an op's `OpSpec`: its shape, traits and effects."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...ir.models import Effect
from .definitions import Definition, Variable
from .properties import default_of
from .records import Record

_TRAITS = {
    "AlwaysSpeculatableImplTrait": "speculatable",
    "AutomaticAllocationScope": "allocation-scope",
    "CallOpInterface": "call",
    "ConstantLike": "constant",
    "HasAncestor": "placed",
    "HasOnlyGraphRegion": "graph",
    "HasParent": "placed",
    "HasRecursiveMemoryEffects": "recursive-effects",
    "IsCommutative": "commutative",
    "IsIsolatedFromAbove": "isolated",
    "IsTerminator": "terminator",
    "SymbolOpInterface": "symbol",
    "SymbolTable": "symbol-table",
}
_SEGMENTS = {
    "AttrSizedOperandSegments": "operandSegmentSizes",
    "AttrSizedResultSegments": "resultSegmentSizes",
}
_ACCESSES = {
    "reads": Effect.READ,
    "writes": Effect.WRITE,
    "allocates": Effect.ALLOCATE,
    "frees": Effect.FREE,
}
_EFFECTS: dict[str, Effect] = dict(
    zip(("Read", "Write", "Allocate", "Free"), _ACCESSES.values(), strict=True)
)
_MEMORY = ("DefaultResource", "AutomaticAllocationScopeResource")


def _groups(variables: Iterable[Variable]) -> str:
    return " ".join(x.name + x.multiplicity for x in variables)


def _effect(record: Record) -> Effect:
    return _EFFECTS.get((record["effect"] or "").rpartition("::")[2], Effect.ANY)


def _is_on_memory(record: Record) -> bool:
    return record["resource"].endswith(_MEMORY)


def _effects(op: Definition) -> dict[str, Any]:
    """Nothing where the op leaves them undeclared, or to its C++."""
    on_op = [x for x in op.traits if x.is_a("MemoryEffects")]
    if any(x["cppInterfaceName"] == "MemoryEffectOpInterface" for x in op.traits):
        return {}
    on_values = [
        (variable, effect)
        for variable in (*op.operands, *op.properties, *op.results)
        for effect in variable.decorators
        if effect.is_a("MemoryEffect")
    ]
    general = [effect for trait in on_op for effect in trait["effects"]]
    general += [x for variable, x in on_values if variable.is_property or not _is_on_memory(x)]
    effects = Effect.NONE
    for effect in general:
        # MLIR says that an op prints or synchronises by a write to nothing in particular.
        is_seen = _effect(effect) == Effect.WRITE or not _is_on_memory(effect)
        effects |= _effect(effect) | (Effect.OBSERVABLE if is_seen else Effect.NONE)
    facts: dict[str, Any] = {"effects": effects} if effects or (on_op and not on_values) else {}
    for key, kind in _ACCESSES.items():
        names = (each.name for each, x in on_values if _effect(x) & kind and not each.is_property)
        facts[key] = " ".join(dict.fromkeys(names))
    return facts


def facts_of(op: Definition) -> dict[str, Any]:
    """By the names of `OpSpec`'s arguments, in their order."""
    segments = [key for trait, key in _SEGMENTS.items() if trait in op.trait_names]
    inherent = " ".join([_groups(op.properties), *segments]).strip()
    defaults = {} if op.in_dictionary else {x.name: default_of(x.constraint) for x in op.properties}
    return {
        "name": op.name,
        "operands": _groups(op.operands),
        "results": _groups(op.results),
        "properties": "" if op.in_dictionary else inherent,
        "attributes": inherent if op.in_dictionary else "",
        "defaults": {name: text for name, text in defaults.items() if text},
        "native": " ".join(x.name for x in op.properties if x.constraint.is_a("Property")),
        "regions": _groups(op.regions),
        "successors": _groups(op.successors),
        "traits": " ".join(sorted({_TRAITS[x] for x in op.trait_names if x in _TRAITS})),
        **_effects(op),
    }
