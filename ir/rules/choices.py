"""The ops of a rule whose results a machine chooses: an arbitrary value, or the bits of a NaN.

The target may choose only what the source could. So a proof may pick the choices of the ops that a
rewrite does away with, and the rule then fires only where nothing else can see what they chose.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from xdsl.ir import Operation

from ..adapter.nodes import operands_of
from ..algebra import FALSE, TRUE, Term, subterms
from ..purity import is_ruled_out
from ..semantics import Formula, Lane
from .expressions import Node, Op, Result
from .instances import Instance
from .patterns import Rewriter


def _feeds(op: Op, nodes: Sequence[Node | None]) -> int:
    """How many of `nodes` are results of `op`."""
    return sum(isinstance(node, Result) and node.op is op for node in nodes)


def _formulas(instance: Instance, op: Op) -> list[Formula]:
    return [variant.formula for variant in instance.variants[op]]


def _keeps_nans(formula: Formula) -> bool:
    pairs = zip(formula.outputs, formula.any_nan, strict=True)
    return any(output.sort.is_float and is_any is not TRUE for output, is_any in pairs)


@lru_cache(maxsize=1024)
def _reads_nans(formula: Formula) -> bool:
    """Whether it matters to the op which NaN an operand is."""
    if formula.primitive not in (None, "bitcast"):
        return _keeps_nans(formula)
    outcome = formula.outcome
    terms = subterms([*formula.outputs, outcome.results[0].poison, outcome.ub, outcome.unspecified])
    casts = (x for x in terms if x.operator == "bitcast" and x.arguments[0].sort.is_float)
    return _keeps_nans(formula) or next(casts, None) is not None


def shows_new_nans(instance: Instance, op: Op) -> bool:
    """Whether `op`, which is not the root, may make a NaN whose bits matter to the rewrite."""
    rewrite = instance.rewrite
    if all(x is FALSE for formula in _formulas(instance, op) for x in formula.any_nan):
        return False
    users = [x for x in (*rewrite.matched_ops, *rewrite.built_ops) if _feeds(op, x.inputs)]
    # A cast that has no variants passes its operand on.
    if any(
        not instance.variants[x] or any(map(_reads_nans, _formulas(instance, x))) for x in users
    ):
        return True
    is_result = _feeds(op, instance.targets) > 0
    return is_result and any(map(_keeps_nans, _formulas(instance, rewrite.source)))


def _arbitrary(instance: Instance, op: Op) -> set[Term]:
    """The condition of each variant, over one variable for each operand."""
    formulas = _formulas(instance, op)
    if all(formula.outcome.arbitrary is FALSE for formula in formulas):
        return {FALSE}
    operands = [Lane(instance.term(node)) for node in op.inputs]
    return {formula.apply(operands).arbitrary for formula in formulas}


def hidden_choosers(instance: Instance) -> dict[Op, list[Op]]:
    """The inner ops of the source whose choices a proof may pick, each with the inner ops that
    show its choice, itself among them."""
    rewrite, found = instance.rewrite, {}
    *inner, root = rewrite.matched_ops
    kept = [*instance.targets, *(node for op in rewrite.built_ops for node in op.inputs)]
    for op in inner:
        # Where the root is arbitrary too, it does not matter what this op gives.
        conditions = _arbitrary(instance, op)
        is_moot = conditions == {FALSE} or len(conditions | _arbitrary(instance, root)) == 1
        if is_moot and not shows_new_nans(instance, op):
            continue
        showing = [op]
        for later in inner:
            if any(_feeds(each, later.inputs) for each in showing):
                showing.append(later)
        if not any(_feeds(each, kept) for each in showing):
            found[op] = showing
    return found


class Privacy:
    """What a match must satisfy, so that the choices which its proof picked stay hidden."""

    def __init__(self, instance: Instance) -> None:
        ops = instance.rewrite.matched_ops
        positions = {op: position for position, op in enumerate(ops)}
        inputs = [node for op in ops for node in op.inputs]
        self._choosers = [
            (
                positions[op],
                shows_new_nans(instance, op),
                [(positions[each], _feeds(each, inputs)) for each in showing],
            )
            for op, showing in hidden_choosers(instance).items()
        ]

    def holds(self, ops: Sequence[Operation], rewriter: Rewriter) -> bool:
        for position, makes_nans, use_counts in self._choosers:
            if makes_nans or _may_be_arbitrary(ops[position], rewriter):
                # Counting also notices one op that was matched twice, and so chooses only once.
                for user, count in use_counts:
                    if sum(result.uses.get_length() for result in ops[user].results) != count:
                        return False
        return True


def _may_be_arbitrary(op: Operation, rewriter: Rewriter) -> bool:
    semantics = rewriter.semantics(op)
    formula = semantics and semantics.formula
    assert formula is not None, "only elementwise ops are matched"
    return not is_ruled_out(formula.outcome.arbitrary, formula, operands_of(op), rewriter.models)
