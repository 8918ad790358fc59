"""Rewrite rules, each written once and then both run and proved, and the driver that runs them."""

from .patterns import Pattern, Rewriter, pattern

__all__ = ["Pattern", "Rewriter", "pattern"]
