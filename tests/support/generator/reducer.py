"""Shrinks a failing program by delta debugging (Zeller and Hildebrandt, 2002).

A step erases a run of ops, and puts in place of each result the value that it last had, as a
constant. Another step makes a branch go one way. Whatever stops the program failing is undone.
"""

from kildall.ir.adapter.nodes import blocks_of, walk
from kildall.ir.dominance import block_successors, reverse_postorder
from kildall.ir.editor import Editor
from kildall.ir.models.literals import attribute_of
from kildall.ir.symbols import references_of, symbol_name
from kildall.plugins import to_text

from .differential import MODELS, REGISTRY, interpret, read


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
    if used and (MODELS.of(op).constant or not all(MODELS.layout(x.type) for x in used)):
        return
    for result in used:
        layout = MODELS.layout(result.type)
        data = values[result.index] if values else None
        data = layout.normalize([0]) if data is None or None in _lanes(data) else data
        properties = {"value": attribute_of(data, layout, result.type)}
        constant = editor.create("arith.constant", (), [result.type], properties, before=op)
        editor.replace_uses([(result, constant.results[0])])
    editor.erase(op)


def _lanes(data):
    return data if isinstance(data, tuple) else ()


def _decide(editor, op, seen):
    """Keep only one way out of a block: the last of those that may have been taken."""
    jumps, region = MODELS.of(op).control(op).jumps, op.parent_region()
    target, values = max(reversed(jumps), key=lambda jump: jump.target in seen)
    editor.create("cf.br", values, before=op, successors=[target])
    editor.erase(op)
    reached = set(reverse_postorder([region.first_block], block_successors))
    editor.erase_blocks([block for block in blocks_of(region) if block not in reached])
