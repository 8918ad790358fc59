"""Finding a source in the IR. Its structure is compiled to Python, and the rest is remembered."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any

from xdsl.ir import Operation, OpResult

from ..nodes import op_name
from .expressions import Node, Op, Result, Type, Value
from .patterns import Rewriter
from .replacing import Replacement, prepare
from .rewrites import Rewrite
from .types import Types
from .variants import Lexicon

_MAX_COMMUTED = 6
_MAX_REMEMBERED = 1 << 12


class Matcher:
    """For rewrites whose sources differ at most in what their ops mean, such as a predicate."""

    def __init__(
        self,
        find: Callable[[Operation], Any],
        lexicon: Lexicon,
        dialect: str,
        domains: Mapping[Type, Types],
    ) -> None:
        self.find = find
        """Gives the source's ops and its values, or None."""
        self.rewrites: list[tuple[Rewrite, Sequence[Op]]] = []
        """Each with the ops whose operands `find` swaps."""
        self._lexicon, self._dialect, self._domains = lexicon, dialect, domains
        self._prepared: dict[tuple[Any, ...], list[Replacement]] = {}

    def replace(self, ops: Sequence[Operation], values: Sequence[Any], rewriter: Rewriter) -> bool:
        meanings = tuple(map(rewriter.semantics, ops))
        replacements = self._prepared.get(meanings)
        if replacements is None:
            if len(self._prepared) > _MAX_REMEMBERED:
                self._prepared.clear()
            found = (
                prepare(rewrite, swapped, self._lexicon, self._dialect, self._domains, ops, values)
                for rewrite, swapped in (self.rewrites if all(meanings) else ())
            )
            replacements = self._prepared[meanings] = [each for each in found if each]
        for replacement in replacements:  # noqa: SIM110 (a generator is slow here)
            if replacement.apply(ops, values, rewriter):
                return True
        return False


def matchers_for(
    root: str, rewrites: Sequence[Rewrite], domains: Mapping[Type, Types], lexicon: Lexicon
) -> list[Matcher]:
    """The matchers of the sources whose root may be the op named `root`."""
    dialect = root.partition(".")[0]
    matchers: dict[Any, Matcher] = {}
    for rewrite in rewrites:
        names = tuple(
            frozenset(spelling.name for spelling in lexicon.spellings(op, dialect))
            for op in rewrite.matched_ops
        )
        if root not in names[-1] or not all(names):
            continue
        for swapped in _orders(rewrite, lexicon, dialect):
            text = _source_text(rewrite, swapped)
            if (text, names) not in matchers:
                find = _compile(text)(names)
                matchers[text, names] = Matcher(find, lexicon, dialect, domains)
            matchers[text, names].rewrites.append((rewrite, swapped))
    return list(matchers.values())


def _orders(rewrite: Rewrite, lexicon: Lexicon, dialect: str) -> Iterator[list[Op]]:
    ops = [
        op
        for op in rewrite.matched_ops
        if lexicon.may_commute(op, dialect) and op.inputs[0] is not op.inputs[1]
    ][-_MAX_COMMUTED:]
    for swaps in product((False, True), repeat=len(ops)):
        yield [op for op, swap in zip(ops, swaps, strict=True) if swap]


def _source_text(rewrite: Rewrite, swapped: Sequence[Op]) -> str:
    """The body of `find`. Only numbers reach it."""
    number = {node: index for index, node in enumerate(rewrite.matched)}
    position = {op: index for index, op in enumerate(rewrite.matched_ops)}
    root = rewrite.source
    lines = [f"op{position[root]} = root"]
    bound: set[Node] = set()
    found = {root}
    for op in reversed(rewrite.matched_ops):
        inputs = op.inputs[::-1] if op in set(swapped) else op.inputs
        names = [f"a{position[op]}_{index}" for index in range(len(inputs))]
        lines.append(f"if len(op{position[op]}._operands) != {len(inputs)}: return")
        lines.append(f"if not op{position[op]}.results: return")
        lines.append(f"[{', '.join(names)}] = op{position[op]}._operands")
        for node, name in zip(inputs, names, strict=True):
            if node in bound:
                lines.append(f"if {name} is not v{number[node]}: return")
                continue
            bound.add(node)
            lines.append(f"v{number[node]} = {name}")
            if isinstance(node, Value):
                continue
            lines.append(f"if not isinstance({name}, OpResult): return")
            if not isinstance(node, Result):
                lines.append(f"if {name}.op._operands: return")
                continue
            inner = f"op{position[node.op]}"
            if node.op in found:
                lines.append(f"if {name}.op is not {inner}: return")
            else:
                found.add(node.op)
                lines.append(f"{inner} = {name}.op")
                lines.append(f"if op_name({inner}) not in names[{position[node.op]}]: return")
            lines.append(f"if {name}.index != {node.index}: return")
    # Unreachable code may use its own results.
    operands = ", ".join(f"v{number[node]}.owner" for node in rewrite.matched if node in bound)
    lines.append(f"for owner in [{operands}]:")
    lines.append(" if owner is root: return")
    for op in rewrite.matched_ops:
        if op not in bound:
            lines.append(f"v{number[op]}, *_ = op{position[op]}.results")
    ops = ", ".join(f"op{index}" for index in position.values())
    lines.append(f"return [{ops}], [{', '.join(f'v{index}' for index in number.values())}]")
    return "\n  ".join(lines)


@cache
def _compile(body: str) -> Callable[..., Callable[[Operation], Any]]:
    scope: dict[str, Any] = {"OpResult": OpResult, "op_name": op_name}
    exec(f"def bind(names):\n def find(root):\n  {body}\n return find", scope)
    return scope["bind"]
