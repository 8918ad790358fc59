"""Deciding a rule's guard for the ops that it matched, and computing the target's constants."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from xdsl.ir import Operation, OpResult, SSAValue

from ..algebra import TRUE, Term, all_of, compile_terms, constant, int_sort, substitute, subterms
from .expressions import FLAGS, Const, Expression, Literal, Op, Question
from .instances import Instance
from .patterns import Rewriter
from .variants import Variant


class Guard:
    """`instance` for ops that are these variants of its source's."""

    def __init__(self, instance: Instance, variants: Mapping[Op, Variant]) -> None:
        rewrite = instance.rewrite
        self.instance = instance
        self._numbers: dict[Expression, int] = {x: n for n, x in enumerate(rewrite.matched)}
        self.vectors = [
            (number, node.lanes)
            for number, node in enumerate(rewrite.matched)
            if isinstance(node, Literal) and node.lanes
        ]
        """Where the constants that are no splats are, and the bits that they must have."""
        constants = [
            node
            for node in rewrite.matched
            if isinstance(node, Const) or (isinstance(node, Literal) and not node.lanes)
        ]
        self.slots = [self._numbers[node] for node in constants]
        """Where the values that must be constants are, among those that were matched."""
        self._constants = [instance.term(node) for node in constants]
        self._masks = [term.sort.mask for term in self._constants]
        self.questions = [x for x in rewrite.questions if x.kind not in FLAGS]
        flags = {
            instance.term(x): TRUE.like(x.kind in variants[x.subject].flags)
            for x in rewrite.questions
            if x.kind in FLAGS
        }
        equal = all_of(
            _same_bits(instance.term(node), instance.constants[node])
            for node in constants
            if isinstance(node, Literal)
        )
        self.outputs = [
            equal & instance.guard,
            *(instance.constants[node] for node in rewrite.built if isinstance(node, Literal)),
            *(condition for op in rewrite.built_ops for condition in instance.choices[op]),
        ]
        """The guard, the target's constants, and whether each variant of its ops is built."""
        inputs = [*self._constants, *map(instance.term, self.questions)]
        self._run = compile_terms(inputs, substitute(self.outputs, flags))

    def run(self, bits: Sequence[int], answers: Sequence[int]) -> tuple[int, ...]:
        """The bits of `outputs`. Constants that are too wide are truncated."""
        return self._run(*map(int.__and__, bits, self._masks), *answers)

    def decide(
        self, bits: Sequence[int], values: Sequence[SSAValue], root: Operation, rewriter: Rewriter
    ) -> list[int] | None:
        """The answers to `questions`, or None if no fact would make the guard hold."""
        answers = [self._look(question, values, rewriter) for question in self.questions]
        if not self.instance.claims:
            return answers
        # Facts are costly, so they are asked for only when all else holds.
        if not self.run(bits, answers)[0]:
            return None
        for index, question in enumerate(self.questions):
            if question.kind == "known":
                answers[index] = int(self._knows(question, bits, values, root, rewriter))
        return answers

    def _look(self, question: Question, values: Sequence[SSAValue], rewriter: Rewriter) -> int:
        if question.kind == "known":
            return 1
        value = values[self._numbers[question.subject]]
        if question.kind == "one use":
            return int(value.has_one_use())
        model = rewriter.models.of(value.op) if isinstance(value, OpResult) else None
        return int(model is not None and model.constant is not None)

    def _knows(
        self,
        question: Question,
        bits: Sequence[int],
        values: Sequence[SSAValue],
        root: Operation,
        rewriter: Rewriter,
    ) -> bool:
        fixed = {x: constant(value, x.sort) for x, value in zip(self._constants, bits, strict=True)}
        (claim,) = substitute([self.instance.claims[question]], fixed)
        if claim.bits is not None:
            return claim is TRUE
        present = set(subterms([claim]))
        subjects = {
            term: values[self._numbers[node]]
            for node, term in self.instance.variables.items()
            if term in present
        }
        return rewriter.knows(claim, subjects, at=root)


def _same_bits(x: Term, y: Term) -> Term:
    whole = int_sort(x.width)
    return x.bitcast(whole).eq(y.bitcast(whole))
