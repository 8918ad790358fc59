"""Proofs that an analysis's transfer functions agree with the meanings of ops."""

# Packages load before the modules in them, or racing threads can deadlock.
from ...dataflow import AnalysisManager as _AnalysisManager  # noqa: F401
from ...ir import rules as _rules  # noqa: F401
from .. import smt as _smt  # noqa: F401
from .prover import prove_transfers as prove_transfers
from .results import TransferProof as TransferProof
