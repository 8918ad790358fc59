"""Each target in miscompiles.txt is proved if it is sound, and refuted if it is not."""

import re
from pathlib import Path

import pytest

from support.pairs import check_pair

_, *ENTRIES = Path(__file__).with_name("miscompiles.txt").read_text().strip().split("\n\n")


def spell_out(body, result):
    lines = []
    for line in map(str.strip, body.split(";")):
        line = re.sub(r"K\((.*)\)", r'"tosa.const"() <{values = dense<\1> : $}> : () -> $', line)
        line = re.sub(r"= ([a-z_]+) ", r"= arith.\1 ", line)
        is_typed = re.search(r"^[^%]| : |= (index|affine|scf)\.|true$|\{$", line)
        lines.append(line if is_typed else f"{line} : $")
    if not lines[-1].startswith("return"):
        lines.append(f"return %r : {result}" if result else "return")
    return ";".join(lines)


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.partition(" |")[0])
def test_pairs(entry):
    heading, *rows = entry.splitlines()
    _, type, names = heading.split(" | ")
    names, arrow, result = names.partition("->")
    result = result.strip() if arrow else type
    signature = f"({', '.join(f'%{name}: {type}' for name in names.split())}) -> ({result})"
    labels, bodies = zip(*(row.split(" ", 1) for row in rows), strict=True)
    source, *targets = (spell_out(body, result).replace("$", type) for body in bodies)
    for label, target in zip(labels[1:], targets, strict=True):
        found = check_pair(signature, source, target, timeout=120)
        assert found.verdict == {"sound": "proved", "unsound": "refuted"}[label], found
