"""Checks that passes keep what a program prints, on the interpreter and under mlir-runner."""

from typing import NamedTuple

from xdsl.dialects.builtin import IntegerAttr, i1, i64

from kildall.ir.adapter.nodes import get_property, op_name, walk
from kildall.ir.editor import Editor
from kildall.ir.errors import KildallError
from kildall.ir.interpreter import Interpreter, Stopped, format_event
from kildall.ir.symbols import Symbols
from kildall.plugins import Registry, optimize, parse, to_text

from ..llvm import mlir_opt
from .native import run_natively
from .outside import linked
from .program import generate
from .shaped import generate_shaped

REGISTRY = Registry(installed=False)
MODELS = REGISTRY.models
PASSES = [name for name in REGISTRY.transforms if name != "none"]

_MAX_STEPS = 2_000_000
_PROGRAMS_A_PROCESS = 40


class Failure(NamedTuple):
    seed: int
    passes: str
    """With "none" the fault is in the generator, the interpreter, the reader or the writer."""
    stage: str
    message: str

    def __str__(self):
        return f"seed {self.seed}, -p {self.passes}, {self.stage}: {self.message}"


def program_of(seed):
    return generate(seed, spirv=seed % 4 == 3)


def hard_program_of(seed):
    """Every other one has a world outside it, so that only `output_of` can run it."""
    return generate(seed, spirv=seed % 4 == 3, outside=seed % 2 == 1)


def shaped_program_of(seed):
    """In generic form, since xDSL lacks the custom syntax of many of its ops."""
    return mlir_opt(generate_shaped(seed), "--mlir-print-op-generic")


def read(text):
    return parse(text, mlir_opt="none", registry=REGISTRY)


def interpret(module, **options):
    """The words that `@main` prints on the interpreter, or else why it stopped."""
    interpreter = Interpreter(MODELS, max_steps=_MAX_STEPS, **options)
    try:
        interpreter.call(Symbols(MODELS).members(module)["main"])
    except Stopped as stop:
        return f"{type(stop).__name__} at {op_name(stop.op)}: {stop.reason}"
    words = "".join(format_event(MODELS, event) for event in interpreter.events).split()
    return "poison is printed" if "poison" in words else words


def output_of(text):
    """As `interpret`, but a loop of no trip may have any step, as it may once it is lowered."""
    module = read(linked(text))
    editor = Editor(module, MODELS)
    for op in [op for op in walk(module) if op_name(op) == "scf.for"]:
        lower, upper, step, *carried = op.operands
        predicate = IntegerAttr(6 if get_property(op, "unsignedCmp") else 2, i64)
        runs = editor.create(
            "arith.cmpi", [lower, upper], [i1], {"predicate": predicate}, before=op
        )
        value = {"value": IntegerAttr(1, step.type)}
        one = editor.create("arith.constant", [], [step.type], value, before=op)
        chosen = [runs.results[0], step, one.results[0]]
        (step,) = editor.create("arith.select", chosen, [step.type], before=op).results
        editor.modify(op, operands=[lower, upper, step, *carried])
    return interpret(module)


def difference(expected, found):
    """How one output differs from another, or None. `found` may be a reason for having none."""
    if isinstance(found, str) or found == expected:
        return found if isinstance(found, str) else None
    for position, (wanted, word) in enumerate(zip(expected, found, strict=False)):
        if wanted != word:
            return f"print {position + 1} gives {word}, not {wanted}"
    return f"{len(found)} words are printed, not {len(expected)}"


def transform(text, passes, expected):
    """The text after `passes`, and the stage and message of what is wrong with it, or None.

    If nothing is `expected`, the result is not interpreted.
    """
    try:
        module = read(text)
        if not optimize(module, passes, registry=REGISTRY) and passes != "none":
            return text, None
        text = to_text(module, registry=REGISTRY)
    except KildallError as error:
        return text, ("transforming", error.message)
    try:
        # Reading the output back verifies it.
        if expected is None:
            read(text)
            return text, None
        message = difference(expected, output_of(text))
    except KildallError as error:
        return text, ("rereading", error.message)
    return text, message and ("interpreter", message)


def check(seeds, pipelines, *, native, interpreted=True, source=hard_program_of):
    """Every failure of each of `pipelines`, such as "sccp,dce", on the programs of `seeds`."""
    waiting = {}
    for seed in seeds:
        text = source(seed)
        expected = output_of(text) if interpreted else None
        if isinstance(expected, str):
            yield Failure(seed, "none", "interpreter", expected)
            expected = None
        waiting[text] = seed, "none", expected
        for passes in pipelines:
            after, fault = transform(text, passes, expected)
            if fault:
                yield Failure(seed, passes, *fault)
            else:
                waiting.setdefault(after, (seed, passes, expected))
        if len(waiting) >= _PROGRAMS_A_PROCESS:
            yield from _check_natively(waiting) if native else ()
            waiting = {}
    yield from _check_natively(waiting) if native else ()


def _check_natively(waiting):
    """Where the interpreter gave no output, a seed's first program, the input, is the reference."""
    outputs, first = run_natively(list(map(linked, waiting))), {}
    for (seed, passes, expected), found in zip(waiting.values(), outputs, strict=True):
        reference = first.setdefault(seed, found if expected is None else expected)
        if isinstance(reference, str) and passes != "none":
            continue
        if message := difference(reference, found):
            yield Failure(seed, passes, "mlir-runner", message)


def fails(text, passes, stage):
    """Whether `text` is a sound program on which `passes` go wrong at `stage`."""
    try:
        expected = output_of(text)
    except KildallError:
        return False
    if isinstance(expected, str):
        return False
    after, fault = transform(text, passes, expected)
    if fault or stage != "mlir-runner":
        return bool(fault) and fault[0] == stage
    before, found = run_natively([linked(text), linked(after)])
    return found != expected and (passes == "none" or before == expected)
