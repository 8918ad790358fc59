"""Proofs that an analysis's transfer functions agree with the meanings of ops."""

from .prover import prove_transfers as prove_transfers
from .results import TransferProof as TransferProof
