"""`range` against what MLIR's own tests expect of its integer range analysis."""

import re
from collections import Counter

from kildall.dataflow import transfer
from kildall.ir.adapter.nodes import op_name, walk
from kildall.ir.symbols import Symbols
from kildall.lattices import Range
from kildall.lattices.analyses.range import Ranges
from kildall.plugins import analyze
from support import CORPUS, needs_corpus
from support.generator.differential import MODELS, REGISTRY, read

BOUNDS = ("smin", "smax", "umin", "umax")
GENERIC_FORMS = {
    r"= test\.(with_bounds|without_bounds) (\{.*\})? *: (\w+)": r'= "test.\1"() \2 : () -> \3',
    r"= test\.reflect_bounds (%\w+) : (\w+)": r'= "test.reflect_bounds"(\1) : (\2) -> \2',
}


class WithTestOps(Ranges):
    @transfer("test.with_bounds")
    def with_bounds(self, *, site):
        return Range(*(site.op.attributes[bound].value.data for bound in BOUNDS))

    @transfer("test.reflect_bounds")
    def reflect_bounds(self, fact):
        return fact


def compare(checks, function, facts):
    """How our fact for what the function returns compares with its CHECK lines."""
    returns = [op for op in walk(function) if op_name(op) == "func.return"]
    found = [facts[value] for value in returns[-1].operands]
    if reflected := re.search(r"reflect_bounds (\{.*\})", checks):
        (fact,) = found
        numbers = (re.search(rf"{bound} = (-?\d+)", reflected[1])[1] for bound in BOUNDS)
        theirs = Range(*(int(number) & fact.sort.mask for number in numbers), fact.sort)
        covers = facts.analysis.lattice.join(theirs, fact) == theirs
        return "same" if fact == theirs else "tighter" if covers else "looser"
    returned = re.search(r"return (%\[\[.*)", checks)
    if returned is None:
        return "no expectation"
    constants = dict(re.findall(r"%\[\[(\w+):\.\*\]\] = arith\.constant (\w+)", checks))
    spelt = [constants.get(name) for name in re.findall(r"\[\[(\w+)\]\]", returned[1])]
    theirs = [x and int(x.replace("true", "1").replace("false", "0")) for x in spelt]
    ours = list(map(facts.analysis.as_constant, found))
    if ours == theirs:
        return "same"
    return "tighter" if theirs == [None] else "looser" if None in ours else "contrary"


@needs_corpus
def test_at_least_as_tight():
    source = (CORPUS / "upstream/Dialect/Arith/int-range-interface.mlir").read_text()
    text = source
    for custom, generic in GENERIC_FORMS.items():
        text = re.sub(custom, generic, text)
    module = read(text)
    facts = analyze(module, WithTestOps, registry=REGISTRY)
    functions, verdicts = Symbols(MODELS).members(module), {}
    for section in source.split("CHECK-LABEL:")[1:]:
        name = re.search(r"@(\w+)", section)[1]
        checks = "\n".join(re.findall(r"// *CHECK.*", section))
        verdicts[name] = compare(checks, functions[name], facts)
    differences = {name: x for name, x in verdicts.items() if x not in ("same", "no expectation")}
    assert differences == {
        # `[2, 5] & 7` is at most 5.
        "andi": "tighter",
        # The loop's test is applied along its edges, so the counter leaves as exactly 4.
        "loop_bound_not_inferred_with_branch": "tighter",
        # It expects a positive quotient of a negative number by a positive one.
        "ceil_divsi_intmin_bug_115293": "contrary",
    }
    counts = Counter(verdicts.values())
    assert (counts["same"], counts["no expectation"]) == (59, 7)
