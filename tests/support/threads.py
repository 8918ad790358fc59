"""Calls the API from several threads of a fresh process, and prints what each thread got.

python -m support.threads THREADS SEED FILE...

Nothing is loaded beforehand, so that loading races too. With an odd seed, each thread takes the
jobs in an order of its own.
"""

import json
import random
import sys
import threading
import traceback
from pathlib import Path

from kildall import plugins
from kildall.ir.adapter.nodes import values_in


def optimize(text, registry=None):
    module = plugins.parse(text, mlir_opt="none", registry=registry)
    plugins.optimize(module)
    return [plugins.to_text(module), *(type(op).__name__ for op in module.walk())]


def optimize_narrow(text):
    return optimize(text, plugins.Registry(index_width=32))


def analyze(text):
    module = plugins.parse(text, mlir_opt="none")
    found = [plugins.analyze(module, name) for name in ("constant", "range", "known-bits")]
    return [str(facts[value]) for facts in found for value in values_in(module)]


def validate(text):
    module = plugins.parse(text, mlir_opt="none")
    return plugins.validate(module, jobs=2).verdict if "@tgt" in text else None


def run(text):
    from kildall.plugins.testing import assert_refines, check_execution

    if "RETURNS" in text:
        check_execution("range", plugins.parse(text, mlir_opt="none"))
        allowed = ("bounded", "unsupported", "unknown")
        assert_refines("default", plugins.parse(text, mlir_opt="none"), allow=allowed)


def prove(_):
    from kildall.ir.rules import widths
    from kildall.plugins.host.registry import default_registry
    from kildall.solvers.rules import prove_rule
    from kildall.solvers.transfers import prove_transfers

    registry = default_registry()
    rule = prove_rule(registry.rules["cancel_add_and_sub"], registry.models, only=widths(3, 8))
    transfers = prove_transfers([registry.analyses["known-bits"]], registry.models, widths=[2])
    return [str(rule), *(str(next(transfers)) for _ in range(6))]


def main(count, seed, paths):
    jobs = [(job, x) for x in paths for job in (optimize, validate, analyze, optimize_narrow, run)]
    jobs.append((prove, paths[0]))
    results, barrier = [{} for _ in range(count)], threading.Barrier(count)

    def work(number):
        order = random.Random(f"{seed} {seed % 2 and number}").sample(jobs, len(jobs))
        barrier.wait()
        for job, path in order:
            try:
                result = job(Path(path).read_text())
            except Exception:
                result = {"failed": traceback.format_exc()}
            results[number][f"{job.__name__} {path}"] = result

    sys.setswitchinterval(1e-6)
    threads = [threading.Thread(target=work, args=(number,)) for number in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    print(json.dumps(results))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
