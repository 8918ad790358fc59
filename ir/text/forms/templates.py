"""One line of text that gives both the reader and the writer of an op.

    form("arith.addi", "%lhs, %rhs {overflow$flags} attr-dict : type(lhs, rhs, result)", ...)

The idea is that of MLIR's `assemblyFormat`. docs/text.md lists what a template may hold.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import i32
from xdsl.ir import Attribute, Operation, Region, SSAValue

from ...adapter.nodes import operands_of
from ...attributes import attribute_text
from ...attributes.literals import dense_array
from ...errors import KildallError, describe_exception
from ..reader import Reader
from ..syntax import Draft, OpSyntax, Unwritable, require
from ..writer import FOLLOWERS, Writer
from .codecs import Codec, as_type
from .elements import Element, Reading, Writing, require_clear, share, split_segments, write_all
from .grammar import Grammar, groups_in
from .lists import SEGMENTS

if TYPE_CHECKING:
    from ...models import OpSpec

_RESULT_SEGMENTS = "resultSegmentSizes"

TypeRule = str | Attribute | tuple[Callable[..., Any], *tuple[str, ...]]
"""A fixed type, or a function and its arguments: `name`, `name*` for a list, or `$property`.

The function gives one type for all of a group's values, a list with one for each, or None.
"""


def _infer(
    rule: TypeRule,
    types_of: Callable[[str], Sequence[Attribute] | None],
    properties: Mapping[str, Attribute],
) -> Any:
    if not isinstance(rule, tuple):
        return rule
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


def _grouped(
    values: Sequence[SSAValue], kinds: Mapping[str, str], sizes: str, given: Mapping[str, Attribute]
) -> dict[str, Sequence[SSAValue]]:
    """`values` by name. If there is a property of `sizes`, that says how."""
    if sizes:
        groups = split_segments(values, given.get(sizes), len(kinds))
        for group, kind in zip(groups, kinds.values(), strict=True):
            require(kind == "*" or len(group) == 1 or (kind and not group))
        return dict(zip(kinds, groups, strict=True))
    if len(values) == len(kinds) and not any(kinds.values()):
        return {name: (value,) for name, value in zip(kinds, values, strict=True)}
    if (shared := share(values, kinds)) is None:
        raise Unwritable
    return shared


def _ordered(found: Mapping[str, str], declared: Mapping[str, str]) -> dict[str, str]:
    """A template may take all of the declared groups as one, under a name of its own."""
    if found.keys() != declared.keys():
        if not found.keys().isdisjoint(declared) or (declared and not found):
            raise ValueError(f"it must account for {' '.join(declared)}, not {' '.join(found)}")
        return dict(found)
    return {name: kind or found[name] for name, kind in declared.items()}


class _Template:
    """`sizes` may name the properties of segment sizes. With `in_dictionary`, what the template
    calls properties are attributes.
    """

    def __init__(
        self,
        grammar: Grammar,
        rules: Mapping[str, TypeRule],
        sizes: Iterable[str],
        *,
        in_dictionary: bool = False,
    ) -> None:
        self._grammar, self._in_dictionary = grammar, in_dictionary
        self._rules = {
            name: rule if isinstance(rule, tuple) else as_type(rule) for name, rule in rules.items()
        }
        inferred = {name: "" for name in rules if name not in grammar.operands}
        self._operands = _ordered(grammar.operands, grammar.declared_operands)
        self._results = _ordered(grammar.results | inferred, grammar.declared_results)
        shown = [name for element in grammar.elements for name in element.properties]
        sizes = {*sizes, *shown}
        self._operand_sizes, self._result_sizes = (
            key if key in sizes and (not declared or declared.keys() == groups.keys()) else ""
            for key, declared, groups in (
                (SEGMENTS, grammar.declared_operands, self._operands),
                (_RESULT_SEGMENTS, grammar.declared_results, self._results),
            )
        )
        self.shown = frozenset(filter(None, (*shown, self._operand_sizes, self._result_sizes)))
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
            count = len(uses.get(name, ())) if name in self._operands else 1
            given = draft.properties | draft.attributes if draft.attributes else draft.properties
            type = _infer(rule, types.get, given)
            if type is None and count:
                shown = " and ".join(attribute_text(each[0]) for each in types.values() if each)
                reader.fail(f"this op cannot take {shown or 'this value'}", start)
            types[name] = type if isinstance(type, list) else [type] * count
        for name, kind in self._operands.items():
            if name in uses:
                draft.operands += reader.resolve(uses[name], types.get(name, ()))
            elif not kind:
                reader.fail(f"this op lacks its operand '{name}'", start)
        for name, kind in self._results.items():
            if not kind and len(types.get(name, ())) != 1:
                reader.fail("this op has exactly one result", start)
            draft.result_types += types.get(name, ())
        if self._operand_sizes:
            sizes = [len(uses.get(name, ())) for name in self._operands]
            draft.properties[SEGMENTS] = dense_array(sizes, i32)
        if self._result_sizes:
            sizes = [len(types.get(name, ())) for name in self._results]
            draft.properties[_RESULT_SEGMENTS] = dense_array(sizes, i32)
        for name in grammar.group_sizes.values():
            draft.properties.setdefault(name, dense_array((), i32))
        while len(draft.regions) < grammar.regions:
            draft.regions.append(Region())
        if self._in_dictionary:
            draft.attributes, draft.properties = draft.properties | draft.attributes, {}

    def write(self, writer: Writer, op: Operation) -> str:
        grammar = self._grammar
        given = op.attributes if self._in_dictionary else op.properties
        values = _grouped(operands_of(op), self._operands, self._operand_sizes, given)
        values |= _grouped(op.results, self._results, self._result_sizes, given)
        for name, rule in self._rules.items():
            type = _infer(rule, lambda name: [each.type for each in values[name]], given)
            if isinstance(type, list):
                require(type == [value.type for value in values[name]])
            else:
                for value in values[name]:
                    require(value.type is type or value.type == type)
        shown = self.shown.union(op.properties) if grammar.properties else self.shown
        require(grammar.has_dictionary or not writer.attributes(op, shown))
        writing = Writing(op, values, shown)
        writing.properties = given
        text = write_all(grammar.elements, writer, writing)
        if writing.hazards:
            # Otherwise reading would take what follows this op for the end of it.
            try:
                for following in FOLLOWERS:
                    require_clear(writing.hazards, following)
            except Unwritable:
                require_clear(writing.hazards, writer.following(op))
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
