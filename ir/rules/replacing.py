"""Checking that matched ops are an instance that is proved, and building its target."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from xdsl.ir import Attribute, Operation, SSAValue

from ..adapter.nodes import get_property, op_name, operands_of
from ..algebra import FALSE
from ..materialize import origin_of
from ..models import Models
from ..models.literals import element_of
from ..semantics import Semantics, Unsupported
from .choices import Privacy
from .expressions import Literal, Node, Op, Type
from .guards import Guard
from .instances import Instance
from .patterns import Rewriter
from .rewrites import Rewrite
from .shapes import target_types
from .types import Types
from .variants import Lexicon, Variant, lexicon_of, meaning_of


def prepare(
    rewrite: Rewrite,
    swapped: Sequence[Op],
    lexicon: Lexicon,
    dialect: str,
    domains: Mapping[Type, Types],
    ops: Sequence[Operation],
    values: Sequence[SSAValue],
) -> Replacement | None:
    """What replaces any ops with the names, types and properties of `ops`, if anything does."""
    matched = {node: value.type for node, value in zip(rewrite.matched, values, strict=True)}
    chosen = {type: element_of(matched[node]) for type, node in rewrite.type_variables.items()}
    if any(type not in domains[variable] for variable, type in chosen.items()):
        return None
    if any(node.whole_type not in (None, type) for node, type in matched.items()):
        return None
    source = [(op_name(op), _semantics(op, lexicon.models)) for op in ops]
    lexicons = [lexicon]
    if any(semantics.narrow for _, semantics in source):
        lexicons.append(lexicon_of(lexicon.models.narrow))
    guards: list[Guard] = []
    for each in lexicons:
        try:
            # Most rewrites fail on a predicate, which is far cheaper to check than an instance.
            for node, op in zip(rewrite.matched_ops, ops, strict=True):
                signature = _semantics(op, each.models).signature
                types = (signature.operand_types, signature.result_types)
                elements = [list(map(element_of, group)) for group in types]
                _variant(op, each.variants(node, dialect, *elements), each.models)
            guards.append(_guard(Instance(rewrite, each, dialect, chosen), swapped, ops, matched))
        except Unsupported:
            return None
    instance = guards[0].instance
    # Facts are solved at one index width, so they say nothing about the other.
    if len(guards) > 1 and instance.claims:
        return None
    types = target_types(instance, matched, source)
    if types is None or not _lifts(instance, types):
        return None
    if any(node.whole_type not in (None, types[node]) for node in rewrite.built if node in types):
        return None
    return Replacement(guards, types)


def _semantics(op: Operation, models: Models) -> Semantics:
    model = models.of(op)
    semantics = model and models.semantics(op, model)
    if semantics is None:
        raise Unsupported("an op with no meaning")
    return semantics


def _variant(op: Operation, variants: Sequence[Variant], models: Models) -> Variant:
    formula, name = _semantics(op, models).formula, op_name(op)
    meaning = formula and meaning_of(formula)
    alike = [x for x in variants if x.name == name and meaning_of(x.formula) == meaning]
    if formula is None or not alike:
        raise Unsupported("an op that means something else")
    return next((variant for variant in alike if variant.flags == formula.flags), alike[0])


def _guard(
    instance: Instance,
    swapped: Sequence[Op],
    ops: Sequence[Operation],
    matched: Mapping[Node, Attribute],
) -> Guard:
    if any(element_of(type) != instance.types[node] for node, type in matched.items()):
        raise Unsupported("other types")
    if instance.guard is FALSE or not all(map(instance.commutes, swapped)):
        raise Unsupported("a source that does not match")
    pairs = zip(instance.rewrite.matched_ops, ops, strict=True)
    models = instance.lexicon.models
    return Guard(instance, {x: _variant(op, instance.variants[x], models) for x, op in pairs})


def _lifts(instance: Instance, types: Mapping[Node, Attribute]) -> bool:
    """Whether the target's ops mean at their whole types what they were proved to mean."""
    models = instance.lexicon.models
    for op in instance.rewrite.built_ops:
        operands, results = [types[node] for node in op.inputs], _results(instance, op, types)
        for name, properties, _, formula in instance.variants[op]:
            found = models.semantics_at(models.ops[name], operands, results, dict(properties))
            if not found or not found.formula or meaning_of(found.formula) != meaning_of(formula):
                return False
    return True


def _results(instance: Instance, op: Op, types: Mapping[Node, Attribute]) -> list[Attribute]:
    return [types[op[index]] for index in range(len(instance.result_types[op]))]


class Replacement:
    """`guards` holds one for each index width that the ops must work at."""

    def __init__(self, guards: Sequence[Guard], types: Mapping[Node, Attribute]) -> None:
        self._guard, *self._narrow = guards
        self._types = types
        instance = self._instance = self._guard.instance
        rewrite = self._rewrite = instance.rewrite
        self._literals = [node for node in rewrite.built if isinstance(node, Literal)]
        self._unused = [index for index, node in enumerate(instance.targets) if node is None]
        self._required = [
            (position, key, value)
            for position, op in enumerate(rewrite.matched_ops)
            for key, value in op.attributes.items()
        ]
        self._privacy = Privacy(instance)
        self._is_refused = False
        """No dialect holds one of its constants. Trying again would remake the others for ever."""

    def apply(
        self, ops: Sequence[Operation], values: Sequence[SSAValue], rewriter: Rewriter
    ) -> bool:
        bits: list[Any] = [rewriter.splat_bits(values[slot]) for slot in self._guard.slots]
        if None in bits or self._is_refused:
            return False
        for slot, lanes in self._guard.vectors:
            if rewriter.models.constant_bits(values[slot]) != lanes:
                return False
        root = ops[-1]
        for index in self._unused:
            if root.results[index].first_use is not None:
                return False
        for position, key, value in self._required:
            if get_property(ops[position], key) != value:
                return False
        if not self._privacy.holds(ops, rewriter):
            return False
        answers = self._guard.decide(bits, values, root, rewriter)
        if answers is None:
            return False
        outputs = self._guard.run(bits, answers)
        if not outputs[0]:
            return False
        for narrow in self._narrow:
            masks = (term.sort.mask for term in narrow.outputs)
            if narrow.run(bits, answers) != tuple(map(int.__and__, outputs, masks)):
                return False
        built: dict[Node, Any] = dict(zip(self._rewrite.matched, values, strict=True))
        existing = [
            (values[slot], data) for slot, data in zip(self._guard.slots, bits, strict=True)
        ]
        for node, data in zip(self._literals, outputs[1:], strict=False):
            type = self._types[node]
            built[node] = self._constant(node.lanes or data, type, existing, root, rewriter)
            if built[node] is None:
                self._is_refused = True
                return False
        return self._build(built, outputs[1 + len(self._literals) :], ops, rewriter)

    def _constant(
        self,
        bits: int | tuple[int, ...],
        type: Attribute,
        existing: Sequence[tuple[SSAValue, int]],
        root: Operation,
        rewriter: Rewriter,
    ) -> SSAValue | None:
        for value, data in existing:
            if data == bits and value.type == type:
                return value
        dialects, _ = origin_of(rewriter.models.ops[op_name(root)], rewriter.models)
        literal = bits if isinstance(bits, tuple) or element_of(type) is type else (bits,)
        return rewriter.materializer.value(literal, type, dialects, near=root)

    def _build(
        self,
        built: dict[Node, Any],
        choices: Sequence[int],
        ops: Sequence[Operation],
        rewriter: Rewriter,
    ) -> bool:
        instance, editor, root = self._instance, rewriter.editor, ops[-1]
        chosen = iter(choices)
        for node in self._rewrite.built_ops:
            operands = [built[operand] for operand in node.inputs]
            variants = [variant for variant in instance.variants[node] if next(chosen)]
            if not variants:
                built[node] = operands[0]
                continue
            variant, types = variants[0], _results(instance, node, self._types)
            if variant.flags and any(_spells_otherwise(op, variant) for op in ops):
                variant = min(instance.variants[node], key=lambda x: len(x.flags))
            is_whole = all(
                target is None or target is node[index]
                for index, target in enumerate(instance.targets)
            )
            # Reusing what was matched is how a rewrite that changes nothing is noticed.
            reusable = ops if is_whole else ops[:-1]
            same = (x for x in reusable if _is_written_as(x, variant, operands, types, rewriter))
            op = next(same, None)
            if op is not None and all(get_property(op, k) == v for k, v in node.attributes.items()):
                if op is root:
                    return False
            elif is_whole and not node.attributes and _may_become(root, variant, types):
                self._modify(root, variant, operands, rewriter)
                break
            else:
                op = self._create(node, variant, operands, types, root, rewriter)
            built |= {node[index]: result for index, result in enumerate(op.results)}
        else:
            pairs = zip(instance.targets, root.results, strict=True)
            editor.replace(root, [old if node is None else built[node] for node, old in pairs])
        for op in reversed(ops[:-1]):
            if op.parent is not None and not any(result.first_use for result in op.results):
                editor.erase(op)
        return True

    def _create(
        self,
        node: Op,
        variant: Variant,
        operands: Sequence[SSAValue],
        types: Sequence[Attribute],
        root: Operation,
        rewriter: Rewriter,
    ) -> Operation:
        properties, attributes = self._instance.lexicon.split(variant)
        attributes |= node.attributes
        return rewriter.editor.create(
            variant.name, operands, types, properties, attributes=attributes, before=root
        )

    def _modify(
        self, root: Operation, variant: Variant, operands: Sequence[SSAValue], rewriter: Rewriter
    ) -> None:
        root.attributes.update(self._instance.lexicon.split(variant)[1])
        keys = rewriter.models.ops[variant.name].properties
        properties = {key: variant.properties.get(key) for key in keys}
        rewriter.editor.modify(root, operands=operands, properties=properties)


def _spells_otherwise(op: Operation, variant: Variant) -> bool:
    """Whether `op` is of a version of MLIR that holds flags in another kind of attribute."""
    return any(type(op.properties.get(k, x)) is not type(x) for k, x in variant.properties.items())


def _may_become(op: Operation, variant: Variant, types: Sequence[Attribute]) -> bool:
    return op_name(op) == variant.name and [result.type for result in op.results] == types


def _is_written_as(
    op: Operation,
    variant: Variant,
    operands: Sequence[SSAValue],
    types: Sequence[Attribute],
    rewriter: Rewriter,
) -> bool:
    if list(operands_of(op)) != list(operands) or not _may_become(op, variant, types):
        return False
    formula = _semantics(op, rewriter.models).formula
    return formula is not None and meaning_of(formula) == meaning_of(variant.formula)
