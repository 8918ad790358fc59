"""What ops compute: each meaning is written once, and gives the folder, interpreter and prover."""

from .formula import Formula, Outcome, Unknown
from .meanings import Aggregate, Elementwise, Semantics, primitive
from .primitives import COMMUTATIVE, FLOAT_PREDICATES, INTEGER_PREDICATES, PRIMITIVES
from .scope import Scope, Signature, UndefinedBehaviour, Unsupported
from .values import MAX_LANES, Data, Lane, Lanes, Layout, layout_of, select_lane, struct_layout

__all__ = [
    "COMMUTATIVE",
    "FLOAT_PREDICATES",
    "INTEGER_PREDICATES",
    "MAX_LANES",
    "PRIMITIVES",
    "Aggregate",
    "Data",
    "Elementwise",
    "Formula",
    "Lane",
    "Lanes",
    "Layout",
    "Outcome",
    "Scope",
    "Semantics",
    "Signature",
    "UndefinedBehaviour",
    "Unknown",
    "Unsupported",
    "layout_of",
    "primitive",
    "select_lane",
    "struct_layout",
]
