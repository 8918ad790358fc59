"""TOSA's `select`. No rule fires where it would change the type of a broadcast result."""

from itertools import zip_longest

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Operation

from ....ir.adapter.nodes import op_name, operands_of
from ...rules import Bool, Rewrite, Rewriter, Value, pattern, rule, tosa
from ...rules.common import numbers


@rule(types=numbers)
def tosa_select_equal_arms(p: Bool, x: Value):
    """`select(p, x, x)` is `x`."""
    return Rewrite(tosa.select(p, x, x), x)


@rule(types=numbers)
def tosa_select_on_constant(x: Value, y: Value):
    """A select whose predicate is all true, or all false, is one of its arms."""
    yield Rewrite(tosa.select(True, x, y), x)
    yield Rewrite(tosa.select(False, x, y), y)


@rule(types=numbers)
def tosa_select_on_negation(p: Bool, x: Value, y: Value):
    """`select(logical_not(p), x, y)` becomes `select(p, y, x)`, in place."""
    return Rewrite(tosa.select(tosa.logical_not(p), x, y), tosa.select(p, y, x))


@pattern("tosa.select")
def tosa_select_of_any_type(select: Operation, rewriter: Rewriter) -> bool:
    """The same rewrites where the rules do not reach: quantized elements and dynamic shapes."""
    if rewriter.models.of(select) is None:
        return False
    predicate, if_true, if_false = operands_of(select)
    bits = rewriter.splat_bits(predicate)
    if if_true is if_false or bits is not None:
        chosen, type = if_false if bits == 0 else if_true, select.results[0].type
        others = (x.type for x in operands_of(select) if x is not chosen)
        is_whole = chosen.type == type and not any(_may_widen(x, type) for x in others)
        if is_whole and chosen.owner is not select:
            rewriter.editor.replace(select, [chosen])
            return True
    negation = predicate.owner
    if not isinstance(negation, Operation) or op_name(negation) != "tosa.logical_not":
        return False
    if rewriter.models.of(negation) is None or operands_of(negation)[0].type != predicate.type:
        return False
    rewriter.editor.modify(select, operands=[*operands_of(negation), if_false, if_true])
    return True


def _may_widen(operand: Attribute, result: Attribute) -> bool:
    """Whether a dynamic extent of the result may be this operand's, and not the others' 1."""
    if not isinstance(operand, TensorType) or not isinstance(result, TensorType):
        return True
    extents = zip_longest(operand.get_shape(), result.get_shape(), fillvalue=-1)
    return any(ours != 1 and whole < 0 for ours, whole in extents)
