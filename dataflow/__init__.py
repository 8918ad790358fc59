"""The engine: given a lattice and transfer functions, it handles all control flow."""

# A package is loaded before any module in it, or two threads could deadlock.
from . import graph as graph
from .analysis import Analysis, transfer
from .contexts import Context
from .dense.analyses import DenseBackward, DenseForward, Invocation, Passage
from .dense.points import FunctionStates, PointFacts
from .explanation import Reason, explain
from .fixpoint.contexts import ByArguments, CallString
from .fixpoint.lattice import TOP, Lattice, join_all
from .graph import Guard
from .manager import AnalysisManager
from .propagation import AnalysisError
from .results import (
    Facts,
    FunctionFacts,
    FunctionOps,
    FunctionValues,
    OpFacts,
    StaleFacts,
    ValueFacts,
)
from .site import Site
from .sparse.algebraic import AlgebraicForward
from .sparse.analyses import SparseBackward, SparseForward
from .sparse.companion import Companion
from .sparse.terms import holds
from .sparse.transfers import Evaluator, Reader, one_each

__all__ = [
    "TOP",
    "AlgebraicForward",
    "Analysis",
    "AnalysisError",
    "AnalysisManager",
    "ByArguments",
    "CallString",
    "Companion",
    "Context",
    "DenseBackward",
    "DenseForward",
    "Evaluator",
    "Facts",
    "FunctionFacts",
    "FunctionOps",
    "FunctionStates",
    "FunctionValues",
    "Guard",
    "Invocation",
    "Lattice",
    "OpFacts",
    "Passage",
    "PointFacts",
    "Reader",
    "Reason",
    "Site",
    "SparseBackward",
    "SparseForward",
    "StaleFacts",
    "ValueFacts",
    "explain",
    "holds",
    "join_all",
    "one_each",
    "transfer",
]
