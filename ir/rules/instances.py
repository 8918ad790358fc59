"""A rewrite in one dialect and at one choice of types: what is proved, and what then fires."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from xdsl.ir import Attribute

from ..algebra import BOOL, FALSE, TRUE, Sort, SortError, Term, all_of, constant, variable
from ..attributes import attribute_text
from ..semantics import COMMUTATIVE, Unsupported
from .expressions import (
    FLAGS,
    Expression,
    Literal,
    Node,
    Op,
    Question,
    Result,
    Type,
    TypeReference,
    Variable,
    evaluate,
)
from .rewrites import Rewrite
from .types import type_named
from .variants import Lexicon, Variant

_I1 = type_named("i1")
_CASTS = frozenset(("zext", "sext", "trunc", "fconvert", "bitcast"))


class IllTypedTarget(Unsupported):
    """The source has a meaning at these types, but the target has none."""


class Instance:
    """Raises `Unsupported` if some op is not valid, or has no meaning, at these types."""

    def __init__(
        self, rewrite: Rewrite, lexicon: Lexicon, dialect: str, chosen: Mapping[Type, Attribute]
    ) -> None:
        self.rewrite, self.lexicon, self.dialect, self.chosen = rewrite, lexicon, dialect, chosen
        self.types: dict[Node, Attribute] = {}
        """The element type of each value."""
        self.result_types: dict[Op, Sequence[Attribute]] = {}
        self.variants: dict[Op, Sequence[Variant]] = {}
        """What each op may be. A cast in the target has none if it would change nothing."""
        self.constants: dict[Literal, Term] = {}
        self.variables: dict[Expression, Term] = {}
        """The variable that stands for each value of the source, and for each question."""
        leaves: list[Expression] = [*rewrite.matched, *rewrite.questions]
        self._numbers = {leaf: number for number, leaf in enumerate(leaves)}
        try:
            for node in rewrite.matched:
                # A literal gets its type from the op that uses it.
                if not isinstance(node, Literal):
                    self._type_of(node)
            self.guard = self._condition(rewrite.when)
        except SortError as error:
            raise Unsupported(str(error)) from error
        self.targets: list[Node | None] = []
        self.choices: dict[Op, list[Term]] = {}
        """For an op of the target, when each of its variants is the one that is built."""
        self.claims: dict[Question, Term] = {}
        """What each `known` asks."""
        if self.guard is not FALSE:
            try:
                self._type_target()
            except (SortError, Unsupported) as error:
                raise IllTypedTarget(str(error)) from error

    def commutes(self, op: Op) -> bool:
        """Whether the op is also matched with its operands swapped."""
        if not op.may_commute or self.types[op.inputs[0]] != self.types[op.inputs[1]]:
            return False
        return all(x.formula.primitive in COMMUTATIVE for x in self.variants[op])

    def sort_of(self, type: Attribute) -> Sort:
        layout = self.lexicon.models.layout(type)
        if layout is None or not layout.is_scalar:
            raise Unsupported(f"the type {attribute_text(type)} has no meaning")
        return layout.sort

    def term(self, leaf: Expression) -> Term:
        if isinstance(leaf, Type):
            return constant(0, self.sort_of(self.chosen[leaf]))
        if leaf not in self.variables:
            sort = self.sort_of(self._type_of(leaf)) if isinstance(leaf, Node) else BOOL
            self.variables[leaf] = variable(("rule", self._numbers[leaf]), sort)
        return self.variables[leaf]

    def _condition(self, condition: Any) -> Term:
        value = evaluate(condition, self.term)
        if isinstance(value, Term) and value.sort is not BOOL:
            raise SortError(f"a condition must be an i1, such as x.ne(0), and not an {value.sort}")
        return TRUE.like(value)

    def _type_target(self) -> None:
        rewrite = self.rewrite
        wanted = self.result_types[rewrite.source]
        self.targets = list(rewrite.targets)
        if not rewrite.is_listed and isinstance(whole := self.targets[0], Op):
            self.targets = [whole[index] for index in range(len(wanted))]
        if len(self.targets) != len(wanted):
            raise SortError(f"the target needs {len(wanted)} values")
        for node, type in zip(self.targets, wanted, strict=True):
            if isinstance(node, Literal) and node not in self.types:
                self._type_literal(node, [type])
            if node is not None and self._type_of(node) != type:
                have, want = attribute_text(self.types[node]), attribute_text(type)
                raise SortError(f"the target has type {have}, and the source {want}")
        for op in rewrite.built_ops:
            self._choose(op)
        for question in rewrite.questions:
            if question.kind == "known":
                self.claims[question] = self._condition(question.subject)

    def _choose(self, op: Op) -> None:
        variants = self.variants[op]
        if len({(x.name, x.formula.primitive) for x in variants}) > 1:
            if op.primitive is None:
                raise SortError(f"{op.label} needs a predicate")
            variants = [variant for variant in variants if variant.name == variants[0].name]
        # Of several ways to write the same flags, the last is the one that MLIR prints.
        variants = list({variant.flags: variant for variant in variants}.values())
        optional = [x for x in FLAGS if len({x in variant.flags for variant in variants}) > 1]
        wanted = {flag: self._condition(op.flags.get(flag, False)) for flag in optional}
        conditions = [
            all_of(wanted[x] if x in variant.flags else ~wanted[x] for x in optional)
            for variant in variants
        ]
        kept = [index for index, condition in enumerate(conditions) if condition is not FALSE]
        if variants and not kept:
            raise Unsupported(f"{op.label} cannot have these flags")
        self.variants[op] = [variants[index] for index in kept]
        self.choices[op] = [conditions[index] for index in kept]

    def _resolve(self, type: TypeReference) -> Attribute:
        return self.chosen[type] if isinstance(type, Type) else type

    def _type_of(self, node: Node) -> Attribute:
        if node not in self.types:
            if isinstance(node, Variable):
                assert node.type is not None
                self.types[node] = self._resolve(node.type)
            elif isinstance(node, Result):
                if node.op not in self.result_types:
                    self._type_op(node.op)
                if node.index >= len(self.result_types[node.op]):
                    raise Unsupported(f"{node.op.label} has no result {node.index}")
                self.types[node] = self.result_types[node.op][node.index]
        return self.types[node]

    def _type_literal(self, node: Literal, candidates: Sequence[Attribute]) -> None:
        value = evaluate(node.value, self.term)
        if node.type is not None:
            candidates = [self._resolve(node.type)]
        elif isinstance(value, Term):
            candidates = [type for type in candidates if self.sort_of(type) is value.sort]
            candidates.append(type_named(value.sort.name))
        self.types[node] = candidates[0]
        self.constants[node] = constant(0, self.sort_of(candidates[0])).like(value)

    def _type_op(self, op: Op) -> None:
        typed = [self._type_of(node) for node in op.inputs if not isinstance(node, Literal)]
        declared = [] if op.type is None else [self._resolve(op.type)]
        # The first of three operands may be a condition, which says nothing about the others.
        beside = typed[1:] if len(op.inputs) == 3 and typed[:1] == [_I1] else typed
        for node in op.inputs:
            if isinstance(node, Literal) and node not in self.types:
                self._type_literal(node, [*beside, *declared, *self.chosen.values(), _I1])
        operands = [self.types[node] for node in op.inputs]
        is_built = op not in self.rewrite.matched
        if is_built and op.name is None and op.primitive in _CASTS and operands == declared:
            self.result_types[op], self.variants[op] = declared, ()
            return
        for results in self._candidates(op, operands):
            variants = self.lexicon.variants(op, self.dialect, operands, results)
            if not is_built:
                required = op.flags.items()
                variants = [x for x in variants if all((f in x.flags) == on for f, on in required)]
            if variants:
                self.result_types[op], self.variants[op] = results, variants
                return
        raise Unsupported(self._explain(op, operands))

    def _candidates(self, op: Op, operands: Sequence[Attribute]) -> list[Sequence[Attribute]]:
        spellings = self.lexicon.spellings(op, self.dialect)
        count = self.lexicon.models.ops[spellings[0].name].results if spellings else 1
        inferred = list(dict.fromkeys([*operands, _I1]))
        declared = [op[index].type for index in range(count if isinstance(count, int) else 1)]
        return list(product(*(inferred if x is None else [self._resolve(x)] for x in declared)))

    def _explain(self, op: Op, operands: Sequence[Attribute]) -> str:
        model = self.lexicon.models.ops.get(op.name or "")
        if op.name and (model is None or model.meaning is None):
            return f"the op {op.name} has no meaning"
        for key in op.properties:
            if model and key not in model.properties:
                return f"the op {op.name} has no property '{key}'"
        if not self.lexicon.spellings(op, self.dialect):
            return f"{op.name or self.dialect} cannot write '{op.primitive}'"
        types = ", ".join(map(attribute_text, operands))
        result = "" if op.type is None else f" -> {attribute_text(self._resolve(op.type))}"
        return f"{op.label} has no elementwise meaning, as written, at ({types}){result}"
