"""What TableGen knows of an op: its shape, traits, effects and declarative format.

    OpSpec("toy.load", "buffer indices*", "value", "alignment?", reads="buffer", form="...")

`kildall import-dialect` writes these. In a list of names, `*` marks a group of any size and `?` one
that may be absent.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from xdsl.ir import Operation, SSAValue

from ..adapter.nodes import operands_of
from .declarations import OpModel, at_least
from .memory import Effect
from .properties import Malformed, operand_groups, split

if TYPE_CHECKING:
    from ..text import OpSyntax
    from ..text.forms import Codec, Element
    from ..text.forms.templates import TypeRule

_STRUCTURAL = frozenset(("terminator", "symbol", "call"))
TRAITS = _STRUCTURAL | {
    "allocation-scope",
    "commutative",
    "constant",
    "graph",
    "isolated",
    "placed",
    "recursive-effects",
    "speculatable",
    "symbol-table",
}
"""`placed` is MLIR's `HasParent`. `speculatable` is only what MLIR says, and is not acted on."""


def names_in(groups: str) -> list[str]:
    return [name.rstrip("?*") for name in groups.split()]


def count_of(groups: str) -> int | range:
    """How many values, regions or successors the groups may hold."""
    least = len(groups.split()) - groups.count("?") - groups.count("*")
    if "*" in groups:
        return at_least(least)
    return range(least, least + groups.count("?") + 1) if "?" in groups else least


class OpSpec:
    """`effects` are those on no operand or result in particular. With neither them nor `reads`,
    `writes`, `allocates` or `frees`, which name operands and results, the op may do anything.

    `defaults` has the text of the properties that MLIR fills in. `native` are those that it holds
    as plain data, and never takes from the attribute dictionary. A dialect that keeps inherent
    attributes there has `attributes` in place of `properties`. `form`, `codecs` and `types` are as
    for the function `form`. Any other argument is a field of the op's `OpModel`.
    """

    def __init__(
        self,
        name: str,
        operands: str = "",
        results: str = "",
        properties: str = "",
        *,
        defaults: Mapping[str, str] | None = None,
        native: str = "",
        attributes: str = "",
        regions: str = "",
        successors: str = "",
        traits: str = "",
        effects: Effect | None = None,
        reads: str = "",
        writes: str = "",
        allocates: str = "",
        frees: str = "",
        form: str | Sequence[str | Element] | None = None,
        codecs: Mapping[str, Codec] | None = None,
        types: Mapping[str, TypeRule] | None = None,
        **written: Any,
    ) -> None:
        self.name, self.operands, self.results = name, operands, results
        self.regions, self.successors = regions, successors
        self.defaults = defaults or {}
        self.properties = (*names_in(properties), *self.defaults)
        self.required = frozenset(x for x in properties.split() if not x.endswith("?"))
        self.native, self.traits = frozenset(native.split()), frozenset(traits.split())
        self.attributes = names_in(attributes)
        self.accesses = {
            Effect.READ: reads.split(),
            Effect.WRITE: writes.split(),
            Effect.ALLOCATE: allocates.split(),
            Effect.FREE: frees.split(),
        }
        self.effects = effects
        self.form, self.codecs, self.types = form, codecs or {}, types or {}
        self.written = written

    @cached_property
    def counts(self) -> tuple[int | range, int | range, int | range, int | range]:
        """Of operands, results, regions and successors."""
        groups = (self.operands, self.results, self.regions, self.successors)
        return tuple(map(count_of, groups))  # pyright: ignore[reportReturnType]

    @cached_property
    def all_effects(self) -> Effect | None:
        """None if they are not declared."""
        accessed = sum(effect for effect, names in self.accesses.items() if names)
        if self.effects is None and not accessed:
            return None
        # An op that takes nothing and needs a certain op around it asks that op for its result.
        # Like an allocation it may go when unused, but it is never moved or merged.
        asks_parent = "placed" in self.traits and not self.operands
        return Effect(accessed | (self.effects or 0) | (Effect.ALLOCATE if asks_parent else 0))

    def model(self) -> OpModel | None:
        """None where the facts alone leave too much unsaid: how control flows, or what it does."""
        if self.written:
            return self.complete(OpModel(self.name, **self.written), self.properties)
        is_structural = self.regions or self.successors or self.traits & _STRUCTURAL
        if is_structural or self.all_effects is None:
            return None
        # An op that gives nothing and changes nothing is there for a reason that goes unsaid.
        if not (self.results or self.all_effects & (Effect.WRITE | Effect.FREE)):
            return None
        return self.complete(OpModel(self.name), self.properties)

    def complete(self, model: OpModel, properties: Sequence[str]) -> OpModel:
        """`model`, with these facts for what it leaves unsaid, and with `properties` too."""
        unsaid: dict[str, Any] = {
            noun: count
            for noun, count in zip(_COUNTED, self.counts, strict=True)
            if getattr(model, noun) == getattr(_BLANK, noun)
        }
        # Whether an op with regions ends, and what its regions do, is not in its own effects.
        if model.effects is None and not (self.regions or model.steers):
            unsaid["effects"] = (self.all_effects or None) if model.computes else self.all_effects
        listed = tuple(dict.fromkeys((*properties, *self.attributes, *model.properties)))
        return replace(model, properties=listed, **unsaid)

    def syntax(self) -> OpSyntax:
        """The form that the template gives, or else only the generic one."""
        from ..text import OpSyntax
        from ..text.forms.templates import form_of

        return OpSyntax(self.name) if self.form is None else form_of(self)


_COUNTED = ("operands", "results", "regions", "successors")
_BLANK = OpModel("")


def accessed_operands(spec: OpSpec, op: Operation, effect: Effect) -> list[SSAValue] | None:
    """The operands on which `spec` says that `op` has an effect, or None if it cannot tell."""
    written, operands = spec.operands.split(), operands_of(op)
    sizes = [len(operands) - len(written) + 1 if x[-1] in "*?" else 1 for x in written]
    is_segmented = sum(x[-1] in "*?" for x in written) > 1
    with suppress(Malformed, KeyError):
        groups = operand_groups(op, len(written)) if is_segmented else split([*operands], sizes)
        by_name = dict(zip(names_in(spec.operands), groups, strict=True))
        return [operand for name in spec.accesses[effect] for operand in by_name[name]]
    return None
