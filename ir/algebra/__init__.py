"""The algebra in which meanings are written once, then run in Python or proved with Z3."""

from .evaluation import compile_terms, substitute, subterms
from .sorts import BF16, BOOL, F16, F32, F64, Sort, int_sort
from .terms import FALSE, TRUE, SortError, Term, all_of, any_of, apply, constant, select, variable

__all__ = [
    "BF16",
    "BOOL",
    "F16",
    "F32",
    "F64",
    "FALSE",
    "TRUE",
    "Sort",
    "SortError",
    "Term",
    "all_of",
    "any_of",
    "apply",
    "compile_terms",
    "constant",
    "int_sort",
    "select",
    "substitute",
    "subterms",
    "variable",
]
