"""Proofs with Z3, which is imported only when something is first solved."""

from .pool import run_tasks
from .smt import Answer, find_model
from .verdicts import Verdict, exit_code

__all__ = ["Answer", "Verdict", "exit_code", "find_model", "run_tasks"]
