"""Runs proofs side by side. Z3 is not safe on threads, so each worker is a process.

Workers are forked: tasks may hold closures and IR, and only their results are pickled.
"""

from __future__ import annotations

import multiprocessing
import shutil
import signal
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")


def run_tasks(
    function: Callable[[_Task], _Result],
    tasks: Sequence[_Task],
    *,
    jobs: int = 1,
    on_death: Callable[[_Task, str], _Result],
    label: Callable[[_Task], str] | None = None,
) -> Iterator[_Result]:
    """`function` of each task, in order. An exception in a worker is raised here.

    `on_death(task, reason)` stands in for a task whose worker died. With `label`, a terminal
    shows progress. One job, or a system that cannot fork, runs everything in this process.
    """
    progress = _Progress(tasks, label)
    can_fork = "fork" in multiprocessing.get_all_start_methods()
    pool = _Pool(function, tasks, on_death, jobs) if jobs > 1 and can_fork else None
    try:
        for index, task in enumerate(tasks):
            progress.show(index)
            result = pool.result(index) if pool else function(task)
            progress.clear()
            yield result
    finally:
        progress.clear()
        if pool:
            pool.close()


class _Progress:
    def __init__(self, tasks: Sequence[Any], label: Callable[[Any], str] | None) -> None:
        self._tasks = tasks
        self._label = label if sys.stderr.isatty() else None

    def show(self, index: int) -> None:
        if self._label:
            line = f"[{index + 1}/{len(self._tasks)}] {self._label(self._tasks[index])}"
            shown = "".join(filter(str.isprintable, line))[: shutil.get_terminal_size().columns - 1]
            print(shown, end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._label:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


class _Pool:
    def __init__(
        self,
        function: Callable[[Any], Any],
        tasks: Sequence[Any],
        on_death: Callable[[Any, str], Any],
        jobs: int,
    ) -> None:
        self._function, self._tasks, self._on_death, self._jobs = function, tasks, on_death, jobs
        self._workers: dict[Any, Any] = {}
        """Each worker's process, by our end of its pipe."""
        self._running: dict[Any, int] = {}
        self._finished: dict[int, tuple[Any, BaseException | None]] = {}
        self._started = 0

    def result(self, index: int) -> Any:
        while index not in self._finished:
            self._hand_out()
            for pipe in wait(list(self._running)):
                self._collect(pipe)
        self._hand_out()
        result, error = self._finished.pop(index)
        if error:
            raise error
        return result

    def close(self) -> None:
        for pipe in list(self._workers):
            self._end(pipe)

    def _hand_out(self) -> None:
        while self._started < len(self._tasks) and len(self._running) < self._jobs:
            pipe = next((p for p in self._workers if p not in self._running), None) or self._fork()
            try:
                pipe.send(self._started)
            except OSError:  # It died while idle.
                self._end(pipe)
                continue
            self._running[pipe] = self._started
            self._started += 1

    def _collect(self, pipe: Any) -> None:
        index = self._running.pop(pipe)
        try:
            self._finished[index] = pipe.recv()
        except (EOFError, OSError):
            reason = f"the proof worker died with status {self._end(pipe)}"
            self._finished[index] = self._on_death(self._tasks[index], reason), None

    def _fork(self) -> Any:
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe()
        process = self._workers[ours] = context.Process(target=self._serve, args=(theirs,))
        process.daemon = True
        process.start()
        theirs.close()
        return ours

    def _end(self, pipe: Connection) -> int | None:
        process = self._workers.pop(pipe)
        if process.pid is not None:
            process.kill()
            process.join()
        pipe.close()
        return process.exitcode

    def _serve(self, pipe: Connection) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        # Holding the parent's ends open would keep this worker alive after the parent's death.
        for inherited in self._workers:
            inherited.close()
        try:
            while True:
                task = self._tasks[pipe.recv()]
                try:
                    pipe.send((self._function(task), None))
                except Exception as error:
                    error.add_note(traceback.format_exc())
                    pipe.send((None, error))
        except (EOFError, OSError, KeyboardInterrupt):
            return
