"""One line of text that gives both the reader and the writer of an op.

    form("arith.addi", "%lhs, %rhs {overflow$flags} attr-dict : type(lhs, rhs, result)", ...)

The idea is that of MLIR's `assemblyFormat`. docs/text.md lists what a template may hold.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from xdsl.dialects.builtin import i32
from xdsl.ir import Attribute, Operation, Region, SSAValue

from ...adapter.nodes import operands_of
from ...attributes import attribute_text
from ...attributes.literals import dense_array
from ..reader import Reader
from ..syntax import Draft, OpSyntax, Unwritable, require
from ..writer import Writer
from . import elements as parts
from .codecs import Codec, SymbolReference, integers_of
from .elements import Element, Reading, Writing

SEGMENTS = "operandSegmentSizes"

TypeRule = Attribute | tuple[Callable[..., Attribute | None], *tuple[str, ...]]
"""A fixed type, or a function and its arguments: `name`, `name*` for a list, or `$property`."""

_NAME = re.compile(r"(\w+)([*?]?)")
_TOKEN = re.compile(
    r"(\s*)(?:(type|signature)\(([^)]*)\)|([%$@^])(\w+)([*?]?)|([A-Za-z_][\w-]*|->|\S))"
)


def segment_sizes(*sizes: int) -> dict[str, Attribute]:
    """The property that says how an op's operands are grouped."""
    return {SEGMENTS: dense_array(sizes, i32)}


def split_segments(
    values: Sequence[SSAValue], sizes: Attribute | None, count: int
) -> list[Sequence[SSAValue]]:
    """`values` in the `count` groups that `sizes` describes. Raises `Unwritable` if it does not."""
    lengths = integers_of(sizes, i32)
    require(len(lengths) == count and sum(lengths) == len(values) and min(lengths, default=0) >= 0)
    remaining = iter(values)
    return [[next(remaining) for _ in range(length)] for length in lengths]


def _split(values: Sequence[SSAValue], kinds: Mapping[str, str]) -> dict[str, Sequence[SSAValue]]:
    """Share `values` out by name, where at most one name takes a varying number of them."""
    spare = len(values) - len(kinds)
    groups: dict[str, Sequence[SSAValue]] = {}
    start = 0
    for name, kind in kinds.items():
        end = start + 1
        if kind and spare >= -1 and (kind == "*" or spare <= 0):
            end, spare = end + spare, 0
        groups[name] = values[start:end]
        start = end
    if spare:
        raise Unwritable
    return groups


def _infer(
    rule: TypeRule,
    types_of: Callable[[str], Sequence[Attribute]],
    properties: Mapping[str, Attribute],
) -> Attribute | None:
    if not isinstance(rule, tuple):
        return rule
    function, *names = rule
    inputs: list[Any] = []
    for name in names:
        if name[0] == "$":
            inputs.append(properties.get(name[1:]))
        else:
            inputs.append(types_of(name[:-1]) if name[-1] == "*" else types_of(name)[0])
        if inputs[-1] is None:
            return None
    return function(*inputs)


class _Template:
    def __init__(
        self,
        pieces: Sequence[str | Element],
        codecs: Mapping[str, Codec],
        rules: Mapping[str, TypeRule],
        order: str,
        segmented: bool,
    ) -> None:
        self._codecs = codecs
        self._rules = rules
        self._segmented = segmented
        self.regions = self.successors = 0
        self._operands: dict[str, str] = {}
        self._results: dict[str, str] = {}
        self._has_dictionary = False
        self._elements = self._compile(pieces)
        self._results |= {name: "" for name in rules if name not in self._operands}
        greedy = [index for index, element in enumerate(self._elements) if element.is_greedy]
        split = greedy[-1] if greedy else 0
        self._head, self._tail = self._elements[:split], self._elements[split:]
        self._is_greedy = bool(greedy)
        if order:
            self._operands = {name: self._operands[name] for name in order.split()}
        shown = [name for element in self._elements for name in element.properties]
        self.shown = frozenset([*shown, SEGMENTS] if segmented else shown)

    def _compile(self, pieces: Sequence[str | Element]) -> list[Element]:
        groups: list[list[Element]] = [[]]
        space = " "
        for piece in pieces:
            if isinstance(piece, Element):
                self._has_dictionary |= isinstance(piece, parts.Attributes)
                self._add(groups[-1], piece, space)
                space = ""
                continue
            for match in _TOKEN.finditer(piece):
                space = space or match[1][:1]
                if match[7] == "{":
                    groups.append([])
                    continue
                if match[7] == "}":
                    group = parts.Group(groups.pop())
                    self._add(groups[-1], group, "")
                else:
                    element = self._element(match)
                    # A template that opens with a bracket has it right after the op's name.
                    is_first = not any(groups) and not match[1]
                    self._add(groups[-1], element, "" if is_first and match[7] == "(" else space)
                space = ""
            space = " " if piece.endswith(" ") else space
        (elements,) = groups
        return elements

    def _add(self, elements: list[Element], element: Element, space: str) -> None:
        element.space = space
        self._operands |= _NAME.findall(" ".join(element.operands))
        self._results |= _NAME.findall(" ".join(element.results))
        elements.append(element)

    def _typed(self, text: str) -> list[str]:
        """The names in `a, b*`. Those that are not operands are results."""
        names = _NAME.findall(text)
        self._results |= {name: kind for name, kind in names if name not in self._operands}
        return [name for name, _ in names]

    def _element(self, match: re.Match[str]) -> Element:
        _, directive, arguments, sigil, name, multiplicity, literal = match.groups()
        if directive == "type":
            names = self._typed(arguments)
            return parts.Types(names, variadic=(self._operands | self._results)[names[0]] == "*")
        if directive == "signature":
            *inputs, output = self._typed(arguments)
            return parts.Signature(inputs, output)
        if sigil == "%":
            return parts.Operands(name, multiplicity)
        if sigil == "^":
            self.successors += 1
            return parts.Successor(self.successors - 1)
        if sigil:
            codec = SymbolReference() if sigil == "@" else self._codecs.get(name, Codec())
            return parts.Property(name, codec)
        if literal in ("attr-dict", "attr-dict-with-keyword"):
            self._has_dictionary = True
            return parts.Attributes(keyword=literal != "attr-dict")
        if literal in ("region", "single-block"):
            self.regions = 1
            return parts.Body(single=literal != "region")
        return parts.Literal(literal)

    def read(self, reader: Reader, draft: Draft) -> None:
        start = reader.offset
        reading = Reading()
        reading.properties, reading.attributes = draft.properties, draft.attributes
        reading.successors, reading.regions = draft.successors, draft.regions
        for element in self._elements:
            element.read(reader, reading)
        uses, types = reading.uses, reading.types
        for name, rule in self._rules.items():
            type = _infer(rule, types.__getitem__, draft.properties)
            if type is None:
                given = " and ".join(attribute_text(each[0]) for each in types.values() if each)
                reader.fail(f"this op cannot take {given or 'this value'}", start)
            types[name] = [type] * (len(uses.get(name, ())) if name in self._operands else 1)
        for name in self._operands:
            if name in uses:
                draft.operands += reader.resolve(uses[name], types.get(name, ()))
        for name, kind in self._results.items():
            if not kind and len(types[name]) != 1:
                reader.fail("this op has exactly one result", start)
            draft.result_types += types.get(name, ())
        if self._segmented:
            draft.properties |= segment_sizes(*[len(uses.get(name, ())) for name in self._operands])
        if len(draft.regions) < self.regions:
            draft.regions.append(Region())

    def _operand_groups(self, op: Operation) -> dict[str, Sequence[SSAValue]]:
        operands = tuple(operands_of(op))
        if not self._segmented:
            return _split(operands, self._operands)
        groups = split_segments(operands, op.properties.get(SEGMENTS), len(self._operands))
        for group, kind in zip(groups, self._operands.values(), strict=True):
            require(kind == "*" or len(group) == 1 or (kind and not group))
        return dict(zip(self._operands, groups, strict=True))

    def write(self, writer: Writer, op: Operation) -> str:
        values = self._operand_groups(op) | _split(tuple(op.results), self._results)
        for name, rule in self._rules.items():
            if values[name]:
                type = _infer(
                    rule, lambda name: [each.type for each in values[name]], op.properties
                )
                for value in values[name]:
                    require(value.type is type or value.type == type)
        require(self._has_dictionary or not writer.attributes(op, self.shown))
        writing = Writing(op, values, self.shown)
        head = parts.write_all(self._head, writer, writing)
        tail = parts.write_all(self._tail, writer, writing)
        # Otherwise reading would take the start of the next op for the end of this one.
        require(tail or not self._is_greedy or op.next_op is None)
        return head + tail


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
    compiled = _Template(template, codecs, types or {}, operands, segments)
    given = {name: codec.default for name, codec in codecs.items() if codec.default}
    first, *others = names.split()
    dialect = first.partition(".")[0]
    return [
        OpSyntax(
            name,
            compiled.read,
            compiled.write,
            properties=[*compiled.shown, *properties.split()],
            defaults={**given, **(defaults or {})},
            **{"regions": compiled.regions, "successors": compiled.successors, **options},
        )
        for name in (first, *(f"{dialect}.{other}" for other in others))
    ]
