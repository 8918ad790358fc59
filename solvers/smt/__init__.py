"""The algebra's Z3 side: is there a value for each variable that makes a term true?"""

from .portfolio import Answer, find_model

__all__ = ["Answer", "find_model"]
