"""Proofs that an analysis's transfer functions agree with the meanings of ops."""

from .prover import prove_transfers
from .results import TransferProof

__all__ = ["TransferProof", "prove_transfers"]
