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
_old = _promoted = 0
"""About how many objects the last full collection left, and those since then."""


def collect_garbage_rarely() -> None:
    gc.set_threshold(4_000_000, 1, 1)


def reclaim() -> None:
    """Collect garbage now that there is known to be some, if there can be enough to matter."""
    global _old, _promoted
    if (new := gc.get_count()[0]) <= _OBJECTS_WORTH_COLLECTING:
        return
    # Most facts outlive an edit, and a full collection goes through them all. So it waits until
    # enough has survived the collections of new objects alone.
    if _promoted > _old // 2:
        _old, _promoted = max(_old + _promoted + new - gc.collect(), 0), 0
    else:
        _promoted += max(new - gc.collect(0), 0)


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
