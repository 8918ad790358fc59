"""What fresh facts cost after one edit, beside the first solve. Times are of CPU.

Each edit gives one integer constant, picked at random, another value. The time includes comparing
the module with its imprint, as the workspace does for any caller that is not a built-in pass.
"""

import argparse
import gc
import statistics
import time
from random import Random

from xdsl.dialects.builtin import IntegerAttr

from kildall.ir import get_property, walk
from kildall.plugins import Registry, Workspace, read


def timed(work, analysis):
    gc.collect()
    start = time.process_time()
    facts = work.facts(analysis)
    return time.process_time() - start, facts.visits


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("file")
    parser.add_argument("--analysis", default="range")
    parser.add_argument("--edits", type=int, default=30)
    arguments = parser.parse_args()
    registry = Registry()
    module = read(arguments.file, registry=registry)
    # Meanings are traced once in a process, and that should not count against the first solve.
    Workspace(module, registry).facts(arguments.analysis)
    gc.collect()
    gc.freeze()
    gc.disable()
    constants = [op for op in walk(module) if isinstance(get_property(op, "value"), IntegerAttr)]
    work, ratios, shares = Workspace(module, registry), [], []
    first, visits = timed(work, arguments.analysis)
    for op in Random(0).choices(constants, k=arguments.edits):
        old = get_property(op, "value")
        new = IntegerAttr(old.value.data + 1, old.type, truncate_bits=True)
        work.editor.modify(op, properties={"value": new})
        seconds, again = timed(work, arguments.analysis)
        ratios.append(seconds / first)
        shares.append(again / visits)
    print(f"The first solve takes {first:.2f} s. After each of {len(ratios)} edits, of that:")
    for name, found in (("time", ratios), ("steps visited", shares)):
        median, mean = statistics.median(found), statistics.mean(found)
        print(f"{name}: median {median:.3f}, mean {mean:.3f}, greatest {max(found):.3f}")


if __name__ == "__main__":
    main()
