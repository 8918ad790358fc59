"""Differential testing over a range of seeds. From the tests folder:

python -m support.generator 0 2000 --jobs 2 --reduce reduced
python -m support.generator 0 1000 --family shaped
python -m support.generator 17 --print
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from kildall.cli.process import collect_garbage_rarely

from ..llvm import MLIR_OPT
from .differential import PASSES, check, fails, hard_program_of, output_of, shaped_program_of
from .reducer import reduce

_SEEDS_A_TASK = 20
_FAMILIES = {"scalar": hard_program_of, "shaped": shaped_program_of}


def _arguments():
    parser = argparse.ArgumentParser(prog="python -m support.generator")
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("end", type=int, nargs="?", help="the seed after the last")
    parser.add_argument(
        "-p", "--passes", action="append", help="a pipeline to test (default: each pass alone)"
    )
    parser.add_argument("--print", action="store_true", help="only print the programs")
    parser.add_argument("--family", choices=_FAMILIES, help="of programs (default: both)")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--no-llvm", action="store_true", help="run only on the interpreter")
    only.add_argument("--no-interpreter", action="store_true", help="run only under mlir-runner")
    parser.add_argument("--reduce", type=Path, metavar="FOLDER", help="save reduced failures here")
    parser.add_argument("--jobs", type=int, default=1)
    return parser.parse_args()


def _save_reduced(failure, family, folder):
    still_fails = partial(fails, passes=failure.passes, stage=failure.stage)
    text = _FAMILIES[family](failure.seed)
    if still_fails(text):
        text = reduce(text, still_fails)
        text = f"// OUTPUT: {' '.join(output_of(text))}\n{text}"
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{failure.passes.replace(',', '+')}-{family}-{failure.seed}.mlir"
    path.write_text(f"// TRAP: {' '.join(str(failure).split())}\n{text}")


def _run(arguments, family, seeds):
    ways = {"native": not arguments.no_llvm, "interpreted": not arguments.no_interpreter}
    failures = list(check(seeds, arguments.passes or PASSES, source=_FAMILIES[family], **ways))
    for failure in failures:
        print(family, failure, flush=True)
    # A fault in one pass shows in every pipeline that runs it, so each seed is reduced once.
    for failure in {x.seed: x for x in reversed(failures)}.values() if arguments.reduce else ():
        _save_reduced(failure, family, arguments.reduce)
    return len(failures)


def main():
    arguments = _arguments()
    seeds = range(arguments.first, arguments.first + 1 if arguments.end is None else arguments.end)
    families = [arguments.family] if arguments.family else list(_FAMILIES)
    if not MLIR_OPT.exists() and (
        "shaped" in families or not (arguments.no_llvm or arguments.print)
    ):
        sys.exit(f"{MLIR_OPT} is missing: set LLVM_ROOT, or pass --no-llvm --family scalar")
    if arguments.print:
        print("// -----\n".join(_FAMILIES[x](seed) for x in families for seed in seeds), end="")
        return 0
    tasks = [seeds[start : start + _SEEDS_A_TASK] for start in range(0, len(seeds), _SEEDS_A_TASK)]
    count = 0
    with ProcessPoolExecutor(arguments.jobs, initializer=collect_garbage_rarely) as pool:
        for family in families:
            counts = pool.map(partial(_run, arguments, family), tasks)
            for task, failures in zip(tasks, counts, strict=True):
                count += failures
                print(
                    f"{task.stop - seeds.start} {family} seeds, {count} failures", file=sys.stderr
                )
    return int(count > 0)


if __name__ == "__main__":
    sys.exit(main())
