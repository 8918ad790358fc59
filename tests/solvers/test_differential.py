"""The encoding against the interpreter, on generated programs and on mutants of them."""

import random
import re
import time
from collections import Counter

from kildall.ir.algebra import BOOL, subterms
from kildall.ir.semantics import Lanes
from kildall.solvers.validation.candidate import Candidate
from kildall.solvers.validation.encoding import Encoding, Side
from kildall.solvers.validation.limits import NoMeaning, TooLarge
from kildall.solvers.validation.program import Program
from kildall.solvers.validation.replay import differences
from kildall.solvers.validation.runs import Run
from support.generator import generate
from support.ops import MODELS, boundary_values, read

MUTATIONS = [
    (r"arith\.(addi|subi|muli)", "arith.muli"),
    (r"arith\.(andi|ori|xori)", "arith.divsi"),
    (r"(?<=cmpi )\w+", "ule"),
    (r"(?<=arith\.constant )-?\d+(?= : i(?!1\b))", "1"),
    (r"(?m)^ *(memref\.store|vector\.print) .*$", ""),
]


def mutate(text, generator):
    for pattern, replacement in MUTATIONS:
        if matches := list(re.finditer(pattern, text)):
            start, end = generator.choice(matches).span()
            text = text[:start] + replacement + text[end:]
    return text


def random_candidate(encoding, generator):
    def draw(sort):
        if sort is BOOL:
            return int(generator.random() < 0.03)
        if sort.is_float or generator.random() < 0.15:
            return generator.choice(boundary_values(sort))
        return generator.randrange(5) & sort.mask

    terms = subterms([encoding.fails, encoding.exceeds])
    return Candidate(encoding, {x: draw(x.sort) for x in terms if x.operator == "variable"})


def compare(encoding, candidate):
    """Assert that the terms say what the interpreter does, and tell what that was."""
    bits, behaviours = candidate.bits, (encoding.source, encoding.target)
    is_usable = bits(encoding.world.assumptions() & encoding.is_replayable)
    if not is_usable or any(bits(behaviour.exceeds) for behaviour in behaviours):
        return "skipped"
    runs = [Run(side, encoding, candidate) for side in encoding.sides]
    for run, behaviour in zip(runs, behaviours, strict=True):
        assert bits(behaviour.ub) == (run.ub is not None)
        events = [event for event in behaviour.events if bits(event.happens)]
        for event, seen in () if run.ub else zip(events, run.observed, strict=True):
            assert event.label == seen.label
            for value, concrete in zip(event.values, seen.values, strict=True):
                assert not isinstance(value, Lanes) or candidate.concrete(value) == concrete
    if runs[0].ub:
        return "undefined"
    # Whether two NaNs differ depends on what the source may choose, which one run cannot tell.
    found = next(differences(candidate, *runs, nans_match=True), None)
    if found or not next(differences(candidate, *runs, nans_match=False), None):
        assert bits(encoding.fails_on_replay) == (found is not None)
    return found[0] if found else "refines"


def outcomes(seed):
    generator, text = random.Random(seed), generate(seed, size=8, spirv=seed % 3 == 0)
    programs = [Program(read(each), MODELS) for each in (text, mutate(text, generator))]
    for path in programs[0].functions:
        sides = [Side(program, program.functions[path]) for program in programs]
        try:
            encoding = Encoding(*sides, 3, time.monotonic() + 60)
        except (NoMeaning, TooLarge):
            continue
        yield from (compare(encoding, random_candidate(encoding, generator)) for _ in range(6))


def test_the_encoding_says_what_the_interpreter_does():
    counts = Counter(x for seed in range(4) for x in outcomes(seed))
    assert counts["refines"] > 10
    assert counts["value"] + counts["events"] + counts["ub"] > 2
