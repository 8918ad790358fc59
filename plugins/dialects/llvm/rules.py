"""Rewrites of LLVM's ops on pointers."""

from __future__ import annotations

from xdsl.dialects.builtin import IntegerType, i32
from xdsl.ir import Operation, OpResult, SSAValue

from ....ir.adapter.nodes import op_name, operands_of
from ....ir.attributes.literals import dense_array
from ....ir.memory import pointer_comparison
from ....ir.models import Models, integers_of, required
from ....ir.rules.patterns import Rewriter, pattern
from .addresses import DYNAMIC, MAX_CONSTANT_INDEX, address_space

_OWN = frozenset(("llvm",))


def _made_by(value: SSAValue, name: str) -> bool:
    """Only in the default address space is null surely zero, and the address of nothing."""
    is_made = isinstance(value, OpResult) and op_name(value.op) == name
    return is_made and address_space(value.type) == 0


def _small_index(value: SSAValue, models: Models) -> int:
    bits, layout = models.constant_bits(value), models.layout(value.type)
    number = layout.sort.signed(bits) if layout and isinstance(bits, int) else DYNAMIC
    return number if abs(number) <= MAX_CONSTANT_INDEX else DYNAMIC


def _replace_by_number(op: Operation, bits: int | None, rewriter: Rewriter) -> bool:
    type = op.results[0].type
    number = None if bits is None else rewriter.materializer.value(bits, type, _OWN, near=op)
    if number is not None:
        rewriter.editor.replace(op, [number])
    return number is not None


@pattern("llvm.getelementptr")
def llvm_fold_indices(op: Operation, rewriter: Rewriter) -> bool:
    """A `getelementptr` holds its constant indices itself, and goes if all are zero."""
    models, (base, *inputs) = rewriter.models, operands_of(op)
    if models.action(op) is None:
        return False
    numbers = [_small_index(value, models) for value in inputs]
    given, stated = iter(numbers), integers_of(required(op, "rawConstantIndices"))
    indices = [next(given) if index == DYNAMIC else index for index in stated]
    if not any(indices) and base.type == op.results[0].type:
        rewriter.editor.replace(op, [base])
        return True
    left = [value for value, number in zip(inputs, numbers, strict=True) if number == DYNAMIC]
    if len(left) < len(inputs):
        properties = {"rawConstantIndices": dense_array(indices, i32)}
        rewriter.editor.modify(op, operands=[base, *left], properties=properties)
    return len(left) < len(inputs)


@pattern("llvm.icmp")
def llvm_compare_pointers(op: Operation, rewriter: Rewriter) -> bool:
    """A pointer equals itself, and that of an `alloca` is not null."""
    model, (x, y) = rewriter.models.of(op), operands_of(op)
    nulls = sum(_made_by(each, "llvm.mlir.zero") for each in (x, y))
    is_same = x is y or nulls == 2
    if model is None or not (
        is_same or (nulls and any(_made_by(z, "llvm.alloca") for z in (x, y)))
    ):
        return False
    formula = pointer_comparison(rewriter.models, op, model)
    if formula is None or not (is_same or formula.primitive in ("eq", "ne")):
        return False
    (bits,) = formula.run(0, 0 if is_same else 1)
    return _replace_by_number(op, bits, rewriter)


@pattern("llvm.inttoptr", "llvm.ptrtoint")
def llvm_cast_null(op: Operation, rewriter: Rewriter) -> bool:
    """Zero as a pointer is null, and null as an integer is zero."""
    (source,), type = operands_of(op), op.results[0].type
    if rewriter.models.of(op) is None:
        return False
    if isinstance(type, IntegerType):
        return _made_by(source, "llvm.mlir.zero") and _replace_by_number(op, 0, rewriter)
    if address_space(type) != 0 or rewriter.models.constant_bits(source) != 0:
        return False
    null = rewriter.editor.create("llvm.mlir.zero", (), (type,), before=op)
    rewriter.editor.replace(op, null.results)
    return True


PATTERNS = [llvm_fold_indices, llvm_compare_pointers, llvm_cast_null]
