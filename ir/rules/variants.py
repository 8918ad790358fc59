"""The real ops that an op of a rule may stand for: each spelling, with each set of flags.

The prover covers every variant, and the matcher accepts an op only if it means what one does.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute

from ..adapter.nodes import dialect_of
from ..attributes import parse_attribute
from ..models import Models, OpModel
from ..models.vocabulary import Spelling, Vocabulary
from ..semantics import COMMUTATIVE, Formula
from .expressions import Op

_attribute = cache(parse_attribute)
_NO_VOCABULARY = Vocabulary(())


def meaning_of(formula: Formula) -> Hashable:
    """Equal for formulas that are the same terms."""
    outcome = formula.outcome
    choices = (outcome.unspecified, outcome.arbitrary, *formula.any_nan)
    return (*formula.inputs, *outcome.results, outcome.ub, *choices, formula.unprovable)


class Variant(NamedTuple):
    name: str
    properties: Mapping[str, Attribute]
    flags: frozenset[str]
    formula: Formula


class Lexicon:
    """The vocabularies of the dialects, each indexed when it is first needed."""

    def __init__(self, models: Models) -> None:
        self.models = models
        self._vocabularies: dict[str, Vocabulary] = {}
        self._by_primitive: dict[tuple[str, str], list[Spelling]] = {}
        self._by_name: dict[str, list[Spelling]] = {}
        self._labels: dict[str, set[str]] = {}
        self._variants: dict[Hashable, list[Variant]] = {}

    def vocabulary(self, name: str) -> Vocabulary:
        """That of the dialect of the op `name`."""
        return self._index(dialect_of(name))

    def has_vocabulary(self, dialect: str) -> bool:
        return self._index(dialect) is not _NO_VOCABULARY

    def _index(self, name: str) -> Vocabulary:
        if name not in self._vocabularies:
            dialect = self.models.dialects.get(name)
            vocabulary = dialect.vocabulary() if dialect and dialect.vocabulary else _NO_VOCABULARY
            # Filled apart, so that racing threads do not list a spelling twice.
            by_primitive: dict[tuple[str, str], list[Spelling]] = {}
            by_name: dict[str, list[Spelling]] = {}
            for spelling in vocabulary.spellings:
                by_primitive.setdefault((name, spelling.primitive), []).append(spelling)
                by_name.setdefault(spelling.name, []).append(spelling)
            self._by_primitive.update(by_primitive)
            self._by_name.update(by_name)
            self._vocabularies[name] = vocabulary
        return self._vocabularies[name]

    def split(self, variant: Variant) -> tuple[dict[str, Attribute], dict[str, Attribute]]:
        """The variant's properties, and its discardable attributes."""
        keys = {flag.key for flag in self.vocabulary(variant.name).flags if flag.is_discardable}
        items = variant.properties.items()
        return {k: v for k, v in items if k not in keys}, {k: v for k, v in items if k in keys}

    def spellings_of(self, name: str) -> Sequence[Spelling]:
        self._index(dialect_of(name))
        return self._by_name.get(name, ())

    def labels_of(self, name: str) -> set[str]:
        """Each `label` that an op of a rule may have, if it is to stand for the op `name`."""
        if name not in self._labels:
            self._labels[name] = {name, *(x.primitive for x in self.spellings_of(name))}
        return self._labels[name]

    def spellings(self, op: Op, dialect: str) -> Sequence[Spelling]:
        if op.name is None:
            self._index(dialect)
            return self._by_primitive.get((dialect, str(op.primitive)), ())
        listed = self.spellings_of(op.name)
        if op.primitive is not None:
            return [x for x in listed if x.primitive in (op.primitive, f"f{op.primitive}")]
        return listed or ([Spelling("", op.name)] if op.name in self.models.ops else [])

    def dialects(self, root: Op) -> list[str]:
        """The dialects in which a source with this root is matched."""
        if root.name:
            return [dialect_of(root.name)]
        return list(filter(self.has_vocabulary, self.models.dialects))

    def may_commute(self, op: Op, dialect: str) -> bool:
        spellings = self.spellings(op, dialect)
        return op.may_commute and any(x.primitive in ("", *COMMUTATIVE) for x in spellings)

    def variants(
        self, op: Op, dialect: str, operands: Sequence[Attribute], results: Sequence[Attribute]
    ) -> list[Variant]:
        """Those that are valid and have a meaning at these element types, the plainest first."""
        spelt = (op.name or dialect, op.primitive, *op.properties.items())
        key = (spelt, tuple(operands), tuple(results))
        found = self._variants.get(key)
        if found is None:
            found = self._variants[key] = [
                variant
                for spelling in self.spellings(op, dialect)
                for variant in self._spell(spelling, op.properties, operands, results)
                # One op may write several primitives, and its types say which.
                if op.name or variant.formula.primitive in (op.primitive, None)
            ]
        return found

    def _spell(
        self,
        spelling: Spelling,
        given: Mapping[str, Attribute],
        operands: Sequence[Attribute],
        results: Sequence[Attribute],
    ) -> Iterator[Variant]:
        model, vocabulary = self.models.ops[spelling.name], self.vocabulary(spelling.name)
        fixed = {key: _attribute(text) for key, text in spelling.properties.items()}
        is_another = any(given.get(key, value) != value for key, value in fixed.items())
        if is_another or not _fits(model, len(operands), len(results), given):
            return
        if not vocabulary.accepts(model.name, operands, results):
            return
        choices = [
            [("", {})] + [(flags, {x.key: _attribute(text)}) for flags, text in x.values.items()]
            for x in vocabulary.flags
            if x.key in model.properties and x.key not in given
        ]
        for choice in product(*choices):
            properties = {**fixed, **given}
            for _, written in choice:
                properties |= written
            formula = self._formula(model, operands, results, properties)
            if formula is not None:
                flags = formula.flags.union(*(names.split() for names, _ in choice))
                yield Variant(model.name, properties, flags, formula)

    def _formula(
        self,
        model: OpModel,
        operands: Sequence[Attribute],
        results: Sequence[Attribute],
        properties: dict[str, Attribute],
    ) -> Formula | None:
        semantics = self.models.semantics_at(model, operands, results, properties)
        if semantics is None and not self.spellings_of(model.name):
            # The op may have a meaning only on tensors.
            lifted = ([TensorType(type, [1]) for type in types] for types in (operands, results))
            semantics = self.models.semantics_at(model, next(lifted), next(lifted), properties)
        return semantics and semantics.formula


def _fits(model: OpModel, operands: int, results: int, given: Mapping[str, Attribute]) -> bool:
    counts = ((model.operands, operands), (model.results, results))
    has_counts = all(
        n == allowed if isinstance(allowed, int) else n in allowed for allowed, n in counts
    )
    return has_counts and set(given) <= set(model.properties)


def general(models: Models) -> Models:
    """The models that all modules with this width of index share, and so share their matchers."""
    return models.at_width(models.index_width)


lexicon_of = lru_cache(maxsize=8)(Lexicon)
