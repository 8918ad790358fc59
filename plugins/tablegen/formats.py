"""An op's `assemblyFormat`, respelt as one of our templates."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ...ir.attributes.scanner import WORD
from . import cpp
from .definitions import Definition, NeedsCpp, Variable
from .directives import Node, malformed, parse_format
from .inference import type_rules
from .properties import codec_of, is_unit, keyword_of, type_codec
from .source import Call, Name

_PLAIN = re.compile(r"(?!(?:region|type|signature)$)[A-Za-z_]\w*|->|[:,=<>()\[\]+]").fullmatch
_TERMINATOR = re.compile(r"SingleBlockImplicitTerminator<([\w:]+)>").search
_BRACKETED = ("index-list(", "operand-groups(", "signature(")
_SPACES = ("", " ", "\\n")
_TOKENS = "AsyncDependencies"
_SHARED_TYPE = "SameOperandsAndResultType"
"""StableHLO's directive, which other dialects have copied."""
_SEGMENTED = {"operands": "AttrSizedOperandSegments", "results": "AttrSizedResultSegments"}


def _names(variables: Sequence[Variable]) -> list[str]:
    return [variable.name for variable in variables]


def _is_word(node: Node) -> bool:
    return node.kind == "literal" and (node.text[:1].isalpha() or node.text[:1] == "_")


def _solid(branch: Node) -> list[Node]:
    return [x for x in branch.parts if x.kind != "literal" or x.text not in _SPACES]


class _Translation:
    def __init__(self, op: Definition) -> None:
        self._op, self._root = op, parse_format(op)
        groups = (op.operands, op.properties, op.results, op.regions, op.successors)
        self._variables = {variable.name: variable for group in groups for variable in group}
        self._codecs: dict[str, Call] = {}
        self._placed: list[str] = []
        self._typed: list[str] = []
        self._merged: dict[str, str] = {}
        """For `operands` or `results` that are taken as one group, its name."""
        self._text = self._opened = ""
        # MLIR's printer places spaces by these two.
        self._wants_space, self._after_punctuation = True, False
        self._owes_space = False

    def arguments(self) -> dict[str, Any]:
        op, nodes = self._op, [*self._root.walk()]
        for node in nodes:
            is_known = node.text == "DynamicIndexList" and len(node.parts) == 2
            is_known |= node.text == _TOKENS and op.name.startswith("gpu.")
            is_known |= node.text == _SHARED_TYPE and self._names_every_type(node)
            if node.kind == "custom" and not is_known:
                raise NeedsCpp(f"custom<{node.text}> is written in C++")
        listed = sum(x.kind == "operands" for x in nodes) > sum(
            part.kind == "operands" for x in nodes if x.kind.endswith("type") for part in x.parts
        )
        for key, variables in (("operands", op.operands), ("results", op.results)):
            is_whole = listed if key == "operands" else any(x.kind == key for x in nodes)
            varies = any(x.multiplicity for x in variables) and len(variables) > 1
            if is_whole and (varies or _SEGMENTED[key] in op.trait_names):
                self._merged[key] = f"all_{key}"
        self._sequence(self._root.parts)
        self._check_places()
        rules = self._rules()
        return {"form": self._text, "codecs": self._codecs, "types": rules}

    def _names_every_type(self, node: Node) -> bool:
        values = _names([*self._op.operands, *self._op.results])
        every = [Node("type", parts=[Node("variable", x)]) for x in values if self._is_single(x)]
        return node.parts == every and len(self._op.results) == 1 and len(every) == len(values)

    def _check_places(self) -> None:
        op = self._op
        for name in (*self._placed, *self._typed):
            if self._placed.count(name) > 1 or self._typed.count(name) > 1:
                malformed(op, f"shows ${name} or its type twice")
        for name in _names([*op.operands, *op.regions, *op.successors]):
            if name not in self._placed:
                malformed(op, f"has no place for ${name}")
        for group in (_names(op.regions), _names(op.successors)):
            if [name for name in self._placed if name in group] != group:
                raise NeedsCpp("its regions or successors are shown out of order")

    def _rules(self) -> dict[str, Any]:
        op, rules = self._op, type_rules(self._op, self._typed)
        hidden = {x.name for key in self._merged for x in getattr(op, key)}
        for name, rule in rules.items():
            if name in hidden or (isinstance(rule, tuple) and rule[1].rstrip("*") in hidden):
                raise NeedsCpp(f"the type of ${name} rests on the groups within one list")
        # Values of one type are named together, as in `type(lhs, rhs)`.
        for name, rule in [*rules.items()]:
            is_alike = isinstance(rule, tuple) and rule[0] == Name("same_type")
            if is_alike and self._is_single(name) and self._is_single(rule[1]):
                pattern = rf"(?<![\w-])(type\({rule[1]}(?:, \w+)*)\)"
                self._text, count = re.subn(pattern, rf"\1, {name})", self._text)
                if count:
                    del rules[name]
        return rules

    def _is_single(self, name: str) -> bool:
        return name in self._variables and not self._variables[name].multiplicity

    # Text

    def _emit(self, text: str, *, spaced: bool) -> None:
        codec = self._codecs.get(text[1:]) if text[0] == "$" else None
        is_bracketed = codec.opens_with_bracket if codec else text.startswith(_BRACKETED)
        # Two words never touch, whatever the format says, and a bare case brings its own space.
        touches = re.search(r"(\w[*?`]?|\w\))}*$", self._text) or not self._text
        if not is_bracketed and re.match(r"[`%@^$]?\w|`?-", text):
            spaced |= bool(touches or (codec and codec.is_bare_case))
        spaced, self._owes_space = spaced or self._owes_space, False
        if not self._text and spaced != (text != "("):
            self._opened = (" " if spaced else "``") + self._opened
        elif self._text and spaced:
            self._text += " "
        elif not self._opened and re.search(r"\w$", self._text) and re.match(r"\w", text):
            self._text += "``"
        self._text, self._opened = self._text + self._opened + text, ""

    def _literal(self, text: str) -> None:
        if text in _SPACES:
            self._wants_space, self._after_punctuation = False, not text
            self._owes_space |= bool(text)
            return
        tight = ">)}]," if self._after_punctuation else "<>(){}[],"
        spaced = self._wants_space and (len(text) > 1 or text not in tight)
        self._emit(text if _PLAIN(text) else f"`{text}`", spaced=spaced)
        self._wants_space = text not in ("<", "(", "{", "[")
        self._after_punctuation = not (text[0].isalpha() or text[0] == "_")

    def _part(self, text: str) -> None:
        self._emit(text, spaced=self._wants_space or not self._after_punctuation)
        self._wants_space, self._after_punctuation = True, False

    def _list(self, parts: Sequence[str]) -> None:
        for index, part in enumerate(parts):
            if index:
                self._literal(",")
            self._part(part)

    # Structure

    def _sequence(self, nodes: Sequence[Node], *, in_group: bool = False) -> None:
        for node in nodes:
            self._node(node, in_group=in_group)

    def _node(self, node: Node, *, in_group: bool = False, opens: bool = False) -> None:
        is_qualified = node.kind == "qualified"
        node = node.parts[0] if is_qualified else node
        match node.kind:
            case "literal":
                self._literal(node.text)
            case "variable" if self._variables[node.text].is_property:
                self._property(self._variables[node.text], is_qualified, in_group, opens)
            case "variable":
                self._part(self._value(self._variables[node.text]))
            case "operands" if "operands" in self._merged:
                self._placed += _names(self._op.operands)
                self._part(f"%{self._merged['operands']}*")
            case "operands" | "regions" | "successors":
                self._list([*map(self._value, getattr(self._op, node.kind))])
            case "attr-dict" | "attr-dict-with-keyword" | "prop-dict":
                self._emit(node.kind, spaced=True)
                self._after_punctuation = False
            case "type":
                self._type(node.parts[0], is_qualified)
            case "functional-type":
                inputs, outputs = (", ".join(self._typed_by(part)) for part in node.parts)
                self._part(f"signature({inputs} -> {outputs})")
            case "custom" if node.text == _TOKENS:
                self._tokens(node)
            case "custom" if node.text == _SHARED_TYPE:
                *inputs, output = (self._typed_by(part.parts[0])[0] for part in node.parts)
                self._part(f"type-or-signature({', '.join(inputs)} -> {output})")
            case "custom":
                self._indices(node)
            case "group":
                self._group(node.parts)
            case "oilist":
                self._clauses(node.parts)
            case _:
                malformed(self._op, f"has a misplaced {node.kind}")

    def _flag(self, branch: Node, unit: Node | None) -> bool:
        """Spell a branch that is one word and a unit attribute as just that attribute."""
        first, *rest = _solid(branch)
        if unit is None or rest != [unit] or not _is_word(first):
            return False
        self._placed.append(unit.text)
        self._codecs[unit.text] = Call("Flag", (first.text,))
        self._part(f"${unit.text}")
        return True

    def _branch(self, branch: Node, unit: Node | None, *, in_group: bool, is_else: bool) -> None:
        """`unit` is a unit attribute for which the branch itself stands."""
        if not _solid(branch):
            raise NeedsCpp("a branch of its format is empty")
        if not is_else and self._flag(branch, unit):
            return
        first = _solid(branch)[0]
        if not is_else and first.kind not in ("literal", "variable", "qualified", "custom", "type"):
            raise NeedsCpp(f"an optional group opens with {first.kind}")
        for node in branch.parts:
            if node is not unit:
                self._node(node, in_group=in_group, opens=node is first and not is_else)
        if unit:
            self._placed.append(unit.text)
            self._codecs[unit.text] = Call("Flag")
            self._text += f"${unit.text}"

    def _unit(self, node: Node) -> Node | None:
        variable = self._variables[node.text] if node.kind == "variable" else None
        return node if variable and variable.is_property and is_unit(variable.constraint) else None

    def _group(self, branches: Sequence[Node]) -> None:
        first, *others = branches
        self._opened += "{"
        for branch in (first, *(each for each in others if _solid(each))):
            is_else = branch is not first
            anchors = [x for x in _solid(branch)[not is_else :] if x.is_anchor]
            self._text += " |" * is_else
            self._branch(
                branch, self._unit(*anchors) if anchors else None, in_group=True, is_else=is_else
            )
        self._text += "}"

    def _clauses(self, branches: Sequence[Node]) -> None:
        self._opened += "{"
        for branch in branches:
            first, *rest = _solid(branch) or [branch]
            if first.kind != "literal":
                malformed(self._op, "has an oilist clause that opens with no literal")
            self._text += " &" * (branch is not branches[0])
            unit = self._unit(*rest) if len(rest) == 1 else None
            self._branch(branch, unit, in_group=False, is_else=False)
        self._text += "}"

    # Variables

    def _property(
        self, variable: Variable, is_qualified: bool, in_group: bool, opens: bool
    ) -> None:
        name, constraint = variable.name, variable.constraint
        is_optional = bool(constraint["isOptional"]) and not in_group
        codec = codec_of(constraint, is_qualified=is_qualified, is_sought=opens or is_optional)
        self._placed.append(name)
        self._opened += "{" * is_optional
        if keyword := keyword_of(constraint):
            self._literal(keyword)
            self._literal("<")
        is_reference = codec == Call("SymbolReference")
        if codec and not is_reference:
            self._codecs[name] = codec
        self._part(("@" if is_reference else "$") + name)
        if keyword:
            self._literal(">")
        self._text += "}" * is_optional

    def _value(self, variable: Variable) -> str:
        op, name, kind = self._op, variable.name, variable.multiplicity
        self._placed.append(name)
        if name in _names(op.results):
            malformed(op, f"shows the result ${name} other than by its type")
        if name in _names(op.successors):
            return f"^{name}{kind}"
        if name in _names(op.regions):
            return self._region() + kind
        if sizes := variable.constraint["segmentAttrName"]:
            return f"operand-groups({name}, {sizes})"
        return f"%{name}{kind}"

    def _region(self) -> str:
        op = self._op
        match = _TERMINATOR(" ".join(cpp.plain(trait["trait"]) for trait in op.traits))
        if match is None:
            return "single-block" if "SingleBlock" in op.trait_names else "region"
        own = f"::{cpp.plain(op.record['cppNamespace'])}::{match[1]}"
        found: dict[str, str] = {}
        for record in op.record.records.all("Op"):
            cls = f"::{cpp.plain(record['cppNamespace'])}::{record.name.split('_', 1)[-1]}"
            if cls.endswith(f"::{match[1].removeprefix('::')}"):
                found[cls] = Definition(record).name
        if own not in found and len(found) != 1:
            raise NeedsCpp(f"its implicit terminator {match[1]} is not defined in this file")
        return f"single-block({found.get(own) or found.popitem()[1]})"

    def _indices(self, node: Node) -> None:
        values, numbers = (part.text for part in node.parts)
        if values not in _names(self._op.operands) or numbers not in _names(self._op.properties):
            raise NeedsCpp("custom<DynamicIndexList> has unusual arguments")
        self._placed += values, numbers
        self._part(f"index-list({values}, {numbers})")

    def _tokens(self, node: Node) -> None:
        """gpu's `async [%a, %b]`, in which the word stands for the type of the op's own token."""
        token, awaited = node.parts[0].parts[0].text, node.parts[1].text
        self._typed.append(token)
        self._placed.append(awaited)
        self._codecs[token] = Call("Keyword", ({"async": "!gpu.async.token"},))
        self._part(f"type({token}?) {{[%{awaited}*]}}")

    def _typed_by(self, node: Node) -> list[str]:
        """The groups that the argument of a type directive stands for."""
        op = self._op
        if node.kind in _SEGMENTED:
            variables: list[Variable] = getattr(op, node.kind)
        elif node.kind == "variable" and node.text in _names([*op.operands, *op.results]):
            variables = [self._variables[node.text]]
        else:
            malformed(op, "asks for the type of what is no operand or result")
        self._typed += _names(variables)
        if merged := self._merged.get(node.kind):
            return [merged + "*" * (merged not in self._text)]
        if any(x.name in _names(getattr(op, key)) for key in self._merged for x in variables):
            raise NeedsCpp("its operands are one list, but their types are not")
        is_operand = [x.name in self._placed for x in variables]
        return [
            x.name + x.multiplicity * (not a) for x, a in zip(variables, is_operand, strict=True)
        ]

    def _type(self, node: Node, is_qualified: bool) -> None:
        if node.kind == "qualified":
            node, is_qualified = node.parts[0], True
        names = self._typed_by(node)
        if node.kind != "variable":
            self._part(f"type-list({', '.join(names)})")
            return
        variable = self._variables[node.text]
        if variable.constraint["segmentAttrName"] and node.text not in self._placed:
            raise NeedsCpp(f"the types of ${node.text} come before its groups")
        if not (is_qualified or variable.multiplicity) and (
            codec := type_codec(variable.constraint)
        ):
            self._codecs[node.text] = codec
        self._part(f"type({names[0]})")


def form_of(op: Definition) -> dict[str, Any]:
    """The arguments of `OpSpec` that give the op its custom form, if it has one."""
    if (op.record["assemblyFormat"] or "").strip():
        if not re.fullmatch(WORD, op.name):
            raise NeedsCpp("its name is not a word, which a custom form must start with")
        return _Translation(op).arguments()
    if op.record["hasCustomAssemblyFormat"]:
        raise NeedsCpp("its parser is written in C++")
    return {}
