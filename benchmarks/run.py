"""Kildall beside its peers, on the same generic-form files. Prints Markdown tables.

python benchmarks/run.py [peers] [memory] [growth] [--shape NAME] [--work NAME] [--repeat N]
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import shapes
from measure import CONTEXTS

from kildall.ir import walk
from kildall.plugins import Registry, parse, to_text

TOOLS = Path(sys.executable).parent
MLIR_OPT = Path(os.environ.get("LLVM_ROOT", "/usr/lib/llvm-22"), "bin", "mlir-opt")
SMALL, LARGE, HUGE = 5_000, 50_000, 100_000
SLICES = 0.03, 0.3
"""In proportion to the sizes, so that the two runs end at about the same time."""


class Run(NamedTuple):
    seconds: float
    output: str


def run(*command):
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr[-2000:]}")
    return Run(time.perf_counter() - start, done.stdout + done.stderr)


def kildall(path, *flags):
    return run(TOOLS / "kildall", "opt", path, "--print-op-generic", "-o", os.devnull, *flags)


def xdsl_opt(path):
    return run(TOOLS / "xdsl-opt", path, "--print-op-generic", "--disable-verify", "-o", os.devnull)


def our_sccp(path):
    return float(re.search(r"(?m)^sccp (\S+)", kildall(path, "-p", "sccp", "--timing").output)[1])


def their_sccp(path):
    flags = ("-sccp", "--mlir-disable-threading", "--mlir-timing", "-o", os.devnull)
    return float(re.search(r"(\d+\.\d+) \(.*\) +SCCP", run(MLIR_OPT, path, *flags).output)[1])


class Cost(NamedTuple):
    seconds: float
    """Of CPU."""
    megabytes: float
    """The whole process's peak."""


def measure(name, paths, slices=(None,)):
    """The cost of one piece of work on each file, in a process of its own.

    A shared machine's speed can halve from one second to the next. So the processes take turns on
    one core, each for its slice of seconds, and all meet the same changes.
    """
    script, core = Path(__file__).with_name("measure.py"), min(os.sched_getaffinity(0))
    processes = []
    for path in paths:
        command = [sys.executable, script, path, name]
        processes.append(process := subprocess.Popen(command, stdout=subprocess.PIPE))
        os.waitpid(process.pid, os.WUNTRACED)
        os.sched_setaffinity(process.pid, {core})
    while any(process.poll() is None for process in processes):
        for process, seconds in zip(processes, slices, strict=True):
            process.send_signal(signal.SIGCONT)
            with suppress(subprocess.TimeoutExpired):
                process.wait(seconds)
            process.send_signal(signal.SIGSTOP)
    return [Cost(*map(float, process.communicate()[0].split())) for process in processes]


def typical(pairs, ratio):
    """The pair of runs whose ratio is the median."""
    return sorted(pairs, key=ratio)[len(pairs) // 2]


class Bench:
    def __init__(self, folder, arguments):
        self.folder, self.arguments = Path(folder), arguments
        self.shapes = arguments.shape or list(shapes.SHAPES)

    def file(self, shape, size):
        """The program in generic form, and its number of ops."""
        module = parse(shape(size))
        path = self.folder / f"{shape.__name__}-{size}.mlir"
        path.write_text(to_text(module, generic=True))
        return path, sum(1 for _ in walk(module))

    def peers(self):
        print("| Work | Ops | Kildall | Peer | Ratio |\n| --- | --- | --- | --- | --- |")
        whole = (
            lambda path: kildall(path, "-p", "sccp").seconds,
            lambda path: xdsl_opt(path).seconds,
        )
        rows = [
            ("`sccp` pass, mixed; `mlir-opt -sccp`", shapes.mixed, LARGE, our_sccp, their_sccp),
            ("The same, 10,000 chained calls", shapes.call_chain, LARGE, our_sccp, their_sccp),
            ("Whole `opt -p sccp`; `xdsl-opt` reading and writing", shapes.mixed, 40_000, *whole),
            (
                "Whole `opt`, small file; `xdsl-opt`",
                shapes.long_block,
                6,
                lambda path: kildall(path).seconds,
                whole[1],
            ),
        ]
        for title, shape, size, ours, theirs in rows:
            path, ops = self.file(shape, size)
            repeat = self.arguments.repeat * (1 if size > SMALL else 7)
            pairs = [(ours(path), theirs(path)) for _ in range(repeat)]
            our, their = typical(pairs, lambda pair: pair[0] / pair[1])
            print(
                f"| {title} | {ops:,} | {our:.2f} s | {their:.2f} s | {our / their:.2f} |",
                flush=True,
            )

    def memory(self):
        print("| Input | Ops | Peak of `default` |\n| --- | --- | --- |")
        inputs = [(name, shapes.SHAPES[name], HUGE) for name in self.shapes]
        inputs += [(f"A {n}x{n} splat, folded", shapes.splat, n) for n in (1, 10_000)]
        for title, shape, size in inputs:
            path, ops = self.file(shape, size)
            (cost,) = measure("default", [path])
            print(f"| {title} | {ops:,} | {cost.megabytes:.0f} MB |", flush=True)

    def small_and_large(self, work, paths):
        pairs = [measure(work, paths, SLICES) for _ in range(self.arguments.repeat)]
        return typical(pairs, lambda pair: pair[1].seconds / pair[0].seconds)

    def growth(self):
        works = self.arguments.work or ["default", *Registry().analyses, *CONTEXTS]
        print(f"Time and peak memory at {LARGE:,} ops over those at {SMALL:,}.\n")
        print(f"| Shape | {' | '.join(works)} | Seconds of {works[0]} |")
        print("|" + " --- |" * (len(works) + 2))
        for name in self.shapes:
            paths = [self.file(shapes.SHAPES[name], size)[0] for size in (SMALL, LARGE)]
            pairs = [self.small_and_large(work, paths) for work in works]
            cells = [
                f"{large.seconds / small.seconds:.1f}, {large.megabytes / small.megabytes:.1f}"
                for small, large in pairs
            ]
            print(f"| {name} | {' | '.join(cells)} | {pairs[0][1].seconds:.1f} |", flush=True)


def main():
    sections = ("peers", "memory", "growth")
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(sections)} (default: all)")
    parser.add_argument("--repeat", type=int, default=3, help="runs, of which the median counts")
    parser.add_argument("--shape", action="append", choices=shapes.SHAPES)
    parser.add_argument("--work", action="append", help="`default`, an analysis or a context")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for section in sections:
            if section in (arguments.sections or sections):
                getattr(Bench(folder, arguments), section)()
                print()


if __name__ == "__main__":
    main()
