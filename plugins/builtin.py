"""The built-in plugin. It uses the same hooks as any other."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..dataflow import Analysis
from ..ir.models import Dialect, LazyDialect
from ..lattices.analyses.constant import Constants
from ..lattices.analyses.known_bits import KnownBits
from ..lattices.analyses.liveness import Liveness, LiveValues
from ..lattices.analyses.purity import Purities
from ..lattices.analyses.range import Ranges
from ..lattices.memory import Memory
from .dialects import DIALECTS
from .host.hooks import hookimpl
from .host.packages import load_packages
from .host.passes import Transform
from .transforms.canonicalize import canonicalize
from .transforms.cse import cse
from .transforms.dce import dce
from .transforms.evaluate import evaluate
from .transforms.forward_stores import forward_stores
from .transforms.hoist import hoist
from .transforms.pipelines import default, none
from .transforms.sccp import sccp
from .transforms.simplify_ranges import simplify_ranges


@hookimpl
def kildall_dialects() -> Iterable[Dialect | LazyDialect]:
    return DIALECTS


@hookimpl
def kildall_analyses() -> Iterable[Analysis[Any]]:
    return [
        Constants(),
        Liveness(),
        LiveValues(),
        Purities(),
        Memory(),
        Ranges(),
        KnownBits(),
    ]


@hookimpl
def kildall_rules() -> Iterable[Any]:
    # Only `canonicalize` and `kildall prove` need these, and they are slow to import.
    load_packages("ir.rules", "plugins.rules")
    from .dialects.common import reshapes
    from .dialects.func import rules as calls
    from .dialects.llvm import rules as pointers
    from .dialects.scf import rules as conditionals
    from .rules import shipped
    from .transforms.structure import catalogue

    patterns = (catalogue, conditionals, calls, pointers, reshapes)
    return [*shipped.RULES, *(each for module in patterns for each in module.PATTERNS)]


@hookimpl
def kildall_transforms() -> Iterable[Transform]:
    return [
        sccp,
        cse,
        forward_stores,
        hoist,
        canonicalize,
        dce,
        simplify_ranges,
        evaluate,
        default,
        none,
    ]
