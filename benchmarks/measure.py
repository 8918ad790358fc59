"""One measurement in a process of its own: `measure.py FILE NAME` prints seconds and bytes.

NAME is `default` or an analysis. The time leaves out reading; the memory is the whole peak.
"""

import gc
import resource
import sys
import time

from kildall.cli.process import collect_garbage_rarely, reclaim
from kildall.plugins import Registry, Workspace, read


def main(path, name):
    registry = Registry()
    gc.disable()
    module = read(path, registry=registry)
    # As the command line does.
    gc.freeze()
    collect_garbage_rarely()
    gc.enable()
    start = time.process_time()
    if name == "default":
        work = Workspace(module, registry)
        work.reclaim = reclaim
        work.run(name)
    else:
        registry.solver(module).facts(name)
    print(time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)


if __name__ == "__main__":
    main(*sys.argv[1:])
