"""What ops compute: each meaning is written once, and gives the folder, interpreter and prover."""

from .formula import Formula as Formula
from .formula import Outcome as Outcome
from .formula import Unknown as Unknown
from .meanings import Aggregate, Elementwise, Structured, primitive
from .meanings import Semantics as Semantics
from .primitive_formulas import primitive_formula as primitive_formula
from .primitives import COMMUTATIVE as COMMUTATIVE
from .primitives import FLOAT_PREDICATES as FLOAT_PREDICATES
from .primitives import INTEGER_PREDICATES as INTEGER_PREDICATES
from .primitives import PRIMITIVES
from .scope import Scope, Unsupported
from .scope import Signature as Signature
from .scope import UndefinedBehaviour as UndefinedBehaviour
from .values import MAX_LANES as MAX_LANES
from .values import Data, Lane, Lanes, Layout, layout_of
from .values import select_lane as select_lane
from .values import struct_layout as struct_layout

# A name imported as itself serves Kildall's own modules, and may change.
__all__ = [
    "PRIMITIVES",
    "Aggregate",
    "Data",
    "Elementwise",
    "Lane",
    "Lanes",
    "Layout",
    "Scope",
    "Structured",
    "Unsupported",
    "layout_of",
    "primitive",
]
