"""The plugin: what the entry point names, and where Kildall looks for hooks."""

from kildall.dataflow import Analysis
from kildall.ir.models import Dialect
from kildall.plugins import Transform, hookimpl

from .checks import drop_checks
from .dialect import WEB
from .locks import Locks
from .taint import Taint


@hookimpl
def kildall_dialects() -> list[Dialect]:
    return [WEB]


@hookimpl
def kildall_analyses() -> list[Analysis]:
    return [Taint(), Locks()]


@hookimpl
def kildall_transforms() -> list[Transform]:
    return [drop_checks]
