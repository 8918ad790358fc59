"""Shapes of op that several dialects share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from xdsl.ir import Attribute, Operation, SSAValue

from ...ir.algebra import Term
from ...ir.attributes import dense_bits
from ...ir.models import (
    Control,
    Jump,
    Malformed,
    OpModel,
    at_least,
    by_case,
    either_way,
    integer_of,
    integers_of,
    keywords_of,
    operand_groups,
    required,
)
from ...ir.models.properties import split
from ...ir.nodes import get_property
from ...ir.semantics import Elementwise, Scope, Unsupported

if TYPE_CHECKING:
    from ...ir.text import OpSyntax

FlagReader = Callable[[Scope], Iterable[str]]


def forms_of(dialect: str) -> Callable[[], Iterable[OpSyntax]]:
    """The custom forms of a built-in dialect, imported when first needed."""
    return lambda: import_module(f"..syntax.{dialect}", __package__).FORMS


def constant_op(name: str, key: str = "value") -> OpModel:
    """An op whose result is the attribute in its property `key`."""
    return OpModel(name, 0, 1, properties=(key,), constant=lambda op: required(op, key))


def fast_math(key: str) -> FlagReader:
    """The exact result is one that fast-math flags allow, so they stop proofs but not folds."""

    def read(at: Scope) -> Iterable[str]:
        if flags := keywords_of(at.properties.get(key)):
            at.unprovable = f"fastmath<{','.join(sorted(flags))}>"
        return ()

    return read


def comparison(predicates: Sequence[str], flags: FlagReader | None = None) -> Elementwise:
    """The primitive that the op's `predicate` property numbers."""

    def meaning(at: Scope, x: Term, y: Term) -> Term:
        number = integer_of(at.properties.get("predicate"))
        if number not in range(len(predicates)):
            raise Unsupported(f"predicate {number}")
        return at.primitive(predicates[number], x, y, flags=flags(at) if flags else ())

    return Elementwise(meaning)


def resize(*, signed: bool) -> Elementwise:
    """A cast that extends or truncates, as the widths demand."""

    def meaning(at: Scope, x: Term) -> Term:
        if at.sort is x.sort:
            return x
        return at.primitive("trunc" if at.sort.width < x.width else "sext" if signed else "zext", x)

    return Elementwise(meaning)


def branch(name: str, *properties: str) -> OpModel:
    def control(op: Operation) -> Control:
        return Control((Jump(op._successors[0], op._operands),))

    return OpModel(name, results=0, successors=1, properties=properties, control=control)


def conditional_branch(name: str, *properties: str) -> OpModel:
    def control(op: Operation) -> Control:
        condition, *forwarded = operand_groups(op, 3)
        return Control(list(map(Jump, op._successors, forwarded)), either_way(_only(condition)))

    properties = ("operandSegmentSizes", *properties)
    return OpModel(name, at_least(1), 0, successors=2, properties=properties, control=control)


def switch(name: str, *properties: str, values_key: str = "case_values") -> OpModel:
    def control(op: Operation) -> Control:
        selector, default, rest = operand_groups(op, 3)
        forwarded = [default, *split(rest, integers_of(required(op, "case_operand_segments")))]
        cases = _case_values(get_property(op, values_key), len(op._successors) - 1)
        if len(forwarded) != len(op._successors):
            raise Malformed("needs one group of operands for each successor")
        return Control(list(map(Jump, op._successors, forwarded)), by_case(_only(selector), cases))

    properties = ("operandSegmentSizes", "case_operand_segments", values_key, *properties)
    return OpModel(
        name, at_least(1), 0, successors=at_least(1), properties=properties, control=control
    )


def _only(operands: Sequence[SSAValue]) -> SSAValue:
    if len(operands) != 1:
        raise Malformed(f"needs one operand to branch on, not {len(operands)}")
    return operands[0]


def _case_values(attribute: Attribute | None, count: int) -> Sequence[int]:
    values = list((attribute is not None and dense_bits(attribute)) or ())
    if len(values) not in (1, count):
        raise Malformed(f"needs {count} case values, not {len(values)}")
    return values if len(values) == count else values * count


def counted_step(
    at: Scope, counter: Term, upper: Term, step: Term, *, unsigned: bool = False
) -> Sequence[Term]:
    """The guards of a counted loop's back edge and exit, and the counter's next value."""
    following, less = counter + step, Term.ult if unsigned else Term.slt
    at.ub_if(less(following, counter), "the loop's counter overflows")
    again = less(following, upper)
    return again, ~again, following
