"""From the text of a template to its elements. docs/text.md lists what a template may hold."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from . import elements as parts
from .codecs import Codec, SymbolReference
from .control import Body, Successor
from .elements import Element
from .groups import Clauses, Group
from .lists import MixedIndices

_NAME = re.compile(r"(\w+)([*?]?)")
_TOKEN = re.compile(
    r"""(?P<space>\s*)(?:
        `(?P<quoted>[^`]*)`
      | (?P<directive>type|type-list|(?:type-or-)?signature|index-list|operand-groups)
        \((?P<arguments>[^)]*)\)
      | (?P<body>region|single-block(?:\((?P<terminator>[^)]*)\))?)(?![\w-])(?P<bodies>\*?)
      | (?P<sigil>[%$@^])(?P<name>\w+)(?P<multiplicity>[*?]?)
      | (?P<plain>[A-Za-z_][\w-]*|->|\S)
    )""",
    re.VERBOSE,
)


def groups_in(text: str) -> dict[str, str]:
    """The multiplicity of each name in `a, b*, c?`."""
    return dict(_NAME.findall(text))


def _tokens(pieces: Sequence[str | Element]) -> Iterator[tuple[str, re.Match[str] | Element]]:
    """Each with the space before it."""
    space = ""
    for piece in pieces:
        if isinstance(piece, Element):
            yield space, piece
            space = ""
            continue
        for match in _TOKEN.finditer(piece):
            yield space or match["space"][:1], match
            space = ""
        space = " " if piece.endswith(" ") else space


class Grammar:
    """The elements of a template, and the parts of an op that they account for."""

    def __init__(
        self,
        pieces: Sequence[str | Element],
        codecs: Mapping[str, Codec],
        defaults: Mapping[str, str],
        operands: Mapping[str, str],
        results: Mapping[str, str],
    ) -> None:
        self._codecs, self._defaults = codecs, defaults
        self.declared_operands, self.declared_results = operands, results
        self.operands: dict[str, str] = {}
        self.results: dict[str, str] = {}
        self.group_sizes: dict[str, str] = {}
        """For each operand that is a list of lists, the property with their lengths."""
        self.regions = self._successors = 0
        self.counts: dict[str, int | None] = {"regions": 0, "successors": 0}
        self.has_dictionary = False
        self.properties: parts.Properties | None = None
        self._tokens = _tokens(pieces)
        self._space: str | None = None  # None until the first element.
        self.elements, closer = self._sequence(in_group=False)
        if closer:
            raise ValueError(f"a '{closer}' is outside any group")

    def _sequence(self, *, in_group: bool) -> tuple[list[Element], str]:
        """The elements up to the end of a group or of its branch, and what ends them."""
        elements: list[Element] = []
        for space, token in self._tokens:
            self._space = space or self._space
            plain = "" if isinstance(token, Element) else token["plain"]
            if plain == "}" or (in_group and plain in ("|", "&")):
                self._space = space if plain == "}" else ""
                return elements, plain
            if plain == "{":
                elements.append(self._group())
            elif isinstance(token, Element) or token["quoted"] != "":
                opens = in_group and not elements
                element = token if isinstance(token, Element) else self._element(token, opens)
                # A template that opens with a parenthesis has it right after the op's name.
                element.space = (" " * (plain != "(")) if self._space is None else self._space
                self.operands |= groups_in(" ".join(element.operands))
                self.results |= groups_in(" ".join(element.results))
                self.has_dictionary |= isinstance(element, parts.Attributes)
                elements.append(element)
            if plain != "{":
                self._space = ""
        return elements, ""

    def _group(self) -> Element:
        first, mark = self._sequence(in_group=True)
        branches, closer = [first], mark
        while closer == mark and closer in ("|", "&"):
            branch, closer = self._sequence(in_group=True)
            branches.append(branch)
        if closer != "}" or not all(branches) or (mark == "|" and len(branches) > 2):
            raise ValueError("a group must be {a}, {a | b} or {a & b & ...}")
        return Clauses([*map(Group, branches)]) if mark == "&" else Group(*branches)

    def _typed(self, text: str) -> dict[str, str]:
        """The groups in `a, b*`. Those that are not operands are results."""
        operands = {**self.declared_operands, **self.operands}
        known = {**self.declared_results, **operands}
        kinds = {name: kind or known.get(name, "") for name, kind in groups_in(text).items()}
        self.results |= {name: kind for name, kind in kinds.items() if name not in operands}
        return kinds

    def _type_list(self, text: str) -> parts.TypeList:
        kinds = self._typed(text).items()
        return parts.TypeList({x: None if x in self.operands else kind for x, kind in kinds})

    def _directive(self, directive: str, arguments: str) -> Element:
        if directive == "signature":
            inputs, _, outputs = arguments.partition("->")
            return parts.Signature(self._type_list(inputs), self._type_list(outputs))
        if directive == "type-or-signature":
            signature = self._directive("signature", arguments)
            return parts.TypeOrSignature([*groups_in(arguments)], signature)
        if directive == "type-list":
            return self._type_list(arguments)
        first, *others = groups_in(arguments)
        if directive == "index-list":
            return MixedIndices(first, others[0])
        if directive == "operand-groups":
            self.group_sizes[first] = others[0]
            return parts.OperandGroups(first, others[0])
        if first in self.group_sizes:
            return parts.OperandGroups(first, self.group_sizes[first], as_types=True)
        return parts.Types([first, *others], self._typed(arguments)[first], self._codecs.get(first))

    def _element(self, token: re.Match[str], opens_group: bool) -> Element:
        sigil, name, plain = token["sigil"], token["name"], token["plain"]
        if token["directive"]:
            return self._directive(token["directive"], token["arguments"])
        if token["body"]:
            index, variadic = self.regions, bool(token["bodies"])
            self.regions += not variadic
            self.counts["regions"] = None if variadic else self.regions
            return Body(
                index,
                single=token["body"] != "region",
                terminator=token["terminator"] or "",
                variadic=variadic,
                optional=opens_group,
            )
        if sigil == "%":
            return parts.Operands(
                name, token["multiplicity"] or self.declared_operands.get(name, "")
            )
        if sigil == "^":
            self._successors += 1
            self.counts["successors"] = None if token["multiplicity"] else self._successors
            return Successor(self._successors - 1, variadic=bool(token["multiplicity"]))
        if sigil:
            codec = SymbolReference() if sigil == "@" else self._codecs.get(name, Codec())
            return parts.Property(name, codec, self._defaults.get(name, codec.default))
        if plain in ("attr-dict", "attr-dict-with-keyword"):
            return parts.Attributes(keyword=plain != "attr-dict")
        if plain == "prop-dict":
            self.properties = parts.Properties(self._defaults)
            return self.properties
        return parts.Literal(plain or token["quoted"])
