"""One measurement in a process of its own: `measure.py FILE NAME` prints seconds and megabytes.

NAME is `default`, an analysis, or one of `CONTEXTS`, which is `range` with those. The time leaves
out reading; the memory is the whole peak. Once it has read the file, it stops until it gets
SIGCONT.
"""

import gc
import re
import signal
import sys
import time
from pathlib import Path

from kildall.cli.process import collect_garbage_rarely, reclaim
from kildall.dataflow import ByArguments, CallString
from kildall.plugins import Registry, Workspace, read

CONTEXTS = {"call-strings": CallString(2), "by-arguments": ByArguments()}


def main(path, name):
    registry = Registry()
    gc.disable()
    module = read(path, registry=registry)
    # As the command line does.
    gc.freeze()
    collect_garbage_rarely()
    gc.enable()
    signal.raise_signal(signal.SIGSTOP)
    start = time.process_time()
    if name == "default":
        work = Workspace(module, registry)
        work.reclaim = reclaim
        work.run(name)
    elif name in CONTEXTS:
        ranges = registry.analyses["range"]
        ranges.context = CONTEXTS[name]
        registry.analysis_manager(module).facts(ranges)
    else:
        registry.analysis_manager(module).facts(name)
    seconds = time.process_time() - start
    # Linux's `ru_maxrss` starts from the parent's peak, which would hide ours.
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]
    print(seconds, int(peak) * 1024 / 1e6)
    # As the command line does, which spares the exit a search for garbage.
    gc.freeze()


if __name__ == "__main__":
    main(*sys.argv[1:])
