"""One source, its target and its guard, checked and put in order."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from .expressions import (
    Const,
    Expression,
    Literal,
    Node,
    Op,
    Question,
    Result,
    Type,
    Variable,
    as_node,
)


class Rewrite:
    """Replace the op `source` by `target`, `when` a condition holds.

    For an op with several results, `target` is such an op too, or a list with an entry for each
    result, where None requires that result to be unused.
    """

    def __init__(self, source: Op, target: Any, *, when: Any = True) -> None:
        if not isinstance(source, Op):
            raise TypeError("the source of a Rewrite is an op")
        if not isinstance(when, Expression | bool):
            raise TypeError(f"`when` is a condition, not {when!r}")
        self.source, self.when = source, when
        self.is_listed = isinstance(target, list | tuple)
        listed = target if self.is_listed else [target]
        self.targets = [None if each is None else as_node(each) for each in listed]
        self.matched = _in_order([source], {})
        """The source's values, each after its operands."""
        self.built = _in_order((x for x in self.targets if x is not None), self.matched)
        self.matched_ops = [node for node in self.matched if isinstance(node, Op)]
        self.built_ops = [node for node in self.built if isinstance(node, Op)]
        self.questions: list[Question] = []
        self._check()

    @property
    def type_variables(self) -> dict[Type, Node]:
        """Each type variable, with a value of the source that has it."""
        return {node.type: node for node in self.matched if isinstance(node.type, Type)}

    @property
    def is_one_lane(self) -> bool:
        """Whether it is right only together with its rule's other rewrites, one for each lane."""
        return any(isinstance(x, Literal) and x.lanes for x in (*self.matched, *self.built))

    def _check(self) -> None:
        for node in self.built:
            self._require_matched(node if isinstance(node, Variable) else node.type)
        used = [*self.targets, *(node for op in self.built_ops for node in op.inputs)]
        if any(isinstance(node, Result) and node.op is self.source for node in used):
            raise ValueError("the target uses the op that it replaces")
        if any(not isinstance(x, bool) for op in self.matched_ops for x in op.flags.values()):
            raise TypeError("a flag in the source is True or False")
        constants = [x.value for x in (*self.matched, *self.built) if isinstance(x, Literal)]
        flags = [condition for op in self.built_ops for condition in op.flags.values()]
        for item in (self.when, *constants, *flags):
            if isinstance(item, Expression):
                self._check_constant(item)

    def _check_constant(self, expression: Expression) -> None:
        for leaf in expression.leaves(measured=False):
            if isinstance(leaf, Node) and not isinstance(leaf, Const):
                raise ValueError(
                    f"{_describe(leaf)} is not a constant: to compute with it, use an op, "
                    "and to test it, use known()"
                )
        for leaf in expression.leaves():
            if not isinstance(leaf, Question):
                self._require_matched(leaf)
            elif not any(leaf is question for question in self.questions):
                self.questions.append(leaf)
                for inner in leaf.subject.leaves():
                    self._require_matched(inner)

    def _require_matched(self, item: object) -> None:
        if isinstance(item, Expression) and item not in self.matched | self.type_variables:
            raise ValueError(f"{_describe(item)} does not occur in the source")


def _describe(item: Expression) -> str:
    if isinstance(item, Variable | Type):
        return f"'{item.name}'"
    return f"the op {item.op.label}" if isinstance(item, Result) else "a nested condition"


def _in_order(roots: Iterable[Node], skip: dict[Node, None]) -> dict[Node, None]:
    order: dict[Node, None] = {}

    def visit(node: Node) -> None:
        if node not in order and node not in skip:
            for operand in _operands(node):
                visit(operand)
            order[node] = None

    for root in roots:
        visit(root)
    return order


def _operands(node: Node) -> Sequence[Node]:
    if isinstance(node, Op):
        return node.inputs
    return [node.op] if isinstance(node, Result) else []
