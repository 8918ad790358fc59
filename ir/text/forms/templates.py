"""One line of text that gives both the reader and the writer of an op.

    form("arith.addi", "%lhs, %rhs {overflow$flags} attr-dict : type(lhs, rhs, result)", ...)

The idea is that of MLIR's `assemblyFormat`. docs/text.md lists what a template may hold.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import i32
from xdsl.ir import Attribute, Operation, Region, SSAValue

from ...adapter.nodes import operands_of
from ...attributes import attribute_text
from ...errors import KildallError, describe_exception
from ..reader import Reader
from ..syntax import Draft, OpSyntax, Unwritable, require
from ..writer import FOLLOWERS, Writer
from .codecs import Codec, as_type, integers_of
from .elements import Element, Reading, Writing, any_meets, share, write_all
from .grammar import Grammar, groups_in
from .lists import SEGMENTS, sizes_attr

if TYPE_CHECKING:
    from ...models import OpSpec

_RESULT_SEGMENTS = "resultSegmentSizes"

TypeRule = str | Attribute | tuple[Callable[..., Any], *tuple[str, ...]]
"""A fixed type, or a function and its arguments: `name`, `name*` for a list, or `$property`.

The function gives one type for all of a group's values, a list with one for each, or None.
"""


def _infer(
    rule: tuple[Any, ...],
    types_of: Callable[[str], Sequence[Attribute] | None],
    properties: Mapping[str, Attribute],
) -> Any:
    function, *names = rule
    inputs: list[Any] = []
    for name in names:
        if name[0] == "$":
            inputs.append(properties.get(name[1:]))
        elif name[-1] == "*":
            inputs.append(types_of(name[:-1]) or [])
        else:
            inputs.append((types_of(name) or [None])[0])
        if inputs[-1] is None:
            return None
    return function(*inputs)


class _Groups:
    """An op's operands or its results, by name. The property `sizes` may say how they divide."""

    def __init__(self, kinds: Mapping[str, str], sizes: str) -> None:
        self.kinds, self.sizes = kinds, sizes
        self._known: dict[object, list[tuple[str, slice]]] = {}

    def _parts(self, count: int, sizes: Attribute | None) -> list[tuple[str, slice]]:
        kinds: Sequence[Any] = [*self.kinds.values()]
        if self.sizes:
            lengths = integers_of(sizes, i32)
            require(len(lengths) == len(kinds))
            for size, kind in zip(lengths, kinds, strict=True):
                require(size == 1 or (kind and not size) or (kind == "*" and size > 0))
            kinds = lengths
        if (parts := share(count, *kinds)) is None:
            raise Unwritable
        return [*zip(self.kinds, parts, strict=True)]

    def parts(self, count: int, given: Mapping[str, Attribute]) -> list[tuple[str, slice]]:
        sizes = given.get(self.sizes) if self.sizes else None
        key = count if sizes is None else (count, attribute_text(sizes))
        if key not in self._known:
            self._known[key] = self._parts(count, sizes)
        return self._known[key]


def _groups(found: Mapping[str, str], declared: Mapping[str, str], sizes: str) -> _Groups:
    """A template may take all of the declared groups as one, under a name of its own."""
    if found.keys() == declared.keys():
        return _Groups({name: kind or found[name] for name, kind in declared.items()}, sizes)
    if not found.keys().isdisjoint(declared) or (declared and not found):
        shown = " ".join(found) or "none"
        raise ValueError(f"it must account for {' '.join(declared)}, but has {shown}")
    return _Groups(found, "" if declared else sizes)


class _Template:
    """`sizes` may name the properties of segment sizes. With `in_dictionary`, what the template
    calls properties are attributes.
    """

    def __init__(
        self,
        grammar: Grammar,
        rules: Mapping[str, TypeRule],
        sizes: Sequence[str],
        *,
        in_dictionary: bool = False,
    ) -> None:
        self._grammar, self._in_dictionary = grammar, in_dictionary
        self._rules = {
            name: rule if isinstance(rule, tuple) else as_type(rule) for name, rule in rules.items()
        }
        inferred = {name: "" for name in rules if name not in grammar.operands}
        shown = [name for element in grammar.elements for name in element.properties]
        sizes = [key * (key in (*sizes, *shown)) for key in (SEGMENTS, _RESULT_SEGMENTS)]
        self._operands = _groups(grammar.operands, grammar.declared_operands, sizes[0])
        self._results = _groups(grammar.results | inferred, grammar.declared_results, sizes[1])
        self.shown = frozenset(filter(None, (*shown, self._operands.sizes, self._results.sizes)))
        if grammar.properties:
            grammar.properties.shown = self.shown

    def read(self, reader: Reader, draft: Draft) -> None:
        start, grammar = reader.offset, self._grammar
        reading = Reading()
        reading.properties, reading.attributes = draft.properties, draft.attributes
        reading.successors, reading.regions = draft.successors, draft.regions
        for element in grammar.elements:
            element.read(reader, reading)
        uses, types = reading.uses, reading.types
        for name, rule in self._rules.items():
            count = len(uses.get(name, ())) if name in self._operands.kinds else 1
            type: Any = rule
            if isinstance(rule, tuple):
                type = _infer(rule, types.get, draft.properties | draft.attributes)
            if count and type is None:
                shown = " and ".join(attribute_text(each[0]) for each in types.values() if each)
                reader.fail(f"this op cannot take {shown or 'this value'}", start)
            types[name] = type if isinstance(type, list) else [type] * count
        for name, kind in self._operands.kinds.items():
            if name in uses:
                draft.operands += reader.resolve(uses[name], types.get(name, ()))
            elif not kind:
                reader.fail(f"this op lacks its operand '{name}'", start)
        for name, kind in self._results.kinds.items():
            if not kind and len(types.get(name, ())) != 1:
                reader.fail("this op has exactly one result", start)
            draft.result_types += types.get(name, ())
        if self._operands.sizes:
            sizes = [len(uses.get(name, ())) for name in self._operands.kinds]
            draft.properties[SEGMENTS] = sizes_attr(*sizes)
        if self._results.sizes:
            sizes = [len(types.get(name, ())) for name in self._results.kinds]
            draft.properties[_RESULT_SEGMENTS] = sizes_attr(*sizes)
        for name in grammar.group_sizes.values():
            draft.properties.setdefault(name, sizes_attr())
        while len(draft.regions) < grammar.regions:
            draft.regions.append(Region())
        if self._in_dictionary:
            draft.attributes, draft.properties = draft.properties | draft.attributes, {}

    def write(self, writer: Writer, op: Operation) -> str:
        grammar = self._grammar
        given = op.attributes if self._in_dictionary else op.properties
        values: dict[str, Sequence[SSAValue]] = {}
        for groups, every in (self._operands, operands_of(op)), (self._results, tuple(op.results)):
            for name, part in groups.parts(len(every), given):
                values[name] = every[part]
        for name, rule in self._rules.items():
            type: Any = rule
            if isinstance(rule, tuple):
                type = _infer(rule, lambda name: [each.type for each in values[name]], given)
            if isinstance(type, list):
                require(type == [value.type for value in values[name]])
            else:
                for value in values[name]:
                    require(value.type is type or value.type == type)
        shown = self.shown.union(op.properties) if grammar.properties else self.shown
        if not grammar.has_dictionary:
            require(not writer.attributes(op, shown))
        writing = Writing(op, values, shown)
        writing.properties = given
        text = write_all(grammar.elements, writer, writing)
        # Reading must not take what follows this op for the end of it.
        if (hazards := tuple(writing.hazards)) and any_meets(hazards, *FOLLOWERS):
            require(not any_meets(hazards, writer.following(op)))
        return text


def form(
    names: str,
    *template: str | Element,
    codecs: Mapping[str, Codec] | None = None,
    types: Mapping[str, TypeRule] | None = None,
    operands: str = "",
    segments: bool = False,
    properties: str = "",
    defaults: Mapping[str, str] | None = None,
    **options: Any,
) -> list[OpSyntax]:
    """The forms of the ops in `names`, such as `"arith.addi subi"`, which share a template.

    `codecs` spell the template's properties, and `types` give the types that it does not show.
    `operands` is their order, if not the template's; with `segments`, a property groups them.
    `properties` and `defaults` name the properties that go in the attribute dictionary.
    """
    codecs = codecs or {}
    given = {name: codec.default for name, codec in codecs.items() if codec.default}
    defaults = {**given, **(defaults or {})}
    grammar = Grammar(template, codecs, defaults, groups_in(operands), {})
    compiled = _Template(grammar, types or {}, [SEGMENTS] if segments else [])
    first, *others = names.split()
    dialect = first.partition(".")[0]
    return [
        OpSyntax(
            name,
            compiled.read,
            compiled.write,
            properties=[*compiled.shown, *properties.split()],
            defaults=defaults,
            **{**grammar.counts, **options},
        )
        for name in (first, *(f"{dialect}.{other}" for other in others))
    ]


def template_of(spec: OpSpec) -> _Template:
    pieces: Any = [spec.form] if isinstance(spec.form, str) else spec.form
    groups = groups_in(spec.operands), groups_in(spec.results)
    try:
        grammar = Grammar(pieces, spec.codecs, spec.defaults, *groups)
        inherent = (*spec.properties, *spec.attributes)
        template = _Template(grammar, spec.types, inherent, in_dictionary=bool(spec.attributes))
        if unknown := template.shown.difference(inherent):
            raise ValueError(f"the op has no property '{min(unknown)}'")
    except (KildallError, LookupError, TypeError, ValueError) as error:
        fault = error if isinstance(error, ValueError) else describe_exception(error)
        raise KildallError(f"the form of '{spec.name}' is malformed: {fault}") from error
    return template


def form_of(spec: OpSpec) -> OpSyntax:
    """The form that a spec's template gives. That is compiled when it is first needed."""
    compiled = cache(lambda: template_of(spec))
    regions, successors = (count if isinstance(count, int) else None for count in spec.counts[2:])
    return OpSyntax(
        spec.name,
        lambda reader, draft: compiled().read(reader, draft),
        lambda writer, op: compiled().write(writer, op),
        regions=regions,
        successors=successors,
    )
