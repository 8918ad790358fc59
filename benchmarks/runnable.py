"""How many of the ops in some programs the interpreter can run, by occurrence.

python benchmarks/runnable.py FOLDER...

It counts the ops of MLIR's own dialects. One that is executed counts as runnable if the interpreter
accepts its types and properties. A call also needs a callee with a body, and an id needs a launch
around it. A function, a global or a module is not executed, and needs a model of what it defines.
"""

import sys
from collections import Counter
from pathlib import Path

from kildall.ir import op_name, walk
from kildall.ir.adapter.nodes import ancestors
from kildall.ir.interpreter.decoding import body_of, decode
from kildall.ir.interpreter.machine import Machine
from kildall.ir.models import Global
from kildall.ir.semantics import UndefinedBehaviour, Unsupported
from kildall.ir.spaces import space_of
from kildall.plugins import Registry, read

REGISTRY = Registry(installed=False)


def is_runnable(op, machine):
    models = machine.models
    model = models.of(op)
    if model is None:
        return False
    if model.function or model.symbol_table or isinstance(models.action(op), Global):
        return True
    if model.call and isinstance(path := model.call(op).callee, tuple):
        callee = machine.symbols.resolve(op, path)
        return callee is not None and body_of(machine, callee) is not None
    if model.ambient:
        return any(space_of(outer, models) for outer in ancestors(op))
    try:
        decode(machine, op)
    except Unsupported:
        return False
    except UndefinedBehaviour:
        return True
    return True


def count(paths):
    """The number of ops, and by name those that cannot be run."""
    total, left = 0, Counter()
    for path in paths:
        module = read(path, registry=REGISTRY)
        models = REGISTRY.models.within(module)
        unused = dict.fromkeys(("observer", "handler", "chooser", "emit", "data_layout"))
        machine = Machine(models, decode, max_steps=0, max_cells=1 << 32, folding=False, **unused)
        for op in walk(module):
            if op_name(op).partition(".")[0] in models.dialects:
                total += 1
                left[op_name(op)] += not is_runnable(op, machine)
    return total, +left


def main(*folders):
    total, left = count(sorted(path for x in folders for path in Path(x).rglob("*.mlir")))
    runnable = total - left.total()
    print(f"{runnable:,} of {total:,} ops can be run: {runnable / total:.1%}")
    print("\n".join(f"{number:6} {name}" for name, number in left.most_common()))


if __name__ == "__main__":
    main(*sys.argv[1:])
