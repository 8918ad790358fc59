"""The `kildall` command."""

from .process import main

__all__ = ["main"]
