"""Importing on first use, from any thread.

Python locks a module and only then imports its package. If that imports the module in turn, two
threads that come in by different doors can deadlock, and one of them gets an error.
"""

from importlib import import_module


def load_packages(*names: str) -> None:
    """Call this before importing from a module inside one of these, such as "ir.rules"."""
    for name in names:
        import_module(f"...{name}", __package__)
