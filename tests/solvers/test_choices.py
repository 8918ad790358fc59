"""Verdicts on programs that freeze poison, against trying every input and every choice."""

import operator
import random
from collections import Counter
from itertools import product

from support.pairs import check_pair, outcome

OPERATORS = {"add": operator.add, "and": operator.and_, "xor": operator.xor, "shl": operator.lshift}
VALUES = range(4)


def random_step(generator, position):
    name = generator.choice((*OPERATORS, "freeze", "freeze", "freeze"))
    return name, *(generator.randrange(position + 1) for _ in range(1 if name == "freeze" else 2))


def spelt(steps):
    lines = [
        f"%v{number} = llvm.{name} {', '.join(f'%v{x}' for x in operands)} : i2;"
        for number, (name, *operands) in enumerate(steps, 1)
    ]
    return f"{''.join(lines)} return %v{len(steps)} : i2"


def possible_results(steps, argument):
    """None is poison."""
    runs = [[argument]]
    for name, *operands in steps:
        runs = [[*run, x] for run in runs for x in results_of(name, *(run[i] for i in operands))]
    return {run[-1] for run in runs}


def results_of(name, x, y=0):
    if name == "freeze":
        return VALUES if x is None else [x]
    is_poison = None in (x, y) or (name == "shl" and y > 1)
    return [None if is_poison else OPERATORS[name](x, y) % 4]


def test_verdicts_agree_with_enumeration():
    generator, counts = random.Random(0), Counter()
    for _, changed in product(range(15), range(4)):
        source = [random_step(generator, position) for position in range(4)]
        target = [*source[:changed], random_step(generator, changed), *source[changed + 1 :]]
        sides = ([possible_results(y, x) for y in (source, target)] for x in (None, *VALUES))
        refines = all(None in allowed or given <= allowed for allowed, given in sides)
        found = outcome(check_pair("(%v0: i2) -> i2", spelt(source), spelt(target)))
        assert found in (["proved"] if refines else ["poison", "value"]), (source, target)
        counts[refines] += 1
    assert min(counts[True], counts[False]) > 10
