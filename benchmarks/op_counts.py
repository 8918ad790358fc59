"""The ops that `default` leaves, beside a like pipeline of mlir-opt's.

It counts on the programs under the paths, or else on 100 generated ones. Each count is given
without the constants, and then in brackets with them. It fails if mlir-opt rejects what `default`
gives, or if a second `default` changes that. A program on which mlir-opt's own passes fail is left
out of the sums.
"""

import argparse
import sys
from pathlib import Path

from kildall.ir import walk
from kildall.plugins import Registry, optimize, parse, to_text

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support import mlir_opt
from support.generator.differential import program_of
from support.llvm import lowered

PEER = ("-sroa", "-mem2reg", "-sccp", "-canonicalize", "-cse", "-sccp", "-canonicalize", "-cse")
GENERIC = "--mlir-print-op-generic"
REGISTRY = Registry(installed=False)


def count(module):
    """The ops other than constants, and all of them."""
    models = list(map(REGISTRY.models.of, walk(module)))
    return sum(model is None or model.constant is None for model in models), len(models)


def measure(text):
    """The counts before, after `default` and after the peer, and whether `default` settled."""
    module = parse(mlir_opt(text, GENERIC), registry=REGISTRY)
    before = count(module)
    optimize(module, "default", registry=REGISTRY)
    ours = parse(mlir_opt(to_text(module, registry=REGISTRY), GENERIC), registry=REGISTRY)
    try:
        counts = (
            before,
            count(ours),
            count(parse(mlir_opt(text, *PEER, GENERIC), registry=REGISTRY)),
        )
    except AssertionError:
        counts = None
    return counts, not optimize(ours, "default", registry=REGISTRY)


def programs_under(paths):
    if not paths:
        yield from ((f"seed {seed}", program_of(seed)) for seed in range(100))
    for root in paths:
        for path in sorted(root.rglob("*.mlir")) if root.is_dir() else [root]:
            yield str(path.relative_to(root if root.is_dir() else root.parent)), path.read_text()


def show(name, counts):
    print(f"| {name} |", *("{} ({}) |".format(*each) for each in counts), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="files and folders")
    parser.add_argument("--lower", action="store_true", help="lower each program to llvm first")
    arguments = parser.parse_args()
    rows, unsettled = [], []
    print("| Program | Before | `default` | mlir-opt |\n| --- | ---: | ---: | ---: |")
    for name, text in programs_under(arguments.paths):
        try:
            given = lowered(text, GENERIC) if arguments.lower else text
        except AssertionError:
            print(f"| {name} | does not lower | | |", flush=True)
            continue
        counts, is_settled = measure(given)
        unsettled += [] if is_settled else [name]
        if counts is None:
            print(f"| {name} | | | fails |", flush=True)
            continue
        rows.append(counts)
        show(name, counts)
    if rows:
        _, ours, theirs = totals = [
            [*map(sum, zip(*x, strict=True))] for x in zip(*rows, strict=True)
        ]
        show("All", totals)
        for kind, words in enumerate(("\nWithout constants", "With them")):
            worse = sum(row[1][kind] > row[2][kind] for row in rows)
            ratio = f"the ratio to mlir-opt is {ours[kind] / theirs[kind]:.3f}"
            print(f"{words}, {ratio}, with more ops in {worse} of {len(rows)} programs.")
    if unsettled:
        sys.exit(f"a second `default` changes {', '.join(unsettled)}")


if __name__ == "__main__":
    main()
