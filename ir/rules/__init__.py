"""Rewrite rules, each written once and then both run and proved, and the driver that runs them."""

from .builders import Ops, op
from .definitions import Rule, rule
from .expressions import Bool, Const, Type, Value, computed, known, literal, select
from .patterns import Pattern, Rewriter, pattern
from .rewrites import Rewrite
from .types import Types, booleans, common_integers, floats, integers, widths

__all__ = [
    "Bool",
    "Const",
    "Ops",
    "Pattern",
    "Rewrite",
    "Rewriter",
    "Rule",
    "Type",
    "Types",
    "Value",
    "booleans",
    "common_integers",
    "computed",
    "floats",
    "integers",
    "known",
    "literal",
    "op",
    "pattern",
    "rule",
    "select",
    "widths",
]
