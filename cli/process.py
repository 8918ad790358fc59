"""The start and the end of the process. This imports little, so that it takes effect first.

Nearly all that a command allocates, from imported classes to the IR, lives until it exits. With
Python's defaults, looking through that for garbage takes a third of a run.
"""

from __future__ import annotations

import gc
import sys
from collections.abc import Sequence

_INTERRUPTED = 130
_OBJECTS_WORTH_COLLECTING = 50_000
_survivors = 0


def collect_garbage_rarely() -> None:
    gc.set_threshold(4_000_000, 1, 1)


def reclaim() -> None:
    """Collect garbage now that there is known to be some, if there can be enough to matter."""
    global _survivors
    # A collection goes through all that survives it, so it waits for its share of new objects.
    if (new := gc.get_count()[0]) > max(_OBJECTS_WORTH_COLLECTING, _survivors // 3):
        _survivors = max(_survivors + new - gc.collect(), 0)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv`, by default the process's own, and return the exit code."""
    owns_process = argv is None
    if owns_process:
        collect_garbage_rarely()
    try:
        from .commands import run_command

        return run_command(sys.argv[1:] if argv is None else argv, owns_process=owns_process)
    except KeyboardInterrupt:
        return _INTERRUPTED
    finally:
        if owns_process:
            gc.freeze()
