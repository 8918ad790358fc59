"""Proofs with Z3, which is imported only when something is first solved."""

from .pool import run_tasks as run_tasks
from .smt import Answer, find_model
from .verdicts import Verdict
from .verdicts import exit_code as exit_code

__all__ = ["Answer", "Verdict", "find_model"]
