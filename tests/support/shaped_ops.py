"""Single ops on tensors, vectors and buffers, run on seeded inputs by us and by mlir-runner.

    Case("tensor<?4x2xi32>; index=1", "tensor.dim %0, %1 : $0", "index")

`?4` is a dynamic extent that is 4, and `=` fixes a value. In the op, `%0` is the first operand,
`$0` its type and `$r` the result types.
"""

import math
import random
import re
from itertools import product
from typing import NamedTuple

from kildall.ir.interpreter import Interpreter, format_event
from kildall.plugins import Registry, optimize, parse, to_text

from .llvm import mlir_opt, run_mlir

REGISTRY = Registry(installed=False)
ITERATORS = {"p": '"parallel"', "r": '"reduction"'}
_SHAPED = re.compile(r"(tensor|vector|memref)<((?:\??\d*x)*)(\w+)>")
_END = 987654321


class Case(NamedTuple):
    operands: str
    op: str
    results: str = ""
    setup: str = ""
    """Ops to put first, such as constants that must be seen."""


def _parts(type):
    """The kind, the extents as written and the element type."""
    found = _SHAPED.fullmatch(type)
    return (found[1], found[2].split("x")[:-1], found[3]) if found else (None, [], type)


def _literal(chance, element, extents, *, rounds):
    if extents:
        rows = (_literal(chance, element, extents[1:], rounds=rounds) for _ in range(extents[0]))
        return f"[{', '.join(rows)}]"
    if element == "i1":
        return chance.choice(["true", "true", "false"])
    if element[0] in "fb":
        return repr(round(chance.uniform(0.25, 4), 3) if rounds else chance.randint(-9, 9) / 2)
    return str(chance.choice([-1, 1]) * chance.randint(1, 50))


def _input(chance, name, written, *, rounds):
    """The lines that define an operand, and its type."""
    written, _, fixed = written.partition("=")
    (kind, extents, element), type = _parts(written), re.sub(r"\?\d+", "?", written)
    shape = [int(extent.lstrip("?")) for extent in extents]
    literal = fixed or _literal(chance, element, shape, rounds=rounds)
    static, suffix = written.replace("?", ""), "" if element == "i1" else f" : {element}"
    if kind is None:
        return [f"{name} = arith.constant {literal}{suffix}"], type
    lines = [f"{name}_0 = arith.constant dense<{literal if math.prod(shape) else ''}> : {static}"]
    if kind == "vector":
        return [lines[0].replace("_0 =", " =")], type
    if kind == "memref":
        lines, elements = (
            [f"{name}_0 = memref.alloc() : {static}"],
            re.findall(r"[^][, ]+", literal),
        )
        for row, places in enumerate(product(*map(range, shape))):
            lines.append(f"{name}_e{row} = arith.constant {elements[row]}{suffix}")
            lines.append(f"affine.store {name}_e{row}, {name}_0{list(places)} : {static}")
    return [*lines, f"{name} = {kind}.cast {name}_0 : {static} to {type}"], type


def _printed(name, type):
    """The lines that print the extents of a value, and the bits of its elements."""
    kind, extents, element = _parts(type)
    if element[0] in "fb":
        bits = f"i{element.lstrip('bf')}"
        inner = [f"%b = arith.bitcast %x : {element} to {bits}", f"vector.print %b : {bits}"]
    else:
        inner = [f"vector.print %x : {element}"]
    if kind is None:
        return ["scf.execute_region {", *(x.replace("%x", name) for x in inner), "scf.yield }"]
    lines, counters = ["scf.execute_region {"], [f"%i{each}" for each in range(len(extents))]
    if kind == "vector":
        flat, extents = f"vector<{math.prod(map(int, extents))}x{element}>", ["flat"]
        lines.append(f"%flat = vector.shape_cast {name} : {type} to {flat}")
        lines.append(f"%n0 = arith.constant {flat[7:].split('x')[0]} : index")
        read = f"vector.extract %flat[%i0] : {element} from {flat}"
    else:
        for each in range(len(extents)):
            lines.append(f"%d{each} = arith.constant {each} : index")
            lines += [f"%n{each} = {kind}.dim {name}, %d{each} : {type}"]
            lines += [f"vector.print %n{each} : index"]
        read = f"{kind}.{'load' if kind == 'memref' else 'extract'}"
        read += f" {name}[{', '.join(counters)}] : {type}"
    lines += [f"scf.for %i{each} = %c0 to %n{each} step %c1 {{" for each in range(len(extents))]
    return [*lines, f"%x = {read}", *inner, "}" * len(extents), "scf.yield }"]


def _functions(number, case, chance, *, rounds):
    lines, types = [], []
    for position, written in enumerate(filter(None, case.operands.split("; "))):
        made, type = _input(chance, f"%a{position}", written, rounds=rounds)
        lines, types = lines + made, [*types, type]
    results = list(filter(None, case.results.split("; ")))
    names, listed = ", ".join(f"%r{each}" for each in range(len(results))), ", ".join(results)
    op = re.sub(r"\$(\d)", lambda x: types[int(x[1])], f"{case.setup}\n@@{case.op}")
    op = op.replace("$r", listed).replace("@@", f"{names} = " if results else "")
    arguments = ", ".join(f"%a{each}" for each in range(len(types)))
    call = f"func.call @op{number}({arguments}) : ({', '.join(types)}) -> ({listed})"
    lines.append(f"{names} = {call}" if results else call)
    shown = [(f"%r{each}", type) for each, type in enumerate(results)]
    shown += [(f"%a{each}", type) for each, type in enumerate(types) if "memref" in type]
    lines += [line for each in shown for line in _printed(*each)]
    parameters = ", ".join(f"%{each}: {type}" for each, type in enumerate(types))
    body = "\n".join(lines)
    return f"""func.func private @op{number}({parameters}) -> ({listed}) {{
      {op}
      return {f"{names} : {listed}" if results else ""}
    }}
    func.func private @case{number}() {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      {body}
      %end = arith.constant {_END} : i64
      vector.print %end : i64
      return
    }}"""


def program_of(cases, seed=0, *, rounds=False):
    """With `rounds` the floats are positive and have long fractions. Otherwise they are halves."""
    chance = random.Random(seed)
    functions = [_functions(*each, chance, rounds=rounds) for each in enumerate(cases)]
    calls = [f"func.call @case{number}() : () -> ()" for number in range(len(cases))]
    return "\n".join([*functions, "func.func @main() {", *calls, "return }"])


def _by_case(words):
    return " ".join(words).split(str(_END))[:-1]


def interpreted(module):
    """What each case prints."""
    interpreter = Interpreter(REGISTRY.models)
    interpreter.call(module.ops.last)
    return _by_case(format_event(REGISTRY.models, x).strip() for x in interpreter.events)


def differences(cases, *lowerings, seed=0, rounds=False):
    """The cases that print otherwise than compiled code does, as they are or after `default`."""
    text = program_of(cases, seed, rounds=rounds)
    expected = _by_case(run_mlir(mlir_opt(text, *lowerings) if lowerings else text))
    module = parse(text, registry=REGISTRY)
    runs = {"run": interpreted(module)}
    optimize(module, "default", registry=REGISTRY)
    text = mlir_opt(to_text(module, registry=REGISTRY), *lowerings)
    runs["default"] = _by_case(run_mlir(text))
    return [
        (how, case.op, ours, theirs)
        for how, printed in runs.items()
        for case, ours, theirs in zip(cases, printed, expected, strict=True)
        if ours != theirs
    ]
