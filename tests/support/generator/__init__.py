"""Seeded programs that are free of UB and end, and the means to test transforms on them."""

from .program import generate

__all__ = ["generate"]
