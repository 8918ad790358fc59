"""SPIR-V's own ops. The rules over primitives serve it too."""

from xdsl.ir import Operation, OpResult

from ....ir.adapter.nodes import NAME_KEY, op_name, operands_of
from ....ir.semantics import INTEGER_PREDICATES
from ...rules import Bool, Rewrite, Rewriter, Value, integers, op, pattern, rule, spirv
from ...rules.common import inverse, numbers
from ...rules.floating_point import COMPARISONS


@rule(types=numbers)
def spirv_invert_comparison(x: Value, y: Value):
    """`LogicalNot` of a comparison is the inverse comparison. Ordered becomes unordered."""
    for name in (*INTEGER_PREDICATES, *COMPARISONS):
        yield Rewrite(spirv.LogicalNot(op[name](x, y)), op[inverse(name)](x, y))


@rule(types=integers)
def spirv_negate_twice(x: Value):
    """`LogicalNot`, `Not` and `SNegate` each undo themselves."""
    for negate in (spirv.LogicalNot, spirv.Not, spirv.SNegate):
        yield Rewrite(negate(negate(x)), x)


@rule(types=numbers)
def spirv_select_on_negation(p: Bool, x: Value, y: Value):
    """`Select(LogicalNot(p), x, y)` is `Select(p, y, x)`."""
    return Rewrite(spirv.Select(spirv.LogicalNot(p), x, y), spirv.Select(p, y, x))


def _same_op_before(outer: Operation, rewriter: Rewriter) -> Operation | None:
    """The op of the same name that gives `outer` its first operand, if neither is decorated."""
    first = operands_of(outer)[0]
    inner = first.op if isinstance(first, OpResult) else outer
    if inner is outer or op_name(inner) != op_name(outer):
        return None
    if rewriter.models.of(inner) is None or rewriter.models.of(outer) is None:
        return None
    is_plain = all(not x.properties and x.attributes.keys() <= {NAME_KEY} for x in (inner, outer))
    return inner if is_plain else None


@pattern("spirv.AccessChain")
def spirv_merge_access_chains(chain: Operation, rewriter: Rewriter) -> bool:
    """An `AccessChain` of an `AccessChain` is one, with the indices of both."""
    inner = _same_op_before(chain, rewriter)
    if inner is None:
        return False
    _, *indices = operands_of(chain)
    rewriter.editor.modify(chain, operands=[*operands_of(inner), *indices])
    return True


@pattern("spirv.Bitcast")
def spirv_merge_bitcasts(cast: Operation, rewriter: Rewriter) -> bool:
    """Two `Bitcast`s that regroup lanes, or that cast pointers, are one or none."""
    inner = _same_op_before(cast, rewriter)
    if inner is None:
        return False
    (source,) = operands_of(inner)
    if source.type == cast.results[0].type:
        rewriter.editor.replace(cast, [source])
    else:
        rewriter.editor.modify(cast, operands=[source])
    return True
