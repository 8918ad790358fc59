"""Keys that are equal for ops that compute the same, and the batch in which such ops are merged."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence

from xdsl.ir import Attribute, Operation, SSAValue

from ...dataflow import FunctionOps
from ...dataflow.graph import Node
from ...ir.adapter.nodes import blocks_of, op_name, operands_of, ops_of, successors_of
from ...ir.attributes.numbering import Numbering
from ...ir.editor import Editor
from ...ir.models import Effect
from ...ir.purity import Purity
from ...ir.semantics import COMMUTATIVE


def only_computes(node: Node, purities: FunctionOps[Purity]) -> bool:
    """Whether an op gives results, and has no effect but to read memory."""
    op = node.op
    if node.model is None or not node.results or successors_of(op) or node.segment.is_fixed:
        return False
    effects = purities[op].effects
    return not effects or effects == Effect.READ


class Merges:
    """Keys see the IR as it will be once the merges so far have been applied."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._models = editor.models
        self._replacements: dict[int, SSAValue] = {}
        self._merged: dict[int, Operation] = {}
        self._number = Numbering().number
        self._commutes: dict[Hashable, bool] = {}

    def replace(self, op: Operation, values: Sequence[SSAValue]) -> None:
        self._merged[id(op)] = op
        self._replacements.update(zip(map(id, op.results), values, strict=True))

    def is_merged(self, op: Operation) -> bool:
        return id(op) in self._merged

    def current(self, value: SSAValue) -> SSAValue:
        """The value that will stand for `value`."""
        replacements, first = self._replacements, value
        while id(value) in replacements:
            value = replacements[id(value)]
        if value is not first:
            replacements[id(first)] = value
        return value

    def apply(self) -> None:
        results = [result for op in self._merged.values() for result in op.results]
        self._editor.replace_uses([(result, self.current(result)) for result in results])
        self._editor.erase_all(self._merged.values())
        self._merged.clear()

    def key(self, op: Operation) -> Hashable:
        """All about an op but its regions."""
        return self._key(op, [id(self.current(value)) for value in operands_of(op)])

    def contents(self, op: Operation) -> Hashable:
        """All about an op's regions. What they define is named by its position."""
        names: dict[int, int] = {}
        inner: list[Operation] = []
        shape: list[Hashable] = []
        owners = [op]
        for owner in owners:
            for region in owner.regions:
                shape.append(None)
                for block in blocks_of(region):
                    ops = [each for each in ops_of(block) if id(each) not in self._merged]
                    for named in (block, *block.args, *(x for each in ops for x in each.results)):
                        names[id(named)] = ~len(names)
                    shape.append((len(ops), *(self._number(x.type) for x in block.args)))
                    inner += ops
                    owners += (each for each in ops if each.regions)
        for each in inner:
            operands = [names.get(x, x) for x in map(id, map(self.current, operands_of(each)))]
            successors = [names[id(block)] for block in successors_of(each)]
            shape.append((self._key(each, operands), len(each.regions), *successors))
        return tuple(shape)

    def _key(self, op: Operation, operands: list[int]) -> Hashable:
        number = self._number
        head = (
            op_name(op),
            self._named(op.properties),
            self._named(op.attributes),
            *[number(result.type) for result in op.results],
        )
        if len(operands) == 2 and operands[0] > operands[1] and self._is_commutative(op, head):
            operands.reverse()
        return head, *operands

    def _named(self, attributes: Mapping[str, Attribute]) -> Sequence[tuple[str, int]]:
        if not attributes:
            return ()
        return tuple(sorted((name, self._number(value)) for name, value in attributes.items()))

    def _is_commutative(self, op: Operation, head: Hashable) -> bool:
        first, second = (self._number(value.type) for value in operands_of(op))
        if first != second:
            return False
        if (head, first) not in self._commutes:
            model = self._models.of(op)
            semantics = model and self._models.semantics(op, model)
            formula = semantics and semantics.formula
            self._commutes[head, first] = bool(formula and formula.primitive in COMMUTATIVE)
        return self._commutes[head, first]
