"""A second family of programs: views, pointers, tensors, vectors and parallel loops."""

from .program import KINDS, generate_shaped, kind_of

__all__ = ["KINDS", "generate_shaped", "kind_of"]
