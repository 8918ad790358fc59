"""Proofs of rewrite rules."""

from .prover import DEFAULT_TIMEOUT, prove_rule, prove_rules
from .results import Counterexample, RuleProof

__all__ = ["DEFAULT_TIMEOUT", "Counterexample", "RuleProof", "prove_rule", "prove_rules"]
