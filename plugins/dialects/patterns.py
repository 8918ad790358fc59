"""Shapes of op that several dialects share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import (
    FunctionType,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    Signedness,
    TensorType,
    UnrankedMemRefType,
    UnrankedTensorType,
)
from xdsl.ir import Attribute, Operation, SSAValue

from ...ir.algebra import BOOL, TRUE, Term
from ...ir.attributes import dense_attr, dense_bits, integer_attr
from ...ir.models import (
    Call,
    Control,
    Edits,
    Effect,
    Expression,
    Function,
    Jump,
    Malformed,
    OpModel,
    Vocabulary,
    at_least,
    by_case,
    either_way,
    integer_of,
    integers_of,
    keywords_of,
    operand_groups,
    required,
    symbol_of,
)
from ...ir.models.literals import element_of
from ...ir.models.properties import split
from ...ir.nodes import get_property, op_name
from ...ir.semantics import Elementwise, Scope, Unsupported
from ...ir.symbols import visibility_of

if TYPE_CHECKING:
    from ...ir.text import OpSyntax

FlagReader = Callable[[Scope], Iterable[str]]
LaneMeaning = str | Callable[..., Any]
"""The name of a primitive, or `function(at, *terms)`."""

ANY_NUMBER = at_least(0)
SLICE_PROPERTIES = "static_offsets static_sizes static_strides operandSegmentSizes"


def forms_of(dialect: str) -> Callable[[], Iterable[OpSyntax]]:
    """The custom forms of a built-in dialect, imported when first needed."""
    return lambda: import_module(f"..syntax.{dialect}", __package__).FORMS


def vocabulary_of(dialect: str) -> Callable[[], Vocabulary]:
    """How a built-in dialect writes the primitives, imported when first needed."""
    return lambda: getattr(import_module(".vocabularies", __package__), dialect.upper())


def apply_lane(at: Scope, meaning: LaneMeaning, *operands: Term) -> Any:
    if isinstance(meaning, str):
        return at.primitive(meaning, *operands, flags=at.flags)
    return meaning(at, *operands)


def elementwise(
    prefix: str,
    operands: int,
    properties: str = "",
    flags: FlagReader | None = None,
    /,
    results: int = 1,
    *,
    poison_only: bool = False,
    **meanings: LaneMeaning,
) -> list[OpModel]:
    """Ops that differ only in name and meaning. A name that Python reserves ends in `_`."""

    def model(name: str, meaning: LaneMeaning) -> OpModel:
        def function(at: Scope, *terms: Term) -> Any:
            at.flags = frozenset(flags(at) if flags else ())
            return apply_lane(at, meaning, *terms)

        lifted = Elementwise(function, poison_only)
        return OpModel(name, operands, results, properties=properties.split(), meaning=lifted)

    return [model(f"{prefix}.{op.rstrip('_')}", meaning) for op, meaning in meanings.items()]


def effects_only(
    prefix: str,
    names: str,
    operands: int | range,
    properties: str = "",
    *,
    results: int | range = 1,
    effects: Effect | Callable[[Operation], Effect] = Effect.NONE,
    **fields: Any,
) -> list[OpModel]:
    """Ops with no meaning that differ only in name. Spaces separate names, and properties."""
    fields |= {"properties": properties.split(), "effects": effects}
    return [OpModel(f"{prefix}.{name}", operands, results, **fields) for name in names.split()]


def total(
    prefix: str, names: str, operands: int | range, properties: str = "", **fields: Any
) -> list[OpModel]:
    """Ops with no meaning that have neither effects nor UB."""
    return effects_only(prefix, names, operands, properties, speculatable=True, **fields)


def total_if_static(
    prefix: str, names: str, operands: int | range, properties: str = "", **fields: Any
) -> list[OpModel]:
    """Ops whose only UB is a clash of shapes, which static shapes rule out."""
    return effects_only(prefix, names, operands, properties, speculatable_if=_is_static, **fields)


def _is_static(op: Operation) -> bool:
    return not any(
        isinstance(type, UnrankedTensorType | UnrankedMemRefType)
        or (isinstance(type, TensorType | MemRefType) and min(type.get_shape(), default=0) < 0)
        for type in (*op.operand_types, *op.result_types)
    )


def on_memrefs(effects: Effect) -> Callable[[Operation], Effect]:
    """The effects of an op that works on memrefs or else, with none, on tensors."""

    def effects_of(op: Operation) -> Effect:
        in_memory = any(isinstance(x._type, MemRefType | UnrankedMemRefType) for x in op._operands)
        return effects if in_memory else Effect.NONE

    return effects_of


def forgets_extents(source: Attribute, target: Attribute) -> bool:
    """Whether a cast between shaped types claims no rank or extent that its source lacks."""
    if not isinstance(target, TensorType | MemRefType):
        return True
    if not isinstance(source, TensorType | MemRefType):
        return False
    pairs = zip(source.get_shape(), target.get_shape(), strict=False)
    return all(claimed < 0 or claimed == known for known, claimed in pairs)


def static_extent(op: Operation, operands: Sequence[Attribute | None]) -> list[Attribute] | None:
    """Folds `dim`, whose operands are a shaped value and the number of a dimension."""
    type, dimension = op._operands[0]._type, operands[1]
    if not isinstance(type, TensorType | MemRefType) or not isinstance(dimension, IntegerAttr):
        return None
    extent = dict(enumerate(type.get_shape())).get(dimension.value.data, -1)
    result = op.results[0]._type
    return [integer_attr(extent, result)] if extent >= 0 and isinstance(result, IndexType) else None


def names_a_dimension(op: Operation) -> bool:
    """Whether the second operand of `dim` is a constant below the rank of the first."""
    type, source = op._operands[0]._type, op._operands[1].owner
    if not isinstance(type, TensorType | MemRefType) or not isinstance(source, Operation):
        return False
    is_constant = op_name(source) in ("arith.constant", "index.constant")
    number = get_property(source, "value") if is_constant else None
    return isinstance(number, IntegerAttr) and 0 <= number.value.data < type.get_num_dims()


def is_static_slice(op: Operation) -> bool:
    """MLIR's verifier checks the bounds of a slice with no dynamic part."""
    return len(op._operands) == 1 and _is_static(op)


def static_rank(op: Operation, operands: Sequence[Attribute | None]) -> list[Attribute] | None:
    """Folds `rank`."""
    type, result = op._operands[0]._type, op.results[0]._type
    if not isinstance(type, TensorType | MemRefType) or not isinstance(result, IndexType):
        return None
    return [integer_attr(type.get_num_dims(), result)]


def sliced_splat(op: Operation, operands: Sequence[Attribute | None]) -> list[Attribute] | None:
    """Folds an op whose result has only elements of its first operand, if that is a splat."""
    source, type = op._operands[0]._type, op.results[0]._type
    if operands[0] is None or not isinstance(type, TensorType) or source == element_of(source):
        return None
    if element_of(source) != type.element_type or min(type.get_shape(), default=1) < 1:
        return None
    bits = dense_bits(operands[0])
    return [dense_attr(type, bits)] if bits is not None and len(bits) == 1 else None


def chosen_arm(op: Operation, operands: Sequence[Attribute | None]) -> list[Attribute] | None:
    """Folds `select` on types that have no lanes, such as functions."""
    condition, if_true, if_false = operands
    if not all(arm._type == op.results[0]._type for arm in op._operands[1:]):
        return None
    if isinstance(condition, IntegerAttr):
        arm = if_true if condition.value.data else if_false
    else:
        arm = if_true if if_true == if_false else None
    return None if arm is None else [arm]


def single_blocks(op: Operation) -> str | None:
    """What is wrong with an op whose regions may not branch."""
    is_flat = all(region._first_block is region._last_block for region in op.regions)
    return None if is_flat else "has a region with more than one block"


def index_count_error(shaped: SSAValue, count: int) -> str | None:
    """What is wrong with indexing a memref or tensor by `count` indices."""
    type = shaped._type
    if not isinstance(type, TensorType | MemRefType):
        return "needs a ranked operand to index"
    rank = type.get_num_dims()
    return None if rank == count else f"needs {rank} indices, not {count}"


def signedness_of(type: Attribute) -> Signedness:
    """Of an integer type, or of the elements of a vector or tensor. Other types are signless."""
    element = element_of(type)
    return element.signedness.data if isinstance(element, IntegerType) else Signedness.SIGNLESS


def is_set(attribute: Attribute | None) -> bool:
    """Whether a boolean property is true."""
    return attribute is not None and integer_of(attribute) != 0


def constant_op(name: str, key: str = "value") -> OpModel:
    """An op whose result is the attribute in its property `key`."""
    return OpModel(name, 0, 1, properties=(key,), constant=lambda op: required(op, key))


def symbol_in(op: Operation, key: str) -> Attribute:
    """The property `key`, which must refer to a symbol."""
    symbol_of(value := required(op, key))
    return value


def unit_flag(key: str, flag: str) -> FlagReader:
    """`flag`, if the op has the property `key`."""
    return lambda at: [flag] if key in at.properties else []


def booleans_only(at: Scope) -> Iterable[str]:
    if any(operand.sort is not BOOL for operand in at.signature.operands):
        raise Unsupported("a logical op on numbers")
    return ()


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


def builtin_function(op: Operation) -> Function:
    """A function whose `function_type` is the builtin one."""
    type = required(op, "function_type")
    if not isinstance(type, FunctionType):
        raise Malformed("needs a function type")
    return Function(type.inputs.data, type.outputs.data, visibility_of(op))


def direct_call(op: Operation) -> Call:
    return Call(symbol_of(required(op, "callee")), op._operands)


def _never_reached(at: Scope) -> Sequence[Term]:
    at.ub_if(TRUE, "unreachable code is reached")
    return ()


def unreachable(name: str) -> OpModel:
    return OpModel(name, 0, 0, control=lambda op: Control((), Expression(_never_reached, ())))


def enter_first_region(op: Operation) -> Control:
    return Control((Jump(op.regions[0], op._operands),))


def if_jumps(op: Operation) -> Sequence[Jump]:
    """Into the first region or else the second, which may be empty."""
    then, otherwise = op.regions
    return Jump(then), Jump(None if otherwise.first_block is None else otherwise)


def leave_by(name: str) -> Callable[[Operation, Operation], Control | None]:
    """The operands of the terminator `name` become the results of the op around it."""

    def resume(op: Operation, terminator: Operation) -> Control | None:
        leaves = op_name(terminator) == name
        return Control((Jump(None, terminator._operands),)) if leaves else None

    return resume


def branch(name: str, *properties: str, edits: Edits | None = None) -> OpModel:
    def control(op: Operation) -> Control:
        return Control((Jump(op._successors[0], op._operands),))

    return OpModel(
        name, results=0, successors=1, properties=properties, control=control, edits=edits
    )


def conditional_branch(name: str, *properties: str, edits: Edits | None = None) -> OpModel:
    def control(op: Operation) -> Control:
        condition, *forwarded = operand_groups(op, 3)
        return Control(list(map(Jump, op._successors, forwarded)), either_way(_only(condition)))

    properties = ("operandSegmentSizes", *properties)
    return OpModel(
        name, at_least(1), 0, successors=2, properties=properties, control=control, edits=edits
    )


def switch(
    name: str, *properties: str, values_key: str = "case_values", edits: Edits | None = None
) -> OpModel:
    def control(op: Operation) -> Control:
        selector, default, rest = operand_groups(op, 3)
        forwarded = [default, *split(rest, integers_of(required(op, "case_operand_segments")))]
        cases = _case_values(get_property(op, values_key), len(op._successors) - 1)
        if len(forwarded) != len(op._successors):
            raise Malformed("needs one group of operands for each successor")
        return Control(list(map(Jump, op._successors, forwarded)), by_case(_only(selector), cases))

    properties = ("operandSegmentSizes", "case_operand_segments", values_key, *properties)
    return OpModel(
        name,
        at_least(1),
        0,
        successors=at_least(1),
        properties=properties,
        control=control,
        edits=edits,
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


def loop_counter(op: Operation) -> SSAValue:
    body = op.regions[0].first_block
    if body is None or not body.args:
        raise Malformed("needs a body whose first argument is the counter")
    return body.args[0]


def counted_step(
    at: Scope, counter: Term, upper: Term, step: Term, *, unsigned: bool = False
) -> Sequence[Term]:
    """The guards of a counted loop's back edge and exit, and the counter's next value."""
    following, less = counter + step, Term.ult if unsigned else Term.slt
    at.ub_if(less(following, counter), "the loop's counter overflows")
    again = less(following, upper)
    return again, ~again, following
