"""`kildall opt --validate`: a check after each of our own passes."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager

from ..plugins import Workspace
from ..plugins.host.validation import validate_each_pass
from ..solvers.validation import Validation
from ..solvers.verdicts import Verdict, exit_code, tally
from .commands import Refuted
from .validate import options_of


class PassChecker:
    """Checks each pass of the workspaces that it watches, and reports on standard error."""

    def __init__(
        self, arguments: argparse.Namespace, timed: Callable[[], AbstractContextManager[object]]
    ) -> None:
        self._options, self._timed = options_of(arguments), timed
        self._verdicts: list[Verdict] = []

    def watch(self, work: Workspace) -> None:
        validate_each_pass(work, self._options, self._report, self._timed)

    def _report(self, name: str, validation: Validation) -> None:
        verdicts = [function.verdict for function in validation.functions]
        self._verdicts += verdicts
        for function in validation.functions:
            if function.verdict is not Verdict.PROVED:
                print(f"pass '{name}': {function}", file=sys.stderr)
        if Verdict.REFUTED in verdicts:
            raise Refuted(f"pass '{name}' changed what the program does, so nothing was written")

    def finish(self) -> int:
        """Sum up, and give the exit code."""
        print(f"validation: {tally(self._verdicts) or 'no function changed'}", file=sys.stderr)
        return exit_code(self._verdicts)
