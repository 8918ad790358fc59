"""Shrinks a failing program by delta debugging (Zeller and Hildebrandt, 2002).

A step erases a run of ops, and puts in place of each result the value that it last had, as a
constant, or an operand of its type, as for a pointer. Another step makes a branch go one way.
Whatever stops the program failing is undone.
"""

from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerType, TensorType, VectorType

from kildall.ir.adapter.nodes import blocks_of, walk
from kildall.ir.dominance import block_successors, reverse_postorder
from kildall.ir.editor import Editor
from kildall.ir.models.literals import attribute_of
from kildall.ir.symbols import references_of, symbol_name
from kildall.plugins import to_text

from .differential import MODELS, REGISTRY, interpret, read

_CONSTANT_TYPES = IntegerType | IndexType | AnyFloat | VectorType | TensorType


def reduce(text, still_fails):
    """A smaller program of which `still_fails` is true, as it is of `text`."""
    before = None
    while text != before:
        before = text
        count = size = len(list(walk(read(text))))
        while size := size // 2:
            # Later ops go first, since they use the earlier ones.
            for start in range(count - size, -size, -size):
                smaller = _without(text, slice(max(start, 0), start + size))
                if smaller is not None and still_fails(smaller):
                    text = smaller
            count = len(list(walk(read(text))))
    return text


def _without(text, part):
    """The program with those of its ops simplified, or None if none can be."""
    module, seen = read(text), {}
    interpret(module, observer=seen.__setitem__)
    editor, ops = Editor(module, MODELS), list(walk(module))
    used = {"main", *(path[0] for op in ops for path in references_of(op))}
    for op in reversed(ops[1:][part]):
        if op.parent is None or symbol_name(op) in used:
            continue
        if len(op.successors) > 1:
            _decide(editor, op, seen)
        elif op.next_op is not None or symbol_name(op):
            _erase(editor, op, seen.get(op))
    return to_text(module, registry=REGISTRY) if editor.revision.count else None


def _erase(editor, op, values):
    used = [result for result in op.results if result.first_use is not None]
    if used and MODELS.of(op).constant:
        return
    constants = {x: _constant(x.type, values[x.index] if values else None) for x in used}
    operands = {operand.type: operand for operand in reversed(op.operands)}
    if any(constants[x] is None and x.type not in operands for x in used):
        return
    for result, constant in constants.items():
        if constant is None:
            other = operands[result.type]
        else:
            properties = {"value": constant}
            (other,) = editor.create(
                "arith.constant", (), [result.type], properties, before=op
            ).results
        editor.replace_uses([(result, other)])
    editor.erase(op)


def _constant(value_type, data):
    """An attribute for `data`, or for zero if that is unknown. None if arith has no constant."""
    layout = MODELS.layout(value_type)
    if layout is None or not isinstance(value_type, _CONSTANT_TYPES):
        return None
    is_known = isinstance(data, int) or (type(data) is tuple and None not in data)
    return attribute_of(data if is_known else layout.normalize([0]), layout, value_type)


def _decide(editor, op, seen):
    """Keep only one way out of a block: the last of those that may have been taken."""
    jumps, region = MODELS.of(op).control(op).jumps, op.parent_region()
    target, values = max(reversed(jumps), key=lambda jump: jump.target in seen)
    editor.create("cf.br", values, before=op, successors=[target])
    editor.erase(op)
    reached = set(reverse_postorder([region.first_block], block_successors))
    editor.erase_blocks([block for block in blocks_of(region) if block not in reached])
