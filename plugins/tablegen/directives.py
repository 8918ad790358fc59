"""The syntax of an `assemblyFormat`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, NoReturn

from ...ir.errors import KildallError
from .definitions import Definition

MAX_DEPTH = 50
_TOKEN = re.compile(r'`[^`]*`|"(?:[^"\\]|\\.)*"|\$?[A-Za-z_][\w-]*|\S', re.ASCII)
_LITERAL = re.compile(r"[A-Za-z_][\w$.]*|->|\.\.\.|[:,=<>(){}\[\]?+*-]|\\n| ?", re.ASCII)
_BARE = ("attr-dict", "attr-dict-with-keyword", "prop-dict")
_BARE += ("operands", "results", "regions", "successors")
_ARITIES = {"type": 1, "qualified": 1, "ref": 1, "functional-type": 2}


class Node(NamedTuple):
    """`kind` is `literal`, `variable`, `string`, `group`, `branch`, or the name of a directive.

    The parts of a group or an `oilist` are its branches.
    """

    kind: str
    text: str = ""
    parts: Sequence[Node] = ()
    is_anchor: bool = False

    def walk(self) -> Iterator[Node]:
        yield self
        for part in self.parts:
            yield from part.walk()


def malformed(op: Definition, fault: str) -> NoReturn:
    raise KildallError(f"the assemblyFormat of '{op.name}' {fault}", op.record.position)


class _Parser:
    def __init__(self, op: Definition) -> None:
        self._op, self._depth = op, 0
        self._tokens = ["", *reversed(_TOKEN.findall(op.record["assemblyFormat"]))]
        groups = (op.operands, op.properties, op.results, op.regions, op.successors)
        self._names = {variable.name for group in groups for variable in group}

    def _expected(self, what: str) -> NoReturn:
        found = f"has {self._tokens[-1]!r}" if self._tokens[-1] else "ends"
        malformed(self._op, f"{found} where {what} should be")

    def _accept(self, token: str) -> bool:
        return self._tokens[-1] == token and bool(self._tokens.pop())

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            self._expected(f"'{token}'")

    def branch(self, *closers: str) -> Node:
        nodes = [self._node()]
        while self._tokens[-1] not in closers:
            nodes.append(self._node())
        return Node("branch", parts=nodes)

    def _enclosed(self, separator: str) -> list[Node]:
        self._expect("(")
        branches = [self.branch(separator, ")", "")]
        while separator and self._accept(separator):
            branches.append(self.branch(separator, ")", ""))
        self._expect(")")
        return branches

    def _arguments(self) -> list[Node]:
        return [node for branch in self._enclosed(",") for node in branch.parts]

    def _node(self) -> Node:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            malformed(self._op, f"nests more than {MAX_DEPTH} deep")
        node = self._group() if self._tokens[-1] == "(" else self._item()
        self._depth -= 1
        return node._replace(is_anchor=self._accept("^"))

    def _group(self) -> Node:
        branches = self._enclosed("") + (self._enclosed("") if self._accept(":") else [])
        self._expect("?")
        if sum(node.is_anchor for branch in branches for node in branch.parts) != 1:
            malformed(self._op, "has an optional group without exactly one '^'")
        return Node("group", parts=branches)

    def _item(self) -> Node:
        if len(self._tokens[-1]) < 2:
            self._expected("a literal, a variable or a directive")
        token = self._tokens.pop()
        if token[0] == "`":
            if not _LITERAL.fullmatch(token[1:-1]):
                malformed(self._op, f"has the literal {token}, which is no keyword or punctuation")
            return Node("literal", token[1:-1])
        if token[0] == '"':
            return Node("string", token[1:-1])
        if token[0] == "$":
            if token[1:] not in self._names:
                malformed(self._op, f"names {token}, which the op does not have")
            return Node("variable", token[1:])
        if token == "oilist":
            return Node(token, parts=self._enclosed("|"))
        if token == "custom":
            self._expect("<")
            name = (
                self._tokens.pop() if self._tokens[-1].isidentifier() else self._expected("a name")
            )
            self._expect(">")
            return Node(token, name, self._arguments())
        if token in _BARE:
            return Node(token)
        if token not in _ARITIES:
            malformed(self._op, f"has the unknown directive '{token}'")
        if len(arguments := self._arguments()) != _ARITIES[token]:
            malformed(self._op, f"gives '{token}' {len(arguments)} arguments")
        return Node(token, parts=arguments)


def parse_format(op: Definition) -> Node:
    root = _Parser(op).branch("")
    if sum(node.kind.startswith("attr-dict") for node in root.walk()) < 1:
        malformed(op, "has no attr-dict")
    return root
