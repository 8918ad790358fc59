"""The built-in plugin. It uses the same hooks as any other."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..dataflow import Analysis
from ..ir.models import Dialect
from ..lattices.constant import Constants
from ..lattices.liveness import Liveness, LiveValues
from ..lattices.purity import Purities
from .dialects import DIALECTS
from .hooks import hookimpl
from .transforms.evaluate import evaluate
from .transforms.pipelines import default, none
from .transforms.sccp import sccp
from .workspace import Transform


@hookimpl
def kildall_dialects() -> Iterable[Dialect]:
    return DIALECTS


@hookimpl
def kildall_analyses() -> Iterable[Analysis[Any]]:
    return [
        Constants(),
        Liveness(),
        LiveValues(),
        Purities(),
    ]


@hookimpl
def kildall_transforms() -> Iterable[Transform]:
    return [
        sccp,
        evaluate,
        default,
        none,
    ]
