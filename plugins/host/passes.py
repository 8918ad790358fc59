"""Declaring a transform, which is then a pass of `kildall opt`.

@transform("report", requires=["constant"])
def report(work, *, limit: int = 10):
    facts = work.facts("constant")
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...dataflow.analysis import AnalysisRef

ANY_ANALYSIS = "*"
"""In `requires`, for a transform that reads whatever analyses the plugins supply."""


@dataclass(frozen=True)
class Transform:
    name: str
    run: Callable[..., None]
    """It takes a `Workspace`. Its keyword-only parameters are the transform's options."""
    requires: Sequence[AnalysisRef] = ()
    """The analyses whose facts it may ask for."""
    is_pipeline: bool = False
    """It changes the IR only by running other transforms."""
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """The keyword arguments that `run` is given."""

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self.run) or "").partition("\n")[0]


def transform(
    name: str, *, requires: Sequence[AnalysisRef] = ()
) -> Callable[[Callable[..., None]], Transform]:
    """Make a transform of a function. Its docstring's first line describes it."""
    if not isinstance(name, str):
        raise TypeError('write @transform("name"), with the name of the pass')
    return lambda run: Transform(name, run, tuple(requires))


def pipeline(name: str, stages: Sequence[Transform]) -> Transform:
    def run(work: Any) -> None:
        for stage in stages:
            work.run(stage)

    return Transform(name, run, is_pipeline=True)
