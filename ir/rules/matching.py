"""Finding a source in the IR. Its structure is compiled to Python, and the rest is remembered."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any

from xdsl.ir import Operation, OpResult, SSAValue

from ..adapter.nodes import dialect_of, op_name, operands_of
from .expressions import Literal, Node, Op, Result, Type, Value
from .outlines import MAX_OUTLINED, outline_of
from .patterns import Rewriter
from .replacing import Replacement, prepare
from .rewrites import Rewrite
from .types import Types
from .variants import Lexicon

_MAX_COMMUTED = 6
_MAX_REMEMBERED = 1 << 12

_Ordering = tuple[Rewrite, tuple[Op, ...]]
"""A rewrite, and the ops of its source that are matched with their operands swapped."""


class Matcher:
    """For rewrites whose sources differ at most in what their ops mean, such as a predicate."""

    def __init__(
        self,
        find: Callable[[Operation], Any],
        rewrites: Sequence[_Ordering],
        lexicon: Lexicon,
        dialect: str,
        domains: Mapping[Type, Types],
    ) -> None:
        self.find = find
        """Gives the source's ops and its values, or None."""
        self._rewrites = rewrites
        self._integers = [_integers_of(rewrite) for rewrite, _ in rewrites]
        self._lexicon, self._dialect, self._domains = lexicon, dialect, domains
        self._prepared: dict[tuple[Any, ...], list[Replacement]] = {}

    def replace(self, ops: Sequence[Operation], values: Sequence[Any], rewriter: Rewriter) -> bool:
        # Most ops with a constant fail here, which spares preparing the rewrites for their types.
        for integers in self._integers:
            if not integers or _has_integers(values, integers, rewriter):
                break
        else:
            return False
        meanings = tuple(map(rewriter.semantics, ops))
        replacements = self._prepared.get(meanings)
        if replacements is None:
            if len(self._prepared) > _MAX_REMEMBERED:
                self._prepared.clear()
            # Rules are proved of a dialect's own models. Where it stands, an op may have another.
            models = rewriter.models
            is_own = all(models.of(op) is models.by_name(op) for op in ops)
            found = (
                prepare(rewrite, swapped, self._lexicon, self._dialect, self._domains, ops, values)
                for rewrite, swapped in (self._rewrites if is_own and all(meanings) else ())
            )
            replacements = self._prepared[meanings] = [each for each in found if each]
        for replacement in replacements:  # noqa: SIM110 (a generator is slow here)
            if replacement.apply(ops, values, rewriter):
                return True
        return False


def _integers_of(rewrite: Rewrite) -> list[tuple[int, int]]:
    """Each plain integer of the source, after its position among the values that are matched."""
    return [
        (position, node.value)
        for position, node in enumerate(rewrite.matched)
        if isinstance(node, Literal) and isinstance(node.value, int) and not node.lanes
    ]


def _has_integers(
    values: Sequence[SSAValue], integers: Sequence[tuple[int, int]], rewriter: Rewriter
) -> bool:
    """False if some value is surely not its integer. The guard is left to judge floats."""
    for position, number in integers:
        bits = rewriter.splat_bits(values[position])
        layout = rewriter.models.layout(values[position].type)
        if bits is None or layout is None:
            return False
        if not layout.sort.is_float and bits != number & layout.sort.mask:
            return False
    return True


class Matchers:
    """Those of one rule, each made when the first op that it could match is met."""

    def __init__(
        self, rewrites: Sequence[Rewrite], domains: Mapping[Type, Types], lexicon: Lexicon
    ) -> None:
        self.lexicon = lexicon
        self._rewrites, self._domains = rewrites, domains
        self._by_outline: dict[Hashable, list[Matcher]] = {}
        self._made: dict[Hashable, Matcher] = {}

    def at(self, root: Operation) -> list[Matcher]:
        outline = outline_of(root)
        if outline not in self._by_outline:
            self._by_outline[outline] = list(self._make(root))
        return self._by_outline[outline]

    def _make(self, root: Operation) -> Iterator[Matcher]:
        lexicon, name = self.lexicon, op_name(root)
        dialect = dialect_of(name)
        alike: dict[tuple[str, Hashable], list[_Ordering]] = {}
        for rewrite, swapped in self._orderings(root):
            names = tuple(self._names(op, dialect) for op in rewrite.matched_ops)
            if all(names):
                text = _source_text(rewrite, swapped)
                alike.setdefault((text, names), []).append((rewrite, swapped))
        for (text, names), rewrites in alike.items():
            key = (name, *rewrites)
            if key not in self._made:
                find = _compile(text)(names)
                self._made[key] = Matcher(find, rewrites, lexicon, dialect, self._domains)
            yield self._made[key]

    def _names(self, op: Op, dialect: str) -> frozenset[str]:
        return frozenset(spelling.name for spelling in self.lexicon.spellings(op, dialect))

    def _orderings(self, root: Operation) -> Iterator[_Ordering]:
        """Those that the root's outline does not rule out."""
        name = op_name(root)
        dialect, labels = dialect_of(name), self.lexicon.labels_of(name)
        for rewrite in self._rewrites:
            source = rewrite.source
            if source.label not in labels:
                continue
            fits = [self._fits(rewrite, source.inputs[::step], root) for step in (1, -1)]
            if any(fits) and name in self._names(source, dialect):
                for swapped in _swaps(rewrite, self.lexicon, dialect):
                    if fits[source in set(swapped)]:
                        yield rewrite, swapped

    def _fits(self, rewrite: Rewrite, inputs: Sequence[Node], root: Operation) -> bool:
        if len(operands_of(root)) > MAX_OUTLINED:
            return True
        for node, value in zip(inputs, operands_of(root), strict=False):
            if isinstance(node, Value) and node not in rewrite.required_constants:
                continue
            if not isinstance(value, OpResult):
                return False
            if isinstance(node, Result) and node.op.inputs:
                labels = self.lexicon.labels_of(op_name(value.op)) if operands_of(value.op) else ()
                if node.op.label not in labels:
                    return False
            elif operands_of(value.op):
                return False
        return True


def _swaps(rewrite: Rewrite, lexicon: Lexicon, dialect: str) -> Iterator[tuple[Op, ...]]:
    ops = [
        op
        for op in rewrite.matched_ops
        if lexicon.may_commute(op, dialect) and op.inputs[0] is not op.inputs[1]
    ][-_MAX_COMMUTED:]
    for swaps in product((False, True), repeat=len(ops)):
        yield tuple(op for op, swap in zip(ops, swaps, strict=True) if swap)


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
