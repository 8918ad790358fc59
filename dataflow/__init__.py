"""The engine: given a lattice and transfer functions, it handles all control flow."""

from .analysis import Analysis, Site, transfer
from .dense.points import PointFacts
from .dense.propagation import DenseBackward, DenseForward, Passage
from .explanation import Reason, explain
from .fixpoint.lattice import TOP, Lattice
from .fixpoint.worklist import AnalysisError
from .manager import AnalysisManager
from .results import Facts, OpFacts, StaleFacts, ValueFacts
from .sparse.algebraic import AlgebraicForward
from .sparse.backward import SparseBackward
from .sparse.forward import SparseForward
from .sparse.terms import holds

__all__ = [
    "TOP",
    "AlgebraicForward",
    "Analysis",
    "AnalysisError",
    "AnalysisManager",
    "DenseBackward",
    "DenseForward",
    "Facts",
    "Lattice",
    "OpFacts",
    "Passage",
    "PointFacts",
    "Reason",
    "Site",
    "SparseBackward",
    "SparseForward",
    "StaleFacts",
    "ValueFacts",
    "explain",
    "holds",
    "transfer",
]
